"""A report as sections of text, tables and figures, and its rendering as one self-contained file."""

import base64
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tercet.files import write

OTHER_FORMATS = ("png", "pdf")
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#8c564b", "#7b52ab", "#9aa300"]
STYLE: Any = {
    "text.parse_math": False,  # a class called $x$ shows as typed
    "svg.fonttype": "none",  # the browser draws the text, so every script has its glyphs
    "svg.hashsalt": "tercet",
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


@dataclass
class Picture:
    name: str
    figure: Any  # matplotlib's
    caption: str
    svg: str = ""  # in base 64, once drawn


@dataclass
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[Any]]
    caption: str = ""


@dataclass
class Gallery:
    items: list[tuple[str, str, str]]  # a PNG in base 64, its caption, and its name


@dataclass
class Command:
    text: str


@dataclass
class Page:
    title: str
    lead: str
    sections: dict[str, list[Any]] = field(default_factory=dict)  # of the classes above, and plain paragraphs


def render(template: str, **values: Any) -> str:
    from jinja2 import Environment, PackageLoader

    environment = Environment(loader=PackageLoader("tercet.reports", "."), autoescape=True, trim_blocks=True)
    return environment.get_template(template).render(**values)


def write_page(folder: Path, compose: Callable[[Path], Page], also_as: str | None) -> Path:
    from matplotlib import cycler, rc_context  # type: ignore[attr-defined]

    with rc_context(STYLE | {"axes.prop_cycle": cycler(color=COLOURS)}):
        page = compose(folder)
        pictures = [block for blocks in page.sections.values() for block in blocks if isinstance(block, Picture)]
        formats = [one for one in OTHER_FORMATS if one == also_as or any(folder.glob(f"figures/*.{one}"))]
        for stale in folder.glob("figures/*.svg"):
            for suffix in ("svg", *formats):
                stale.with_suffix(f".{suffix}").unlink(missing_ok=True)
        for picture in pictures:
            svg = io.BytesIO()
            picture.figure.savefig(svg, format="svg", metadata={"Date": None})
            write(folder / "figures" / f"{picture.name}.svg", svg.getvalue())
            for suffix in formats:
                picture.figure.savefig(folder / "figures" / f"{picture.name}.{suffix}", dpi=200)
            picture.svg = base64.b64encode(svg.getvalue()).decode()
    write(folder / "report.html", render("report.html", page=page, title=page.title))
    return folder / "report.html"
