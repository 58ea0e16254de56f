"""Drawing an action from a network's logits."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from bluff_envs.agents.agent import Masks
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.compiling import array, compile_kernel
from bluff_envs.engine.layout import Floats
from bluff_envs.errors import BadInput

_NEGLIGIBLE = -16.0  # a logit this far below the best adds less than float32 can hold


def sample_actions(logits: Floats, masks: Masks, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """A legal action a row, drawn from the softmax over the legal logits, and its log-probability."""
    return actions_at(logits, masks, rng.random(len(masks)))


def actions_at(logits: Floats, masks: Masks, draws: Any) -> tuple[Ints, Floats]:
    """The same, from a uniform number for each row."""
    if logits.shape != masks.shape:
        raise BadInput(f"The network gave logits of shape {logits.shape} for masks of shape {masks.shape}.")
    actions, log_probs = np.empty(len(masks), np.int64), np.empty(len(masks), np.float32)
    _kernel()(np.ascontiguousarray(logits, np.float32), masks, draws, actions, log_probs)
    return actions, log_probs


def _sample(logits: Any, masks: Any, draws: Any, actions: Any, log_probs: Any) -> None:
    legal = np.empty(masks.shape[1] + 1, np.int64)
    sums = np.empty(masks.shape[1], np.float32)
    for row in range(len(masks)):
        count = 0
        for action in range(masks.shape[1]):
            legal[count] = action
            count += int(masks[row, action] != 0)
        best = logits[row, legal[0]]
        for index in range(count):
            best = max(best, logits[row, legal[index]])
        total = np.float32(0)
        for index in range(count):
            gap = logits[row, legal[index]] - best
            if gap > _NEGLIGIBLE:
                total += np.exp(gap)
            sums[index] = total
        index = 0
        while index < count - 1 and sums[index] <= draws[row] * total:
            index += 1
        actions[row] = legal[index]
        log_probs[row] = logits[row, legal[index]] - best - np.log(total)


@functools.cache
def _kernel() -> Callable[..., None]:
    arguments = (array(np.float32, 2), array(np.int8, 2), array(np.float64), array(np.int64), array(np.float32))
    return compile_kernel(_sample, "sample_actions", arguments)
