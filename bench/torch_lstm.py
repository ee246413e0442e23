"""Training an LSTM with Gal's dropout in PyTorch. peers_torch.py describes the options."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

import peer
import torch_networks as networks
from peer import LSTM_BATCH, LSTM_FEATURES, LSTM_TIMES, LSTM_UNITS, Options, Work
from torch_networks import Parameters

# From the masked inputs, as [time, row, feature], and the state's mask to the last state.
Recurrence = Callable[[Tensor, Tensor], Tensor]


def last_state(drives: Tensor, mask: Tensor, weights: Tensor) -> Tensor:
    """`drives` holds each time's product with its inputs. One sigmoid serves three gates."""
    h, c = torch.zeros_like(mask), torch.zeros_like(mask)
    units = mask.shape[1]
    for drive in drives.unbind():
        gates, candidate = torch.addmm(drive, h * mask, weights).split([3 * units, units], 1)
        i, f, o = gates.sigmoid().chunk(3, 1)
        c = f * c + i * candidate.tanh()
        h = o * c.tanh()
    return h


def trainer(recurrence: Recurrence, parameters: Parameters, options: Options) -> Work:
    head = networks.initial([(1, LSTM_UNITS)], options)
    x, y = torch.randn(LSTM_TIMES, LSTM_BATCH, LSTM_FEATURES), torch.randn(LSTM_BATCH, 1)
    widths = [LSTM_FEATURES, LSTM_UNITS, LSTM_UNITS]
    optimiser = torch.optim.Adam(
        [tensor.requires_grad_() for tensor in (*parameters, *head)],
        lr=peer.LEARNING_RATE,
        weight_decay=peer.WEIGHT_DECAY,
        fused=True,
    )

    def loss(masks: Tensor) -> Tensor:
        on_inputs, on_state, on_last = masks.split(widths, 1)
        h = recurrence(x * on_inputs, on_state.contiguous())
        return functional.mse_loss(networks.mlp(head, h * on_last), y)

    forward = networks.compiled_if_asked(loss, options)

    def step() -> None:
        optimiser.zero_grad()
        forward(torch.empty(LSTM_BATCH, sum(widths)).bernoulli_(peer.KEEP) / peer.KEEP).backward()
        optimiser.step()

    return peer.counted(step)


def training(options: Options) -> Work:
    on_inputs, bias = networks.initial([(4 * LSTM_UNITS, LSTM_FEATURES)], options)
    on_state = torch.randn(LSTM_UNITS, 4 * LSTM_UNITS) / LSTM_UNITS**0.5
    loop = torch.jit.script(last_state) if "script" in options else last_state

    def recurrence(x: Tensor, mask: Tensor) -> Tensor:
        return loop(functional.linear(x, on_inputs, bias), mask, on_state)

    return trainer(recurrence, [on_inputs, bias, on_state], options)


def fused_training(options: Options) -> Work:
    """Not the same model: nn.LSTM runs its whole loop in oneDNN, and cannot mask the state."""
    layer = torch.nn.LSTM(LSTM_FEATURES, LSTM_UNITS)
    return trainer(lambda x, _mask: layer(x)[1][0][0], list(layer.parameters()), options)
