"""The callback that keeps a run's folder up to date, an epoch at a time."""

import math
import time
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import torch
from lightning import Callback, Trainer

from tercet.errors import Diverged
from tercet.files import write
from tercet.models import MLP, Network
from tercet.models.metrics import merit
from tercet.runs.folder import RunFolder
from tercet.runs.probes import trace_samples
from tercet.runs.settings import Settings

LOGGED = ("loss", "accuracy", "precision", "recall", "f1", "rmse", "mae", "r2", "bleu")


@dataclass
class Record:
    """A run so far. Every checkpoint holds it, so a folder's other files can be rebuilt from last.ckpt."""

    settings: Settings
    name: str
    id: str = field(default_factory=lambda: uuid4().hex)
    epochs: int = 0  # completed
    whole: bool = True  # False if the last of them was cut short, as by max_steps
    seconds: float = 0.0
    best_epoch: int | None = None
    epochs_since_best: int = 0  # as of the latest validation
    best_merit: tuple[float, float] = (-math.inf, -math.inf)
    metrics: str = ""  # metrics.csv; text costs nothing to save, however long it grows
    sample_gradients: str = ""

    def is_out_of_patience(self, patience: int | None) -> bool:
        return patience is not None and self.epochs_since_best >= patience


class Recorder(Callback):
    state_key = "run"

    def __init__(self, folder: RunFolder, record: Record) -> None:
        self.folder, self.record = folder, record
        self.latest: dict[str, float] = {}  # the last row of metrics.csv
        self.started: float

    def start_clock(self) -> None:
        self.started = time.perf_counter() - self.record.seconds

    def seconds(self) -> float:
        return time.perf_counter() - self.started

    def state_dict(self) -> dict[str, Any]:
        return dict(vars(self.record))

    def on_train_start(self, trainer: Trainer, model: Any) -> None:
        if not self.record.epochs:
            trainer.save_checkpoint(self.folder.last)  # from now on, resuming is all that any mishap takes
        if trainer.is_global_zero:
            self.rewrite_files()

    def rewrite_files(self) -> None:
        self.folder.write_config(self.record.settings, self.record.id)
        for path, text in (
            (self.folder.metrics, self.record.metrics),
            (self.folder.sample_gradients, self.record.sample_gradients),
        ):
            if text:
                write(path, text)

    def on_train_epoch_end(self, trainer: Trainer, model: Any) -> None:
        record, epoch = self.record, trainer.current_epoch
        self.latest = self.measure(trainer, model)
        is_best = record.best_epoch is None  # until a validation has run, the latest epoch stands in
        if model.scores and merit(model.scores, model.monitor) > record.best_merit:
            is_best, record.best_epoch, record.best_merit = True, epoch, merit(model.scores, model.monitor)
        if model.scores:
            record.epochs_since_best = epoch - (record.best_epoch or 0)
        record.epochs, record.whole = epoch + 1, model.steps == trainer.num_training_batches
        record.seconds = self.seconds()
        line = self.add_row({"epoch": epoch, **self.latest})
        if isinstance(model, MLP) and (record.epochs.bit_count() == 1 or record.epochs == trainer.max_epochs):
            self.add_sample_gradients(model, epoch)

        # In this order, a kill at any point leaves a folder from which the epoch is either repeated or restored.
        trainer.save_checkpoint(self.folder.last, storage_options=[self.folder.best] if is_best else None)
        if trainer.is_global_zero and line:
            with self.folder.metrics.open("a", encoding="utf-8") as file:
                file.write(line)
        elif trainer.is_global_zero:
            self.rewrite_files()
        trainer.should_stop |= record.is_out_of_patience(model.patience)

    def measure(self, trainer: Trainer, model: Network) -> dict[str, float]:
        training = {
            f"train_{name}": float(trainer.strategy.reduce(value)) for name, value in model.training_scores().items()
        }
        with torch.no_grad():
            weights = float(sum(parameter.sum() for parameter in model.parameters()))
        if not math.isfinite(training["train_loss"] + weights + model.scores.get("loss", 0)):
            raise Diverged(
                f"Training diverged in epoch {trainer.current_epoch + 1}: the loss is NaN or infinite. "
                f"{self.folder.last} keeps the last good state.\nStart a new run with a lower --model.learning_rate, "
                "or with smaller initial weights."
            )
        return {
            **training,
            **{f"val_{name}": model.scores[name] for name in (*LOGGED, model.monitor) if name in model.scores},
            "learning_rate": trainer.optimizers[0].param_groups[0]["lr"],
            **{f"gradient_norm/{name}": float(norm) for name, norm in model.gradient_norms.items()},
        }

    def add_row(self, row: dict[str, float]) -> str | None:
        """Extend the record's table. Returns the new line, unless the lines before it have changed too."""
        table = self.record.metrics
        names = table[: table.find("\n")].split(",") if table else []
        added = [name for name in row if name not in names]
        if added:  # at the first epoch, and at the first validation if that comes later
            names += added
            widened = [line + "," * len(added) for line in table.splitlines()[1:]]
            table = "\n".join([",".join(names), *widened, ""])
        line = ",".join(f"{row[name]:.8g}" if name in row else "" for name in names) + "\n"
        self.record.metrics = table + line
        return None if added else line

    def add_sample_gradients(self, model: MLP, epoch: int) -> None:
        """At epochs 1, 2, 4, 8 and so on, and at the last."""
        lines = [
            f"{epoch},{flow['row']},{layer['name']},{layer['gradient_norm']:.8g}\n"
            for flow in trace_samples(model, model.data, self.record.settings["samples"])
            for layer in flow["layers"][1:]
        ]
        before = self.record.sample_gradients or "epoch,row,layer,gradient_norm\n"
        self.record.sample_gradients = before + "".join(lines)
