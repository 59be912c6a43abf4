"""A target column, as labels or as numbers."""

import pandas as pd

from tercet.datamodules.readers.values import Spelling, as_text, is_missing, label_keys, looks_numeric, parse_numbers
from tercet.errors import UserError, require

MOST_NUMBERED_CLASSES = 20


def read_targets(cells: pd.Series, task: str, spelling: Spelling) -> pd.Series:
    """Floats for regression, else each class in its commonest spelling. Missing where a row has no target."""
    text = as_text(cells)
    distinct = text.drop_duplicates()
    distinct = distinct[~is_missing(distinct)]
    require(len(distinct), f"The target column {cells.name!r} is empty.")
    is_number = looks_numeric(distinct)
    if task == "auto":
        numbers = parse_numbers(distinct[is_number], spelling) if is_number.mean() > 0.9 else None
        task = "regression" if numbers is not None and is_quantity(numbers) else "classification"
    if task == "regression":
        if not is_number.all():
            row, word = next(iter(distinct[~is_number].items()))
            raise UserError(f"The target {cells.name!r} is read as a number, but row {row + 1} of data has {word!r}.")
        return parse_numbers(cells, spelling)

    if cells.dtype.kind == "f":
        text = text.str.removesuffix(".0")
    keys = label_keys(text.mask(is_missing(text), "") if is_number.all() else text)
    spellings = pd.DataFrame({"key": keys, "label": text})[keys != ""].value_counts().reset_index()
    return keys.map(spellings.drop_duplicates("key").set_index("key")["label"]).astype(str)


def is_quantity(numbers: pd.Series) -> bool:
    return numbers.nunique() > (2 if (numbers % 1 > 0).any() else MOST_NUMBERED_CLASSES)
