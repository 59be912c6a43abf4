"""The layers of the encoder-decoder.

Shapes: B sentences, S source tokens, T target tokens, H width, A attention heads.
"""

import torch
from torch import Tensor, nn

from tercet.models.layers import Dropout, Linear, linear


def position_signals(length: int, width: int) -> Tensor:  # -> (length, width)
    """Sines and cosines of falling frequency, which tell attention where a token stands."""
    angles = torch.arange(length)[:, None] * 1000 ** -torch.linspace(0, 1, width // 2)
    return torch.cat([angles.sin(), angles.cos()], 1)


class EncoderLayer(nn.Module):
    """Adds to each token what a GRU reading from the left, and one from the right, make of it.

    The plain form is the first GRU alone.
    """

    def __init__(self, width: int, dropout: float, plain: bool) -> None:
        super().__init__()
        self.plain, self.dropout = plain, Dropout(dropout)
        self.rightward = nn.GRU(width, width if plain else width // 2, batch_first=True)
        if not plain:
            self.leftward = nn.GRU(width, width // 2, batch_first=True)
            self.norm = nn.LayerNorm(width)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:  # (B, S, H), (B,) -> (B, S, H)
        if self.plain:
            return self.dropout(self.rightward(x)[0])
        normed = self.norm(x)
        from_left = self.rightward(normed)[0]
        from_right = reverse(self.leftward(reverse(normed, lengths))[0], lengths)
        return x + self.dropout(torch.cat([from_left, from_right], 2))


def reverse(x: Tensor, lengths: Tensor) -> Tensor:
    """Reverse each sentence but leave its padding at the end, where no token's state depends on it."""
    batch, longest, _ = x.shape
    positions = (lengths[:, None] - 1 - torch.arange(longest, device=x.device)) % longest  # (B, S)
    rows = positions + torch.arange(batch, device=x.device)[:, None] * longest
    return x.flatten(0, 1).index_select(0, rows.flatten()).view(x.shape)


class DecoderLayer(nn.Module):
    """A GRU, attention over the source, and a feed-forward layer, each adding to its input.

    Attention follows the GRU instead of feeding it, so training runs the GRU over the whole target in one call.
    With no heads it is the GRU alone.
    """

    def __init__(self, width: int, heads: int, feed_forward: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.dropout = heads, Dropout(dropout)
        self.gru = nn.GRU(width, width, batch_first=True)
        if heads:
            self.attention = Attention(width, heads)
            self.expand, self.contract = Linear(width, feed_forward), Linear(feed_forward, width)
            self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))

    def remember(self, encoded: Tensor) -> Tensor:
        """What this layer needs of the source, computed once for a sentence."""
        return self.attention.remember(encoded) if self.heads else encoded

    def forward(self, x: Tensor, hidden: Tensor, memory: Tensor, padding: Tensor) -> tuple[Tensor, Tensor]:
        states = self.recur(self.norms[0](x) if self.heads else x, hidden)  # (B, T, H)
        if not self.heads:
            return self.dropout(states), states[:, -1]
        x = x + self.dropout(states)
        x = x + self.dropout(self.attention(self.norms[1](x), memory, padding))
        x = x + self.dropout(self.contract(self.expand(self.norms[2](x)).relu()))
        return x, states[:, -1]

    def recur(self, x: Tensor, hidden: Tensor) -> Tensor:
        """The GRU's state after each token. A search takes one token at a time, which is faster written out."""
        if self.training or x.shape[1] > 1:
            return self.gru(x, hidden[None])[0]
        x_weight, h_weight, x_bias, h_bias = self.gru.parameters()
        x_reset, x_update, x_new = linear(x[:, 0], x_weight, x_bias).chunk(3, 1)
        h_reset, h_update, h_new = linear(hidden, h_weight, h_bias).chunk(3, 1)
        reset, update = (x_reset + h_reset).sigmoid_(), (x_update + h_update).sigmoid_()
        candidate = x_new.addcmul(reset, h_new).tanh_()
        return candidate.lerp(hidden.to(candidate.dtype), update)[:, None]


class Attention(nn.Module):
    """Each target token takes a mean of the source tokens' values, weighted by how well their keys match its query."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key_value = Linear(width, width), Linear(width, 2 * width)
        self.weights = nn.Softmax(-1)  # a module, so that a hook can watch it
        self.output = Linear(width, width)

    def remember(self, encoded: Tensor) -> Tensor:  # (B, S, H) -> (B, 2, A, S, H/A)
        memory = self.key_value(encoded).unflatten(2, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)
        return memory.to(self.key_value.weight.dtype).contiguous().transpose(0, 1)

    def forward(self, x: Tensor, memory: Tensor, padding: Tensor) -> Tensor:
        keys, values = memory.unbind(1)
        batch, heads, _, size = keys.shape
        # In a search, a sentence's beams take the place of T, and so share one copy of its memory.
        queries = self.query(x).view(batch, -1, heads, size).transpose(1, 2)  # (B, A, T, H/A)
        with torch.autocast(x.device.type, enabled=False):  # these products are too small to gain from bfloat16
            matches = queries.to(keys.dtype) @ keys.mT * size**-0.5  # (B, A, T, S)
            found = self.weights(matches.masked_fill(padding[:, None, None], -torch.inf)) @ values
        return self.output(found.transpose(1, 2).reshape(x.shape))
