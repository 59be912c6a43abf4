"""Sentences as subword tokens, by sentencepiece."""

import base64
import io
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
import torch
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer
from torch import Tensor

from tercet.spec import END, PAD, START, UNKNOWN

LONGEST = 256  # tokens of a sentence, END included


@dataclass
class Subwords:
    """One byte-pair vocabulary for both languages. It keeps case, accents and punctuation."""

    model: str  # sentencepiece's, in base 64
    longest_source: int = LONGEST  # tokens; the network has not learnt to read further

    @classmethod
    def fit(cls, sentences: list[str], size: int | None) -> Self:
        sentences = sentences[:: len(sentences) // 1_000_000 + 1]
        text = "".join(sentences)
        size = size or round(2 * len(text) ** 0.5)  # a larger corpus can teach more words
        model = io.BytesIO()
        SentencePieceTrainer.train(
            sentence_iterator=iter(sentences),
            model_writer=model,
            model_type="bpe",
            vocab_size=max(size, len(set(text)) + 32),
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            max_sentence_length=1 << 20,
            pad_id=PAD,
            unk_id=UNKNOWN,
            bos_id=START,
            eos_id=END,
            minloglevel=2,
        )
        return cls(base64.b64encode(model.getvalue()).decode())

    @cached_property
    def processor(self) -> SentencePieceProcessor:
        return SentencePieceProcessor(model_proto=base64.b64decode(self.model))

    def tokens(self, sentences: list[str]) -> list[list[int]]:
        return self.processor.encode(sentences)

    def decode(self, sentences: list[list[int]]) -> list[str]:
        return [self.processor.decode(tokens) for tokens in sentences]

    def pieces(self, tokens: list[int]) -> list[str]:
        return [self.processor.id_to_piece(token) for token in tokens if token != PAD]

    def parts(self, tokens: list[int]) -> list[list[int]]:
        """Cut a line that is longer than any seen in training: after a sentence if possible, else between words."""
        parts, start = [], 0
        while len(tokens) - start > self.longest_source:
            pieces = self.pieces(tokens[start : start + self.longest_source + 1])
            words = [index for index, piece in enumerate(pieces) if index and piece.startswith("▁")]
            sentences = [index for index in words if pieces[index - 1][-1] in ".!?…。"]
            length = sentences[0] if sentences else words[-1] if words else self.longest_source
            parts.append(tokens[start : start + length])
            start += length
        return [*parts, tokens[start:]] if tokens else []


class Sentences:
    """Many sentences in one flat tensor, from which any of them can be cut as a padded batch."""

    def __init__(self, sentences: list[list[int]], device: torch.device) -> None:
        ended = [[*tokens[: LONGEST - 1], END] for tokens in sentences]
        self.lengths = torch.tensor([len(tokens) for tokens in ended])  # on the CPU, so that no step waits for a GPU
        self.starts = self.lengths.cumsum(0) - self.lengths
        self.tokens = torch.from_numpy(np.fromiter(chain(*ended, [PAD]), np.int64)).to(device)

    def padded(self, rows: Tensor) -> Tensor:  # -> (rows, longest)
        lengths = self.lengths[rows, None]
        steps = torch.arange(int(lengths.max()))
        positions = (self.starts[rows, None] + steps).where(steps < lengths, -1)
        return self.tokens[positions.to(self.tokens.device, non_blocking=True)]
