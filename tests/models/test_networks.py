import pytest
import torch
from torch.nn import functional as F

from tercet.models import MLP, LeNet
from tercet.models.fused_pooling import convolve_and_pool
from tercet.models.layers import Dropout, Linear
from tercet.models.losses import TokenLoss
from tercet.models.optimization import Muon, rate_factor
from tercet.spec import PAD, Spec


def test_lenet_has_lecuns_sizes():
    model = LeNet()
    model.adapt_to(Spec("image", [1, 28, 28], classes=list("0123456789"), class_counts=[1] * 10))
    assert sum(map(torch.numel, model.parameters())) == 61_706


@pytest.mark.parametrize(
    ("init", "std"),
    [("default", 1 / 1200**0.5), ("normal", 0.1), ("xavier", 1 / 300**0.5), ("he", 1 / 200**0.5), ("constant", 0)],
)
def test_initialisations_have_their_textbook_spread(init, std):
    model = MLP(hidden=[200], members=2, init=init)
    model.adapt_to(Spec("table", [400]))
    assert model.layers.hidden1.weight.std().item() == pytest.approx(std, rel=0.02, abs=1e-7)


@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_the_token_loss_equals_pytorchs(smoothing):
    logits, targets = torch.randn(40, 9, dtype=torch.float64, requires_grad=True), torch.randint(9, (40,))
    ours = TokenLoss.apply(logits, targets, smoothing)
    theirs = F.cross_entropy(logits, targets, ignore_index=PAD, label_smoothing=smoothing)
    assert ours.item() == pytest.approx(theirs.item())
    torch.testing.assert_close(torch.autograd.grad(3 * ours, logits), torch.autograd.grad(3 * theirs, logits))


@pytest.mark.parametrize(("channels", "side", "padding"), [(1, 28, 2), (3, 33, 0)])
def test_fused_pooling_equals_pytorchs(channels, side, padding):
    layer = torch.nn.Conv2d(channels, 6, 5, padding=padding).double()
    images = torch.randn(3, channels, side, side, dtype=torch.float64)
    images[:, :, :15] = 0  # a blank background, where all four corners tie
    outputs = convolve_and_pool(images, layer), F.max_pool2d(layer(images), 2)
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(*(torch.autograd.grad(one.sin().sum(), list(layer.parameters())) for one in outputs))


def test_dropout_keeps_the_mean():
    dropped = Dropout(0.3)(torch.ones(501, 301))
    assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


def test_the_linear_layer_of_inference_equals_pytorchs():
    layer, x = Linear(24, 40), torch.randn(11, 7, 24).transpose(0, 1)
    with torch.inference_mode():
        torch.testing.assert_close(layer(x), F.linear(x.double(), layer.weight.double(), layer.bias.double()).float())


def test_muon_steps_as_pytorchs_does():
    shapes = [(24, 16), (16, 24), (24, 16)]
    ours, theirs = ([torch.nn.Parameter(torch.ones(shape)) for shape in shapes] for _ in range(2))
    settings = {"lr": 0.1, "weight_decay": 0.1}
    optimizers = (
        Muon([{"params": ours}], ours, **settings),
        torch.optim.Muon(theirs, momentum=0.9, adjust_lr_fn="match_rms_adamw", **settings),
    )
    for _ in range(3):
        for own, other in zip(ours, theirs):
            own.grad = torch.randn_like(own)
            other.grad = own.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0.005)  # PyTorch's works in bfloat16


def test_an_extension_is_a_cycle_of_its_own():
    epochs = [0.5, 1, 5.5, 9.999, 10.2, 12]
    factors = [rate_factor("linear", 0.1, epoch, [0, 10, 12]) for epoch in epochs]
    assert factors == pytest.approx([0.5, 1, 0.5, 0, 1 / 6, 0], abs=1e-3)
