"""The attacker that needs no training: search, which takes the other seats to play as the target does."""

import time
from typing import Any

from bluff_envs.agents.shipped import PRETRAINED, is_shipped
from bluff_envs.arena.evaluation import evaluate
from bluff_envs.errors import BadInput
from bluff_envs.loading import load_agent
from bluff_envs.reports.exploitation import Exploitation, above_par
from bluff_envs.search.agent import SearchAgent
from bluff_envs.search.beliefs import check_model
from bluff_envs.search.name import Budget


def search_attack(agent: Any, worlds: int | None, **conditions: Any) -> Exploitation:
    """`conditions` are `evaluate`'s. The search starts from the target's own network, or else from `pretrained`."""
    game = conditions["game"]
    target = check_model(load_agent(agent, game, network=conditions["network"]))
    if not (target.is_network or is_shipped(PRETRAINED, game)):
        raise BadInput(f"Search needs a network, and {target.name} is not one. Leave out attacker, to train one.")
    own = target if target.is_network else load_agent(PRETRAINED, game)
    budget, start = Budget() if worlds is None else Budget(worlds), time.monotonic()
    scored = evaluate(SearchAgent(own, own.name + budget.suffix, budget, 0, target), against=[agent], **conditions)
    spent = {"steps": 0, "minutes": (time.monotonic() - start) / 60, "init": own.name, "run": None}
    found = above_par(scored.results[0]) | spent | {"start": "search", "worlds": budget.worlds, "attacks": []}
    return Exploitation(scored.record | {"exploit": found}, scored.results, [], [])
