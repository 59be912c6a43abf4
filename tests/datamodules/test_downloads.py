import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from tercet.datamodules import Tatoeba
from tests import samples
from tests.helpers import refusal


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves a small Tatoeba on loopback."""
    with zipfile.ZipFile("fra-eng.zip", "w") as archive:
        archive.writestr("fra-eng/fra.txt", samples.pairs().to_csv(sep="\t", index=False, header=False))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setenv("TERCET_DATA", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(Tatoeba, "url", address + "fra-eng.zip")
        monkeypatch.setattr(Tatoeba, "checksum", hashlib.sha256(Path("fra-eng.zip").read_bytes()).hexdigest())
        yield address
        server.shutdown()


def test_a_file_is_fetched_once(server):
    assert len(Tatoeba().read().targets) == 240
    Path("fra-eng.zip").unlink()
    assert len(Tatoeba().read().targets) == 240
    assert [path.name for path in Path("data/tatoeba").iterdir()] == ["fra.txt"]


@pytest.mark.parametrize(
    ("spoil", "cause"), [(Path.unlink, "could not be fetched"), (partial(Path.write_text, data="x"), "checksum")]
)
def test_a_failure_leaves_nothing_and_says_what_to_put_where(server, spoil, cause):
    spoil(Path("fra-eng.zip"))
    message = refusal("fit", "--config", "tatoeba")
    assert cause in message and server in message and "data/tatoeba/fra.txt" in message
    assert not Path("data").exists() and not Path("runs").exists()


def test_mnist_offline(server, monkeypatch):
    monkeypatch.setattr("torchvision.datasets.MNIST.mirrors", [server])
    message = refusal("fit", "--config", "mnist_mlp")
    assert "t10k-labels-idx1-ubyte" in message and "data/MNIST/raw" in message and not Path("data").exists()
