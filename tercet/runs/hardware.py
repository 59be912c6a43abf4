"""Fitting a run to the machine."""

import ctypes
import os
import platform

import psutil
import torch

from tercet.errors import require

MOST_THREADS = 8  # networks this small gain nothing from more


def idle_cores() -> int:
    """Threads wait for each other, so one that must share its core slows them all several times over."""
    from joblib import cpu_count

    load = psutil.cpu_percent(interval=0.15, percpu=True)
    ours = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(len(load))
    idle = sum(1 - load[core] / 100 for core in ours if core < len(load))
    return max(1, min(int(idle + 0.4), cpu_count(only_physical_cores=True), MOST_THREADS))


def use_threads(threads: int | None, processes: int = 1) -> int:
    """Use `threads` if given, else what OMP_NUM_THREADS says, else this process's share of the idle cores."""
    require(threads is None or threads > 0, f"threads must be at least 1, not {threads}.")
    from_environment = os.environ.get("OMP_NUM_THREADS", "")
    threads = threads or (int(from_environment) if from_environment.isdigit() else 0) or idle_cores() // processes or 1
    torch.set_num_threads(threads)
    if processes > 1:
        os.environ["OMP_NUM_THREADS"] = str(threads)  # for the processes that Lightning starts
    return threads


def tune_process() -> None:
    torch.set_flush_denormal(True)  # vanishing gradients would make the CPU crawl
    os.environ.setdefault("LRU_CACHE_CAPACITY", "1")  # PyTorch's cache of bfloat16 kernels only repeats oneDNN's
    if platform.libc_ver()[0] == "glibc":
        # Each step frees its tensors and asks for the same again. Keep that memory, or the kernel must clear it anew.
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 256 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def has_gpu() -> bool:
    return torch.cuda.is_available()


def resolve_accelerator(name: str) -> str:
    """Lightning's name for the device. Its "auto" would also take Apple's GPU, which lacks float64."""
    require(name in ("auto", "cpu", "gpu", "cuda"), f"The accelerator must be cpu, gpu or auto, not {name!r}.")
    require(name in ("auto", "cpu") or has_gpu(), "This machine has no CUDA GPU. Use --trainer.accelerator cpu.")
    return "cuda" if name != "cpu" and has_gpu() else "cpu"
