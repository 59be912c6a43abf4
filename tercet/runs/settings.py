"""Settings as plain data, and which of a checkpoint's may be trusted or changed."""

import re
from typing import Any

from tercet.errors import UserError

Settings = dict[str, Any]

# Changing anything else would make a run that its own config.yaml does not describe.
FREE_ON_RESUME = {"threads", "samples", "model.patience", "model.beam_size", "model.length_penalty"}
FREE_ON_RESUME |= {f"trainer.{name}" for name in ("max_epochs", "max_time", "enable_progress_bar")}
FREE_ON_RESUME |= {f"trainer.{name}" for name in ("accelerator", "devices", "num_nodes", "strategy")}


def flatten(settings: Settings) -> Settings:
    """Keyed as the flags are: model.hidden, trainer.max_epochs."""
    flat = {key: value for key, value in settings.items() if key not in ("model", "data", "trainer")}
    for section in ("model", "data"):
        flat[section] = settings[section]["class_path"]
        flat |= {f"{section}.{key}": value for key, value in settings[section].get("init_args", {}).items()}
    return flat | {f"trainer.{key}": value for key, value in settings.get("trainer", {}).items()}


def without_code(saved: Settings) -> Settings:
    """The part of a checkpoint's settings that the parser can take without importing or calling anything."""
    from tercet import datamodules, models

    safe: Settings = {key: saved[key] for key in ("seed_everything", "threads", "samples") if key in saved}
    safe["trainer"] = {key: value for key, value in saved["trainer"].items() if is_plain(value)}
    for section, package in (("model", models), ("data", datamodules)):
        own = [f"{package.__name__}.{name}" for name in package.__all__]
        if saved[section]["class_path"] in own:  # their arguments are all plain values
            safe[section] = {"class_path": saved[section]["class_path"], "init_args": saved[section]["init_args"]}
    return safe


def is_plain(value: Any) -> bool:
    """False for whatever the parser could take as the name of a class or of a file."""
    if isinstance(value, list):
        return all(map(is_plain, value))
    return re.fullmatch(r"[\w:-]+", value) is not None if isinstance(value, str) else not isinstance(value, dict)


def refuse_changes(saved: Settings, current: Settings, resuming: bool) -> None:
    """A setting that cannot take effect on a trained model is an error, never ignored."""
    before, now = flatten(saved), flatten(current)
    keys = [*before, *(key for key in now if key.startswith("trainer."))]
    for key in keys:
        moved = key.startswith("data.") and key.endswith("path")  # the fingerprint checks what is there
        only_trains = key.startswith("trainer.") or key in ("data.batch_size", "model.restarts")
        if before.get(key) == now.get(key) or key in FREE_ON_RESUME or moved or (only_trains and not resuming):
            continue
        if key not in now and not is_plain(before[key]):
            raise UserError(
                f"This run's {key} names code or files. If you trust it, add --config with its config.yaml."
            )
        raise UserError(
            f"--{key} cannot change for a trained model: the run has {before.get(key)}, and this asks for "
            f"{now.get(key)}.\nLeave it out (--ckpt_path needs no other flag), or start a new run."
        )
