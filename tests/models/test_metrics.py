import numpy as np
import pytest
import sacrebleu
import torch
from scipy.stats import binomtest
from sklearn import metrics

from tercet.datamodules import BreastCancer
from tercet.models import MLP
from tercet.models.metrics import classification_scores, regression_scores, translation_scores
from tercet.models.tasks import Classification
from tercet.runs.intervals import classification_intervals, wilson
from tercet.spec import Spec
from tests import samples
from tests.helpers import results, tercet


@pytest.mark.parametrize("seed", range(20))
def test_classification_equals_scikit_learn_on_imbalanced_data(seed):
    rng = np.random.default_rng(seed)
    count = 2 + seed % 5
    actual, predicted = rng.choice(count, (2, rng.integers(5, 200)), p=rng.dirichlet(np.full(count, 0.4)))
    scores = classification_scores(torch.tensor(predicted), torch.tensor(actual), list("abcdef")[:count])
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(actual, predicted))
    for average, ours in {
        "macro": scores["macro"],
        "weighted": scores["weighted"],
        "binary" if count == 2 else "macro": scores,
    }.items():
        expected = metrics.precision_recall_fscore_support(actual, predicted, average=average, zero_division=0)
        assert [ours[name] for name in ("precision", "recall", "f1")] == pytest.approx(expected[:3])
    expected = metrics.precision_recall_fscore_support(actual, predicted, labels=range(count), zero_division=0)
    assert np.allclose([list(one.values()) for one in scores["per_class"].values()], np.transpose(expected))


@pytest.mark.parametrize("scale", [1e-6, 1, 1e9])
def test_regression_equals_scikit_learn(scale):
    actual = torch.randn(50, dtype=torch.float64) * scale
    predicted = actual + torch.randn(50) * scale / 3
    oracles = {"rmse": metrics.root_mean_squared_error, "mae": metrics.mean_absolute_error, "r2": metrics.r2_score}
    for name, oracle in oracles.items():
        assert regression_scores(predicted, actual)[name] == pytest.approx(oracle(actual, predicted))


def test_scores_do_not_depend_on_the_batch_size():
    data, model = BreastCancer(), MLP(single_logit=True)
    data.setup()
    model.adapt_to(data.spec)
    rows = torch.from_numpy(data.splits["test"])
    whole, *parts = (model.evaluate(map(data.batch, rows.split(size)), data) for size in (1000, 1, 7))
    assert all(
        part["per_class"] == whole["per_class"] and part["loss"] == pytest.approx(whole["loss"]) for part in parts
    )


@pytest.mark.parametrize(("hits", "total"), [(0, 9), (9, 9), (83, 85)])
def test_wilson_equals_scipy(hits, total):
    assert wilson(hits, total) == pytest.approx(binomtest(hits, total).proportion_ci(method="wilson"), abs=1e-6)


def test_the_macro_interval_covers_the_truth():
    truth, rng = np.array([[40, 5, 5], [4, 24, 2], [3, 3, 14]]) / 100, np.random.default_rng(0)
    recall = (truth.diagonal() / truth.sum(1)).mean()
    bounds = [
        classification_intervals(draw.reshape(3, 3))["recall"] for draw in rng.multinomial(300, truth.ravel(), 200)
    ]
    assert 0.9 < np.mean([low <= recall <= high for low, high in bounds]) < 0.995


@pytest.mark.parametrize("wanted", [0.1, 0.7, 0.9, 1.0])
def test_the_threshold_is_the_highest_that_reaches_the_recall(wanted):
    task = Classification(Spec("table", classes=["no", "yes"], class_counts=[1, 1]), False, 0, False)
    probabilities, targets = torch.randn(60, 2).softmax(1), (torch.arange(60) % 3 == 0).long()
    task.choose_threshold(probabilities, targets, wanted)
    assert metrics.recall_score(targets, task.decide(probabilities)) == pytest.approx(wanted)


def test_imbalance_options_reach_the_checkpoint(recipes):
    tercet("fit", *recipes["mlp"], "--model.min_recall", 1, "--model.class_weights", "true", "--run_dir", "run")
    chosen = results("run")["val"]
    tercet("test", "--ckpt_path", "run/best.ckpt")
    assert chosen["recall"] == 1 and results("run")["test"]["threshold"] == chosen["threshold"] != 0.5


def test_bleus_interval_is_as_wide_as_sacrebleus_and_survives_a_score_near_zero():
    references = list(samples.pairs()["target"])
    translations = list(np.random.default_rng(0).permutation(references))
    low, high = translation_scores(translations, [[one] for one in references], True)["intervals"]["bleu"]
    theirs = sacrebleu.BLEU().corpus_score(translations, [references], n_bootstrap=1000)
    assert low < theirs.score < high and (high - low) / 2 == pytest.approx(theirs._ci, rel=0.2)
    assert translation_scores(["a b c d", "x"], [["a b c d"], ["y"]], True)["intervals"]["bleu"][0] == 0
