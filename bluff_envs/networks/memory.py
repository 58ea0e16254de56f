"""Memory: a recurrent cell that takes in a seat's events one at a time. Its state joins the observation.

The state depends on the seat's events alone, so it can be worked out for any position, at a table or in a batch.
"""

from typing import Any

import numpy as np
import torch
from torch import nn

from bluff_envs.engine.batch import Ints
from bluff_envs.engine.events import AUDIENCE, CARD, KIND, NONE, NUMBER, SEAT, TARGET, Rows, sees_details
from bluff_envs.engine.game import Game
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.state import MAX_SEATS

_NUMBER_UNIT = 16


def encode_events(game: Game, events: Rows, viewers: Any, players: Any) -> Floats:
    """Each event as its viewer sees it: one-hot kind, seat, target and card, and its number.

    Seats are counted clockwise from the viewer, the dead ones too, so that a seat keeps its place through a game.
    """
    kinds, width, rows = len(game.event_kinds), game.event_size, np.arange(len(events))
    audiences: Any = events[:, AUDIENCE]
    sees, out = sees_details(audiences, viewers), np.zeros((len(events), width), np.float32)
    out[rows, events[:, KIND]] = 1
    for column, start, shown in ((SEAT, kinds, True), (TARGET, kinds + MAX_SEATS, sees)):
        places = (events[:, column].astype(np.int64) - viewers) % players
        out[rows, start + places] = shown & (events[:, column] != NONE)
    if game.cards:
        out[rows, kinds + 2 * MAX_SEATS + events[:, CARD].clip(0)] = sees & (events[:, CARD] != NONE)
    out[:, -1] = np.where(sees & (events[:, NUMBER] != NONE), (events[:, NUMBER] / _NUMBER_UNIT).clip(-8, 8), 0)
    return out


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`range(start, start + length)` for each pair, one after the other."""
    return np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())


def unroll(
    cell: nn.Module, first: torch.Tensor, events: Floats, lengths: Ints, owners: Ints, ends: Ints
) -> torch.Tensor:
    """Run the cell over sequences, which lie one after the other in `events` and begin in the states `first`.

    Row i of the result is the state of sequence `owners[i]` after `ends[i]` of its events.
    """
    order = np.argsort(-lengths, kind="stable")  # longest first, so that those that go on are a prefix
    rank, steps = np.argsort(order), np.arange(lengths.max(initial=0))
    going = np.count_nonzero(lengths[:, None] > steps, axis=0)
    by_step = (lengths.cumsum() - lengths)[order][ranges(np.zeros_like(going), going)] + np.repeat(steps, going)
    states = [first[order]]
    for inputs in torch.from_numpy(events[by_step]).to(first).split(going.tolist()):
        states.append(cell(inputs, states[-1][: len(inputs)]))
    offsets = np.cumsum([0, len(first), *going])
    return torch.cat(states).index_select(0, torch.as_tensor(offsets[ends] + rank[owners], device=first.device))
