"""The small tables of the classic experiments."""

import math
from typing import Any

import numpy as np
import pandas as pd

from tercet.datamodules.base import Examples, consecutive
from tercet.datamodules.tabular import TabularData
from tercet.spec import derive_seed


class BreastCancer(TabularData):
    """Breast Cancer Wisconsin (diagnostic): 569 tumours, 30 measurements."""

    def __init__(self, positive: str | int | bool | None = "malignant", **kwargs: Any) -> None:
        super().__init__(positive=positive, **kwargs)

    def read(self) -> Examples:
        return from_scikit_learn("breast_cancer")


class Iris(TabularData):
    """Fisher's 150 irises: four measurements, three species."""

    def read(self) -> Examples:
        return from_scikit_learn("iris")


def from_scikit_learn(name: str) -> Examples:
    from sklearn import datasets

    table = getattr(datasets, f"load_{name}")()
    inputs = pd.DataFrame(table.data, columns=list(map(str, table.feature_names)))
    return Examples(inputs, pd.Series(table.target_names[table.target], dtype=str))


class Disc(TabularData):
    """Points in a square, labelled 1 inside the disc that covers half of it: 1,000 for each split."""

    def read(self) -> Examples:
        generator = np.random.default_rng(derive_seed(self.seed, "disc"))
        parts = {name: generator.uniform(-1, 1, (1000, 2)).astype(np.float32) for name in ("train", "val", "test")}
        points = np.concatenate(list(parts.values()))
        inside = (points**2).sum(1) < 2 / math.pi
        labels = pd.Series(np.where(inside, "1", "0"), dtype=str)
        return Examples(pd.DataFrame(points, columns=["x", "y"]), labels, consecutive(parts))
