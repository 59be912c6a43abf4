"""Random distortion of a whole batch of images at once, on its device."""

import math
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional as F


def distort(images: Tensor, rotation: float, zoom: float, shear: float, shift: float, flip: bool) -> Tensor:
    """Give each image, (B, C, H, W), an affine map of its own. Each amount is a limit; `rotation` is in degrees."""
    count, _, height, width = images.shape
    turn, wide, tall, slant, right, down, mirror = torch.empty(7, count, device=images.device).uniform_(-1, 1)
    cos, sin = (turn * math.radians(rotation)).cos(), (turn * math.radians(rotation)).sin()
    wide, tall = (wide * zoom).exp() * (mirror.sign() if flip else 1), (tall * zoom).exp()
    maps = torch.stack([wide * cos, slant * shear - sin, right * 2 * shift, sin, tall * cos, down * 2 * shift], 1)
    sources = (maps.view(-1, 3) @ pixel_centres(height, width, images.device)).view(count, 2, height, width)
    return F.grid_sample(images, sources.permute(0, 2, 3, 1), padding_mode="border", align_corners=False)


def stretch_contrast(images: Tensor, most: float) -> Tensor:
    """Move each image's black and white points inwards, by up to this share of 255. Strokes get thinner or bolder."""
    black, white = torch.empty(2, len(images), 1, 1, 1, device=images.device).uniform_(0, most)
    return images.sub_(255 * black).div_(1 - black - white).clamp_(0, 255)


@cache
def pixel_centres(height: int, width: int, device: torch.device) -> Tensor:  # -> (3, H * W): x, y and 1
    ys, xs = ((2 * torch.arange(side, device=device) + 1) / side - 1 for side in (height, width))
    return torch.stack([xs.repeat(height), ys.repeat_interleave(width), xs.new_ones(height * width)])
