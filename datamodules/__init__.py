"""The data: reading it, splitting it, and serving it as batches of tensors."""

from tercet.datamodules.base import DataModule, Examples
from tercet.datamodules.classic_tables import BreastCancer, Disc, Iris
from tercet.datamodules.corpora import MiniCorpus, Multi30k, Tatoeba
from tercet.datamodules.images import ImageData, Images
from tercet.datamodules.mnist import MNIST
from tercet.datamodules.tabular import Table, TabularData
from tercet.datamodules.translation import Pairs, TranslationData

__all__ = [
    "MNIST",
    "BreastCancer",
    "DataModule",
    "Disc",
    "Examples",
    "ImageData",
    "Images",
    "Iris",
    "MiniCorpus",
    "Multi30k",
    "Pairs",
    "Table",
    "TabularData",
    "Tatoeba",
    "TranslationData",
]
