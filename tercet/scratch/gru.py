"""One step of a gated recurrent unit. Shapes: B examples, I inputs, H state size."""

from torch import Tensor


def sigmoid(z: Tensor) -> Tensor:
    return 1 / (1 + (-z).exp())


def gru_cell(
    x: Tensor,  # (B, I)
    state: Tensor,  # (B, H)
    input_weight: Tensor,  # (3H, I): the reset gate's, the update gate's and the candidate's
    state_weight: Tensor,  # (3H, H)
    input_bias: Tensor,  # (3H,)
    state_bias: Tensor,  # (3H,)
) -> Tensor:
    x_reset, x_update, x_candidate = (x @ input_weight.T + input_bias).chunk(3, dim=1)
    h_reset, h_update, h_candidate = (state @ state_weight.T + state_bias).chunk(3, dim=1)
    reset = sigmoid(x_reset + h_reset)  # how much of the old state the candidate may see
    update = sigmoid(x_update + h_update)  # how much of the old state survives
    candidate = (x_candidate + reset * h_candidate).tanh()
    return update * state + (1 - update) * candidate  # near update = 1, gradients pass back undimmed
