"""The cells of a delimited file or a workbook, a chunk at a time, before anything is made of them."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from tercet.datamodules.readers.text import open_file, open_text
from tercet.errors import UserError, require

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
CHUNK_ROWS = 50_000
QUOTED = r'"(?:[^"]|"")*"'


def read_grid(path: Path, sheet: str | None = None) -> Iterator[pd.DataFrame]:
    """Frames of text without padding. An empty cell is "", and an empty row is left out."""
    for chunk in read_workbook(path, sheet) if path.suffix.lower() in WORKBOOKS else read_delimited(path):
        cells = pd.DataFrame({i: chunk[name].astype(str).fillna("").str.strip() for i, name in enumerate(chunk)})
        yield cells[(cells != "").any(axis=1)]


def read_workbook(path: Path, sheet: str | None) -> Iterator[pd.DataFrame]:
    from python_calamine import CalamineError

    with open_file(path) as file:
        try:
            yield pd.read_excel(file, sheet or 0, header=None, dtype=object, na_filter=False, engine="calamine")
        except (CalamineError, ValueError) as error:
            raise UserError(f"Cannot read the workbook {path}: {error}") from error


def read_delimited(path: Path) -> Iterator[pd.DataFrame]:
    import duckdb

    with TemporaryDirectory() as scratch, duckdb.connect() as database:
        plain = Path(scratch, "table.csv")  # UTF-8 with one kind of line end, which is what DuckDB reads
        with open_text(path) as source, plain.open("w", encoding="utf-8", newline="\n") as copy:
            lines = [line for line in source.readlines(1 << 18) if line.strip()]
            require(lines, f"{path} is empty.")
            source.seek(0)
            shutil.copyfileobj(source, copy)
        options = dialect(lines)
        try:
            table = database.read_csv(
                str(plain), header=False, all_varchar=True, null_padding=True, skiprows=0, comment="", **options
            )
            for batch in table.to_arrow_reader(CHUNK_ROWS):
                chunk = batch.to_pandas()
                yield chunk if options["quotechar"] else chunk.apply(unquote)
        except (duckdb.Error, OSError) as error:
            cause = " ".join(str(error).replace(str(plain), path.name).splitlines()[:3])[:300]
            raise UserError(f"Cannot read {path} as a table: {cause}") from error


def dialect(lines: list[str]) -> dict:
    """DuckDB sniffs the separator, but would favour commas that stand inside sentences or numbers."""
    if sum("\t" in line for line in lines) > 0.8 * len(lines):
        return {"sep": "\t", "quotechar": ""}  # a stray quote must not merge rows
    quoting = {"quotechar": '"', "escapechar": '"', "parallel": False}
    pieces = pd.Series(lines[:200]).str.replace(QUOTED, "", regex=True).str.replace(r"\d,\d", "", regex=True)
    return quoting | {"sep": ";"} if (pieces.str.count(";") > pieces.str.count(",")).mean() > 0.5 else quoting


def unquote(cells: pd.Series) -> pd.Series:
    cells = cells.astype(str)
    quoted = cells.str.fullmatch(QUOTED)
    return cells.mask(quoted, cells.str[1:-1].str.replace('""', '"')) if quoted.any() else cells
