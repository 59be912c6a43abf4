"""Scores of a whole split. A classifier's all derive from one confusion matrix."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor
from torchmetrics.functional import mean_absolute_error, mean_squared_error, r2_score
from torchmetrics.functional.classification import binary_auroc, multiclass_confusion_matrix

LOWER_IS_BETTER = {"loss", "mse", "rmse", "mae", "errors", "error_rate"}


def merit(scores: dict[str, Any], monitor: str) -> tuple[float, float]:
    """Sorts scores from worst to best. The loss breaks ties."""
    return -scores[monitor] if monitor in LOWER_IS_BETTER else scores[monitor], -scores["loss"]


def class_rates(confusion: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """Precision, recall and F1 of each class, from (..., actual, predicted) counts. 0/0 counts as 0."""
    hits, actual, predicted = confusion.diagonal(0, -2, -1), confusion.sum(-1), confusion.sum(-2)
    totals = {"precision": predicted, "recall": actual, "f1": (actual + predicted) / 2}
    return {name: hits / np.maximum(total, 0.5) for name, total in totals.items()}


def classification_scores(predicted: Tensor, actual: Tensor, classes: list[str]) -> dict[str, Any]:
    """The headline precision, recall and F1 are the positive class's if there are two classes, else macro averages."""
    confusion = multiclass_confusion_matrix(predicted, actual, len(classes), validate_args=False).numpy()
    rates, support, total = class_rates(confusion), confusion.sum(1), len(actual)
    present = support + confusion.sum(0) > 0
    errors = total - int(confusion.trace())
    macro = {name: float(rate[present].mean()) for name, rate in rates.items()}
    per_class = {
        label: {**{name: float(rate[index]) for name, rate in rates.items()}, "support": int(support[index])}
        for index, label in enumerate(classes)
    }
    return {
        "accuracy": (total - errors) / total,
        **({**per_class[classes[1]], "positive": classes[1]} if len(classes) == 2 else macro),
        "support": total,
        "errors": errors,
        "error_rate": errors / total,
        "macro": macro,
        "weighted": {name: float(rate @ support / total) for name, rate in rates.items()},
        "per_class": per_class,
        "confusion": confusion.tolist(),
    }


def regression_scores(predicted: Tensor, actual: Tensor) -> dict[str, Any]:
    predicted, actual = predicted.double(), actual.double()
    center, spread = actual.mean(), actual.std(correction=0).clamp_min(1e-300)  # r2_score takes tiny sums for zero
    return {
        "rmse": float(mean_squared_error(predicted, actual, squared=False)),
        "mae": float(mean_absolute_error(predicted, actual)),
        "r2": float(r2_score((predicted - center) / spread, (actual - center) / spread)) if len(actual) > 1 else 0.0,
        "support": len(actual),
    }


def ranking_scores(probabilities: Tensor, actual: Tensor) -> dict[str, float]:  # (N, classes), (N,)
    """For two classes, the area under the ROC curve: how often a positive row ranks above a negative one."""
    if probabilities.shape[1] != 2 or not 0 < actual.sum() < len(actual):
        return {}
    return {"auc": float(binary_auroc(probabilities[:, 1].nan_to_num().clamp(0, 1), actual, validate_args=False))}


def translation_scores(translations: list[str], references: list[list[str]], in_full: bool) -> dict[str, Any]:
    """BLEU at sacreBLEU's defaults; `in_full`, also chrF and 95% intervals. Each translation is scored once."""
    from sacrebleu import BLEU, CHRF

    streams: Any = [[own[i] if i < len(own) else None for own in references] for i in range(max(map(len, references)))]
    # Chinese and Japanese have no spaces to split words at, so default BLEU would be 0 whatever the quality.
    text = "".join(streams[0])
    bleu = BLEU(force=True, tokenize="char" if len(text) > 200 and text.count(" ") < len(text) / 40 else None)
    if not in_full:
        return {"bleu": bleu.corpus_score(translations, streams).score}
    size = len(translations)
    draws = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), 500)
    weights = np.vstack([np.ones(size, int), draws])  # how often each sentence counts: once, then as in a bootstrap
    scores: dict[str, Any] = {"intervals": {}}
    for name, metric in {"bleu": bleu, "chrf": CHRF()}.items():
        # The two halves of `corpus_score`, whose own bootstrap fails where a draw scores 0.
        counts = np.array(metric._extract_corpus_statistics(translations, streams))  # (sentences, kinds of count)
        scores[name], *drawn = (metric._compute_score_from_stats(total.tolist()).score for total in weights @ counts)
        scores["intervals"][name] = np.quantile(drawn, [0.025, 0.975]).tolist()
    scores["exact"] = sum(own in wanted for own, wanted in zip(translations, references)) / size
    return scores | {"support": size, "signature": str(bleu.get_signature())}
