"""95% intervals: how far a score might move with other held-out rows from the same source."""

from typing import Any

import numpy as np

from tercet.models.base import Outputs, Scores
from tercet.models.metrics import class_rates

Z = 1.959964


def wilson(hits: float, total: float) -> list[float]:
    """For a proportion. Unlike a bootstrap, it stays honest when every row is right."""
    if not total:
        return [0.0, 1.0]
    centre, margin = hits + Z**2 / 2, Z * (hits * (total - hits) / total + Z**2 / 4) ** 0.5
    return [float(np.clip((centre + sign * margin) / (total + Z**2), 0, 1)) for sign in (-1, 1)]


def auc_interval(area: float, negatives: int, positives: int) -> list[float]:
    """Hanley and McNeil's. Its width is that of an area a little nearer chance, or it would vanish at 1."""
    rarer = min(negatives, positives)
    a = (area * rarer + 0.5) / (rarer + 1)
    spread = a * (1 - a) + (positives - 1) * (a / (2 - a) - a**2) + (negatives - 1) * (2 * a**2 / (1 + a) - a**2)
    margin = Z * (spread / positives / negatives) ** 0.5
    return [float(np.clip(area + sign * margin, 0, 1)) for sign in (-1, 1)]


def middle(draws: Any) -> list[float]:
    return np.quantile(draws, [0.025, 0.975]).tolist()


def with_intervals(scores: Scores, outputs: Outputs) -> Scores:
    if "confusion" in scores:
        confusion = np.array(scores["confusion"])
        ranking = {"auc": auc_interval(scores["auc"], *confusion.sum(1))} if "auc" in scores else {}
        return scores | {"intervals": classification_intervals(confusion) | ranking}
    if "rmse" in scores:
        return scores | {"intervals": regression_intervals(outputs["predictions"].numpy(), outputs["targets"].numpy())}
    return scores


def classification_intervals(confusion: Any) -> dict[str, list[float]]:
    total, classes = confusion.sum(), len(confusion)
    found = {"accuracy": wilson(confusion.trace(), total)}
    if classes == 2:
        (_, false_alarms), (misses, hits) = confusion
        overlap = wilson(hits, hits + false_alarms + misses)  # F1 is a rising function of this proportion
        found |= {"precision": wilson(hits, hits + false_alarms), "recall": wilson(hits, hits + misses)}
        return found | {"f1": [2 * bound / (1 + bound) for bound in overlap]}
    # A bootstrap of the matrix's cells, with one more error spread thinly, as Wilson's interval allows for too.
    present = confusion.sum(0) + confusion.sum(1) > 0
    counts = confusion[present][:, present] + (1 - np.eye(present.sum())) / max(present.sum() ** 2 - present.sum(), 1)
    repeats = int(np.clip(10**7 // counts.size, 40, 1000))
    draws = (
        np.random.default_rng(0).multinomial(total, counts.ravel() / counts.sum(), repeats).reshape(-1, *counts.shape)
    )
    is_drawn = draws.sum(1) + draws.sum(2) > 0
    return found | {name: middle(rate.sum(1) / is_drawn.sum(1)) for name, rate in class_rates(draws).items()}


def regression_intervals(predicted: Any, actual: Any) -> dict[str, list[float]]:
    generator, errors, draws = np.random.default_rng(0), predicted - actual, []
    for _ in range(500):
        rows = generator.integers(len(actual), size=len(actual))
        square = np.mean(errors[rows] ** 2)
        draws.append([square**0.5, np.abs(errors[rows]).mean(), 1 - square / (actual[rows].var() or square or 1)])
    return {name: middle(values) for name, values in zip(("rmse", "mae", "r2"), np.transpose(draws))}
