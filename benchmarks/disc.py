"""Small MLPs: one fit against stock Lightning, and the table of 120 against a plain loop and JAX."""

import math
import multiprocessing
import time
from functools import partial
from itertools import pairwise, product
from statistics import median

import yaml

from benchmarks.harness import alone, fit, scratch, show

WIDTHS = {"disc_shallow": [2, 128, 2], "disc_deep": [2, 4, 8, 16, 32, 64, 128, 2]}
STDS = [None, 0.001, 0.01, 0.1, 1, 10]
SEEDS, EPOCHS = 10, 250


def torch_problem(widths, std=None, seed=0):
    import torch

    torch.set_num_threads(1)  # the faster setting for networks this small
    torch.manual_seed(seed)
    points = torch.rand(1000, 2) * 2 - 1
    layers = [layer for sizes in pairwise(widths) for layer in (torch.nn.Linear(*sizes), torch.nn.ReLU())]
    network = torch.nn.Sequential(*layers[:-1])
    for parameter in network.parameters() if std else []:
        parameter.data.normal_(0, std)
    return network, (points - points.mean(0)) / points.std(0), (points.square().sum(1) < 2 / math.pi).long()


def stock_lightning(widths, folder):
    import torch

    from benchmarks.stock import StockClassifier, stock_trainer

    start = time.perf_counter()
    network, *tensors = torch_problem(widths)
    loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(*tensors), 100, shuffle=True)
    stock_trainer(folder, max_epochs=EPOCHS).fit(StockClassifier(network, 2, partial(torch.optim.SGD, lr=0.1)), loader)
    return {"seconds": time.perf_counter() - start}


def plain_loop(widths, std, seed):
    import torch

    torch.set_flush_denormal(True)
    network, points, labels = torch_problem(widths, std, seed)
    optimizer = torch.optim.SGD(network.parameters(), 0.1)
    for _ in range(EPOCHS):
        for rows in torch.randperm(1000).split(100):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(network(points[rows]), labels[rows]).backward()
            optimizer.step()


def plain_loops():
    import torch._dynamo  # noqa: F401 (the first optimiser would import it on the clock)

    start = time.perf_counter()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        pool.starmap(plain_loop, product(WIDTHS.values(), STDS, range(SEEDS)), chunksize=1)
    return {"seconds": time.perf_counter() - start}


def jax_vmap():
    import jax
    import jax.numpy as jnp
    import numpy as np

    def loss(layers, x, labels):
        for weight, bias in layers[:-1]:
            x = jax.nn.relu(x @ weight + bias)
        log_probs = jax.nn.log_softmax(x @ layers[-1][0] + layers[-1][1])
        return -jnp.take_along_axis(log_probs, labels[:, None], 1).mean()

    def train(layers, points, labels, batches):
        def step(layers, rows):
            gradients = jax.grad(loss)(layers, points[rows], labels[rows])
            return jax.tree.map(lambda weight, gradient: weight - 0.1 * gradient, layers, gradients), None

        return jax.lax.scan(step, layers, batches)[0]

    def draw(shape, inputs):
        bound = inputs**-0.5
        draws = [
            rng.normal(0, std, (SEEDS, *shape)) if std else rng.uniform(-bound, bound, (SEEDS, *shape)) for std in STDS
        ]
        return np.concatenate(draws, dtype=np.float32)

    start, rng = time.perf_counter(), np.random.default_rng(0)
    points = rng.uniform(-1, 1, (len(STDS) * SEEDS, 1000, 2)).astype(np.float32)
    labels = ((points**2).sum(2) < 2 / math.pi).astype(np.int32)
    batches = rng.permuted(np.tile(np.arange(1000), (EPOCHS, 1)), axis=1).reshape(-1, 100)
    for widths in WIDTHS.values():
        layers = [(draw((before, after), before), draw((after,), before)) for before, after in pairwise(widths)]
        jax.block_until_ready(jax.jit(jax.vmap(train, (0, 0, 0, None)))(layers, points * 3**0.5, labels, batches))
    return {"seconds": time.perf_counter() - start}


def tercet_study(folder):
    """The whole command, report included, less its imports."""
    import tercet.cli.studying
    from tercet import recipes

    study = yaml.safe_load(recipes.find("disc_init", "study").read_text())
    for cure in ("xavier", "he"):
        del study["grid"]["initialisation"][cure]
    folder.with_suffix(".yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    start = time.perf_counter()
    tercet.cli.main(["study", f"--config={folder}.yaml", f"--run_dir={folder}", "--trainer.accelerator=cpu"])
    return {"seconds": time.perf_counter() - start}


def main():
    rows = []
    for recipe, widths in WIDTHS.items():
        pairs = [
            (alone(stock_lightning, widths, scratch("stock")), fit(f"{recipe}{i}", recipe, test=False))
            for i in range(3)
        ]
        stock, ours = median(one["seconds"] for one, _ in pairs), median(one["fit_seconds"] for _, one in pairs)
        rows.append(
            {
                "recipe": recipe,
                "stock s": stock,
                "tercet s": ours,
                "ratio": stock / ours,
                "MB": pairs[0][1]["megabytes"],
            }
        )
    show("One fit, median of three", rows)

    sides = {
        "tercet": alone(tercet_study, scratch("table")),
        "plain loop, two processes": alone(plain_loops),
        "JAX": alone(jax_vmap),
    }
    ours = sides["tercet"]["seconds"]
    show(
        "2 models × 6 initialisations × 10 seeds",
        [{"": name, **one, "ratio": one["seconds"] / ours} for name, one in sides.items()],
    )


if __name__ == "__main__":
    main()
