import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pandas as pd
import pytest
import torch

from tercet.cli import main
from tercet.datamodules.downloads import data_folder

ROOT = Path(__file__).parents[1]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def table(self):
        return pd.read_csv(io.StringIO(self.out), keep_default_na=False)


def attempt(*args, stdin=b""):
    """The real command line, in this process, which has paid for its imports already."""
    out, err, given = (io.TextIOWrapper(io.BytesIO(start), "utf-8") for start in (b"", b"", stdin))
    status = 0
    with redirect_stdout(out), redirect_stderr(err), mock.patch("sys.stdin", given):
        try:
            main(list(map(str, args)))
        except SystemExit as exit:
            status = exit.code or 0
    out.flush(), err.flush()
    return Outcome(status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def tercet(*args, **options):
    outcome = attempt(*args, **options)
    assert outcome.status == 0, outcome.err
    return outcome


def refusal(*args):
    """The message of a command that must fail in a line or two."""
    outcome = attempt(*args)
    message = outcome.err[outcome.err.index("error: ") :]
    assert outcome.status and len(message.splitlines()) <= 2 and len(message) < 700, outcome.err
    return message


def start(*args, launcher=(), **options):
    """The real command line, in a new process."""
    command = [sys.executable, *launcher, ROOT / "main.py", *args]
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    environment = {name: value for name, value in os.environ.items() if name != "PL_GLOBAL_SEED"}
    return subprocess.Popen(list(map(str, command)), text=True, env=environment, **pipes | options)


def finish(process):
    try:
        out, err = process.communicate(timeout=180)
    finally:
        process.kill()
    assert process.returncode == 0, err
    return Outcome(0, out, err)


def results(folder):
    return json.loads(Path(folder, "results.json").read_text())


def history(folder):
    return pd.read_csv(Path(folder, "metrics.csv"))


def content(checkpoint):
    return torch.load(checkpoint, "cpu", weights_only=True)


def assert_same_run(one, other):
    for name in ("last.ckpt", "best.ckpt"):
        torch.testing.assert_close(*(content(Path(run, name))["state_dict"] for run in (one, other)), rtol=0, atol=0)
    assert Path(one, "metrics.csv").read_text() == Path(other, "metrics.csv").read_text()


def dataset(*parts):
    path = data_folder().joinpath(*parts)
    if not path.exists():
        pytest.skip(f"needs {'/'.join(parts)} under $TERCET_DATA")
    return path
