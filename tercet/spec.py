"""All that models and datamodules know of each other."""

import os
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from numpy.random import SeedSequence
from torch import Tensor

PAD, UNKNOWN, START, END = range(4)  # token ids
Kind = Literal["table", "image", "text"]


class Batch(NamedTuple):
    inputs: Tensor
    targets: Tensor
    rows: Tensor  # where each example stands in the data


@dataclass(frozen=True)
class Spec:
    """What the training rows say about the network to build. Plain values, so that a checkpoint can hold it."""

    kind: Kind
    shape: list[int] = field(default_factory=list)  # of one input: [columns] or [channels, height, width]
    categories: list[int] = field(default_factory=list)  # a table's last columns are codes below these sizes
    quantiles: list[list[float]] = field(default_factory=list)  # of each of its other columns
    classes: list[str] = field(default_factory=list)  # none for regression; of two, the second is the positive one
    class_counts: list[int] = field(default_factory=list)
    target_mean: float = 0.0
    target_std: float = 1.0
    vocabulary_size: int = 0


class Corpus(Protocol):
    """What a translator needs from its data to be scored as text."""

    def decode(self, sentences: list[list[int]]) -> list[str]: ...

    def references(self, rows: list[int]) -> list[list[str]]: ...


def global_seed() -> int:
    """The seed last given to `lightning.seed_everything`, or 0."""
    return int(os.environ.get("PL_GLOBAL_SEED", 0))


def derive_seed(seed: int, purpose: str, *counters: int) -> int:
    """An independent stream for each purpose and epoch, so that resuming needs no saved random state."""
    return int(SeedSequence([seed, *purpose.encode(), *counters]).generate_state(1)[0])


def as_list(setting: Any) -> list[Any]:
    """For a setting that takes none, one or many."""
    return setting if isinstance(setting, list) else [] if setting is None else [setting]
