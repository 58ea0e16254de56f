"""The description of a game: all that the engine, the adapters, the trainer and the arena need to know about it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from bluff_envs.engine import history as history_
from bluff_envs.engine.compiling import rule
from bluff_envs.engine.events import SHARED_EVENTS, Card, Event, EventKind, Rows, as_rows
from bluff_envs.engine.hands import Hands
from bluff_envs.engine.kernels import Kernels, Rules
from bluff_envs.engine.layout import Field, Floats, Layout
from bluff_envs.engine.options import Option, OptionValue
from bluff_envs.engine.scene import Scene
from bluff_envs.engine.state import MAX_SEATS, State, state_dtype
from bluff_envs.engine.talk import TALK
from bluff_envs.errors import BadInput, brief, unknown, whole_number

NO_OP = "wait"
Position = dict[str, Any]
"""A snapshot, whole or with what one seat cannot see replaced by HIDDEN."""
HIDDEN = "hidden"


@dataclass(frozen=True)
class Bot:
    """A scripted player: `policy(fields, mask, style, dice)` is a rule that returns a legal action id.

    `style` gives its parameters by name. The policy reads them, and the table's options, as its attributes.
    """

    policy: Callable[..., int]
    style: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Trait:
    """A parameter of a game's family of styles, and the range that it is sampled from."""

    name: str
    doc: str
    low: float = 0.0
    high: float = 1.0
    skew: float = 1.0
    """Samples are `low + (high - low) * u ** skew` for a uniform u, so a skew above 1 favours the low end."""


@dataclass(frozen=True)
class Limits:
    """What holds for every game at one table, for libraries that must know it beforehand."""

    moves: int
    lowest: float
    """The least that a seat can be paid."""
    highest: float
    zero_sum: bool


@dataclass(frozen=True)
class Horizon:
    """Where a playout may stop: when `field` of the record changes, such as at a new round."""

    field: str
    prospects: Callable[[NDArray[Any], int], tuple[NDArray[np.float64], NDArray[np.float64]]]
    """For an array of records there: a seat's expected payouts, and its chances of winning."""


@dataclass(frozen=True)
class HandFacts:
    """What an onlooker guesses about a hand. Both functions take an array of records, and a seat for each."""

    subject: str
    """The words between a seat's name and a statement, such as "holds"."""
    statements: Sequence[str]
    probabilities: Callable[[NDArray[Any], NDArray[np.int64], Floats], NDArray[np.float64]]
    """Of each statement, from the seat's likelihoods and the public position. NaN where there is nothing to guess."""
    truth: Callable[[NDArray[Any], NDArray[np.int64]], NDArray[np.bool_]]
    blur: Callable[[Floats], Floats] | None = None
    """Where one hand stands for many: from rows of action probabilities with that one, those with any of them."""


@dataclass(frozen=True)
class Evidence:
    """What one seat has to go on. The records hold nothing that it cannot see."""

    game: "Game"
    seat: int
    present: NDArray[Any]
    """An array of one record."""
    opening: NDArray[Any] | None
    events: Rows
    earlier: Rows = field(default_factory=lambda: as_rows([]))
    """The events of the match's earlier games."""


Chances = Callable[[NDArray[Any]], NDArray[np.float64]]
"""For an array of records: the chance of each action id, as the seat to act would choose."""
Worlds = tuple[NDArray[Any], Rows]
"""An array of records, and the events that led to each."""


@rule
def _nothing_hidden(s: State, seat: int, out: Any) -> None:
    pass


class HiddenPart(Protocol):
    def parts(self) -> dict[str, Any]:
        """The parts of a Game that follow from it."""


_NO_SECRETS = Layout([Field("nothing", "always 0")])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Wording:
    """The optional parts of a game that put it into words and pictures."""

    title: str = ""
    """What people call the game. By default its name, with a capital."""
    describe: Callable[[Position, Sequence[str]], list[str]] | None = None
    """Lines of text for a position, given the seats' names. By default its entries are listed."""
    scene: Callable[[Position, Sequence[str]], Scene] | None = None
    """What a picture of a position shows. By default it shows the lines of `describe`."""
    showdown: Callable[[Position, Position, Sequence[Event]], tuple[Position, int] | None] | None = None
    """For a move that shows the cards and then deals again: from the positions before and after it and its events, the
    position in between, and how many of the events lead there."""
    name_moves: Callable[[State], Sequence[str]] | None = None
    """The names of `moves` for the seat to act, where they depend on the position."""
    word_rules: Callable[[Mapping[str, Any]], str] | None = None
    """`rules` with the numbers of a table's options in them."""
    move_notes: str = ""
    """What the names of `moves` leave unsaid, for people and language models."""
    observation_notes: str = ""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Setups:
    """Those that let a user change a table."""

    options: Sequence[Option] = ()
    check_table: Callable[[Mapping[str, Any]], None] | None = None
    """Raise BadInput for options that cannot work together. It gets every option's value, `num_players` included."""
    limits: Callable[[Mapping[str, Any]], Limits] | None = None
    """From every option's value. By default they are estimated from random games."""
    arrange: Callable[[State, Any], None] | None = None
    """Change a freshly dealt position to a user's `setup`, or raise BadInput."""
    arrange_redeals: bool = False
    """Whether `arrange` replaces all that `deal` drew, so that explicit chance may skip those draws."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Secrets:
    """Those that describe what is hidden. Give either `hidden`, or `resample` and any of the others."""

    hidden: HiddenPart | None = None
    """A HiddenHands. It makes each of the parts below that is not given."""
    resample: Callable[[State, int], None] = None  # type: ignore[assignment]
    """A rule: deal anew all that a seat cannot see. For NOBODY, only the cards still to be drawn."""
    secrets: Layout = _NO_SECRETS
    """What `observation` hides, for centralised critics."""
    observe_secrets: Callable[[State, int, Any], None] = _nothing_hidden
    hands: Hands | None = None
    """A seat's possible hands, for public beliefs."""
    hand_facts: HandFacts | None = None
    """With `hands`: for showing how each hand looks to the table, and measuring what an agent gives away."""
    hidden_facts: Callable[[State, int, Sequence[str]], Mapping[str, Mapping[str, bool]]] | None = None
    """What a seat would like to know, by subject, and whether it is so. By default, the entries that are concealed."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Searching:
    """Those that make search quicker or more exact. `docs/reference/games.md` says when a game needs them."""

    rewind: Callable[[NDArray[Any], Rows], int | None] | None = None
    """Put resampled records back to the latest deal, and count the events before it. None if nothing is hidden."""
    horizon: Horizon | None = None
    """By default, search plays to the end of the game."""
    mend_deal: Callable[[Evidence], None] | None = None
    """After `resample`: deal the present record again if the events rule its cards out."""
    infer: Callable[[Evidence, Chances, int, int, np.random.Generator, dict[Any, Any]], Worlds | None] | None = None
    """The game's own particle filter. It is given the number of particles and of worlds, and a dict for one game."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Claims:
    """Those that say how behaviour is counted."""

    challenges: Sequence[str] = ("challenge",)
    """The names of the moves that challenge a claim."""
    claim_facts: Callable[[Position, int], Mapping[str, Any]] | None = None
    """Columns for a table of claims, from the position before a claim and its seat. `held` replaces the default."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Players:
    """Those that give a game its bots and its training."""

    bots: Mapping[str, Bot] = field(default_factory=dict)
    """The ladder after `random`, which every game has."""
    style_policy: Callable[..., int] | None = None
    traits: Sequence[Trait] = ()
    """The parameters of `style_policy`."""
    recipe: Mapping[str, Any] = field(default_factory=dict)
    """Training settings that replace the defaults for this game."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Game(Wording, Setups, Secrets, Searching, Claims, Players):
    """A turn-based game for up to six seats. Its optional parts are those of its bases, and all are keywords."""

    name: str
    version: int = 0
    rules: str
    """The rules as text, for people and language models."""
    players: Sequence[int]
    """The table sizes, in order and without gaps."""
    default_players: int
    cards: Sequence[Card]
    moves: Sequence[str]
    """A name for each action id. The engine adds the no-op after them."""
    events: Sequence[EventKind]
    """The game's own kinds of event, numbered from FIRST_GAME_EVENT."""
    state: Sequence[Any]
    """The game's own fields, as for `numpy.dtype`. They are zero when `deal` starts."""
    observation: Layout

    # Compiled: functions marked with `rule`.
    deal: Callable[[State], None]
    """Deal a new game and set `to_act`. Emits nothing, since a setup may still change the position."""
    begin: Callable[[State], None]
    """Emit the opening events."""
    legal: Callable[[State], None]
    """Set `s.legal[action]` to 1 for each move of the seat to act."""
    play: Callable[[State, int], None]
    """Apply a legal move."""
    observe: Callable[[State, int, Any], None]
    """Write what a seat knows into a zeroed record of `observation`'s fields, in the game's units."""

    # Plain Python.
    snapshot: Callable[[State], Position]
    conceal: Callable[[Position, int], Position]
    """A snapshot's entries that a seat sees differently, with HIDDEN for what it cannot see."""

    def __post_init__(self) -> None:
        for name, part in ({} if self.hidden is None else self.hidden.parts()).items():
            if getattr(self, name) is getattr(Secrets, name):
                object.__setattr__(self, name, part)
        if self.resample is None:
            raise BadInput(f"The game {brief(self.name)} must say what is hidden. Give it hidden or resample.")
        if not (isinstance(self.name, str) and self.name.isidentifier() and self.name == self.name.lower()):
            raise BadInput(f"A game's name must be one lower-case word, not {brief(self.name)}.")
        whole_number("A game's version", self.version, 0, 10**9 - 1)
        sizes = list(self.players)
        if not sizes or sizes != list(range(max(sizes[0], 2), min(sizes[-1], MAX_SEATS) + 1)):
            raise BadInput(f"players must be a range of table sizes within 2 to {MAX_SEATS}, not {brief(sizes)}.")
        if self.default_players not in sizes:
            raise BadInput(f"default_players must be one of {sizes}, not {brief(self.default_players)}.")
        for name in (*(self.dtype.names or ()), *self.observation.slices, *self.secrets.slices):
            if hasattr(np.record, name):
                raise BadInput(f"A field cannot be called {name!r}: NumPy's records use that name. Rename it.")

    def __repr__(self) -> str:
        return f"<Game {self.name} v{self.version}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return get_game, (registered_id(self),)

    def __copy__(self) -> "Game":
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> "Game":
        return self

    @property
    def id(self) -> str:
        """The name and the version, as in "coup-v0"."""
        return game_id(self.name, self.version)

    @property
    def shown_name(self) -> str:
        return self.title or self.name.capitalize()

    @property
    def short_id(self) -> str:
        """What configs, commands and messages call it: the id, or for version 0 the name alone."""
        return self.id if self.version else self.name

    @property
    def noop(self) -> int:
        """The action id that is legal only for a row with nothing to decide."""
        return len(self.moves)

    @property
    def num_actions(self) -> int:
        return len(self.moves) + 1

    @cached_property
    def move_names(self) -> tuple[str, ...]:
        """A name for every action id, apart from any position."""
        return (*self.moves, NO_OP)

    @cached_property
    def event_kinds(self) -> tuple[EventKind, ...]:
        return (*SHARED_EVENTS, *self.events)

    @cached_property
    def all_options(self) -> dict[str, Option]:
        seats = Option("num_players", self.default_players, "seats", low=self.players[0], high=self.players[-1])
        return {option.name: option for option in (seats, *self.options, TALK)}

    @cached_property
    def default_options(self) -> dict[str, OptionValue]:
        return {name: option.default for name, option in self.all_options.items()}

    @cached_property
    def challenge_actions(self) -> list[int]:
        return [action for action, name in enumerate(self.moves) if name in self.challenges]

    def option_columns(self, states: NDArray[Any]) -> NDArray[np.int32]:
        """A view of an array of records, with a column for each of `options`."""
        stop = self.dtype.fields["legal"][1] // 4  # type: ignore[index]
        return states.view(np.int32).reshape(len(states), -1)[:, stop - len(self.options) : stop]

    @cached_property
    def variants(self) -> tuple[str, ...]:
        """The choices of the option `variant`, or just "base"."""
        return self.all_options["variant"].choices if "variant" in self.all_options else ("base",)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return state_dtype([option.name for option in self.options], self.num_actions, self.state)

    @cached_property
    def kernels(self) -> Kernels:
        return Kernels(Rules(**{part.name: getattr(self, part.name) for part in fields(Rules)}))

    @cached_property
    def event_size(self) -> int:
        """The numbers that each event of `history` adds to an observation."""
        return history_.event_size(len(self.event_kinds), len(self.cards))

    def check_options(self, options: Mapping[str, Any]) -> dict[str, OptionValue]:
        """The options of one table: each given value, checked, or else the default."""
        values = self.option_values(options)
        if self.check_table is not None:
            self.check_table(values)
        return {name: value for name, value in values.items() if self.all_options[name].is_listed(value)}

    def rules_with(self, options: Mapping[str, Any]) -> str:
        """`rules`, and after them each option that changes what they say."""
        changed = [x for x in self.options if not x.listed and options.get(x.name, x.default) != x.default]
        lines = [f"  {x.name} = {options[x.name]}, not {x.default}: {x.doc}\n" for x in changed]
        text = self.rules if self.word_rules is None else self.word_rules({**self.default_options, **options})
        return f"{text.rstrip()}\n\nAt this table:\n{''.join(lines)}" if lines else text

    def option_values(self, options: Mapping[str, Any]) -> dict[str, OptionValue]:
        """Every option's value, each checked on its own. The default size gives way to options that rule it out."""
        if not isinstance(options, Mapping):
            raise BadInput(f"options must be a dict of the game's options, not {brief(options)}.")
        given = {name: value for name, value in options.items() if value is not None}
        if "variant" not in self.all_options and "variant" in given:
            Option("variant", "base", "", self.variants).encode(given.pop("variant"))
        for name in given:
            if name not in self.all_options:
                raise unknown(f"{self.name} option", name, self.all_options)
        values = {
            name: option.decode(option.encode(given.get(name, option.default)))
            for name, option in self.all_options.items()
        }
        if "num_players" not in given and not self._allows(values):
            fitting = (size for size in self.players if self._allows(values | {"num_players": size}))
            values["num_players"] = next(fitting, self.default_players)
        return values

    def sizes_for(self, options: Mapping[str, Any]) -> list[int]:
        """What "every size" means. Only options that rule out the default size, as a game for two does, narrow it."""
        values = self.option_values(options)
        fitting = [size for size in self.players if self._allows(values | {"num_players": size})]
        return fitting if fitting and self.default_players not in fitting else list(self.players)

    def _allows(self, values: Mapping[str, Any]) -> bool:
        try:
            if self.check_table is not None:
                self.check_table(values)
        except BadInput:
            return False
        return True

    def observation_size(self, history: int = 0) -> int:
        return self.observation.size + history_.check_history(history) * self.event_size

    def observation_space(self, history: int = 0) -> spaces.Box:
        """The space of the flat observation, the same for every seat, table size and variant."""
        low, high = history_.bounds(self.event_size, history_.check_history(history))
        return spaces.Box(np.append(self.observation.low, low), np.append(self.observation.high, high))

    def action_space(self) -> spaces.Discrete:
        return spaces.Discrete(self.num_actions)

    def state_space(self) -> spaces.Box:
        """The space of `Table.state()`."""
        layouts = (self.observation, self.secrets)
        return spaces.Box(np.concatenate([x.low for x in layouts]), np.concatenate([x.high for x in layouts]))

    def history_in(self, width: int) -> int | None:
        """How many events an observation of this width carries, or None if none has this width."""
        history, rest = divmod(width - self.observation.size, self.event_size)
        return int(history) if 0 <= history <= history_.MAX_HISTORY and not rest else None

    def history_of(self, observations: np.ndarray) -> int:
        """How many events these observations carry. Raises if they are not this game's."""
        width = observations.shape[-1] if observations.ndim else 0
        history, rest = divmod(width - self.observation.size, self.event_size)
        if history < 0 or rest or observations.dtype.kind not in "fiub":
            raise BadInput(
                f"An observation of {self.name} is {self.observation.size} numbers, and {self.event_size} more for "
                f"each event of history, not an array of shape {observations.shape} and type {observations.dtype}."
            )
        return int(history)

    def with_history(self, observations: Floats, history: int) -> Floats:
        """The same observations with only their last `history` events."""
        given = self.history_of(observations)
        if given < history:
            raise BadInput(f"This agent reads {history} events but is given {given}. Pass history={history}.")
        if given == history:
            return observations
        default = observations[..., : self.observation.size]
        if history == 0:
            return default
        return np.concatenate([default, observations[..., -history * self.event_size :]], axis=-1)

    def fields(self, observation: Any) -> dict[str, Floats]:
        """The named fields, in the game's units, of an observation, its flat vector or a batch of vectors."""
        try:
            vectors = np.asarray(observation["observation"] if isinstance(observation, Mapping) else observation)
        except (KeyError, ValueError):
            raise BadInput(f"An observation is an array, or a dict that holds one, not {brief(observation)}.") from None
        self.history_of(vectors)
        return self.observation.unpack(vectors)


_GAMES: dict[str, Game] = {}
"""By id."""
_VERSIONED = re.compile(r"(.+)[-_ ]v(\d{1,9})")


def game_id(name: str, version: int) -> str:
    return f"{name}-v{version}"


def register_game(game: Game) -> Game:
    """Make a game known by its name and version to tables, adapters, agents, the trainer and the arena."""
    if not isinstance(game, Game):
        raise BadInput(f"register_game takes a Game, not {brief(game)}.")
    if _GAMES.setdefault(game.id, game) is not game:
        raise BadInput(f"The game {game.id} is already registered. Give this one another name or version.")
    return game


def get_game(name: str | Game) -> Game:
    """The registered game of an id, such as "coup-v0" or "coup_v0". A name alone means its lowest version."""
    if isinstance(name, Game):
        return name
    text = name.strip().lower() if isinstance(name, str) else ""
    if versions := _versions(text):
        return versions[min(versions)]
    if (parts := _VERSIONED.fullmatch(text)) and (versions := _versions(parts[1])):
        if int(parts[2]) not in versions:
            known = ", ".join(f"v{version}" for version in sorted(versions))
            raise BadInput(
                f"{parts[1]} v{int(parts[2])} is not registered, only {known}. "
                "Import the module that registers it, or upgrade bluff_envs."
            )
        return versions[int(parts[2])]
    error = unknown("game", parts[1] if parts else name, [game.short_id for game in _GAMES.values()])
    raise BadInput(f"{error} For a game of your own, add --game file.py:name, or import its module first.")


def registered_id(game: Game) -> str:
    """The id by which a file or another process finds this very game."""
    if _GAMES.get(game.id) is not game:
        raise BadInput(
            f"This {game.id} is not registered. Pass it to register_game, with a name or version of its own."
        )
    return game.id


def _versions(name: str) -> dict[int, Game]:
    return {game.version: game for game in _GAMES.values() if game.name == name}


def registered_games() -> list[Game]:
    """The games in the order of registration. The first is the default of the commands."""
    return list(_GAMES.values())
