"""Training through time: what each sample's seat read before it, and the states worked out again with gradients."""

import numpy as np
import torch
from torch import nn

from bluff_envs.agents.seat_memory import Reading
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.layout import Floats
from bluff_envs.networks.memory import ranges, unroll


class Readings:
    """One for each sample of the rollout buffer, in the same order."""

    def __init__(self) -> None:
        self._parts: list[Reading] = []

    def add(self, reading: Reading) -> None:
        self._parts.append(reading)

    def keep(self, rows: Ints, states: Floats) -> None:
        """Only these samples stay for the next rollout. Its gradients stop at their states."""
        if self._parts:
            old = self._whole()
            self._parts = [Reading(states, (old.first + old.lengths)[rows], np.zeros_like(rows), old.events[:0])]

    def _whole(self) -> Reading:
        if len(self._parts) > 1:
            self._parts = [Reading(*map(np.concatenate, zip(*self._parts, strict=True)))]
        return self._parts[0]

    def states(self, cell: nn.Module, rows: Ints, owners: Ints, device: torch.device) -> torch.Tensor:
        """For the samples `rows`, in the order of play. Each follows on from its seat's last, if that is here."""
        whole, order = self._whole(), np.argsort(owners, kind="stable")
        rows, owners = rows[order], owners[order]
        first, lengths = whole.first[rows], whole.lengths[rows]
        begins = np.append(True, (owners[1:] != owners[:-1]) | (first[1:] != (first + lengths)[:-1]))
        sequences = begins.cumsum() - 1
        ends = first + lengths - first[begins][sequences]
        events = whole.events[ranges((whole.lengths.cumsum() - whole.lengths)[rows], lengths)]
        before, back = torch.as_tensor(whole.before[rows[begins]], device=device), np.argsort(order)
        return unroll(cell, before, events, ends[np.roll(begins, -1)], sequences[back], ends[back])
