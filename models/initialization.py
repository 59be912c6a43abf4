"""The classic ways to draw a network's first weights."""

from typing import Literal

import torch
from torch import Tensor, nn

from tercet.models.layers import StackedLinear

Init = Literal["default", "normal", "xavier", "he", "constant"]


@torch.no_grad()
def initialize(network: nn.Module, init: Init, scale: float | None) -> None:
    if init == "default":
        return
    for layer in network.modules():
        if isinstance(layer, nn.Linear | nn.Conv2d | nn.GRU | StackedLinear):
            for name, parameter in layer.named_parameters():
                for tensor in parameter if isinstance(layer, StackedLinear) else [parameter]:
                    draw(tensor, init, 0.1 if scale is None else scale, is_bias="bias" in name)


def draw(tensor: Tensor, init: Init, scale: float, is_bias: bool) -> None:
    if init == "normal":
        tensor.normal_(0, scale)
    elif is_bias:
        tensor.zero_()
    elif init == "constant":
        tensor.fill_(scale)
    elif init == "xavier":
        nn.init.xavier_uniform_(tensor)  # variance 2 / (inputs + outputs)
    else:
        nn.init.kaiming_uniform_(tensor, nonlinearity="relu")  # variance 2 / inputs
