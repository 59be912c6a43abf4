import os
import pty
import select
import shlex
import subprocess
import sys
import termios
from pathlib import Path

import pytest
import yaml

from tercet.recipes import packaged
from tests.helpers import ROOT, assert_same_run, attempt, finish, history, refusal, results, start, tercet


def test_help_and_list_never_import_torch():
    program = "import sys, tercet.cli as c; c.main(['--help']); c.main(['list']); sys.exit('torch' in sys.modules)"
    out = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert all(name in out for name in ("predict", *packaged("recipe"), *packaged("study")))


@pytest.mark.parametrize("command", ["fit", "test", "predict", "split", "study", "compare", "report", "verify"])
def test_each_command_has_help(command):
    assert f"tercet {command}" in tercet(command, "--help").out


@pytest.mark.parametrize("recipe", packaged("recipe"))
def test_every_recipe_parses(recipe):
    config = yaml.safe_load(tercet("fit", "--config", recipe, "--print_config").out)
    assert config["model"]["class_path"].startswith("tercet.models.")


def test_a_run_is_quiet_and_leads_to_the_next_command():
    fit = finish(start("fit", "--config", "iris", "--trainer.max_epochs", 5))
    assert "accuracy" in fit.out and "\r" not in fit.err
    assert all(line.startswith(("Rows", "Train", "epoch", "Report", "Next")) for line in fit.err.splitlines()), fit.err
    tercet(*shlex.split(fit.err.rpartition("Next: tercet ")[2]))
    files = {path.name for path in Path("runs/iris-1").iterdir()}
    assert files >= {"config.yaml", "best.ckpt", "last.ckpt", "metrics.csv", "results.json", "report.html", "figures"}
    assert [results("runs/iris-1")[split]["support"] for split in ("val", "test")] == [24, 30]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("fitt", "Did you mean fit?"),
        ("fit", "--config"),
        ("fit --config irs", "Did you mean iris?"),
        ("fit --config disc_init", "is a study"),
        ("fit --config iris --model.hiden [3]", "hiden"),
        ("fit --config iris --trainer.max_epoch 3", "max_epoch"),
        ("fit --config iris --model.activation swish", "swish"),
        ("fit --config iris --model.learning_rate -1", "learning_rate must be above 0"),
        ("fit --config iris --model.single_logit true", "two classes"),
        ("fit --config iris --model.monitor acc", "monitor must be one of"),
        ("fit --config iris --model tercet.models.LeNet", "cannot pair with table data"),
        ("fit --config iris --samples [150]", "0 to 149"),
        ("fit --config table", "path"),
        ("fit --config table --data.path none.csv --data.target y", "no file"),
        ("fit --ckpt_path last", "no checkpoint file"),
        ("test --config iris", "--ckpt_path"),
        ("predict --input x.csv", "--ckpt_path"),
        ("report .", "not the folder of a finished run"),
        ("compare .", "not a run folder"),
    ],
)
def test_a_mistake_gets_a_short_message(args, cause):
    assert cause in refusal(*args.split())


def test_gpu_without_one(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert "no CUDA GPU" in refusal("fit", "--config", "iris", "--trainer.accelerator", "gpu")


def test_flags_win_wherever_they_stand():
    tercet("fit", "--trainer.max_epochs", 2, "--model.hidden", "[5]", "--config", "iris", "--run_dir", "run")
    assert len(history("run")) == 2


@pytest.mark.parametrize(
    "flags",
    [
        "--model.activation tanh --model.init xavier --model.optimizer sgd --model.momentum 0.9",
        "--model.hidden [] --model.optimizer adamw --model.schedule cosine --data.pca 3",
        "--trainer.precision bf16-mixed --model.optimizer adam --trainer.gradient_clip_val 1",
        "--trainer.check_val_every_n_epoch 4 --trainer.accumulate_grad_batches 2",
    ],
)
def test_choices_left_to_the_config(flags):
    tercet("fit", "--config", "iris", "--trainer.max_epochs", 30, *flags.split(), "--run_dir", "run")
    assert results("run")["val"]["accuracy"] > 0.7 and len(history("run")) == 30


def test_config_repeats_a_run(network, trained):
    tercet("fit", "--config", trained(network) / "config.yaml", "--run_dir", "again")
    assert_same_run("again", trained(network))


def test_a_terminal_gets_a_bar_and_each_translation_at_once(trained):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    checkpoint = trained("seq2seq") / "best.ckpt"
    with start("predict", "--ckpt_path", checkpoint, "--input", "-", stdin=theirs) as process:
        os.write(ours, b"She sees a house.\n")
        answered = select.select([process.stdout], [], [], 60)[0]
        os.write(ours, b"\x04")
        expected = attempt("predict", "--ckpt_path", checkpoint, "--input", "-", stdin=b"She sees a house.").out
        assert answered and process.stdout.readline() == expected
    finish(start("fit", "--config", "iris", "--trainer.max_epochs", 2, stderr=theirs))
    assert "100% |" in os.read(ours, 1 << 16).decode()
