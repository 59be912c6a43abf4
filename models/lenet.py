"""LeNet-5: two rounds of convolution and pooling find local patterns anywhere; three dense layers weigh them.

Shapes are for B grey images of 28×28 pixels, and C classes.
"""

from collections import OrderedDict
from typing import Any, Literal

import torch
from torch import Tensor, nn

from tercet.errors import require
from tercet.models.fused_pooling import convolve_and_pool
from tercet.models.layers import ACTIVATIONS, Activation, Dropout
from tercet.models.supervised import Supervised
from tercet.spec import Spec


class LeNet(Supervised):
    """LeNet-5, for images. LeCun's 1998 form has tanh, average pooling and no batch norm."""

    accepts = ("image",)

    def __init__(
        self,
        maps: tuple[int, int] = (6, 16),
        hidden: list[int] | None = None,
        activation: Activation = "relu",
        pooling: Literal["max", "average"] = "max",
        batch_norm: bool = False,
        dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        """
        Args:
            maps: Feature maps of the two convolutions.
            hidden: Width of each dense layer. Default: [120,84].
            activation: The non-linearity.
            pooling: How each 2×2 block becomes one value.
            batch_norm: Standardise each feature map and dense unit before its activation.
            dropout: Share of dense units silenced at each training step.
        """
        super().__init__(**kwargs)
        self.maps, self.hidden = maps, [120, 84] if hidden is None else hidden
        require(min(*maps, *self.hidden) > 0, f"maps and hidden widths must be at least 1, not {maps} and {hidden}.")
        self.activation, self.pooling, self.batch_norm, self.dropout = activation, pooling, batch_norm, dropout

    def build_layers(self, spec: Spec, outputs: int) -> None:
        channels, height, width = spec.shape
        layers: OrderedDict[str, nn.Module] = OrderedDict()
        padding = 2 if min(height, width) < 32 else 0  # LeNet-5 was drawn for 32×32
        layers["conv1"] = self.stage(channels, self.maps[0], padding)  # (B, 6, 14, 14)
        layers["conv2"] = self.stage(self.maps[0], self.maps[1], 0)  # (B, 16, 5, 5)
        layers["flatten"] = nn.Flatten()  # (B, 400)
        height, width = (((side + 2 * padding - 4) // 2 - 4) // 2 for side in (height, width))
        require(min(height, width) > 0, f"LeNet needs images of at least 12×12 pixels, not {spec.shape[1:]}.")
        features = self.maps[1] * height * width
        for depth, units in enumerate(self.hidden, start=1):
            layers[f"dense{depth}"] = nn.Linear(features, units)  # (B, 120), then (B, 84)
            layers[f"norm{depth}"] = nn.BatchNorm1d(units) if self.batch_norm else nn.Identity()
            layers[f"activation{depth}"] = ACTIVATIONS[self.activation]()
            layers[f"dropout{depth}"] = Dropout(self.dropout)
            features = units
        layers["output"] = nn.Linear(features, outputs)  # (B, C)
        self.layers = nn.Sequential(layers)

    def stage(self, channels: int, maps: int, padding: int) -> "Stage":
        pool = nn.MaxPool2d(2) if self.pooling == "max" else nn.AvgPool2d(2)
        norm = nn.BatchNorm2d(maps) if self.batch_norm else nn.Identity()
        conv = nn.Conv2d(channels, maps, kernel_size=5, padding=padding, bias=not self.batch_norm)
        return Stage(conv, pool, norm, ACTIVATIONS[self.activation]())

    def forward(self, images: Tensor) -> Tensor:
        if self.training and self.batch_norm:
            require(len(images) > 1, "batch_norm needs two or more images in a batch. Raise --data.batch_size.")
        return self.layers(images)


class Stage(nn.Module):
    """Convolve, pool, then activate: as in LeCun's network, the non-linearity sees a quarter of the values."""

    def __init__(self, filters: nn.Conv2d, pool: nn.Module, norm: nn.Module, activation: nn.Module) -> None:
        super().__init__()
        self.filters, self.pool, self.norm, self.activation = filters, pool, norm, activation

    def forward(self, x: Tensor) -> Tensor:
        if x.is_cpu and x.shape[1] <= 3 and isinstance(self.pool, nn.MaxPool2d):
            x = convolve_and_pool(x, self.filters)  # the same as below, but faster on an image's few channels
        else:
            x = self.filters(x).to(memory_format=torch.channels_last)  # the layout in which pooling is fast
            x = self.pool(x).contiguous()
        return self.activation(self.norm(x))
