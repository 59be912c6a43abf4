"""Every command as a whole process, on a small table and on larger ones; and a fit beside a busy core."""

import argparse
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import alone, fit, process, scratch, show, tercet


def make_table(rows, path):
    """45 numbers, five categories and a noisy label."""
    rng = np.random.default_rng(rows)
    numbers, codes = rng.normal(size=(45, rows)).round(4), rng.integers(0, 12, (5, rows))
    signal = numbers[0] * numbers[1] + np.sin(3 * numbers[2]) + codes[0] % 2 + rng.normal(0, 0.3, rows)
    columns = {f"x{i}": column for i, column in enumerate(numbers)}
    columns |= {f"c{i}": np.array(list("abcdefghijkl"))[column] for i, column in enumerate(codes)}
    pyarrow.csv.write_csv(pa.table(columns | {"label": np.where(signal > 0.5, "yes", "no")}), path)
    return {}


def row(name, measured):
    return {"command": name, "seconds": measured["seconds"], "megabytes": measured["megabytes"]}


def time_table(rows):
    table, folder = scratch(f"{rows}.csv"), scratch(f"run{rows}")
    alone(make_table, rows, table)  # a child's peak memory would start from this process's
    commands = {
        "fit": ["--config", "table", "--data.path", table, "--data.target", "label", "--run_dir", folder],
        "test": ["--ckpt_path", folder / "best.ckpt"],
        "predict": ["--ckpt_path", folder / "best.ckpt", "--input", table, "--output", scratch("out.csv")],
        "split": [table, "--target", "label", "--output", scratch(f"split{rows}")],
        "report": [folder],
        "compare": [folder, folder, "--output", scratch("compare.html")],
    }
    timings = [row(command, tercet(command, *args)) for command, args in commands.items()]
    program = (
        f"import tercet, pandas; tercet.load({str(folder / 'best.ckpt')!r}).predict(pandas.read_csv({str(table)!r}))"
    )
    show(
        f"{rows:,} rows of 50 columns",
        [*timings, row("tercet.load(...).predict", process(sys.executable, "-c", program))],
    )


def time_busy_core():
    flags = ["--trainer.max_epochs=5"]
    idle = fit("idle", "mnist_lenet", *flags, test=False)["fit_seconds"]
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as rival:
        try:
            busy = fit("busy", "mnist_lenet", *flags, test=False)["fit_seconds"]
        finally:
            rival.kill()
    show("Five epochs of mnist_lenet", [{"idle s": idle, "one core busy s": busy, "ratio": busy / idle}])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[1000, 100_000, 1_000_000])
    timings = [row(command, tercet(command)) for command in ("--help", "list", "verify")]
    show("Start-up", [row("import lightning", process(sys.executable, "-c", "import lightning")), *timings])
    for rows in parser.parse_args().rows:
        time_table(rows)
    time_busy_core()


if __name__ == "__main__":
    main()
