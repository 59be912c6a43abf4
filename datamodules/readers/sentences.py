"""Sentences, from the columns of one file or from two aligned files."""

import unicodedata
from pathlib import Path

import pandas as pd

from tercet.datamodules.readers.columns import find_column, is_name
from tercet.datamodules.readers.grid import read_grid
from tercet.datamodules.readers.table import unique_names
from tercet.datamodules.readers.text import read_lines
from tercet.datamodules.readers.values import looks_numeric
from tercet.errors import require

MOST_PAIRS = 2_000_000
ID = r"[!-~]*\d[!-~]*"  # 17 or MSG-0017
# A first row of two such words is a header. Any other would do no more harm than one odd pair.
HEADER_WORD = r"(?i)[a-z]{2,3}([-_][a-z]+)?|\S* ?(source|target|translation|text|sentence|original)s? ?[^\s.?!]*"
HEADER_WORD += r"|\pL+(ish|ese|ian|an|ch|ais|és|ês|ol|ano|sk[aiy]|ский|语|語|文)"  # the name of a language


def tidy(sentence: str) -> str:
    return " ".join(unicodedata.normalize("NFC", sentence).replace("\0", "").replace("\ufeff", "").split())


def read_aligned(sources: Path, targets: Path) -> pd.DataFrame:
    first, second = read_lines(sources), read_lines(targets)
    for lines in (first, second):
        while len(lines) > min(len(first), len(second)) and not lines[-1].strip():
            lines.pop()
    require(
        len(first) == len(second),
        f"Aligned files need a line each for every pair, but {sources} has {len(first)} and {targets} {len(second)}.",
    )
    return tidy_pairs(first, second, sources)


def read_pairs(path: Path, source: str | int | None = None, target: str | int | None = None) -> pd.DataFrame:
    cells, chosen, _ = read_sentence_columns(path, [source, target])
    require(len(chosen) == 2, f"{path} needs two columns of sentences. For two aligned files, add --data.target_path.")
    return tidy_pairs(cells[chosen[0]].tolist(), cells[chosen[1]].tolist(), path)


def read_sentence_columns(
    path: Path, wanted: list[str | int | None], header: bool | None = None, sheet: str | None = None
) -> tuple[pd.DataFrame, list[str], bool]:
    """The file's rows, the `wanted` columns' names, and whether it has a header.

    Each None takes the next column that holds sentences, if there is one: ids and language codes are passed over.
    """
    cells = pd.concat(read_grid(path, sheet), ignore_index=True)
    require(len(cells), f"{path} has no sentences.")
    filled = (cells != "").sum(axis=1)
    cells = cells.iloc[int((filled >= max(filled.median(), len(wanted))).argmax()) :]  # past any title
    is_id = cells.iloc[0].str.fullmatch(ID).to_numpy()
    cells.columns = names = unique_names(cells.iloc[0].mask(looks_numeric(cells.iloc[0]), ""))  # 1 is a position
    sample = cells.iloc[1 :: len(cells) // 2000 + 1] if len(cells) > 1 else cells
    numbered = sample.apply(lambda column: column.str.fullmatch(ID).mean() >= 0.5).to_numpy(bool)
    fewest = min(len(sample), 2 + len(sample) // 10, 20)  # different cells; a column of language codes has fewer
    wordy = [name for name in cells.columns[~numbered] if sample[name].nunique() >= fewest]
    named = [None if one is None else find_column(one, names) for one in wanted]
    others = (name for name in wordy if name not in named and (sample[name] != "").any())
    chosen = [name for name in (one or next(others, None) for one in named) if name]
    is_titled = cells.iloc[0][chosen].str.fullmatch(HEADER_WORD).all()
    seems_header = bool(any(map(is_name, wanted)) or is_titled or not is_id[numbered].all())
    has_header = seems_header if header is None else header
    return cells.iloc[1:] if has_header else cells, chosen, has_header


def tidy_pairs(sources: list[str], targets: list[str], path: Path) -> pd.DataFrame:
    """Those that have both sides. `attrs["halves"]` counts those with one."""
    require(len(sources) <= MOST_PAIRS, f"{path} has {len(sources):,} pairs; the limit is {MOST_PAIRS:,}.")
    pairs = pd.DataFrame({"source": map(tidy, sources), "target": map(tidy, targets)}, dtype=str)
    sides = (pairs != "").sum(axis=1)
    require((sides == 2).any(), f"{path} has no sentence pairs.")
    pairs = pairs[sides == 2]
    pairs.attrs["halves"] = int((sides == 1).sum())
    return pairs
