"""One run of one variant: building it, training it, and what is kept of it."""

import hashlib
import json
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from lightning import Trainer, seed_everything

from tercet.console import SPLITS
from tercet.datamodules import DataModule, TranslationData
from tercet.errors import Diverged
from tercet.models import MLP, Network
from tercet.runs import fitting, probes
from tercet.runs.checkpoint import Checkpoint
from tercet.runs.experiment import QUIET, Experiment
from tercet.runs.folder import RunFolder
from tercet.runs.settings import Settings, flatten
from tercet.studies.plan import as_flags
from tercet.studies.stack import Stack, StackedData

KEPT = (
    "loss",
    "accuracy",
    "error_rate",
    "errors",
    "precision",
    "recall",
    "f1",
    "auc",
    "rmse",
    "mae",
    "r2",
    "bleu",
    "chrf",
)
ONLY_FOR_DECODING = ("model.beam_size", "model.length_penalty")
MOST_TRAINING_SENTENCES = 1000  # to translate for a training score


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:12]


@dataclass
class Variant:
    name: str
    args: list[str]
    experiment: Experiment

    @cached_property
    def settings(self) -> Settings:
        return self.experiment.settings()


@dataclass(eq=False)
class Trial:
    variant: Variant
    seed: int
    fold: int | None
    data: DataModule

    @cached_property
    def model(self) -> Network:
        template = self.variant.experiment.model
        model = type(template)(**template.hparams)
        model.seed = self.seed
        model.adapt_to(self.data.spec)
        return model.to(self.data.device)

    def key(self, ignored: tuple[str, ...] = ()) -> str:
        """Names the work, so that a result is reused only for the same settings and the same data."""
        settings = {
            key: value for key, value in flatten(self.variant.settings).items() if key not in ("threads", *ignored)
        }
        checkpoint = self.variant.experiment.checkpoint
        source = (checkpoint.run["id"], checkpoint.run["epochs"]) if checkpoint else None
        fold = "" if self.fold is None else f"-fold{self.fold}"
        return f"{digest(settings, self.data.fingerprint, source)}-seed{self.seed}{fold}"

    def method(self) -> Settings:
        """What a write-up needs: the data, and the settings that are in use."""
        sizes = ", ".join(f"{len(rows):,} {SPLITS[name]}" for name, rows in self.data.splits.items())
        settings = {
            key: value
            for key, value in flatten(self.variant.settings).items()
            if "." in key and value is not None and not key.endswith("_fraction")  # the sizes say what came of those
        }
        names = {"data": (type(self.data).__doc__ or "").partition("\n")[0], "model": type(self.model).__name__}
        epochs = settings.get("trainer.max_epochs") or self.data.suggested_epochs()
        chosen = {"data.batch_size": self.data.training_batch_size(), "trainer.max_epochs": epochs}
        return names | {"rows": sizes} | settings | ({} if self.variant.experiment.checkpoint else chosen)

    def __str__(self) -> str:
        return f"{self.variant.name}, seed {self.seed}" + ("" if self.fold is None else f", fold {self.fold}")

    def outcome(self, history: list[dict[str, float]], diverged: bool) -> dict[str, Any]:
        model, data = self.model, self.data
        row: dict[str, Any] = {"diverged": diverged}
        translations, depth = {}, None
        if isinstance(model, MLP):
            rows = torch.from_numpy(data.splits["val"][:500])
            depth = probes.scale_by_depth(probes.untrained(model), data.batch(rows))
        if diverged:  # it is scored as what it has become: a classifier then gives one class to all
            for parameter in model.parameters():
                parameter.data.fill_(torch.nan)
        for split in data.splits if data.spec.classes or not diverged else []:
            plan = data.plan(split, None)
            if split == "train" and data.kind == "text":
                plan = plan[:: len(data.splits[split]) // MOST_TRAINING_SENTENCES + 1]
            start = time.perf_counter()
            scores = model.evaluate(map(data.batch, plan), data)
            row |= {f"{split}_{name}": scores[name] for name in KEPT if name in scores}
            row[f"{split}_seconds"] = time.perf_counter() - start
            if split == "val" and isinstance(data, TranslationData):
                sources = data.examples.inputs.iloc[model.outputs["rows"][:100].tolist()]
                translations = dict(zip(sources, data.decode(model.outputs["translations"][:100].tolist())))
        if isinstance(model, MLP) and not diverged:
            row["distinct_neurons"] = probes.distinct_neurons(model)
        return {"row": row, "history": history, "depth": depth, "translations": translations}


def train_together(trials: list[Trial], epoch: str) -> list[dict[str, Any]]:
    experiment, models = trials[0].variant.experiment, [trial.model for trial in trials]
    stack = Stack(**{**models[0].hparams, "members": len(models)}).adopt(models, keep_best=epoch == "best")  # type: ignore[arg-type]
    options = {"max_epochs": trials[0].data.suggested_epochs(), **trials[0].variant.settings["trainer"], **QUIET}
    options |= {"accelerator": experiment.accelerator, "devices": 1, "enable_progress_bar": False}
    Trainer(**options).fit(stack, datamodule=StackedData([trial.data for trial in trials]))
    return [trial.outcome(stack.history[trial.model], trial.model in stack.diverged) for trial in trials]  # type: ignore[index]


def train_alone(trial: Trial, runs: Path, epoch: str) -> dict[str, Any]:
    """As an ordinary run, with a folder from which it can resume. Variants that only decode differently share it."""
    checkpoint = trial.variant.experiment.checkpoint
    if checkpoint:
        checkpoint.load_weights(trial.model)
        return trial.outcome([], diverged=False)
    folder = RunFolder(runs / trial.key(ignored=ONLY_FOR_DECODING))
    if not folder.results.exists():
        place = {"ckpt_path": str(folder.last)} if folder.last.exists() else {"run_dir": str(folder.path)}
        own = {"seed_everything": trial.seed, "data.fold": trial.fold or 0, "threads": torch.get_num_threads()}
        try:
            fitting.fit(Experiment("fit", [*trial.variant.args, *as_flags(own | place)], is_quiet=True))
        except Diverged:
            return trial.outcome([], diverged=True)
    Checkpoint.read(folder.best if epoch == "best" else folder.last).load_weights(trial.model)
    history = folder.read_history().reindex(columns=["epoch", "train_loss", "val_loss"])
    return trial.outcome(history.to_dict("records"), diverged=False)


def load_data(variant: Variant, seed: int, fold: int | None) -> DataModule:
    experiment = variant.experiment
    if experiment.checkpoint:
        experiment.load_data()
        data = experiment.datamodule
    else:
        seed_everything(seed, verbose=False)
        data = type(experiment.datamodule)(**{**experiment.datamodule.hparams, "fold": fold or 0})
        data.setup()
    data.move_to(torch.device(experiment.accelerator))
    return data
