"""From each run's scores to each variant's means, intervals and rank."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from tercet.errors import require
from tercet.models.metrics import LOWER_IS_BETTER
from tercet.reports.wording import number
from tercet.studies.plan import Study

Outcome = dict[str, Any]
Outcomes = dict[tuple[str, int, int | None], Outcome]  # by variant, seed and fold


def tabulate(outcomes: Outcomes) -> pd.DataFrame:
    rows = [{"variant": name, "seed": seed, "fold": fold, **one["row"]} for (name, seed, fold), one in outcomes.items()]
    results = pd.DataFrame(rows)
    results = results.drop(columns="fold") if results["fold"].isna().all() else results
    return results[sorted(results, key=lambda name: name == "diverged")]


def tabulate_means(summary: list[dict[str, Any]]) -> pd.DataFrame:
    """A row for each variant: the mean of each score and the half-width of its interval."""
    rows = []
    for one in summary:
        rows.append({"variant": one["variant"], "diverged": one["diverged"]})
        for name, mean in one["means"].items():
            rows[-1] |= {name: mean, f"{name}_margin": one["margins"].get(name)}
    return pd.DataFrame(rows)


def summarize(study: Study, results: pd.DataFrame, outcomes: Outcomes) -> dict[str, Any]:
    headline = next((name for name in ("accuracy", "rmse", "bleu") if f"val_{name}" in results), None)
    require(headline, "Every run diverged. Try a lower model.learning_rate.")
    rank_by = study.rank_by or f"val_{headline}"
    columns = study.columns or list(dict.fromkeys([rank_by, f"test_{headline}", "val_loss"]))
    scores = results.drop(columns=["variant", "seed", "fold", "diverged"], errors="ignore")
    for name in (rank_by, *columns, *(name for one in study.references.values() for name in one)):
        require(name in scores, f"The runs have no score {name!r}; they have {', '.join(scores)}. Mend it and rerun.")

    groups = scores.replace([np.inf, -np.inf], np.nan).groupby(results["variant"], sort=False)
    means, margins = groups.mean(), groups.sem() * stdtrit(groups.count() - 1, 0.975)
    diverged = results.groupby("variant", sort=False)["diverged"].sum()
    order = pd.DataFrame({"diverged": diverged, "score": means[rank_by], "loss": means["val_loss"]}).drop(
        study.baselines
    )
    lower_is_better = rank_by.removeprefix("val_") in {*LOWER_IS_BETTER, "seconds"}
    ranking = list(order.dropna().sort_values(list(order), ascending=[True, lower_is_better, True]).index)

    summary = []
    for name, runs in groups:
        own = [one for key, one in outcomes.items() if key[0] == name]
        history = pd.DataFrame([row for one in own if not one["row"]["diverged"] for row in one["history"]])
        reference = study.references.get(name, {})
        summary.append(
            {
                "variant": name,
                "rank": ranking.index(name) + 1 if name in ranking else None,
                "means": means.loc[name].dropna().to_dict(),
                "margins": margins.loc[name].dropna().to_dict(),
                "diverged": int(diverged[name]),
                "reference": ", ".join(f"{key} {number(key, value)}" for key, value in reference.items()),
                "is_atypical": len(runs) >= 5
                and any(is_atypical(value, runs[key]) for key, value in reference.items()),
                "history": history.groupby("epoch").median().reset_index().to_dict("list") if len(history) else {},
                "depth": own[0]["depth"],
                "translations": own[0]["translations"],
            }
        )
    count = len(results) // len(summary)
    repeats = f"{count} {'fold' if study.folds else 'seed'}{'s' if count > 1 else ''}"
    return {"rank_by": rank_by, "columns": columns, "repeats": repeats, "summary": summary}


def is_atypical(reference: float, runs: pd.Series) -> bool:
    """Outside the middle 80% of the runs, and by more than the rounding of a figure such as "about 50%"."""
    low, high = runs.quantile([0.1, 0.9])
    return bool(reference < low * 0.97 or reference > high * 1.03)
