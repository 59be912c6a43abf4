"""Several runs on one interactive chart."""

import html
import json
from pathlib import Path

from plotly.offline import get_plotlyjs

from tercet.errors import require
from tercet.files import write
from tercet.reports.page import COLOURS, Table, render
from tercet.reports.wording import HEADLINES, number
from tercet.runs.folder import RunFolder, read_json
from tercet.runs.settings import flatten


def write_comparison(paths: list[Path], output: Path) -> None:
    folders = [RunFolder(path) for path in paths]
    settings = [flatten(folder.read_config()) for folder in folders]
    for folder in folders:
        require(folder.metrics.exists(), f"{folder.path} has not finished an epoch yet.")
    names = [path.resolve().name for path in paths]
    names = names if len(set(names)) == len(names) else [str(path) for path in paths]
    histories = [folder.read_history() for folder in folders]
    metrics = dict.fromkeys(name for history in histories for name in history if name != "epoch")

    keys = dict.fromkeys(key for one in settings for key in one)
    differing = [key for key in keys if any(one.get(key) != settings[0].get(key) for one in settings)]
    results = [read_json(folder.results) for folder in folders]
    scores = [
        [f"{split} {title}", *(number(name, one[split][name]) if name in one.get(split, {}) else "" for one in results)]
        for split in ("val", "test")
        for name, title in (HEADLINES | {"loss": "loss"}).items()
    ]
    runs = [  # Plotly reads some tags in a name, so names are escaped for it too
        {
            "name": html.escape(name, quote=False),
            "history": {key: json.loads(history[key].to_json(orient="values", double_precision=15)) for key in history},
        }
        for name, history in zip(names, histories)
    ]
    page = render(
        "compare.html",
        title="Runs compared",
        runs=runs,
        metrics=sorted(metrics, key=lambda name: name != "val_loss"),
        results=Table(["", *names], [row for row in scores if any(row[1:])]),
        settings=Table(["", *names], [[key, *(one.get(key, "") for one in settings)] for key in differing]),
        colours=COLOURS,
        plotly=get_plotlyjs(),
    )
    write(output, page)
