"""The base of networks that give each example a class or a number."""

from typing import Any

import torch
from torch import Tensor

from tercet.errors import require, require_fractions
from tercet.models.base import Network, Outputs, Scores
from tercet.models.metrics import ranking_scores
from tercet.models.tasks import Classification, Regression
from tercet.spec import Batch, Spec


class Supervised(Network):
    """Subclasses define `build_layers` and `forward`, which returns (B, outputs), or (M, B, outputs) for M members."""

    def __init__(
        self,
        single_logit: bool = False,
        label_smoothing: float = 0.0,
        class_weights: bool = False,
        min_recall: float | None = None,
        **kwargs: Any,
    ) -> None:
        """
        Args:
            single_logit: For two classes: one sigmoid output in place of two softmax outputs.
            label_smoothing: Share of each training label that is spread over all classes.
            class_weights: Weigh each class's training loss by its rarity.
            min_recall: For two classes: move the decision threshold to reach this recall on validation data.
        """
        super().__init__(**kwargs)
        require_fractions(label_smoothing=label_smoothing)
        require(min_recall is None or 0 < min_recall <= 1, f"min_recall is a fraction such as 0.9, not {min_recall}.")
        self.single_logit, self.label_smoothing = single_logit, label_smoothing
        self.class_weights, self.min_recall = class_weights, min_recall
        self.task: Classification | Regression
        self.seen: list[tuple[Tensor, Tensor]] = []  # this epoch's outputs and targets

    def build_layers(self, spec: Spec, outputs: int) -> None:
        raise NotImplementedError

    def build(self, spec: Spec) -> None:
        for option in ("single_logit", "min_recall"):
            require(len(spec.classes) == 2 or not getattr(self, option), f"{option} needs a target with two classes.")
        require(spec.classes or not self.class_weights, "class_weights needs a target with classes.")
        if spec.classes:
            self.task = Classification(spec, self.single_logit, self.label_smoothing, self.class_weights)
        else:
            self.task = Regression(spec)
        self.build_layers(spec, self.task.outputs)

    def member_outputs(self, inputs: Tensor) -> Tensor:  # -> (M, outputs, B), the layout that PyTorch's losses take
        outputs = self.forward(inputs)
        return (outputs if outputs.ndim == 3 else outputs[None]).mT

    def training_loss(self, batch: Batch) -> Tensor:
        outputs = self.member_outputs(batch.inputs)
        self.seen.append((outputs.detach()[0], batch.targets))
        losses = self.task.loss(outputs, batch.targets.expand(len(outputs), -1))  # (M, B)
        return losses.mean()

    def on_train_epoch_start(self) -> None:
        super().on_train_epoch_start()
        self.seen.clear()

    def training_scores(self) -> dict[str, Tensor]:
        scores = super().training_scores()
        if self.spec.classes:  # of the first member, as it was at each step
            outputs, targets = (torch.cat(parts, -1) for parts in zip(*self.seen))
            predicted = outputs[0] > 0 if self.single_logit else outputs.max(0).indices
            scores["accuracy"] = (predicted == targets).float().mean()
        return scores

    def predict(self, inputs: Tensor) -> Tensor:
        """Class probabilities, (B, classes), or numbers, (B,)."""
        return self.task.predict(self.member_outputs(inputs))

    def assess(self, batch: Batch) -> Outputs:
        return {"predictions": self.predict(batch.inputs), "targets": batch.targets}

    def score(self, outputs: Outputs, data: Any) -> Scores:
        if self.min_recall and self.fitting:
            self.calibrate(outputs)
        scores = self.task.score(outputs["predictions"], outputs["targets"])
        if self.spec.classes and (not self.fitting or self.monitor == "auc"):
            scores |= ranking_scores(outputs["predictions"], outputs["targets"])
        return scores

    def calibrate(self, outputs: Outputs) -> None:
        assert isinstance(self.task, Classification) and self.min_recall
        require(outputs["targets"].any(), f"min_recall needs validation rows of the class {self.spec.classes[1]!r}.")
        self.task.choose_threshold(outputs["predictions"], outputs["targets"], self.min_recall)
