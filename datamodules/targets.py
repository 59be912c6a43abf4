"""Class names and target statistics."""

import re
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from tercet.datamodules.readers.values import TRUTH, keys_of, label_keys
from tercet.datamodules.splits import Rows
from tercet.errors import listing, require
from tercet.spec import Spec

MOST_CLASSES = 1000


def describe_targets(targets: pd.Series, rows: Rows, positive: str | None = None) -> dict[str, Any]:
    """The part of a `Spec` that the training `rows` of the targets decide."""
    training = targets.iloc[rows]
    if targets.dtype.kind == "f":
        require(training.nunique() > 1, "The target has the same value in every training row.")
        return {"target_mean": float(training.mean()), "target_std": float(training.std())}
    counts = training.value_counts()
    require(len(counts) > 1, f"Every training row has the label {listing(counts.index)}; a classifier needs two.")
    # A class that only held-out rows have gets an output too, so that they count as the errors they are.
    classes = in_natural_order(list(targets.unique()))
    require(
        len(classes) <= MOST_CLASSES,
        f"The target has {len(classes):,} different labels and the limit is {MOST_CLASSES:,}. Is it the right column?",
    )
    require(positive is None or len(classes) == 2, f"--data.positive needs two classes; there are {len(classes)}.")
    if len(classes) == 2:
        chosen = positive_class(classes, counts, positive)
        classes.sort(key=lambda label: label == chosen)
    return {"classes": classes, "class_counts": counts.reindex(classes, fill_value=0).tolist()}


def in_natural_order(labels: list[str]) -> list[str]:
    """By value if they are numbers; else alphabetically, but with "class 2" before "class 10"."""
    numbers = pd.to_numeric(pd.Series(labels), errors="coerce").fillna(np.inf)
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(12), label) for label in labels]
    return [label for *_, label in sorted(zip(numbers, padded, labels))]


def positive_class(classes: list[str], counts: pd.Series, wanted: str | None) -> str:
    """The class asked for; else the one that reads as "yes"; else the rarer, which is usually the one to find."""
    *keys, wanted_key = keys_of(pd.Series([*classes, wanted or ""]))
    if wanted_key in keys:
        return classes[keys.index(wanted_key)]
    truths, truth = [TRUTH.get(key) for key in keys], 1 if wanted is None else TRUTH.get(wanted_key)
    if set(truths) == {0, 1} and truth is not None:  # YAML reads a plain Yes as true
        return classes[truths.index(truth)]
    require(wanted is None, f"--data.positive must be one of {listing(classes)}, not {wanted!r}.")
    return min(reversed(classes), key=lambda label: counts.get(label, 0))


def encode_targets(targets: pd.Series, spec: Spec) -> Tensor:
    if not spec.classes:
        return torch.tensor(targets.to_numpy(np.float64))
    codes, labels = pd.factorize(targets)
    keys = label_keys(pd.Series([*spec.classes, *labels]))
    known = dict(zip(keys, range(len(spec.classes))))
    exact = {label: index for index, label in enumerate(spec.classes)}
    found = np.array([exact.get(label, known.get(key, -1)) for label, key in zip(labels, keys[len(spec.classes) :])])
    require(found.min() >= 0, f"The model knows no class {listing(labels[found < 0])}, only {listing(spec.classes)}.")
    return torch.from_numpy(found[codes])
