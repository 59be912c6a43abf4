"""From a picture of any size and kind to what the network was trained on."""

from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from tercet.datamodules.readers.pictures import Pixels


@dataclass
class ImageEncoder:
    shape: list[int]  # channels, height, width
    mean: float  # of the training pixels
    std: float
    digits: bool = False  # redraw each picture in MNIST's style
    permutation: list[int] | None = None  # of the pixels

    def pixels(self, picture: Image.Image) -> Pixels:  # -> (channels, height, width)
        return resized(as_mnist_digit(picture) if self.digits else picture, self.shape)

    def encode(self, images: Pixels) -> Tensor:
        """Images stay bytes, a quarter the size of floats, until a batch is cut."""
        encoded = torch.from_numpy(images)
        return encoded.flatten(2)[..., self.permutation].view_as(encoded) if self.permutation else encoded

    def standardize(self, images: Tensor) -> Tensor:
        return images.float().sub_(self.mean).div_(self.std)


def resized(picture: Image.Image, shape: list[int]) -> Pixels:
    channels, height, width = shape
    picture = picture.convert("L" if channels == 1 else "RGB")
    picture = picture.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=3)
    return np.asarray(picture).reshape(height, width, channels).transpose(2, 0, 1)


def as_mnist_digit(picture: Image.Image) -> Image.Image:
    """White on black, scaled to fit 20×20, with its centre of mass in the middle of 28×28: how MNIST was made."""
    grey = picture.convert("L")
    pixels = np.asarray(grey)
    rows, columns = np.nonzero(pixels > 127)
    if grey.size == (28, 28) and np.median(pixels) == 0 and len(rows):
        is_centred = max(abs(rows.mean() - 14), abs(columns.mean() - 14)) < 2.5
        if is_centred:
            return grey
    ink = find_ink(grey)
    if not ink.size:
        return Image.new("L", (28, 28))
    digit = Image.fromarray(thickened(ink))
    digit = digit.resize([max(round(side * 20 / max(digit.size)), 1) for side in digit.size], Image.Resampling.LANCZOS)
    mass = np.asarray(digit) + 1e-9
    corner = [round(14 - np.average(np.arange(side), weights=mass.sum(axis))) for axis, side in enumerate(digit.size)]
    canvas = Image.new("L", (28, 28))
    canvas.paste(digit, (corner[0], corner[1]))
    return canvas


def find_ink(grey: Image.Image) -> Pixels:
    """The strokes, white on black and cropped, free of the paper's shading and of specks."""
    from scipy import ndimage

    grey.thumbnail((600, 600))
    pixels = np.asarray(grey, np.float32)
    paper = np.median(pixels)
    pixels = -pixels if paper - pixels.min() > pixels.max() - paper else pixels
    ink = pixels - ndimage.grey_opening(pixels, size=max(pixels.shape) // 2, mode="nearest")
    ink = ((ink - np.median(ink)) / max(ink.max() - np.median(ink), 1) * 1.25 - 0.15).clip(0, 1)
    blots, count = ndimage.label(ink > 0.3, np.ones((3, 3)))
    if not count:
        return np.empty((0, 0), np.uint8)
    areas = np.bincount(blots.ravel())[1:]
    rows, columns = np.nonzero(np.isin(blots, 1 + np.flatnonzero(areas >= areas.max() / 15)))
    return (ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1] * 255).astype(np.uint8)


def thickened(ink: Pixels) -> Pixels:
    """MNIST's strokes are about an eighth as wide as a digit is high; a pen's are far thinner."""
    from scipy import ndimage

    strokes = ink > 76
    outline = np.count_nonzero(strokes & ~ndimage.binary_erosion(strokes))
    lacking = round(max(ink.shape) / 9 - 2 * strokes.sum() / max(outline, 1))
    return ndimage.maximum_filter(np.pad(ink, lacking // 2), lacking // 2 * 2 + 1) if lacking > 1 else ink
