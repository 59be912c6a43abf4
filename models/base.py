"""What every network shares: building from the data's spec, optimisation, seeding and evaluation."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from typing import Any, ClassVar

import torch
from lightning import LightningModule
from torch import Tensor, nn
from torch.optim import Optimizer

from tercet.errors import require, require_fractions
from tercet.models.initialization import Init, initialize
from tercet.models.layers import fast_at_bfloat16
from tercet.models.optimization import OptimizerName, Schedule, make_optimizer, rate_factor
from tercet.spec import Batch, Kind, Spec, derive_seed, global_seed

FORMAT = 1  # of checkpoints
Outputs = dict[str, Tensor]  # each tensor has one entry for each example
Scores = dict[str, Any]


class Network(LightningModule):
    """Subclasses define `build`, `training_loss`, `assess` and `score`."""

    accepts: ClassVar[tuple[Kind, ...]]

    def __init__(
        self,
        optimizer: OptimizerName = "adam",
        learning_rate: float = 1e-3,
        weight_decay: float = 0.0,
        momentum: float | None = None,
        beta2: float = 0.999,
        schedule: Schedule = "constant",
        warmup: float = 0.0,
        restarts: list[int] | None = None,
        init: Init = "default",
        init_scale: float | None = None,
        monitor: str = "loss",
        patience: int | None = None,
        bfloat16: bool = False,
    ) -> None:
        """
        Args:
            optimizer: Muon orthogonalises the updates of hidden matrices, and leaves the rest to AdamW.
            learning_rate: The schedule's peak.
            weight_decay: Applied to weights, not to biases or norms.
            momentum: Default: 0 for SGD and RMSprop, else 0.9.
            beta2: Decay of Adam's squared gradients.
            schedule: How the learning rate falls to zero.
            warmup: Share of the steps over which the learning rate rises from zero.
            restarts: Epochs at which a new cycle of the schedule starts. Extending a run adds one.
            init: How weights are drawn; default is PyTorch's.
            init_scale: Standard deviation of normal weights, or the value of constant ones. Default: 0.1.
            monitor: The validation score that picks the best epoch.
            patience: Stop after this many epochs without a new best.
            bfloat16: Compute training steps in bfloat16, on hardware where that is faster.
        """
        super().__init__()
        require(learning_rate > 0, f"learning_rate must be above 0, not {learning_rate}.")
        require(min(weight_decay, init_scale or 0) >= 0, "weight_decay and init_scale must be at least 0.")
        require(
            init in ("normal", "constant") or init_scale is None, "init_scale needs --model.init normal or constant."
        )
        require_fractions(warmup=warmup, momentum=momentum or 0, beta2=beta2)
        require(patience is None or patience > 0, f"patience must be at least 1, not {patience}.")
        self.save_hyperparameters(logger=False)
        self.learning_rate, self.schedule, self.warmup = learning_rate, schedule, warmup
        self.restarts, self.monitor, self.patience, self.wants_bfloat16 = restarts or [], monitor, patience, bfloat16
        self.seed = global_seed()
        self.spec: Spec
        self.steps, self.total_loss = 0, torch.zeros(())  # of this epoch; left on the device until it ends
        self.gradient_norms: dict[str, Tensor] = {}  # of this epoch's last step
        self.assessed: list[Outputs] = []
        self.outputs: Outputs = {}  # of the latest evaluation, in row order
        self.scores: Scores = {}

    def __setattr__(self, name: str, value: Any) -> None:
        # These are set fifty times a step, and nn.Module's checks on them would be a tenth of a small fit.
        if name in ("_current_fx_name", "steps", "total_loss"):
            self.__dict__[name] = value
        else:
            super().__setattr__(name, value)

    def build(self, spec: Spec) -> None:
        """Create the layers."""
        raise NotImplementedError

    def training_loss(self, batch: Batch) -> Tensor:
        raise NotImplementedError

    def assess(self, batch: Batch) -> Outputs:
        """Whatever `score` needs to know about each example of the batch."""
        raise NotImplementedError

    def score(self, outputs: Outputs, data: Any) -> Scores:
        """Score a whole split at once, so that no figure depends on the batch size."""
        raise NotImplementedError

    # Building

    def check_kind(self, kind: Kind) -> None:
        name = type(self).__name__
        require(
            kind in self.accepts, f"{name} takes {' or '.join(self.accepts)} data, and cannot pair with {kind} data."
        )

    def adapt_to(self, spec: Spec) -> None:
        """Build and initialise the layers, unless that was done before."""
        self.check_kind(spec.kind)
        if not hasattr(self, "spec"):
            self.spec = spec
            torch.default_generator.manual_seed(derive_seed(self.seed, "weights"))
            self.build(spec)
            initialize(self, self.hparams["init"], self.hparams["init_scale"])

    def setup(self, stage: str) -> None:
        self.adapt_to(self.data.spec)

    @property
    def data(self) -> Any:
        return self.trainer.datamodule  # type: ignore[attr-defined]

    def weighted_layers(self) -> dict[str, nn.Module]:
        """The layers that own a weight matrix, by name."""
        return {
            name.removeprefix("layers."): layer
            for name, layer in self.named_modules()
            if any(is_weight(*parameter) for parameter in layer.named_parameters(recurse=False))
        }

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["tercet"] = {
            "format": FORMAT,
            "model": f"{type(self).__module__}.{type(self).__qualname__}",
            "datamodule": type(self.data).__qualname__,  # the key under which Lightning saves its state
            "spec": vars(self.spec),
            "seed": self.seed,
        }

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.seed, spec = checkpoint["tercet"]["seed"], Spec(**checkpoint["tercet"]["spec"])
        if hasattr(self, "spec") and asdict(self.spec) != asdict(spec):
            del self.spec  # Lightning calls `setup` first, but the checkpoint's sizes are the right ones
        self.adapt_to(spec)

    # Training

    def configure_optimizers(self) -> Optimizer:
        weights = [parameter for name, parameter in self.named_parameters() if is_weight(name, parameter)]
        others = [parameter for name, parameter in self.named_parameters() if not is_weight(name, parameter)]
        keys = ("optimizer", "learning_rate", "weight_decay", "momentum", "beta2")
        # One kernel for all the parameters; but under the Trainer's mixed precision Lightning could not clip for it.
        fused = self._trainer is None or not self.trainer.precision.endswith("mixed")
        return make_optimizer(
            weights, others, self.hidden_matrices(), **{key: self.hparams[key] for key in keys}, fused=fused
        )

    def hidden_matrices(self) -> list[nn.Parameter]:
        """What Muon updates: every weight but those of the first and the last layer."""
        layers = list(self.weighted_layers().values())[1:-1]
        return [weight for layer in layers for name, weight in layer.named_parameters() if is_weight(name, weight)]

    def on_train_start(self) -> None:
        self.validates_every = self.trainer.check_val_every_n_epoch

    def on_train_end(self) -> None:
        self.trainer.check_val_every_n_epoch = self.validates_every

    def on_train_epoch_start(self) -> None:
        ends_cycle = self.current_epoch + 1 in (*self.restarts, self.trainer.max_epochs)  # so likely to be the best
        self.trainer.check_val_every_n_epoch = self.validates_every and (1 if ends_cycle else self.validates_every)
        seed = derive_seed(self.seed, "epoch", self.current_epoch, self.global_rank)
        torch.default_generator.manual_seed(seed)
        if self.device.type != "cpu":
            torch.manual_seed(seed)
        self.steps, self.scores = 0, {}

    def on_train_batch_start(self, batch: Batch, batch_idx: int) -> None:
        if self.schedule != "constant" or self.warmup:
            trainer = self.trainer
            steps = trainer.num_training_batches
            ends = trainer.max_epochs, trainer.max_steps * trainer.accumulate_grad_batches / steps
            epochs = min((end for end in ends if end and end > 0), default=0)
            require(epochs, "A schedule needs an end: set --trainer.max_epochs.")
            now = self.current_epoch + (batch_idx + 0.5) / steps
            factor = rate_factor(self.schedule, self.warmup, now, [0, *self.restarts, epochs])
            for group in trainer.optimizers[0].param_groups:
                group["lr"] = self.learning_rate * factor

    def training_step(self, batch: Batch) -> Tensor:
        with self.autocast():
            loss = self.training_loss(batch)
        return self.counted(loss)

    def counted(self, loss: Tensor) -> Tensor:
        """In place: a list of small tensors would pin the memory between them, hundreds of megabytes of it."""
        self.total_loss = self.total_loss.add_(loss.detach()) if self.steps else loss.detach().clone()
        self.steps += 1
        return loss

    def autocast(self) -> AbstractContextManager[Any]:
        if self.wants_bfloat16 and fast_at_bfloat16(self.device):
            return torch.autocast(self.device.type, torch.bfloat16)
        return nullcontext()

    def optimizer_zero_grad(self, epoch: int, batch_idx: int, optimizer: Optimizer) -> None:
        for group in optimizer.param_groups:  # `optimizer.zero_grad` without its profiling hooks
            for parameter in group["params"]:
                parameter.grad = None

    def on_before_optimizer_step(self, optimizer: Optimizer) -> None:
        if self.trainer.is_last_batch:
            self.gradient_norms = {
                name: torch.cat([p.grad.flatten() for p in layer.parameters(False) if p.grad is not None]).norm()
                for name, layer in self.weighted_layers().items()
            }

    def on_train_epoch_end(self) -> None:
        if self.loggers:
            self.log_dict({f"train_{name}": value for name, value in self.training_scores().items()})

    def training_scores(self) -> dict[str, Tensor]:
        """Means over this epoch's steps, on this process."""
        return {"loss": self.total_loss / self.steps}

    # Evaluation

    def validation_step(self, batch: Batch) -> None:
        self.assessed.append({"rows": batch.rows, **self.assess(batch)})

    def on_validation_epoch_end(self) -> None:
        self.outputs = in_row_order(self.assessed, self.trainer.world_size)
        self.assessed = []
        self.scores = self.score(self.outputs, self.data)
        stage = "test" if self.trainer.testing else "val"
        numbers = {name: value for name, value in self.scores.items() if isinstance(value, int | float)}
        require(self.monitor in numbers, f"monitor must be one of {', '.join(numbers)}, not {self.monitor!r}.")
        logged = {f"{stage}_{name}": torch.tensor(float(value)) for name, value in numbers.items()}
        if self.fitting and not self.loggers:  # callbacks need no more, and `log` costs as much as a small epoch
            self.trainer.callback_metrics.update(logged)
        else:
            self.log_dict(logged)

    test_step, on_test_epoch_end = validation_step, on_validation_epoch_end

    @property
    def fitting(self) -> bool:
        return self._trainer is not None and self.trainer.state.fn == "fit" and not self.trainer.state.finished

    @torch.no_grad()
    def evaluate(self, batches: Iterable[Batch], data: Any) -> Scores:
        """Score batches in this process, with no Trainer."""
        self.eval()
        self.outputs = in_row_order([{"rows": batch.rows, **self.assess(batch)} for batch in batches])
        return self.score(self.outputs, data)


def is_weight(name: str, parameter: Tensor) -> bool:
    return parameter.ndim > 1 and "bias" not in name


def in_row_order(batches: list[Outputs], processes: int = 1) -> Outputs:
    """Join every process's batches on the CPU, with each row exactly once."""
    outputs = {key: torch.cat([batch[key] for batch in batches]).cpu() for key in batches[0]}
    if processes > 1:
        shards = [outputs] * processes
        torch.distributed.all_gather_object(shards, outputs)
        outputs = {key: torch.cat([shard[key] for shard in shards]) for key in outputs}
    rows, order = outputs["rows"].sort()
    order = order[rows.diff(prepend=rows[:1] - 1) > 0]  # a process with nothing to do repeats a row
    return {key: values[order] for key, values in outputs.items()}
