"""Finding the table in a file: its header, if it has one, and its rows of data."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, takewhile
from pathlib import Path

import pandas as pd

from tercet.datamodules.readers.grid import CHUNK_ROWS, read_grid
from tercet.datamodules.readers.text import open_file
from tercet.datamodules.readers.values import is_missing, looks_numeric
from tercet.errors import UserError, require

MOST_CELLS = 250_000_000
MOST_COLUMNS = 10_000
NOTE = r"(?i)[*†]|(notes?|sources?)\b|(\S+ +){3}"  # how a lone cell below the rows starts, unless it is an id


def read_table(
    path: Path, header: bool | None = None, expected: Sequence[str] = (), sheet: str | None = None
) -> tuple[pd.DataFrame, bool]:
    """The whole table, and whether it names its columns. `expected` names help to find the header."""
    chunks, cells = [], 0
    for chunk in table_chunks(path, header, expected, sheet):
        cells += chunk.size
        require(cells <= MOST_CELLS, f"{path} has more than {MOST_CELLS:,} cells, the limit. Train on a sample of it.")
        chunks.append(chunk)
    table = pd.concat(chunks, ignore_index=True)
    require(len(table), f"{path} has no rows of data.")
    while table.columns[-1] == unnamed(table.shape[1] - 1) and (table.iloc[:, -1] == "").all():
        table = table.iloc[:, :-1]  # a separator at the end of each line
    return table, any(name != unnamed(index) for index, name in enumerate(table.columns))


def table_chunks(
    path: Path, header: bool | None = None, expected: Sequence[str] = (), sheet: str | None = None
) -> Iterator[pd.DataFrame]:
    if path.suffix.lower() in {".parquet", ".pq"}:
        yield from parquet_chunks(path)
        return
    chunks = (chunk for chunk in read_grid(path, sheet) if len(chunk))
    first = next(chunks, None)
    if first is None:
        raise UserError(f"{path} is empty.")
    require(first.shape[1] <= MOST_COLUMNS, f"{path} has {first.shape[1]:,} columns; the limit is {MOST_COLUMNS:,}.")
    header_row, start = find_header(first.head(300), header, expected)
    names = unique_names([""] * first.shape[1] if header_row is None else first.iloc[header_row])
    previous = first.iloc[start:]
    for chunk in chain(chunks, [None]):
        yield (previous if chunk is not None else without_footer(previous)).set_axis(names, axis=1)
        previous = chunk


def parquet_chunks(path: Path) -> Iterator[pd.DataFrame]:
    import pyarrow.parquet

    with open_file(path) as file:
        try:
            for batch in pyarrow.parquet.ParquetFile(file).iter_batches(CHUNK_ROWS):
                chunk = batch.to_pandas(ignore_metadata=True).drop(columns="__index_level_0__", errors="ignore")
                yield chunk.set_axis(unique_names(chunk.columns), axis=1)
        except pyarrow.ArrowException as error:
            raise UserError(f"Cannot read {path} as Parquet: {error}") from error


def find_header(cells: pd.DataFrame, header: bool | None, expected: Sequence[str]) -> tuple[int | None, int]:
    """The row that names the columns, if any, and the first row of data. Titles and units lie before that."""
    filled = (cells != "").sum(axis=1).to_numpy()
    flat = pd.Series(cells.to_numpy().ravel(), dtype=str)
    is_number = looks_numeric(flat).to_numpy().reshape(cells.shape)
    is_word = ~is_number & ~is_missing(flat).to_numpy().reshape(cells.shape)
    lower_half = slice(len(cells) // 2, None)
    numeric = is_number[lower_half].sum(0) > 2 * is_word[lower_half].sum(0)  # of each column
    is_wide = filled > pd.Series(filled).median() / 2
    is_data = is_wide & (is_number[:, numeric].sum(1) > is_word[:, numeric].sum(1))

    keys = {name_key(name) for name in expected}
    matches = [len(keys & set(map(name_key, row))) for row in cells.head(30).to_numpy()] if keys else [0]
    first_data = int(is_data.argmax() if is_data.any() else is_wide.argmax())
    if header is False:
        return None, first_data
    if max(matches):
        row = max(range(len(matches)), key=lambda row: (matches[row], filled[row]))
    elif is_wide[:first_data].any() and filled[:first_data].max() >= filled[first_data] - 1:
        row = int(filled[:first_data].argmax())
    elif header or stands_apart(cells.iloc[first_data:], numeric):
        row = first_data
    else:
        return None, first_data
    if len(cells) > row + 2 and is_data[row + 2] and not is_number[row + 1].any():
        is_unit = (is_word[row + 1] | (cells.iloc[row + 1] == "-").to_numpy())[numeric]
        if is_unit.sum() >= min(filled[row + 1], 2):
            return row, row + 2
    return row, row + 1


def stands_apart(cells: pd.DataFrame, numeric: Sequence[bool]) -> bool:
    """Whether a first row that could be data is a header: it counts the columns, or its words never come again."""
    first, rest = cells.iloc[0], cells.iloc[1:]
    if len(first) > 2 and list(first) == [str(index) for index in range(len(first))]:
        return True
    repeating = [i for i in cells.columns if not numeric[i] and 0 < rest[i].nunique() <= min(len(rest) / 10, 20)]
    is_new = [first[i] not in set(rest[i]) for i in repeating]
    return all(is_new) if is_new else not any(numeric)


def without_footer(cells: pd.DataFrame) -> pd.DataFrame:
    """Drop any notes below the table, and then a last row of totals or the end of a code fence."""
    rows = [[cell for cell in row if cell] for row in cells.tail(20).to_numpy()]
    notes = takewhile(lambda row: len(row) == 1 and re.match(NOTE, row[0]) and cells.shape[1] > 2, reversed(rows))
    end = len(rows) - len(list(notes))
    label = rows[end - 1][0] if end else ""
    if re.fullmatch(r"(grand )?totals?:?|```", label, re.IGNORECASE) and (cells == label).sum().sum() == 1:
        end -= 1
    return cells.iloc[: len(cells) - len(rows) + end]


def unnamed(position: int) -> str:
    return f"column {position}"


def name_key(name: object) -> str:
    """Equal for MonthlyCharges, monthly_charges and "Monthly charges"."""
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", str(name)).casefold())


def unique_names(header: Sequence[object]) -> list[str]:
    names, seen = [], Counter[str]()
    for position, cell in enumerate(header):
        name = str(cell).strip() or unnamed(position)
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names
