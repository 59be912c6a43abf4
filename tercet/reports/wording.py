"""Scores in words and tables, for the terminal and for reports alike."""

from typing import Any

SPLITS = {"train": "training", "val": "validation", "test": "test"}
HEADLINES = {"accuracy": "accuracy", "precision": "precision", "recall": "recall", "f1": "F1"}
HEADLINES |= {"rmse": "RMSE", "mae": "MAE", "r2": "R²", "bleu": "BLEU", "chrf": "chrF"}
SHARES = ("accuracy", "precision", "recall", "f1", "error_rate")


def number(name: str, value: float) -> str:
    """`name` is a score's, with or without its split."""
    if name.endswith(SHARES):
        return f"{value:.2%}"
    return (
        f"{value:.1f}"
        if name.endswith(("bleu", "chrf"))
        else f"{value:,.0f}"
        if 1e4 <= abs(value) < 1e12
        else f"{value:.4g}"
    )


def with_interval(name: str, scores: dict[str, Any]) -> str:
    bounds = scores.get("intervals", {}).get(name)
    interval = " to ".join(f"{100 * end:.1f}" if name in SHARES else number(name, end) for end in bounds or [])
    return number(name, scores[name]) + (f" ({interval})" if bounds else "")


def score_table(split: str, scores: dict[str, Any]) -> tuple[list[str], list[list[str]], list[str]]:
    """Headers, rows, and the remarks that belong below them."""
    baselines = scores.get("baselines", {})
    rows = [
        [title, *(with_interval(name, column) for column in (scores, *baselines.values()))]
        for name, title in HEADLINES.items()
        if name in scores
    ]
    if "errors" in scores:
        rows.append(
            ["errors", *(f"{one['errors']:,} ({one['error_rate']:.2%})" for one in (scores, *baselines.values()))]
        )
    rows.append(["loss", number("loss", scores["loss"]), *[""] * len(baselines)])
    remarks = ["In brackets: 95% intervals."] * bool(scores.get("intervals"))
    if "positive" in scores:
        remarks.append(f"The positive class is {scores['positive']!r}.")
        remarks += [f"It is predicted above a probability of {scores['threshold']:.3g}."] * (scores["threshold"] != 0.5)
    elif "macro" in scores:
        remarks.append("Precision, recall and F1 are means over the classes.")
    if sampled := {one["training_rows"] for one in baselines.values() if one["is_sampled"]}:
        remarks.append(f"To stay quick, the baselines saw {min(sampled):,} of the training rows.")
    remarks += [f"sacreBLEU signature: {scores['signature']}"] if "signature" in scores else []
    return [f"{SPLITS[split]}, n = {scores['support']:,}", "network", *baselines], rows, [" ".join(remarks)]
