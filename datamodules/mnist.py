"""MNIST: 70,000 handwritten digits, by LeCun, Cortes and Burges."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from tercet.datamodules.base import Examples, consecutive
from tercet.datamodules.downloads import data_folder
from tercet.datamodules.image_encoder import ImageEncoder
from tercet.datamodules.images import ImageData
from tercet.datamodules.readers.pictures import Pixels, read_labelled_idx
from tercet.datamodules.splits import Rows
from tercet.errors import UserError, require
from tercet.files import write
from tercet.spec import Spec

FILES = [f"{split}-{part}-ubyte" for split in ("train", "t10k") for part in ("images-idx3", "labels-idx1")]


class MNIST(ImageData):
    """Handwritten digits. Validation images come from the 60,000 for training."""

    def __init__(self, val_fraction: float = 1 / 14, scatter: int = 0, permute: bool = False, **kwargs: Any) -> None:
        """
        Args:
            val_fraction: Share of all 70,000 images that picks the best epoch. The default is 5,000.
            scatter: Move every digit, in every split, once and at random by up to this many pixels.
            permute: Shuffle the pixels of every image in one fixed way.
        """
        super().__init__(val_fraction=val_fraction, **kwargs)
        require(0 <= scatter <= 14, f"scatter must be from 0 to 14 pixels, not {scatter}.")
        self.scatter, self.permute = scatter, permute

    def prepare_data(self) -> None:
        folder = data_folder() / "MNIST" / "raw"
        if all((folder / name).exists() for name in FILES):
            return
        from torchvision import datasets

        with TemporaryDirectory() as scratch, redirect_stdout(sys.stderr if sys.stderr.isatty() else None):
            try:
                datasets.MNIST(scratch, download=True)  # it checks the checksums
            except (RuntimeError, OSError) as error:
                raise UserError(
                    f"MNIST could not be downloaded.\nPut {', '.join(FILES)} (unpacked from the .gz files "
                    f"at {datasets.MNIST.mirrors[0]}) in {folder}"
                ) from error
            for name in FILES:
                write(folder / name, Path(scratch, "MNIST", "raw", name).read_bytes())

    def read(self) -> Examples:
        self.prepare_data()
        train, test = (read_labelled_idx(data_folder() / "MNIST" / "raw" / name) for name in FILES[::2])
        images, digits = np.concatenate([train[0], test[0]]), np.concatenate([train[1], test[1]])
        images = scattered(images, self.scatter) if self.scatter else images
        return Examples(
            images[:, None],
            pd.Series(pd.array(list("0123456789"), str).take(digits)),
            consecutive({"train": train[1], "test": test[1]}),
        )

    def fit(self, rows: Rows) -> tuple[ImageEncoder, Spec]:
        encoder, spec = super().fit(rows)
        encoder.digits = True
        encoder.permutation = np.random.default_rng(0).permutation(28 * 28).tolist() if self.permute else None
        return encoder, spec


def scattered(images: Pixels, most: int) -> Pixels:  # (N, H, W)
    padded = np.pad(images, [(0, 0), (most, most), (most, most)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, images.shape[1:], axis=(1, 2))
    top, left = np.random.default_rng(0).integers(0, 2 * most + 1, (2, len(images)))
    return windows[np.arange(len(images)), top, left]
