"""Playing a run's evaluations: those of `eval_every`, and the final one."""

from pathlib import Path
from typing import Any

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.bots import ladder
from bluff_envs.agents.network import NetworkAgent
from bluff_envs.arena.evaluation import evaluate
from bluff_envs.engine.game import get_game
from bluff_envs.loading import load_agent
from bluff_envs.networks.tensors import torch_defaults
from bluff_envs.ppo.config import DEFAULT_BOTS, Config
from bluff_envs.ppo.learner import Learner
from bluff_envs.reports.report import Evaluation
from bluff_envs.training.evaluations import Outcome, RunEvaluation
from bluff_envs.training.request import Request

DEALS = 20_250_101
"""The seed of every evaluation during every run. `evaluate` has 0, so by default it measures again on other deals."""
_STEPS_A_SEAT = 125  # of training, that pay for one seat of one evaluated game
_FEWEST_GAMES, _MOST_GAMES = 24, 2000


def named_opponents(config: Config, request: Request) -> list[Any]:
    return [request.thing(name, get_game(config.game), "eval_against") for name in config.eval_against]


def _tables(config: Config) -> dict[str, Any]:
    game = get_game(config.game)
    usual = game.default_players if game.default_players in config.players else config.players[0]
    return {
        "game": game,
        "players": list(dict.fromkeys(config.eval_players or [usual])),
        "variant": list(dict.fromkeys(config.variant)),
        "options": config.options,
        "read_games": 0,
        "match": config.match,
    }


def final_evaluation(path: Path, config: Config, request: Request) -> Evaluation:
    against = named_opponents(config, request) or None
    network = request.trusted.get(config.network or "")
    return evaluate(path, against=against, games=config.eval_games, network=network, **_tables(config))


class Evaluator:
    """It loads the opponents when it is made, so that a wrong one is refused before any training."""

    def __init__(self, config: Config, request: Request) -> None:
        self._config, self._tables = config, _tables(config)
        game, network = get_game(config.game), request.trusted.get(config.network or "")
        # `expert` stays a blind test: it has no say in which agent is the best.
        names = named_opponents(config, request) or [name for name in ladder(game) if name in DEFAULT_BOTS]
        with torch_defaults():
            self._opponents: list[Agent] = [load_agent(each, game, 0, network=network) for each in names]
        seats = len(names) * sum(self._tables["players"]) * len(self._tables["variant"])
        affordable = (config.eval_every or 0) // (_STEPS_A_SEAT * seats)
        self._games = config.curve_games or min(max(affordable, _FEWEST_GAMES), config.eval_games or _MOST_GAMES)

    def play(self, learner: Learner, points: list[int]) -> list[RunEvaluation]:
        """Evaluate the averaged actor, which is the one that checkpoints hold, once for all these points."""
        with torch_defaults():  # an opponent of a user's may draw from the generators that training uses
            agent = NetworkAgent(learner.game, "the learner", learner.model.frozen(learner.average).cpu(), 0)
            report = evaluate(agent, against=self._opponents, games=self._games, seed=DEALS, jobs=1, **self._tables)
        results = [Outcome.of(row) for row in report.results]
        steps, minutes = learner.progress.steps, round(learner.progress.seconds / 60, 3)
        return [RunEvaluation(steps=each, trained_steps=steps, minutes=minutes, results=results) for each in points]


def due_points(config: Config, before: int, now: int, finished: bool) -> list[int]:
    """The points of evaluation that a run has passed on its way from `before` to `now` steps."""
    every = config.eval_every
    if every is None:
        return []
    if config.steps is None:  # one row an update is enough where no two runs agree anyway
        return [now] if finished else [now // every * every] * (now // every > before // every)
    points = range((before // every + 1) * every, min(now, config.steps - 1) + 1, every)
    return [*points, config.steps] if finished else list(points)
