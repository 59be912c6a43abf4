"""Small layers that the architectures share."""

from functools import cache
from typing import Literal

import torch
from torch import Tensor, nn
from torch.backends import mkldnn
from torch.nn import functional as F

from tercet.errors import require_fractions

Activation = Literal["relu", "tanh", "sigmoid", "silu", "gelu"]
ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid, "silu": nn.SiLU, "gelu": nn.GELU}


@cache
def fast_at_bfloat16(device: torch.device) -> bool:
    """Other CPUs emulate bfloat16 slowly, and a GPU runs networks this small faster without the casts."""
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear`. Where it can, inference goes through oneDNN, which on AMD's CPUs is twice as fast as the default."""
    if torch.is_inference_mode_enabled() and x.is_cpu and x.dtype == torch.float32 and mkldnn.is_available():
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return F.linear(x, weight, bias)


class Linear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


class StackedLinear(nn.Module):
    """M independent `nn.Linear` layers in one matrix product. Each example is a column, as in a textbook's Wx + b."""

    def __init__(self, members: int, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = inputs**-0.5  # as nn.Linear draws them
        self.weight = nn.Parameter(torch.empty(members, outputs, inputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(members, outputs, 1).uniform_(-bound, bound))

    def forward(self, x: Tensor) -> Tensor:  # (M, inputs, B) -> (M, outputs, B)
        return torch.baddbmm(self.bias, self.weight, x)


class Dropout(nn.Module):
    """`nn.Dropout`, several times faster on a CPU: one 64-bit random number decides four elements."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        require_fractions(dropout=rate)
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.rate and x.is_cpu):
            return F.dropout(x, self.rate, self.training)
        bits = torch.empty(x.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        kept = bits.view(torch.int16)[: x.numel()].view(x.shape) >= int(self.rate * 2**16) - 2**15
        return x * kept.view(torch.uint8).to(x.dtype).div_(1 - self.rate)
