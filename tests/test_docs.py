"""The examples in the docs, run in order on small data."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests import samples
from tests.helpers import ROOT, finish, refusal, start, tercet

COMMAND = r'(?m)^(?:echo "(.*)" \| )?tercet (.*?)(?: > (\S+))?$'


def follow(page):
    """Write each block that names a file, run the Python, and type the tercet commands. Returns how many ran."""
    done = 0
    for language, code in re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        if name := re.match(r"# (\S+\.\w+)\n", code):
            Path(name[1]).write_text(code)
        elif language == "python":
            exec(code, {})
        for typed, command, saved in re.findall(COMMAND, code) if language == "sh" else []:
            args = shlex.split(command, comments=True)
            is_long = args[0] == "study" or {"images", "pairs", "table"} & set(args)
            outcome = tercet(*args, *(["--trainer.max_epochs=2"] if is_long else []), stdin=typed.encode())
            if saved:
                Path(saved).write_text(outcome.out)
            done += 1
    return done


@pytest.fixture(autouse=True)
def users_files(home, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    shutil.copy(home / "customers.csv", "churn.csv")
    shutil.copy(home / "pairs.tsv", "pairs.tsv")
    shutil.copytree(home / "shapes", "photos")
    samples.customers(20, seed=1).drop(columns="Churn").to_csv("new.csv", index=False)


@pytest.mark.parametrize("page", ["README.md", "docs/own-data.md", "docs/recipes.md", "docs/runs.md"])
def test_the_examples_run(page):
    assert follow(page) >= 4


def test_own_classes_need_the_users_word():
    assert follow("docs/architecture.md") == 2
    assert "--config" in refusal("test", "--ckpt_path", "runs/wines/best.ckpt")
    sys.modules["mine"].Wines().read().inputs.to_csv("wines.csv", index=False)
    command = ["predict", "--ckpt_path", "runs/wines/best.ckpt", "--input", "wines.csv"]
    assert (finish(start(*command, "--config", "wines.yaml")).table()["prediction"][:59] == 0).mean() > 0.9
    del sys.modules["mine"]
    assert "never allowed to import" in refusal(*command)
