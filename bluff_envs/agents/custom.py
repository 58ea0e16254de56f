"""Users' own agents, in either form: `act(observation)` or `choose(view)`."""

import copy
import functools
import inspect
import random
import types
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bluff_envs.agents.agent import MAX_NOTE, Agent, Context, Decision, Masks, Player
from bluff_envs.agents.language_model import LanguageModel
from bluff_envs.agents.text import NoMove, TextAgent
from bluff_envs.agents.waiting import reply_of
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.game import Game
from bluff_envs.engine.history import check_history
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.table import Table, as_array, is_action
from bluff_envs.engine.talk import cut_short
from bluff_envs.engine.view import View
from bluff_envs.errors import BadInput, IllegalMove, brief, storable

TRIES = 3
"""How often a `choose` agent is asked before a random legal move replaces its reply."""
_ARGUMENTS = {"choose": ["view"], "act": ["observation"], "act_batch": ["observations", "masks"], "seed": ["seed"]}
_ARGUMENTS["game_over"] = ["view"]


def wrap(thing: Any, game: Game, name: str, seed: int | None) -> Agent:
    """An Agent for a user's class, object, or function without arguments that makes one."""
    if isinstance(thing, np.ndarray | np.generic):  # they have a method `choose`
        raise BadInput(f"{brief(thing)} is not an agent. Give one agent here, or its name.")
    if is_sb3_model(thing):
        return _from_sb3(thing, game, name, seed)
    if isinstance(thing, LanguageModel):
        thing = TextAgent(thing)
    if hasattr(thing, "choose"):
        _check_method(thing, "choose", name)
        factory = thing if isinstance(thing, type) else functools.partial(_copy, thing)
        return ChoosingAgent(factory, game, name, seed, thing)
    made = thing
    if isinstance(thing, type) or (callable(thing) and not _acts(thing)):
        made = _make(thing, name)
    if is_sb3_model(made):
        return _from_sb3(made, game, name, seed)
    if isinstance(made, Agent):
        made.check_game(game)
        return made.with_seed(seed)
    if hasattr(made, "choose"):
        _check_method(made, "choose", name)
        return ChoosingAgent(thing, game, name, seed, made)
    if _acts(made):
        if any(inspect.iscoroutinefunction(getattr(made, each, None)) for each in ("act", "act_batch")):
            raise BadInput(f"The agent {name} has an async act, but only choose(view) may be async.")
        if getattr(made, "has_memory", False) is True:
            if not hasattr(made, "act_batch"):
                raise BadInput(f"The agent {name} has_memory, so it needs act_batch(observations, masks, context).")
            _check_method(made, "act_batch", name, more=["context"])
            if hasattr(made, "game_over"):
                _check_method(made, "game_over", name, more=["memory"])
        else:
            _check_method(made, "act_batch" if hasattr(made, "act_batch") else "act", name)
        if callable(getattr(made, "seed", None)):
            _check_method(made, "seed", name)
        return ActingAgent(made, game, name, seed)
    raise BadInput(f"{name} is not an agent. Give it a method act(observation) or choose(view).")


def _acts(thing: Any) -> bool:
    return hasattr(thing, "act") or hasattr(thing, "act_batch")


def is_sb3_model(thing: Any) -> bool:
    """An algorithm of SB3's, or its policy. One that has our own methods is taken by those."""
    bases = {base.__name__ for base in type(thing).__mro__ if base.__module__.startswith("stable_baselines3.")}
    return bool(bases & {"BaseAlgorithm", "BasePolicy"}) and not (_acts(thing) or hasattr(thing, "choose"))


def _from_sb3(model: Any, game: Game, name: str, seed: int | None) -> Agent:
    from bluff_envs.agents.sb3_model import from_sb3  # needs torch

    return from_sb3(model, game, name, seed)


def _check_method(own: Any, method: str, name: str, more: Sequence[str] = ()) -> None:
    """Refuse a method, of an object or of its class, that cannot take what it will be called with."""
    arguments = [*_ARGUMENTS[method], *more]
    unbound = isinstance(own, type) and inspect.isfunction(inspect.getattr_static(own, method, None))
    if isinstance(own, type) and not callable(getattr(own, method)):
        return  # perhaps a property, which only an instance can answer
    try:
        inspect.signature(getattr(own, method), follow_wrapped=False).bind(*["self"] * unbound, *arguments)
    except ValueError:
        pass  # compiled code may have no signature to read
    except TypeError as error:
        listed = ", ".join(arguments)
        hint = " To get a context too, set has_memory = True." if method == "act_batch" and not more else ""
        raise BadInput(
            f"{name} cannot be called as {method}({listed}): {error}. Define it as def {method}(self, {listed}).{hint}"
        ) from None


def _make(factory: Callable[[], Any], name: str) -> Any:
    try:
        return factory()
    except TypeError as error:
        if error.__traceback__ is not None and error.__traceback__.tb_next is not None:
            raise  # a fault inside the user's code, which they need the traceback of
        raise BadInput(
            f"{name} cannot be called without arguments ({error}). Give a class with act(observation) or "
            "choose(view), an instance of one, or a function without arguments that returns one."
        ) from None


def _copy(prototype: Any) -> Any:
    try:
        return copy.deepcopy(prototype)
    except TypeError as error:
        raise BadInput(
            f"Each seat needs its own {type(prototype).__name__} each game, but this one cannot be copied ({error}). "
            "Give its class, or a function without arguments that makes one."
        ) from None


def _seedable_copy(own: Any) -> Any:
    """A copy that can be seeded without touching `own`. It shares all attributes, such as models, but generators."""
    if hasattr(own, "__del__") and not hasattr(own, "__copy__"):
        return own  # a discarded copy would close what the two share
    try:
        twin = copy.copy(own)
    except TypeError:
        return own  # such as a module
    if twin is not own and hasattr(twin, "__dict__"):
        for key in dir(twin):
            value = inspect.getattr_static(twin, key, None)
            if type(value) is random.Random or isinstance(value, np.random.Generator | np.random.RandomState):
                vars(twin)[key] = copy.deepcopy(value)
            elif isinstance(value, types.MethodType) and value.__self__ is own:
                vars(twin)[key] = types.MethodType(value.__func__, twin)
    return twin


class ActingAgent(Agent):
    """An object with `act(observation)`, and perhaps `act_batch`, `seed(seed)` and `history`. All seats share it."""

    def __init__(self, own: Any, game: Game, name: str, seed: int | None) -> None:
        self._own = own
        self.history = check_history(getattr(own, "history", 0) if is_action(getattr(own, "history", 0)) else 0)
        self.has_memory = getattr(own, "has_memory", False) is True
        self.hears_endings = self.has_memory and callable(getattr(own, "game_over", None))
        super().__init__(game, name, seed)

    def sit(self) -> Player:
        if not self.hears_endings:
            return super().sit()
        memory: list[dict[Any, Any]] = []
        player: Any = functools.partial(self._play, memory=memory)
        player.game_over = functools.partial(self._tell, memory)
        return player

    def _tell(self, memory: list[dict[Any, Any]], table: Table, seat: int) -> None:
        if memory:
            self.game_over(table, seat, memory[0])

    def game_over(self, table: Table, seat: int, memory: dict[Any, Any]) -> None:
        if self.hears_endings:
            self._own.game_over(View(table, seat), memory)

    def seed(self, seed: int | None) -> None:
        super().seed(seed)
        if seed is not None and callable(getattr(self._own, "seed", None)):
            self._own = _seedable_copy(self._own)
            self._own.seed(seed)

    def decide_in_context(self, observations: Floats, masks: Masks, context: Context) -> Ints:
        return self._legal(self._own.act_batch(observations.copy(), masks.copy(), context), masks)

    def decide(self, observations: Floats, masks: Masks) -> Ints:
        if self.has_memory:
            raise self._refuse_without_a_seat("memory")
        given = observations.copy(), masks.copy()
        if hasattr(self._own, "act_batch"):
            replies = self._own.act_batch(*given)
        else:
            replies = [
                self._own.act({"observation": row, "action_mask": mask}) for row, mask in zip(*given, strict=True)
            ]
        return self._legal(replies, masks)

    def _legal(self, replies: Any, masks: Masks) -> Ints:
        try:
            actions = as_array(replies)
        except (ValueError, TypeError, RuntimeError):
            actions = np.empty(0)
        if actions.shape != (len(masks),) or actions.dtype.kind not in "iu":
            raise IllegalMove(f"{self.name} must return one action id for each observation, not {brief(replies)}.")
        inside = (actions >= 0) & (actions < masks.shape[1])
        legal = inside & (masks[np.arange(len(masks)), np.where(inside, actions, 0)] != 0)
        if not legal.all():
            row = int(np.argmin(legal))
            raise IllegalMove(
                f"{self.name} chose action {actions[row]}, which its action_mask forbids. "
                f"It must choose from {brief(np.flatnonzero(masks[row]).tolist())}."
            )
        return actions.astype(np.int64)


class ChoosingAgent(Agent):
    """An agent with `choose(view)`, which returns a move's name. A seat has its own instance for a game or match."""

    needs_view = hears_endings = True

    def __init__(self, factory: Callable[[], Any], game: Game, name: str, seed: int | None, sample: Any = None) -> None:
        """`sample` is one such agent, or its class."""
        super().__init__(game, name, seed)
        self._factory = factory
        self.is_language_model = issubclass(sample if isinstance(sample, type) else type(sample), TextAgent)

    def sit(self) -> Player:
        own = _make(self._factory, self.name)
        player: Any = functools.partial(self._ask, own)
        if callable(getattr(own, "game_over", None)):
            _check_method(own, "game_over", self.name)
            player.game_over = functools.partial(self._tell, own)
        return player

    def _tell(self, own: Any, table: Table, seat: int) -> None:
        reply_of(own.game_over, View(table, seat))

    def decide(self, observations: Floats, masks: Masks) -> Ints:
        raise self._refuse_without_a_seat("choose(view)")

    def _ask(self, own: Any, table: Table) -> Decision:
        view = View(table, self._seat_to_act(table), seed=int(self.rng.integers(2**31)))
        for _ in range(TRIES):
            view.note = view.say = None
            try:
                reply = reply_of(own.choose, view)
            except NoMove as error:
                view.error = str(error)
                if view.requests[-1].failure:  # the client has tried again already
                    break
                continue
            try:
                table.clone().play(reply)
            except IllegalMove as error:
                view.error = str(error)
            else:
                action = table.move_id(reply) if isinstance(reply, str) else int(reply)
                say = cut_short(view.say) if table.talk else None
                return Decision(action, _note(view), say=say, requests=tuple(view.requests))
        if self.is_language_model:
            warnings.warn(f"Where {self.name} gives no legal move, a random one is played.", stacklevel=1)
        moves = table.legal_moves()
        action = table.move_id(moves[self.rng.integers(len(moves))])
        return Decision(action, _note(view), replaced=True, requests=tuple(view.requests))


def _note(view: View) -> str | None:
    return None if view.note is None else storable(str(view.note)[:MAX_NOTE])
