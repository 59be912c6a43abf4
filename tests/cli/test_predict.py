import csv
import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sacrebleu
from PIL import Image
from sklearn import metrics

import tercet as library
from tercet.datamodules import Pairs
from tests import samples
from tests.helpers import refusal, results, tercet


@pytest.fixture
def predict(trained):
    def run(table, **options):
        table.to_csv("new.csv", index=False, **options)
        return tercet("predict", "--ckpt_path", trained("mlp") / "best.ckpt", "--input", "new.csv").table()

    return run


def test_a_checkpoint_is_all_that_it_takes(network, trained, inputs):
    shutil.copy(trained(network) / "best.ckpt", "alone.ckpt")
    printed = tercet("predict", "--ckpt_path", "alone.ckpt", "--input", inputs).out
    tercet("predict", "--ckpt_path", "alone.ckpt", "--input", inputs, "--output", "out.txt")
    assert Path("out.txt").read_text() == printed
    model = library.load("alone.ckpt")
    if network == "seq2seq":
        assert model.predict(inputs.read_text().splitlines()) == printed.splitlines()
    else:
        given = pd.read_csv(inputs) if network == "mlp" else inputs
        pd.testing.assert_frame_equal(model.predict(given), pd.read_csv(io.StringIO(printed)))


def test_scores_are_scikit_learns_on_the_rows_that_split_writes(home, trained):
    shutil.copytree(trained("mlp"), "run")
    tercet("test", "--ckpt_path", "run/best.ckpt")
    tercet("split", home / "customers.csv", "--target", "Churn", "--output", "splits")
    actual = pd.read_csv("splits/test.csv")["Churn"]
    predicted = tercet("predict", "--ckpt_path", "run/best.ckpt", "--input", "splits/test.csv").table()
    scores = results("run")["test"]
    assert scores["confusion"] == metrics.confusion_matrix(actual, predicted["prediction"]).tolist()
    assert scores["f1"] == pytest.approx(metrics.f1_score(actual, predicted["prediction"], pos_label="Yes"))
    assert scores["loss"] == pytest.approx(metrics.log_loss(actual, predicted["probability_Yes"]), abs=1e-5)
    assert scores["auc"] == pytest.approx(metrics.roc_auc_score(actual, predicted["probability_Yes"]))
    assert list(scores["reliance"])[:2] == ["Months", "Plan"]  # the two that churn was made from
    assert scores["intervals"]["accuracy"][0] < scores["accuracy"] < scores["intervals"]["accuracy"][1]
    assert all(one["accuracy"] > 0.8 for one in scores["baselines"].values()) and len(scores["baselines"]) == 3
    assert "exists" in refusal("split", home / "customers.csv", "--target", "Churn", "--output", "splits")


def test_columns_are_matched_by_name_and_rows_stand_alone(predict):
    table = samples.customers(700, seed=1)
    expected = predict(table)
    assert list(expected) == ["CustomerID", "prediction", "probability_No", "probability_Yes"]
    other = table.drop(columns=["Churn", "Country"]).assign(Notes="x").iloc[:, ::-1].rename(columns=str.upper)
    pd.testing.assert_frame_equal(predict(other, sep=";", decimal=","), expected)
    for rows in ([613], [5, 3, 5]):
        pd.testing.assert_frame_equal(
            predict(table.iloc[rows]), expected.iloc[rows].reset_index(drop=True), check_exact=True
        )


def test_unseen_and_missing_values_are_fine_but_a_missing_column_is_not(predict, trained):
    table = samples.customers(3).assign(Plan=["Gold", None, "?"], Months=[None, "n/a", 1e30], Joined=None)
    assert np.allclose(predict(table).filter(like="probability").sum(axis=1), 1)
    table.drop(columns="Plan").to_csv("new.csv", index=False)
    Path("out.csv").write_text("earlier work")
    command = ["predict", "--ckpt_path", trained("mlp") / "best.ckpt", "--input", "new.csv", "--output"]
    assert "no column 'Plan'" in refusal(*command, "out.csv")
    assert Path("out.csv").read_text() == "earlier work"
    assert "would replace" in refusal(*command, "new.csv")


def test_another_export_gives_the_same_scores(recipes):
    table = samples.customers().assign(
        Term=["one-year", "two-year"] * 200, Zip=["01234", "75001"] * 200, Help=["Yes", "No", "No line", "No"] * 100
    )
    table.assign(Senior=[0, 1] * 200).to_csv("table.csv", index=False)
    tercet("fit", *recipes["mlp"], "--data.path", "table.csv", "--run_dir", "run")
    days = (pd.to_datetime(table["Joined"]) - pd.Timestamp("1899-12-30")).dt.days
    other = table.assign(Term=["One year", "two_year"] * 200, Zip=[1234, 75001] * 200, Joined=days)
    other = other.assign(Help=["Y", "N", "No line", "N"] * 100, Senior=["No", "Yes"] * 200)
    model = library.load("run/best.ckpt")
    pd.testing.assert_frame_equal(model.predict(other), model.predict("table.csv"))


def test_columns_unlike_those_of_training_are_named(trained):
    command = ["predict", "--ckpt_path", trained("mlp") / "best.ckpt", "--input", "new.csv", "--keep", "months"]
    table = samples.customers(50, seed=1)
    table.to_csv("new.csv", index=False)
    usual = tercet(*command)
    assert not usual.err and list(usual.table()["Months"]) == list(table["Months"])
    table.assign(Plan="Gold", Months=table["Months"] * 30, Paperless=None).to_csv("new.csv", index=False)
    assert [line.split("'")[1] for line in tercet(*command).err.splitlines()] == ["Plan", "Months", "Paperless"]


def test_a_spreadsheets_column_is_translated(trained):
    checkpoint, sentences = trained("seq2seq") / "best.ckpt", list(samples.pairs()["source"][:6])
    table = pd.DataFrame({"№": range(1, 7), "Фраза": sentences})
    table.to_csv("new.csv", index=False)
    table.to_excel("new.xlsx", index=False)
    for name in ("new.csv", "new.xlsx"):
        written = tercet("predict", "--ckpt_path", checkpoint, "--input", name).table()
        pd.testing.assert_frame_equal(written, table.assign(prediction=library.load(checkpoint).predict(sentences)))
    Path("new.csv").write_text("en,Finish\nen,The cat\nen,A cake\n")
    out = tercet("predict", "--ckpt_path", checkpoint, "--input", "new.csv", "--data.header", "false").out
    assert [row[2] for row in csv.reader(out.splitlines())] == library.load(checkpoint).predict(
        ["Finish", "The cat", "A cake"]
    )


def test_text_stays_text_in_a_spreadsheet(predict):
    ids = ["=1+1", "@SUM(A1)", "-2+3", "+cmd|x", "-5", "007", 'a,"b"']
    assert (
        list(predict(samples.customers(7).assign(CustomerID=ids))["CustomerID"])
        == [f"'{id}" for id in ids[:4]] + ids[4:]
    )


def test_a_table_in_many_chunks(predict, monkeypatch):
    table = samples.customers(5000, seed=2)
    expected = predict(table)
    monkeypatch.setattr("tercet.datamodules.readers.grid.CHUNK_ROWS", 2048)
    pd.testing.assert_frame_equal(predict(table), expected)


def test_images_of_any_kind_are_named_in_the_output(trained):
    picture = samples.shape("line", np.random.default_rng(5))
    Path("new").mkdir()
    picture.save("new/plain.png")
    picture.convert("RGBA").save("new/with alpha.PNG")
    exif = Image.Exif()
    exif[0x0112] = 6  # to be shown turned clockwise
    picture.transpose(Image.Transpose.ROTATE_90).save("new/turned.png", exif=exif)
    Path("new/.DS_Store").write_bytes(b"\0")
    Path("new/._plain.png").write_bytes(b"\0")
    command = ["predict", "--ckpt_path", trained("lenet") / "best.ckpt", "--input", "new"]
    table = tercet(*command).table()
    assert list(table["file"]) == ["new/plain.png", "new/turned.png", "new/with alpha.PNG"]
    assert np.ptp(table["probability_line"]) < 1e-5
    given = library.load(trained("lenet") / "best.ckpt").predict(
        [picture, np.asarray(picture), np.asarray(picture) / 255]
    )
    assert np.allclose(given["probability_line"], table["probability_line"], atol=1e-5)
    Path("new/broken.jpg").write_bytes(b"no picture")
    assert "broken.jpg" in refusal(*command)


def test_odd_lines_never_shift_the_output(trained):
    lines = [
        "He sees a cake.",
        "",
        "  ",
        "猫 🐈 \u2028 \x0b \r x",
        "She wants the key. " * 300,
        "x" * 3000,
        "He sees a cake.",
    ]
    command = ["predict", "--ckpt_path", trained("seq2seq") / "best.ckpt", "--input", "-"]
    out = tercet(*command, stdin="\n".join(lines).encode() + b"\n\xff\xfe\n").out.split("\n")
    assert len(out) == len(lines) + 2 and out[0] == out[6] != "" and out[1] == out[2] == ""


def test_n_best_is_ranked(trained):
    command = ["predict", "--ckpt_path", trained("seq2seq") / "best.ckpt", "--input", "-", "--beam_size", 4]
    rows = list(
        csv.reader(
            tercet(*command, "--n_best", 3, stdin=b"He sees a cake.\nHe draws.").out.splitlines(), delimiter="\t"
        )
    )
    assert [row[0] for row in rows] == list("111222")
    assert float(rows[0][1]) >= float(rows[1][1]) >= float(rows[2][1])
    assert rows[0][2] + "\n" == tercet(*command, stdin=b"He sees a cake.").out


def test_translation_scores_are_sacrebleus_against_all_references(recipes):
    pairs = samples.pairs()
    pairs = pd.concat([pairs, pairs[::2].assign(target=pairs["target"].str.replace(" ", " bien ", n=1))])
    pairs.to_csv("pairs.csv", index=False)
    tercet("fit", *recipes["seq2seq"], "--data.path", "pairs.csv", "--data.test_fraction", 0.2, "--run_dir", "run")
    tercet("test", "--ckpt_path", "run/best.ckpt", "--model.beam_size", 3)
    data = Pairs("pairs.csv", test_fraction=0.2)
    data.setup()
    references = pairs.iloc[data.splits["test"]].groupby("source")["target"].agg(list)
    ours = library.load("run/best.ckpt").predict(list(references.index), beam_size=3)
    streams, scores = list(zip(*([*own, None][:2] for own in references))), results("run")["test"]
    assert scores["support"] == len(references) and scores["bleu"] > 5
    assert scores["bleu"] == pytest.approx(sacrebleu.corpus_bleu(ours, streams).score)
    assert scores["chrf"] == pytest.approx(sacrebleu.corpus_chrf(ours, streams).score)
