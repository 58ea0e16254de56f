"""From a request to a model that is ready to train: its config, its opponents and its starting weights."""

from typing import Any

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.bots import is_bot, load_bot
from bluff_envs.agents.checkpoint import Shape
from bluff_envs.agents.loading import load_agent, runs_code
from bluff_envs.agents.network import NetworkAgent, build_actor, weights_of
from bluff_envs.engine.game import Game, get_game
from bluff_envs.errors import BadInput, brief
from bluff_envs.learning.ppo import SelfPlayPPO
from bluff_envs.learning.ranks import Ranks
from bluff_envs.learning.settings import Request
from bluff_envs.learning.trainer_state import TrainerState


def plan(request: Request, saved: TrainerState | None) -> TrainerState:
    """The state to train from. A new one takes copies of the networks that it names, so it needs no file again."""
    if saved is not None:
        saved.config = request.resolve(saved.config)
        return saved
    config = request.resolve()
    game, network = get_game(config.game or ""), _network(request)
    groups = {}
    if config.init is not None:
        start = load_agent(request.thing(config.init, game), game, network=network)
        if not isinstance(start, NetworkAgent):
            raise BadInput(f"init must be a network, and {config.init} is not. Give a checkpoint or a run folder.")
        if not start.shape.layers:
            raise BadInput(f"{config.init} has no hidden layer, which training needs. Leave out init.")
        if (start.shape.extractor is None) != (config.network is None):
            raise BadInput(f"{config.init} has no features extractor to start from. Leave out network or init.")
        taken = {"net_arch": start.shape.layers, "activation_fn": start.shape.activation, "history": start.history}
        for key, value in taken.items():
            if key in request.settings and getattr(config, key) != value:
                raise BadInput(f"{config.init} has {key} = {value}, not {brief(getattr(config, key))}. Leave that out.")
        config = config.model_copy(update=taken)
        groups["init"] = weights_of(start.actor)
    shape = Shape(
        layers=config.net_arch, activation=config.activation_fn, history=config.history, extractor=config.network
    )
    state = TrainerState(config, shape, groups=groups)
    for index, name in enumerate(config.opponent):
        given = request.thing(name, game)
        agent = load_agent(given, game, 0, network=network)
        if isinstance(agent, NetworkAgent) and not (agent.shape.extractor and runs_code(given, game)):
            state.opponents.append(agent.shape)
            state.groups[f"opponent.{index}"] = weights_of(agent.actor)
        else:
            named_bot = isinstance(given, str) and is_bot(game, name)
            state.opponents.append(name if named_bot else None)
    return state


def build_model(request: Request, state: TrainerState, ranks: Ranks) -> SelfPlayPPO:
    game = get_game(state.config.game or "")
    opponents = [_opponent(request, state, game, index) for index in range(len(state.config.opponent))]
    model = SelfPlayPPO(game, state.config, state.shape, opponents, _network(request), ranks)
    try:
        if "policy" in state.groups:
            model.restore(state.groups, state.progress)
        elif "init" in state.groups:
            model.start_from(state.groups["init"])
    except (RuntimeError, KeyError) as error:
        cause = " ".join(str(error).split())[:300]
        raise BadInput(f"The saved weights do not fit the network ({cause}). Give the class as it was.") from None
    return model


def _opponent(request: Request, state: TrainerState, game: Game, index: int) -> Agent:
    name, kept = state.config.opponent[index], state.opponents[index]
    if isinstance(kept, Shape):
        actor = build_actor(game, kept, state.groups[f"opponent.{index}"], name, _network(request))
        return NetworkAgent(game, name, actor, kept, 0)
    if isinstance(kept, str) and is_bot(game, kept):
        return load_bot(game, kept, 0)
    return load_agent(request.own_agent(name), game, 0)


def _network(request: Request) -> Any:
    return request.trusted.get(request.settings.get("network") or "")
