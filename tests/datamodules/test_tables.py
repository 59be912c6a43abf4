"""A table as people save it gives the tensors that the clean file gives, or a message that names the cause."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import tercet as library
from tercet.datamodules import Table
from tercet.errors import UserError
from tests import samples
from tests.helpers import results, tercet

TABLE = samples.customers(120)
DATES = pd.to_datetime(TABLE["Joined"])
CLEAN = TABLE.to_csv(index=False)


def load(content, name="table.csv", target="Churn", **options):
    if content is not None:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    data = Table(name, target, **options)
    data.setup()
    return data


def changed(**columns):
    return TABLE.assign(**{name.replace("_", " "): values for name, values in columns.items()}).to_csv(index=False)


SPELLINGS = {
    "semicolons and decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "pipes": TABLE.to_csv(index=False, sep="|"),
    "quoted tabs": TABLE.to_csv(index=False, sep="\t", quoting=1),
    "a stray quote among tabs": TABLE.to_csv(index=False, sep="\t")
    .replace("C-000003", '"C-3')
    .replace("C-000009", 'C-9"'),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "title": "Customers, 2026\nExported:,today\n\n" + CLEAN,
    "units": CLEAN.replace("\n", "\n,months,EUR,,,,,\n", 1),
    "empty rows and totals": CLEAN.replace("\nC-000005", "\n,,,\n \nC-000005") + "\nTotal,9,9,,,,,\n",
    "totals and notes": CLEAN + "Total,9,9,,,,,\n\n* without staff accounts\nSource: billing\n",
    "padding": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "letter case": CLEAN.replace("Churn", "CHURN").replace("Basic", "BASIC ", 3).replace("Yes\n", "yes\n", 2),
    "money": changed(Total_Spend=TABLE["Total Spend"].map("${:,.2f}".format)),
    "thousands points": TABLE.assign(
        **{"Total Spend": TABLE["Total Spend"].map(lambda spend: f"{spend:,.2f}".translate({44: ".", 46: ","}))}
    ).to_csv(index=False, sep=";"),
    "per cent": changed(Months=TABLE["Months"].map("{}00%".format)),
    "booleans": changed(Paperless=TABLE["Paperless"] == "Yes"),
    "day first": changed(Joined=DATES.dt.strftime("%d/%m/%Y")),
    "month first": changed(Joined=DATES.dt.strftime("%m/%d/%y")),
    "month names": changed(Joined=DATES.dt.strftime("%d %b %Y")),
    "rows with no label": CLEAN + "C-X,1,2.5,Basic,Yes,2020-01-01,FR,\nC-Y,1,2.5,Basic,Yes,2020-01-01,FR,?\n",
}


def assert_like_clean(data):
    clean = load(CLEAN, "clean.csv")
    assert data.spec == clean.spec
    torch.testing.assert_close(data.tensors, clean.tensors, rtol=0, atol=0)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings(spelling):
    assert_like_clean(load(SPELLINGS[spelling]))


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}])
@pytest.mark.parametrize("header", [True, False])
def test_a_target_by_position(header, options):
    assert_like_clean(load(TABLE.to_csv(index=False, header=header, **options), target=-1))


def test_parquet_and_excel():
    typed = TABLE.assign(Joined=DATES, Paperless=TABLE["Paperless"] == "Yes")
    typed.to_parquet("table.parquet")
    typed.to_excel("table.xlsx", index=False, startrow=2, startcol=1)
    Path("table.xlsx").rename("table.XLSX")
    for name in ("table.parquet", "table.XLSX"):
        assert_like_clean(load(None, name))


def test_columns_are_told_apart_and_flags_override():
    kinds = [column.kind for column in load(CLEAN).layout.columns]
    assert kinds == ["id", "number", "number", "category", "boolean", "date", "constant", "target"]
    data = load(CLEAN, categorical=["months"], drop="Plan", ids=[2])
    assert [column.kind for column in data.layout.columns][1:4] == ["category", "id", "dropped"]
    assert "none" in load(CLEAN).encoder.categories["Plan"]


@pytest.mark.parametrize(
    ("name", "first", "kind"), [("n", 1, "id"), ("account_no", 50_001, "id"), ("year", 1900, "number")]
)
def test_a_column_that_counts_the_rows_is_an_id(name, first, kind):
    table = samples.customers(6000).rename(columns={"CustomerID": name}).assign(**{name: range(first, first + 6000)})
    assert load(table.to_csv(index=False)).layout.columns[0].kind == kind


def test_phone_numbers_and_postcodes_are_not_quantities():
    table = changed(Phone=[f"07123 {45000 + row}" for row in range(120)], Post_code=["01234", "75001", "20095"] * 40)
    assert [column.kind for column in load(table).layout.columns][-2:] == ["id", "category"]


def test_a_column_that_only_leavers_have_is_left_out():
    has_left, is_long_standing = TABLE["Churn"] == "Yes", TABLE["Months"] > 30
    table = changed(Left=TABLE["Joined"].where(has_left), Why=TABLE["Plan"].where(has_left))
    assert_like_clean(load(table))
    assert load(table, dates="Left").layout.named("leak") == ["Why"]
    many = samples.customers(400).assign(Churn=np.arange(400) / 7, Plan=["Basic", "Gold"] * 188 + [""] * 24)
    assert not load(many.to_csv(index=False)).layout.named("leak")
    assert not load(changed(Upgraded=TABLE["Joined"].where(is_long_standing))).layout.named("leak")


def test_a_header_above_words_alone_is_found():
    words = TABLE[["Plan", "Paperless", "Churn"]]
    assert [
        len(load(words.to_csv(index=False, header=header), target=2).examples.targets) for header in (True, False)
    ] == [120, 120]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (CLEAN.partition("\n")[0], "no rows"),
        (bytes(range(256)) * 9, "not a text file"),
        (CLEAN.replace("Churn", "Churned"), "Did you mean Churned?"),
        (changed(Churn="Yes"), "a classifier needs two"),
        (changed(Joined=["01/02/2024", "03/04/2024"] * 60), "--data.day_first"),
        (changed(Total_Spend=["1,234", "987"] * 60), "--data.decimal"),
        (changed(Total_Spend=["1.234", "987"] * 60), "--data.decimal"),
        (changed(Churn=[*np.arange(119) / 7, "high"]), "row 120 of data has 'high'"),
        (TABLE[["CustomerID", "Country", "Churn"]].to_csv(index=False), "No column is left"),
    ],
    ids=range(10),
)
def test_bad_tables_name_the_cause(content, cause):
    with pytest.raises(UserError) as error:
        load(content)
    assert cause in str(error.value)


def test_a_table_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("tercet.datamodules.readers.table.MOST_CELLS", 500)
    with pytest.raises(UserError, match="500 cells"):
        load(CLEAN)


def test_a_test_file_may_be_spelt_differently():
    table = TABLE.drop(columns="Churn")
    table[:40].to_csv("test.csv", index=False, sep=";", decimal=",")
    data = load(table.to_csv(index=False), target="Total Spend", test_path="test.csv")
    assert data.examples.targets[data.splits["test"]].tolist() == TABLE["Total Spend"][:40].tolist()


def test_regression_with_gaps_and_a_many_valued_category():
    rng = np.random.default_rng(0)
    town, size = rng.integers(150, size=3000), rng.uniform(20, 200, 3000)
    price = 1e6 + 2000 * size + 1e5 * rng.normal(size=150)[town]
    table = pd.DataFrame(
        {"town": [f"t{one}" for one in town], "size": np.where(rng.random(3000) < 0.02, np.nan, size), "price": price}
    )
    table.to_csv("houses.csv", index=False)
    tercet(
        "fit",
        "--config=table",
        "--data.path=houses.csv",
        "--data.target=price",
        "--trainer.max_epochs=8",
        "--run_dir=run",
    )
    tercet("test", "--ckpt_path", "run/best.ckpt")
    assert results("run")["test"]["r2"] > 0.9 and results("run")["test"]["baselines"]["linear model"]["r2"] > 0.8
    assert np.median(np.abs(library.load("run/best.ckpt").predict(table)["prediction"] - price)) < 3e4
