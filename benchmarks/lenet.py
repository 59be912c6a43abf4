"""LeNet-5 on MNIST: time to 99.0% against stock Lightning, and images per second against a plain loop."""

import argparse
import time
from functools import partial
from statistics import mean, median, stdev

from benchmarks.harness import alone, fit, scratch, show


def classic_lenet():
    from torch import nn

    return nn.Sequential(
        *(nn.Conv2d(1, 6, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10)),
    )


def preloaded(train):
    from torchvision.datasets import MNIST

    from tercet.datamodules.downloads import data_folder

    data = MNIST(data_folder(), train, download=True)
    return data, (data.data[:, None] / 255 - 0.1307) / 0.3081, data.targets


def stock_lightning(seed, folder):
    """Stops at the first epoch that reaches 99.0% on the test set. Those checks are not on its clock."""
    import lightning
    import torch
    from torchvision import transforms

    from benchmarks.stock import StockClassifier, stock_trainer

    (data, _, _), (_, images, labels) = preloaded(True), preloaded(False)
    data.transform = transforms.Compose([transforms.ToTensor(), transforms.Normalize(0.1307, 0.3081)])
    result = {"seconds": 0.0}

    class Clock(lightning.Callback):
        def on_train_epoch_start(self, trainer, model):
            self.start = time.perf_counter()

        @torch.no_grad()
        def on_train_epoch_end(self, trainer, model):
            result["seconds"] += time.perf_counter() - self.start
            result["accuracy"] = (model.network(images).argmax(1) == labels).sum().item() / len(labels)
            result["epochs"], trainer.should_stop = trainer.current_epoch + 1, result["accuracy"] >= 0.99

    lightning.seed_everything(seed)
    model = StockClassifier(classic_lenet(), 10, partial(torch.optim.Adam, lr=1e-3))
    stock_trainer(folder, max_epochs=20, callbacks=[Clock()]).fit(
        model, torch.utils.data.DataLoader(data, 64, shuffle=True)
    )
    return result


def plain_loop(epochs=3):
    import torch

    (_, images, labels), network = preloaded(True), classic_lenet()
    optimizer = torch.optim.Adam(network.parameters(), 1e-3)
    start = time.perf_counter()
    for _ in range(epochs):
        for rows in torch.randperm(len(labels)).split(64):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(network(images[rows]), labels[rows]).backward()
            optimizer.step()
    return {"images/s": epochs * len(labels) / (time.perf_counter() - start)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = range(parser.parse_args().seeds)
    stock = [alone(stock_lightning, seed, scratch("stock")) for seed in seeds[:3]]
    show("Stock Lightning, to 99.0%", stock)
    stock_seconds, plain = median(one["seconds"] for one in stock), alone(plain_loop)
    show("Plain loop, tensors preloaded", [plain])
    for recipe in ("mnist_lenet_fast", "mnist_lenet", "mnist_mlp"):
        runs = [fit(f"{recipe}{seed}", recipe, "--seed_everything", seed) for seed in seeds]
        accuracies, seconds = (
            [100 * run["test"]["accuracy"] for run in runs],
            median(run["fit_seconds"] for run in runs),
        )
        speed = 55_000 * runs[0]["epochs"] / seconds  # loading, validation and checkpoints are on this clock
        row = {
            "test %": f"{mean(accuracies):.3f}",
            "sd": stdev(accuracies) if len(runs) > 1 else None,
            "seconds": seconds,
        }
        row |= {"stock / tercet": stock_seconds / seconds, "images/s": speed, "/ plain loop": speed / plain["images/s"]}
        show(recipe, [row | {"MB": max(run["megabytes"] for run in runs)}])


if __name__ == "__main__":
    main()
