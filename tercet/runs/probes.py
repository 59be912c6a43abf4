"""Looking inside a network: what its layers make of an example, and what flows back."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from tercet.datamodules import DataModule
from tercet.errors import require
from tercet.models import MLP, LeNet, Seq2Seq
from tercet.models.layers import StackedLinear
from tercet.models.lenet import Stage
from tercet.spec import END, PAD, Batch

MOST_SAMPLES = 8


def plain(values: Any) -> Any:
    """As nested lists with four significant digits: enough to draw, and short in JSON."""
    array = np.nan_to_num(torch.as_tensor(values).detach().cpu().double().numpy())
    return np.vectorize(lambda value: float(f"{value:.4g}"), otypes=[float])(array).tolist()


def sample_rows(data: DataModule, chosen: list[int] | None, split: str = "val") -> Tensor:
    """The rows that the user chose, or else one from the middle of the split."""
    count = len(data.examples.targets)
    require(all(0 <= row < count for row in chosen or []), f"--samples are rows from 0 to {count - 1}, not {chosen}.")
    require(len(chosen or []) <= MOST_SAMPLES, f"--samples takes at most {MOST_SAMPLES} rows.")
    return torch.tensor(chosen or [data.splits[split][len(data.splits[split]) // 2]])


@contextmanager
def watching(model: nn.Module, kind: type) -> Iterator[list[tuple[Tensor, Tensor]]]:
    """In evaluation mode, collect the input and the output of each call of a layer of that kind."""
    calls: list[tuple[Tensor, Tensor]] = []
    layers, was_training = [layer for layer in model.modules() if isinstance(layer, kind)], model.training
    hooks = [layer.register_forward_hook(lambda _, given, made: calls.append((given[0], made))) for layer in layers]
    model.eval()
    try:
        yield calls
    finally:
        model.train(was_training)
        for hook in hooks:
            hook.remove()


@torch.enable_grad()
def trace(model: MLP, batch: Batch) -> list[dict[str, Any]]:
    """For the inputs and each layer of the first member: its values, (units, B), and the loss's gradients."""
    linear = {name: layer for name, layer in model.layers.named_children() if isinstance(layer, StackedLinear)}
    with watching(model, StackedLinear) as calls:
        outputs = model.member_outputs(batch.inputs.clone().requires_grad_())
        loss = model.task.loss(outputs[:1], batch.targets[None]).mean()
    values = [given for given, _ in calls] + [calls[-1][1]]
    weights = [parameter for layer in linear.values() for parameter in (layer.weight, layer.bias)]
    gradients = torch.autograd.grad(loss, values + weights)
    squares = torch.stack([gradient.double().square().sum() for gradient in gradients[len(values) :]])
    norms = [0.0, *squares.view(-1, 2).sum(1).sqrt().tolist()]
    return [
        {"name": name, "values": value.detach()[0], "gradients": gradient[0], "gradient_norm": norm}
        for name, value, gradient, norm in zip(["input", *linear], values, gradients, norms)
    ]


def trace_samples(model: MLP, data: DataModule, chosen: list[int] | None, split: str = "val") -> list[dict[str, Any]]:
    return [
        {"row": int(row), "layers": trace(model, data.batch(row[None]))} for row in sample_rows(data, chosen, split)
    ]


def untrained(model: MLP) -> MLP:
    """The same network as it was first drawn."""
    twin = type(model)(**model.hparams)
    twin.seed = model.seed
    twin.adapt_to(model.spec)
    return twin.to(model.device)


def scale_by_depth(model: MLP, batch: Batch) -> dict[str, list[Any]]:
    """The typical size of each layer's values, and of the gradient that reaches its weights."""
    layers = trace(model, batch)[1:]
    return {
        "layers": [layer["name"] for layer in layers],
        "activations": plain([layer["values"].double().square().mean().sqrt() for layer in layers]),
        "gradients": plain(np.array([layer["gradient_norm"] for layer in layers])),
    }


def distinct_neurons(model: MLP) -> int:
    """Of the first layer. Neurons that start alike get the same gradients, and so stay alike."""
    first = next(layer for layer in model.layers if isinstance(layer, StackedLinear))
    neurons = torch.cat([first.weight[0], first.bias[0]], 1).detach()
    alike = torch.cdist(neurons, neurons, p=torch.inf) <= 1e-4 * neurons.abs().max()
    return int((~alike.tril(-1).any(1)).sum())


@torch.no_grad()
def feature_maps(model: LeNet, image: Tensor) -> dict[str, Any]:  # (1, C, H, W)
    with watching(model, Stage) as calls:
        model(image)
    stages = [layer for layer in model.layers if isinstance(layer, Stage)]
    return {
        "filters": [plain(stage.filters.weight[:32].mean(1)) for stage in stages],
        "maps": [plain(made[0, :32]) for _, made in calls],
    }


@torch.no_grad()
def attention_map(model: Seq2Seq, source: Tensor, subwords: Any) -> dict[str, Any]:  # (1, S)
    """Where the last layer looks, over all its heads, as it writes each token of its translation."""
    written = model.translate(source, model.beam_size, model.length_penalty).tokens[0, 0]
    written = written[written != PAD]
    with watching(model, nn.Softmax) as calls:
        model(source, written[None])
    rows, columns = written != END, source[0] != END
    return {
        "source": subwords.pieces(source[0, columns].tolist())[:40],
        "translation": subwords.pieces(written[rows].tolist())[:40],
        "weights": plain(calls[-1][1][0].mean(0)[rows][:40, columns][:, :40]),
    }
