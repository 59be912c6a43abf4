"""Cutting a split into batches, with no Python for each example."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from tercet.spec import Batch, derive_seed

if TYPE_CHECKING:
    from tercet.datamodules.base import DataModule

# Few shapes of batch, because a CPU compiles and keeps a bfloat16 kernel for each shape of matrix.
BATCH_SIZES = (1, 2, 4, 8, 16, 32, 48, 64, 96, 128, 192, 256, 384, 512)


class Batches:
    """Takes the place of a DataLoader. Its order depends on the seed and the epoch alone.

    Several processes share out each batch, so a recipe takes the same steps on any number of devices.
    """

    def __init__(self, data: "DataModule", split: str, training: bool) -> None:
        self.data, self.split, self.training = data, split, training
        self.first_plan = self.plan(0)

    def plan(self, epoch: int) -> list[Tensor]:
        if not self.training:
            return self.data.plan(self.split, None)
        return self.data.plan(self.split, torch.Generator().manual_seed(derive_seed(self.data.seed, "order", epoch)))

    def __len__(self) -> int:
        return len(self.first_plan)

    def __iter__(self) -> Iterator[Batch]:
        trainer = self.data.trainer
        rank, processes = (trainer.global_rank, trainer.world_size) if trainer else (0, 1)
        for rows in self.plan(trainer.current_epoch) if self.training and trainer else self.first_plan:
            yield self.data.batch(rows if processes == 1 else rows[rank % len(rows) :: processes], self.training)


def even_batches(rows: Tensor, size: int) -> list[Tensor]:
    """Batches of at most `size` rows, so alike in size that no step rests on a few rows left over."""
    return list(rows.tensor_split(math.ceil(len(rows) / size)))


def token_batches(lengths: Tensor, tokens: int) -> list[Tensor]:
    """Positions in batches of like length and of about `tokens` tokens, so that little is padding."""
    ordered, positions = lengths.sort(stable=True)
    sizes, left = [], len(lengths)
    while left:  # from the longest down, as a batch is as wide as its longest sentence
        fitting = bisect_right(BATCH_SIZES, 1.15 * tokens / int(ordered[left - 1]))
        sizes.append(min(BATCH_SIZES[max(fitting - 1, 0)], left))
        left -= sizes[-1]
    return list(positions.split(sizes[::-1]))
