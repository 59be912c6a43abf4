"""The GRU encoder-decoder: one recurrent network reads the source sentence, and another writes its translation.

With `heads = 0` it is the classic form, where all that the decoder knows of the source is the encoder's last state.
Otherwise it also looks back at every source token through attention.
Shapes: B sentences, S source tokens, T target tokens, H width, V vocabulary size.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tercet.errors import require, require_fractions
from tercet.models.base import Network, Outputs, Scores
from tercet.models.decoding import Hypotheses, State, check_beam_size, search
from tercet.models.layers import Dropout, linear
from tercet.models.losses import TokenLoss
from tercet.models.metrics import translation_scores
from tercet.models.recurrent import DecoderLayer, EncoderLayer, position_signals
from tercet.spec import PAD, START, Batch, Corpus, Spec

LONGEST_OUTPUT = 600  # tokens


class Seq2Seq(Network):
    """A GRU encoder-decoder, for translation."""

    accepts = ("text",)
    positions: Tensor

    def __init__(
        self,
        width: int = 256,
        encoder_layers: int = 1,
        decoder_layers: int = 1,
        heads: int = 4,
        feed_forward: int = 512,
        dropout: float = 0.0,
        token_dropout: float = 0.0,
        teacher_forcing: float = 1.0,
        label_smoothing: float = 0.0,
        beam_size: int = 5,
        length_penalty: float = 1.0,
        **kwargs: Any,
    ) -> None:
        """
        Args:
            width: Size of the embeddings and of the recurrent states.
            encoder_layers: Depth of the encoder.
            decoder_layers: Depth of the decoder.
            heads: Attention heads. 0 gives the plain encoder-decoder.
            feed_forward: Width of the layer that follows attention.
            dropout: Share of features silenced at each training step.
            token_dropout: Share of whole input tokens silenced at each training step.
            teacher_forcing: Chance that the decoder trains on the true previous token, not on its own guess.
            label_smoothing: Share of each training label that is spread over the vocabulary.
            beam_size: Translations kept at each step of the search; 1 is greedy.
            length_penalty: A translation's score is its log-probability over its length to this power.
        """
        super().__init__(**kwargs)
        require(min(width, encoder_layers, decoder_layers, feed_forward) > 0, "Widths and depths must be at least 1.")
        require(heads >= 0 and width % (2 * heads or 2) == 0, f"width {width} is not a multiple of 2 × {heads} heads.")
        require(0 <= teacher_forcing <= 1, f"teacher_forcing must be from 0 to 1, not {teacher_forcing}.")
        require_fractions(label_smoothing=label_smoothing)
        check_beam_size(beam_size)
        self.width, self.heads, self.feed_forward = width, heads, feed_forward
        self.encoder_layers, self.decoder_layers = encoder_layers, decoder_layers
        self.dropout, self.token_dropout = Dropout(dropout), Dropout(token_dropout)
        self.teacher_forcing, self.label_smoothing = teacher_forcing, label_smoothing
        self.beam_size, self.length_penalty = beam_size, length_penalty

    def build(self, spec: Spec) -> None:
        width, heads, rate = self.width, self.heads, self.dropout.rate
        self.embedding = nn.Embedding(spec.vocabulary_size, width)  # serves source, target and output
        nn.init.normal_(self.embedding.weight, std=width**-0.5)
        positions = position_signals(LONGEST_OUTPUT, width) if heads else torch.zeros(LONGEST_OUTPUT, width)
        self.register_buffer("positions", positions, persistent=False)
        self.encoder = nn.ModuleList(EncoderLayer(width, rate, plain=not heads) for _ in range(self.encoder_layers))
        self.decoder = nn.ModuleList(
            DecoderLayer(width, heads, self.feed_forward, rate) for _ in range(self.decoder_layers)
        )
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def hidden_matrices(self) -> list[nn.Parameter]:
        return [weight for weight in (*self.encoder.parameters(), *self.decoder.parameters()) if weight.ndim == 2]

    def embed(self, tokens: Tensor, start: int = 0) -> Tensor:  # (B, T) -> (B, T, H)
        kept = self.token_dropout(self.positions.new_ones(*tokens.shape, 1))  # 0 for a silenced token
        x = self.embedding(tokens) * (kept * self.width**0.5) + self.positions[start : start + tokens.shape[1]]
        if torch.is_autocast_enabled("cpu"):  # or every later sum would be promoted to float32
            x = x.to(torch.get_autocast_dtype("cpu"))
        return self.dropout(x)

    def encode(self, source: Tensor) -> State:  # (B, S)
        padding = source == PAD
        lengths = (~padding).sum(1)
        x = self.embed(source)
        for layer in self.encoder:
            x = layer(x, lengths)
        x = self.encoder_norm(x)  # (B, S, H)
        summary = x[torch.arange(len(x), device=x.device), lengths - 1].tanh()  # (B, H)
        memory = [layer.remember(x) for layer in self.decoder]  # type: ignore[operator]
        return State([summary] * len(self.decoder), memory, padding)

    def decode(self, tokens: Tensor, state: State, start: int = 0) -> tuple[Tensor, State]:
        """Read `tokens`, (B, T), and give the logits of the token after each, (B, T, V)."""
        x, hidden = self.embed(tokens, start), []
        for layer, before, memory in zip(self.decoder, state.hidden, state.memory):
            x, after = layer(x, before, memory, state.padding)
            hidden.append(after)
        return linear(self.decoder_norm(x), self.embedding.weight), state._replace(hidden=hidden)

    def forward(self, source: Tensor, target: Tensor) -> Tensor:  # -> (B, T, V)
        state = self.encode(source)
        previous = F.pad(target[:, :-1], (1, 0), value=START)
        if self.training and self.teacher_forcing < 1:
            previous = self.mix_in_guesses(previous, state)
        return self.decode(previous, state)[0]

    @torch.no_grad()
    def mix_in_guesses(self, previous: Tensor, state: State) -> Tensor:
        """Swap some true tokens for the decoder's own. No gradient crosses an argmax, so this can be done ahead."""
        forced = torch.rand(previous.shape, device=previous.device) < self.teacher_forcing
        for step in range(1, previous.shape[1]):
            logits, state = self.decode(previous[:, step - 1 : step], state, step - 1)
            previous[:, step] = previous[:, step].where(forced[:, step], logits[:, 0].argmax(1))
        torch.clear_autocast_cache()  # it holds casts of the weights that carry no gradient
        return previous

    def training_loss(self, batch: Batch) -> Tensor:
        logits = self(batch.inputs, batch.targets).flatten(0, 1)
        return TokenLoss.apply(logits, batch.targets.flatten(), self.label_smoothing)

    def translate(self, source: Tensor, beam_size: int, length_penalty: float) -> Hypotheses:
        limits = (2 * (source != PAD).sum(1) + 16).clamp_max(LONGEST_OUTPUT)
        return search(self.decode, self.encode(source), limits, beam_size, length_penalty)

    def assess(self, batch: Batch) -> Outputs:
        logits = self(batch.inputs, batch.targets).flatten(0, 1)
        losses = F.cross_entropy(logits, batch.targets.flatten(), ignore_index=PAD, reduction="none")
        beam_size = 1 if self.fitting else self.beam_size  # greedy is enough to rank epochs
        best = self.translate(batch.inputs, beam_size, self.length_penalty).tokens[:, 0]  # (B, T)
        return {
            "losses": losses.view_as(batch.targets).sum(1),
            "lengths": (batch.targets != PAD).sum(1),
            "translations": F.pad(best.int(), (0, LONGEST_OUTPUT - best.shape[1]), value=PAD),
        }

    def score(self, outputs: Outputs, data: Corpus) -> Scores:
        translations = data.decode([tokens[tokens != PAD].tolist() for tokens in outputs["translations"].numpy()])
        in_full = not self.fitting or self.monitor not in ("loss", "bleu")
        scores = translation_scores(translations, data.references(outputs["rows"].tolist()), in_full)
        return {"loss": (outputs["losses"].sum() / outputs["lengths"].sum()).item(), **scores}
