"""Optimisers by name, and the learning rate as a function of progress."""

import math
from bisect import bisect_right
from collections.abc import Callable
from typing import Any, Literal

import torch
from torch import Tensor, nn, optim

from tercet.models.layers import fast_at_bfloat16

OptimizerName = Literal["sgd", "rmsprop", "adam", "adamw", "muon"]
Schedule = Literal["constant", "linear", "cosine"]


def rate_factor(schedule: Schedule, warmup: float, epoch: float, bounds: list[float]) -> float:
    """The share of the peak learning rate at a fractional `epoch`. Each cycle runs from one bound to the next."""
    cycle = min(bisect_right(bounds, epoch), len(bounds) - 1)
    start, end = (0, bounds[1]) if schedule == "constant" else bounds[cycle - 1 : cycle + 1]
    progress = min((epoch - start) / (end - start), 1)
    peak = (end - start) / end  # a short extension of a long run only nudges the weights
    if progress < warmup:
        return peak * progress / warmup
    left = (1 - progress) / (1 - warmup)
    return peak * {"constant": 1, "linear": left, "cosine": (1 - math.cos(math.pi * left)) / 2}[schedule]


def make_optimizer(
    weights: list[nn.Parameter],
    others: list[nn.Parameter],
    hidden_matrices: list[nn.Parameter],
    optimizer: OptimizerName,
    learning_rate: float,
    weight_decay: float,
    momentum: float | None,
    beta2: float,
    fused: bool,
) -> optim.Optimizer:
    groups: list[dict[str, Any]] = [{"params": weights + others, "weight_decay": 0.0}]
    if weight_decay:
        groups = [{"params": weights, "weight_decay": weight_decay}, {"params": others, "weight_decay": 0.0}]
    if optimizer == "sgd":
        return optim.SGD(groups, learning_rate, momentum or 0, fused=fused)
    if optimizer == "rmsprop":
        return optim.RMSprop(groups, learning_rate, alpha=0.9, momentum=momentum or 0, foreach=True)
    betas = (0.9 if momentum is None else momentum, beta2)
    if optimizer == "muon":
        return Muon(groups, hidden_matrices, lr=learning_rate, betas=betas, fused=fused)
    return {"adam": optim.Adam, "adamw": optim.AdamW}[optimizer](groups, learning_rate, betas, fused=fused)


class Muon(optim.AdamW):
    """Muon for `matrices` and AdamW for the rest, as the single optimiser that Lightning's automatic mode takes."""

    def __init__(self, groups: list[dict[str, Any]], matrices: list[nn.Parameter], **settings: Any) -> None:
        super().__init__(groups, **settings)
        self.by_shape: dict[torch.Size, list[nn.Parameter]] = {}  # small products are faster in a batch
        for matrix in matrices:
            self.by_shape.setdefault(matrix.shape, []).append(matrix)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        group = self.param_groups[0]  # the weights
        with torch.no_grad():
            for weights in self.by_shape.values():
                updates = orthogonalize(torch.cat([self.direction(weight, group["betas"][0]) for weight in weights]))
                size = 0.2 * max(updates.shape[1:]) ** 0.5  # that of AdamW's updates, so one rate suits both
                for weight, update in zip(weights, updates.chunk(len(weights))):
                    weight.mul_(1 - group["lr"] * group["weight_decay"])
                    weight.sub_(update.reshape(weight.shape), alpha=group["lr"] * size)
                    weight.grad = None  # AdamW passes over it
        super().step()
        return loss

    def direction(self, weight: nn.Parameter, momentum: float) -> Tensor:  # -> (members, outputs, inputs)
        """The gradient with Nesterov's momentum. A convolution's filters are the rows of one matrix."""
        assert weight.grad is not None
        if not self.state[weight]:  # AdamW expects a step in whatever state it loads
            self.state[weight] = {"step": torch.zeros(()), "average": torch.zeros_like(weight)}
        average = self.state[weight]["average"].lerp_(weight.grad, 1 - momentum)
        ahead = weight.grad.lerp_(average, momentum)
        return ahead if ahead.ndim == 3 else ahead.flatten(1)[None]


def orthogonalize(matrices: Tensor) -> Tensor:  # (N, rows, columns)
    """Push every singular value towards 1, by five Newton-Schulz steps with Jordan's coefficients."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize(matrices.mT).mT
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp_min(1e-12)
    x = x.bfloat16() if fast_at_bfloat16(x.device) else x
    for _ in range(5):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
