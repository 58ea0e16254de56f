"""Scripted bots as agents."""

import copy
import functools
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.agents.agent import Agent, Decision, Masks
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.compiling import array, compile_kernel, rule
from bluff_envs.engine.game import Bot, Game
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.randomness import DICE, any_legal
from bluff_envs.engine.table import Table
from bluff_envs.engine.tree import outcomes_of
from bluff_envs.errors import BadInput, brief, real_number, unknown

RANDOM = "random"
STYLE = "style"
Range = tuple[float, float]


@rule
def _play_at_random(o: Any, mask: Any, style: Any, dice: Any) -> int:
    return any_legal(dice, mask)


def ladder(game: Game) -> list[str]:
    """The names of a game's bots, `random` first."""
    return [RANDOM, *game.bots]


class BotAgent(Agent):
    """A compiled script. It sees the observation's fields, the mask and the table's options, and nothing else."""

    _options: NDArray[np.int32] | None = None
    """For bare observations: one row of `Game.option_columns`, or None for the defaults."""

    def __init__(self, game: Game, name: str, bot: Bot, seed: int | None = None) -> None:
        super().__init__(game, name, seed)
        self._policy = bot.policy
        self.style = dict(bot.style)
        self.corrections = 0
        """Moves that the script chose against the mask, and that a random legal one replaced. It stays 0 on
        observations and masks that come from a table."""

    @property
    def is_compiled(self) -> bool:
        return True

    @property
    def _own_options(self) -> NDArray[np.int32]:
        return _default_options(self.game) if self._options is None else self._options

    def under(self, states: NDArray[Any]) -> "BotAgent":
        twin = copy.copy(self)
        twin._options = self.game.option_columns(states[:1]).copy()
        return twin

    def _play(self, table: Table, memory: Any = None) -> Decision:
        seen, options = table.observe(self._seat_to_act(table), 0), self.game.option_columns(table.records).copy()
        return Decision(
            int(self.decide_in_styles(seen["observation"][None], seen["action_mask"][None], None, options)[0])
        )

    def action_frequencies(self, observations: Floats, masks: Masks) -> NDArray[np.float64]:
        if self.name == RANDOM:
            return np.asarray(masks / masks.sum(axis=1, keepdims=True))
        return super().action_frequencies(observations, masks)

    def exact_probabilities(self, observations: Floats, masks: Masks) -> NDArray[np.float64]:
        """Runs the script as plain Python with each outcome of its draws. Raises BadInput if it calls `uniform`."""
        if self.name == RANDOM:
            return self.action_frequencies(observations, masks)
        layout, found = self.game.observation, np.zeros(masks.shape)
        names = (option.name for option in self.game.options)
        style = SimpleNamespace(**dict(zip(names, self._own_options[0].astype(float), strict=True)) | self.style)
        seen = (observations[:, : layout.size] * layout.divisors).view(layout.dtype)[:, 0]
        for fields, mask, row in zip(seen, masks, found, strict=True):
            for action, probability in outcomes_of(functools.partial(self._policy, fields, mask, style, None)):
                is_legal = 0 <= action < len(mask) and mask[action]
                row += probability * (np.arange(len(mask)) == action if is_legal else mask / mask.sum())
        return found

    def decide(self, observations: Floats, masks: Masks) -> Ints:
        return self.decide_in_styles(observations, masks)

    def decide_in_styles(
        self,
        observations: Floats,
        masks: Masks,
        styles: NDArray[np.float64] | None = None,
        options: NDArray[np.int32] | None = None,
    ) -> Ints:
        """`decide` with other parameters or options than its own. Each has one row for all rows, or one for each."""
        kernel, actions = _kernel(self.game, self._policy, tuple(self.style)), np.empty(len(masks), np.int64)
        styles = np.array([[*self.style.values()]], np.float64) if styles is None else styles
        options = self._own_options if options is None else options
        self.corrections += kernel(observations, masks, styles, options, self.rng.bit_generator.random_raw(1), actions)
        return actions


class StyleAgent(BotAgent):
    """A member of the game's family of styles. Traits that are given as ranges are sampled.

    `act` plays one sample, drawn from the seed. At a table each seat gets a new sample each game, or each match.
    """

    def __init__(self, game: Game, name: str, ranges: Mapping[str, Range], seed: int | None = None) -> None:
        assert game.style_policy is not None
        self._low, self._high = np.array([ranges[trait.name] for trait in game.traits]).T
        # The family's own ranges favour sound play. A user's range is uniform.
        self._skew = np.array([x.skew if ranges[x.name] == (x.low, x.high) else 1.0 for x in game.traits])
        super().__init__(game, name, Bot(game.style_policy, {trait.name: 0.0 for trait in game.traits}), seed)
        self.style = self._one_style()

    @property
    def draws_a_style(self) -> bool:
        return bool((self._low != self._high).any())

    def seed(self, seed: int | None) -> None:
        """Also draws the style that `act` plays, as loading the bot with this seed would."""
        super().seed(seed)
        if hasattr(self, "style"):
            self.style = self._one_style()

    def restart_stream(self, seed: int | None) -> None:
        super().seed(seed)

    def sample_styles(self, count: int) -> NDArray[np.float64]:
        return np.asarray(self._low + (self._high - self._low) * self.rng.random((count, len(self._low))) ** self._skew)

    def _decide_for_new_seats(self, observations: Floats, masks: Masks) -> Ints:
        return self.decide_in_styles(observations, masks, self.sample_styles(len(masks)))

    def _one_style(self) -> dict[str, float]:
        return dict(zip(self.style, self.sample_styles(1)[0].tolist(), strict=True))

    def sit(self) -> Any:
        seated = BotAgent(self.game, self.name, Bot(self._policy, self._one_style()), 0)
        seated.rng = self.rng
        return seated.sit()


def is_bot(game: Game, name: str) -> bool:
    base, colon, traits = name.strip().lower().partition(":")
    return base in (*ladder(game), *([STYLE] if game.traits else [])) and (not colon or "=" in traits)


def load_bot(game: Game, name: str, seed: int | None) -> BotAgent:
    """A bot by its name, such as `honest`, `honest:bluff=0.2`, `style` or `style:challenge=0.1..0.4`."""
    name = name.strip().lower()
    base, _, changes = name.partition(":")
    if base == STYLE:
        ranges = {trait.name: (trait.low, trait.high) for trait in game.traits}
    else:
        bot = Bot(_play_at_random) if base == RANDOM else game.bots[base]
        if not changes:
            return BotAgent(game, name, bot, seed)
        if bot.policy is not game.style_policy:
            raise BadInput(f"The bot {base!r} has no traits to set. Start from 'style' or another bot of that family.")
        ranges = {trait: (value, value) for trait, value in bot.style.items()}
    return StyleAgent(game, name, ranges | _parse_traits(game, changes), seed)


def _parse_traits(game: Game, text: str) -> dict[str, Range]:
    limits = {trait.name: max(trait.high, 1.0) for trait in game.traits}
    ranges: dict[str, Range] = {}
    for setting in filter(str.strip, text.split(",")):
        trait, _, value = (part.strip() for part in setting.partition("="))
        if trait not in limits:
            raise unknown(f"{game.name} trait", trait, limits)
        if trait in ranges:
            raise BadInput(f"The trait {trait} is set twice. Keep one.")
        try:
            ends = sorted(float(end) for end in value.split("..", 1))
        except ValueError:
            raise BadInput(
                f"The trait {trait} must be a number or a range like 0.1..0.4, not {brief(value)}."
            ) from None
        low, high = (real_number(f"The trait {trait}", end, 0, limits[trait]) for end in (ends[0], ends[-1]))
        ranges[trait] = (low, high)
    return ranges


@functools.cache
def _default_options(game: Game) -> NDArray[np.int32]:
    return np.array([[option.encode(option.default) for option in game.options]], np.int32)


@functools.cache
def _kernel(game: Game, policy: Callable[..., int], traits: tuple[str, ...]) -> Callable[..., int]:
    layout = game.observation
    fields_dtype, size, divisors, low, high = layout.dtype, layout.size, layout.divisors, layout.low, layout.high
    names = [*traits, *(option.name + "_" * (option.name in traits) for option in game.options)]
    style_dtype = np.dtype((np.record, [(name, np.float64) for name in names or ["unused"]]))
    width = max(len(names), 1)
    noop = game.noop
    reads_fields = policy is not _play_at_random

    def decide(observations: Any, masks: Any, styles: Any, options: Any, stream: Any, actions: Any) -> int:
        scratch = np.zeros(size, np.float32)
        fields = scratch.view(fields_dtype)[0]
        numbers = np.zeros(width)
        style = numbers.view(style_dtype)[0]
        dice = stream.view(DICE)[0]
        corrections = 0
        for row in range(len(masks)):
            mask = masks[row]
            for column in range(styles.shape[1] * (row < len(styles))):
                numbers[column] = styles[row, column]
            for column in range(options.shape[1] * (row < len(options))):
                numbers[styles.shape[1] + column] = options[row, column]
            if reads_fields:
                for column in range(size):
                    scratch[column] = min(max(observations[row, column], low[column]), high[column]) * divisors[column]
            action = noop if mask[noop] else policy(fields, mask, style, dice)
            if not (0 <= action <= noop and mask[action]):
                action = any_legal(dice, mask)
                corrections += 1
            actions[row] = action
        return corrections

    matrices = (array(each, 2) for each in (np.float32, np.int8, np.float64, np.int32))
    arguments = (*matrices, array(np.uint64), array(np.int64))
    return compile_kernel(decide, f"{game.id}_{policy.__name__.strip('_')}", arguments, [policy])
