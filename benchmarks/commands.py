"""Every command as a whole process, on small inputs and on larger ones; and a fit beside a busy core."""

import argparse
import subprocess
import sys

import numpy as np
import pandas as pd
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


def make_images(count, folder):
    """MNIST's digits as PNG files, dark on light and twice the size."""
    from PIL import Image

    from tercet.datamodules import MNIST

    examples = MNIST().read()
    for number, (pixels, digit) in enumerate(zip(examples.inputs[:count], examples.targets)):
        (folder / digit).mkdir(parents=True, exist_ok=True)
        Image.fromarray(255 - pixels[0]).resize((56, 56)).save(folder / digit / f"{number}.png")
    return {}


def make_pairs(count, path):
    """Tatoeba's pairs, from French to English."""
    from tercet.datamodules import Tatoeba

    examples = Tatoeba().read()
    pairs = pd.DataFrame({"French": examples.targets, "English": examples.inputs}).sample(count, random_state=0)
    pairs.to_csv(path, index=False)
    return {}


def row(name, measured):
    return {"command": name, "seconds": measured["seconds"], "megabytes": measured["megabytes"]}


def time_commands(recipe, make, size, *flags):
    data, folder = scratch(f"{recipe}{size}{'' if recipe == 'images' else '.csv'}"), scratch(f"run-{recipe}{size}")
    alone(make, size, data)  # a child's peak memory would start from this process's
    checkpoint = folder / "best.ckpt"
    commands = {
        "fit": ["--config", recipe, "--data.path", data, "--run_dir", folder, *flags],
        "test": ["--ckpt_path", checkpoint],
        "predict": ["--ckpt_path", checkpoint, "--input", data, "--output", scratch("out.csv")],
        "report": [folder],
    }
    if recipe == "table":
        commands["split"] = [data, *flags, "--output", scratch(f"split{size}")]
        commands["compare"] = [folder, folder, "--output", scratch("compare.html")]
    timings = [row(command, tercet(command, *args)) for command, args in commands.items()]
    if recipe == "table":
        program = f"import tercet; tercet.load({str(checkpoint)!r}).predict({str(data)!r})"
        timings.append(row("tercet.load(...).predict", process(sys.executable, "-c", program)))
    show(f"{recipe}, {size:,} examples", timings)


def time_study(seeds):
    flags = ["--config", "cancer_init", "--seeds", seeds, "--run_dir", scratch(f"study{seeds}")]
    return row(f"study, {seeds} seeds", tercet("study", *flags))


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
    parser.add_argument("parts", nargs="*", default=["start", "table", "images", "pairs", "study", "busy"])
    parts = parser.parse_args().parts
    if "start" in parts:
        timings = [row(command, tercet(command)) for command in ("--help", "list", "verify")]
        show("Start-up", [row("import lightning", process(sys.executable, "-c", "import lightning")), *timings])
    for size in (1000, 100_000, 1_000_000) if "table" in parts else ():
        time_commands("table", make_table, size, "--data.target=label")
    for size in (2000, 20_000) if "images" in parts else ():
        time_commands("images", make_images, size)
    for size in (2000, 20_000) if "pairs" in parts else ():
        time_commands("pairs", make_pairs, size, "--trainer.max_epochs=2")
    if "study" in parts:
        show("Three variants", [time_study(30), time_study(300)])
    if "busy" in parts:
        time_busy_core()


if __name__ == "__main__":
    main()
