"""The LightningCLI: from recipes, flags and a checkpoint's settings to a model, its data and a Trainer."""

import argparse
import inspect
import json
import os
import sys
from pathlib import Path
from typing import Any

import yaml
from lightning import Callback, Trainer
from lightning.pytorch.callbacks import Checkpoint as CheckpointCallback
from lightning.pytorch.callbacks import Timer
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI

from tercet import recipes
from tercet.console import SPLITS, say
from tercet.datamodules import DataModule
from tercet.errors import UserError, require
from tercet.models import Network
from tercet.runs import hardware
from tercet.runs.checkpoint import Checkpoint, SafeCheckpointIO
from tercet.runs.folder import RunFolder
from tercet.runs.settings import Settings, refuse_changes, without_code
from tercet.spec import as_list

# tercet logs, saves and summarises through its own callbacks.
QUIET = {"logger": False, "enable_checkpointing": False, "enable_model_summary": False, "num_sanity_val_steps": 0}
TRAINER_DEFAULTS = {**QUIET, "devices": 1, "use_distributed_sampler": False}


class Experiment(LightningCLI):
    """Settings apply in this order: the checkpoint's, then each --config, then the flags."""

    model: Network
    datamodule: DataModule

    def __init__(self, command: str, args: list[str], is_quiet: bool = False) -> None:
        first = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
        first.add_argument("-c", "--config", action="append", default=[])
        first.add_argument("--ckpt_path", type=Path)
        sources, flags = first.parse_known_args(args)
        self.command, self.flags, self.is_quiet = command, flags, is_quiet
        self.configs = [recipes.find(name) for name in sources.config]
        self.checkpoint = Checkpoint.read(sources.ckpt_path) if sources.ckpt_path else None
        super().__init__(
            Network,
            DataModule,
            subclass_mode_model=True,
            subclass_mode_data=True,
            trainer_defaults=TRAINER_DEFAULTS,
            seed_everything_default=0,
            save_config_callback=None,
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
            parser_kwargs={"prog": f"tercet {command}", "exit_on_error": False, "allow_abbrev": False},
            run=False,
        )

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_argument("--ckpt_path", type=str | None, help="The checkpoint to resume or to score.")
        parser.add_argument("--run_dir", type=str | None, help="Where to write. Default: a new folder under runs/.")
        parser.add_argument("--threads", type=int | None, help="CPU threads. Default: the cores that are idle.")
        parser.add_argument("--samples", type=list[int] | None, help="Rows, from 0, to trace in the report: [3,14].")

    def parse_arguments(self, parser: LightningArgumentParser, args: Any) -> None:
        sources = [str(path) for path in self.configs]
        names_classes = any(flag.partition("=")[0] in ("--model", "--data") for flag in self.flags)
        if names_classes or set(self.configs) - set(recipes.packaged("recipe").values()):
            sys.path.append(str(Path.cwd()))  # where the user's own classes are
        if self.checkpoint:
            sources.insert(0, json.dumps(self.inherited(self.checkpoint, vouched=bool(sources) or names_classes)))
        elif not any(flag.endswith(("-h", "help")) for flag in self.flags):
            require(self.command == "fit", f"{self.command} needs a trained model: add --ckpt_path RUN/best.ckpt.")
            require(
                sources or names_classes, "fit needs --config RECIPE (see `tercet list`), or --ckpt_path to resume."
            )
        self.config = parser.parse_args([*(f"--config={source}" for source in sources), *self.flags])
        seed, precision = self.config.seed_everything, str(self.config.trainer.precision)
        require(seed is not False and 0 <= seed < 2**32, f"--seed_everything must be a number from 0, not {seed}.")
        require(not self.config.ckpt_path, "Give ckpt_path as a flag, not in a config file.")
        require(precision in ("None", "32", "32-true") or "mixed" in precision, "Precision must be 32, or a mixed one.")

    def inherited(self, checkpoint: Checkpoint, vouched: bool) -> Settings:
        saved = checkpoint.run["settings"]
        safe = without_code(saved)
        for section in ("model", "data"):
            require(
                section in safe or vouched,
                f"{checkpoint.path} needs the class {saved[section]['class_path']}, and a checkpoint is never allowed "
                "to import code.\nIf you trust it, add --config with the run's config.yaml.",
            )
        if self.command != "fit":
            del safe["trainer"], safe["threads"]
            return safe
        if safe["trainer"].get("accelerator", "cpu") != "cpu" and not hardware.has_gpu():
            safe["trainer"] |= {"accelerator": "auto", "devices": 1}
        if not {"MASTER_ADDR", "SLURM_JOB_ID"} & set(os.environ):  # no other node is coming
            safe["trainer"].pop("num_nodes", None)
        return safe

    def instantiate_classes(self) -> None:
        """The Trainer comes later, as it can depend on the data."""
        for key, value in self.config.data.get("init_args", {}).items():
            if key.endswith("path") and isinstance(value, str):  # so that the run finds its data from anywhere
                self.config.data.init_args[key] = str(Path(value).expanduser().absolute())
        if self.checkpoint:
            refuse_changes(self.checkpoint.run["settings"], self.settings(), resuming=self.command == "fit")
        self.config_init = self.parser.instantiate(self.config)
        self.model, self.datamodule = self.config_init.model, self.config_init.data
        self.model.check_kind(self.datamodule.kind)
        self.accelerator = hardware.resolve_accelerator(self.config.trainer.accelerator)

    def settings(self) -> Settings:
        """What config.yaml holds. Of the Trainer's forty options, only those that were set."""
        settings = yaml.safe_load(self.parser.dump(self.config, skip_none=False, skip_validation=True))
        defaults = {name: option.default for name, option in inspect.signature(Trainer).parameters.items()}
        defaults |= TRAINER_DEFAULTS
        settings["trainer"] = {key: value for key, value in settings["trainer"].items() if value != defaults[key]}
        return {key: value for key, value in settings.items() if key not in ("ckpt_path", "run_dir")}

    def load_data(self) -> list[str]:
        """Read the data, with the checkpoint's preprocessing if there is one. Names the splits that have changed."""
        if not self.checkpoint:
            self.datamodule.setup()
            return []
        saved, paths = self.checkpoint.data_state, self.checkpoint.run["settings"]["data"].get("init_args", {})
        try:
            self.datamodule.load_state_dict(saved)
        except UserError as error:
            hint = "\nIf the data has moved, say where with --data.path." if paths.get("path") else ""
            raise UserError(f"The data of this run has changed or is gone. {error}{hint}") from error
        changed = [name for name, digest in saved["fingerprint"].items() if self.datamodule.fingerprint[name] != digest]
        other_test_rows = self.config.data.get("init_args", {}).get("test_path") not in (None, paths.get("test_path"))
        require(
            not changed or (self.command == "test" and other_test_rows),
            f"The data has changed since this run was trained ({', '.join(SPLITS[name] for name in changed)} rows), so "
            "its held-out rows are not known.\nPoint --data.path at the original data, or start a new run.",
        )
        return changed

    def make_trainer(self, callbacks: list[Callback]) -> Trainer:
        options = self.config_init.trainer
        own, plugins = as_list(options.callbacks), as_list(options.plugins)
        if options.max_time:
            callbacks = [*callbacks, SittingTimer(options.max_time, interval="epoch", verbose=False)]
        options.callbacks = [*own, *callbacks]
        self.trainer = self.instantiate_trainer(
            accelerator=self.accelerator,
            plugins=[*plugins, SafeCheckpointIO()],
            enable_checkpointing=any(isinstance(callback, CheckpointCallback) for callback in own),
            enable_progress_bar=False,
            max_time=None,
        )
        require(
            "spawn" not in str(options.strategy) and "fork" not in str(options.strategy),
            f"The strategy {options.strategy} is not supported. Use --trainer.strategy ddp.",
        )
        hardware.tune_process()
        self.config.threads = hardware.use_threads(self.config.threads, self.trainer.num_devices)
        return self.trainer

    def vouching(self, folder: RunFolder | None) -> list[object]:
        """The flag that a later command needs if this run uses code from outside tercet."""
        settings = self.settings()
        if without_code(settings) == settings:
            return []
        return ["--config", folder.config if folder else self.configs[0] if self.configs else "CONFIG"]

    def say(self, message: str) -> None:
        if self.trainer.is_global_zero and not self.is_quiet:
            say(message)


class SittingTimer(Timer):
    """Lightning's would stop mid-epoch, and after a resume would count the time already spent."""

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        pass

    def on_fit_start(self, *args: Any, **kwargs: Any) -> None:
        pass  # at least one epoch runs
