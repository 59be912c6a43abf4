"""tercet report and compare"""

from pathlib import Path

from tercet.cli import parser_for
from tercet.console import say
from tercet.errors import require
from tercet.reports import write_report
from tercet.reports.page import OTHER_FORMATS


def run_report(args: list[str]) -> None:
    parser = parser_for("report")
    parser.add_argument("folder", type=Path, help="The folder of a run or a study.")
    parser.add_argument("--format", choices=OTHER_FORMATS, help="Save each figure as this too, beside its SVG.")
    options = parser.parse_args(args)
    say(f"Report: {write_report(options.folder, options.format)}")


def run_compare(args: list[str]) -> None:
    from tercet.reports.compare import write_comparison

    parser = parser_for("compare")
    parser.add_argument("folders", type=Path, nargs="+", help="Run folders.")
    parser.add_argument("--output", type=Path, default=Path("compare.html"), help="Default: compare.html.")
    options = parser.parse_args(args)
    require(
        options.output.suffix.lower() in (".html", ".htm"), f"--output is a page: name it .html, not {options.output}."
    )
    write_comparison(options.folders, options.output)
    say(f"Wrote {options.output}")
