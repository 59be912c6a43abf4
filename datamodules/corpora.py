"""The built-in English-French corpora."""

from importlib.resources import as_file, files
from pathlib import Path

import numpy as np

from tercet.console import SPLITS
from tercet.datamodules.base import Examples
from tercet.datamodules.downloads import data_folder, download
from tercet.datamodules.readers.sentences import read_aligned, read_pairs
from tercet.datamodules.splits import Rows
from tercet.datamodules.translation import TranslationData


class MiniCorpus(TranslationData):
    """A few short, model-written sentences. All three splits are the same sentences."""

    def read(self) -> Examples:
        with as_file(files("tercet.datamodules") / "mini_corpus.tsv") as path:
            return self.paired(train=read_pairs(path))

    def split(self) -> dict[str, Rows]:
        return dict.fromkeys(SPLITS, np.arange(len(self.examples.targets)))

    def caveat(self) -> str:
        return "These are the sentences that it was trained on: the scores show memorisation, not translation."


class Tatoeba(TranslationData):
    """167,130 everyday sentence pairs from tatoeba.org and manythings.org/anki, CC BY 2.0."""

    url = "https://d2l-data.s3-accelerate.amazonaws.com/fra-eng.zip"
    checksum = "sha1:94646ad1522d915e7b0f9296181140edcf86a4f5"

    def fetch(self) -> Path:
        return download(self.url, self.checksum, data_folder() / "tatoeba" / "fra.txt", member="fra-eng/fra.txt")

    def prepare_data(self) -> None:
        self.fetch()

    def read(self) -> Examples:
        return self.paired(train=read_pairs(self.fetch()))


MULTI30K = {
    "train.en.gz": "d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f",
    "train.fr.gz": "622e75069e9f4c577425c4f277116ce66e63a2401c0a2312d90073cb12379a3c",
    "val.en.gz": "14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28",
    "val.fr.gz": "ca3106f1a72390591d25f6c45cb4cd39dec4cd3f123e099748a3ce5256c160e9",
    "test_2016_flickr.en.gz": "611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9",
    "test_2016_flickr.fr.gz": "6d326e188d259fb1d04ac19eae3af956559b3a0b93d7635e56c90987c40c8b90",
}


class Multi30k(TranslationData):
    """31,014 image captions (Elliott et al. 2016 and 2017), for non-commercial research and education."""

    url = "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/"

    def fetch(self) -> list[Path]:
        return [download(self.url + name, sha, data_folder() / "multi30k" / name) for name, sha in MULTI30K.items()]

    def prepare_data(self) -> None:
        self.fetch()

    def read(self) -> Examples:
        paths = self.fetch()
        return self.paired(**{name: read_aligned(*pair) for name, *pair in zip(SPLITS, paths[::2], paths[1::2])})
