from itertools import product

import pytest
import torch
from torch.nn.utils.rnn import pad_sequence

from tercet.models import Seq2Seq
from tercet.models.decoding import beam_search, greedy_search
from tercet.spec import END, PAD, Spec

WORDS = 3


@pytest.fixture(params=[(0, 0), (2, 1), (2, 2), (4, 3)], ids=str)
def model(request):
    heads, seed = request.param
    model = Seq2Seq(
        width=16, heads=heads, feed_forward=16, encoder_layers=2, decoder_layers=2, init="normal", init_scale=0.6
    )
    model.seed = seed
    model.adapt_to(Spec("text", vocabulary_size=END + 1 + WORDS))
    return model.eval().requires_grad_(False)


@pytest.fixture
def sentences():
    return [torch.cat([torch.randint(WORDS, (length,)) + END + 1, torch.tensor([END])]) for length in (1, 7, 3, 4)]


def written(tokens):
    return [one[one != PAD].tolist() for one in tokens]


def test_a_beam_of_one_is_greedy(model, sentences):
    arguments = model.decode, model.encode(pad_sequence(sentences, batch_first=True)), torch.tensor([9, 4, 6, 12])
    greedy, beam = greedy_search(*arguments, 1.0), beam_search(*arguments, 1, 1.0)
    assert written(greedy.tokens[:, 0]) == written(beam.tokens[:, 0])
    torch.testing.assert_close(greedy.scores, beam.scores)


@pytest.mark.parametrize("penalty", [0.0, 1.0])
def test_a_wide_beam_is_exhaustive(model, sentences, penalty):
    source, words = sentences[2][None], range(END + 1, END + 1 + WORDS)
    scores = {}
    for target in ((*start, END) for length in range(4) for start in product(words, repeat=length)):
        log_probs = model(source, torch.tensor([target]))[0].log_softmax(1)
        scores[target] = log_probs[range(len(target)), target].sum().item() / len(target) ** penalty
    found = beam_search(model.decode, model.encode(source), torch.tensor([4]), 50, penalty)
    assert found.scores[0, : len(scores)].tolist() == pytest.approx(sorted(scores.values(), reverse=True), abs=1e-4)
    assert written(found.tokens[0, :1]) == [list(max(scores, key=scores.get))]


@pytest.mark.parametrize("width", [1, 3])
def test_padding_changes_nothing(model, sentences, width):
    together = model.translate(pad_sequence(sentences, batch_first=True), width, 1.0)
    for sentence, tokens, scores in zip(sentences, *together):
        alone = model.translate(sentence[None], width, 1.0)
        assert written(alone.tokens[0]) == written(tokens)
        torch.testing.assert_close(alone.scores[0], scores)
