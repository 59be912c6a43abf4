"""Seeded, stratified splits that keep related rows together."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tercet.console import SPLITS
from tercet.errors import require

Rows = NDArray[np.intp]


def split_rows(
    strata: Rows,
    groups: Rows | None,
    given: dict[str, Rows],
    sizes: dict[str, int],
    fold: tuple[int, int] | None,
    generator: np.random.Generator,
) -> dict[str, Rows]:
    """Hold out about `sizes` rows beside those `given`. With a `fold`, (i, k), the first is the i-th of k parts."""
    require(sizes or not fold, "This data has fixed validation and test rows, so it cannot be cut into folds.")
    groups = np.arange(len(strata)) if groups is None else groups
    held = np.concatenate([*given.values(), np.empty(0, int)])
    rows = np.flatnonzero(~np.isin(groups, groups[held]))  # relatives of held-out rows would leak them
    require(len(rows), "No row is left for training: each one also stands in the validation or test data.")
    _, first, counts = np.unique(strata[rows], return_index=True, return_counts=True)
    is_kept = np.isin(groups[rows], groups[rows[first[counts < 5]]])  # the rarest classes must not miss training
    kept = rows[is_kept]
    rows, starts = spread(rows[~is_kept], strata, groups, generator)
    splits = dict(given)
    for name, size in sizes.items():
        if fold:
            taken, fold = np.cumsum(starts) % fold[1] == fold[0], None
        else:
            taken = evenly_spaced(starts, size)
        splits[name], rows, starts = np.sort(rows[taken]), rows[~taken], starts[~taken]
    splits["train"] = np.union1d(rows, kept)
    for name, title in SPLITS.items():
        require(len(splits[name]), f"Too little data: {len(np.unique(groups))} unrelated rows leave none for {title}.")
    return {name: splits[name] for name in SPLITS}


def spread(rows: Rows, strata: Rows, groups: Rows, generator: np.random.Generator) -> tuple[Rows, NDArray[np.bool_]]:
    """Order the rows by stratum, and at random within it. Also marks the first row of each group."""
    rarity = np.bincount(strata).argsort(kind="stable").argsort()[strata[rows]]
    stratum = pd.Series(rarity).groupby(groups[rows]).transform("min")  # a mixed group goes with its rarest class
    units = pd.factorize(groups[rows])[0]
    order = np.lexsort((generator.permutation(units.max(initial=0) + 1)[units], stratum))
    return rows[order], np.diff(units[order], prepend=-1) != 0


def evenly_spaced(starts: NDArray[np.bool_], size: int) -> NDArray[np.bool_]:
    """Mark whole groups at even steps along the order, about `size` rows in all: each stratum gives its share."""
    units = np.cumsum(starts) - 1
    count = units.max(initial=0) + 1
    wanted = max(round(size * count / max(len(starts), 1)), 1)
    return np.isin(units, ((np.arange(wanted) + 0.999) * count / wanted).astype(int))


def connect(*labelings: Rows) -> Rows:
    """Number the groups that rows form when they are linked by sharing a label in any of the labelings."""
    from scipy.sparse import coo_array, csgraph

    count = len(labelings[0])
    labels = np.concatenate([pd.factorize(labels)[0] + count * i for i, labels in enumerate(labelings, start=1)])
    links = (np.ones(len(labels), bool), (np.tile(np.arange(count), len(labelings)), labels))
    return csgraph.connected_components(coo_array(links, shape=(labels.max() + 1,) * 2), directed=False)[1][:count]
