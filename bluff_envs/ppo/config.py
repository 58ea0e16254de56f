"""The config's schema: every key, with its default and its meaning."""

import itertools
import math
import re
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_serializer

from bluff_envs.engine.batch import MAX_TABLES, MAX_THREADS
from bluff_envs.engine.game import Game, registered_games
from bluff_envs.engine.history import MAX_HISTORY
from bluff_envs.engine.randomness import MAX_SEED
from bluff_envs.engine.rewards import MAX_REWARD
from bluff_envs.engine.state import MAX_MATCH, MAX_SEATS
from bluff_envs.errors import BadInput, as_list, brief, is_sequence, unknown
from bluff_envs.networks.checkpoint import MAX_LAYERS, MAX_MEMORY, MAX_WIDTH, Activation, Memory, Shape, input_size

FORMAT_VERSION = 3
DEFAULT_MINUTES = 5.0
DEFAULT_BOTS = {"random": 0.3, "honest": 1.0, "bluffer": 1.0, "skeptic": 0.7, "style": 3.0}
DEFAULT_BY_PLAYERS = {2: {"self_play": 60, "endgame_ent_coef": [0.15, 0.05]}}
"""At tables of two, being hard to exploit comes first."""
DEFAULT_SAMPLE_SHARE = 0.5
"""For a plain network and a budget of minutes. It learns less from each step, so `steps` keeps every sample.

So do beliefs, whose rollouts are the dearer part, a memory, which needs unbroken sequences, and a user's loss.
"""
MAX_OPPONENTS = 64
MAX_EVALUATIONS = 10_000
MAX_ROLLOUT_BYTES = 2**32
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3}){2,}")  # 1,000,000 can only be a million; 1,000 could be 1.0


def _number(value: Any) -> Any:
    """Numbers as people type them: 3e-4, 1e6, 1_000_000."""
    if isinstance(value, bool):
        raise ValueError("it must be a number, not true or false")
    if not isinstance(value, str):
        return value.item() if hasattr(value, "item") and getattr(value, "ndim", None) == 0 else value
    text = value.strip().replace("\N{MINUS SIGN}", "-")
    try:
        number = Decimal(text.replace(",", "") if _GROUPED.fullmatch(text) else text)
    except InvalidOperation:
        raise ValueError("it must be a number, written like 0.5, 3e-4 or 1_000_000") from None
    whole = number.is_finite() and number.adjusted() < 30 and number == number.to_integral_value()
    return int(number) if whole else float(number)


def _whole(value: Any) -> Any:
    number = _number(value)
    return int(number) if isinstance(number, float) and math.isfinite(number) and number.is_integer() else number


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _none(value: Any) -> Any:
    return None if value is False or value == "none" else value


def _listed(value: Any) -> Any:
    return as_list("it", value) if is_sequence(value) else [value]


def _start_and_end(value: Any) -> Any:
    if isinstance(value, str) and _lower(value).startswith("lin_"):  # RL Zoo's straight line down to 0
        return [_lower(value).removeprefix("lin_"), 0]
    ends = _listed(value)
    return ends * 2 if len(ends) == 1 else ends


def _activation(value: Any) -> Any:
    name = _lower(getattr(value, "__name__", value))  # SB3 takes a class
    name = name.rpartition("nn.")[2] if isinstance(name, str) else name
    return "leaky_relu" if name == "leakyrelu" else name


def _option(value: Any) -> Any:
    if isinstance(value, str) and _lower(value) in ("true", "false", "yes", "no", "on", "off"):
        return _lower(value) in ("true", "yes", "on")
    try:
        return _whole(value)
    except ValueError:
        return value


Whole = Annotated[int, BeforeValidator(_whole)]
Real = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_number)]
Share = Annotated[Real, Field(ge=0, le=1)]
Weight = Annotated[Real, Field(ge=0, le=1000)]
Reward = Annotated[Real, Field(ge=-MAX_REWARD, le=MAX_REWARD)]
Name = Annotated[str, BeforeValidator(_lower)]
Schedule = Annotated[
    list[Annotated[Real, Field(ge=0, le=10)]], Field(min_length=2, max_length=2), BeforeValidator(_start_and_end)
]
Layers = Annotated[
    list[Annotated[Whole, Field(ge=1, le=MAX_WIDTH)]],
    Field(min_length=1, max_length=MAX_LAYERS),
    BeforeValidator(_listed),
]


Bots = Annotated[dict[Name, Weight], Field(max_length=MAX_OPPONENTS)]


class TableConfig(BaseModel):
    """The keys that may differ by table size. None stands for the config's own value."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    ent_coef: Schedule | None = None
    endgame_ent_coef: Schedule | None = None
    barrier_coef: Schedule | None = None
    kl_coef: Schedule | None = None
    endgame_kl_coef: Schedule | None = None
    self_play: Weight | None = None
    past: Weight | None = None
    attackers: Weight | None = None
    bots: Bots | None = None

    @model_serializer(mode="wrap")
    def _only_what_is_set(self, dump: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if value is not None}


class PartialConfig(BaseModel):
    """Keys that have a flag are named like it, and PPO's have SB3's names."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    # What to train on, and for how long.
    game: Name | None = Field(
        None, min_length=1, description="the game; by default that of `init` or an opponent, or else Coup"
    )
    players: Annotated[list[Whole], Field(min_length=1, max_length=64), BeforeValidator(_listed)] | None = Field(
        None, description="table sizes, all by default; repeat one to give it more tables"
    )
    variant: Annotated[list[Name], Field(min_length=1, max_length=64), BeforeValidator(_listed)] | None = Field(
        None, description="variants, all by default"
    )
    options: dict[Name, Annotated[Any, BeforeValidator(_option)]] = Field({}, description="the game's other options")
    match: Whole = Field(
        1, ge=1, le=MAX_MATCH, description="games in an episode, with the same players in the same seats"
    )
    steps: Annotated[Whole, Field(ge=1, le=10**13)] | None = Field(
        None, description="stop after this many of the learner's decisions, rounded up to a whole update"
    )
    minutes: Annotated[Real, Field(gt=0, le=10**6)] | None = Field(
        None, description="stop after this long, not counting start-up and compiling; 5 unless `steps` is set"
    )
    seed: Whole = Field(0, ge=0, le=MAX_SEED, description="seeds the weights, the deals and every opponent")
    out: str | None = Field(None, min_length=1, description="the run folder; by default a new one under `runs/`")

    # Who sits in the other seats.
    opponent: Annotated[list[str], Field(max_length=MAX_OPPONENTS), BeforeValidator(_listed)] = Field(
        [], description="agents to train against, besides the rest of the league"
    )
    opponent_weight: Weight = Field(10.0, description="weight in the league of all `opponent` agents together")
    self_play: Weight = Field(7.0, description="weight in the league of the learner itself")
    past: Weight = Field(1.0, description="weight in the league of the learner's past selves")
    past_size: Whole = Field(8, ge=1, le=64, description="how many past selves are kept")
    bots: Bots | None = Field(
        None, description="weight in the league of each bot; by default the ladder but `expert`, and `style`"
    )
    attackers: Weight = Field(0.0, description="weight in the league of exploiters, trained to beat the learner")
    attacker_every: Whole = Field(4_000_000, ge=1, le=10**13, description="the learner's steps between two exploiters")
    attacker_steps: Whole = Field(2_000_000, ge=1, le=10**13, description="the steps that each exploiter trains for")
    attacker_size: Whole = Field(4, ge=1, le=64, description="how many of the latest exploiters are kept")
    mixed_tables: Share = Field(
        0.2, description="share of games that draw each other seat from the league separately, not one agent for all"
    )

    # The network.
    net_arch: Layers = Field([256, 128], description="the actor's hidden layers")
    critic_arch: Layers = Field([64], description="the critic's hidden layers, which stand on the actor's last")
    activation_fn: Annotated[Activation, BeforeValidator(_activation)] = Field("relu", description="their activation")
    critic_sees_secrets: bool = Field(True, description="give the critic the hidden cards; the actor never gets them")
    history: Whole = Field(0, ge=0, le=MAX_HISTORY, description="events to add to the observation")
    beliefs: Annotated[Literal[False, True, "opponent"], BeforeValidator(_option), BeforeValidator(_lower)] = Field(
        False, description="give it the public beliefs, by its own policy or, with `opponent`, by that agent's"
    )
    memory: Annotated[Memory | None, BeforeValidator(_none), BeforeValidator(_lower)] = Field(
        None, description="`gru` for a memory of the game's events, or `own` for the cell that `network` names"
    )
    memory_size: Whole = Field(48, ge=1, le=MAX_MEMORY, description="the width of that memory")
    lone_games: Share = Field(
        0.05, description="share of the tables at which it gets no beliefs or memory, as with a lone observation"
    )
    network: str | None = Field(
        None, min_length=1, description="an SB3 features extractor or a memory cell as `module:Class`; from a flag only"
    )
    init: str | None = Field(None, description="a network agent whose shape and weights the actor starts from")
    average: Share = Field(0.08, description="saved agents average the weights of about this last share of updates")

    # PPO.
    n_envs: Whole = Field(2048, ge=1, le=MAX_TABLES, description="tables played at once")
    n_steps: Whole = Field(32, ge=1, le=2**16, description="decisions at each table between updates")
    batch_size: Whole = Field(4096, ge=2, le=2**22, description="samples in a minibatch")
    per_process: bool = Field(
        False, description="`n_envs` and `batch_size` are for each core's process, and not shared out among them"
    )
    optimizer: Annotated[Literal["adam", "soap"], BeforeValidator(_lower)] = Field(
        "soap", description="`soap` for the hidden layers with Adam for the rest, or `adam` for all"
    )
    n_epochs: Whole = Field(1, ge=1, le=100, description="passes over each rollout")
    learning_rate: Schedule = Field([6e-3, 1e-4], description="one value, or `[start, end]` of a straight line")
    ent_coef: Schedule = Field([0.08, 0.005], description="weight of the entropy bonus, in the same form")
    endgame_ent_coef: Schedule = Field([0.0, 0.0], description="added to that where two players are left")
    barrier_coef: Schedule = Field(
        [0.0, 0.0], description="weight of the log barrier, which keeps every legal move in play, in the same form"
    )
    clip_range: Schedule = Field([0.2, 0.2], description="PPO's clipping, in the same form")
    gamma: Share = Field(1.0, description="discount from one of a seat's decisions to its next")
    gae_lambda: Share = Field(0.7, description="lambda of the advantages")
    normalize_advantage: bool = Field(True, description="scale each rollout's advantages to a deviation of 1")
    sample_share: Annotated[Real, Field(gt=0, le=1)] = Field(
        1.0, description="share of a rollout's samples that are trained on, drawn by the size of their advantages"
    )
    vf_coef: Weight = Field(0.5, description="weight of the value loss")
    belief_coef: Weight = Field(
        0.2, description="weight of the auxiliary loss, in which the actor's last layer guesses the hidden cards"
    )
    kl_coef: Schedule = Field([0.0, 0.0], description="weight of the KL regularisation, in the same form")
    endgame_kl_coef: Schedule = Field([0.0, 0.0], description="added to that where two players are left")
    reference_rate: Share = Field(0.05, description="share of the way that the reference moves to the policy; 1 copies")
    reference_every: Whole = Field(1, ge=1, le=10**9, description="updates between two moves of the reference")
    max_grad_norm: Annotated[Real, Field(gt=0)] = Field(1.0, description="gradient clipping")
    target_kl: Annotated[Real, Field(gt=0)] | None = Field(None, description="end an update early past 1.5 times this")
    loss: str | None = Field(None, description="your own loss function as `file.py:name`; never from a config file")
    event_rewards: dict[Name, Reward] = Field(
        {}, description="extra reward for each of a seat's own events of a kind, such as `bluff`, in training only"
    )
    reward_fn: str | None = Field(None, description="your own function for extra rewards, named as `loss` is")
    shaping: dict[Name, Reward] = Field(
        {}, description="extra reward for each unit of change in an observation field, in training only"
    )
    by_players: dict[Annotated[Whole, Field(ge=2, le=MAX_SEATS)], TableConfig] = Field(
        {}, description=f"for a table size, its own {', '.join(f'`{key}`' for key in TableConfig.model_fields)}"
    )

    # The machine and the run folder.
    threads: Annotated[Whole, Field(ge=1, le=MAX_THREADS)] | None = Field(
        None, description="CPU cores to use; by default all the physical ones that the process may"
    )
    device: Name = Field("cpu", description="`cpu`, `auto` (a GPU if torch has one), or a torch device such as `cuda`")
    precision: Annotated[Literal["auto", "float32", "bfloat16"], BeforeValidator(_lower)] = Field(
        "auto", description="`float32`, `bfloat16`, or `auto` for bfloat16 where it is native"
    )
    stage_length: Whole = Field(512, ge=1, le=2**20, description="decisions at each table in an iteration")
    checkpoints: Whole = Field(10, ge=0, le=10_000, description="how many evenly spaced checkpoints to write")

    # Evaluation, which never changes the training.
    eval_every: Annotated[Whole, Field(ge=1, le=10**13)] | None = Field(
        None, description="steps between two evaluations during the run; by default there are none"
    )
    eval_against: Annotated[list[str], Field(max_length=MAX_OPPONENTS), BeforeValidator(_listed)] = Field(
        [], description="their opponents; by default the ladder, with `expert` only at the end"
    )
    eval_players: Annotated[list[Whole], Field(max_length=MAX_SEATS), BeforeValidator(_listed)] = Field(
        [], description="their table sizes; by default the game's usual size, or else the first of `players`"
    )
    curve_games: Annotated[Whole, Field(ge=1, le=10**7)] | None = Field(
        None, description="games for each result during the run; by default more for a larger `eval_every`"
    )
    eval_games: Whole = Field(2000, ge=0, le=10**7, description="games for each result at the end; 0 for none")


class ReleasedKeys(BaseModel):
    """Keys of earlier releases. They are translated where a config is read, in `training/released.py`."""

    duel_self_play: Weight | None = None
    duel_ent_coef: Schedule | None = None
    duel_kl_coef: Schedule | None = None
    duel_endgames: bool | None = None


class GivenConfig(PartialConfig, ReleasedKeys):
    """All that a user may set."""


class Config(PartialConfig):
    """A resolved config: the defaults that depend on the game are filled in. None is left only where it means "off".

    The exception is `threads`, which `Hardware` resolves on each machine that the run is resumed on.
    """

    game: str
    players: list[int]
    variant: list[str]
    bots: dict[str, float]

    def at(self, players: int, key: str) -> Any:
        """The value of one of TableConfig's keys at tables of this size."""
        own = getattr(self.by_players.get(players), key, None)
        return getattr(self, key) if own is None else own

    def uses(self, key: str) -> bool:
        """Whether one of TableConfig's weights is ever above 0, at any of the run's table sizes."""
        return any(max(_listed(self.at(size, key))) > 0 for size in self.players)

    @property
    def has_reference(self) -> bool:
        return self.uses("kl_coef") or self.uses("endgame_kl_coef")

    @property
    def shape(self) -> Shape:
        return Shape(
            layers=self.net_arch,
            activation=self.activation_fn,
            history=self.history,
            extractor=self.network,
            beliefs=bool(self.beliefs),
            memory=self.memory,
            memory_size=self.memory_size if self.memory else 0,
        )

    @property
    def table_options(self) -> dict[str, Any]:
        """TableBatch's options: every table size with every variant."""
        sizes, variants = zip(*itertools.product(self.players, self.variant), strict=True)
        return {"num_players": sizes, "variant": variants, **self.options}


def check_rollout_size(game: Game, config: Config, n_steps: int) -> None:
    size = 4 * input_size(game, config.shape) * config.n_envs * (n_steps + MAX_SEATS)
    if size > MAX_ROLLOUT_BYTES:
        raise BadInput(
            f"A rollout would take {size / 2**30:,.1f} GiB, over the limit of 4. Lower n_envs, n_steps or history."
        )


def validate(settings: dict[str, Any], sources: dict[str, str]) -> GivenConfig:
    """The settings as a config, or an error that names the key, its value and, from `sources`, where it was set."""
    for key in settings:
        if key not in GivenConfig.model_fields:
            if any(key in game.all_options for game in registered_games()) and key != "num_players":
                raise BadInput(f"{key}{sources.get(key, '')} is an option of the game. Write it as options.{key}.")
            raise unknown(f"config key{sources.get(key, '')}:", key, Config.model_fields)
    try:
        return GivenConfig.model_validate(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        key = str(problem["loc"][0])
        name = ".".join(part for part in problem["loc"][:2] if isinstance(part, str))
        if key == "by_players":
            name = ".".join(str(part) for part in problem["loc"][:3] if part != "[key]")
            if problem["type"] == "extra_forbidden":
                raise unknown(
                    f"key in by_players{sources.get(key, '')}:", problem["loc"][2], TableConfig.model_fields
                ) from None
        cause = problem["msg"].removeprefix("Value error, ").replace("Input should", "it must")
        cause = cause.replace(" after validation", "")
        raise BadInput(
            f"{name}{sources.get(key, '')} cannot be {brief(problem['input'])}: {cause[0].lower()}{cause[1:]}."
        ) from None
