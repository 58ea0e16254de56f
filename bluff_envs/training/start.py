"""The state that a run starts from, and the learner that is built on it."""

import itertools
from typing import Any

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.by_players import network_at
from bluff_envs.agents.network import NetworkAgent
from bluff_envs.engine.game import Game, get_game
from bluff_envs.engine.rewards import Rewards
from bluff_envs.errors import BadInput, brief
from bluff_envs.loading import load_agent, parse_agent
from bluff_envs.networks.checkpoint import MAX_FILE_BYTES, Shape, state_size
from bluff_envs.networks.extractors import users_module
from bluff_envs.networks.model import ActorCritic, count_weights, refitted
from bluff_envs.networks.tensors import seed_torch, set_weights, weights_of
from bluff_envs.ppo.config import Config, check_rollout_size
from bluff_envs.ppo.hardware import Hardware
from bluff_envs.ppo.learner import Learner
from bluff_envs.ppo.losses import Loss, default_loss
from bluff_envs.ppo.ranks import Ranks
from bluff_envs.ppo.soap import basis_size
from bluff_envs.training.request import Request
from bluff_envs.training.state import TrainerState
from bluff_envs.training.users_loss import try_out, try_out_rewards, users_loss

_MOST_TABLES_FOR_SEARCH = 64


def first_state(request: Request) -> TrainerState:
    """The state of a new run. It takes copies of the networks that it names, so it needs no file again."""
    config = request.resolve()
    game, network = get_game(config.game), request.trusted.get(config.network or "")
    state = TrainerState(config)
    if config.init is not None:
        start = network_at(load_agent(request.thing(config.init, game, "init"), game, network=network), config.players)
        if start is None:
            raise BadInput(f"init must be a network, and {config.init} is not. Give a checkpoint or a run folder.")
        state.config = _with_shape_of(start, config, request)
        state.groups["init"] = refitted(game, start.weights(), start.shape, state.config.shape)
    for index, name in enumerate(config.opponent):
        given = request.thing(name, game)
        agent = load_agent(given, game, 0, network=network)
        if agent is not agent.without_search and config.n_envs > _MOST_TABLES_FOR_SEARCH:
            raise BadInput(
                f"{name} searches at every move, so a rollout of {config.n_envs:,} tables would take very long. "
                f"Add --set n_envs={_MOST_TABLES_FOR_SEARCH} or fewer."
            )
        if agent.is_language_model and (update := config.n_envs * config.n_steps) > (config.steps or 0):
            raise BadInput(
                f"Each step against {name} costs about a request, and one update takes {update:,} steps. "
                "Give at least that many --steps, or lower --set n_envs."
            )
        if config.beliefs == "opponent" and not agent.is_network:
            raise BadInput(f"Beliefs need the probabilities of a network, and {name} has none.")
        if (
            isinstance(agent, NetworkAgent)
            and not (agent.deterministic or agent.others)  # a state keeps only the weights
            and not (agent.shape.extractor and parse_agent(given, game).runs_code)
        ):
            state.opponents.append(agent.shape)
            state.groups[f"opponent.{index}"] = agent.weights()
        else:
            state.opponents.append(name if parse_agent(given, game).is_built_in else None)
    return state


def _with_shape_of(start: NetworkAgent, config: Config, request: Request) -> Config:
    if not start.shape.layers:
        raise BadInput(f"{config.init} has no hidden layer, which training needs. Leave out init.")
    inferring: dict[str, Any] = {"beliefs": start.shape.beliefs, "memory": start.shape.memory}
    inferring["memory_size"] = start.shape.memory_size or config.memory_size
    inferring["sample_share"] = 1.0 if start.state_size else config.sample_share
    config = config.model_copy(update={key: x for key, x in inferring.items() if key not in request.settings})
    if len({bool(shape.extractor) and shape.memory != "own" for shape in (start.shape, config.shape)}) > 1:
        raise BadInput(f"{config.init} has no features extractor to start from. Leave out network or init.")
    taken = {"net_arch": start.shape.layers, "activation_fn": start.shape.activation, "history": start.history}
    for key, value in taken.items():
        if key in request.settings and getattr(config, key) != value:
            raise BadInput(f"{config.init} has {key} = {value}, not {brief(getattr(config, key))}. Leave that out.")
    config = config.model_copy(update=taken)
    check_rollout_size(start.game, config, config.n_steps)
    return config


def build_learner(state: TrainerState, request: Request, ranks: Ranks) -> Learner:
    """`request` supplies the user's code, which a state names but never holds."""
    config = state.config
    game, network = get_game(config.game), request.trusted.get(config.network or "")
    opponents = [_opponent(state, index, request, network) for index in range(len(config.opponent))]
    hardware = Hardware.choose(config, ranks)
    loss: Loss = default_loss
    if config.loss is not None:
        loss = users_loss(request.trusted[config.loss], config.loss)
        try_out(loss, game, config, hardware.device)

    rewards = Rewards(game, config.event_rewards, config.reward_fn and request.trusted[config.reward_fn])
    try_out_rewards(rewards, game, config)

    seed_torch(config.seed)
    own = users_module(game, config.shape, network) if config.network else None
    seen = getattr(own, "features_dim", game.observation_size(config.history))
    _check_size(game, config, seen + state_size(game, config.shape))
    model = ActorCritic(
        game, config.shape, own, config.critic_arch, config.critic_sees_secrets, bool(config.belief_coef)
    )
    model.initialise()
    try:
        if "init" in state.groups:
            new_memory = {name: x for name, x in weights_of(model.actor).items() if name.startswith("memory.")}
            set_weights(model.actor, new_memory | state.groups["init"])
        learner = Learner(game, config, model, opponents, loss, hardware, ranks, rewards)
        if "model" in state.groups:
            learner.load_state_dict(vars(state))
    except (RuntimeError, KeyError) as error:
        if not {"init", "model"} & state.groups.keys():
            raise
        cause = " ".join(str(error).split())[:300]
        raise BadInput(f"The saved weights do not fit the network ({cause}). Give the class as it was.") from None
    return learner


def _opponent(state: TrainerState, index: int, request: Request, network: Any) -> Agent:
    game, name, kept = get_game(state.config.game), state.config.opponent[index], state.opponents[index]
    if isinstance(kept, Shape):
        return NetworkAgent(
            game, name, ActorCritic.load(game, kept, state.groups[f"opponent.{index}"], name, network), 0
        )
    if isinstance(kept, str) and parse_agent(kept, game).is_built_in:
        return load_agent(kept, game, 0)
    return load_agent(request.own_agent(name), game, 0)


def _check_size(game: Game, config: Config, inputs: int) -> None:
    actor = count_weights(inputs, config.net_arch, game.num_actions)
    critic = count_weights(config.net_arch[-1], config.critic_arch, 1)
    matrices = itertools.pairwise([inputs, *config.net_arch, *config.critic_arch])
    bases = sum(basis_size(*sides) for sides in matrices) if config.optimizer == "soap" else 0
    copies = config.past_size + config.has_reference + config.uses("attackers") * config.attacker_size
    if 4 * (actor * (4 + copies + len(config.opponent)) + 3 * critic + bases) > 0.9 * MAX_FILE_BYTES:
        raise BadInput(
            "The trainer's state would be over its limit of 1 GiB. Lower net_arch, critic_arch or past_size."
        )
