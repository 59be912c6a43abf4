"""The run folder."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from filelock import FileLock, Timeout

from tercet.errors import UserError, require
from tercet.files import write


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config, self.metrics = path / "config.yaml", path / "metrics.csv"
        self.best, self.last = path / "best.ckpt", path / "last.ckpt"
        self.results, self.details = path / "results.json", path / "details.json"
        self.sample_gradients = path / "sample_gradients.csv"

    @classmethod
    def fresh(cls, name: str) -> "RunFolder":
        """The first free one of runs/NAME-1, runs/NAME-2 and so on. Only one process can create each."""
        Path("runs").mkdir(exist_ok=True)
        for number in count(1):
            try:
                (path := Path("runs", f"{name}-{number}")).mkdir()
                break
            except FileExistsError:
                continue
        return cls(path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes out. The system lifts the lock however this one ends."""
        require(not self.path.is_file(), f"{self.path} is a file, but a folder is needed.")
        lock = FileLock(self.path / ".lock", timeout=0)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise UserError(
                f"Another process is using {self.path}. Wait for it, or choose another --run_dir."
            ) from None
        except OSError as error:
            raise UserError(f"Cannot write to {self.path}: {error.strerror}.") from error
        try:
            yield
        finally:
            lock.release()

    def is_empty(self, but_for: tuple[str, ...] = ()) -> bool:
        return all(entry.name.startswith(".") or entry.name in but_for for entry in self.path.iterdir())

    def read_history(self) -> pd.DataFrame:
        """metrics.csv, with epochs counted from 1, as people count them."""
        history = pd.read_csv(self.metrics)
        return history.assign(epoch=history["epoch"] + 1)

    def write_config(self, settings: dict[str, Any], run_id: str) -> None:
        write(self.config, f"# run {run_id}\n{as_yaml(settings)}")

    def belongs_to(self, run_id: str) -> bool:
        """Either file can have been edited or deleted, and files of these names can be someone else's."""
        return any(
            path.is_file() and run_id.encode() in path.read_bytes()[:100] for path in (self.config, self.results)
        )

    def read_config(self) -> dict[str, Any]:
        require(self.config.is_file(), f"{self.path} is not a run folder: it has no config.yaml.")
        return yaml.safe_load(self.config.read_text(encoding="utf-8"))


def as_yaml(settings: dict[str, Any]) -> str:
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)


def read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def write_json(path: Path, content: Any, indent: int | None = None) -> None:
    write(path, json.dumps(content, indent=indent, ensure_ascii=False) + "\n")
