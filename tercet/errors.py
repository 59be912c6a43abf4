"""Mistakes that the user can mend. The command line shows them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """Its message names the cause and the fix."""


class Diverged(UserError):
    """The loss is NaN or infinite. To a study that is a result."""


class Stopped(BaseException):
    """Ctrl-C or SIGTERM, with the signal's number. Lightning would turn them into the statuses 1 and 0."""

    @classmethod
    def throw(cls, signal_number: int, frame: object) -> None:
        raise cls(signal_number)


def require(condition: object, message: str) -> None:
    if not condition:
        raise UserError(message)


def require_fractions(**settings: float) -> None:
    for name, value in settings.items():
        require(0 <= value < 1, f"{name} must be from 0 to below 1, not {value}.")


def listing(names: Iterable[object], most: int = 8) -> str:
    quoted = [repr(str(name)) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")


def suggestion(mistyped: str, known: Iterable[str]) -> str:
    close = get_close_matches(mistyped, list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""
