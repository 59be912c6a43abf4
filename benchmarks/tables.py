"""Six real tables with no tuning: tercet, RealMLP-TD and HistGradientBoosting on the same 85/15 splits.

The tables are read from $TERCET_DATA/tables; docs/benchmarks.md says where they come from.
"""

import argparse
import time
from statistics import geometric_mean

import pandas as pd

from benchmarks.harness import alone, fit, scratch, show

TARGETS = {"credit": "default", "phoneme": 5, "telco-churn": "Churn", "wine-white": 11, "letter": "letter", "adult": 14}


def split(name, seed):
    from sklearn.model_selection import train_test_split

    from tercet.datamodules.downloads import data_folder

    header = 0 if isinstance(TARGETS[name], str) else None
    table = pd.read_csv(data_folder() / "tables" / f"{name}.csv", header=header, skipinitialspace=True)
    return train_test_split(table, test_size=0.15, stratify=table[TARGETS[name]].astype(str), random_state=seed)


def run_tercet(name, seed):
    paths = scratch("train.csv"), scratch("test.csv")
    for part, path in zip(split(name, seed), paths):
        part.to_csv(path, index=False, header=isinstance(TARGETS[name], str))
    flags = [f"--data.path={paths[0]}", f"--data.test_path={paths[1]}", f"--data.target={TARGETS[name]}"]
    run = fit(f"{name}{seed}", "table", *flags, f"--seed_everything={seed}")
    return {"error %": 100 * run["test"]["error_rate"], "seconds": run["fit_seconds"], "megabytes": run["megabytes"]}


def run_peer(peer, name, seed):
    from pytabkit import RealMLP_TD_Classifier
    from sklearn.ensemble import HistGradientBoostingClassifier

    train, test = split(name, seed)
    table = pd.concat([train, test]).drop(columns="customerID", errors="ignore")
    labels = table.pop(TARGETS[name]).astype(str).to_numpy()
    table = table.fillna(table[: len(train)].median(numeric_only=True)).rename(columns=str)
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    model = RealMLP_TD_Classifier(device="cpu") if peer == "RealMLP-TD" else HistGradientBoostingClassifier()
    start = time.perf_counter()
    model.set_params(random_state=seed).fit(table[: len(train)], labels[: len(train)])
    seconds = time.perf_counter() - start
    return {"error %": 100 * (model.predict(table[len(train) :]) != labels[len(train) :]).mean(), "seconds": seconds}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["tercet", "RealMLP-TD", "HistGradientBoosting"])
    parser.add_argument("--splits", type=int, default=2)
    options = parser.parse_args()
    models = options.models
    runs = pd.DataFrame(
        {
            "table": name,
            "model": model,
            **(run_tercet(name, seed) if model == "tercet" else alone(run_peer, model, name, seed)),
        }
        for name in TARGETS
        for seed in range(options.splits)
        for model in models
    )
    for measure, overall in (("error %", geometric_mean), ("seconds", sum), ("megabytes", max)):
        means = runs.pivot_table(measure, "table", "model", sort=False)
        means.loc[overall.__name__] = means.apply(overall)
        means.loc[f"over {models[0]}'s"] = means.iloc[-1] / means.iloc[-1][models[0]]
        show(f"{measure}, mean of {options.splits} splits", means)


if __name__ == "__main__":
    main()
