"""The cells of a delimited file or a workbook, a chunk at a time, before anything is made of them."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from tercet.datamodules.readers.text import open_file, open_text
from tercet.errors import UserError, require

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
CHUNK_ROWS = 50_000
QUOTED = r'"(?:[^"]|"")*"'
QUOTED_AMONG_TABS = re.compile(rf"(?<![^\t\n]){QUOTED}(?![^\t\n])")


def read_grid(path: Path, sheet: str | None = None) -> Iterator[pd.DataFrame]:
    """Frames of text without padding. An empty cell is "", and an empty row is left out."""
    for chunk in read_workbook(path, sheet) if path.suffix.lower() in WORKBOOKS else read_delimited(path):
        cells = pd.DataFrame({i: chunk[name].astype(str).fillna("").str.strip() for i, name in enumerate(chunk)})
        yield cells[(cells != "").any(axis=1)]


def read_workbook(path: Path, sheet: str | None) -> Iterator[pd.DataFrame]:
    from python_calamine import CalamineError

    with open_file(path) as file:
        try:
            names = [sheet] if sheet else None
            sheets = pd.read_excel(file, names, header=None, dtype=object, na_filter=False, engine="calamine").values()
        except (CalamineError, ValueError) as error:
            raise UserError(f"Cannot read the workbook {path}: {error}") from error
    largest = max(cells.size for cells in sheets)
    yield next(cells for cells in sheets if cells.size >= largest / 20)  # past a cover sheet


def read_delimited(path: Path) -> Iterator[pd.DataFrame]:
    import duckdb

    with TemporaryDirectory() as scratch, duckdb.connect() as database:
        plain = Path(scratch, "table.csv")  # UTF-8 with one kind of line end, which is what DuckDB reads
        with open_text(path) as source, plain.open("w", encoding="utf-8", newline="\n") as copy:
            lines = [line for line in source.readlines(1 << 18) if line.strip()]
            require(lines, f"{path} is empty.")
            source.seek(0)
            separator = sniff_separator(lines)
            quote = "" if separator == "\t" else '"'  # among tabs, a stray quote must not merge rows
            while block := source.read(1 << 22) + source.readline():
                copy.write(block if quote or '"' not in block else QUOTED_AMONG_TABS.sub(unquote, block))
        rows = csv.reader(lines, delimiter=separator, quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE)
        try:
            table = database.read_csv(
                str(plain),
                auto_detect=False,
                header=False,
                sep=separator,
                quotechar=quote,
                escapechar=quote,
                columns={str(position): "VARCHAR" for position in range(max(map(len, rows)))},
                null_padding=True,  # titles are shorter than rows
                parallel=False,
            )
            for batch in table.to_arrow_reader(CHUNK_ROWS):
                yield batch.to_pandas()
        except (duckdb.Error, csv.Error, OSError) as error:
            cause = " ".join(line[:120] for line in str(error).splitlines()[:3])
            raise UserError(f"Cannot read {path} as a table. {cause}") from error


def sniff_separator(lines: list[str]) -> str:
    body = lines[min(len(lines) // 2, 20) :][:100]  # past any title
    if sum("\t" in line for line in body) > 0.8 * len(body):
        return "\t"
    sniffer = csv.Sniffer()
    sniffer.preferred = [";", ",", "|"]  # beside semicolons, commas are decimal marks
    text = re.sub(QUOTED, "", "".join(body)).replace("'", "")
    try:
        return sniffer.sniff(text, ";,|").delimiter
    except csv.Error:  # rows of uneven length, or a single column
        return max(",;|", key=lambda mark: sum(mark in line for line in text.splitlines()))


def unquote(cell: re.Match[str]) -> str:
    """What spans both columns and rows is no cell, but two stray quotes."""
    text = cell[0]
    return text if "\t" in text and "\n" in text else " ".join(text[1:-1].replace('""', '"').split())
