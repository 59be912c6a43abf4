"""The packaged recipes and studies. The first line of each file says what it is."""

from importlib.resources import files
from pathlib import Path

from tercet.errors import UserError, suggestion


def packaged(kind: str) -> dict[str, Path]:
    folder = Path(str(files("tercet.configs.studies" if kind == "study" else "tercet.configs")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def describe(path: Path) -> str:
    return path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")


def find(name: str, kind: str = "recipe") -> Path:
    """A YAML file, or else the packaged recipe or study of that name."""
    known = packaged(kind)
    if Path(name).is_file():
        return Path(name)
    if name in known:
        return known[name]
    other, command = ("recipe", "fit") if kind == "study" else ("study", "study")
    if name in packaged(other):
        raise UserError(f"{name} is a {other}. Run it with: tercet {command} --config {name}")
    raise UserError(f"There is no {kind} or file {name!r}.{suggestion(name, known)} `tercet list` shows them all.")
