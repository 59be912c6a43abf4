"""Short words for the errors that a user can cause."""

import re
import sys
from argparse import ArgumentError

from tercet.errors import UserError


def explain(error: Exception) -> str | None:
    """None for an error that is tercet's own fault, and deserves its traceback."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error.__cause__, UserError):  # the parser wraps what a constructor raises
        return str(error.__cause__)
    if isinstance(error, ArgumentError):
        return gist(str(error))
    if isinstance(error, OSError):
        return f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}."
    if isinstance(error, UnicodeError):
        return f"A file mixes encodings ({error}). Save it as UTF-8."
    exceptions = sys.modules.get("lightning.fabric.utilities.exceptions")
    return gist(str(error)) if exceptions and isinstance(error, exceptions.MisconfigurationException) else None


def gist(message: str) -> str:
    """The parser explains a bad value with a tree of everything that it tried. Keep the key and the leaves."""
    lines = [line.strip(" -") for line in message.splitlines() if line.strip()]
    if len(lines) <= 2:
        return " ".join(lines)
    keys = ".".join(dict.fromkeys(re.findall(r'Parser key "([^"]+)"', message)))
    noise = (
        "Parser key",
        "Problem with",
        "Does not validate",
        "Subtypes:",
        "Errors:",
        "Given value",
        "Expected a <class 'None",
    )
    leaves = list(dict.fromkeys(line for line in lines if not line.startswith(noise)))
    return f"{f'--{keys}: ' if keys else ''}{'; '.join(leaves[:3])}"[:500]
