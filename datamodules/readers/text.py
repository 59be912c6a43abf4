"""Text files, whatever their encoding."""

import gzip
from itertools import islice
from pathlib import Path
from typing import IO, Any

import chardet

from tercet.errors import require


def open_file(path: Path, mode: str = "rb", **options: Any) -> IO[Any]:
    require(path.exists(), f"There is no file {path}.")
    require(not path.is_dir(), f"{path} is a folder, but a file is needed here.")
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, mode, **options)


def open_text(path: Path, newline: str | None = None) -> IO[str]:
    with open_file(path) as file:
        sample = file.readline() + b"".join(islice((line for line in file if not line.isascii()), 1000))
    encoding = chardet.detect(sample, prefer_superset=False)["encoding"]
    require(encoding, f"{path} is not a text file.")
    return open_file(path, "rt", encoding=encoding, newline=newline)


def read_lines(path: Path) -> list[str]:
    """Only the file's own line ends count: a stray one inside a sentence would shift all that follow."""
    with open_text(path, newline="") as file:
        text = file.read()
    end = "\n" if "\n" in text else "\r"
    return [line.rstrip("\r") for line in text.removesuffix(end).split(end)] if text else []
