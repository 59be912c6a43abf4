"""Images: the family, and a user's own folder or IDX files."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from PIL import Image
from torch import Tensor

from tercet.datamodules.augmentation import distort, stretch_contrast
from tercet.datamodules.base import DataModule, Examples, consecutive
from tercet.datamodules.image_encoder import ImageEncoder, resized
from tercet.datamodules.readers.pictures import (
    Pixels,
    find_pictures,
    is_hidden,
    is_idx,
    open_picture,
    read_labelled_idx,
)
from tercet.datamodules.splits import Rows
from tercet.datamodules.targets import describe_targets
from tercet.errors import listing, require
from tercet.spec import Batch, Spec

MOST_BYTES = 8 * 2**30  # of all images, once resized


class ImageData(DataModule):
    """Subclasses `read` an array of bytes, (images, channels, height, width)."""

    kind = "image"
    encoder_class = ImageEncoder

    def __init__(
        self,
        rotation: float = 0.0,
        zoom: float = 0.0,
        shear: float = 0.0,
        shift: float = 0.0,
        flip: bool = False,
        contrast: float = 0.0,
        noise: float = 0.0,
        positive: str | int | bool | None = None,
        **kwargs: Any,
    ) -> None:
        """
        Args:
            rotation: Turn training images by up to this many degrees.
            zoom: Stretch or shrink each side by up to this share.
            shear: Slant them by up to this slope.
            shift: Move them by up to this share of a side.
            flip: Mirror half of them.
            contrast: Move their black and white points inwards by up to this share, below 0.5.
            noise: Add Gaussian noise, in standard deviations of the pixels.
            positive: Of two classes, the one that precision and recall are about. Default: "yes", or the rarer.
        """
        super().__init__(**kwargs)
        require(0 <= contrast < 0.5, f"contrast must be from 0 to below 0.5, not {contrast}.")
        self.distortion, self.contrast, self.noise = (rotation, zoom, shear, shift, flip), contrast, noise
        self.positive = None if positive is None else str(positive)

    def fit(self, rows: Rows) -> tuple[ImageEncoder, Spec]:
        sample = self.examples.inputs[rows[:: len(rows) // 2000 + 1]]
        encoder = ImageEncoder(list(sample.shape[1:]), float(sample.mean()), max(float(sample.std()), 1))
        return encoder, Spec("image", encoder.shape, **describe_targets(self.examples.targets, rows, self.positive))

    def training_batch_size(self) -> int:
        return self.batch_size or min(super().training_batch_size(), 128)

    def suggested_epochs(self) -> int:
        return int(np.clip(1_500_000 // len(self.splits["train"]), 5, 100))

    def batch(self, rows: Tensor, training: bool = False) -> Batch:
        images, targets, rows = super().batch(rows)
        images = images.float()
        if training and any(self.distortion):
            images = distort(images, *self.distortion)
        if training and self.contrast:
            images = stretch_contrast(images, self.contrast)
        images = self.encoder.standardize(images)
        if training and self.noise:
            images += self.noise * torch.randn_like(images)
        return Batch(images, targets, rows)


class Images(ImageData):
    """A folder with a sub-folder of pictures for each class, or IDX files."""

    def __init__(
        self,
        path: str,
        val_path: str | None = None,
        test_path: str | None = None,
        size: int = 32,
        **kwargs: Any,
    ) -> None:
        """
        Args:
            path: A folder of class folders, an IDX file of images, or a folder with train and test of either kind.
            val_path: Validation images, in place of a share of `path`.
            test_path: Test images, in place of a share of `path`.
            size: The side of the square that pictures are scaled to.
        """
        super().__init__(**kwargs)
        require(12 <= size <= 256, f"size must be from 12 to 256 pixels, not {size}.")
        self.path, self.held_out, self.size = Path(path), {"val": val_path, "test": test_path}, size

    def read(self) -> Examples:
        require(self.path.exists(), f"There is no folder {self.path}.")
        sources = ready_made_splits(self.path) | {name: Path(path) for name, path in self.held_out.items() if path}
        parts = {name: self.read_source(source) for name, source in sources.items()}
        images = np.concatenate([part[0] for part in parts.values()])
        is_grey = not self.encoder and not np.ptp(images, axis=1).any()
        images = np.ascontiguousarray(images[:, :1] if is_grey else images)
        labels, names = ([item for part in parts.values() for item in part[index]] for index in (1, 2))
        given = consecutive({name: part[1] for name, part in parts.items()})
        examples = Examples(images, pd.Series(labels, dtype=str), given, names=names)
        examples.groups = pd.factorize(examples.hashes)[0]  # copies of an image must not span splits
        return examples

    def notes(self) -> list[str]:
        return [f"Classes: {listing(self.spec.classes, most=30)}", *super().notes()]

    def read_source(self, source: Path) -> tuple[Pixels, list[str], list[str]]:
        """Images, their labels and their names."""
        shape = self.encoder.shape if self.encoder else [3, self.size, self.size]
        if is_idx(source):
            pixels, digits = read_labelled_idx(source)
            images = np.stack([resized(Image.fromarray(image), shape) for image in pixels])
            return images, list(map(str, digits)), [f"{source.name}[{index}]" for index in range(len(images))]
        require(source.is_dir(), f"{source} must be a folder with a sub-folder for each class, or an IDX file.")
        classes = [entry for entry in sorted(source.iterdir()) if entry.is_dir() and not is_hidden(entry.name)]
        files = [path for folder in classes for path in find_pictures(folder)]
        require(files, f"{source} has no images in sub-folders. Put each class's images in a folder of its name.")
        require(
            len(files) * np.prod(shape) <= MOST_BYTES,
            f"{len(files):,} images of size {self.size} pass the limit of {MOST_BYTES >> 30} GiB: lower --data.size.",
        )
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            images = np.stack(list(pool.map(lambda path: resized(open_picture(path, 4 * self.size), shape), files)))
        relative = [path.relative_to(source) for path in files]
        return images, [path.parts[0] for path in relative], [path.as_posix() for path in relative]


def ready_made_splits(path: Path) -> dict[str, Path]:
    """Folders or IDX files named train, val and test are splits, not classes."""
    words = {"train": "train", "training": "train", "test": "test", "testing": "test", "t10k": "test"}
    words |= dict.fromkeys(["val", "valid", "validation", "dev"], "val")
    entries = sorted(path.iterdir(), reverse=True) if path.is_dir() else []
    files = [entry for entry in entries if is_idx(entry) and "images" in entry.name]
    named = {
        entry: re.sub(r"[ _-]?(set|data)$", "", entry.name.lower())
        for entry in entries
        if entry.is_dir() and any(entry.glob("*/"))
    }
    named |= {entry: word for entry in files for word in entry.name.lower().split("-") if word in words}
    splits = {words[word]: entry for entry, word in named.items() if word in words}
    return {"train": splits.pop("train"), **splits} if "train" in splits else {"train": files[0] if files else path}
