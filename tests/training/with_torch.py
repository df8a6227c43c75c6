"""s2sad beside and inside PyTorch."""

import numpy as np
import pytest
import torch

from benchmarks.training_models import in_torch
from s2sad import nn, optim
from s2sad.bridges import to_torch
from tests.reference import assert_close
from tests.training import shared


def test_twenty_steps_of_adam():
    shared.assert_same_network(in_torch, steps=20)


def test_adamw():
    theirs = torch.ones(30, dtype=torch.float64)
    own, peer = optim.AdamW(np.ones(30), 0.1), torch.optim.AdamW([theirs], 0.1)
    for gradient in np.random.default_rng(0).normal(size=(10, 30)):
        theirs.grad = torch.tensor(gradient)
        own.step(gradient)
        peer.step()
    assert_close(own.params, theirs, 1e-12)


@torch.no_grad()
def test_recurrent_cells():
    x, hidden, cell = torch.randn(3, 5, 4, dtype=torch.float64)
    state = hidden.numpy(), cell.numpy()

    def weights(peer):
        return (
            peer.weight_ih.T.numpy(),
            peer.weight_hh.T.numpy(),
            (peer.bias_ih + peer.bias_hh).numpy(),
        )

    lstm, rnn = torch.nn.LSTMCell(4, 4).double(), torch.nn.RNNCell(4, 4).double()
    assert_close(
        nn.lstm_cell(x.numpy(), state, *weights(lstm)), torch.stack(lstm(x, (hidden, cell))), 1e-12
    )
    assert_close(nn.rnn_cell(x.numpy(), state[0], *weights(rnn)), rnn(x, hidden), 1e-12)


@pytest.mark.parametrize("compiled", [False, True])
def test_bridge(compiled):
    layer = to_torch(diffusion := shared.Diffusion())
    inputs, order = torch.tensor(shared.INPUTS), torch.tensor(shared.ORDER)
    params = [torch.tensor(np.array(p), requires_grad=True) for p in (shared.WEIGHT, shared.RATE)]
    model = torch.compile(shared.model, backend="aot_eager") if compiled else shared.model
    value = model(layer, torch.tanh, inputs, *params, order)
    value.backward()
    shared.assert_model(value.detach(), *(p.grad for p in params))
    assert diffusion.calls == 1


def test_gradcheck_and_no_second_derivative():
    cube, x = to_torch(lambda x: x**3), torch.randn(3, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(cube, x)
    with torch.no_grad():
        assert_close(cube(x), x**3, 1e-12)
    with pytest.raises(RuntimeError, match="second derivative"):
        torch.autograd.grad(cube(x).sum(), x, create_graph=True)
