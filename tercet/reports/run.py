"""The report of one run."""

from pathlib import Path
from typing import Any

from tercet.console import SPLITS, command_line
from tercet.reports import charts, drawings
from tercet.reports.charts import Details
from tercet.reports.page import Command, Gallery, Page, Picture, Table
from tercet.reports.wording import number, score_table, verdict
from tercet.runs.folder import RunFolder, read_json


def run_page(path: Path) -> Page:
    folder = RunFolder(path)
    details, results = read_json(folder.details), read_json(folder.results)
    split, history = details["split"], folder.read_history().set_index("epoch")
    scores = results[split]
    headers, rows, remarks = score_table(split, scores)
    curves = "Training figures are means over an epoch's steps, with any dropout, distortion or label smoothing on."
    sections = {
        "Scores": [Table(headers, rows), *filter(None, remarks), *predictions(details, scores)],
        "Columns that it relies on": reliance(scores),
        "Translations": translations(scores),
        "Most confident mistakes": mistakes(details.get("mistakes", [])),
        "Where greedy and beam search differ": searches(details),
        "Training": [
            f"Training took {results['fit_seconds']:.1f} s. "
            f"Scored here: {scores['checkpoint']}, from epoch {scores['epoch'] + 1} of {len(history):,}.",
            Picture("learning_curves", charts.learning_curves(history, scores["epoch"] + 1), curves),
            Picture(
                "gradient_norms", charts.gradient_norms(history), "At the last step of each epoch, before any clipping."
            ),
        ],
        "Data": data(details["data"]),
        "Model": model(details["model"]),
        "Inside the network": [*inside_mlp(details), *inside_lenet(details), *inside_translator(details)],
        "To repeat this run": [Command(command_line("fit", "--config", folder.config))],
    }
    lead = f"{verdict(details['model']['name'], split, scores)} {details['caveat']}"
    return Page(f"{details['name']} on {details['data']['name']}: {SPLITS[split]} results", lead, sections)


def predictions(details: Details, scores: Details) -> list[Any]:
    if "scatter" in details:
        return [
            Picture(
                "predicted_against_actual",
                charts.predicted_against_actual(details["scatter"]),
                "A perfect model's points would lie on the dotted line.",
            )
        ]
    if "confusion" not in scores:
        return []
    averages = {f"{kind} average": scores[kind] | {"support": scores["support"]} for kind in ("macro", "weighted")}
    rows = [
        [name, *(number(rate, one[rate]) for rate in ("precision", "recall", "f1")), f"{one['support']:,}"]
        for name, one in (*scores["per_class"].items(), *averages.items())
    ]
    matrix = charts.confusion_matrix(scores["confusion"], list(scores["per_class"]))
    blocks = [
        Table(["class", "precision", "recall", "F1", "support"], rows),
        Picture("confusion_matrix", matrix, "Counts, shaded by their share of the actual class."),
    ]
    if "curves" in details:
        caption = (
            f"Finding {scores['positive']!r} at every threshold. Guessing gives the dotted lines. The tenth of the "
            f"examples with the highest probabilities holds {details['curves']['in_top_tenth']:.0%} of that class."
        )
        figure = charts.threshold_curves(details["curves"], scores["auc"])
        blocks.append(Picture("roc_and_precision_recall", figure, caption))
    return blocks


def mistakes(worst: list[Details]) -> list[Any]:
    if not worst:
        return []
    if "image" in worst[0]:
        caption = "{actual} read as {predicted} ({confidence:.0%})"
        return [Gallery([(one["image"], caption.format(**one), one["name"] or f"row {one['row']}") for one in worst])]
    rows = [
        [one["row"], one["name"], one["actual"], one["predicted"], f"{one['confidence']:.1%}", *one["values"].values()]
        for one in worst[:12]
    ]
    headers = ["row", "id", "actual", "predicted", "confidence", *worst[0]["values"]]
    if worst[0]["name"] is None:
        for cells in (headers, *rows):
            del cells[1]
    return [Table(headers, rows, "Rows count from 0 among those with a target, as --samples takes them.")]


def reliance(scores: Details) -> list[Picture]:
    caption = "How much the error grows when a column is shuffled. Columns that say the same hide each other."
    return [Picture("reliance", charts.reliance(scores["reliance"]), caption)] if "reliance" in scores else []


def translations(scores: Details) -> list[Table]:
    rows = [list(one.values()) for one in scores.get("examples", [])]
    caption = "Evenly spaced among the sentences scored, and translated as `tercet predict` does."
    return [Table(["source", "reference", "translation"], rows, caption)] if rows else []


def searches(details: Details) -> list[Table]:
    rows = [list(one.values()) for one in details.get("translations", [])]
    return [Table(["source", "reference", "greedy", f"beam of {details['beam_size']}"], rows)] if rows else []


def data(summary: Details) -> list[Any]:
    facts = {f"{SPLITS[name]} rows": count for name, count in summary["splits"].items()} | summary["facts"]
    cells = [f"{fact:,}" if isinstance(fact, int) else fact for fact in facts.values()]
    blocks: list[Any] = [Table(["source", *facts], [[summary["name"], *cells]])]
    if classes := ", ".join(f"{name} ({count:,})" for name, count in summary["classes"].items()):
        blocks.append(f"Training rows by class: {classes}.")
    return blocks + summary["notes"]


def model(summary: Details) -> list[Any]:
    rows = [[layer["name"], layer["type"], layer["sizes"], f"{layer['parameters']:,}"] for layer in summary["layers"]]
    return [
        f"{summary['name']}, with {summary['parameters']:,} parameters.",
        Picture(
            "architecture",
            drawings.architecture(summary["layers"]),
            "The layers with weights, and what each takes in and puts out.",
        ),
        Table(["layer", "type", "sizes", "parameters"], rows),
    ]


def inside_mlp(details: Details) -> list[Picture]:
    pictures: list[Picture] = []
    if "boundary" in details:
        figure = charts.decision_boundary(details["boundary"], list(details["data"]["classes"]))
        pictures.append(
            Picture("decision_boundary", figure, "The shading is the prediction, and a point's colour its label.")
        )
    for one in details.get("flows", []):
        caption = (
            f"Row {one['row']}, whose target is {one['target']}. Red is positive and blue negative, scaled within each "
            "layer; white is zero. The --samples flag picks other rows."
        )
        pictures.append(Picture(f"flow_row_{one['row']}", drawings.flow(one["layers"]), caption))
    if "depth" in details:
        caption = "If either shrinks or grows many times over at each layer before training, the initialisation fails."
        pictures.append(Picture("scale_by_depth", charts.scale_by_depth(details["depth"]), caption))
    return pictures


def inside_lenet(details: Details) -> list[Picture]:
    pictures: list[Picture] = []
    for one in details.get("convolutions", []):
        if not pictures:
            filters = {f"conv{depth}": images for depth, images in enumerate(one["filters"], start=1)}
            caption = "Filters, as means over their input channels. One with red beside blue responds to an edge."
            pictures.append(Picture("filters", drawings.image_rows(filters, signed=True), caption))
        maps = {"input": [one["image"]]} | {
            f"after conv{depth}": images for depth, images in enumerate(one["maps"], start=1)
        }
        caption = (
            f"The feature maps of row {one['row']}, after pooling and activation. The --samples flag picks other rows."
        )
        pictures.append(Picture(f"feature_maps_row_{one['row']}", drawings.image_rows(maps, signed=False), caption))
    return pictures


def inside_translator(details: Details) -> list[Picture]:
    caption = (
        "Where attention looks in the source (across) while each subword is written (down); the mean of its heads."
    )
    maps = enumerate(details.get("attention", []), start=1)
    return [Picture(f"attention_{number}", drawings.attention(one), caption) for number, one in maps]
