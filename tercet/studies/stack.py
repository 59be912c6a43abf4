"""Many runs of one MLP, trained at once as the members of a stack. Each has its own weights, rows and order.

The members' losses are summed and every optimiser works element by element, so no member affects another.
Shapes: M members, F features, B examples in a batch, N in a split.
"""

import math
from collections.abc import Iterator
from typing import Any

import torch
from lightning import LightningDataModule
from torch import Tensor, nn

from tercet.datamodules import DataModule
from tercet.datamodules.batching import Batches
from tercet.models import MLP, Network
from tercet.models.metrics import merit
from tercet.spec import Batch


def stack_key(model: Network, data: DataModule, trainer: dict[str, Any]) -> str | None:
    """Equal for runs that can share a stack. None for one that draws random numbers or has state of its own."""
    if type(model) is not MLP or data.kind != "table" or not data.spec.classes:
        return None
    extras = model.embedding, model.dropout, model.class_weights, model.min_recall, model.patience
    if model.members > 1 or any(extras):
        return None
    if model.monitor not in ("loss", "accuracy", "f1", "mse"):
        return None
    if set(trainer) - {"max_epochs", "check_val_every_n_epoch", "accelerator", "enable_progress_bar"}:
        return None
    shared = {key: value for key, value in model.hparams.items() if key not in ("init", "init_scale")}
    sizes = data.spec.shape, data.spec.categories, data.spec.classes, len(data.splits["train"]), len(data.splits["val"])
    return repr((shared, trainer, sizes, data.training_batch_size()))


class StackedData(LightningDataModule):
    def __init__(self, members: list[DataModule]) -> None:
        super().__init__()
        self.members, self.spec = members, members[0].spec
        self.batches = {data: Batches(data, "train", training=True) for data in members}  # variants share their data

    def stacked(self, rows: dict[DataModule, Tensor]) -> tuple[Tensor, Tensor]:  # -> (M, F, N), (M, N)
        batches = {data: data.batch(chosen) for data, chosen in rows.items()}
        inputs, targets, _ = zip(*(batches[data] for data in self.members))
        return torch.stack(inputs).mT, torch.stack(targets)

    def __len__(self) -> int:
        return len(self.batches[self.members[0]])

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        assert self.trainer
        plans = {data: batches.plan(self.trainer.current_epoch) for data, batches in self.batches.items()}
        inputs, targets = self.stacked({data: torch.cat(plan) for data, plan in plans.items()})
        sizes = [len(rows) for rows in plans[self.members[0]]]
        yield from zip(inputs.split(sizes, 2), targets.split(sizes, 1))

    def train_dataloader(self) -> "StackedData":
        return self

    def val_dataloader(self) -> Any:
        return ValidationRows(self)

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch


class ValidationRows:
    def __init__(self, data: StackedData) -> None:
        self.data = data

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        yield self.data.stacked({data: torch.from_numpy(data.splits["val"]) for data in self.data.batches})


class Stack(MLP):
    """Trains `runs`, and leaves in each the weights of its best or last epoch, and its `history`."""

    def adopt(self, runs: list[MLP], keep_best: bool) -> "Stack":
        self.adapt_to(runs[0].spec)
        for name, stacked in self.named_parameters():
            stacked.data = torch.cat([run.get_parameter(name).data for run in runs])
        self.runs, self.keep_best = list(runs), keep_best
        self.history: dict[MLP, list[dict[str, float]]] = {run: [] for run in runs}
        self.merits = dict.fromkeys(runs, (-math.inf, -math.inf))
        self.diverged: set[MLP] = set()
        self.validated: list[dict[str, Any]] = []
        return self

    def forward(self, inputs: Tensor) -> Tensor:  # (M, F, B): each member has a batch of its own
        return self.layers(inputs).mT

    def training_step(self, batch: Batch) -> Tensor:
        with self.autocast():
            losses = self.task.loss(self.member_outputs(batch[0]), batch[1]).mean(1)  # (M,)
        return self.counted(losses).sum()

    def on_before_optimizer_step(self, optimizer: Any) -> None:
        pass

    def validation_step(self, batch: Batch) -> None:
        inputs, targets = batch[:2]
        outputs = torch.cat([self.member_outputs(part) for part in inputs.split(100, 2)], 2).cpu()
        self.validated = [
            self.task.score(self.task.predict(one[None]), own) for one, own in zip(outputs, targets.cpu())
        ]

    def on_validation_epoch_end(self) -> None:
        pass

    def on_train_epoch_end(self) -> None:
        losses, is_last = (self.total_loss / self.steps).tolist(), self.current_epoch + 1 == self.trainer.max_epochs
        for index, (run, loss) in enumerate(zip(self.runs, losses)):
            scores = self.validated[index] if self.validated else {}
            if not math.isfinite(loss + scores.get("loss", 0)):
                self.diverged.add(run)
                continue
            self.history[run].append(
                {"epoch": self.current_epoch + 1, "train_loss": loss, "val_loss": scores.get("loss", math.nan)}
            )
            if self.keep_best and scores and merit(scores, self.monitor) > self.merits[run]:
                self.merits[run] = merit(scores, self.monitor)
                self.hand_back(index)
            elif is_last and self.merits[run][0] == -math.inf:
                self.hand_back(index)
        self.validated = []
        if self.diverged.intersection(self.runs):
            self.keep([index for index, run in enumerate(self.runs) if run not in self.diverged])

    def hand_back(self, index: int) -> None:
        for own, stacked in zip(self.runs[index].parameters(), self.parameters()):
            own.data.copy_(stacked.data[index])

    def keep(self, members: list[int]) -> None:
        """Drop the other members, with their data and their part of the optimiser's state."""
        if not members:
            self.trainer.should_stop = True
            return
        self.runs, self.data.members = ([items[index] for index in members] for items in (self.runs, self.data.members))
        optimizer = self.trainer.optimizers[0]
        for weight in self.parameters():
            weight.grad = None
            torch.utils.swap_tensors(weight, nn.Parameter(weight.data[members]))
            state = optimizer.state.get(weight, {})
            state.update({key: value[members] for key, value in state.items() if getattr(value, "ndim", 0)})
