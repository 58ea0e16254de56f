"""The one form that every agent has once it is loaded."""

import copy
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bluff_envs.engine.batch import Ints, TableBatch
from bluff_envs.engine.game import Game
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.randomness import check_seed
from bluff_envs.engine.table import Table, as_array
from bluff_envs.errors import BadInput, brief

Masks = NDArray[np.int8]
MAX_NOTE = 10_000
"""Characters in a note on a move."""
_ASKED = 256
"""An agent without probabilities is asked this often in each position."""


class Request(NamedTuple):
    """One question to a language model."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    failure: str | None = None
    """Why no reply came."""
    refusal: str | None = None
    """Why the reply was refused."""
    reply: str | None = None
    """The refused reply. One that was played is its move's note."""


class Decision(NamedTuple):
    """A legal action, with what the agent said about it."""

    action: int
    note: str | None = None
    replaced: bool = False
    """The agent's own replies were illegal, so this is a random legal move."""
    say: str | None = None
    """Its table talk."""
    requests: tuple[Request, ...] = ()


class Context(NamedTuple):
    """For an agent with memory: whose decision each row of a batch is."""

    tables: Ints
    seats: Ints
    starts: NDArray[np.bool_]
    """True at a seat's first decision of a game, or of a match."""
    memories: list[dict[Any, Any]]
    """A dict for each row, in which to keep anything. It is that seat's alone, and empty again at the next start."""


Player = Callable[[Table], Decision]
"""An agent in one seat for one game or match. It is called when that seat is to act, and does not change the table."""


def tell_ending(player: Player, table: Table, seat: int) -> None:
    """Show a game that has ended to a player that wants to know."""
    if (game_over := getattr(player, "game_over", None)) is not None:
        game_over(table, seat)


class Follower(Protocol):
    """An agent at the tables of one batch, with whatever it keeps from move to move."""

    remarks: dict[int, Decision]
    """By table: the decisions of the last `decide` that have a note."""

    def see(self, rows: Ints, actions: Ints) -> None:
        """Is told each move just before it is made, whoever makes it, at the tables where the agent has a seat."""

    def decide(self, rows: Ints) -> Ints:
        """The actions at these tables, where the agent is to act."""


def wrong_game(name: str, its_game: str, game: Game, hint: str = "") -> BadInput:
    wanted = game.id if its_game.startswith(f"{game.name}-v") else game.short_id
    return BadInput(f"{name} is an agent for {its_game}, not {wanted}. Use it with the game {its_game}.{hint}")


class Agent:
    """Chooses moves in one game from what a seat knows. Subclasses write `decide`."""

    history = 0
    """How many events its observations must carry."""
    needs_view = False
    """True for an agent that reads a View, and so plays only through `sit`."""
    is_language_model = False
    """True for a TextAgent, each of whose moves may cost money."""
    has_memory = False
    """True for an agent that writes `decide_in_context` in place of `decide`."""
    hears_endings = False
    """True for a user's agent with a method `game_over`."""
    is_network = False
    """True for a PolicyAgent, which has `probabilities`."""
    reads_beliefs = False
    """True for a network whose state holds the public beliefs."""
    state_size = 0
    """For a network: how many numbers, inferred from the game so far, `logits` takes after each observation."""
    deterministic: bool = False
    """If True, a network plays its likeliest move. Other agents ignore it."""
    training: Mapping[str, Any] | None = None
    """For a checkpoint: how it was trained."""

    def __init__(self, game: Game, name: str, seed: int | None = None) -> None:
        self.game = game
        self.name = name
        self.seed(seed)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r} for {self.game.short_id}>"

    @property
    def training_config(self) -> Mapping[str, Any]:
        """The settings in `training`, as far as its file has any."""
        config = (self.training or {}).get("config")
        return config if isinstance(config, dict) else {}

    @property
    def is_compiled(self) -> bool:
        """Whether `decide` is one of our compiled kernels: slow on its first call, and quick from then on."""
        return False

    @property
    def needs_events(self) -> bool:
        """Whether a batch that seats it must keep each game's events."""
        return self.needs_view

    @property
    def is_slow(self) -> bool:
        return self.needs_view or self.without_search is not self

    @property
    def without_search(self) -> "Agent":
        """The network of an agent that searches, and any other agent itself."""
        return self

    @property
    def is_recurrent(self) -> bool:
        """Whether it plays by a network's `memory`, which no onlooker can know. Search leaves that memory empty."""
        return False

    def for_players(self, sizes: Sequence[int]) -> "Agent":
        """Of an agent with several networks, the one for this size of table. For mixed sizes it is the usual one."""
        return self

    def under(self, states: NDArray[Any]) -> "Agent":
        """Of a bot, one that plays bare observations by the options of the first record. Any other agent itself."""
        return self

    def seed(self, seed: int | None) -> None:
        """Restart the agent's own random stream."""
        self.rng = np.random.default_rng(check_seed(seed))

    def restart_stream(self, seed: int | None) -> None:
        """`seed` for an agent that will only be seated, and so draws nothing ahead of its games."""
        self.seed(seed)

    def with_seed(self, seed: int | None) -> "Agent":
        """A copy with a random stream of its own, or for None the agent itself."""
        if seed is None:
            return self
        twin = copy.copy(self)
        twin.restart_stream(seed)
        return twin

    def act(self, observation: Mapping[str, Any]) -> int:
        """An action id for a dict with `observation` and `action_mask`."""
        return int(self.decide(*self._check_one(observation))[0])

    def act_batch(self, observations: ArrayLike, masks: ArrayLike) -> Ints:
        """An action id for each row."""
        return self.decide(*self._check(observations, masks))

    def sit(self) -> Player:
        """The agent as one seat's player for one game, or for one match."""
        return functools.partial(self._play, memory=[]) if self.has_memory else self._play

    def follow(self, batch: TableBatch) -> Follower | None:
        """The agent at a batch's tables, or None if it need not be told every move."""
        return None

    def decide(self, observations: Floats, masks: Masks) -> Ints:
        """`act_batch` for arrays that are known to be sound: C-contiguous, with `history` events and a legal move."""
        raise NotImplementedError

    def decide_in_context(self, observations: Floats, masks: Masks, context: Context) -> Ints:
        raise NotImplementedError

    def game_over(self, table: Table, seat: int, memory: dict[Any, Any]) -> None:
        """For an agent with memory that `hears_endings`."""

    def frequencies_at(self, table: Table) -> NDArray[np.float64]:
        """`action_frequencies` for the seat to act, from all that it has seen."""
        seen = table.observe(self._seat_to_act(table), self.history)
        arrays = seen["observation"][None], seen["action_mask"][None]
        return np.asarray(self.under(table.records).action_frequencies(*arrays)[0])

    def action_frequencies(self, observations: Floats, masks: Masks) -> NDArray[np.float64]:
        """How often it plays each action. Unless a subclass knows, it is asked many times in each position."""
        firsts: dict[bytes, int] = {}
        keys = (x.tobytes() + y.tobytes() for x, y in zip(observations, masks, strict=True))
        alike = [firsts.setdefault(key, row) for row, key in enumerate(keys)]
        frequencies = np.zeros(masks.shape)
        for row in firsts.values():
            actions = self._decide_for_new_seats(observations[[row] * _ASKED], masks[[row] * _ASKED])
            frequencies[row] = np.bincount(actions, minlength=masks.shape[1]) / _ASKED
        return frequencies[alike]

    def _decide_for_new_seats(self, observations: Floats, masks: Masks) -> Ints:
        return self.decide(observations, masks)

    def _play(self, table: Table, memory: list[dict[Any, Any]] | None = None) -> Decision:
        seat = self._seat_to_act(table)
        seen = table.observe(seat, None if self.history == table.history else self.history)
        arrays = seen["observation"][None], seen["action_mask"][None]
        if memory is None:
            return Decision(int(self.decide(*arrays)[0]))
        starts = np.array([not memory])
        memory[:] = memory or [{}]
        context = Context(np.zeros(1, np.int64), np.array([seat]), starts, [*memory])
        return Decision(int(self.decide_in_context(*arrays, context)[0]))

    def _refuse_without_a_seat(self, because: str) -> BadInput:
        return BadInput(
            f"{self.name} has {because}, so an observation is not enough for it. "
            "Use player = agent.sit() once a game, and then table.play(player(table).action)."
        )

    def check_game(self, game: Game) -> None:
        if game is not self.game:
            raise wrong_game(self.name, self.game.short_id, game)

    def _seat_to_act(self, table: Table) -> int:
        if not hasattr(table, "to_act"):
            raise BadInput(f"{self.name} needs a Table here, not {brief(table)}.")
        self.check_game(table.game)
        if (seat := table.to_act) is None:
            raise BadInput(f"{self.name} has no move to make: the game is over.")
        return seat

    def _check_one(self, observation: Mapping[str, Any]) -> tuple[Floats, Masks]:
        if not isinstance(observation, Mapping) or not {"observation", "action_mask"} <= observation.keys():
            raise BadInput(f"An agent takes a dict with 'observation' and 'action_mask', not {brief(observation)}.")
        return self._check([observation["observation"]], [observation["action_mask"]])

    def _check(self, observations: ArrayLike, masks: ArrayLike) -> tuple[Floats, Masks]:
        """Compiled code checks no bounds, so every array from a user passes through here."""
        try:
            vectors, legal = as_array(observations), as_array(masks)
        except (ValueError, TypeError, RuntimeError):
            raise BadInput("Observations and masks must be arrays of numbers, with one row a table.") from None
        vectors = self._own_history(vectors)
        if vectors.ndim != 2 or legal.shape != (len(vectors), self.game.num_actions) or legal.dtype.kind not in "fiub":
            raise BadInput(
                f"{self.game.name} needs one observation and one mask of {self.game.num_actions} numbers a row, but "
                f"the observations have shape {vectors.shape} and the masks {legal.shape}."
            )
        with np.errstate(over="ignore"):
            vectors = np.array(vectors, np.float32, order="C")
        if not (np.isfinite(vectors).all() and np.isfinite(legal).all()):
            raise BadInput("An observation or a mask holds NaN or infinity.")
        legal = np.ascontiguousarray(legal != 0).view(np.int8)
        if not legal.any(axis=1).all():
            raise BadInput("An action mask is all zero: that seat is not to act, or its game is over.")
        return vectors, legal

    def _own_history(self, observations: Floats) -> Floats:
        return self.game.with_history(observations, self.history)

    def decide_rows(self, observations: Floats, masks: Masks, context: Context | None = None) -> Ints:
        """`decide` for rows of a TableBatch, which may carry more history than the agent reads."""
        own = np.ascontiguousarray(self._own_history(observations))
        return self.decide(own, masks) if context is None else self.decide_in_context(own, masks, context)
