"""Cross-correlation, which deep learning calls convolution, and max pooling.

Shapes: B images, C input channels, O output channels, H×W pixels, K×L kernel.
"""

from collections.abc import Iterator

import torch
from torch import Tensor


def under_each_cell(images: Tensor, rows: int, columns: int, stride: int) -> Iterator[tuple[int, int, Tensor]]:
    """Slide a window over the images. For each cell of the window, yield every pixel that it passes over."""
    height, width = images.shape[2:]
    for i in range(rows):
        for j in range(columns):
            yield i, j, images[:, :, i : height - rows + i + 1 : stride, j : width - columns + j + 1 : stride]


def cross_correlate(images: Tensor, kernels: Tensor, bias: Tensor, stride: int = 1, padding: int = 0) -> Tensor:
    """out[b, o, y, x] = bias[o] + Σ over c, i, j of kernels[o, c, i, j] · images[b, c, y·stride + i, x·stride + j]"""
    batch, channels, height, width = images.shape
    padded = images.new_zeros(batch, channels, height + 2 * padding, width + 2 * padding)
    padded[:, :, padding : padding + height, padding : padding + width] = images
    out = bias[:, None, None]
    for i, j, pixels in under_each_cell(padded, kernels.shape[2], kernels.shape[3], stride):
        out = out + torch.einsum("oc,bcyx->boyx", kernels[:, :, i, j], pixels)
    return out  # (B, O, (H + 2·padding - K) // stride + 1, (W + 2·padding - L) // stride + 1)


def max_pool(images: Tensor, size: int = 2, stride: int | None = None) -> Tensor:
    """The largest value in each size×size window, channel by channel."""
    return torch.stack([pixels for _, _, pixels in under_each_cell(images, size, size, stride or size)]).amax(0)
