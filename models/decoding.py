"""Greedy and beam search over a batch of sentences. They know the network only as a function that takes a step.

Shapes: B sentences, K beams, T tokens, V vocabulary size.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from tercet.errors import require
from tercet.spec import END, PAD, START

WIDEST_BEAM = 1000


class State(NamedTuple):
    hidden: list[Tensor]  # of each decoder layer: (B * K, H)
    memory: list[Tensor]  # of the source, for each layer: (B, ...)
    padding: Tensor  # (B, S)

    def follow(self, beams: Tensor) -> "State":
        return self._replace(hidden=[hidden[beams] for hidden in self.hidden])

    def keep(self, sentences: Tensor) -> "State":
        hidden = [hidden.unflatten(0, (len(self.padding), -1))[sentences].flatten(0, 1) for hidden in self.hidden]
        return State(hidden, [memory[sentences] for memory in self.memory], self.padding[sentences])


class Hypotheses(NamedTuple):
    tokens: Tensor  # (B, K, T), best first, padded after END
    scores: Tensor  # (B, K): log-probability / length ** length_penalty


Step = Callable[[Tensor, State, int], tuple[Tensor, State]]  # last tokens, state, position -> logits, state


def check_beam_size(beam_size: int) -> None:
    require(1 <= beam_size <= WIDEST_BEAM, f"beam_size must be from 1 to {WIDEST_BEAM}, not {beam_size}.")


@torch.no_grad()
def search(step: Step, state: State, limits: Tensor, beam_size: int, length_penalty: float) -> Hypotheses:
    """Translate each sentence in at most its `limits` tokens, END included."""
    check_beam_size(beam_size)
    if beam_size == 1:
        return greedy_search(step, state, limits, length_penalty)
    return beam_search(step, state, limits, beam_size, length_penalty)


def allowed_log_probs(logits: Tensor, ended: Tensor, must_end: Tensor) -> Tensor:  # (N, 1, V), (N,), (N,) -> (N, V)
    log_probs = torch.log_softmax(logits[:, 0], 1, out=logits[:, 0])  # in place, as it is megabytes
    ended, must_end = ended.nonzero()[:, 0], must_end.nonzero()[:, 0]  # a mask would pass over every row
    log_probs[:, :END] = -torch.inf  # padding, unknown and start are never written
    log_probs[must_end, END + 1 :] = -torch.inf
    log_probs[ended] = -torch.inf
    log_probs[ended, PAD] = 0  # an ended translation goes on with padding, at no cost
    return log_probs


def greedy_search(step: Step, state: State, limits: Tensor, length_penalty: float) -> Hypotheses:
    """Take the likeliest token at each step."""
    tokens = [torch.full_like(limits, START)]
    total = torch.zeros_like(limits, dtype=state.hidden[0].dtype)
    ended = torch.zeros_like(limits, dtype=torch.bool)
    while not ended.all():
        logits, state = step(tokens[-1][:, None], state, len(tokens) - 1)
        log_prob, token = allowed_log_probs(logits, ended, limits == len(tokens)).max(1)
        tokens.append(token)
        total, ended = total + log_prob, token <= END
    written = torch.stack(tokens[1:], 1)  # (B, T)
    return Hypotheses(written[:, None], (total / (written != PAD).sum(1) ** length_penalty)[:, None])


def beam_search(step: Step, state: State, limits: Tensor, width: int, length_penalty: float) -> Hypotheses:
    """Keep the `width` best translations at each step. A sentence leaves the batch once all of its have ended."""
    batch, longest = len(limits), int(limits.max())
    totals = state.hidden[0].new_zeros(batch, 1)  # (B, K) log-probabilities; K starts at 1 and grows to `width`
    tokens = limits.new_full((batch, 1, 1), START)  # (B, K, T)
    found = Hypotheses(limits.new_full((batch, width, longest), PAD), totals.new_full((batch, width), -torch.inf))
    searching = torch.arange(batch, device=limits.device)
    for length in range(1, longest + 1):
        batch, beams, _ = tokens.shape
        last = tokens[..., -1].flatten()
        logits, state = step(last[:, None], state, length - 1)
        ended = (last == END) | (last == PAD)
        log_probs = allowed_log_probs(logits, ended, (limits[searching] == length).repeat_interleave(beams))

        # Only a beam's `width` best continuations can be among the sentence's `width` best.
        log_probs, options = log_probs.view(batch, beams, -1).topk(min(width, logits.shape[2]))
        candidates = totals[..., None] + log_probs
        lengths = (tokens[..., 1:] != PAD).sum(2, keepdim=True) + (options != PAD)
        scores = (candidates / lengths.clamp_min(1) ** length_penalty).flatten(1)
        scores, chosen = scores.topk(min(width, scores.shape[1]))  # (B, K)
        totals, token = candidates.flatten(1).gather(1, chosen), options.flatten(1).gather(1, chosen)
        token = token.masked_fill(scores.isinf(), PAD)  # fewer translations exist than beams
        parents = chosen // options.shape[2] + torch.arange(batch, device=chosen.device)[:, None] * beams
        tokens = torch.cat([tokens.flatten(0, 1)[parents], token[..., None]], 2)
        state = state.follow(parents.flatten())

        done = (token <= END).all(1)
        if done.any():
            found.tokens[searching[done], : token.shape[1], :length] = tokens[done, :, 1:]
            found.scores[searching[done], : token.shape[1]] = scores[done]
            searching, tokens, totals, state = searching[~done], tokens[~done], totals[~done], state.keep(~done)
            if not len(searching):
                break
    return found
