"""Turning a table's columns into features that an MLP learns well from.

Shapes: M members, B examples, N numeric columns, K bins, D features for each column.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tercet.spec import Spec


class ColumnEmbedding(nn.Module):
    """Each number gains D learnt piecewise-linear functions of itself, and each category becomes D learnt numbers.

    A plain MLP is biased towards smooth functions; the pieces let it place a sharp threshold on one column.
    With D = 0 nothing is learnt: numbers pass through, and categories are one-hot.
    """

    centres: Tensor
    slopes: Tensor
    offsets: Tensor

    def __init__(self, spec: Spec, members: int, size: int) -> None:
        super().__init__()
        self.size, self.numbers, self.codes = size, len(spec.quantiles), sum(spec.categories)
        self.features = self.numbers + (size * spec.shape[0] if size else self.codes)
        edges = torch.tensor(spec.quantiles) if self.numbers else torch.empty(0, 2)  # (N, K + 1)
        widths = edges.diff()[..., None]  # (N, K, 1)
        self.register_buffer("centres", edges[:, :-1, None] + widths / 2, persistent=False)
        self.register_buffer("slopes", torch.where(widths > 1e-6, 1 / widths, 0), persistent=False)
        self.register_buffer("offsets", torch.tensor([0, *spec.categories]).cumsum(0)[:-1, None], persistent=False)
        if size:
            self.pieces = nn.Parameter(torch.zeros(self.numbers, members * size, widths.shape[1]))
            self.vectors = nn.Parameter(torch.zeros(self.codes, members * size))

    def forward(self, x: Tensor) -> Tensor:  # (M, columns, B) -> (M, features, B)
        numbers, codes = x[:, : self.numbers], x[:, self.numbers :].long() + self.offsets
        if not self.size:
            return torch.cat([numbers, x.new_zeros(len(x), self.codes, x.shape[2]).scatter_(1, codes, 1)], 1)
        # How far each number fills each bin: -0.5 if it lies below the bin, and 0.5 if above.
        filled = (numbers[0, :, None] - self.centres).mul_(self.slopes).clamp_(-0.5, 0.5)  # (N, K, B)
        of_numbers, of_categories = self.pieces @ filled, F.embedding(codes[0], self.vectors).mT
        learnt = torch.cat([of_numbers, of_categories]).unflatten(1, (len(x), -1))  # (columns, M, D, B)
        return torch.cat([numbers, learnt.transpose(0, 1).flatten(1, 2)], 1)
