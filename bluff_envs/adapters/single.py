"""Gymnasium's form: one learning seat at a table of agents."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from bluff_envs.adapters.manual import Documented
from bluff_envs.adapters.opponents import MAX_DEALS, CopiesModels, Opponents, never_asked, one_or_list, with_table_size
from bluff_envs.adapters.referee import Referee, already_over, idle_mask, not_started, reset_option
from bluff_envs.adapters.rendering import Renderer, metadata
from bluff_envs.agents.agent import Masks, Player, tell_ending
from bluff_envs.engine.game import Game, get_game
from bluff_envs.engine.history import check_history
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.randomness import check_seed
from bluff_envs.engine.rewards import Rewards
from bluff_envs.engine.state import check_match
from bluff_envs.engine.table import Table
from bluff_envs.errors import whole_number


class LearnerEnv(Documented, CopiesModels, gymnasium.Env[Any, Any]):
    """An episode is one game, from the learner's first decision until it is out or the game is over.

    The learner sits at `seat`, or by default at a seat drawn for each game. With `match`, an episode is so many
    games with the same players in the same seats.
    """

    metadata = metadata()
    match = 1

    def __init__(
        self,
        game: str | Game,
        *,
        opponents: Any = None,
        network: Any = None,
        seat: int | None = None,
        illegal_move: str = "forfeit",
        history: int = 0,
        render_mode: str | None = None,
        viewer: int | str | None = None,
        match: int = 1,
        event_rewards: Mapping[str, float] | None = None,
        reward_fn: Any = None,
        **options: Any,
    ) -> None:
        self.game = get_game(game)
        self._point_to_manual()
        self.history, self.match = check_history(history), check_match(match)
        opponents = one_or_list(opponents)
        self._options: dict[str, Any] = self.game.check_options(with_table_size(options, opponents, self.game))
        self._size = int(self._options["num_players"])
        self._fixed_seat = None if seat is None else whole_number("seat", seat, 0, self._size - 1)
        self._referee = Referee(illegal_move, Rewards(self.game, event_rewards, reward_fn))
        self._renderer = Renderer(render_mode, viewer, self._size)
        self.set_opponents(opponents, network=network)

        self.metadata = metadata(self.game)
        self.render_mode = self._renderer.mode
        self.observation_space = self.game.observation_space(self.history)
        self.action_space = self.game.action_space()
        self.seat = self._fixed_seat or 0
        """The learner's seat in the present game."""
        self._table: Table | None = None
        self._players: dict[int, Player] = {}
        self._mask = idle_mask(self.game)

    @property
    def table(self) -> Table:
        """The game being played. Each game has a new Table. Read it freely, but move only through `step`."""
        if self._table is None:
            raise not_started()
        return self._table

    def set_opponents(self, opponents: Any, *, network: Any = None) -> None:
        """Play against these from the next `reset` on."""
        self._opponents = Opponents(self.game, opponents, [self._size], network)

    def action_masks(self) -> Masks:
        """The learner's mask, under the name that MaskablePPO asks for."""
        if self._table is None:
            raise not_started()
        return self._mask.copy()

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        setup = reset_option(options, "setup")
        if seed is None and self._table is not None:
            table = self._table.next_game(setup)
        else:
            deck_seed = int(self.np_random.integers(2**63)) if seed is None else check_seed(seed)
            table = Table(
                self.game, seed=deck_seed, setup=setup, history=self.history, match=self.match, **self._options
            )
        super().reset(seed=None if seed is None else int(seed))
        if seed is not None or not self._opponents.seeded:
            self._opponents.seed(self.np_random)
        self._table = table
        for _ in range(MAX_DEALS):
            self._take_seats()
            self._play_opponents()
            if table.to_act == self.seat:
                return self._report(forfeited=False)
            table.restart_match(setup)
        self._players = {}
        raise never_asked()

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        table = self.table
        if table.to_act != self.seat or not self._players:
            raise already_over()
        forfeited, rewards = self._referee.play_and_pay(table, action)
        reward, terminated, truncated = rewards[self.seat] + self._play_opponents(), False, False
        while table.to_act is None and not table.ends_match:
            self._table = table = table.next_game()
            reward += table.rewards[self.seat] + self._play_opponents()
        if table.to_act != self.seat:
            self._players = {}
            reward += 0.0 if table.to_act is None else table.payouts[self.seat]  # it is out of a game that goes on
            truncated = table.truncated and table.alive[self.seat]
            terminated = not truncated
        observation, info = self._report(forfeited)
        return observation, reward, terminated, truncated, info

    def render(self) -> Any:
        return self._renderer.render(self.table, self.metadata["render_fps"], self.seat)

    def _take_seats(self) -> None:
        self._players = {}
        self.seat = int(self.np_random.integers(self._size)) if self._fixed_seat is None else self._fixed_seat
        agents, order = self._opponents.agents, self._opponents.order
        self._players = {(self.seat + step) % self._size: agents[index].sit() for step, index in enumerate(order, 1)}

    def _play_opponents(self) -> float:
        """Until the learner is to act, the game has ended, or the learner is out of the last. Returns its rewards."""
        table, reward = self.table, 0.0
        while (seat := table.to_act) is not None and seat != self.seat:
            if not table.alive[self.seat] and table.ends_match:
                break
            decision = self._players[seat](table)
            table.say(decision.say)
            reward += self._referee.play_and_pay(table, decision.action)[1][self.seat]
        if table.to_act is None:
            for seat, player in self._players.items():
                tell_ending(player, table, seat)
        return reward

    def _report(self, forfeited: bool) -> tuple[Floats, dict[str, Any]]:
        seen = self.table.observe(self.seat)
        # Gymnasium's own vector envs ask for an action for the final observation too.
        self._mask = seen["action_mask"] if self._players else idle_mask(self.game)
        if self.render_mode == "human":
            self.render()
        info = {"action_mask": self._mask.copy(), "seat": self.seat, "illegal_move": int(forfeited)}
        return np.asarray(seen["observation"]), info | (
            {"game_number": self.table.game_number} if self.match > 1 else {}
        )
