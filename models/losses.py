"""Cross-entropy over a large vocabulary. Shapes: N tokens, V vocabulary size."""

from typing import Any

import torch
from torch import Tensor

from tercet.spec import PAD


class TokenLoss(torch.autograd.Function):
    """`F.cross_entropy` with label smoothing, averaged over the tokens that are not padding.

    Its gradient is just (probabilities - smoothed targets). Autograd would get there through five more passes over
    (N, V) in float32, a quarter of a training step on a CPU.
    """

    @staticmethod
    def forward(context: Any, logits: Tensor, targets: Tensor, smoothing: float) -> Tensor:  # (N, V), (N,)
        targets = targets[:, None]
        weights = (targets != PAD) / (targets != PAD).sum()
        probabilities = logits.softmax(1)
        surprise = -probabilities.gather(1, targets).float().clamp_min(1e-37).log()
        lead = logits.gather(1, targets) - logits.sum(1, keepdim=True) / logits.shape[1]  # over the mean token
        context.save_for_backward(probabilities, targets, weights)
        context.smoothing = smoothing
        return ((surprise + smoothing * lead) * weights).sum()

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor, None, None]:
        (gradient, targets, weights), smoothing = context.saved_tensors, context.smoothing  # in place, to save a pass
        gradient -= smoothing / gradient.shape[1]
        rows = torch.arange(len(targets), device=targets.device)[:, None]
        gradient[rows, targets] -= 1 - smoothing
        return gradient.mul_((weights * upstream).to(gradient.dtype)), None, None
