"""A pickle names each class by its module. These stand-ins let the pickled agents of earlier releases find theirs."""

import functools
import pkgutil
import sys
from types import ModuleType
from typing import Any

_MOVED = {
    "agents.checkpoint": {"Shape": "networks.checkpoint:Shape"},
    "agents.duel_network": {"WithDuelNetwork": "agents.by_players:ByPlayers"},
    "agents.importing": {"_reimport": "importing:_reimport"},
    "agents.search": {"SearchAgent": "search.agent:SearchAgent"},
    "agents.search_name": {"Budget": "search.name:Budget"},
    "compute.linear": {"Mlp": "networks.linear:Mlp"},
    "compute.sparse": {"FrozenMlp": "networks.sparse:FrozenMlp"},
    "viewing.advice": {"Advice": "search.advice:Advice", "MoveAdvice": "search.advice:MoveAdvice"},
}


def _find(places: dict[str, str], name: str) -> Any:
    if name not in places:
        raise AttributeError(name)
    return pkgutil.resolve_name(f"bluff_envs.{places[name]}")


for _old, _places in _MOVED.items():
    _module = sys.modules[f"bluff_envs.{_old}"] = ModuleType(f"bluff_envs.{_old}")
    vars(_module)["__getattr__"] = functools.partial(_find, _places)
