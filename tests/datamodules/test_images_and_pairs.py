import gzip
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
import torch

from tercet.datamodules import Images, Pairs
from tercet.datamodules.augmentation import stretch_contrast
from tercet.errors import UserError
from tests import samples
from tests.helpers import refusal

PAIRS = samples.pairs()
TSV = PAIRS.to_csv(sep="\t", index=False, header=False)


def test_stray_files_are_ignored_and_a_broken_image_is_named(home):
    shutil.copytree(home / "shapes", "shapes")
    Path("shapes/.ipynb_checkpoints").mkdir()
    for name in (".DS_Store", "disc/Thumbs.db", "disc/._0.png", "notes.txt", ".ipynb_checkpoints/0.png"):
        Path("shapes", name).write_bytes(b"\0")
    assert Images("shapes").read().targets.value_counts().to_dict() == {"disc": 40, "frame": 40, "line": 40}
    Path("shapes/line/7.png").write_bytes(Path("shapes/line/7.png").read_bytes()[:90])
    with pytest.raises(UserError, match=r"line/7\.png"):
        Images("shapes").read()


def test_train_and_test_folders_are_splits(home):
    shutil.copytree(home / "shapes", "shapes/train")
    samples.save_shapes(Path("shapes/Test"), each=2)
    data = Images("shapes")
    data.setup()
    assert data.spec.classes == ["disc", "frame", "line"] and len(data.splits["test"]) == 6


def test_contrast_keeps_black_and_white_and_moves_grey_both_ways():
    black, grey, white = stretch_contrast(torch.tensor([0, 127.5, 255]).repeat(500, 1, 1, 1), 0.45).unbind(3)
    assert black.max() == 0 and white.min() == pytest.approx(255)
    assert grey.min() < 60 < 195 < grey.max() and grey.mean() == pytest.approx(127.5, abs=8)


def test_batch_norm_refuses_batches_of_one(recipes):
    assert "Raise --data.batch_size" in refusal("fit", *recipes["lenet"], "--data.batch_size", 1)


def test_idx_files():
    images = np.random.default_rng(0).integers(256, size=(50, 28, 28), dtype=np.uint8)
    for name, array in {
        "my-images-idx3-ubyte.gz": images,
        "my-labels-idx1-ubyte.gz": np.arange(50, dtype=np.uint8) % 2,
    }.items():
        Path(name).write_bytes(
            gzip.compress(struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape) + array.tobytes())
        )
    examples = Images(".", size=28).read()
    assert np.array_equal(examples.inputs[:, 0], images) and list(examples.targets[:3]) == ["0", "1", "0"]


SPELLINGS = {
    "attribution": TSV.replace("\n", "\tCC-BY 2.0 (France) Attribution: tatoeba.org\n").encode(),
    "numbered": PAIRS.reset_index()
    .assign(number=range(len(PAIRS)))
    .iloc[:, [0, 1, 3, 2]]
    .to_csv(sep="\t", index=False, header=False)
    .encode(),
    "csv": PAIRS.set_axis(["English", "French"], axis=1).to_csv(index=False).encode("utf-8-sig"),
    "windows": ("My sentences\n\n" + PAIRS.to_csv(sep=";", index=False)).replace("\n", "\r\n").encode("cp1252"),
    "named in Russian": PAIRS.set_axis(["Английский", "Французский"], axis=1).to_csv(index=False).encode(),
    "a header above numbers": PAIRS.set_axis(["Vorlage", "Übersetzung"], axis=1).to_csv(index_label="Nr").encode(),
    "keys": PAIRS.rename(index="MSG-{}".format).to_csv(header=False).encode(),
    "half a pair": (TSV + "Alone.\t\n\n").encode(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_pairs_as_people_save_them(spelling):
    Path("pairs").write_bytes(SPELLINGS[spelling])
    examples = Pairs("pairs").read()
    assert (list(examples.inputs), list(examples.targets)) == (list(PAIRS["source"]), list(PAIRS["target"]))


def test_a_position_is_not_mistaken_for_a_number_in_the_first_row():
    PAIRS[2:].to_csv("pairs.csv", header=False)
    assert list(Pairs("pairs.csv", source=2).read().inputs) == list(PAIRS["target"][2:])


def test_quotes_and_words_for_nothing_are_text():
    Path("pairs.tsv").write_text(TSV + '"Stop, he said.\tNone\nNA\tIl dit "non"\n')
    examples = Pairs("pairs.tsv").read()
    assert [*examples.inputs[-2:], *examples.targets[-2:]] == ['"Stop, he said.', "NA", "None", 'Il dit "non"']


def test_aligned_files():
    for side in PAIRS:
        Path(side).write_text("\n".join(PAIRS[side]) + "\n")
    data = Pairs("source", "target")
    data.setup()
    assert data.decode(data.encoder.tokens(list(PAIRS["target"]))) == list(PAIRS["target"])
    Path("target").write_text("\n".join(PAIRS["target"][1:]))
    with pytest.raises(UserError, match=r"240.*239"):
        Pairs("source", "target").read()
