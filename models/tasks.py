"""What a network's outputs mean: the loss to train them with, the predictions they give, and their scores.

Shapes: M members, C outputs, B examples in a batch, N in a split.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tercet.models.metrics import classification_scores, regression_scores
from tercet.spec import Spec


class Classification(nn.Module):
    class_weights: Tensor | None
    threshold: Tensor

    def __init__(self, spec: Spec, single_logit: bool, label_smoothing: float, balanced: bool) -> None:
        super().__init__()
        self.classes, self.label_smoothing = spec.classes, label_smoothing
        self.outputs = 1 if single_logit else len(spec.classes)
        counts = torch.tensor(spec.class_counts, dtype=torch.float32)
        weights = counts.sum() / (len(counts) * counts.clamp_min(1))
        self.register_buffer("class_weights", weights if balanced else None, persistent=False)
        self.register_buffer("threshold", torch.tensor(0.5))  # for the positive class, if there are two

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:  # (M, C, B), (M, B) -> (M, B)
        smoothing = self.label_smoothing if self.training else 0.0
        if self.outputs == 1:
            soft_targets = targets.to(logits.dtype) * (1 - smoothing) + smoothing / 2
            losses = F.binary_cross_entropy_with_logits(logits[:, 0], soft_targets, reduction="none")
        else:
            losses = F.cross_entropy(logits, targets, reduction="none", label_smoothing=smoothing)
        return losses if self.class_weights is None else losses * self.class_weights[targets]

    def predict(self, logits: Tensor) -> Tensor:  # (M, C, B) -> (B, classes), the members' mean probabilities
        if self.outputs == 1:
            logits = F.pad(logits, (0, 0, 1, 0))  # sigmoid(z) is the second entry of softmax(0, z)
        return logits.softmax(1).mean(0).T

    def decide(self, probabilities: Tensor) -> Tensor:  # (N, classes) -> (N,)
        if len(self.classes) == 2:
            return (probabilities[:, 1] > self.threshold.item()).long()
        return probabilities.argmax(1)

    def choose_threshold(self, probabilities: Tensor, targets: Tensor, min_recall: float) -> None:
        """The highest threshold that finds `min_recall` of the positives, set halfway to the next row below."""
        positives = probabilities[targets == 1, 1].sort(descending=True).values
        lowest = positives[math.ceil(min_recall * len(positives) - 1e-9) - 1]
        below = probabilities[:, 1].where(probabilities[:, 1] < lowest, 0).max()
        self.threshold.fill_(min((lowest + below) / 2, lowest - 1e-6))

    def score(self, probabilities: Tensor, targets: Tensor) -> dict[str, Any]:
        likelihoods = probabilities.gather(1, targets[:, None])[:, 0]
        scores = classification_scores(self.decide(probabilities), targets, self.classes)
        threshold = {"threshold": self.threshold.item()} if len(self.classes) == 2 else {}
        brier = (probabilities.square().sum(1) - 2 * likelihoods + 1).mean()  # the probabilities' squared error
        return {
            "loss": -likelihoods.double().clamp_min(1e-38).log().mean().item(),
            "mse": brier.item(),
            **scores,
            **threshold,
        }


class Regression(nn.Module):
    """The network learns the standardised target, so one learning rate suits prices and probabilities."""

    outputs = 1

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.mean, self.std = spec.target_mean, spec.target_std

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:  # (M, 1, B), (M, B) -> (M, B)
        return (outputs[:, 0] - ((targets - self.mean) / self.std).to(outputs.dtype)).square()

    def predict(self, outputs: Tensor) -> Tensor:  # (M, 1, B) -> (B,)
        return outputs[:, 0].mean(0).double() * self.std + self.mean

    def score(self, predictions: Tensor, targets: Tensor) -> dict[str, Any]:
        scores = regression_scores(predictions, targets)
        return {"loss": (scores["rmse"] / self.std) ** 2, "mse": scores["rmse"] ** 2, **scores}
