"""Sentence pairs, from the columns of one file or from two aligned files."""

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
# A first row of two such words is a header. Any other would do no more harm than one odd pair.
HEADER_WORD = (
    r"(?i)[a-z]{2,3}([-_][a-z]+)?|.*(source|target|translation|text|sentence|original).*|\w+(ish|ese|ian|an|ch)"
)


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
    return complete_pairs(first, second, sources)


def read_pairs(path: Path, source: str | int | None = None, target: str | int | None = None) -> pd.DataFrame:
    """By default the first two columns that hold sentences: ids and language codes are passed over."""
    cells = pd.concat(read_grid(path), ignore_index=True)
    filled = (cells != "").sum(axis=1)
    cells = cells.iloc[int((filled >= max(filled.median(), 2)).argmax()) :] if len(cells) else cells  # past any title
    require(len(cells) > 1, f"{path} has no sentence pairs.")
    cells.columns = names = unique_names(cells.iloc[0])
    sample = cells.iloc[1 :: len(cells) // 2000 + 1]
    wordy = [name for name in names if sample[name].nunique() > min(len(sample) / 10, 20) > 0]
    wordy = [name for name in wordy if looks_numeric(sample[name]).mean() < 0.5]
    chosen = [None if wanted is None else find_column(wanted, names) for wanted in (source, target)]
    others = iter(name for name in wordy if name not in chosen)
    chosen = [name or next(others, None) for name in chosen]
    require(all(chosen), f"{path} needs two columns of sentences. For two aligned files, add --data.target_path.")
    is_named = is_name(source) or is_name(target)
    start = int(is_named or cells.iloc[0][chosen].str.fullmatch(HEADER_WORD).all())
    return complete_pairs(cells[chosen[0]].iloc[start:].tolist(), cells[chosen[1]].iloc[start:].tolist(), path)


def complete_pairs(sources: list[str], targets: list[str], path: Path) -> pd.DataFrame:
    require(len(sources) <= MOST_PAIRS, f"{path} has {len(sources):,} pairs; the limit is {MOST_PAIRS:,}.")
    pairs = pd.DataFrame({"source": map(tidy, sources), "target": map(tidy, targets)}, dtype=str)
    pairs = pairs[(pairs != "").all(axis=1)]
    require(len(pairs), f"{path} has no sentence pairs.")
    return pairs
