"""Running a study: what is done is read back, and the rest is trained, together where it can be."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tercet.console import say
from tercet.datamodules import DataModule
from tercet.datamodules.writing import write_csv
from tercet.errors import require
from tercet.files import replacing, write
from tercet.runs import hardware
from tercet.runs.baselines import BASELINES, fit_baseline, score_baseline
from tercet.runs.experiment import Experiment
from tercet.runs.folder import RunFolder, as_yaml, read_json, write_json
from tercet.runs.settings import Settings
from tercet.studies.plan import Study, as_flags
from tercet.studies.stack import stack_key
from tercet.studies.summary import Outcome, summarize, tabulate, tabulate_means
from tercet.studies.trials import (
    KEPT,
    ONLY_FOR_DECODING,
    Trial,
    Variant,
    digest,
    load_data,
    train_alone,
    train_together,
)

MOST_MEMBERS = 100
MOST_WAITING_ROWS = 2_000_000  # of data held for runs that wait for their stack


def make_variants(study: Study, flags: list[str], checkpoint: Path | None) -> list[Variant]:
    """Parse them all first, so that a mistake in the last is found before the first has trained."""
    study.refuse_overriding(flags)
    variants = []
    for name, overrides in study.overrides().items():
        require(checkpoint or overrides["recipe"], f"The variant {name!r} has no recipe.")
        if checkpoint:
            overrides = {key: value for key, value in overrides.items() if not key.startswith("trainer.")}
        source = f"--ckpt_path={checkpoint}" if checkpoint else f"--config={overrides['recipe']}"
        args = [source, *as_flags(overrides), *flags]
        if study.folds:
            args.append(f"--data.folds={study.folds}")
        variants.append(Variant(name, args, Experiment("test" if checkpoint else "fit", args)))
        require(variants[-1].experiment.config.trainer.devices == 1, "A study runs on one device.")
    require(set(study.baselines) <= set(BASELINES), f"baselines must be among: {', '.join(BASELINES)}.")
    require(not study.baselines or variants[0].experiment.datamodule.kind == "table", "Baselines need a table.")
    return variants


class Engine:
    def __init__(self, study: Study, variants: list[Variant], folder: RunFolder) -> None:
        self.study, self.variants, self.folder = study, variants, folder
        first = variants[0].experiment
        self.repeats = [(first.config.seed_everything, None)] if first.checkpoint else study.repeats()
        self.outcomes: dict[tuple[str, int, int | None], Outcome] = {}
        self.trainings: set[str] = set()
        self.methods: dict[str, Settings] = {}  # of each variant

    def run(self, name: str, command: str, threads: int | None) -> dict[str, Any]:
        """Returns what study.json holds."""
        path = self.folder.path / "study.json"
        identity = [digest(one.name, one.settings, self.study.epoch) for one in self.variants]
        require(
            self.folder.is_empty() or set(read_json(path).get("identity", [None])) <= set(identity),
            f"{self.folder.path} holds other work: a study there can only gain variants or seeds. "
            "Choose another --run_dir.",
        )
        threads = hardware.use_threads(threads or read_json(path).get("threads"))
        hardware.tune_process()
        header = {"name": name, "identity": identity, "threads": threads, "command": command}
        write_json(path, read_json(path) or header)

        self.train()
        return self.conclude(header)

    def train(self) -> None:
        waiting: dict[str, list[Trial]] = defaultdict(list)
        for trial in self.unfinished():
            key = stack_key(trial.model, trial.data, trial.variant.settings["trainer"])
            if key is None or trial.variant.experiment.checkpoint:
                say(f"Running {trial}")
                self.save(trial, train_alone(trial, self.folder.path / "runs", self.study.epoch))
                continue
            waiting[key].append(trial)
            if len(waiting[key]) >= min(MOST_MEMBERS, MOST_WAITING_ROWS / len(trial.data.examples.targets)):
                self.train_stack(waiting.pop(key))
        for trials in waiting.values():
            self.train_stack(trials)

    def unfinished(self) -> Iterator[Trial]:
        for seed, fold in self.repeats:
            shared: dict[str, DataModule] = {}
            for variant in self.variants:
                source = digest(variant.settings["data"])
                shared[source] = shared.get(source) or load_data(variant, seed, fold)
                trial = Trial(variant, seed, fold, shared[source])
                if variant.name not in self.methods:
                    self.methods[variant.name] = trial.method()
                self.trainings.add(trial.key(ignored=ONLY_FOR_DECODING))
                if outcome := read_json(self.marker(trial)):
                    self.outcomes[variant.name, seed, fold] = outcome
                else:
                    yield trial
            for name in self.study.baselines:
                self.run_baseline(name, next(iter(shared.values())), seed, fold)

    def run_baseline(self, name: str, data: DataModule, seed: int, fold: int | None) -> None:
        marker = self.folder.path / "runs" / f"{digest(name, data.fingerprint, seed)}.json"
        if not marker.exists():
            model, _ = fit_baseline(name, data)
            scores = {split: score_baseline(model, data, split) for split in data.splits}
            row = {f"{split}_{key}": one[key] for split, one in scores.items() for key in KEPT if key in one}
            write_json(marker, {"row": {"diverged": False} | row, "history": [], "depth": None, "translations": {}})
        self.outcomes[name, seed, fold] = read_json(marker)

    def marker(self, trial: Trial) -> Path:
        return self.folder.path / "runs" / f"{trial.key()}.json"

    def save(self, trial: Trial, outcome: Outcome) -> None:
        write_json(self.marker(trial), outcome)
        self.outcomes[trial.variant.name, trial.seed, trial.fold] = outcome

    def train_stack(self, trials: list[Trial]) -> None:
        names = dict.fromkeys(trial.variant.name for trial in trials)
        say(f"Training {len(trials)} networks together: {'; '.join(names)}")
        for trial, outcome in zip(trials, train_together(trials, self.study.epoch)):
            self.save(trial, outcome)

    def conclude(self, header: dict[str, Any]) -> dict[str, Any]:
        names = [*(variant.name for variant in self.variants), *self.study.baselines]
        outcomes = {
            (name, seed, fold): self.outcomes[name, seed, fold] for name in names for seed, fold in self.repeats
        }
        results = tabulate(outcomes)
        record = header | asdict(self.study) | summarize(self.study, results, outcomes)
        record["methods"] = self.methods
        record["shares_training"] = len(self.trainings) == len(self.repeats) and len(self.variants) > 1
        for name, table in {"results.csv": results, "summary.csv": tabulate_means(record["summary"])}.items():
            with replacing(self.folder.path / name) as file:
                write_csv(table, file)
        write_json(self.folder.path / "study.json", record)
        for variant, summary in zip(self.variants, record["summary"]):
            if summary["rank"] == 1:
                settings = variant.settings
                if self.study.folds:  # the winner is for an ordinary split
                    settings["data"]["init_args"]["folds"] = None
                if checkpoint := variant.experiment.checkpoint:
                    settings["trainer"] = checkpoint.run["settings"]["trainer"]
                write(self.folder.path / "best.yaml", as_yaml(settings))
        return record
