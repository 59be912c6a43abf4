"""Measuring the hand-written maths against PyTorch, in float64."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import torch
from lightning import Trainer
from torch import Tensor, nn

from tercet.datamodules import BreastCancer
from tercet.models import MLP
from tercet.runs.experiment import QUIET
from tercet.scratch import convolution, gru, mlp, optimizers

ROUNDING = 1e-10
EPOCHS = 20
normal = partial(torch.randn, dtype=torch.float64)


class Check(NamedTuple):
    name: str
    difference: float  # the largest
    allowed: float = ROUNDING

    @property
    def passed(self) -> bool:
        return self.difference <= self.allowed


def difference(ours: Iterable[Tensor], theirs: Iterable[Any]) -> float:
    gaps = [
        (one - other).detach().abs().max() if one.shape == other.shape else torch.tensor(torch.inf)
        for one, other in zip(ours, theirs, strict=True)
    ]
    return torch.stack(gaps).max().item()


def run_checks() -> list[Check]:
    torch.manual_seed(0)
    data = BreastCancer(batch_size=32)
    data.setup()
    return [*check_convolution(), check_gru(), *check_mlp(data), *check_training(data)]


def check_convolution() -> Iterator[Check]:
    for kind, draw, allowed in (
        ("integers", lambda *shape: (4 * normal(*shape)).round(), 0),
        ("reals", normal, ROUNDING),
    ):
        images, ours, theirs = draw(2, 3, 12, 15), [], []
        for stride, padding in product((1, 2, 3), (0, 2)):
            layer = nn.Conv2d(3, 4, (5, 3), stride, padding, dtype=torch.float64)
            layer.load_state_dict({"weight": (kernels := draw(4, 3, 5, 3)), "bias": (bias := draw(4))})
            ours.append(convolution.cross_correlate(images, kernels, bias, stride, padding))
            theirs.append(layer(images))
        yield Check(f"cross-correlation, {kind}", difference(ours, theirs), allowed)
        windows = list(product((2, 3), (1, 2)))
        ours = [convolution.max_pool(images, *window) for window in windows]
        yield Check(f"max pooling, {kind}", difference(ours, [nn.MaxPool2d(*window)(images) for window in windows]), 0)


def check_gru() -> Check:
    cell, ours = nn.GRUCell(5, 7, dtype=torch.float64), normal(3, 7)
    theirs = ours
    for x in normal(10, 3, 5):
        ours, theirs = gru.gru_cell(x, ours, *(weight.detach() for weight in cell.parameters())), cell(x, theirs)
    return Check("GRU cell, 10 steps", difference([ours], [theirs]))


def plain_parameters(model: MLP) -> list[Tensor]:
    """Copies of the one member's weights and biases, shaped as `nn.Linear` has them."""
    return [
        one.detach()[0, :, 0].clone() if "bias" in name else one.detach()[0].clone()
        for name, one in model.named_parameters()
    ]


def as_sequential(model: MLP, outputs: int) -> nn.Sequential:
    network = nn.Sequential(nn.Linear(30, 16), nn.ReLU(), nn.Linear(16, 8), nn.ReLU(), nn.Linear(8, outputs)).double()
    network.load_state_dict(dict(zip(network.state_dict(), plain_parameters(model), strict=True)))
    return network


def cancer_model(data: BreastCancer, **settings: Any) -> MLP:
    model = MLP(hidden=[16, 8], init="he", **settings)
    model.adapt_to(data.spec)
    return model.double()


def check_mlp(data: BreastCancer) -> Iterator[Check]:
    x, labels, _ = data.batch(torch.from_numpy(data.splits["train"]))
    x, model = x.double(), cancer_model(data, single_logit=True)
    yield Check("nn.Sequential and the custom module", difference([model(x)[0]], [as_sequential(model, 1)(x)]))

    model = cancer_model(data)
    network, parameters = as_sequential(model, 2), plain_parameters(model)
    activations, loss = mlp.forward(parameters, x), nn.CrossEntropyLoss()(network(x), labels)
    ours = activations[-1], mlp.cross_entropy(activations[-1], labels)
    yield Check("MLP forward pass and loss", difference(ours, [network(x).softmax(1), loss]))
    gradients = torch.autograd.grad(loss, list(network.parameters()))
    yield Check("MLP backward pass", difference(mlp.backward(parameters, activations, labels), gradients))

    for name, by_hand, build in (
        ("gradient descent", optimizers.GradientDescent(0.1), torch.optim.SGD),
        ("Adam", optimizers.Adam(0.1), torch.optim.Adam),
    ):
        weights = [normal(4, 3)]
        reference = weights[0].clone()
        optimizer = build([reference], lr=0.1)
        for gradient in normal(50, 4, 3):
            weights, reference.grad = by_hand.step(weights, [gradient]), gradient
            optimizer.step()
        yield Check(f"{name}, 50 steps", difference(weights, [reference]))


def check_training(data: BreastCancer) -> Iterator[Check]:
    loader = data.train_dataloader()
    batches = [data.batch(rows) for epoch in range(EPOCHS) for rows in loader.plan(epoch)]
    for name, by_hand in (("sgd", optimizers.GradientDescent(0.03)), ("adam", optimizers.Adam(0.001))):
        model = cancer_model(data, optimizer=name, learning_rate=by_hand.learning_rate)
        ours = mlp.train(plain_parameters(model), ((x.double(), labels) for x, labels, _ in batches), by_hand.step)
        options: dict[str, Any] = {**QUIET, "enable_progress_bar": False, "limit_val_batches": 0}
        Trainer(accelerator="cpu", precision="64-true", max_epochs=EPOCHS, **options).fit(model, datamodule=data)
        yield Check(f"Breast Cancer, {EPOCHS} epochs of {name}: weights", difference(ours, plain_parameters(model)))
