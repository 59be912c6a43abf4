"""A study's YAML, and the variants that it describes."""

import json
from dataclasses import dataclass, field, fields
from itertools import product
from pathlib import Path
from typing import Any

import yaml

from tercet.errors import UserError, require, suggestion

Overrides = dict[str, Any]  # flags without their dashes, and optionally "recipe"
MOST_RUNS = 10_000


@dataclass
class Study:
    recipe: str | None = None
    about: str = ""
    settings: Overrides = field(default_factory=dict)  # of every variant
    variants: dict[str, Overrides] = field(default_factory=dict)
    grid: dict[str, list[Any] | dict[str, Overrides]] = field(default_factory=dict)
    seeds: int | list[int] | None = None
    folds: int | None = None
    epoch: str = "best"  # the one to score: best or last
    rank_by: str | None = None
    columns: list[str] = field(default_factory=list)
    baselines: list[str] = field(default_factory=list)
    references: dict[str, dict[str, float]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "Study":
        try:
            content = yaml.safe_load(path.read_bytes())
        except yaml.YAMLError as error:
            raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
        require(isinstance(content, dict), f"{path} must name a recipe, and its variants or a grid.")
        known = [option.name for option in fields(cls)]
        for key, value in content.items():
            require(
                key in known, f"A study has no key {key!r}.{suggestion(str(key), known)} It takes {', '.join(known)}."
            )
            kind = type(getattr(cls(), key))
            require(kind not in (dict, list) or isinstance(value, kind), f"In {path}, {key} must be a {kind.__name__}.")
        study = cls(**content)
        require(study.epoch in ("best", "last"), f"epoch must be best or last, not {study.epoch!r}.")
        require(
            (study.rank_by or "val_").startswith("val_"), "Variants are ranked on validation data: use a val_ score."
        )
        if study.recipe and (beside := path.parent / study.recipe).is_file():
            study.recipe = str(beside)
        return study

    def repeats(self) -> list[tuple[int, int | None]]:
        """The seed and the fold of each run of a variant."""
        seeds = (1 if self.folds else 5) if self.seeds is None else self.seeds
        require(isinstance(seeds, int | list) and seeds, f"seeds must be a count or a list, not {seeds!r}.")
        count = (len(seeds) if isinstance(seeds, list) else seeds) * (self.folds or 1) * len(self.overrides())
        require(0 < count <= MOST_RUNS, f"A study has 1 to {MOST_RUNS:,} runs, and this would have {count:,}.")
        return list(
            product(seeds if isinstance(seeds, list) else range(seeds), range(self.folds) if self.folds else [None])
        )

    def overrides(self) -> dict[str, Overrides]:
        """Every variant by name: the named ones, crossed with each axis of the grid."""
        axes = [self.variants] if self.variants else []
        axes += [axis(key, values) for key, values in self.grid.items()]
        require(axes and all(axes), "A study needs variants or a grid.")
        variants = {}
        for choices in product(*(one.items() for one in axes)):
            merged = {"recipe": self.recipe} | dotted(self.settings)
            for _, overrides in choices:
                merged |= dotted(overrides or {})
            variants[", ".join(str(name) for name, _ in choices)] = merged
            require(len(variants) <= MOST_RUNS, f"A study has at most {MOST_RUNS:,} runs.")
        return variants

    def refuse_overriding(self, flags: list[str]) -> None:
        """A flag for what the study varies would leave the variants with names that are untrue."""
        variants = self.overrides().values()
        for key in (flag.removeprefix("--").partition("=")[0] for flag in flags):
            require(
                len({repr(overrides.get(key)) for overrides in variants}) == 1,
                f"--{key} is what this study varies.\n"
                "For other values, save the study with `tercet study --config NAME --print_config` and edit that.",
            )


def axis(key: str, values: Any) -> dict[str, Overrides]:
    require(isinstance(values, list | dict), f"In the grid, {key} needs a list of values, or named overrides.")
    return (
        values if isinstance(values, dict) else {f"{key.rpartition('.')[2]}={value}": {key: value} for value in values}
    )


def dotted(overrides: Overrides, prefix: str = "") -> Overrides:
    """`model: {init: he}` and `model.init: he` mean the same."""
    require(isinstance(overrides, dict), f"Overrides look like {{model.init: he}}, not {overrides!r}.")
    flat: Overrides = {}
    for key, value in overrides.items():
        is_section = isinstance(value, dict) and key in ("model", "data", "trainer", "init_args")
        flat |= dotted(value, f"{prefix}{key}.") if is_section else {f"{prefix}{key}": value}
    return flat


def as_flags(overrides: Overrides) -> list[str]:
    return [
        f"--{key}={value if isinstance(value, str) else json.dumps(value)}"
        for key, value in overrides.items()
        if key != "recipe"
    ]
