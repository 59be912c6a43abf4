"""Cells as numbers, dates and categories, however they are spelt."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from tercet.errors import UserError

BLANK = ["", "?"]
# Missing among numbers and dates. Among words they are words: "None" and "NA" are real categories.
NO_VALUE = [*BLANK, "-", "--", ".", "na", "n/a", "nan", "nat", "null", "none", "nil", "missing", "unknown", "\\n"]
NO_VALUE += ["inf", "-inf", "infinity", "-infinity", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"]
TRUTH = dict.fromkeys(["yes", "y", "true", "t", "1"], 1) | dict.fromkeys(["no", "n", "false", "f", "0"], 0)

ORNAMENTS = r"[ $€£¥%'’]|USD|EUR|GBP|CHF"
POINT = r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"  # 1,234.5
COMMA = r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?|,\d+)(?:[eE][-+]?\d+)?"  # 1.234,5
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
TIME = r"(?:[ t,]+\d{1,2}:\d\d.*)?"
YEAR_LAST = r"\d{1,2}[-/.]\d{1,2}[-/.](?:\d{4}|\d\d)" + TIME
DATE = rf"{YEAR_LAST}|(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[- ]{MONTH}[- ,]+\d{{2,4}}|{MONTH} \d\d?,? \d{{4}}){TIME}"


@dataclass(frozen=True)
class Spelling:
    """How a file writes 1,234 and 01/02/2024, which a cell cannot say by itself. None where unknown."""

    decimal: str | None = None
    day_first: bool | None = None

    def otherwise(self, other: "Spelling") -> Self:
        return type(self)(self.decimal or other.decimal, other.day_first if self.day_first is None else self.day_first)

    @classmethod
    def shown_by(cls, table: pd.DataFrame) -> Self:
        """What the cells that have only one reading say."""
        sample = table.iloc[:: max(table.size // 100_000, 1)].select_dtypes(exclude=["number", "bool", "datetime"])
        cells = pd.Series(sample.to_numpy().ravel(), dtype=str).dropna().drop_duplicates()
        _, point, comma = readings(cells)
        points, commas = (point & ~comma).sum(), (comma & ~point).sum()
        return cls("point" if points > commas else "comma" if commas else None, day_order(cells))


def as_text(cells: pd.Series) -> pd.Series:
    return cells.astype(str).fillna("").str.strip()


def is_missing(cells: pd.Series) -> pd.Series:
    return as_text(cells).str.lower().isin(NO_VALUE)


def normalized(text: pd.Series) -> pd.Series:
    return text if text.str.isascii().all() else text.str.normalize("NFKC")


def readings(text: pd.Series) -> tuple[pd.Series, pd.Series, pd.Series]:
    """The bare digits, and whether they are a number with a decimal point, and with a decimal comma."""
    bare = normalized(text).str.replace(ORNAMENTS, "", regex=True).str.replace("−", "-")
    return bare, bare.str.fullmatch(POINT), bare.str.fullmatch(COMMA)


def looks_numeric(text: pd.Series) -> pd.Series:
    _, point, comma = readings(text)
    return point | comma


def looks_like_date(text: pd.Series) -> pd.Series:
    return text.str.lower().str.fullmatch(DATE)


def parse_numbers(cells: pd.Series, spelling: Spelling) -> pd.Series:
    """NaN where a cell holds no finite number."""
    numbers = cells.astype(float) if cells.dtype.kind in "fiub" else numbers_from_text(as_text(cells), spelling)
    return numbers.where(np.isfinite(numbers))


def numbers_from_text(text: pd.Series, spelling: Spelling) -> pd.Series:
    if spelling.decimal == "point" or (spelling.decimal is None and not text.str.contains(".", regex=False).any()):
        try:
            return to_float(text.mask(text.isin(BLANK)))  # plain numbers, the usual case, need no patterns
        except pa.ArrowInvalid:
            pass
    bare, point, comma = readings(text)
    # 1.234 is taken as it looks, unless it stands beside whole numbers in a file that has no other decimals.
    unclear = point & comma & bare.str.contains("[.,]" if bare.str.fullmatch(r"\d+").any() and len(bare) > 9 else ",")
    if spelling.decimal is None and unclear.any():
        raise UserError(
            f"In column {text.name!r}, {text[unclear].iloc[0]!r} could have a decimal mark or a thousands mark.\n"
            "Say which the decimal mark is: --data.decimal point, or --data.decimal comma."
        )
    with_comma = comma & (~point | (spelling.decimal == "comma"))
    plain = bare.str.replace(",", "").mask(with_comma, bare.str.replace(".", "").str.replace(",", "."))
    numbers, lower = to_float(plain.where(point | comma)), text.str.lower()
    numbers = numbers.mask(lower.isin(["yes", "true"]), 1).mask(lower.isin(["no", "false"]), 0)
    return numbers.mask(text.str.endswith("%"), numbers / 100)  # as a workbook stores it


def respelt(cells: pd.Series, old: Spelling, new: Spelling) -> pd.Series:
    """Numbers with the other decimal mark. A column of words stays as it is."""
    text, marks = as_text(cells), [",." if spelling.decimal == "comma" else ".," for spelling in (old, new)]
    return text.str.translate(str.maketrans(marks[0], marks[1])) if looks_numeric(text).mean() > 0.5 else cells


def to_float(text: pd.Series) -> pd.Series:
    return pd.Series(pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False), text.index, name=text.name)


def day_order(text: pd.Series) -> bool | None:
    """True if the dates that end in a year start with the day, False if with the month, None if nothing tells."""
    dates = text[text.str.lower().str.fullmatch(YEAR_LAST)]
    first, second = (dates.str.contains(rf"^{skip}(?:1[3-9]|[23]\d)\D").sum() for skip in ("", r"\d+\D"))
    if first or second:
        return bool(first > second)
    return True if dates.str.contains(r"^\d+\.\d+\.").any() else None  # nobody puts the month first with dots


def parse_dates(cells: pd.Series, spelling: Spelling) -> pd.Series:
    """NaT where a cell holds no date. Times with an offset become UTC."""
    codes, distinct = pd.factorize(as_text(cells))
    text = pd.Series(distinct)
    serial_days = pd.to_numeric(text.where(text.str.fullmatch(r"[1-6]\d{4}(?:\.\d+)?")))  # a spreadsheet's own form
    text = text.where(looks_like_date(text), "")
    year_last = text.str.lower().str.fullmatch(YEAR_LAST)
    day_first = spelling.day_first if day_order(text) is None else day_order(text)
    if day_first is None and year_last.any():
        raise UserError(
            f"In column {cells.name!r}, {text[year_last].iloc[0]!r} could start with the day or the month.\n"
            "Say which: --data.day_first true, or --data.day_first false."
        )
    dates = pd.to_datetime(text.mask(year_last), format="mixed", errors="coerce", utc=True).dt.as_unit("us")
    others = pd.to_datetime(text.where(year_last), format="mixed", dayfirst=bool(day_first), errors="coerce", utc=True)
    dates = dates.fillna(others.dt.as_unit("us")).dt.tz_localize(None)
    dates = dates.fillna(pd.to_datetime(serial_days, unit="D", origin="1899-12-30").dt.round("s").dt.as_unit("us"))
    return pd.Series(dates.to_numpy()[codes], cells.index, name=cells.name)


def keys_of(cells: pd.Series, keep_case: bool = False) -> pd.Series:
    """Equal for cells that mean the same category: " Yes" and "yes.", 1 and "1.0". Blank cells give ""."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    keys = normalized(as_text(pd.Series(distinct))).str.replace(r"\s+", " ", regex=True)
    keys = keys.str.replace(r"^'([=+@-])", r"\1", regex=True)  # the guard that `write_csv` adds
    keys = keys.str.replace(r"^(-?\d+)(?:\.0+|,00?)$", r"\1", regex=True).str.replace(r"(\pL)\.$", r"\1", regex=True)
    keys = (keys if keep_case else keys.str.lower()).mask(keys.isin(BLANK), "")
    return pd.Series(keys.array.take(codes), cells.index, name=cells.name)


def loose_key(key: str) -> str:
    """Also equal for what another export makes of a category: "one-year" and "one year", 01234 and 1234, y and yes."""
    key = re.sub(r"(?<=[^\W\d])[ _-]+(?=[^\W\d])|^0+(?=\d+$)", "", key)
    return {"y": "yes", "true": "yes", "n": "no", "false": "no"}.get(key, key)


def label_keys(cells: pd.Series) -> pd.Series:
    """As `keys_of`, but where the labels are an alphabet, "a" and "A" are two classes."""
    letters = {label for label in as_text(cells).unique() if re.fullmatch(r"[^\W\d]", label)}
    return keys_of(cells, keep_case=len(letters) - len({letter.lower() for letter in letters}) >= 5)
