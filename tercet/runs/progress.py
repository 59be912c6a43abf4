"""A progress bar on a terminal; plain lines, a few seconds apart, in a log."""

import sys
import time
from typing import Any

from lightning import Callback, Trainer
from tqdm import tqdm

from tercet.console import say
from tercet.runs.recorder import Recorder

SHOWN = ("train_loss", "val_loss", "val_accuracy", "val_rmse", "val_bleu")
SECONDS_BETWEEN_LINES = 2


def summary(recorder: Recorder) -> str:
    return "  ".join(f"{name} {recorder.latest[name]:.4g}" for name in SHOWN if name in recorder.latest)


def progress_callback(recorder: Recorder) -> Callback:
    return Bar(recorder) if sys.stderr.isatty() else Lines(recorder)


class Lines(Callback):
    def __init__(self, recorder: Recorder) -> None:
        self.recorder, self.due = recorder, 0.0

    def on_train_epoch_end(self, trainer: Trainer, model: Any) -> None:
        epochs = trainer.current_epoch + 1
        if trainer.is_global_zero and (time.monotonic() > self.due or epochs == trainer.max_epochs):
            minutes = self.recorder.seconds() / 60 * ((trainer.max_epochs or 0) / epochs - 1)
            left = f"  about {minutes:.0f} min left" if minutes >= 1 else ""
            say(f"epoch {epochs}/{trainer.max_epochs}  {summary(self.recorder)}{left}")
            self.due = time.monotonic() + SECONDS_BETWEEN_LINES


class Bar(Callback):
    def __init__(self, recorder: Recorder) -> None:
        self.recorder, self.bar = recorder, tqdm(disable=True)

    def on_train_start(self, trainer: Trainer, model: Any) -> None:
        steps = trainer.num_training_batches
        self.bar = tqdm(
            initial=self.recorder.record.epochs * steps,
            total=trainer.max_steps if trainer.max_steps > 0 else (trainer.max_epochs or 0) * steps,
            bar_format="{percentage:3.0f}% |{bar}| {elapsed}<{remaining}  {desc}",
            dynamic_ncols=True,
            disable=not trainer.is_global_zero,
        )

    def on_train_batch_end(self, *_: Any) -> None:
        self.bar.update()

    def on_train_epoch_end(self, trainer: Trainer, model: Any) -> None:
        self.bar.set_description_str(f"epoch {trainer.current_epoch + 1}  {summary(self.recorder)}", refresh=False)

    def on_train_end(self, *_: Any) -> None:
        self.bar.close()

    def on_exception(self, *_: Any) -> None:
        self.bar.close()
