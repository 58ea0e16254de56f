"""`sample_worlds`."""

from typing import Any

import numpy as np

from bluff_envs.agents.agent import Agent
from bluff_envs.engine.game import Game
from bluff_envs.engine.randomness import check_seed
from bluff_envs.engine.table import Table
from bluff_envs.engine.view import View, table_and_seat
from bluff_envs.errors import whole_number
from bluff_envs.loading import load_agent
from bluff_envs.search.beliefs import Beliefs
from bluff_envs.search.name import MAX_WORLDS


def sample_worlds(
    table: Table | View, seat: int | None, agent: Any, count: int = 100, seed: int | None = None
) -> list[Table]:
    """Tables that `seat` cannot tell from this one, each drawn as often as it is likely if the others play as `agent`.

    `agent` is anything that `load_agent` takes. For a View, `seat` may be None.
    """
    table, seat = table_and_seat(table, seat)
    count, rng = whole_number("count", count, 1, MAX_WORLDS), np.random.default_rng(check_seed(seed))
    return Beliefs(model_of(agent, table.game, rng)).tables(table, seat, count, rng)


def model_of(agent: Any, game: Game, rng: np.random.Generator) -> Agent:
    """The agent with a random stream of its own, or the network of one that searches."""
    return load_agent(agent, game, int(rng.integers(2**31))).without_search
