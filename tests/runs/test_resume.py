import multiprocessing
import os
import random
import resource
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest
import yaml

from tercet.cli import main
from tercet.runs import hardware
from tercet.runs.folder import RunFolder
from tests.helpers import assert_same_run, attempt, content, history, refusal, results, tercet

KILLS = int(os.environ.get("TERCET_KILLS", 1))  # for each network


def forked(*args, before=lambda: None):
    """The command line in a process that can be killed, without waiting for its imports."""

    def run():
        before()
        with Path("log").open("w", buffering=1) as sys.stderr:
            main(list(map(str, args)))

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    return process


def stop_in_mid_run(flags, stop, rng):
    process = forked("fit", *flags, "--run_dir", "run")
    epochs, metrics = rng.randrange(4), Path("run/metrics.csv")
    while process.is_alive() and not (
        metrics.exists() and metrics.read_text().count("\n") > epochs if epochs else Path("run/last.ckpt").exists()
    ):
        time.sleep(0.001)
    time.sleep(rng.uniform(0, 0.02))
    os.kill(process.pid, stop)
    process.join(60)
    return process.exitcode


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, *[signal.SIGKILL] * KILLS])
def test_a_stopped_and_moved_run_ends_bit_identical(network, recipes, trained, stop, request):
    expected = trained(network)
    status = stop_in_mid_run(recipes[network], stop, random.Random(request.node.name))
    if stop != signal.SIGKILL:
        assert status == 128 + stop and "tercet fit --ckpt_path run/last.ckpt" in Path("log").read_text()
    shutil.move("run", "moved")
    tercet("fit", "--ckpt_path", "moved/last.ckpt")
    assert_same_run("moved", expected)
    assert results("moved")["val"] == results(expected)["val"]


def test_an_extended_run_is_repeated_by_its_config(network, trained):
    shutil.copytree(trained(network), "run")
    assert "finished" in tercet("fit", "--ckpt_path", "run/last.ckpt").err
    assert_same_run("run", trained(network))
    tercet("fit", "--ckpt_path", "run/last.ckpt", "--trainer.max_epochs", 8)
    assert list(history("run")["epoch"]) == list(range(8)) and results("run")["epochs"] == 8
    tercet("fit", "--config", "run/config.yaml", "--run_dir", "again")
    assert_same_run("run", "again")


def test_early_stopping_and_a_time_limit_survive_a_resume():
    flags = ["--config", "iris", "--model.patience", 3]
    tercet("fit", *flags, "--run_dir", "whole")
    assert results("whole")["epochs"] == results("whole")["best_epoch"] + 4 < 100
    tercet("fit", *flags, "--trainer.max_time", "00:00:00:00", "--run_dir", "run")
    assert len(history("run")) < len(history("whole"))
    tercet("fit", "--ckpt_path", "run/last.ckpt", "--trainer.max_time", "00:01:00:00")
    assert_same_run("run", "whole")
    assert "stopped early" in tercet("fit", "--ckpt_path", "run/last.ckpt").err
    tercet("fit", "--ckpt_path", "run/last.ckpt", "--model.patience", 6)
    assert len(history("run")) >= len(history("whole")) + 3


@pytest.mark.parametrize(
    "flag",
    [
        "model.learning_rate=0.5",
        "model.hidden=[3]",
        "data.batch_size=7",
        "seed_everything=1",
        "trainer.gradient_clip_val=1",
        "trainer.max_epochs=2",
    ],
)
def test_a_flag_that_cannot_apply_is_refused(trained, flag):
    shutil.copytree(trained("mlp"), "run")
    assert flag.partition("=")[0] in refusal("fit", "--ckpt_path", "run/last.ckpt", f"--{flag}")
    assert_same_run("run", trained("mlp"))


def test_no_work_is_overwritten(trained):
    shutil.copytree(trained("mlp"), "run")
    assert "not empty" in refusal("fit", "--config", "iris", "--run_dir", "run")
    shutil.copy("run/last.ckpt", "run/old.ckpt")
    with RunFolder(Path("run")).locked():
        assert "Another process" in refusal("fit", "--ckpt_path", "run/last.ckpt", "--trainer.max_epochs", 7)
    tercet("fit", "--ckpt_path", "run/last.ckpt", "--trainer.max_epochs", 7)
    assert "later work" in refusal("fit", "--ckpt_path", "run/old.ckpt", "--trainer.max_epochs", 7)
    tercet("fit", "--ckpt_path", "run/old.ckpt", "--trainer.max_epochs", 7, "--run_dir", "branch")
    assert history("branch").equals(history("run"))


def test_a_lone_checkpoint_spares_the_files_beside_it(trained):
    shutil.copy(trained("mlp") / "last.ckpt", "last.ckpt")
    for name in ("config.yaml", "results.json", "metrics.csv"):
        Path(name).write_text("mine")
    tercet("test", "--ckpt_path", "last.ckpt")
    tercet("fit", "--ckpt_path", "last.ckpt", "--trainer.max_epochs", 7)
    assert [Path(name).read_text() for name in ("config.yaml", "results.json", "metrics.csv")] == ["mine"] * 3
    assert len(history("runs/table-1")) == 7


def test_sparse_validation_still_sees_the_last_epoch():
    tercet("fit", "--config=disc_shallow", "--trainer.max_epochs=13", "--model.patience=2", "--run_dir=run")
    assert list(history("run").dropna()["epoch"]) == [4, 9, 12] and results("run")["best_epoch"] == 12


def test_runs_started_together_get_a_folder_each():
    processes = [forked("fit", "--config", "iris", "--trainer.max_epochs", 2) for _ in range(3)]
    assert [process.join(60) or process.exitcode for process in processes] == [0, 0, 0]
    assert [len(history(folder)) for folder in Path("runs").iterdir()] == [2, 2, 2]


def test_a_full_disk_is_an_error_and_the_checkpoint_survives(trained):
    shutil.copytree(trained("mlp"), "run")
    limit = (Path("run/last.ckpt").stat().st_size // 2,) * 2
    command = ["fit", "--ckpt_path", "run/last.ckpt", "--trainer.max_epochs", 8]
    process = forked(*command, before=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    process.join(60)
    assert process.exitcode == 1 and "error: Cannot write run/" in Path("log").read_text()
    assert_same_run("run", trained("mlp"))
    assert not list(Path("run").glob(".*.partial"))
    tercet(*command)


def test_a_folder_that_cannot_be_made():
    Path("file").touch()
    assert "Cannot write to file/run" in refusal("fit", "--config", "iris", "--run_dir", "file/run")


def test_divergence_keeps_the_last_good_checkpoint(network, recipes):
    flags = ["--model.optimizer", "sgd", "--model.learning_rate", 1e30, "--run_dir", "run"]
    outcome = attempt("fit", *recipes[network], *flags)
    assert outcome.status == 1 and "diverged" in outcome.err
    assert all(weights.isfinite().all() for weights in content("run/last.ckpt")["state_dict"].values())


def test_threads_are_chosen_once(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setattr("torch.set_num_threads", (used := []).append)
    monkeypatch.setattr(hardware, "idle_cores", lambda: 3)
    tercet("fit", "--config", "iris", "--threads", "null", "--trainer.max_epochs", 1, "--run_dir", "run")
    assert yaml.safe_load(Path("run/config.yaml").read_text())["threads"] == 3
    monkeypatch.setattr(hardware, "idle_cores", lambda: 1)
    tercet("fit", "--ckpt_path", "run/last.ckpt", "--trainer.max_epochs", 2)
    tercet("fit", "--ckpt_path", "run/last.ckpt", "--trainer.max_epochs", 3, "--threads", 2)
    assert used == [3, 3, 2]
