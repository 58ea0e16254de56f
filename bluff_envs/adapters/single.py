"""Gymnasium's form: one learning seat at a table of agents."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from bluff_envs.adapters.manual import Documented
from bluff_envs.adapters.opponents import MAX_DEALS, CopiesModels, Opponents, never_asked, one_or_list, with_table_size
from bluff_envs.adapters.referee import Referee, already_over, idle_mask, not_started, reset_option
from bluff_envs.adapters.rendering import Renderer, metadata
from bluff_envs.agents.agent import Masks, Player
from bluff_envs.engine.game import Game, get_game
from bluff_envs.engine.history import check_history
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.randomness import check_seed
from bluff_envs.engine.table import Table
from bluff_envs.errors import whole_number


class LearnerEnv(Documented, CopiesModels, gymnasium.Env[Any, Any]):
    """An episode is one game, from the learner's first decision until it is out or the game is over.

    The learner sits at `seat`, or by default at a seat drawn for each game.
    """

    metadata = metadata()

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
        **options: Any,
    ) -> None:
        self.game = get_game(game)
        self._point_to_manual()
        self.history = check_history(history)
        opponents = one_or_list(opponents)
        self._options: dict[str, Any] = self.game.check_options(with_table_size(options, opponents, self.game))
        self._size = int(self._options["num_players"])
        self._fixed_seat = None if seat is None else whole_number("seat", seat, 0, self._size - 1)
        self._referee = Referee(illegal_move)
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
        """The game being played. Each `reset` makes a new Table. Read it freely, but move only through `step`."""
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
            table = Table(self.game, seed=deck_seed, setup=setup, history=self.history, **self._options)
        super().reset(seed=None if seed is None else int(seed))
        if seed is not None or not self._opponents.seeded:
            self._opponents.seed(self.np_random)
        self._table = table
        for _ in range(MAX_DEALS):
            self._take_seats()
            if self._wait_for_learner():
                return self._report(forfeited=False)
            table.restart(setup)
        raise never_asked()

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        table = self.table
        if table.to_act != self.seat or not self._players:
            raise already_over()
        forfeited = self._referee.play(table, action)
        reward, terminated, truncated = 0.0, False, False
        if not self._wait_for_learner():
            reward = table.payouts[self.seat]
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

    def _wait_for_learner(self) -> bool:
        """Play the opponents' moves. Returns whether the learner has a decision, or else its episode is over."""
        table = self.table
        while (seat := table.to_act) is not None and table.alive[self.seat]:
            if seat == self.seat:
                return True
            table.play(self._players[seat](table).action)
        self._players = {}
        return False

    def _report(self, forfeited: bool) -> tuple[Floats, dict[str, Any]]:
        seen = self.table.observe(self.seat)
        # Gymnasium's own vector envs ask for an action for the final observation too.
        self._mask = seen["action_mask"] if self._players else idle_mask(self.game)
        if self.render_mode == "human":
            self.render()
        info = {"action_mask": self._mask.copy(), "seat": self.seat, "illegal_move": int(forfeited)}
        return np.asarray(seen["observation"]), info
