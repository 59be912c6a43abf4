"""What a report shows beyond the scores, as plain data: a run folder is then enough to draw it."""

import base64
import io
import math
from typing import Any

import numpy as np
import pandas as pd
import torch
from PIL import Image
from torch import nn
from torchmetrics.functional import classification

from tercet.datamodules import DataModule, TranslationData
from tercet.models import MLP, LeNet, Network, Seq2Seq, Supervised
from tercet.models.base import Outputs
from tercet.models.embeddings import ColumnEmbedding
from tercet.models.tasks import Classification
from tercet.runs import probes
from tercet.runs.probes import plain
from tercet.spec import PAD

Evidence = dict[str, Any]
MOST_UNITS = 12  # of a layer, in a drawing


def gather_evidence(
    model: Network, data: DataModule, split: str, samples: list[int] | None, columns: list[str]
) -> Evidence:
    """`model.outputs` must be those of `split`. Of a table, the first of `columns` are shown beside mistakes."""
    model.to(data.device).eval()
    evidence: Evidence = {
        "split": split,
        "caveat": data.caveat(),
        "data": data_summary(data),
        "model": model_summary(model),
    }
    if isinstance(model, Supervised):
        evidence |= predictions_of(model, data, columns)
    if isinstance(model, MLP):
        evidence |= inside_mlp(model, data, split, samples)
    if isinstance(model, LeNet):
        batch = data.batch(probes.sample_rows(data, samples, split))
        evidence["convolutions"] = [
            {"row": int(row), "image": plain(image.mean(0))} | probes.feature_maps(model, image[None])
            for row, image in zip(batch.rows, batch.inputs)
        ]
    if isinstance(model, Seq2Seq) and isinstance(data, TranslationData):
        evidence |= translations_of(model, data, samples)
    return evidence


def data_summary(data: DataModule) -> Evidence:
    inputs, spec = data.examples.inputs, data.spec
    facts: Evidence = {}
    if isinstance(inputs, pd.DataFrame):
        blank = sum(int((inputs[name] == "").sum()) for name in inputs.select_dtypes("category"))
        facts = {"columns used": inputs.shape[1], "missing values": int(inputs.isna().sum().sum()) + blank}
        facts["repeated rows"] = len(inputs) - len(pd.unique(data.examples.hashes))
    elif spec.kind == "image":
        facts = {"channels × height × width": " × ".join(map(str, spec.shape))}
    return {
        "name": getattr(getattr(data, "path", None), "name", type(data).__name__),
        "splits": {name: len(rows) for name, rows in data.splits.items()},
        "classes": dict(zip(spec.classes, spec.class_counts)),
        "facts": facts,
        "notes": data.notes(),
    }


def model_summary(model: Network) -> Evidence:
    layers = [
        {
            "name": name,
            "type": type(layer).__name__,
            "sizes": sizes_of(layer),
            "parameters": sum(parameter.numel() for parameter in layer.parameters(recurse=False)),
        }
        for name, layer in model.weighted_layers().items()
    ]
    return {"name": type(model).__name__, "parameters": sum(map(torch.numel, model.parameters())), "layers": layers}


def sizes_of(layer: nn.Module) -> str:
    if isinstance(layer, nn.Conv2d):
        return f"{layer.in_channels} → {layer.out_channels} maps, {'×'.join(map(str, layer.kernel_size))}"
    if isinstance(layer, nn.GRU):
        return f"{layer.input_size} → {layer.hidden_size}"
    if isinstance(layer, nn.Embedding):
        return f"{layer.num_embeddings} tokens → {layer.embedding_dim}"
    if isinstance(layer, ColumnEmbedding):
        return f"{layer.numbers + len(layer.offsets)} → {layer.features}"
    *members, outputs, inputs = next(weight for weight in layer.parameters() if weight.ndim > 1).shape
    return f"{inputs} → {outputs}" + (f", {members[0]} members" if math.prod(members) > 1 else "")


def predictions_of(model: Supervised, data: DataModule, columns: list[str]) -> Evidence:
    predictions, targets = model.outputs["predictions"], model.outputs["targets"]
    if not isinstance(model.task, Classification):
        every = len(targets) // 1500 + 1
        return {"scatter": {"actual": targets[::every].tolist(), "predicted": predictions[::every].tolist()}}
    evidence: Evidence = {"mistakes": worst_mistakes(model.task, model.outputs, data, columns)}
    if len(model.spec.classes) == 2 and 0 < targets.sum() < len(targets):
        scores = predictions[:, 1].clamp(0, 1)
        false_alarms, found, _ = classification.binary_roc(scores, targets)
        precision, recall, _ = classification.binary_precision_recall_curve(scores, targets)
        kept = [torch.linspace(0, len(curve) - 1, min(len(curve), 400)).long() for curve in (found, recall)]
        evidence["curves"] = {
            "roc": plain(torch.stack([false_alarms, found])[:, kept[0]]),
            "precision_recall": plain(torch.stack([recall, precision])[:, kept[1]]),
            "in_top_tenth": float(targets[scores.topk(math.ceil(len(scores) / 10)).indices].sum() / targets.sum()),
            "average_precision": float(classification.binary_average_precision(scores, targets)),
            "prevalence": float(targets.float().mean()),
        }
    return evidence


def worst_mistakes(task: Classification, outputs: Outputs, data: DataModule, columns: list[str]) -> list[Evidence]:
    probabilities, targets, examples = outputs["predictions"], outputs["targets"], data.examples
    predicted = task.decide(probabilities)
    confidence = probabilities.gather(1, predicted[:, None])[:, 0]
    wrong = (predicted != targets).nonzero()[:, 0]
    mistakes = []
    for index in wrong[confidence[wrong].argsort(descending=True, stable=True)][:24]:
        row = int(outputs["rows"][index])
        mistake = {"row": row, "name": examples.names[row] if examples.names else None}
        mistake |= {"actual": task.classes[targets[index]], "predicted": task.classes[predicted[index]]}
        if data.kind == "image":
            shown: Evidence = {"image": as_png(examples.inputs[row])}
        else:
            telling = [name for name in columns if name in examples.inputs] or list(examples.inputs)
            cells = examples.inputs.iloc[row][telling[:6]].items()
            shown = {"values": {name: as_shown(cell) for name, cell in cells}}
        mistakes.append(mistake | shown | {"confidence": float(confidence[index])})
    return mistakes


def as_shown(cell: object) -> str:
    return f"{cell:.6g}" if isinstance(cell, float) else str(cell).removesuffix(" 00:00:00")


def as_png(image: np.ndarray) -> str:  # (C, H, W) bytes -> base 64
    content = io.BytesIO()
    Image.fromarray(np.moveaxis(image, 0, 2).squeeze()).save(content, "PNG")
    return base64.b64encode(content.getvalue()).decode()


def inside_mlp(model: MLP, data: DataModule, split: str, samples: list[int] | None) -> Evidence:
    flows = probes.trace_samples(model, data, samples, split)
    for flow in flows:
        flow["target"] = str(data.examples.targets.iloc[flow["row"]])
        for layer in flow["layers"]:
            shown = {key: plain(layer[key][:MOST_UNITS, 0]) for key in ("values", "gradients")}
            layer |= shown | {"units": len(layer["values"])}
    batch = data.batch(torch.from_numpy(data.splits[split][:: len(data.splits[split]) // 500 + 1]))
    networks = {"before training": probes.untrained(model), "after training": model}
    evidence: Evidence = {
        "flows": flows,
        "depth": {when: probes.scale_by_depth(net, batch) for when, net in networks.items()},
    }
    if model.spec.shape == [2] and model.spec.classes and not model.spec.categories:
        evidence["boundary"] = decision_boundary(model, batch.inputs, batch.targets) | {
            "axes": data.encoder.feature_names()
        }
    return evidence


@torch.no_grad()
def decision_boundary(model: MLP, points: torch.Tensor, targets: torch.Tensor) -> Evidence:
    assert isinstance(model.task, Classification)
    xs, ys = (torch.linspace(float(axis.min()) - 0.2, float(axis.max()) + 0.2, 150) for axis in points.T)
    regions = model.task.decide(model.predict(torch.cartesian_prod(xs, ys).to(points.device))).view(len(xs), -1).T
    extent = plain(torch.stack([xs[0], xs[-1], ys[0], ys[-1]]))
    return {"extent": extent, "regions": regions.tolist(), "points": plain(points), "targets": targets.tolist()}


@torch.no_grad()
def translations_of(model: Seq2Seq, data: TranslationData, samples: list[int] | None) -> Evidence:
    rows = model.outputs["rows"]
    rows = rows[:: len(rows) // 100 + 1]
    sources, beam_size = data.batch(rows).inputs, max(model.beam_size, 2)
    greedy, beam = (
        data.decode(model.translate(sources, width, model.length_penalty).tokens[:, 0].tolist())
        for width in (1, beam_size)
    )
    columns = data.examples.inputs.iloc[rows].tolist(), [own[0] for own in data.references(rows.tolist())], greedy, beam
    examples = [dict(zip(("source", "reference", "greedy", "beam"), cells)) for cells in zip(*columns)]
    examples = [example for example in examples if example["greedy"] != example["beam"]]
    typical = rows[(sources != PAD).sum(1).cpu().argsort(stable=True)[[len(rows) // 2, len(rows) * 3 // 4]]]
    shown = torch.tensor(samples) if samples else typical.unique()
    maps = [probes.attention_map(model, data.batch(row[None]).inputs, data.encoder) for row in shown if model.heads]
    return {
        "translations": examples[:8],
        "beam_size": beam_size,
        "attention": [one for one in maps if one["translation"]],
    }
