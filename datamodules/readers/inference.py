"""Telling what each column of a training table is, from its name and its cells."""

import re

import pandas as pd

from tercet.datamodules.readers import values
from tercet.datamodules.readers.columns import Column, Layout
from tercet.datamodules.readers.table import name_key
from tercet.datamodules.readers.values import Spelling

CODE_NAME = re.compile(r"(tele|cell|mobile)?phone(no\.?|number)?|mobile(no\.?|number)|zip(code)?|post(al)?code")
ID_NAME = re.compile(
    r"(?i:(^|[\s_.-])(id|uuid|guid)($|[\s_.-])|^(index|row ?(number|names?)|unnamed: 0)$)|[a-z](ID|Id)$"
)
NUMBERED = re.compile(r"(?i)(?<!pa)id$|(no|nr|num|number|key|#)\.?$|^column 0$")  # an id if its values all differ
SAMPLE = 5000  # cells that decide a column's kind


def infer_layout(cells: pd.DataFrame, fixed_kinds: dict[str, str], header: bool, fixed: Spelling) -> Layout:
    spelling = fixed.otherwise(Spelling.shown_by(cells))
    columns = [
        Column(name, fixed_kinds.get(name) or infer_kind(cells[name], position, spelling))
        for position, name in enumerate(cells.columns)
    ]
    layout = Layout(columns, header, spelling)
    labels = values.keys_of(cells[layout.named("target")[0]])
    for column in columns:
        is_suspect = column.kind in ("date", "category") and column.name not in fixed_kinds
        if is_suspect and gives_away(cells[column.name], column.kind, labels):
            column.kind = "leak"
    layout.spelling = layout.spelling_of(cells, layout.locate(cells), fixed)
    return layout


def infer_kind(cells: pd.Series, position: int, spelling: Spelling) -> str:
    if len(cells) > SAMPLE:
        sample = cells.sample(SAMPLE, random_state=0)
        kind = infer_kind(sample, position, spelling)
        may_be_serial = position == 0 and kind == "number"
        if kind in ("number", "date", "category") and not may_be_serial:  # other rows can overturn any other verdict
            return kind
    text = values.as_text(cells)
    keys = values.keys_of(text)
    known = text[~values.is_missing(text)]
    distinct = keys[known.index].nunique()
    if keys.nunique() < 2:
        return "constant"
    if ID_NAME.search(str(cells.name)) and distinct > 2:
        return "id" if distinct > min(30, len(known) / 2) else "category"
    if distinct > 1 and keys[known.index].isin(values.TRUTH).all() and not values.looks_numeric(known).all():
        return "boolean" if set(keys) - set(keys[known.index]) <= {""} else "category"
    if len(known) and values.looks_like_date(known).mean() >= 0.9:
        return "date"
    if len(known) and values.looks_numeric(known).mean() >= 0.9 and not CODE_NAME.fullmatch(name_key(cells.name)):
        may_be_id = position == 0 or NUMBERED.search(str(cells.name))
        return "id" if may_be_id and is_serial(values.parse_numbers(cells, spelling)) else "number"
    if distinct > max(0.9 * len(known), 20):
        return "id" if position == 0 or known.str.count(" ").median() < 3 else "text"
    return "category"


def is_serial(numbers: pd.Series) -> bool:
    """Whole numbers that all differ, under a name that suggests an id, or counting rows and not years."""
    if len(numbers) < 20 or not (numbers % 1 == 0).all() or not numbers.is_unique:
        return False
    counts_rows = numbers.max() - numbers.min() == len(numbers) - 1 and not 1500 < numbers.min() < 2100
    return bool(NUMBERED.search(str(numbers.name)) or counts_rows)


def gives_away(cells: pd.Series, kind: str, labels: pd.Series) -> bool:
    """Whether the column is filled in only once the outcome is known, as the date or the reason of leaving is."""
    is_filled = ~values.is_missing(cells) if kind == "date" else ~values.as_text(cells).isin(values.BLANK)
    is_filled, labels = is_filled[labels != ""], labels[labels != ""]
    if min(is_filled.sum(), (~is_filled).sum()) < 20:
        return False
    has_outcome = labels != labels[~is_filled].mode()[0]
    is_rare_in_blanks = has_outcome[~is_filled].mean() < 0.1
    return is_rare_in_blanks and has_outcome[is_filled].mean() > 0.97 and is_filled[has_outcome].mean() > 0.9
