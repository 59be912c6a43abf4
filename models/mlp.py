"""The multilayer perceptron: linear layers with a non-linearity between them.

M networks of one shape can run side by side. With M = 1 this is the textbook MLP; with more it is an ensemble,
or the runs of a study. Shapes: M members, B examples, F input features, C outputs.
"""

import math
from itertools import pairwise
from typing import Any

from torch import Tensor, nn

from tercet.errors import require
from tercet.models.embeddings import ColumnEmbedding
from tercet.models.layers import ACTIVATIONS, Activation, Dropout, StackedLinear
from tercet.models.supervised import Supervised
from tercet.spec import Spec


class MLP(Supervised):
    """A multilayer perceptron, for tables and for flattened images."""

    accepts = ("table", "image")

    def __init__(
        self,
        hidden: list[int] | None = None,
        activation: Activation = "relu",
        dropout: float = 0.0,
        members: int = 1,
        embedding: int = 0,
        **kwargs: Any,
    ) -> None:
        """
        Args:
            hidden: Width of each hidden layer, such as [16,8]. Default: [64].
            activation: The non-linearity after each hidden layer.
            dropout: Share of hidden units silenced at each training step.
            members: Networks trained side by side, whose predictions are averaged.
            embedding: Learn this many features from each column of a table. With 0, categories are one-hot.
        """
        super().__init__(**kwargs)
        self.hidden = [64] if hidden is None else hidden
        require(all(width > 0 for width in self.hidden), f"Each hidden width must be at least 1, not {hidden}.")
        require(members > 0, f"members must be at least 1, not {members}.")
        require(embedding >= 0, f"embedding must be at least 0, not {embedding}.")
        self.activation, self.dropout, self.members, self.embedding = activation, dropout, members, embedding

    def build_layers(self, spec: Spec, outputs: int) -> None:
        self.layers = nn.Sequential()
        features = math.prod(spec.shape)
        if spec.kind == "table" and (self.embedding or spec.categories):
            columns = ColumnEmbedding(spec, self.members, self.embedding)
            self.layers.add_module("columns", columns)
            features = columns.features
        widths = [features, *self.hidden]
        for depth, (before, after) in enumerate(pairwise(widths), start=1):
            self.layers.add_module(f"hidden{depth}", StackedLinear(self.members, before, after))
            self.layers.add_module(f"activation{depth}", ACTIVATIONS[self.activation]())
            if self.dropout:
                self.layers.add_module(f"dropout{depth}", Dropout(self.dropout))
        self.layers.add_module("output", StackedLinear(self.members, widths[-1], outputs))

    def hidden_matrices(self) -> list[nn.Parameter]:
        return [layer.weight for layer in self.layers[:-1] if isinstance(layer, StackedLinear)]

    def forward(self, inputs: Tensor) -> Tensor:
        x = inputs.flatten(1).T.expand(self.members, -1, -1)  # (M, F, B): every member sees the same batch
        return self.layers(x).mT  # (M, B, C)
