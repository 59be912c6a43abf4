"""Image files, folders of them, and IDX files."""

import math
import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from tercet.datamodules.readers.text import open_file
from tercet.errors import UserError, require

SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".heic"}
Pixels = NDArray[np.uint8]


def is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX"))


def find_pictures(folder: Path) -> list[Path]:
    """Every image file below `folder`, in order, but for hidden ones."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and not any(map(is_hidden, path.relative_to(folder).parts))
        and not path.is_dir()
    )


def open_picture(path: Path, least_side: int) -> Image.Image:
    try:
        with Image.open(path) as picture:
            picture.draft(None, (least_side, least_side))  # a JPEG decodes much faster at a fraction of its size
            return flattened(picture)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        cause = "it is damaged, or not an image" if isinstance(error, Image.UnidentifiedImageError) else error
        raise UserError(f"Cannot read the image {path}: {cause}.") from error


def flattened(picture: Image.Image) -> Image.Image:
    """Upright, opaque, and with 8 bits of grey or of RGB."""
    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I"):
        levels = np.asarray(picture)
        picture = Image.fromarray((levels >> 8 if levels.max() > 255 else levels).astype(np.uint8))
    if picture.has_transparency_data:
        picture = picture.convert("RGBA")
        pixels = np.asarray(picture)
        is_white_ink = pixels[..., 3].min() < 255 and pixels[pixels[..., 3] > 0, :3].min(initial=255) > 200
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "black" if is_white_ink else "white"), picture)
    return picture.convert("L" if picture.mode in ("1", "L") else "RGB")


def is_idx(path: Path) -> bool:
    return "idx" in path.name.lower() and path.suffix.lower() not in SUFFIXES and path.is_file()


def read_idx(path: Path) -> Pixels:
    with open_file(path) as file:
        content = file.read()
    start = 4 + 4 * content[3] if content[:3] == b"\0\0\x08" and len(content) > 8 else len(content) + 1
    require(start <= len(content), f"{path} is not an IDX file of bytes.")
    shape = struct.unpack(f">{content[3]}I", content[4:start])
    require(len(content) - start == math.prod(shape), f"{path} is cut short or damaged: it should hold {shape}.")
    return np.frombuffer(content, np.uint8, offset=start).reshape(shape)


def read_labelled_idx(images: Path) -> tuple[Pixels, Pixels]:
    """The images, and the labels in the file whose name differs as MNIST's do."""
    labels = images.with_name(images.name.replace("images", "labels").replace("idx3", "idx1").replace("idx4", "idx1"))
    require(
        labels != images, f"Name IDX files as in train-images-idx3-ubyte and train-labels-idx1-ubyte, not {images}."
    )
    pixels, classes = read_idx(images), read_idx(labels)
    require(pixels.ndim in (3, 4) and classes.ndim == 1, f"{images} must hold images, and {labels} one label for each.")
    require(len(pixels) == len(classes), f"{images} has {len(pixels):,} images, but {labels} {len(classes):,} labels.")
    return pixels, classes
