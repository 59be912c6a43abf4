"""tercet list"""

from tercet.cli import parser_for
from tercet.recipes import describe, packaged


def run_list(args: list[str]) -> None:
    parser_for("list").parse_args(args)
    for kind, title in (
        ("recipe", "Recipes: tercet fit --config NAME"),
        ("study", "\nStudies: tercet study --config NAME"),
    ):
        print(title)
        for name, path in packaged(kind).items():
            print(f"  {name:<23}{describe(path)}")
