"""What every datamodule shares: read, split, fit an encoder on the training rows, and serve batches."""

import hashlib
import os
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import torch
from lightning import LightningDataModule
from numpy.typing import NDArray
from torch import Tensor

from tercet.datamodules.batching import Batches, even_batches
from tercet.datamodules.splits import Rows, split_rows
from tercet.datamodules.targets import encode_targets
from tercet.errors import require
from tercet.spec import Batch, Kind, Spec, derive_seed, global_seed


@dataclass
class Examples:
    """All the data, before anything is fitted to it."""

    inputs: Any  # a DataFrame, an array of images, or a Series of sentences
    targets: pd.Series  # labels as text, numbers to regress, or translations
    given: dict[str, Rows] = field(default_factory=dict)  # the rows of "val" and "test", if the source fixes them
    groups: Rows | None = None  # rows with the same number stay in one split
    names: list[str] | None = None  # how users know each example. Default: its position

    def __post_init__(self) -> None:
        self.targets = self.targets if self.targets.dtype.kind == "f" else self.targets.astype(str)

    @cached_property
    def hashes(self) -> NDArray[np.uint64]:
        """Equal for equal inputs."""
        if not isinstance(self.inputs, np.ndarray):
            return pd.util.hash_pandas_object(self.inputs, index=False).to_numpy()
        pixels = self.inputs.reshape(len(self.inputs), -1)
        weights = np.frombuffer(hashlib.shake_128().digest(8 * pixels.shape[1]), np.uint64)
        return np.einsum("ij,j", pixels, weights)  # a random linear hash, modulo 2**64

    def digest(self, rows: Rows) -> str:
        targets = pd.util.hash_pandas_object(self.targets.iloc[rows], index=False).to_numpy()
        return hashlib.sha256(self.hashes[rows].tobytes() + targets.tobytes()).hexdigest()

    def count_repeats(self, rows: Rows) -> int:
        """How many of `rows` have a copy or a relative among the others."""
        labelings = [self.hashes] if self.groups is None else [self.hashes, self.groups]
        return int(np.any([np.isin(labels[rows], np.delete(labels, rows)) for labels in labelings], 0).sum())


def consecutive(parts: dict[str, Any]) -> dict[str, Rows]:
    """The held-out rows, once the splits in `parts` are joined end to end."""
    ends = np.cumsum([len(part) for part in parts.values()])
    return {name: np.arange(end - len(parts[name]), end) for name, end in zip(parts, ends) if name != "train"}


class DataModule(LightningDataModule):
    """A family of data defines `fit`; a dataset of that family defines `read`."""

    kind: ClassVar[Kind]
    encoder_class: ClassVar[type]
    most_held_out: ClassVar[int] = 50_000  # rows of a split; more would cost time and tell nothing new

    def __init__(
        self,
        batch_size: int | None = None,
        val_fraction: float = 0.15,
        test_fraction: float = 0.15,
        folds: int | None = None,
        fold: int = 0,
    ) -> None:
        """
        Args:
            batch_size: Examples in a training step (for translation: tokens). Default: by the size of the data.
            val_fraction: Share of the rows that picks the best epoch, unless the data has its own.
            test_fraction: Share of the rows held out for `test`, unless the data has its own.
            folds: For cross-validation: into how many parts the rows are cut.
            fold: Which of those parts is held out, from 0.
        """
        super().__init__()
        require(batch_size is None or batch_size > 0, f"batch_size must be at least 1, not {batch_size}.")
        require(
            min(val_fraction, test_fraction) > 0 and val_fraction + test_fraction < 1,
            f"val_fraction {val_fraction} and test_fraction {test_fraction} must be above 0 and add up to under 1.",
        )
        require(folds is None or (folds > 1 and 0 <= fold < folds), f"There is no fold {fold} of {folds}.")
        self.save_hyperparameters(logger=False)
        self.hparams.update(
            {key: os.fspath(path) for key, path in self.hparams.items() if isinstance(path, os.PathLike)}
        )
        self.batch_size, self.fractions = batch_size, {"test": test_fraction, "val": val_fraction}
        self.fold = (fold, folds) if folds else None
        self.seed = global_seed()
        self.spec: Spec
        self.encoder: Any = None
        self.splits: dict[str, Rows] = {}
        self.device = torch.device("cpu")

    def read(self) -> Examples:
        raise NotImplementedError

    def fit(self, rows: Rows) -> tuple[Any, Spec]:
        """Fit an encoder to these training rows, and describe what it puts out."""
        raise NotImplementedError

    def suggested_epochs(self) -> int:
        """For recipes that leave `max_epochs` to the size of the data."""
        raise NotImplementedError

    def notes(self) -> list[str]:
        """What users should know of how the data was read."""
        left_out = len(self.examples.targets) - sum(map(len, self.splits.values()))
        note = f"{left_out:,} training rows are left out, as they repeat or go with held-out ones."
        return [note] if left_out > 0 else []

    def caveat(self) -> str:
        """What must be said beside any score on this data."""
        return ""

    # Setting up

    def setup(self, stage: str | None = None) -> None:
        if not self.splits:
            self.examples = self.read()
            self.splits = self.split()
        if self.encoder is None:
            self.encoder, self.spec = self.fit(self.splits["train"])

    def split(self) -> dict[str, Rows]:
        examples, generator = self.examples, np.random.default_rng(derive_seed(self.seed, "split"))
        sizes = {
            name: min(max(round(fraction * len(examples.targets)), 1), self.most_held_out)
            for name, fraction in self.fractions.items()
            if name not in examples.given
        }
        return split_rows(self.strata(), examples.groups, examples.given, sizes, self.fold, generator)

    def strata(self) -> Rows:
        """Each split gets its share of every stratum: of every class, or every tenth of a numeric target."""
        targets = self.examples.targets
        return pd.factorize((targets.rank(pct=True) * 9.99).astype(int) if targets.dtype.kind == "f" else targets)[0]

    @cached_property
    def fingerprint(self) -> dict[str, str]:
        return {name: self.examples.digest(rows) for name, rows in self.splits.items()}

    @cached_property
    def fitted(self) -> dict[str, Any]:
        return {"encoder": asdict(self.encoder), "spec": asdict(self.spec), "fingerprint": self.fingerprint}

    def state_dict(self) -> dict[str, Any]:
        return {"seed": self.seed, **self.fitted}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        if self.splits and self.state_dict() == state:
            return
        self.seed, self.spec = state["seed"], Spec(**state["spec"])
        self.encoder = self.encoder_class(**state["encoder"])
        for name in ("fingerprint", "fitted", "tensors"):
            vars(self).pop(name, None)
        self.splits = {}
        self.setup()  # again, if Lightning has called it with another seed

    # Serving batches

    @cached_property
    def tensors(self) -> tuple[Any, Any]:
        """Every input and target, encoded once and kept on the device."""
        inputs, targets = self.encoder.encode(self.examples.inputs), encode_targets(self.examples.targets, self.spec)
        return inputs.to(self.device), targets.to(self.device)

    def plan(self, split: str, shuffle: torch.Generator | None) -> list[Tensor]:
        """The rows of each batch of an epoch."""
        rows = torch.from_numpy(self.splits[split])
        if shuffle is None:
            return even_batches(rows, 1024)
        return even_batches(rows[torch.randperm(len(rows), generator=shuffle)], self.training_batch_size())

    def training_batch_size(self) -> int:
        return self.batch_size or int(np.clip(2 ** round(np.log2(2 * len(self.splits["train"]) ** 0.5)), 32, 1024))

    def batch(self, rows: Tensor, training: bool = False) -> Batch:
        inputs, targets = self.tensors
        on_device = rows.to(self.device, non_blocking=True)
        return Batch(inputs.index_select(0, on_device), targets.index_select(0, on_device), rows)

    def move_to(self, device: torch.device) -> None:
        if device != self.device:
            self.device = device
            vars(self).pop("tensors", None)

    def batches(self, split: str, training: bool = False) -> Batches:
        if self.trainer:
            self.move_to(self.trainer.strategy.root_device)
        return Batches(self, split, training)

    def train_dataloader(self) -> Batches:
        return self.batches("train", training=True)

    def val_dataloader(self) -> Batches:
        return self.batches("val")

    def test_dataloader(self) -> Batches:
        return self.batches("test")

    def transfer_batch_to_device(self, batch: Batch, device: torch.device, dataloader_idx: int) -> Batch:
        return batch  # it was cut from tensors that are there already
