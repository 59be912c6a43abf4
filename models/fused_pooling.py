"""Convolution and 2×2 max pooling in one, for the first layer of a network on a CPU.

Pooling a few channels is slow, because the four values that it compares lie side by side, where vector instructions
cannot compare them. Four copies of the filters, each shifted by a pixel and moved two pixels at a time, put the same
four values into four separate maps. Shapes: B images, O filters.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def convolve_and_pool(images: Tensor, layer: nn.Conv2d) -> Tensor:
    """Equal to `F.max_pool2d(layer(images), 2)`."""
    shifted = torch.cat(
        [F.pad(layer.weight, (right, 1 - right, down, 1 - down)) for down in (0, 1) for right in (0, 1)]
    )
    bias = None if layer.bias is None else layer.bias.repeat(4)
    corners = F.conv2d(images, shifted, bias, stride=2, padding=layer.padding)
    return MaxOfFour.apply(corners.contiguous().unflatten(1, (4, -1)))


class MaxOfFour(torch.autograd.Function):
    """`corners.amax(1)`, without its slow boolean masks. Corners that tie share the gradient."""

    @staticmethod
    def forward(context: Any, corners: Tensor) -> Tensor:  # (B, 4, O, H, W) -> (B, O, H, W)
        largest = torch.maximum(*torch.maximum(*corners.chunk(2, 1)).unbind(1))
        context.save_for_backward(corners, largest)
        return largest

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> Tensor:
        corners, largest = context.saved_tensors
        won = torch.eq(corners, largest[:, None], out=torch.empty_like(corners))
        winners = won[:, 0] + won[:, 1] + won[:, 2] + won[:, 3]
        return won.mul_((upstream.contiguous() / winners)[:, None])
