"""`sample_worlds` and `advise`, which take an agent by name."""

from dataclasses import replace
from typing import Any

import numpy as np

from bluff_envs.agents.agent import Agent
from bluff_envs.engine.game import Game
from bluff_envs.engine.randomness import check_seed
from bluff_envs.engine.table import Table
from bluff_envs.engine.view import View, table_and_seat
from bluff_envs.errors import whole_number
from bluff_envs.loading import load_agent
from bluff_envs.search.advice import Advice, advice_of
from bluff_envs.search.agent import SearchAgent
from bluff_envs.search.beliefs import Beliefs
from bluff_envs.search.name import MAX_WORLDS, Budget

_ADVICE_WORLDS = 1000


def sample_worlds(
    table: Table | View, seat: int | None, agent: Any, count: int = 100, seed: int | None = None
) -> list[Table]:
    """Tables that `seat` cannot tell from this one, each drawn as often as it is likely if the others play as `agent`.

    `agent` is anything that `load_agent` takes. For a View, `seat` may be None.
    """
    table, seat = table_and_seat(table, seat)
    count, rng = whole_number("count", count, 1, MAX_WORLDS), np.random.default_rng(check_seed(seed))
    return Beliefs(model_of(agent, table.game, rng)).tables(table, seat, count, rng)


def advise(
    table: Table | View, seat: int | None, agent: Any, worlds: int | None = None, seed: int | None = 0
) -> Advice:
    """What `agent` would do in this seat, and what it would believe, if everyone played as it does.

    `worlds` is 1,000 by default, or the budget of an agent that searches.
    """
    table, seat = table_and_seat(table, seat)
    rng, loaded = np.random.default_rng(check_seed(seed)), load_agent(agent, table.game)
    budget = loaded.budget if isinstance(loaded, SearchAgent) else Budget(_ADVICE_WORLDS)
    budget = budget if worlds is None else replace(budget, worlds=worlds)
    return advice_of(model_of(loaded, table.game, rng), table, seat, budget, rng)


def model_of(agent: Any, game: Game, rng: np.random.Generator) -> Agent:
    """The agent with a random stream of its own, or the network of one that searches."""
    return load_agent(agent, game, int(rng.integers(2**31))).without_search
