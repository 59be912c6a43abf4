"""Checkpoints: written whole or not at all, and read without running any of their content."""

import io
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch.plugins import CheckpointIO

from tercet.errors import UserError, require
from tercet.files import write
from tercet.models import Network
from tercet.models.base import FORMAT


@dataclass
class Checkpoint:
    path: Path
    content: dict[str, Any]

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        hint = f" Did you mean {path / 'best.ckpt'} or {path / 'last.ckpt'}?" if path.is_dir() else ""
        require(path.is_file(), f"There is no checkpoint file {path}.{hint}")
        try:
            with zipfile.ZipFile(path) as archive:
                require(not archive.testzip(), f"{path} is damaged: its checksums are wrong.")
            content = torch.load(path, map_location="cpu", weights_only=True)
        except (UserError, PermissionError):
            raise
        except Exception as error:  # a foreign file can fail in any way
            raise UserError(f"{path} is not a tercet checkpoint, or is cut short or damaged.") from error
        header = content.get("tercet") if isinstance(content, dict) else None
        version = header.get("format") if isinstance(header, dict) else None
        require(isinstance(version, int), f"{path} is not a tercet checkpoint.")
        require(version == FORMAT, f"{path} has format {version}, and this tercet reads {FORMAT}: upgrade tercet.")
        return cls(path, content)

    @property
    def run(self) -> dict[str, Any]:
        """What `Recorder` saved."""
        run = self.content.get("callbacks", {}).get("run")
        require(run, f"{self.path} was not written by `tercet fit`, so it can only predict.")
        return run

    @property
    def data_state(self) -> dict[str, Any]:
        return self.content[self.content["tercet"]["datamodule"]]

    def load_weights(self, model: Network) -> None:
        require(self.content["global_step"], f"{self.path} was saved before any training. Resume it with `tercet fit`.")
        model.on_load_checkpoint(self.content)
        model.load_state_dict(self.content["state_dict"])

    def model(self) -> Network:
        name = self.content["tercet"]["model"]
        module, _, attribute = name.rpartition(".")
        model_class = vars(sys.modules[module]).get(attribute) if module in sys.modules else None
        if not (isinstance(model_class, type) and issubclass(model_class, Network)):
            raise UserError(
                f"{self.path} needs the class {name}, and a checkpoint is never allowed to import code.\n"
                "If you trust it, add --config with the YAML that names the class (in Python: import it first)."
            )
        model = model_class(**self.content["hyper_parameters"])
        self.load_weights(model)
        return model.eval()


class SafeCheckpointIO(CheckpointIO):
    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        """`storage_options` lists other paths that get the same bytes, before `path` does."""
        content = io.BytesIO()
        torch.save(checkpoint, content)
        for target in [*(storage_options or []), path]:
            write(Path(target), content.getvalue())

    def load_checkpoint(self, path: Any, map_location: Any = None, weights_only: bool | None = None) -> dict[str, Any]:
        return Checkpoint.read(Path(path)).content

    def remove_checkpoint(self, path: Any) -> None:
        Path(path).unlink(missing_ok=True)
