"""Two ways to turn gradients into new parameters."""

from dataclasses import dataclass, field

import torch
from torch import Tensor


@dataclass
class GradientDescent:
    learning_rate: float

    def step(self, parameters: list[Tensor], gradients: list[Tensor]) -> list[Tensor]:
        return [parameter - self.learning_rate * gradient for parameter, gradient in zip(parameters, gradients)]


@dataclass
class Adam:
    """Steps along the gradient's running mean, divided by its running size: about `learning_rate` for every weight."""

    learning_rate: float
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    steps: int = 0
    means: list[Tensor] = field(default_factory=list)
    squares: list[Tensor] = field(default_factory=list)

    def step(self, parameters: list[Tensor], gradients: list[Tensor]) -> list[Tensor]:
        if not self.steps:
            self.means = self.squares = [torch.zeros_like(gradient) for gradient in gradients]
        self.steps += 1
        self.means = [self.beta1 * mean + (1 - self.beta1) * g for mean, g in zip(self.means, gradients)]
        self.squares = [self.beta2 * square + (1 - self.beta2) * g**2 for square, g in zip(self.squares, gradients)]
        updated = []
        for parameter, mean, square in zip(parameters, self.means, self.squares):
            # Both averages start at zero, and so are too small by these known factors.
            mean, square = mean / (1 - self.beta1**self.steps), square / (1 - self.beta2**self.steps)
            updated.append(parameter - self.learning_rate * mean / (square.sqrt() + self.epsilon))
        return updated
