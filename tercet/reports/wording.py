"""Scores in words and tables, for the terminal and for reports alike."""

from typing import Any

from tercet.console import SPLITS
from tercet.errors import listing

HEADLINES = {"accuracy": "accuracy", "precision": "precision", "recall": "recall", "f1": "F1", "auc": "ROC AUC"}
HEADLINES |= {"rmse": "RMSE", "mae": "MAE", "r2": "R²", "bleu": "BLEU", "chrf": "chrF", "exact": "exactly right"}
SHARES = ("accuracy", "precision", "recall", "f1", "error_rate", "auc", "exact")


def number(name: str, value: float) -> str:
    """`name` is a score's, with or without its split."""
    if name.endswith(SHARES):
        return f"{value:.2%}"
    if name.endswith(("bleu", "chrf")):
        return f"{value:.1f}"
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"


def with_interval(name: str, scores: dict[str, Any]) -> str:
    if name not in scores:
        return ""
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
    remarks = ["In brackets: 95% intervals."] if scores.get("intervals") else []
    if "positive" in scores:
        remarks.append(f"The positive class is {scores['positive']!r}.")
        if scores["threshold"] != 0.5:
            remarks.append(f"It is predicted above a probability of {scores['threshold']:.3g}.")
    elif "macro" in scores:
        remarks.append("Precision, recall and F1 are means over the classes.")
    if sampled := {one["training_rows"] for one in baselines.values() if one["is_sampled"]}:
        remarks.append(f"To stay quick, the baselines saw {min(sampled):,} of the training rows.")
    if "signature" in scores:
        remarks.append(
            f"Each different source counts once. The beam is {scores['beam_size']} wide here, and 1 in training."
        )
        remarks.append(f"sacreBLEU signature: {scores['signature']}")
    return (
        [f"{SPLITS[split]}, n = {scores['support']:,}", "network", *baselines],
        rows,
        [" ".join(remarks), reliance(scores)],
    )


def reliance(scores: dict[str, Any]) -> str:
    shares = scores.get("reliance")
    if not shares:
        return ""
    first = next(iter(shares))
    if shares[first] > 0.8 and scores.get("f1", scores.get("r2", 0)) > 0.99:
        return f"Take care: {first!r} all but gives the answer. If it is not known beforehand, name it in --data.drop."
    return f"It relies most on {listing(list(shares)[:3])}."


def verdict(model: str, split: str, scores: dict[str, Any]) -> str:
    """The result in plain words."""
    count, bounds = f"{scores['support']:,} {SPLITS[split]}", scores.get("intervals", {})
    if "bleu" in scores:
        return (
            f"Of {count} sentences it translates {scores['exact']:.0%} exactly as a reference does. It scores "
            f"{scores['bleu']:.1f} BLEU and {scores['chrf']:.1f} chrF: the overlap with the references in words and in "
            "letters, out of 100. Such scores compare only on the same sentences, so judge it by the examples too."
        )
    name = "accuracy" if "accuracy" in scores else "rmse"
    low, high = (number(name, end) for end in bounds[name])
    if name == "accuracy":
        words = [
            f"The {model} gets {scores['support'] - scores['errors']:,} of {count} examples right: {scores[name]:.2%}."
        ]
        words.append(f"On more data of this kind, expect {low} to {high}.")
        commonest = max(one["support"] for one in scores["per_class"].values()) / scores["support"]
        words.append(f"Always giving the commonest class would get {commonest:.1%}.")
        if "auc" in scores:
            words.append(f"It ranks a {scores['positive']!r} above another example {scores['auc']:.1%} of the time.")
    else:
        words = [f"On {count} rows the {model} is off by {number('mae', scores['mae'])} on average."]
        words.append(
            f"Its RMSE is {number(name, scores[name])} (expect {low} to {high}), and its R² {scores['r2']:.3f}."
        )
    if baselines := scores.get("baselines"):
        sign = 1 if name == "accuracy" else -1
        rival = max(baselines, key=lambda rival: sign * baselines[rival][name])
        score = baselines[rival][name]
        outcome = "the network is ahead" if sign * score < sign * scores[name] else "it beats the network"
        outcome = "too close to call" if bounds[name][0] <= score <= bounds[name][1] else outcome
        words.append(f"The best baseline, {rival}, has {number(name, score)}: {outcome}.")
    if split == "val":
        words.append("These rows chose the epoch, so the test rows will give a fairer figure.")
    return " ".join(words)


def study_table(study: dict[str, Any]) -> tuple[list[str], list[list[str]], str]:
    """Headers, a row for each variant, and a caption."""
    summary, columns = study["summary"], study["columns"]
    extras = [key for key in ("diverged", "reference") if any(variant[key] for variant in summary)]
    rows = [
        [
            variant["variant"],
            *(with_margin(name, variant) for name in columns),
            *(str(variant[key] or "") for key in extras),
        ]
        for variant in summary
    ]
    caption = f"Means over {study['repeats']} at the {study['epoch']} epoch, ± the half-width of a 95% t-interval."
    if not any(variant["margins"] for variant in summary):
        caption = f"One run each, at its {study['epoch']} epoch. For error bars, add --seeds 5."
    if "reference" in extras:
        caption += " A reference is what a single run of the classic exercise gave: a check, not a figure to cite."
    return ["variant", *columns, *extras], rows, caption


def with_margin(name: str, variant: dict[str, Any]) -> str:
    mean, margin = variant["means"].get(name), variant["margins"].get(name)
    if mean is None:
        return ""
    return number(name, mean) + (
        "" if margin is None else f" ± {100 * margin:.2f}" if name.endswith(SHARES) else f" ± {margin:.2g}"
    )


def study_verdict(study: dict[str, Any]) -> str:
    name = study["rank_by"]
    ranked = sorted((variant for variant in study["summary"] if variant["rank"]), key=lambda variant: variant["rank"])
    if not ranked:
        return "Every variant diverged."
    best, *others = ranked
    words = [f"On validation data the best variant is {best['variant']!r}, with {name} {with_margin(name, best)}."]
    if others and name in best["margins"] and name in others[0]["margins"]:
        gap = abs(best["means"][name] - others[0]["means"][name])
        is_clear = gap > (best["margins"][name] ** 2 + others[0]["margins"][name] ** 2) ** 0.5
        words.append(f"Next is {others[0]['variant']!r}, {'clearly behind' if is_clear else 'too close to call'}.")
    if len(others) > 1:
        words.append(f"Last is {others[-1]['variant']!r}, with {with_margin(name, others[-1])}.")
    if diverged := [variant["variant"] for variant in study["summary"] if variant["diverged"]]:
        words.append(f"Training diverged for {listing(diverged)}.")
    for variant in study["summary"]:
        if variant["is_atypical"]:
            words.append(f"The reference for {variant['variant']!r} is not typical of these runs.")
    return " ".join(words)
