"""The networks. None reads a file or knows a datamodule: sizes come from a `Spec`."""

from tercet.models.base import Network
from tercet.models.lenet import LeNet
from tercet.models.mlp import MLP
from tercet.models.seq2seq import Seq2Seq
from tercet.models.supervised import Supervised

__all__ = ["MLP", "LeNet", "Network", "Seq2Seq", "Supervised"]
