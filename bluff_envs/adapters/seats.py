"""What the two PettingZoo forms share: a table with an agent's name for every seat."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from bluff_envs.adapters.manual import Documented
from bluff_envs.adapters.referee import Referee, not_started, reset_option
from bluff_envs.adapters.rendering import Renderer, metadata
from bluff_envs.engine.game import Game, get_game
from bluff_envs.engine.history import check_history
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.rewards import Rewards
from bluff_envs.engine.state import check_match
from bluff_envs.engine.table import Table
from bluff_envs.engine.text import SEAT_NAMES
from bluff_envs.errors import BadInput, unknown

MASK_PLACES = ("observation", "info")


class NamedSeats(Documented):
    """Every seat stays in `agents` until the game is over, because libraries fail when one leaves earlier."""

    match = 1

    def __init__(
        self,
        game: str | Game,
        *,
        illegal_move: str = "forfeit",
        history: int = 0,
        render_mode: str | None = None,
        viewer: int | str | None = None,
        mask_in: str = "observation",
        match: int = 1,
        event_rewards: Mapping[str, float] | None = None,
        reward_fn: Any = None,
        **options: Any,
    ) -> None:
        self.game = get_game(game)
        self._point_to_manual()
        self.history, self.match = check_history(history), check_match(match)
        if not isinstance(mask_in, str) or mask_in not in MASK_PLACES:
            raise unknown("mask_in", mask_in, MASK_PLACES)
        self._flat = mask_in == "info"
        if "max_cycles" in options:
            raise BadInput(f"{self.game.name} has no max_cycles. Its options are: {', '.join(self.game.all_options)}.")
        self._options: dict[str, Any] = self.game.check_options(options)
        size = int(self._options["num_players"])
        self._referee = Referee(illegal_move, Rewards(self.game, event_rewards, reward_fn))
        self._renderer = Renderer(render_mode, viewer, size)
        self._table: Table | None = None

        self.metadata = metadata(self.game) | {"is_parallelizable": False}
        self.render_mode = self._renderer.mode
        self.possible_agents = list(SEAT_NAMES[:size])
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.observation_spaces = {agent: self._observation_space() for agent in self._seats}
        self.action_spaces = {agent: self.game.action_space() for agent in self._seats}
        self.state_space = self.game.state_space()

    def _observation_space(self) -> spaces.Space[Any]:
        if self._flat:
            return self.game.observation_space(self.history)
        mask = spaces.Box(0, 1, (self.game.num_actions,), np.int8)
        return spaces.Dict({"observation": self.game.observation_space(self.history), "action_mask": mask})

    @property
    def table(self) -> Table:
        """The game being played. Each game has a new Table. Read it freely, but move only through `step`."""
        if self._table is None:
            raise not_started()
        return self._table

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[SEAT_NAMES[self._seat(agent)]]

    def action_space(self, agent: str) -> spaces.Discrete:
        return self.action_spaces[SEAT_NAMES[self._seat(agent)]]

    def state(self) -> Floats:
        """For centralised critics: the whole position, hidden cards included."""
        return self.table.state()

    def render(self) -> Any:
        return self._renderer.render(self.table, self.metadata["render_fps"])

    def close(self) -> None:
        """There is nothing to release."""

    def _seat(self, agent: str) -> int:
        try:
            return self._seats[agent]
        except (KeyError, TypeError):
            raise unknown("agent", agent, self._seats) from None

    def _deal(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        """Start a game. Without a seed it is the next one of the last seed's stream. Bad input changes nothing."""
        setup = reset_option(options, "setup")
        if seed is None and self._table is not None:
            table = self._table.next_game(setup)
        else:
            table = Table(self.game, seed=seed, setup=setup, history=self.history, match=self.match, **self._options)
        self._table = table
        self.agents = list(self._seats)

    def _infos(self, forfeited: bool) -> dict[str, dict[str, Any]]:
        place = {"game_number": self.table.game_number} if self.match > 1 else {}
        return {agent: {"illegal_move": int(forfeited), **place} for agent in self._seats}

    def _move(self, action: Any) -> tuple[bool, list[float]]:
        """Play an action, and deal on if that ends a game within a match. Returns what `play_and_pay` does."""
        forfeited, rewards = self._referee.play_and_pay(self.table, action)
        while self.table.to_act is None and not self.table.ends_match:
            self._table = self.table.next_game()
            rewards = [sum(pair) for pair in zip(rewards, self.table.rewards, strict=True)]
        return forfeited, rewards
