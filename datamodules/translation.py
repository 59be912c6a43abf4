"""Sentence pairs: the family, and a user's own files."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from tercet.datamodules.base import DataModule, Examples, consecutive
from tercet.datamodules.batching import token_batches
from tercet.datamodules.readers.sentences import read_aligned, read_pairs
from tercet.datamodules.splits import Rows
from tercet.datamodules.subwords import LONGEST, Sentences, Subwords
from tercet.errors import require
from tercet.spec import Batch, Spec


class TranslationData(DataModule):
    """Subclasses `read` pairs, and pass them through `paired`."""

    kind = "text"
    encoder_class = Subwords
    most_held_out = 3000

    def __init__(
        self,
        vocabulary_size: int | None = None,
        val_fraction: float = 0.05,
        test_fraction: float = 0.05,
        **kwargs: Any,
    ) -> None:
        """
        Args:
            vocabulary_size: Subwords for both languages together. Default: by the size of the corpus.
            val_fraction: Share of the pairs that picks the best epoch, unless the data has its own.
            test_fraction: Share of the pairs held out for `test`, unless the data has its own.
        """
        super().__init__(val_fraction=val_fraction, test_fraction=test_fraction, **kwargs)
        self.vocabulary_size = vocabulary_size

    @staticmethod
    def paired(**parts: pd.DataFrame) -> Examples:
        """Join frames of `source` and `target`, named train and, if fixed, val and test. Splits go by source."""
        pairs = pd.concat(parts.values(), ignore_index=True)
        letters = pairs["source"].str.lower().str.replace(r"[\pP\s]", "", regex=True)  # "Go." and "go!" are one
        return Examples(pairs["source"], pairs["target"], consecutive(parts), pd.factorize(letters)[0])

    def strata(self) -> Rows:
        return np.zeros(len(self.examples.targets), int)

    def fit(self, rows: Rows) -> tuple[Subwords, Spec]:
        sources, targets = self.examples.inputs.iloc[rows].tolist(), self.examples.targets.iloc[rows].tolist()
        subwords = Subwords.fit(sources + targets, self.vocabulary_size)
        longest = max(map(len, subwords.tokens(sorted(sources, key=len)[-100:])))
        subwords.longest_source = int(np.clip(longest, 32, LONGEST - 1))
        return subwords, Spec("text", vocabulary_size=len(subwords.processor))

    @cached_property
    def tensors(self) -> tuple[Sentences, Sentences]:
        sources, targets = (
            self.encoder.tokens(side.tolist()) for side in (self.examples.inputs, self.examples.targets)
        )
        return Sentences(sources, self.device), Sentences(targets, self.device)

    def training_tokens(self) -> int:
        return int(self.tensors[1].lengths[self.splits["train"]].sum())

    def training_batch_size(self) -> int:
        return self.batch_size or int(np.clip(4 * self.training_tokens() ** 0.5, 128, 3000))

    def suggested_epochs(self) -> int:
        return int(np.clip(12_000 // self.training_tokens() ** 0.5, 2, 30))

    def plan(self, split: str, shuffle: torch.Generator | None) -> list[Tensor]:
        (sources, targets), rows = self.tensors, torch.from_numpy(self.splits[split])
        if shuffle is None:  # each source is translated once, however many references it has
            rows = rows[~self.examples.inputs.iloc[self.splits[split]].duplicated().to_numpy()]
            return [rows[batch] for batch in token_batches(sources.lengths[rows], 1200)]
        rows = rows[torch.randperm(len(rows), generator=shuffle)]
        rows = rows[sources.lengths[rows].argsort(stable=True)]  # among equal targets, like sources go together
        batches = token_batches(targets.lengths[rows], self.training_batch_size())
        return [rows[batches[index]] for index in torch.randperm(len(batches), generator=shuffle).tolist()]

    def batch(self, rows: Tensor, training: bool = False) -> Batch:
        sources, targets = self.tensors
        return Batch(sources.padded(rows), targets.padded(rows), rows)

    def decode(self, sentences: list[list[int]]) -> list[str]:
        return self.encoder.decode(sentences)

    def references(self, rows: list[int]) -> list[list[str]]:
        """For each of these rows of one split, every translation of its source there."""
        split = next(split for split in self.splits.values() if rows[0] in split)
        translations: dict[str, list[str]] = {}
        sources, targets = self.examples.inputs.iloc[split], self.examples.targets.iloc[split]
        for source, target in zip(sources.tolist(), targets.tolist()):
            translations.setdefault(source, []).append(target)
        return [translations[source] for source in self.examples.inputs.iloc[rows].tolist()]

    def notes(self) -> list[str]:
        return [f"{self.spec.vocabulary_size:,} subwords.", *super().notes()]


class Pairs(TranslationData):
    """Sentence pairs in a TSV, CSV or Excel file, or in two aligned text files."""

    def __init__(
        self,
        path: str,
        target_path: str | None = None,
        val_path: str | None = None,
        test_path: str | None = None,
        source: str | int | None = None,
        target: str | int | None = None,
        **kwargs: Any,
    ) -> None:
        """
        Args:
            path: A file of pairs; or, with `target_path`, of source sentences, one a line.
            target_path: The translation of each line of `path`.
            val_path: A file of validation pairs, in place of a share of `path`.
            test_path: A file of test pairs, in place of a share of `path`.
            source: The column to translate from, by name or position. Default: the first with sentences.
            target: The column to translate into. Default: the next with sentences.
        """
        super().__init__(**kwargs)
        self.path, self.target_path, self.columns = Path(path), target_path, (source, target)
        self.held_out = {"val": val_path, "test": test_path}

    def read(self) -> Examples:
        aligned = self.target_path
        train = read_aligned(self.path, Path(aligned)) if aligned else read_pairs(self.path, *self.columns)
        require(len(train) >= 20, f"{self.path} has {len(train)} pairs. Training needs 20, and learns from thousands.")
        held_out = {name: read_pairs(Path(path), *self.columns) for name, path in self.held_out.items() if path}
        self.halves = train.attrs["halves"]
        return self.paired(train=train, **held_out)

    def notes(self) -> list[str]:
        first = f"First pair: {self.examples.inputs[0]!r} → {self.examples.targets[0]!r}"
        halves = [f"{self.halves:,} rows lack one of their two sentences and are left out."] if self.halves else []
        return [first, *halves, *super().notes()]
