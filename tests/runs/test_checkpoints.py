import shutil
import sys
from pathlib import Path

import lightning
import pandas as pd
import pytest
import torch

import tercet as library
from tercet.datamodules import Images, Iris, Pairs, Table
from tercet.models import MLP, LeNet, Seq2Seq
from tests import samples
from tests.helpers import attempt, content, finish, refusal, results, start, tercet


def test_validate_gives_what_fit_gave(network, trained):
    shutil.copytree(trained(network), "run")
    tercet("validate", "--ckpt_path", "run/best.ckpt")
    assert results("run") == results(trained(network))
    assert Path("run/config.yaml").read_text() == (trained(network) / "config.yaml").read_text()


def test_a_new_process_scores_the_same_held_out_rows(recipes):
    tercet("fit", *recipes["mlp"], "--seed_everything", 7, "--data.test_fraction", 0.25, "--run_dir", "run")
    finish(start("test", "--ckpt_path", "best.ckpt", cwd="run"))
    tercet("split", recipes["mlp"][7], "--target=Churn", "--seed=7", "--test_fraction=0.25", "--output=splits")
    predicted = library.load("run/best.ckpt").predict("splits/test.csv")["prediction"]
    assert results("run")["test"]["errors"] == (predicted != pd.read_csv("splits/test.csv")["Churn"]).sum()
    assert results("run")["test"]["support"] == 100


def test_changed_data_is_noticed_and_moved_data_is_not(recipes):
    table = samples.customers()
    table.to_csv("data.csv", index=False)
    tercet("fit", *recipes["mlp"], "--data.path", "data.csv", "--run_dir", "run")
    expected = tercet("test", "--ckpt_path", "run/best.ckpt").out
    table.to_csv("moved.tsv", sep="\t", index=False)
    assert tercet("test", "--ckpt_path", "run/best.ckpt", "--data.path", "moved.tsv").out == expected
    samples.customers(77, seed=3).to_csv("later.csv", index=False)
    assert "n = 77" in tercet("test", "--ckpt_path", "run/best.ckpt", "--data.test_path", "later.csv").out
    assert results("run")["test"]["support"] == 60
    assert "400 of these rows" in tercet("test", "--ckpt_path", "run/best.ckpt", "--data.test_path", "moved.tsv").err
    table.loc[3, "Months"] += 1
    table.to_csv("data.csv", index=False)
    for command in ("test", "fit"):
        assert "data has changed" in refusal(command, "--ckpt_path", "run/last.ckpt")
    Path("data.csv").unlink()
    assert "--data.path" in refusal("test", "--ckpt_path", "run/best.ckpt")


class Bomb:
    def __reduce__(self):
        return Path.touch, (Path("exploded"),)


def test_bad_files_give_a_clear_error(trained):
    good = trained("mlp") / "best.ckpt"
    raw, newer = bytearray(good.read_bytes()), content(good)
    Path("short").write_bytes(raw[: len(raw) // 2])
    weights = raw.find(newer["state_dict"]["layers.hidden1.weight"].numpy().tobytes())
    raw[weights + 50] ^= 1
    Path("flipped").write_bytes(raw)
    newer["tercet"]["format"] += 1
    for name, saved in {
        "newer": newer,
        "foreign": {"weights": torch.ones(2)},
        "bomb": content(good) | {"x": Bomb()},
    }.items():
        torch.save(saved, name)
    causes = {
        "short": "cut short",
        "flipped": "damaged",
        "newer": "upgrade",
        "foreign": "not a tercet",
        "bomb": "not a tercet",
    }
    for name, cause in causes.items():
        assert cause in refusal("test", "--ckpt_path", name)
        assert cause in refusal("predict", "--ckpt_path", name, "--input", "x.csv")
    assert not Path("exploded").exists()


@pytest.mark.parametrize(
    ("section", "planted"),
    [
        ("model", {"class_path": "planted.Thing"}),
        ("data", {"class_path": "planted.Thing"}),
        ("model", {"init_args": {"hidden": {"class_path": "planted.Thing"}}}),
        ("trainer", {"callbacks": [{"class_path": "planted.Thing"}]}),
        ("trainer", {"profiler": "planted.Thing"}),
        ("trainer", {"callbacks": {"class_path": "LambdaCallback", "init_args": {"setup": "planted.Thing"}}}),
    ],
)
def test_a_checkpoint_imports_nothing(trained, monkeypatch, section, planted):
    Path("planted.py").write_text("class Thing: pass")
    monkeypatch.syspath_prepend(Path.cwd())
    saved = content(trained("mlp") / "last.ckpt")
    saved["callbacks"]["run"]["settings"][section] |= planted
    saved["tercet"]["model"] = saved["hyper_parameters"]["_instantiator"] = "planted.Thing"
    torch.save(saved, "last.ckpt")
    refusal("fit", "--ckpt_path", "last.ckpt", "--trainer.max_epochs", 9)
    refusal("predict", "--ckpt_path", "last.ckpt", "--input", "x.csv")
    attempt("test", "--ckpt_path", "last.ckpt")
    assert "planted" not in sys.modules


def test_a_plain_trainer_works(network, home, inputs):
    build = {
        "mlp": lambda: (MLP(hidden=[8]), Table(home / "customers.csv", "Churn")),
        "lenet": lambda: (LeNet(pooling="average", activation="tanh"), Images(str(home / "shapes"))),
        "seq2seq": lambda: (Seq2Seq(width=16, beam_size=1), Pairs(str(home / "pairs.tsv"))),
    }[network]
    lightning.seed_everything(3)
    trainer = lightning.Trainer(max_epochs=2, logger=False, enable_progress_bar=False, accelerator="cpu")
    trainer.fit(*build())
    scores = trainer.test(datamodule=trainer.datamodule, ckpt_path="best", verbose=False)
    path = trainer.checkpoint_callback.best_model_path
    lightning.seed_everything(4)  # the checkpoint's split and preprocessing must win
    model, data = build()
    assert lightning.Trainer(logger=False, accelerator="cpu").test(model, datamodule=data, ckpt_path=path) == scores
    assert len(library.load(path).predict(["Hello."] if network == "seq2seq" else inputs)) > 0


def test_lightnings_callbacks_can_watch_the_validation_loss():
    stopping = lightning.pytorch.callbacks.EarlyStopping("val_loss", min_delta=10, patience=1)
    trainer = lightning.Trainer(max_epochs=9, callbacks=[stopping], logger=False, enable_progress_bar=False)
    trainer.fit(MLP(), datamodule=Iris())
    assert trainer.current_epoch == 2
