"""The actor in a zip that stock MaskablePPO saved. Nothing is unpickled: only plain text and weights are read."""

import json
import math
import struct
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from bluff_envs.engine.game import Game, get_game, registered_games
from bluff_envs.errors import BadInput, brief
from bluff_envs.files import read_bytes
from bluff_envs.networks.checkpoint import MAX_FILE_BYTES, MAX_LAYERS, MAX_WEIGHTS, MAX_WIDTH, Arrays, Shape, are_finite
from bluff_envs.networks.model import ACTIVATIONS, ActorCritic, count_weights
from bluff_envs.networks.state_dict import Archive, StateDict, TooLarge

MAX_POLICY_BYTES = 2**28
MAX_SETTINGS_BYTES = 2**26
MAX_SETTINGS = 100_000

GAME_KEY = "bluff_envs_game"
"""The id of the game, in a zip that we saved."""

_POLICIES = "sb3_contrib.common.maskable.policies"
_FIRST_RELEASE = "bluff_envs.learning.policy"  # its callbacks saved a subclass, with the same actor
_OF_FIRST_RELEASE = ("secrets", "beliefs", "soap")
_FLATTEN = "<class 'stable_baselines3.common.torch_layers.FlattenExtractor'>"
_ACTIVATION_NAMES = {str(module): name for name, module in ACTIVATIONS.items()}
# Entries of policy_kwargs that are checked below, or that leave the actor as its weights describe it.
_UNDERSTOOD = (
    *(":type:", ":serialized:", "activation_fn", "features_extractor_class", "features_extractor_kwargs", "net_arch"),
    *("normalize_images", "optimizer_class", "optimizer_kwargs", "ortho_init", "share_features_extractor"),
)
_CRITIC = ("mlp_extractor.value_net.", "value_net.", "secret_net.", "belief_net.")
_EXTRACTOR, _ITS_COPIES = "pi_features_extractor.", ("features_extractor.", "vf_features_extractor.")
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, RuntimeError),
    *(ArithmeticError, AttributeError, LookupError, TypeError, ValueError),
)


class SavedPolicy(NamedTuple):
    file: Path
    inputs: int
    layers: list[int]
    actions: int
    activation: Any
    weights: Arrays
    normalised: bool
    bounds: tuple[list[float], list[float]]
    """The first lower and upper bounds of its observation space."""
    extractor: str | None
    game_id: str | None

    def history_in(self, game: Game) -> int | None:
        """How many events its inputs hold if it plays this game, or None if it cannot."""
        if self.game_id not in (None, game.id):
            return None
        return game.history_in(self.inputs) if self.actions == game.num_actions else None

    def games(self) -> list[Game]:
        """Those whose observations and actions fit the network. There is at least one."""
        candidates = registered_games() if self.game_id is None else [get_game(self.game_id)]
        games = [game for game in candidates if self.history_in(game) is not None]
        if not games:
            raise BadInput(
                f"{self.file} takes {self.inputs} inputs and has {self.actions} actions, which fits no known game. "
                "Train it on a bluff_envs Gymnasium environment, without wrappers that change observations or actions."
            )
        return games

    def only_game(self) -> Game:
        if len(games := self.games()) > 1:
            raise BadInput(f"{self.file} fits {' and '.join(game.short_id for game in games)}. Name its game.")
        return games[0]

    def model(self, game: Game, network: Any) -> ActorCritic:
        """For one of its games. `network` is the user's features extractor, if it had one."""
        if self.extractor is not None and network is None:
            reason = f"it has its own features extractor, {brief(self.extractor)}"
            raise _cannot_rebuild(self.file, f"{reason}, whose class --network or network= gives")
        history = self.history_in(game) or 0
        check_bounds(str(self.file), game.observation_space(history), *self.bounds)
        if self.normalised:
            warnings.warn(
                f"{self.file} was trained under VecNormalize, whose statistics are not in the zip. Unless it had "
                "norm_obs=False, this agent will not play as it was trained to.",
                stacklevel=2,
            )
        shape = Shape(layers=self.layers, activation=self.activation, history=history, extractor=self.extractor)
        return ActorCritic.load(game, shape, self.weights, str(self.file), network)


def check_bounds(name: str, ours: Box, low: ArrayLike, high: ArrayLike) -> None:
    """A wrapper that rescales observations leaves other bounds in a model's space. These may be only the first few."""
    pairs = [(np.asarray(theirs), own) for theirs, own in ((low, ours.low), (high, ours.high))]
    if all(len(x) <= len(own) and np.allclose(x, own[: len(x)], atol=0.05) for x, own in pairs):
        return
    advice = (
        "Repeat the wrapper in a class with act(observation). If nothing changed the observations, load the model "
        "with SB3, set model.observation_space to that of the game, and give the model as the agent."
    )
    if any(np.isinf(theirs).any() for theirs, _ in pairs):
        raise BadInput(
            f"{name} has an unbounded observation space, as a model trained under NormalizeObservation does, and its "
            f"statistics are not in the model. {advice}"
        )
    warnings.warn(
        f"{name} has other bounds on its observations than the game, as after RescaleObservation, so it may not play "
        f"as it was trained to. {advice}",
        stacklevel=2,
    )


def stock_model(game: Game, history: int, policy_kwargs: dict[str, Any], **settings: Any) -> Any:
    """An untrained MaskablePPO for a game, without an environment. Its zip names the game."""
    from sb3_contrib import MaskablePPO  # reading a zip needs no SB3

    no_env: Any = None
    model = MaskablePPO(
        "MlpPolicy", no_env, policy_kwargs=policy_kwargs, device="cpu", _init_setup_model=False, **settings
    )
    model.observation_space, model.action_space, model.n_envs = game.observation_space(history), game.action_space(), 1
    model._setup_model()
    vars(model)[GAME_KEY] = game.id
    return model


def read_zip(file: Path) -> SavedPolicy:
    data = read_bytes(file, "zip", MAX_FILE_BYTES)
    try:
        archive = Archive(data)
        if not {"data", "policy.pth"} <= set(archive.names):
            raise BadInput(f"{file} is not a MaskablePPO zip: it lacks 'data' or 'policy.pth'. Use model.save().")
        text = archive.read("data", MAX_SETTINGS_BYTES)
        if text.count(b",") > MAX_SETTINGS:
            raise TooLarge(f"it has over {MAX_SETTINGS:,} settings")
        settings = json.loads(text.decode("utf-8"))
        activation, extractor = _check_settings(file, settings)
        saved = StateDict(archive.read("policy.pth", MAX_POLICY_BYTES), MAX_POLICY_BYTES)
        widths, weights = _actor(file, saved, extractor is not None)
        (inputs,) = widths[:1] if extractor is None else map(int, settings["observation_space"]["_shape"])
        low, high = (_first_numbers(settings["observation_space"].get(end, "")) for end in ("low", "high"))
        game_id = str(settings[GAME_KEY]) if GAME_KEY in settings else None
    except BadInput:
        raise
    except TooLarge as error:
        raise BadInput(f"The zip {file} is too large: {error}. Check that it is the right file.") from None
    except _DAMAGE:
        raise BadInput(
            f"{file} is not a MaskablePPO zip, or it is damaged or cut off. Use one that model.save() wrote."
        ) from None
    if not are_finite(weights):
        raise BadInput(f"The zip {file} holds NaN or infinity. Use an earlier one.")
    normalised = settings.get("_last_original_obs") is not None
    return SavedPolicy(
        file, inputs, widths[1:-1], widths[-1], activation, weights, normalised, (low, high), extractor, game_id
    )


def _first_numbers(printed: str) -> list[float]:
    """From a vector as NumPy prints it, which has "..." for the middle of a long one."""
    return [float(word) for word in printed[:10_000].partition("...")[0].replace("[", " ").split()[:-1]]


def _check_settings(file: Path, settings: Any) -> tuple[str, str | None]:
    """The names of the activation and of a user's extractor, if the rest of the policy is the stock one."""
    module = settings["policy_class"]["__module__"]
    if module not in (_POLICIES, _FIRST_RELEASE):
        raise _cannot_rebuild(file, f"its policy comes from {brief(module)}, and is not MaskablePPO's MlpPolicy")
    spaces = settings["observation_space"][":type:"], settings["action_space"][":type:"]
    if not (spaces[0].endswith(".Box'>") and spaces[1].endswith(".Discrete'>")):
        raise _cannot_rebuild(file, "it does not map a flat Box to Discrete actions")
    keywords = settings["policy_kwargs"]
    for key in keywords:
        if key not in _UNDERSTOOD and not (module == _FIRST_RELEASE and key in _OF_FIRST_RELEASE):
            raise _cannot_rebuild(file, f"its policy_kwargs have {brief(key)}")
    extractor = keywords.get("features_extractor_class", _FLATTEN)
    if extractor != _FLATTEN and keywords.get("features_extractor_kwargs"):
        raise _cannot_rebuild(file, f"its own features extractor, {brief(extractor)}, takes arguments")
    activation = keywords.get("activation_fn", str(ACTIVATIONS["tanh"]))
    if activation not in _ACTIVATION_NAMES:
        raise _cannot_rebuild(file, f"its activation {brief(activation)} is not one of {', '.join(ACTIVATIONS)}")
    named = None if extractor == _FLATTEN else extractor.removeprefix("<class '").removesuffix("'>")
    return _ACTIVATION_NAMES[activation], named


def _actor(file: Path, saved: StateDict, has_extractor: bool) -> tuple[list[int], Arrays]:
    """The widths from input to output, and the weights under the names that Actor gives them."""
    modules: dict[str, str] = {}
    while f"mlp_extractor.policy_net.{2 * len(modules)}.weight" in saved.tensors:
        modules[f"mlp_extractor.policy_net.{2 * len(modules)}"] = f"hidden.{2 * len(modules)}"
    modules["action_net"] = "head"
    names = {f"{old}.{part}": f"{new}.{part}" for old, new in modules.items() for part in ("weight", "bias")}
    if has_extractor:
        own = {name: tensor for name, tensor in saved.tensors.items() if name.startswith(_EXTRACTOR)}
        if sum(math.prod(tensor.shape) for tensor in own.values()) > MAX_WEIGHTS:
            raise TooLarge(f"its features extractor is over the limit of {MAX_WEIGHTS:,} weights")
        names |= {name: f"extractor.{name.removeprefix(_EXTRACTOR)}" for name in own}
    for name in saved.tensors:
        if name not in names and not name.startswith(_CRITIC + _ITS_COPIES * has_extractor):
            raise _cannot_rebuild(file, f"it has weights that a plain MLP does not, such as {brief(name)}")

    widths = [saved.tensors[f"{next(iter(modules))}.weight"].shape[1]]
    for module in modules:
        if not all(saved.tensors[f"{module}.{part}"].dtype.startswith("f") for part in ("weight", "bias")):
            raise ValueError("a layer's weights are not floats")
        (width,) = saved.tensors[f"{module}.bias"].shape
        if saved.tensors[f"{module}.weight"].shape != (width, widths[-1]):
            raise ValueError("the layers do not fit together")
        widths.append(width)
    if len(modules) - 1 > MAX_LAYERS or max(widths[1:]) > MAX_WIDTH:
        raise TooLarge(f"its network is over the limit of {MAX_LAYERS} layers of {MAX_WIDTH:,}")
    try:
        count_weights(widths[0], widths[1:-1], widths[-1])
    except BadInput as error:
        raise BadInput(f"The zip {file} is too large. {error}") from None
    return widths, {new: saved.read(old) for old, new in names.items()}


def _cannot_rebuild(file: Path, reason: str) -> BadInput:
    return BadInput(
        f"{file} cannot be rebuilt without running code from it: {reason}. If you trust the file, load it yourself "
        "with SB3, and give that model as the agent, or as file.py:name."
    )
