"""Running each side in a process of its own, one at a time, and showing what was measured."""

import json
import logging
import multiprocessing
import os
import resource
import subprocess
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from tabulate import tabulate

SCRATCH = TemporaryDirectory(prefix="tercet-benchmark-")
MEGABYTE = 1024**2 if sys.platform == "darwin" else 1024  # in the unit of ru_maxrss


def scratch(name):
    return Path(SCRATCH.name, name)


def process(*command, **options):
    """Wall seconds, peak megabytes and output of a whole process."""
    with TemporaryFile() as output:
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, **options)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        text = output.read().decode()
    if status:
        sys.exit(f"{command} failed:\n{text[-3000:]}")
    return {"seconds": seconds, "megabytes": usage.ru_maxrss / MEGABYTE, "output": text}


def tercet(*args):
    return process(sys.executable, "-m", "tercet", *args)


def fit(name, recipe, *flags, test=True):
    """The run's results.json, with its folder and peak memory. `fit_seconds` includes reading the data."""
    folder = scratch(name)
    measured = tercet("fit", "--config", recipe, "--run_dir", folder, "--trainer.accelerator", "cpu", *flags)
    if test:
        tercet("test", "--ckpt_path", folder / "best.ckpt", "--trainer.accelerator", "cpu")
    return json.loads((folder / "results.json").read_text()) | measured | {"folder": folder}


def quietly(function, *args):
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    return function(*args) | {"megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MEGABYTE}


def alone(function, *args):
    """Call a peer in a new process. It times itself, so that imports count on neither side."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(quietly, function, *args).result()


def show(title, rows):
    print(f"\n{title}\n{tabulate(rows, 'keys', floatfmt='.4g')}", flush=True)
