import shutil
import socket
from pathlib import Path

import pytest
import torch
from lightning import Callback, Trainer

from tercet.runs.experiment import QUIET, Experiment
from tests import samples
from tests.helpers import content, finish, history, results, start, tercet

TWO = ["--trainer.accelerator", "cpu", "--trainer.devices", 2, "--trainer.strategy", "ddp"]


def assert_same_scores(one, other):
    for name, value in one.items():
        if isinstance(value, int | float):
            assert other[name] == pytest.approx(value, rel=1e-4), name


def test_two_processes_train(network, recipes):
    outcome = finish(start("fit", *recipes[network], *TWO, "--trainer.max_epochs", 3))
    (run,) = Path("runs").iterdir()
    assert list(history(run)["epoch"]) == [0, 1, 2] and outcome.err.count("Next:") == 1
    assert history(run)["train_loss"].is_monotonic_decreasing
    together = history(run)["val_loss"][results(run)["best_epoch"]]
    assert results(run)["val"]["loss"] == pytest.approx(together, rel=1e-4)  # which one process scored alone


def test_two_processes_count_each_row_once(recipes):
    samples.customers(101, seed=4).to_csv("test.csv", index=False)
    tercet("fit", *recipes["mlp"], "--data.test_path", "test.csv", "--run_dir", "one")
    shutil.copytree("one", "two")
    tercet("test", "--ckpt_path", "one/best.ckpt")
    finish(start("test", "--ckpt_path", "two/best.ckpt", *TWO))
    assert results("two")["test"]["support"] == 101
    assert_same_scores(results("one")["test"], results("two")["test"])
    command = ["predict", "--ckpt_path", "two/best.ckpt", "--input", "test.csv"]
    assert tercet(*command, *TWO).out == tercet(*command).out


def test_two_torchrun_nodes_train(network, recipes):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = f"-m torch.distributed.run --nnodes 2 --master-addr 127.0.0.1 --master-port {port} --node-rank".split()
    flags = [*recipes[network], "--trainer.num_nodes", 2, "--trainer.strategy", "ddp", "--trainer.max_epochs", 2]
    nodes = [start("fit", *flags, "--run_dir", f"node{rank}", launcher=[*launcher, rank]) for rank in (0, 1)]
    assert "2 processes" in [finish(node) for node in nodes][0].err  # noqa: RUF015 (both must finish)
    assert len(history("node0")) == 2 and not Path("node1").exists()


@pytest.mark.gpu
@pytest.mark.parametrize(("first", "second"), [("gpu", "cpu"), ("cpu", "gpu")])
def test_a_checkpoint_crosses_devices(network, recipes, inputs, first, second):
    tercet("fit", *recipes[network], "--trainer.accelerator", first, "--run_dir", "run")
    scores, lines = [], []
    for device in (first, second):
        tercet("test", "--ckpt_path", "run/best.ckpt", "--trainer.accelerator", device)
        scores.append(results("run")["test"]["loss"])
        lines.append(
            tercet("predict", "--ckpt_path", "run/best.ckpt", "--input", inputs, "--trainer.accelerator", device).out
        )
    assert scores[0] == pytest.approx(scores[1], rel=1e-2) and lines[0].count("\n") == lines[1].count("\n") > 20
    tercet("fit", "--ckpt_path", "run/last.ckpt", "--trainer.accelerator", second, "--trainer.max_epochs", 8)
    assert list(history("run")["epoch"]) == list(range(8))


@pytest.mark.gpu
def test_no_step_waits_for_the_gpu(network, recipes):
    class Watch(Callback):
        steps = 0

        def on_train_batch_end(self, trainer, *_):
            self.steps += 1
            torch.cuda.set_sync_debug_mode("default" if trainer.is_last_batch else "error")

    experiment, watch = Experiment("fit", recipes[network]), Watch()
    trainer = Trainer(accelerator="gpu", devices=1, max_epochs=2, callbacks=[watch], enable_progress_bar=False, **QUIET)
    try:
        trainer.fit(experiment.model, datamodule=experiment.datamodule)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert watch.steps > 4


@pytest.mark.gpu
def test_a_study_on_the_gpu():
    out = tercet("study", "--config=disc_init", "--seeds=2", "--trainer.max_epochs=3", "--trainer.accelerator=gpu").out
    assert "deep, he" in out


def test_a_gpu_run_resumes_where_there_is_none(trained, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    saved = content(trained("mlp") / "last.ckpt")
    saved["callbacks"]["run"]["settings"]["trainer"]["accelerator"] = "gpu"
    torch.save(saved, "last.ckpt")
    assert "CPU" in tercet("fit", "--ckpt_path", "last.ckpt", "--trainer.max_epochs", 7, "--run_dir", "run").err
