"""Drawings of a network and of what happens inside it."""

import math
from itertools import pairwise, product
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from tercet.reports.charts import Details, panels, shorten

SIGNED = colormaps["RdBu_r"]


def canvas(width: float, height: float) -> tuple[Figure, Any]:
    """A figure whose coordinates are inches from the top left."""
    figure = Figure((width, height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    return figure, axes


def architecture(layers: list[Details]) -> Figure:
    """A box for each layer with weights, in the order in which data passes them."""
    columns = min(len(layers), 5)
    rows = math.ceil(len(layers) / columns)
    figure, axes = canvas(1.84 * columns, 0.95 * rows)
    shades = {"GRU": "#fde3cf", "Conv2d": "#d8f0e6", "Embedding": "#f1e0ec", "ColumnEmbedding": "#f1e0ec"}
    for index, layer in enumerate(layers):
        x, y = 1.84 * (index % columns) + 0.97, 0.95 * (index // columns) + 0.48
        name = layer["name"].replace(".attention.", ".attention\n")
        box = {"boxstyle": "round,pad=0.5", "facecolor": shades.get(layer["type"], "#dcebf6"), "edgecolor": "grey"}
        axes.text(x, y, f"{name}\n{layer['sizes']}", ha="center", va="center", size=8, bbox=box)
        if index:
            is_parallel = layer["name"].endswith("leftward")  # the two directions read the same input
            axes.text(x - 0.88, y, "+" if is_parallel else "→", ha="center", va="center", size=11)
    return figure


def flow(layers: list[Details]) -> Figure:
    """The network twice: the values on their way forward, and the loss's gradients on their way back."""
    tallest = max(len(layer["values"]) for layer in layers)
    half = 0.27 * tallest + 1.05
    figure, axes = canvas(9.2, 2 * half)
    xs = np.linspace(1.3, 7.9, len(layers))
    for top, key, title in (
        (0, "values", "Forward: values →"),
        (half, "gradients", "← Backward: gradients of the loss"),
    ):
        axes.text(4.6, top + 0.22, title, ha="center", size=10)
        values = [np.array(layer[key]) for layer in layers]
        shades = [one / (np.abs(one).max() or 1) for one in values]
        points = [
            [(x, top + 0.5 + 0.27 * ((tallest - len(one)) / 2 + i)) for i in range(len(one))]
            for x, one in zip(xs, values)
        ]
        for (left, right), (before, after) in zip(pairwise(points), pairwise(shades)):
            strength = np.repeat(before, len(after)) if key == "values" else np.tile(after, len(before))
            active = np.flatnonzero(strength)
            lines = np.array(list(product(left, right)))[active]
            axes.add_collection(
                LineCollection(list(lines), colors=SIGNED(0.5 + 0.4 * strength[active]), linewidths=0.4)
            )
        axes.scatter(
            *np.concatenate(points).T, s=130, c=SIGNED(0.5 + 0.45 * np.concatenate(shades)), edgecolors="grey", zorder=2
        )
        for x, layer in zip(xs, layers):
            shown = f"{len(layer[key])} of " if len(layer[key]) < layer["units"] else ""
            norm = f"\n‖∇W‖ {layer['gradient_norm']:.2g}" if key == "gradients" and layer is not layers[0] else ""
            axes.text(
                x, top + half - 0.62, f"{layer['name']}\n{shown}{layer['units']}{norm}", ha="center", va="top", size=7.5
            )
        for side, shift, align in ((0, -0.16, "right"), (-1, 0.16, "left")):
            for (x, y), value in zip(points[side], values[side]):
                axes.text(x + shift, y, f"{value:.2g}", ha=align, va="center", size=7.5)
    return figure


def tiles(images: Any, columns: int) -> Any:
    """Small images, each scaled to its own range, side by side with gaps between."""
    images = np.array(images)
    images = images / np.maximum(np.abs(images).max((1, 2), keepdims=True), 1e-12)
    images = np.pad(images, [(0, -len(images) % columns), (0, 1), (0, 1)], constant_values=np.nan)
    return np.block([list(row) for row in images.reshape(-1, columns, *images.shape[1:])])[:-1, :-1]


def image_rows(groups: dict[str, Any], signed: bool) -> Figure:
    """A titled row of tiles for each group."""
    columns = [min(len(images), 16 if len(images) > 16 else 8) for images in groups.values()]
    rows = [math.ceil(len(images) / count) for images, count in zip(groups.values(), columns)]
    sides = [1.05 if count <= 8 else 0.55 for count in columns]
    figure, axes = canvas(9.2, sum(count * side + 0.4 for count, side in zip(rows, sides)))
    top = 0.0
    for (title, images), across, down, side in zip(groups.items(), columns, rows, sides):
        axes.text(0, top + 0.22, title, size=10)
        extent = (0, across * side, top + 0.32 + down * side, top + 0.32)
        style = {"cmap": SIGNED, "vmin": -1} if signed else {"cmap": "magma"}
        axes.imshow(tiles(images, across), extent=extent, vmax=1, interpolation="none", aspect="auto", **style)
        top += down * side + 0.4
    return figure


def attention(one: Details) -> Figure:
    columns, rows = (
        [shorten(piece.replace("▁", " ") or " ", 16) for piece in one[key]] for key in ("source", "translation")
    )
    figure, (axes,) = panels(1, 1.4 + 0.2 * len(rows), 2 + 0.2 * len(columns))
    axes.imshow(one["weights"], cmap="Blues", vmin=0, interpolation="none")
    axes.set_xticks(range(len(columns)), columns, rotation=90)
    axes.set_yticks(range(len(rows)), rows)
    return figure
