"""tercet verify"""

from tercet.cli import parser_for
from tercet.console import print_table
from tercet.errors import listing, require
from tercet.verify import run_checks


def run_verify(args: list[str]) -> None:
    parser_for("verify").parse_args(args)
    checks = run_checks()
    rows = [
        [one.name, f"{one.difference:.2g}", f"{one.allowed:g}", "ok" if one.passed else "MISMATCH"] for one in checks
    ]
    print_table(rows, ["by hand, against PyTorch", "largest difference", "allowed", ""])
    failed = [check.name for check in checks if not check.passed]
    require(not failed, f"The hand-written maths differs from PyTorch in {listing(failed)}.")
