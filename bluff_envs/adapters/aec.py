"""PettingZoo's turn-based form. It makes the checks of the stock wrappers itself, since they cost most of the speed."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from pettingzoo import AECEnv

from bluff_envs.adapters.referee import already_over, not_started
from bluff_envs.adapters.seats import NamedSeats
from bluff_envs.engine.game import Game
from bluff_envs.engine.text import SEAT_NAMES
from bluff_envs.errors import BadInput, IllegalMove, brief


class TurnEnv(NamedSeats, AECEnv):
    """A seat that is out is never selected. All seats end, and are paid, together."""

    _calls = 0
    """Of `reset` and `step`, so that `agent_iter` can tell when a loop makes neither."""

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        self._deal(seed, options)
        self._calls += 1
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = self._infos(forfeited=False)
        self.agent_selection = SEAT_NAMES[self.table.to_act or 0]
        self._over = False
        if self.table.to_act is None:
            self._finish(forfeited=False)
        if self._flat:
            self._add_masks()
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> Any:
        seen = self.table.observe(self._seat(agent))
        return seen["observation"] if self._flat else seen

    def _add_masks(self) -> None:
        """In new dicts, since a caller may have kept the last ones."""
        table = self.table
        masks = np.zeros((len(self._seats), self.game.num_actions), np.int8)
        if table.to_act is not None:
            masks[table.to_act] = table.observe(table.to_act, history=0)["action_mask"]
        self.infos = {agent: info | {"action_mask": masks[self._seats[agent]]} for agent, info in self.infos.items()}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        table = self._table
        if table is None or not self.agents:
            raise not_started() if table is None else already_over()
        agent = self.agent_selection
        seen = table.observe(self._seats[agent]) if observe else None
        return (
            seen["observation"] if self._flat and seen else seen,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def step(self, action: Any) -> None:
        table = self._table
        if table is None:
            raise not_started()
        if self._over:
            self._leave(action)
            return
        if self.match > 1 or self._referee.rewards is not None:
            self._step_with_rewards(action)
            return
        # A legal int, which is nearly every call, goes straight to the rules.
        played = table.try_play(action)
        forfeited = not played and self._referee.play(table, action)
        self._calls += 1
        seat = table.to_act
        if seat is None:
            self._finish(forfeited)
        else:
            self.agent_selection = SEAT_NAMES[seat]
        if self._flat:
            self._add_masks()
        if self.render_mode == "human":
            self.render()

    def _step_with_rewards(self, action: Any) -> None:
        """As PettingZoo has it, `last` gives an agent all that it has got since its own last step."""
        forfeited, rewards = self._move(action)
        self._calls += 1
        waiting = self._cumulative_rewards | {self.agent_selection: 0.0}
        if (seat := self.table.to_act) is None:
            self._finish(forfeited)
        else:
            self.agent_selection, self.infos = SEAT_NAMES[seat], self._infos(forfeited)
        self.rewards = dict(zip(self.agents, rewards, strict=True))
        self._cumulative_rewards = {agent: waiting[agent] + reward for agent, reward in self.rewards.items()}
        if self._flat:
            self._add_masks()
        if self.render_mode == "human":
            self.render()

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        if self._table is None:
            raise not_started()
        return self._turns(max_iter)

    def _turns(self, count: int) -> Iterator[str]:
        while self.agents and count > 0:
            count -= 1
            calls = self._calls
            yield self.agent_selection
            if calls == self._calls:
                raise BadInput("A loop over agent_iter() must call step() or reset() each time round.")

    def _finish(self, forfeited: bool) -> None:
        table = self.table
        truncated = table.truncated
        self._over = True
        self.rewards = dict(zip(self.agents, table.payouts, strict=True))
        self._cumulative_rewards = dict(self.rewards)
        self.terminations = dict.fromkeys(self.agents, not truncated)
        self.truncations = dict.fromkeys(self.agents, truncated)
        self.infos = self._infos(forfeited)

    def _leave(self, action: Any) -> None:
        """The last step of each agent, by which PettingZoo lets it read its reward."""
        if not self.agents:
            raise already_over()
        agent = self.agent_selection
        if action is not None:
            raise IllegalMove(f"The game is over, so the only action for {agent} is None, not {brief(action)}.")
        self._calls += 1
        self.agents = self.agents.copy()
        self.agents.remove(agent)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        del self._cumulative_rewards[agent], self.terminations[agent], self.truncations[agent], self.infos[agent]
        if self.agents:
            self.agent_selection = self.agents[0]


def env(game: str | Game, **options: Any) -> TurnEnv:
    """A PettingZoo AEC environment, in which an illegal move forfeits the game.

    It takes the game's own options, such as `num_players`, and `illegal_move`, `history`, `mask_in`, `render_mode`,
    `viewer`, `match`, `event_rewards` and `reward_fn`.
    """
    return TurnEnv(game, **options)


def raw_env(game: str | Game, *, illegal_move: str = "raise", **options: Any) -> TurnEnv:
    """As `env`, but an illegal move raises IllegalMove."""
    return TurnEnv(game, illegal_move=illegal_move, **options)
