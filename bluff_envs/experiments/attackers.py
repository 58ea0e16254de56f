"""The attackers of `exploit`. An attacker takes a target and a budget, and returns the agents that it has made."""

import contextlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.by_players import network_at
from bluff_envs.agents.network import NetworkAgent
from bluff_envs.agents.shipped import PRETRAINED, is_shipped
from bluff_envs.arena.behaviour import Tally
from bluff_envs.arena.conditions import Conditions
from bluff_envs.arena.entrants import listed
from bluff_envs.arena.evaluation import evaluate
from bluff_envs.engine.randomness import MAX_SEED
from bluff_envs.engine.tree import Node
from bluff_envs.errors import BadInput, unknown
from bluff_envs.files import user_path
from bluff_envs.loading import load_agent
from bluff_envs.networks.checkpoint import run_checkpoints, steps_of
from bluff_envs.ppo import exploiter as attack
from bluff_envs.reports.report import Evaluation
from bluff_envs.reports.rows import Result
from bluff_envs.search.agent import SearchAgent
from bluff_envs.search.beliefs import check_model
from bluff_envs.search.exact import best_response, check_target
from bluff_envs.search.name import Budget as SearchBudget
from bluff_envs.search.sequence_form import check_size
from bluff_envs.training.folder import RunFolder
from bluff_envs.training.request import Request
from bluff_envs.training.start import first_state
from bluff_envs.training.train import Run, run_request

TARGET, RANDOM, INIT, ALL = "target", "random", "init", "all"
STARTS = (TARGET, PRETRAINED, RANDOM)
CURVE_POINTS = 8
BEST_RESPONSE = "the best response"
_SHAPE = ("network", "history", "net_arch", "activation_fn")


@dataclass(frozen=True)
class Target:
    """The agent to attack, at one table size in one variant."""

    given: Any
    agent: Agent
    conditions: Conditions
    network: Any
    progress: bool
    search_games: int
    """The most games that search plays."""
    setup: Any = None

    @property
    def root(self) -> Node:
        at = self.conditions
        return Node(at.game, at.players[0], self.setup, variant=at.variants[0], **at.options)  # type: ignore[arg-type]

    @property
    def table(self) -> dict[str, Any]:
        """As keywords of both `train` and `evaluate`."""
        at = self.conditions
        return {
            "game": at.game,
            "players": at.players,
            "variant": at.variants,
            "options": at.options,
            "network": self.network,
        }

    def score(self, agents: list[Any], replays: Path | None = None, *, other_deals: bool = False) -> Evaluation:
        """An attacker is picked on `other_deals` than it is scored on, so that picking does not flatter it."""
        games, seed = self.conditions.games, (self.conditions.seed + other_deals) % (MAX_SEED + 1)
        games = min(games, self.search_games) if isinstance(agents[0], SearchAgent) else games
        against = [self.agent if other_deals else self.given]
        return evaluate(
            agents,
            against=against,
            games=games,
            seed=seed,
            replays=replays,
            progress=self.progress,
            read_games=0,
            **self.table,
        )


@dataclass(frozen=True)
class Budget:
    training: Request
    start: str | Sequence[str] | None
    resume: bool
    worlds: int | None
    outputs: list[Path]
    """The report's files, which a run folder must stay clear of."""

    def within(self, subfolder: str) -> "Budget":
        """The same, with its run folder inside this one's."""
        out = self.training.out
        return replace(self, training=self.training.changed({"out": user_path(out) / subfolder} if out else {}, ""))


@dataclass(frozen=True)
class Attack:
    agent: Any
    """Anything that `load_agent` takes."""
    record: dict[str, Any]
    """For the report: its `start`, its `init`, and what it spent."""
    curve: list[dict[str, float]] = field(default_factory=list)
    """If it was trained, its win rate over the budget."""
    finished: bool = True
    result: Result | None = None
    """If it is known without playing."""


def exact(target: Target, budget: Budget) -> list[Attack]:
    """The best response, from a walk through the whole tree. There is no agent to play, and no interval."""
    began, at = time.monotonic(), target.conditions
    found = best_response(target.agent, target.root)
    fields: dict[str, Any] = dict.fromkeys(("games", "deals", "wins", "truncated", "replaced", "opponent_replaced"), 0)
    fields |= dict.fromkeys(("win_rate", "low", "high"), found.win_rate)
    fields |= dict.fromkeys(("payout", "payout_low", "payout_high"), found.payout)
    unplayed = Tally(at.game, 1, 1).behaviour(0)
    result = Result(BEST_RESPONSE, target.agent.name, 2, at.variants[0], par=0.5, behaviour=unplayed, **fields)
    record = {"start": "exact", "init": None, "minutes": (time.monotonic() - began) / 60, "sampled": found.sampled}
    return [Attack(None, record | {"information_states": found.information_states}, result=result)]


def search(target: Target, budget: Budget) -> list[Attack]:
    """Search that takes the other seats to play as the target does, with the target's network or else `pretrained`."""
    model, game = check_model(target.agent), target.agent.game
    if not (model.is_network or is_shipped(PRETRAINED, game)):
        raise BadInput(f"Search needs a network, and {model.name} is not one. Leave out attacker, to train one.")
    own = model if model.is_network else load_agent(PRETRAINED, game)
    effort = SearchBudget() if budget.worlds is None else SearchBudget(budget.worlds)
    agent = SearchAgent(own, own.name + effort.suffix, effort, 0, model)
    cut = {"depth": depth} if (depth := agent.depth_at(target.conditions.players[0])) else {}
    return [Attack(agent, {"start": "search", "init": own.name, "worlds": effort.worlds} | cut)]


def reader(target: Target, budget: Budget) -> list[Attack]:
    """A best response that is told what each seat's moves give away, given the target's probabilities."""
    if not target.agent.is_network:
        raise BadInput(
            f"The reader needs the probabilities of a network, and {target.agent.name} has none. Try --attacker search."
        )
    return _best_responses(target, budget, beliefs="opponent")


def ppo(target: Target, budget: Budget) -> list[Attack]:
    """A best response that has only its observation, and the target's memory if it starts from a network with one."""
    return _best_responses(target, budget, beliefs=False)


def _best_responses(target: Target, budget: Budget, beliefs: bool | str) -> list[Attack]:
    """One from each start, trained against frozen copies of the target."""
    asked, resume = budget.training.changed({"beliefs": beliefs}, ""), budget.resume
    asked.add([], target.table | {"opponent": [target.given], "seed": target.conditions.seed})
    starts = _starts(budget.start, target.given, target.agent, asked)
    apart = len(starts) > 1 or (resume and _has_starts(asked.out))
    requests = {name: _request(asked, init, name if apart else "", resume) for name, init in starts.items()}
    for request in requests.values():
        _check(request, target.agent, resume, budget.outputs)

    attacks = []
    for name, request in requests.items():
        label = ("-reader" if beliefs else "-exploit") + (f"-{name}" if len(starts) > 1 else "")
        run = run_request(request, resume=resume, quiet=not target.progress, label=label)
        spent = {"steps": run.steps, "minutes": run.seconds / 60, "init": run.config["init"], "run": str(run.path)}
        agent = _played(run.path, run, target)
        attacks.append(Attack(agent, {"start": name, **spent}, _curve(run, target), run.finished))
        if not run.finished:
            break
    return attacks


ATTACKERS: dict[str, Callable[[Target, Budget], list[Attack]]] = {
    "ppo": ppo,
    "reader": reader,
    "search": search,
    "exact": exact,
}
TRAINING, SEARCHING = {"ppo", "reader"}, {"search"}
"""The attackers that take training's settings, and those that take `worlds`."""


def applicable(target: Target) -> list[str]:
    """The attackers that can attack this target."""
    agent, game = target.agent, target.agent.game
    can = {"ppo": True, "reader": agent.is_network and game.hands is not None}
    can["search"] = not (agent.needs_view or agent.has_memory) and (agent.is_network or is_shipped(PRETRAINED, game))
    with contextlib.suppress(BadInput):
        check_target(agent)
        check_size(target.root)
        can["exact"] = True
    return [kind for kind in ATTACKERS if can.get(kind)]


def _played(file: Path, run: Run, target: Target) -> Any:
    """A checkpoint does not hold the policy that a reader's beliefs assume."""
    if not run.config["beliefs"]:
        return file
    agent: Any = load_agent(file, network=target.network)
    agent.others = target.agent.for_players(target.conditions.players)
    return agent


def _starts(start: Any, given: Any, target: Agent, asked: Request) -> dict[str, Any]:
    """Each start's name, and its `init`."""
    if "init" in asked.settings:
        if start is not None:
            raise BadInput("Both start and init are given. Keep one.")
        init = asked.settings["init"]
        return {RANDOM if init is None else INIT: asked.trusted.get(init, init)}
    network = network_at(target, asked.settings["players"])
    possible = {TARGET: given} if network is not None and network.shape.layers else {}
    if is_shipped(PRETRAINED, target.game) and not any(key in asked.settings for key in _SHAPE):
        possible[PRETRAINED] = PRETRAINED
    possible[RANDOM] = None
    if start is None:
        return dict([next(iter(possible.items()))])  # the strongest: an attacker that is too weak finds nothing
    names = [str(name).strip().lower() for name in listed("start", start)]
    for name in names:
        if name not in (*STARTS, ALL):
            raise unknown("start", name, (*STARTS, ALL))
        if name not in (*possible, ALL):
            needs = "a target that is a network" if name == TARGET else "a game that has it, and its own shape"
            raise BadInput(f"An attacker cannot start from {name} here: that needs {needs}.")
    if target.name == PRETRAINED and ALL in names:
        possible.pop(PRETRAINED, None)  # it is the target
    return {name: init for name, init in possible.items() if name in names or ALL in names}


def _has_starts(out: str | None) -> bool:
    """Whether the folder holds an attack from several starts, each in a run folder of its own."""
    return out is not None and any(RunFolder(user_path(out) / name).has_state for name in STARTS)


def _request(asked: Request, init: Any, subfolder: str, resume: bool) -> Request:
    request = asked.changed({}, "")
    request.add([], {"init": init, "out": user_path(asked.out) / subfolder if asked.out and subfolder else None})
    if not (resume and request.out and RunFolder(request.out).has_state):  # else the run has its recipe
        rest = attack.FROM_SCRATCH if init is None else attack.FROM_WEIGHTS
        request.settings = attack.RECIPE | rest | {"checkpoints": CURVE_POINTS} | request.settings
    return request


def _check(request: Request, target: Agent, resume: bool, outputs: list[Path]) -> None:
    """Refuse now what would stop a later start, after the earlier ones have trained."""
    saved = None
    if request.out is not None:
        folder = RunFolder(request.out)
        for output in outputs:
            if folder.owns(output):
                raise BadInput(
                    f"The output {output} would overwrite a part of the run {folder.shown}. Choose another name."
                )
        folder.check(resume)
        saved = folder.saved_state() if resume else None
    if saved is None:
        first_state(request)
    elif isinstance(target, NetworkAgent) and "opponent.0" in saved.groups:
        then, now = saved.groups["opponent.0"], target.weights()
        if then.keys() != now.keys() or not all(np.array_equal(then[name], now[name]) for name in now):
            raise BadInput(f"{target.name} has changed since {request.out} trained against it. Give a new --out.")


def _curve(run: Run, target: Target) -> list[dict[str, float]]:
    earlier = [file for file in run_checkpoints(run.path) if 0 <= steps_of(file) < run.steps]
    files = earlier[:: -(-len(earlier) // (2 * CURVE_POINTS)) or 1]  # an extended run has more
    results = target.score([_played(each, run, target) for each in (*files, run.path)], other_deals=True).results
    return [
        {"steps": steps, "win_rate": result.win_rate, "low": result.low, "high": result.high}
        for steps, result in zip([*map(steps_of, files), run.steps], results, strict=True)
    ]
