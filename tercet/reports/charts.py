"""Charts of scores and of training."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator, PercentFormatter

from tercet.console import SPLITS
from tercet.reports.page import COLOURS
from tercet.reports.wording import SHARES

Details = dict[str, Any]


def panels(count: int, height: float = 2.9, width: float = 4.6) -> tuple[Figure, Any]:
    figure = Figure((width * count, height), layout="constrained")
    return figure, figure.subplots(1, count, squeeze=False)[0]


def shorten(label: str, most: int = 22) -> str:
    label = " ".join(str(label).split())
    return label if len(label) <= most else f"{label[: most - 7]}…{label[-6:]}"


def log_if_wide(axes: Any, values: Any) -> None:
    """A log scale where the values span decades."""
    positive = np.ravel(values)[np.ravel(values) > 0]
    if len(positive) and positive.max() > 30 * positive.min():
        axes.set_yscale("log")
        axes.yaxis.set(major_locator=LogLocator(numticks=6), minor_locator=NullLocator())
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


def by_epoch(axes: Any, values: pd.Series, **style: Any) -> Any:
    values = values.dropna()
    axes.set_xlabel("epoch")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    return axes.plot(values, marker="o" if len(values) < 16 else "", markersize=3, linewidth=1.3, **style)[0]


def learning_curves(history: pd.DataFrame, chosen_epoch: int) -> Figure:
    names = [name for name in ("loss", "accuracy", "rmse", "bleu") if {f"train_{name}", f"val_{name}"} & set(history)]
    figure, all_axes = panels(len(names))
    for axes, name in zip(all_axes, names):
        for split, label, colour in zip(("train", "val"), ("training", "validation"), COLOURS):
            if f"{split}_{name}" in history:
                by_epoch(axes, history[f"{split}_{name}"], label=label, color=colour)
        axes.axvline(chosen_epoch, color="grey", linestyle=":", label="epoch scored")
        axes.set_title(name)
    log_if_wide(all_axes[0], history.filter(like="loss"))
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def gradient_norms(history: pd.DataFrame) -> Figure:
    norms = history.filter(like="gradient_norm/")
    figure, (axes,) = panels(1, max(2.9, 0.2 * norms.shape[1]), 9.2)
    for name, colour in zip(norms, colormaps["turbo"](np.linspace(0.05, 0.95, norms.shape[1]))):
        by_epoch(axes, norms[name], label=name.partition("/")[2], color=colour)
    log_if_wide(axes, norms)
    axes.set_title("L2 norm of each layer's gradient")
    figure.legend(loc="outside right upper")
    return figure


def confusion_matrix(counts: list[list[int]], classes: list[str]) -> Figure:
    matrix, size = np.array(counts), len(classes)
    labels = [shorten(label) for label in classes]
    side = min(2.2 + 0.24 * size, 8.5) + 0.06 * max(map(len, labels))
    figure, (axes,) = panels(1, side, side)
    shares = matrix / np.maximum(matrix.sum(1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    axes.set(xlabel="predicted", ylabel="actual")
    if size <= 40:
        axes.set_xticks(range(size), labels, rotation=90 * (max(map(len, labels)) > (12 if size == 2 else 3)))
        axes.set_yticks(range(size), labels)
        for row, column in np.argwhere(matrix >= (size > 10)):
            style = {"color": "white" if shares[row, column] > 0.55 else "black", "size": 9 if size < 8 else 7}
            axes.text(column, row, matrix[row, column], ha="center", va="center", in_layout=False, **style)
    return figure


def threshold_curves(curves: Details, area: float) -> Figure:
    figure, (roc, precision) = panels(2)
    roc.plot([0, 1], [0, 1], color="grey", linestyle=":")
    roc.plot(*curves["roc"])
    roc.set(xlabel="false positive rate", ylabel="recall", title=f"ROC, area {area:.3f}")
    precision.axhline(curves["prevalence"], color="grey", linestyle=":")
    precision.plot(*curves["precision_recall"])
    title = f"Precision-recall, average precision {curves['average_precision']:.3f}"
    precision.set(xlabel="recall", ylabel="precision", ylim=(0, 1.03), title=title)
    return figure


def reliance(shares: dict[str, float]) -> Figure:
    names = list(shares)[:12]
    figure, (axes,) = panels(1, 0.8 + 0.24 * len(names), 6.5)
    axes.barh(range(len(names)), [shares[name] for name in names], tick_label=[shorten(name, 36) for name in names])
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(xlabel="share of the added error", ylim=(len(names) - 0.4, -0.6))
    return figure


def predicted_against_actual(scatter: Details) -> Figure:
    figure, (axes,) = panels(1, 4.2)
    ends = min(scatter["actual"]), max(scatter["actual"])
    axes.plot(ends, ends, color="grey", linestyle=":")
    axes.scatter(scatter["actual"], scatter["predicted"], s=9, alpha=0.6, linewidths=0)
    axes.set(xlabel="actual", ylabel="predicted")
    return figure


def scale_by_depth(depths: dict[str, Details]) -> Figure:
    figure, all_axes = panels(2, 3 + 0.22 * (len(depths) // 2))
    titles = {"activations": "size of each layer's values (RMS)", "gradients": "norm of each layer's gradient"}
    for axes, (key, title) in zip(all_axes, titles.items()):
        lines = [
            axes.plot(depth[key], marker="o", markersize=3, **line_style(index))[0]
            for index, depth in enumerate(depths.values())
        ]
        log_if_wide(axes, np.concatenate([depth[key] for depth in depths.values()]))
        layers = max((depth["layers"] for depth in depths.values()), key=len)
        axes.set_xticks(range(len(layers)), [name.removeprefix("hidden") for name in layers])
        axes.set(title=title, xlabel="layer")
    figure.legend(lines, [shorten(name, 50) for name in depths], loc="outside lower center", ncols=2)
    return figure


def line_style(index: int) -> Details:
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": ("-", "--", ":")[index // len(COLOURS) % 3]}


def decision_boundary(boundary: Details, classes: list[str]) -> Figure:
    figure, (axes,) = panels(1, 4.4, 5.8)
    colours = [COLOURS[index % len(COLOURS)] for index in range(len(classes))]
    regions = {"cmap": ListedColormap(colours), "vmin": -0.5, "vmax": len(classes) - 0.5, "alpha": 0.18}
    axes.imshow(boundary["regions"], extent=boundary["extent"], origin="lower", aspect="auto", **regions)
    points, targets = np.array(boundary["points"]), np.array(boundary["targets"])
    marks = [
        axes.scatter(*points[targets == index].T, s=8, color=colour, linewidths=0)
        for index, colour in enumerate(colours)
    ]
    axes.set(xlabel=f"{shorten(boundary['axes'][0])}, scaled", ylabel=f"{shorten(boundary['axes'][1])}, scaled")
    figure.legend(marks[:20], [shorten(name) for name in classes[:20]], loc="outside right upper", markerscale=2)
    return figure


def spread_of_variants(results: pd.DataFrame, summary: list[Details], columns: list[str]) -> Figure:
    figure, all_axes = panels(len(columns), 0.9 + 0.3 * len(summary), 9.2 / len(columns))
    names = [
        shorten(one["variant"], 36) + (f" ({one['diverged']} diverged)" if one["diverged"] else "") for one in summary
    ]
    for axes, column in zip(all_axes, columns):
        for position, variant in enumerate(summary):
            values = results.loc[results["variant"] == variant["variant"], column]
            heights = position + np.linspace(-0.2, 0.2, len(values) + 2)[1:-1]
            axes.plot(values, heights, ".", color=COLOURS[5], alpha=0.6)
            if (mean := variant["means"].get(column)) is not None:
                margin = variant["margins"].get(column)
                axes.errorbar(mean, position, xerr=margin, fmt="o", color="black", capsize=3, markersize=4)
        axes.set_yticks(range(len(summary)), names if axes is all_axes[0] else [""] * len(names))
        axes.set(title=in_words(column), ylim=(len(summary) - 0.5, -0.5))
        axes.xaxis.set_major_locator(MaxNLocator(4))
        if column.endswith(SHARES):
            axes.set_xlim(*np.clip(axes.get_xlim(), -0.01, 1.01))  # a t-interval over few runs can pass these
            axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def mean_curves(variants: list[Details]) -> Figure:
    figure, all_axes = panels(2, 3 + 0.22 * (len(variants) // 2))
    histories = [
        pd.DataFrame(one["history"], columns=["epoch", "train_loss", "val_loss"], dtype=float) for one in variants
    ]
    for axes, column in zip(all_axes, ("train_loss", "val_loss")):
        curves = [history.set_index("epoch")[column] for history in histories]
        lines = [by_epoch(axes, curve, **line_style(index)) for index, curve in enumerate(curves)]
        log_if_wide(axes, np.concatenate(curves))
        axes.set_title(in_words(column))
    labelled = {
        shorten(one["variant"], 50) + ("" if one["history"] else " (diverged)"): line
        for one, line in zip(variants, lines)
        if one["history"] or one["diverged"]
    }
    figure.legend(labelled.values(), labelled, loc="outside lower center", ncols=2)
    return figure


def in_words(column: str) -> str:
    split, _, name = column.partition("_")
    return f"{SPLITS.get(split, split)} {name.replace('_', ' ')}"
