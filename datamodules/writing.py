"""Tables for users to open in a spreadsheet."""

from typing import IO

import pandas as pd

FORMULA = r"[=@].|[+-].*[^\d\s.,eE%+-]|[+-][\d.,]+[+-]|[\t\r]"


def as_inert_text(cells: pd.Series) -> pd.Series:
    """An apostrophe keeps a spreadsheet from running text as a formula. Signed numbers stay numbers."""
    if cells.dtype.kind != "O":
        return cells
    text = cells.astype(str)
    return text.mask(text.str.match(f"(?s)(?:{FORMULA})"), "'" + text)


def write_csv(table: pd.DataFrame, file: IO[bytes], header: bool = True, separator: str = ",") -> None:
    inert = pd.DataFrame({position: as_inert_text(cells) for position, (_, cells) in enumerate(table.items())})
    names = as_inert_text(pd.Series(table.columns, dtype=str)).tolist()
    file.write(inert.to_csv(index=False, header=header and names, sep=separator, lineterminator="\n").encode())
