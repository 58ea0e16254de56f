"""How each hand looked to the table at each move of one game, as the data that `table.js` draws."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.known_policy import known_policy
from bluff_envs.engine.playouts import Playouts
from bluff_envs.engine.public_beliefs import Policy, PublicBeliefs
from bluff_envs.engine.table import Table, copy_records, take_records

_ASKS = 32
_ONLY = np.zeros(1, np.int64)

Look = dict[str, list[Any]] | None
"""One seat's `probabilities`, which follow from the public events alone, and the `truth`, which is secret."""


class Onlooker:
    """Takes each seat to play as its agent does or, if that cannot be asked, as `otherwise` does."""

    def __init__(self, seated: Sequence[Agent | None], otherwise: Agent | None = None) -> None:
        choices = [[each.without_search for each in (agent, otherwise) if each is not None] for agent in seated]
        self.models = [next((each for each in own if known_policy(each, _ASKS)), None) for own in choices]
        self._policies: list[Policy | None] = []
        self._beliefs: PublicBeliefs | None = None

    def heading(self, labels: dict[str, str]) -> dict[str, Any] | None:
        """What the looks are about, and the agent that each seat is taken to play like. None if no seat has one."""
        facts = next((model.game.hand_facts for model in self.models if model is not None), None)
        models = [x and labels.get(x.name, x.name) + " with an empty memory" * x.is_recurrent for x in self.models]
        return {"subject": facts.subject, "statements": list(facts.statements), "models": models} if facts else None

    def looks(self, table: Table, move: str | None) -> list[Look]:
        """One for each seat. Call it at every position in turn, with the move that was made there."""
        if (facts := table.game.hand_facts) is None or not any(self.models):
            return []
        self._policies = self._policies or [known_policy(x, _ASKS, table.records) if x else None for x in self.models]
        self._beliefs = beliefs = self._beliefs or PublicBeliefs(Playouts(table.game, copy_records(table.records)))
        beliefs.tables.states[:], beliefs.tables.to_act[0] = table.records, table.record["to_act"]
        seats = np.arange(table.num_players)
        states = take_records(table.records, np.zeros_like(seats))
        probabilities = facts.probabilities(states, seats, beliefs.likelihoods(_ONLY)[0, seats])
        if move is not None and table.to_act is not None and (policy := self._policies[table.to_act]):
            beliefs.update(_ONLY, np.array([table.move_id(move)]), policy)
        return [
            None if not known or np.isnan(own).any() else {"probabilities": own.round(2).tolist(), "truth": true}
            for known, own, true in zip(self._policies, probabilities, facts.truth(states, seats).tolist(), strict=True)
        ]
