"""The report of a study."""

from pathlib import Path
from typing import Any

import pandas as pd

from tercet.reports import charts
from tercet.reports.page import Command, Page, Picture, Table
from tercet.reports.wording import study_table, study_verdict
from tercet.runs.folder import read_json


def study_page(folder: Path) -> Page:
    study = read_json(folder / "study.json")
    results = pd.read_csv(folder / "results.csv", converters={"variant": str})
    summary = study["summary"]
    spread = charts.spread_of_variants(results, summary, study["columns"][:3])
    sections: dict[str, list[Any]] = {
        "Question": [study["about"]] if study["about"] else [],
        "Results": [
            Table(*study_table(study)),
            Picture("variants", spread, "A dot for each run; in black, the mean and its 95% interval."),
        ],
        "Training": [],
        "Sentences on which the variants differ": differing_sentences(study),
    }
    histories = {
        one["variant"]: pd.DataFrame(one["history"], dtype=float).set_index("epoch")
        for one in summary
        if one["history"]
    }
    if histories and not study["shares_training"]:
        sections["Training"].append(
            Picture("learning_curves", charts.mean_curves(histories), "Medians over the runs that did not diverge.")
        )
    deepest = max((len(one["depth"]["layers"]) for one in summary if one["depth"]), default=0)
    depths = {
        one["variant"]: one["depth"] for one in summary if one["depth"] and len(one["depth"]["layers"]) == deepest
    }
    if len({str(depth) for depth in depths.values()}) > 1:
        caption = "Before training, for the first seed. Signals that vanish or explode with depth cannot teach."
        sections["Training"].append(Picture("scale_by_depth", charts.scale_by_depth(depths), caption))
    sections["To repeat this study"] = [Command(study["command"])]
    return Page(f"Study: {study['name']}", study_verdict(study), sections)


def differing_sentences(study: dict[str, Any]) -> list[Table]:
    outputs = {one["variant"]: one["translations"] for one in study["summary"] if one["translations"]}
    tables = []
    for source in next(iter(outputs.values()), {}):
        by_text: dict[str, list[str]] = {}
        for variant, translations in outputs.items():
            by_text.setdefault(translations.get(source, ""), []).append(variant)
        if len(by_text) > 1 and "" not in by_text:
            tables.append(
                Table(["source", source], [[", ".join(variants), text] for text, variants in by_text.items()])
            )
    return tables[:8]
