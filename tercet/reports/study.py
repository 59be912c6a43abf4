"""The report of a study."""

from pathlib import Path
from typing import Any

import pandas as pd

from tercet.reports import charts
from tercet.reports.charts import Details
from tercet.reports.page import Command, Page, Picture, Table
from tercet.reports.wording import study_table, study_verdict
from tercet.runs.folder import read_json

MOST_LINES = 10  # in a chart, before the variants are shared out among several


def study_page(folder: Path) -> Page:
    study = read_json(folder / "study.json")
    results = pd.read_csv(folder / "results.csv", converters={"variant": str})
    spread = charts.spread_of_variants(results, study["summary"], study["columns"][:3])
    sections: dict[str, list[Any]] = {
        "Question": [study["about"]] if study["about"] else [],
        "Results": [
            Table(*study_table(study)),
            Picture("variants", spread, "A dot for each run; in black, the mean and its 95% interval."),
        ],
        "Training": [] if study["shares_training"] else training(study["summary"]),
        "Sentences on which the variants differ": differing_sentences(study),
        "Method": method(study["methods"]),
        "To repeat this study": [Command(study["command"])],
    }
    return Page(f"Study: {study['name']}", study_verdict(study), sections)


def families(summary: list[Details]) -> list[list[Details]]:
    """The variants of a large grid, by its first axis. The same place in each family has the same colour."""
    by_first: dict[str, list[Details]] = {}
    for one in summary:
        by_first.setdefault(one["variant"].partition(", ")[0], []).append(one)
    return list(by_first.values()) if len(summary) > MOST_LINES and len(by_first) <= 4 else [summary]


def training(summary: list[Details]) -> list[Picture]:
    pictures, groups = [], families(summary)
    for number, family in enumerate(groups, start=1):
        if any(one["history"] for one in family):
            name = "learning_curves" if number == 1 else f"learning_curves_{number}"
            pictures.append(Picture(name, charts.mean_curves(family), "Medians over the runs that did not diverge."))
    layers = {one["variant"]: len(one["depth"]["layers"]) for one in summary if one["depth"]}
    deepest = [one for one in summary if layers.get(one["variant"]) == max(layers.values(), default=0)]
    depths = {one["variant"]: one["depth"] for one in deepest}
    if len({str(depth) for depth in depths.values()}) > 1:
        caption = "Before training, for the first seed. Signals that vanish or explode with depth cannot teach."
        pictures.append(Picture("scale_by_depth", charts.scale_by_depth(depths), caption))
    return pictures


def method(methods: dict[str, Details]) -> list[Table]:
    settings = pd.DataFrame(methods.values(), list(methods), dtype=object).fillna("").astype(str)
    differs = settings.nunique() > 1
    shared = [(key, value) for key, value in settings.iloc[0][~differs].items() if value not in ("0.0", "False")]
    tables = [Table(["setting", "value"], shared, "Shared by all variants. Settings that are off are not listed.")]
    if differs.any():
        tables.append(Table(["variant", *settings.columns[differs]], list(settings.loc[:, differs].itertuples())))
    return tables


def differing_sentences(study: Details) -> list[Table]:
    outputs = {one["variant"]: one["translations"] for one in study["summary"] if one["translations"]}
    tables = []
    for source in next(iter(outputs.values()), {}):
        by_text: dict[str, list[str]] = {}
        for variant, translations in outputs.items():
            by_text.setdefault(translations.get(source, ""), []).append(variant)
        if len(by_text) > 1 and "" not in by_text:
            rows = [[", ".join(variants), text] for text, variants in by_text.items()]
            tables.append(Table(["source", source], rows))
    return tables[:8]
