"""From a table's values to a matrix of floats: scaled numbers first, then a code for each category."""

import re
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from tercet.datamodules.readers.columns import Layout
from tercet.datamodules.readers.values import loose_key
from tercet.datamodules.splits import Rows
from tercet.errors import listing, require

Scaling = Literal["standard", "robust"]
MOST_CATEGORIES = 1000  # of one column; rarer ones share a code with those never seen
BINS = 48
DERIVED = r"( \((days|month|weekday|hour)\))?( is missing)?$"  # what a feature's name adds to its column's
SAMPLE = 100_000  # training rows that decide quantiles and principal components


@dataclass
class TableEncoder:
    layout: Layout
    scales: dict[str, list[float]]  # each number's mean and spread
    gaps: list[str]  # numbers whose absence is a feature of its own
    categories: dict[str, list[str]]
    rare: dict[str, float]  # the share of each such column's training rows whose category was not kept
    clip: bool
    projection: list[list[float]] | None = None  # (numbers, components)

    def __post_init__(self) -> None:
        if isinstance(self.layout, dict):
            self.layout = Layout(**self.layout)

    @classmethod
    def fit(
        cls, table: pd.DataFrame, rows: Rows, layout: Layout, scaling: Scaling, pca: int | None
    ) -> tuple[Self, dict[str, Any]]:
        """An encoder fitted to `rows` alone, and the fields of a `Spec` that describe its output."""
        encoder = cls(layout, {}, [], {}, {}, clip=scaling == "robust")
        for name, values in numbers_in(table).items():
            known = values[rows][~np.isnan(values[rows])]
            if len(known) and known.min() < known.max():
                encoder.scales[name] = mean_and_spread(known, encoder.clip)
            if 0 < len(known) <= len(rows) - 5:  # fewer gaps would teach the network nothing but noise
                encoder.gaps.append(name)
        for name in layout.named("category"):
            counts = table[name].iloc[rows].astype(str).value_counts()
            counts = counts.sort_index().sort_values(ascending=False, kind="stable")
            if len(counts) > 1:
                common = counts if len(counts) <= 32 else counts[counts > 2]  # the rest train the shared code
                encoder.categories[name] = common.index[:MOST_CATEGORIES].tolist()
                encoder.rare[name] = float(1 - common[:MOST_CATEGORIES].sum() / len(rows))
        require(encoder.scales or encoder.categories, "No column is left to learn from: all are ids or constant.")

        sample = table.iloc[rows[:: len(rows) // SAMPLE + 1]]
        if pca is not None:
            encoder.projection = principal_components(encoder.scaled(sample), pca).tolist()
        sizes = [len(known) + 1 for known in encoder.categories.values()]
        matrix = encoder.encode(sample).numpy()
        quantiles = [bin_edges(column) for column in matrix.T[: matrix.shape[1] - len(sizes)]]
        return encoder, {"shape": [matrix.shape[1]], "categories": sizes, "quantiles": quantiles}

    def scaled(self, table: pd.DataFrame) -> NDArray[np.float32]:
        numbers = numbers_in(table)
        matrix = np.empty((len(self.scales) + len(self.gaps), len(table)), np.float32)
        for index, (name, (mean, spread)) in enumerate(self.scales.items()):
            z = np.nan_to_num((numbers[name] - mean) / spread).clip(-1e9, 1e9)  # a missing number is the mean
            matrix[index] = z / np.sqrt(1 + (z / 3) ** 2) if self.clip else z
        for index, name in enumerate(self.gaps, start=len(self.scales)):
            matrix[index] = np.isnan(numbers[name])
        return matrix.T

    def encode(self, table: pd.DataFrame) -> Tensor:  # -> (rows, features)
        numbers = self.scaled(table)
        if self.projection:
            numbers = numbers @ np.array(self.projection)
        matrix = np.empty((len(table), numbers.shape[1] + len(self.categories)), np.float32)
        matrix[:, : numbers.shape[1]] = numbers
        for index, name in enumerate(self.categories, start=numbers.shape[1]):
            matrix[:, index] = self.codes(table[name])
        return torch.from_numpy(matrix)

    def codes(self, cells: pd.Series) -> NDArray[np.intp]:
        """From 1 for the column's known categories, and 0 for any other."""
        exact = {key: code for code, key in enumerate(self.categories[cells.name], start=1)}
        loose = {loose_key(key): code for key, code in reversed(exact.items())}
        positions, keys = pd.factorize(cells, use_na_sentinel=False)
        return np.array([exact.get(key) or loose.get(loose_key(key), 0) for key in map(str, keys)], int)[positions]

    def feature_names(self) -> list[str]:
        numbers = [*self.scales, *(f"{name} is missing" for name in self.gaps)]
        if self.projection:
            numbers = [f"component {index}" for index in range(1, len(self.projection[0]) + 1)]
        return [*numbers, *self.categories]

    def feature_columns(self) -> list[str]:
        """The column that each feature comes from."""
        names = set(self.layout.names)
        return [name if name in names else re.sub(DERIVED, "", name) for name in self.feature_names()]

    def describe(self) -> list[str]:
        """How each column was read: a line for each kind."""
        kinds: dict[str, list[str]] = {}
        for column in self.layout.columns:
            kinds.setdefault(column.kind, []).append(column.name)
        titles = {"target": "Target", "number": "Numbers", "boolean": "Yes or no", "date": "Dates"}
        titles |= {"category": "Categories", "id": "Ids, left out", "group": "Groups", "constant": "Constant, left out"}
        titles |= {"text": "Free text, left out", "dropped": "Dropped"}
        titles["leak"] = "Filled in only once the target is known, so left out"
        return [f"{title}: {listing(kinds[kind], most=60)}" for kind, title in titles.items() if kind in kinds]


def numbers_in(table: pd.DataFrame) -> dict[str, NDArray[np.float64]]:
    """The numeric columns. A date gives its place in time, and in the year, the week and the day."""
    numbers: dict[str, NDArray[np.float64]] = {}
    for name, values in table.items():
        if values.dtype.kind == "M":
            days, calendar = (values - pd.Timestamp(0)).dt.total_seconds() / 86400, values.dt
            parts = {"days": days, "month": calendar.month, "weekday": calendar.day_of_week, "hour": calendar.hour}
            numbers |= {f"{name} ({part})": series.to_numpy(np.float64) for part, series in parts.items()}
        elif values.dtype.kind in "fiub":
            numbers[name] = values.to_numpy(np.float64)
    return numbers


def mean_and_spread(values: NDArray[np.float64], robust: bool) -> list[float]:
    """If `robust`, the farthest 1% on each side are first moved in, so that one wild value flattens no others."""
    inner = values.clip(*np.quantile(values, [0.01, 0.99], method="nearest")) if robust else values
    inner = inner if inner.min() < inner.max() else values
    return [float(inner.mean()), float(inner.std())]


def bin_edges(values: NDArray[np.float32]) -> list[float]:
    """Quantiles in which no value weighs more than one bin, so that a column of mostly zeros has bins for the rest."""
    distinct, counts = np.unique(values, return_counts=True)
    weights = np.minimum(counts, len(values) / BINS)
    for _ in range(4):
        weights = np.minimum(weights, weights.sum() / BINS)
    return np.quantile(distinct, np.linspace(0, 1, BINS + 1), weights=weights, method="inverted_cdf").tolist()


def principal_components(matrix: NDArray[np.float32], count: int) -> NDArray[np.float64]:
    from sklearn.decomposition import PCA

    require(0 < count <= min(matrix.shape), f"pca must be from 1 to {min(matrix.shape)} for this table, not {count}.")
    pca = PCA(count, svd_solver="covariance_eigh").fit(matrix.astype(np.float64))
    return pca.components_.T / np.sqrt(pca.explained_variance_.mean())
