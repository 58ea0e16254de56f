"""`exploit`: train a best response against frozen copies of an agent, and measure how far above par it gets."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.loading import PRETRAINED, game_of, load_agent, pretrained_file
from bluff_envs.agents.network import NetworkAgent, weights_of
from bluff_envs.arena.conditions import check_conditions
from bluff_envs.arena.entrants import load_entrants
from bluff_envs.arena.evaluation import evaluate
from bluff_envs.arena.reports import Evaluation
from bluff_envs.arena.running import check_outputs
from bluff_envs.arena.sheets import Cell, Sheet
from bluff_envs.engine.game import Game, get_game
from bluff_envs.errors import BadInput
from bluff_envs.files import PathLike, user_path
from bluff_envs.learning.run_folder import RunFolder
from bluff_envs.learning.settings import Request
from bluff_envs.learning.training import run_request

# Only the target sits in the other seats. A best response needs no mixing, so the entropy bonus fades out.
_ATTACK = {
    **{"self_play": 0, "duel_self_play": 0, "past": 0, "bots": {}, "mixed_tables": 0},
    **{"ent_coef": [0.03, 0.0], "duel_ent_coef": 0, "checkpoints": 0},
}
_FIXED = {
    **{"game": "--game", "players": "--players", "variant": "--variant", "options": "--option"},
    **{"seed": "--seed", "network": "--network", "opponent": "the AGENT argument"},
}
_WARM_LEARNING_RATE = [2e-3, 5e-5]


@dataclass(frozen=True, repr=False)
class Exploitation(Evaluation):
    """The evaluation of a best response against its target. `record["exploit"]` has the attacker's budget."""

    kind: ClassVar[str] = "exploitation"

    @property
    def above_par(self) -> float:
        """The attacker's win rate minus par: a lower bound on what the target can be exploited for."""
        return float(self.record["exploit"]["above_par"])

    def _csv_rows(self) -> list[dict[str, Any]]:
        budget = {f"exploit_{key}": value for key, value in self.record["exploit"].items()}
        return [row | budget for row in super()._csv_rows()]

    def _sheets(self) -> list[Sheet]:
        found, result = self.record["exploit"], self.results[0]
        row = {
            "against": Cell(result.against),
            "above par": Cell(f"{100 * found['above_par']:+.1f}", (found["low"] > 0) - (found["high"] < 0)),
            "95% interval": Cell(f"{100 * found['low']:+.1f} to {100 * found['high']:+.1f}"),
            "steps": Cell(f"{found['steps']:,}"),
            "minutes": Cell(f"{found['minutes']:.1f}"),
        }
        start = "random weights" if found["init"] is None else f"the weights of {found['init']}"
        note = f"The attacker started from {start}. This is a lower bound: a larger budget may find more."
        title = "What the best response found, in points of win rate"
        return [*super()._sheets(), Sheet("win_rates", title, list(row), [[list(row.values())]], note)]


def exploit(
    agent: Any,
    *,
    game: str | Game | None = None,
    players: int | None = None,
    variant: str | None = None,
    options: Mapping[str, Any] | None = None,
    games: int = 10_000,
    seed: int = 0,
    network: Any = None,
    json: PathLike | None = None,
    csv: PathLike | None = None,
    html: PathLike | None = None,
    replays: PathLike | None = None,
    resume: bool = False,
    progress: bool = False,
    overrides: Sequence[str] = (),
    **settings: Any,
) -> Exploitation:
    """Train one seat against copies of `agent` at one table size, then score it on deals that it has not seen.

    `settings` are training's, such as `minutes`, `steps` and `out`, and `overrides` are more of them as "KEY=VALUE".
    The attacker starts from the target's weights, or for a script from `pretrained`; "init=null" starts it afresh.
    """
    described = game_of([agent]) if game is None else get_game(game)
    conditions = check_conditions(described, players, variant, options, games, seed, everywhere=False)
    if len(conditions.tables) > 1:
        raise BadInput("exploit attacks one table size in one variant. Run it once for each.")
    outputs = {"json": json, "csv": csv, "html": html}
    check_outputs(load_entrants([agent], described, network), **outputs, replays=replays)

    table = {"players": conditions.players, "variant": conditions.variants, "options": conditions.options}
    request = Request.of(None, overrides, settings)
    for key in _FIXED:
        if key in request.settings:
            raise BadInput(f"exploit sets {key} itself. Leave it out, and use {_FIXED[key]}.")
    target = load_agent(agent, described, network=network)
    request.settings = _ATTACK | request.settings
    request.add([], table | {"game": described, "opponent": [agent], "seed": seed, "network": network})
    if "init" not in request.settings:
        request.add([], {"init": _start(agent, target, request)})
    if request.settings.get("init") is not None:
        request.settings.setdefault("learning_rate", _WARM_LEARNING_RATE)
    if request.out is not None:
        _check_folder(RunFolder(request.out), target, resume, [*outputs.values(), replays])
    run = run_request(request, resume=resume, quiet=not progress, label="-exploit")

    scored = evaluate(
        run.path,
        game=described,
        against=[agent],
        **table,  # type: ignore[arg-type]
        games=games,
        seed=seed,
        network=network,
        replays=replays,
        progress=progress,
    )
    result = scored.results[0]
    found = {
        **{"above_par": result.win_rate - result.par, "low": result.low - result.par, "high": result.high - result.par},
        **{"steps": run.steps, "minutes": run.seconds / 60, "init": run.config["init"], "run": str(run.path)},
    }
    report = Exploitation(scored.record | {"exploit": found}, scored.results, [], [])
    report.save(**outputs)
    return report


def _start(given: Any, target: Agent, request: Request) -> Any:
    """The strongest weights to start from: an attacker that is too weak finds nothing."""
    if isinstance(target, NetworkAgent) and target.shape.layers:
        return given
    if not any(key in request.settings for key in ("network", "history", "net_arch", "activation_fn")):
        with contextlib.suppress(BadInput):
            pretrained_file(target.game)
            return PRETRAINED
    return None


def _check_folder(folder: RunFolder, target: Agent, resume: bool, outputs: list[PathLike | None]) -> None:
    for output in filter(None, outputs):
        if folder.owns(user_path(output)):
            raise BadInput(f"The output {output} would overwrite a part of the run {folder.path}. Choose another name.")
    saved = folder.saved_state() if resume else None
    if saved is not None and isinstance(target, NetworkAgent) and "opponent.0" in saved.groups:
        then, now = saved.groups["opponent.0"], weights_of(target.actor)
        if then.keys() != now.keys() or not all(np.array_equal(then[name], now[name]) for name in now):
            raise BadInput(f"{target.name} has changed since {folder.path} trained against it. Give a new --out.")
