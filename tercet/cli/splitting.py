"""tercet split"""

from pathlib import Path

from jsonargparse import ArgumentParser
from lightning import seed_everything

from tercet.cli import COMMANDS
from tercet.console import print_table, say
from tercet.datamodules import Table
from tercet.datamodules.readers.grid import CHUNK_ROWS
from tercet.datamodules.writing import write_csv
from tercet.errors import require
from tercet.files import replacing


def run_split(args: list[str]) -> None:
    parser = ArgumentParser(prog="tercet split", description=COMMANDS["split"][1], exit_on_error=False)
    parser.add_argument("path", help="The table.")
    parser.add_argument("--output", type=Path, required=True, help="The folder for train.csv, val.csv and test.csv.")
    parser.add_argument("--seed_everything", "--seed", type=int, default=0, help="The same as fit's.")
    parser.add_class_arguments(
        Table, skip={"path", "val_path", "test_path", "scaling", "pca", "positive", "batch_size"}
    )
    options = parser.parse_args(
        [arg.replace("--data.", "--", 1) if arg.startswith("--") else arg for arg in args]
    ).as_dict()
    folder = options.pop("output")
    paths = {name: folder / f"{name}.csv" for name in ("train", "val", "test")}
    for path in paths.values():
        require(not path.exists(), f"{path} exists. Choose another --output.")
    seed_everything(options.pop("seed_everything"))
    table = Table(**options)
    table.setup()
    say("\n".join(table.notes()))
    rows = {name: table.labelled[table.splits[name]] for name in paths}
    del table.examples  # the file is about to be held again, as it is written
    cells, has_header = table.read_cells()
    for name, path in paths.items():
        with replacing(path) as file:
            for start in range(0, len(rows[name]), CHUNK_ROWS):
                write_csv(cells.iloc[rows[name][start : start + CHUNK_ROWS]], file, header=has_header and not start)
    print_table([[path, f"{len(rows[name]):,} rows"] for name, path in paths.items()])
