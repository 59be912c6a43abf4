import numpy as np
import pandas as pd
import pytest
import torch

from tercet.datamodules import Disc, Table
from tercet.datamodules.augmentation import distort
from tercet.datamodules.batching import token_batches
from tercet.datamodules.splits import split_rows
from tests import samples


@pytest.mark.parametrize("seed", range(25))
def test_splits_are_a_stratified_partition(seed):
    rng = np.random.default_rng(seed)
    strata = np.append(rng.choice(4, rng.integers(60, 900), p=[0.6, 0.25, 0.1, 0.05]), [4, 5, 5])
    size = len(strata) // 5
    splits = split_rows(strata, None, {}, {"test": size, "val": size}, None, rng)
    assert sorted(np.concatenate(list(splits.values()))) == list(range(len(strata)))
    assert set(strata[splits["train"]]) == set(strata)
    for name in ("test", "val"):
        assert len(splits[name]) == size
        assert np.abs(np.bincount(strata[splits[name]], minlength=6) - np.bincount(strata) / 5).max() < 2.5


@pytest.mark.parametrize("seed", range(10))
def test_folds_test_each_row_once_and_keep_groups_whole(seed):
    rng = np.random.default_rng(seed)
    strata, groups = rng.integers(3, size=200), rng.integers(40, size=200)
    folds = [
        split_rows(strata, groups, {}, {"test": 1, "val": 30}, (i, 5), np.random.default_rng(seed)) for i in range(5)
    ]
    assert sorted(np.concatenate([fold["test"] for fold in folds])) == list(range(200))
    assert all(sum(len(set(groups[rows])) for rows in fold.values()) == len(set(groups)) for fold in folds)


def prepared(table, **options):
    table.to_csv("table.csv", index=False)
    data = Table("table.csv", "Churn", **options)
    data.setup()
    return data


def test_groups_and_copies_stay_in_one_split():
    table = samples.customers(200).assign(Household=np.arange(200) // 4)
    table = pd.concat([table, table[:80].assign(Household=np.arange(80) + 100)], ignore_index=True)
    splits = prepared(table, group="Household").splits
    for column in ("Household", "Total Spend"):
        assert sum(table[column][rows].nunique() for rows in splits.values()) == table[column].nunique()


def test_nothing_is_fitted_to_held_out_rows():
    table = samples.customers()
    before = prepared(table, pca=3)
    held_out = np.concatenate([before.splits["val"], before.splits["test"]])
    table.loc[held_out, "Months"] += 500
    table.loc[held_out, "Plan"] = "Gold"
    after = prepared(table, pca=3)
    assert (after.encoder, after.spec) == (before.encoder, before.spec)


def test_the_disc_is_balanced_and_standardised():
    data = Disc()
    data.setup()
    points, labels, _ = data.batch(torch.from_numpy(data.splits["train"]))
    assert (points.shape, points.dtype, labels.dtype) == ((1000, 2), torch.float32, torch.int64)
    assert points.mean(0).abs().max() < 1e-5 and (points.std(0) - 1).abs().max() < 1e-3
    assert labels.float().mean() == pytest.approx(0.5, abs=0.05) and points[labels == 1].norm(dim=1).max() < 1.5


@pytest.mark.parametrize("tokens", [1, 100, 5000])
def test_token_batches_hold_each_sentence_once(tokens):
    lengths = torch.randint(1, 60, (700,))
    batches = token_batches(lengths, tokens)
    assert sorted(torch.cat(batches).tolist()) == list(range(700))
    assert all(len(rows) == 1 or len(rows) * lengths[rows].max() <= 1.15 * tokens for rows in batches)


def test_no_distortion_changes_nothing():
    images = torch.rand(20, 3, 12, 16)
    torch.testing.assert_close(distort(images, 0, 0, 0, 0, False), images)
    flipped = distort(images, 0, 0, 0, 0, True)
    same, mirrored = ((flipped - other).flatten(1).abs().amax(1) < 1e-4 for other in (images, images.flip(3)))
    assert (same ^ mirrored).all() and same.any() and mirrored.any()
