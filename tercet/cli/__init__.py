"""The command line. A command's module is imported only when it runs, so that `--help` and `list` are instant."""

import argparse
import atexit
import gc
import logging
import os
import signal
import sys
import warnings
from typing import Any

from tercet.console import say
from tercet.errors import Stopped, UserError, suggestion
from tercet.importing import import_quickly

COMMANDS = {
    "fit": ("training", "Train a recipe, or resume a run."),
    "validate": ("training", "Score a checkpoint on its validation rows."),
    "test": ("training", "Score a checkpoint on the rows that its run held out."),
    "predict": ("predicting", "Apply a checkpoint to a new table, images or sentences."),
    "split": ("splitting", "Write the training, validation and test rows that fit would use."),
    "study": ("studying", "Compare variants of a recipe over seeds or folds."),
    "compare": ("viewing", "Overlay runs in an interactive page."),
    "report": ("viewing", "Redraw the report of a run or a study."),
    "verify": ("verifying", "Check the hand-written maths against PyTorch."),
    "list": ("listing", "Show the recipes and studies."),
}
USAGE = """\
usage: tercet COMMAND [options]

Train, test and use an MLP for tables, LeNet-5 for images, or a GRU for translation.

{commands}

examples:
  tercet fit --config iris
  tercet fit --config table --data.path churn.csv --data.target Churn --run_dir runs/churn
  tercet test --ckpt_path runs/churn/best.ckpt
  tercet predict --ckpt_path runs/churn/best.ckpt --input new.csv --output predictions.csv

`tercet COMMAND --help` lists a command's options, and `tercet fit --config RECIPE --print_config` a recipe's."""


def main(args: list[str] | None = None) -> None:
    command, *args = (sys.argv[1:] if args is None else args) or ["--help"]
    if command in ("-h", "--help", "help"):
        print(USAGE.format(commands="\n".join(f"  {name:<10}{about}" for name, (_, about) in COMMANDS.items())))
        return
    atexit.register(gc.freeze)  # or Python would scan all of torch's objects on its way out
    handlers = {number: signal.signal(number, Stopped.throw) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        run(command, args)
    except Stopped as stop:
        say(" ".join(["Stopped.", *getattr(stop, "__notes__", [])]))
        sys.exit(128 + stop.args[0])
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except Exception as error:
        from tercet.cli.messages import explain

        if (message := explain(error)) is None:
            raise
        say(f"error: {message}")
        sys.exit(2 if isinstance(error, argparse.ArgumentError) else 1)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def run(command: str, args: list[str]) -> None:
    if command not in COMMANDS:
        raise UserError(f"There is no command {command!r}.{suggestion(command, COMMANDS)} See `tercet --help`.")
    for stream in (sys.stdout, sys.stderr):
        getattr(stream, "reconfigure", dict)(encoding="utf-8", errors="backslashreplace")
    with warnings.catch_warnings(action="default" if sys.warnoptions else "ignore"):
        logging.disable(logging.WARNING)  # the libraries' tips and advertisements
        getattr(import_quickly(f"tercet.cli.{COMMANDS[command][0]}"), f"run_{command}")(args)


def parser_for(command: str) -> argparse.ArgumentParser:
    return Parser(prog=f"tercet {command}", description=COMMANDS[command][1], allow_abbrev=False)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> Any:
        raise argparse.ArgumentError(None, f"{message}. See `{self.prog} --help`.")
