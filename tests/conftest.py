import os

os.environ["OMP_NUM_THREADS"] = "1"  # the same rounding everywhere, and room for two test processes
if os.environ.get("TERCET_DATA"):
    os.environ["TERCET_DATA"] = os.path.abspath(os.environ["TERCET_DATA"])  # noqa: PTH100 (tests change folder)

import pytest
import torch

from tests import samples
from tests.helpers import tercet


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")


@pytest.fixture(autouse=True)
def own_folder_and_seed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PL_GLOBAL_SEED", "0")
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """Small data of each kind. Tests only read it."""
    folder = tmp_path_factory.mktemp("data")
    samples.customers().to_csv(folder / "customers.csv", index=False)
    samples.save_shapes(folder / "shapes")
    samples.pairs().to_csv(folder / "pairs.tsv", sep="\t", index=False, header=False)
    return folder


@pytest.fixture(scope="session")
def recipes(home):
    """Flags for a quick run of each network, with every source of randomness and a schedule on."""
    own = {
        "mlp": f"--config table --data.target Churn --model.hidden [24,16] --data.path {home}/customers.csv",
        "lenet": f"--config images --data.batch_size 32 --data.noise 0.1 --data.path {home}/shapes",
        "seq2seq": "--config pairs --model.width 32 --model.feed_forward 32 --model.teacher_forcing 0.8 "
        "--model.encoder_layers 1 --model.decoder_layers 1 --model.learning_rate 0.02 --model.beam_size 2 "
        f"--data.batch_size 400 --data.path {home}/pairs.tsv",
    }
    shared = "--model.dropout 0.1 --trainer.max_epochs 6 --trainer.accelerator cpu"
    return {name: f"{flags} {shared}".split() for name, flags in own.items()}


@pytest.fixture(scope="session")
def trained(home, recipes):
    """The folder of an uninterrupted run of that network. Tests copy it before they change it."""

    def folder(network):
        if not (home / network).exists():
            tercet("fit", *recipes[network], "--run_dir", home / network)
        return home / network

    return folder


@pytest.fixture(params=["mlp", "lenet", "seq2seq"])
def network(request):
    return request.param


@pytest.fixture
def inputs(home, network, tmp_path):
    """Something for that network to predict on."""
    (tmp_path / "sentences.txt").write_text("\n".join(samples.pairs()["source"][:25]) + "\n")
    return {"mlp": home / "customers.csv", "lenet": home / "shapes", "seq2seq": tmp_path / "sentences.txt"}[network]
