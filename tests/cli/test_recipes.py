"""The classic recipes on their real data."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw, ImageOps

import tercet as library
from tercet.datamodules import Multi30k, Tatoeba
from tercet.datamodules.readers.pictures import read_labelled_idx
from tests.helpers import dataset, history, results, tercet


@pytest.mark.parametrize(
    ("recipe", "least"), [("breast_cancer", 0.93), ("breast_cancer_softmax", 0.93), ("disc_shallow", 0.97)]
)
def test_small_recipes_learn(recipe, least):
    tercet("fit", "--config", recipe, "--run_dir", "run")
    tercet("test", "--ckpt_path", "run/best.ckpt")
    scores = results("run")["test"]
    assert scores["accuracy"] >= least and scores["positive"] in ("malignant", "1")


def test_mini_translation_memorises():
    assert "memorisation" in tercet("fit", "--config", "mini_translation", "--run_dir", "run").out
    assert history("run")["train_loss"].iloc[-1] < 0.001
    for width in (1, 5):
        command = ["predict", "--ckpt_path", "run/best.ckpt", "--input", "-", "--beam_size", width]
        assert tercet(*command, stdin=b"i am cold\nthey play soccer\n").out == "j'ai froid\nils jouent au foot\n"


def test_mnist_from_training_to_pictures_on_paper(tmp_path):
    images, digits = read_labelled_idx(dataset("MNIST", "raw", "t10k-images-idx3-ubyte"))
    tercet("fit", "--config", "mnist_lenet_fast", "--run_dir", "run")
    tercet("test", "--ckpt_path", "run/best.ckpt")
    assert results("run")["test"]["accuracy"] > 0.985
    model = library.load("run/best.ckpt")
    assert (model.predict(images)["prediction"].astype(int) == digits).mean() == results("run")["test"]["accuracy"]

    (tmp_path / "scans").mkdir()
    for index, image in enumerate(images[:60]):
        paper = Image.new("L", (500, 350), 255)
        paper.paste(ImageOps.invert(Image.fromarray(image)).resize((56 + 3 * index,) * 2), (4 * index, 100 - index))
        shaded = np.asarray(paper) * np.linspace(0.65, 0.95, 500)
        Image.fromarray(shaded.astype(np.uint8)).convert("RGB").save(f"scans/{index:02}.jpg")
    read = tercet("predict", "--ckpt_path", "run/best.ckpt", "--input", "scans").table()["prediction"]
    assert (read == digits[:60]).mean() > 0.95
    pen = Image.new("RGB", (900, 700), "white")
    ImageDraw.Draw(pen).line([(600, 100), (760, 100), (660, 380)], "navy", 4)
    assert model.predict(pen)["prediction"][0] == "7"


@pytest.mark.parametrize(("corpus", "folder"), [(Tatoeba, "tatoeba"), (Multi30k, "multi30k")])
def test_no_source_sentence_is_in_two_splits(corpus, folder):
    dataset(folder)
    data = corpus()
    data.examples = data.read()
    sources = pd.concat(
        {name: data.examples.inputs.iloc[rows].drop_duplicates() for name, rows in data.split().items()}
    )
    assert not sources.duplicated().any() and len(sources["test"]) >= 1000


@pytest.mark.parametrize(
    ("name", "target", "score", "least"),
    [
        ("wdbc.data", 1, "accuracy", 0.9),
        ("penguins.csv", "species", "accuracy", 0.9),
        ("credit.csv", "default", "accuracy", 0.65),
        ("wine-white.csv", -1, "accuracy", 0.45),
        ("phoneme.csv", -1, "accuracy", 0.75),
        ("telco-churn.csv", "Churn", "accuracy", 0.75),
        ("letter.csv", "letter", "accuracy", 0.7),
        ("adult.csv", -1, "accuracy", 0.83),
        ("concrete.csv", "strength", "r2", 0.6),
    ],
)
def test_real_tables_work_as_they_are(name, target, score, least):
    path = dataset("tables", name)
    tercet(
        "fit",
        "--config=table",
        f"--data.path={path}",
        f"--data.target={target}",
        "--trainer.max_epochs=3",
        "--run_dir=run",
    )
    assert results("run")["val"][score] > least
    rows = sum(1 for line in path.read_text().splitlines() if line.strip()) - isinstance(target, str)
    assert len(library.load("run/best.ckpt").predict(path)) == rows
