"""PettingZoo's parallel form: at each step one seat moves, and the others wait."""

from collections.abc import Mapping
from typing import Any

from pettingzoo import ParallelEnv

from bluff_envs.adapters.referee import already_over, check_action
from bluff_envs.adapters.seats import NamedSeats
from bluff_envs.engine.game import Game
from bluff_envs.engine.text import SEAT_NAMES
from bluff_envs.errors import IllegalMove, brief

Observations = dict[str, Any]
Infos = dict[str, dict[str, Any]]


class SimultaneousEnv(NamedSeats, ParallelEnv):
    """A waiting seat's mask allows only the no-op. Its action is ignored, and may be left out."""

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> tuple[Observations, Infos]:
        self._deal(seed, options)
        if self.render_mode == "human":
            self.render()
        return self._report(forfeited=False)

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        table = self.table
        if not self.agents:
            raise already_over()
        if not isinstance(actions, Mapping):
            raise IllegalMove(f"step() takes a dict from agents' names to actions, not {brief(actions)}.")
        by_seat = {self._seat(agent): check_action(self.game, action) for agent, action in actions.items()}
        forfeited, rewards = False, table.rewards
        if table.to_act is not None:
            if table.to_act not in by_seat:
                raise IllegalMove(f"{SEAT_NAMES[table.to_act]} is to move, but has no action. Give it one.")
            forfeited, rewards = self._move(by_seat[table.to_act])
        over = self.table.to_act is None
        truncated = over and self.table.truncated
        if over:
            self.agents = []
        if self.render_mode == "human":
            self.render()
        observations, infos = self._report(forfeited)
        return (
            observations,
            dict(zip(self._seats, rewards, strict=True)),
            dict.fromkeys(self._seats, over and not truncated),
            dict.fromkeys(self._seats, truncated),
            infos,
        )

    def _report(self, forfeited: bool) -> tuple[Observations, Infos]:
        table, noop = self.table, self.game.noop
        observations = {agent: table.observe(seat) for agent, seat in self._seats.items()}
        for agent, seat in self._seats.items():
            observations[agent]["action_mask"][noop] = seat != table.to_act
        infos = self._infos(forfeited)
        if not self._flat:
            return observations, infos
        for agent, seen in observations.items():
            infos[agent]["action_mask"] = seen["action_mask"]
        return {agent: seen["observation"] for agent, seen in observations.items()}, infos


def parallel_env(game: str | Game, **options: Any) -> SimultaneousEnv:
    """A PettingZoo parallel environment, with the options of `env`."""
    return SimultaneousEnv(game, **options)
