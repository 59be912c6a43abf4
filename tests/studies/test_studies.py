from pathlib import Path

import pandas as pd
import pytest
import scipy.stats
import yaml

from tercet import recipes
from tercet.errors import Stopped
from tercet.runs.folder import read_json
from tercet.studies import engine
from tercet.studies.plan import Study
from tests.helpers import attempt, refusal, results, tercet


def study(folder="study", *flags, **content):
    Path("study.yaml").write_text(yaml.safe_dump(content, sort_keys=False))
    tercet("study", "--config", "study.yaml", "--run_dir", folder, *flags)
    return pd.read_csv(Path(folder, "results.csv"))


@pytest.mark.parametrize("name", recipes.packaged("study"))
def test_every_packaged_study_parses(name):
    plan = Study.read(recipes.find(name, "study"))
    assert set(plan.references) <= {variant.name for variant in engine.make_variants(plan, [], None)}


@pytest.mark.parametrize("optimizer", ["sgd", "rmsprop", "adam"])
def test_a_member_matches_the_run_alone_beside_one_that_diverges(optimizer):
    variants = {"wild": {"model.init": "normal", "model.init_scale": 1e30}, "he": {"model": {"init": "he"}}}
    settings = {"trainer.max_epochs": 5, "model.optimizer": optimizer, "model.schedule": "cosine"}
    table = study(recipe="iris", seeds=3, settings=settings, variants=variants)
    assert list(table["diverged"]) == [True] * 3 + [False] * 3
    tercet("fit", "--config", "study/best.yaml", "--seed_everything", 2, "--run_dir", "alone")
    tercet("test", "--ckpt_path", "alone/best.ckpt")
    for split in ("val", "test"):
        assert table.iloc[-1][f"{split}_loss"] == pytest.approx(results("alone")[split]["loss"], rel=1e-4)


def test_a_diverged_run_ranks_no_better_than_chance():
    variants = {"wild": {"model.init": "normal", "model.init_scale": 1e30}, "tame": {}}
    table = study(recipe="breast_cancer", seeds=1, settings={"trainer.max_epochs": 2}, variants=variants)
    assert table["diverged"][0] and table["test_auc"][0] == 0.5 < table["test_auc"][1]


def test_constant_weights_fail_and_stay_identical():
    out = tercet("study", "--config", "cancer_init", "--seeds", 4, "--run_dir", "study").out
    table = pd.read_csv("study/results.csv")
    means = table.groupby("variant").mean()
    assert means["distinct_neurons"].to_dict() == {"constant": 1, "gaussian": 16, "xavier": 16}
    assert means["val_loss"]["constant"] > 2 * means["val_loss"]["xavier"] and "0.7503" in out
    losses, summary = table["val_loss"][:4], read_json(Path("study/study.json"))["summary"][0]
    low, high = scipy.stats.ttest_1samp(losses, 0).confidence_interval()
    assert summary["margins"]["val_loss"] == pytest.approx((high - low) / 2)


def test_depth_makes_initialisation_matter():
    tercet("study", "--config", "disc_init", "--seeds", 1, "--trainer.max_epochs", 50, "--run_dir", "study")
    errors = pd.read_csv("study/results.csv").set_index("variant")["test_error_rate"]
    assert errors[["shallow, std 0.01", "shallow, std 1", "deep, he"]].max() < 0.2
    assert errors[["deep, std 0.001", "deep, std 0.01", "deep, std 10"]].min() > 0.4


def test_a_grid_over_folds_of_a_users_table(home):
    flags = [f"--data.path={home}/customers.csv", "--data.target=Churn", "--trainer.max_epochs=2"]
    table = study(
        "study", *flags, recipe="table", folds=2, grid={"model.learning_rate": [1e-6, 0.02]}, baselines=["linear model"]
    )
    assert list(table["fold"]) == [0, 1] * 3 and table["variant"].iloc[-1] == "linear model"
    assert yaml.safe_load(Path("study/best.yaml").read_text())["model"]["init_args"]["learning_rate"] == 0.02


def test_an_interrupted_study_repeats_nothing(monkeypatch):
    content = {
        "recipe": "iris",
        "seeds": 2,
        "settings": {"trainer.max_epochs": 2},
        "grid": {"model.optimizer": ["sgd", "adam"]},
    }
    expected, train, trained = study("whole", **content), engine.train_together, []

    def stopping_once(trials, *rest):
        trained.append(trials[0].variant.name)
        return Stopped.throw(2, None) if len(trained) == 2 else train(trials, *rest)

    monkeypatch.setattr(engine, "train_together", stopping_once)
    outcome = attempt("study", "--config", "study.yaml")
    assert outcome.status == 130 and "--run_dir runs/study-1" in outcome.err
    assert study("runs/study-1", **content).filter(like="loss").equals(expected.filter(like="loss"))
    assert trained == ["optimizer=sgd", "optimizer=adam", "optimizer=adam"]
    assert "other work" in refusal("study", "--config", "cancer_init", "--run_dir", "whole")


def test_a_study_gains_variants_without_repeating_any():
    content = {"recipe": "iris", "seeds": 2, "settings": {"trainer.max_epochs": 2}}
    first = study(grid={"model.learning_rate": [0.1]}, **content)
    second = study(grid={"model.learning_rate": [0.1, 0.01]}, **content)
    pd.testing.assert_frame_equal(second[:2], first)  # with the seconds that scoring took
    means = second.groupby("variant", sort=False)["val_loss"].mean()
    assert list(pd.read_csv("study/summary.csv")["val_loss"]) == pytest.approx(list(means))
    page = Path("study/report.html").read_text()
    assert "96 training, 24 validation, 30 test" in page and "rmsprop" in page


def test_a_changed_study_says_so_and_can_be_copied():
    assert "what this study varies" in refusal("study", "--config", "disc_init", "--model.init_scale", 0.5)
    flags = ["--seeds", 1, "--trainer.max_epochs", 2]
    out = tercet("study", "--config", "cancer_init", *flags, "--model.activation", "tanh", "--run_dir", "tanh").out
    assert "reference" not in out and "--model.activation tanh." in Path("tanh/report.html").read_text()
    Path("mine.yaml").write_text(tercet("study", "--config", "cancer_init", "--print_config").out)
    assert "reference" in tercet("study", "--config", "mine.yaml", *flags, "--run_dir", "mine").out
    tercet("report", "mine", "--format", "png")
    assert Path("mine/figures/variants.png").read_bytes().startswith(b"\x89PNG")


def test_decoding_takes_a_checkpoint(trained):
    tercet("study", "--config", "decoding", "--ckpt_path", trained("seq2seq") / "best.ckpt", "--run_dir", "study")
    table = pd.read_csv("study/results.csv").set_index("variant")
    assert table["val_bleu"]["beam 2"] == pytest.approx(results(trained("seq2seq"))["val"]["bleu"]) and len(table) == 4


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("recipe: iris", "variants or a grid"),
        ("recipe: iris\nvariant: {}", "Did you mean variants?"),
        ("recipe: iris\ngrid: {model.hiden: [[3]]}", "hiden"),
        ("recipe: iris\nrank_by: test_accuracy", "validation"),
        ("recipe: iris\ngrid: {model.init_scale: [0.1, 1]}", "init_scale needs --model.init"),
        ("recipe: [", "not valid YAML"),
    ],
)
def test_a_bad_study_is_refused_before_any_work(content, cause):
    Path("study.yaml").write_text(content)
    assert cause in refusal("study", "--config", "study.yaml") and not Path("runs").exists()
