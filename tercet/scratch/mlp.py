"""An MLP with ReLU hidden layers and softmax outputs: forward pass, backward pass and training.

`parameters` is [W1, b1, W2, b2, ...], each W of shape (outputs, inputs). Shapes: B examples, C classes.
"""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor


def forward(parameters: list[Tensor], x: Tensor) -> list[Tensor]:
    """The input of each layer, which the backward pass needs again, and last the probabilities, (B, C)."""
    activations = [x]
    for layer in range(0, len(parameters), 2):
        weight, bias = parameters[layer : layer + 2]
        z = activations[-1] @ weight.T + bias
        activations.append(softmax(z) if layer + 2 == len(parameters) else z * (z > 0))
    return activations


def softmax(z: Tensor) -> Tensor:
    powers = (z - z.amax(1, keepdim=True)).exp()  # the shift changes nothing, but keeps exp from overflowing
    return powers / powers.sum(1, keepdim=True)


def cross_entropy(probabilities: Tensor, labels: Tensor) -> Tensor:
    return -probabilities[torch.arange(len(labels)), labels].log().mean()


def backward(parameters: list[Tensor], activations: list[Tensor], labels: Tensor) -> list[Tensor]:
    """The gradient of the cross-entropy for each parameter. `delta` is its gradient for the current layer's z."""
    *inputs, probabilities = activations
    one_hot = torch.eye(probabilities.shape[1], dtype=probabilities.dtype)[labels]
    delta = (probabilities - one_hot) / len(labels)  # softmax and cross-entropy together come to ŷ − y
    gradients: list[Tensor] = []
    for weight, x in reversed(list(zip(parameters[::2], inputs))):
        gradients = [delta.T @ x, delta.sum(0), *gradients]  # from z = x Wᵀ + b
        delta = (delta @ weight) * (x > 0)  # back through W, and through the ReLU where it was open
    return gradients


def train(
    parameters: list[Tensor],
    batches: Iterable[tuple[Tensor, Tensor]],
    step: Callable[[list[Tensor], list[Tensor]], list[Tensor]],
) -> list[Tensor]:
    for x, labels in batches:
        parameters = step(parameters, backward(parameters, forward(parameters, x), labels))
    return parameters
