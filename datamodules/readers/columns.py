"""What each column of a table is, and how to find and parse the same columns in any file."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from tercet.datamodules.readers import values
from tercet.datamodules.readers.table import name_key, unnamed
from tercet.datamodules.readers.values import Spelling
from tercet.errors import listing, require, suggestion

FEATURES = ("number", "boolean", "date", "category")


@dataclass
class Column:
    name: str
    kind: str  # one of FEATURES; or target, group, id, text, constant, leak, dropped


class Parsed(NamedTuple):
    table: pd.DataFrame  # the features as values, beside the ids and any target
    spelling: Spelling  # that they were read in
    remarks: list[str]  # for the user


@dataclass
class Layout:
    columns: list[Column]
    header: bool = True
    spelling: Spelling = field(default_factory=Spelling)

    def __post_init__(self) -> None:  # a checkpoint holds plain dictionaries
        self.columns = [Column(**column) if isinstance(column, dict) else column for column in self.columns]
        self.spelling = Spelling(**self.spelling) if isinstance(self.spelling, dict) else self.spelling

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def named(self, *kinds: str) -> list[str]:
        return [column.name for column in self.columns if column.kind in kinds]

    def spelling_of(self, cells: pd.DataFrame, found: dict[str, str], fixed: Spelling) -> Spelling:
        """What the user has fixed; else what these cells show; else that of the training file."""
        used = cells[[found[name] for name in self.named("number", "date", "target") if name in found]]
        return fixed.otherwise(Spelling.shown_by(used)).otherwise(self.spelling)

    def locate(self, cells: pd.DataFrame) -> dict[str, str]:
        """For each of these columns that `cells` has, its name there."""
        theirs = list(cells.columns)
        if not self.header and set(theirs) <= {unnamed(position) for position in range(len(theirs))}:
            return self.locate_by_position(cells)
        loose = {name_key(name): name for name in reversed(theirs) if name not in self.names}
        found = {name: name if name in cells else loose.get(name_key(name)) for name in self.names}
        return {name: there for name, there in found.items() if there is not None}

    def locate_by_position(self, cells: pd.DataFrame) -> dict[str, str]:
        """Without a header, the columns are those of training; or those but the target; or the features alone."""
        theirs, features = list(cells.columns), self.named(*FEATURES)
        orders = self.names, [name for name in self.names if name not in self.named("target")], features
        widths = [len(theirs)]
        if len(cells) and (values.as_text(cells.iloc[:, -1]) == "").all():
            widths.append(len(theirs) - 1)  # it is a column with no values, or a separator at the end of each line
        fits = [dict(zip(ours, theirs)) for ours in orders if len(ours) in widths]
        require(fits, f"Without a header, {len(self.names)} columns are expected, but there are {len(theirs)}.")
        require(
            len(widths) == 1 or all(fit[name] == fits[0][name] for fit in fits for name in features),
            "With no header and an empty last column, it is unclear which column is which. Remove the empty one.",
        )
        return fits[0]

    def parse(self, cells: pd.DataFrame, fixed: Spelling, labelled: bool = False) -> Parsed:
        found = self.locate(cells)
        spelling = self.spelling_of(cells, found, fixed)
        needed = self.named(*FEATURES, "target", "group") if labelled else self.named(*FEATURES)
        absent = [name for name in needed if name not in found]
        require(not absent, f"The table has no column {listing(absent)}. Its columns are {listing(cells.columns)}.")
        parsed, remarks = {}, []
        for column in self.columns:
            if column.name in found and (column.name in needed or column.kind in ("id", "group")):
                raw = cells[found[column.name]]
                parsed[column.name] = parse_column(raw, column.kind, spelling)
                remarks += check_unreadable(raw, parsed[column.name], column.kind)
        if labelled and spelling.decimal != self.spelling.decimal:  # targets are read later, all in one spelling
            (target,) = self.named("target")
            parsed[target] = values.respelt(parsed[target], spelling, self.spelling)
        return Parsed(pd.DataFrame(parsed, copy=False), spelling, remarks)


def parse_column(cells: pd.Series, kind: str, spelling: Spelling) -> pd.Series:
    if kind == "number":
        return values.parse_numbers(cells, spelling)
    if kind == "date":
        return values.parse_dates(cells, spelling)
    if kind == "boolean":
        return values.keys_of(cells).map(values.TRUTH).astype(float)
    return values.keys_of(cells).astype("category") if kind == "category" else cells


def check_unreadable(cells: pd.Series, parsed: pd.Series, kind: str) -> list[str]:
    """A few cells that are not what their column holds count as missing. Many mean that the column is another."""
    if kind not in ("number", "date", "boolean") or not (gaps := parsed.isna()).any():
        return []
    strange = cells[gaps][~values.is_missing(cells[gaps])]
    example = f"{len(strange):,} cells of {cells.name!r} hold no {kind}, such as {listing(strange[:1])}"
    require(len(strange) <= max(10, len(cells) / 2), f"{example}. Write them as the training file does.")
    return [f"{example}; they count as missing."] if len(strange) else []


def is_name(wanted: str | int | None) -> bool:
    """False for a position."""
    return isinstance(wanted, str) and not re.fullmatch(r"-?\d+", wanted)


def find_column(wanted: str | int, names: list[str]) -> str:
    """The column of that name, however spelt, or else at that position."""
    if str(wanted) in names:
        return str(wanted)
    if not is_name(wanted):
        require(-len(names) <= int(wanted) < len(names), f"There is no column {wanted}: the table has {len(names)}.")
        return names[int(wanted)]
    matches = [name for name in names if name_key(name) == name_key(wanted)]
    hint = f" For several, write '[{wanted}]'." if "," in str(wanted) else suggestion(str(wanted), names)
    require(len(matches) == 1, f"There is no column {wanted!r}.{hint} The columns are {listing(names, 30)}.")
    return matches[0]


def columns_of(table: pd.DataFrame) -> list[Column]:
    """For a DataFrame whose dtypes already say what each column is."""
    kinds = dict.fromkeys("fiub", "number") | {"M": "date"}
    return [Column(name, kinds.get(dtype.kind, "category")) for name, dtype in table.dtypes.items()]
