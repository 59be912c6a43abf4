"""Results go to standard output, and everything else to standard error."""

import shlex
import sys
from collections.abc import Sequence

SPLITS = {"train": "training", "val": "validation", "test": "test"}


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def command_line(*words: object) -> str:
    """Ready to paste into a shell."""
    return shlex.join(["tercet", *map(str, words)])


def print_table(rows: Sequence[Sequence[object]], headers: Sequence[str] = ()) -> None:
    from tabulate import tabulate

    print(tabulate(rows, headers, "simple" if headers else "plain", disable_numparse=True), flush=True)
