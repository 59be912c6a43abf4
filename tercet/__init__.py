"""An MLP for tables, LeNet-5 for images and a GRU encoder-decoder for translation."""

from os import PathLike
from typing import TYPE_CHECKING

from tercet.errors import UserError
from tercet.importing import import_quickly

if TYPE_CHECKING:
    from tercet.predict import Predictor

__all__ = ["UserError", "load"]


def load(checkpoint: str | PathLike[str], device: str = "cpu") -> "Predictor":
    """Open a checkpoint. The result's `predict` takes a DataFrame, images or sentences."""
    return import_quickly("tercet.predict").load_predictor(checkpoint, device)
