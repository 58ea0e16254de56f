"""The public names, parameters, flags and config keys, and what would break a program that uses them.

To record a release, run this with it and OpenSpiel installed: python tests/release/surface.py > COMMIT.json
"""

import dataclasses
import importlib
import inspect
import json
import sys
import tempfile

import gymnasium
import typer
from stable_baselines3.common.callbacks import BaseCallback

import bluff_envs
from bluff_envs import cli
from bluff_envs.learning.losses import default_loss

MODULES = ["bluff_envs", *(f"bluff_envs.{name}" for name in ("engine", "adapters", "viewing", "coup_v0", "coyote_v0"))]
OPEN_SPIEL = "bluff_envs.adapters.open_spiel"
SHOWN = {
    "bluff_envs.arena.replays": ["Move", "Replay", "ReplayWriter", "read_replay", "read_replays"],
    "bluff_envs.learning.losses": ["default_loss"],
}
AGENT = ["act", "act_batch", "seed", "sit", "name", "game", "history", "training"]
NETWORK = [*AGENT, "probabilities", "probabilities_batch"]
HYPERPARAMETERS = [
    *("learning_rate", "clip_range", "ent_coef", "duel_ent_coef", "barrier_coef", "duel_kl_coef", "vf_coef"),
    *("belief_coef", "gamma", "gae_lambda", "normalize_advantage", "kl_coef", "reference_rate", "reference_every"),
    *("max_grad_norm", "target_kl", "n_steps", "n_epochs", "batch_size"),
]
MINIBATCH = [
    *("observations", "secrets", "masks", "actions", "log_probs", "advantages", "returns", "players", "duels"),
    "reference_logits",
]
TINY = {"steps": 1, "n_envs": 4, "n_steps": 2, "threads": 1}


def parameters(function):
    """Each as `kind name` or `kind name=default`."""
    return [
        f"{each.kind.name.lower()} {each.name}" + ("" if each.default is each.empty else f"={plain(each.default)}")
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]


def plain(value):
    return repr(value) if isinstance(value, int | float | str | tuple | None) else "..."


def is_ours(thing):
    return str(getattr(thing, "__module__", "")).startswith("bluff_envs")


def describe(name, thing):
    if isinstance(thing, type):
        yield name, parameters(thing) if is_ours(thing.__init__) else []
        yield from members(name, thing)
        yield from ((f"{name} is a {base.__name__}", []) for base in thing.__mro__[1:-1] if not is_ours(base))
    else:
        yield name, parameters(thing) if inspect.isfunction(thing) else []


def members(name, thing, only=None):
    """What our own classes give a class or an object, without what they inherit from a library."""
    kind = thing if isinstance(thing, type) else type(thing)
    found = {key for base in kind.__mro__ if is_ours(base) for key in vars(base)}
    found |= {each.name for each in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else set()
    found |= set() if thing is kind else set(getattr(thing, "__dict__", ()))
    for key in sorted(found if only is None else [key for key in only if hasattr(thing, key)]):
        if not key.startswith("_"):
            member = getattr(kind, key, None)
            yield f"{name}.{key}", parameters(member) if inspect.isfunction(member) or inspect.ismethod(member) else []


class Watcher(BaseCallback):
    """A callback and a loss, which note the names that training gives them."""

    def __init__(self):
        super().__init__()
        self.found = {}

    def _on_step(self):
        self.found.update(members("callback model", self.model, HYPERPARAMETERS))
        self.found.update(members("callback policy", self.model.policy, ["optimizer", "optimizers"]))
        self.found.update((f"callback local {key}", []) for key in ("batch", "dones", "rewards") if key in self.locals)
        return True

    def on_evaluation(self, evaluation):
        self.found.update(
            members("run evaluation", evaluation, ["steps", "trained_steps", "minutes", "score", "results"])
        )
        self.found.update(members("run evaluation result", evaluation.results[0], list(vars(evaluation.results[0]))))

    def loss(self, output, batch, hyper):
        loss, metrics = default_loss(output, batch, hyper)
        self.found.update(members("loss output", output, ["logits", "values", "beliefs"]))
        self.found.update(members("loss batch", batch, MINIBATCH))
        self.found.update(members("loss hyper", hyper, HYPERPARAMETERS))
        self.found.update((f"loss metric {key}", []) for key in metrics)
        return loss, metrics


RELEASED_KEYS = ("duel_self_play", "duel_ent_coef", "duel_kl_coef", "duel_endgames")
"""A run's config answers for these, though it does not list them."""


def returned_objects(folder):
    """What the public functions return, under the names that the docs use."""
    watcher, evaluating = Watcher(), {"eval_every": 1, "eval_against": "random", "curve_games": 4, "eval_games": 4}
    run = bluff_envs.train(
        out=f"{folder}/run", quiet=True, callback=watcher, loss=lambda *each: watcher.loss(*each), **evaluating, **TINY
    )
    yield from watcher.found.items()
    yield from members("run", run)
    yield from ((f"config key {key}", []) for key in (*run.config, *RELEASED_KEYS) if key in run.config)
    yield from members("bot", bluff_envs.load_agent("honest"), AGENT)
    yield from members("network", run.agent, NETWORK)
    yield from members("champion", bluff_envs.load_agent("champion-v1"), NETWORK)
    yield from members("searcher", bluff_envs.load_agent("champion-v1+search"), AGENT)
    sweep = bluff_envs.sweep(out=f"{folder}/sweep", vary={"gamma": [0.9, 1]}, seeds=1, member=0, quiet=True, **TINY)
    other = bluff_envs.train(out=f"{folder}/other", quiet=True, **TINY)
    comparison = bluff_envs.compare([sweep, other], against="random", players=2, games=2, curves=True)
    evaluation = bluff_envs.evaluate(["honest", "random"], against="random", players=2, games=2)
    tournament = bluff_envs.tournament(["honest", "random"], players=2, games=2)
    table = bluff_envs.Table("coup", seed=0)
    advice = bluff_envs.advise(table, table.to_act, "honest", worlds=2)
    yield from members("decision", run.agent.sit()(table), ["action"])
    yield f"export returns a {type(bluff_envs.export(other, f'{folder}/agent.zip')).__mro__[1].__name__}", []
    yield f"dataset returns an {type(bluff_envs.dataset('random', f'{folder}/games.npz', games=1)).__name__}", []
    objects = {
        "sweep": sweep,
        "comparison": comparison,
        "group": comparison.groups[0],
        "group difference": comparison.differences[0],
        "curve point": comparison.curves[0],
        "advice": advice,
        "advised move": advice.moves[0],
        "cross play": tournament.cross_play[0],
        "evaluation": evaluation,
        "result": evaluation.results[0],
        "behaviour": evaluation.results[0].behaviour,
        "difference": evaluation.differences[0],
        "tournament": tournament,
        "rating": tournament.ratings[0],
        "exploitation": bluff_envs.exploit("honest", players=2, games=2, out=f"{folder}/attack", **TINY),
        "table": table,
        "event": table.events()[0],
        "view": bluff_envs.View(table, 0),
        "batch": bluff_envs.TableBatch("coup", 1),
        "env": bluff_envs.coup_v0.env(),
        "parallel_env": bluff_envs.coup_v0.parallel_env(),
        "gymnasium_env": gymnasium.make("bluff_envs/Coup-v0").unwrapped,
        "vector_env": gymnasium.make_vec("bluff_envs/Coup-v0").unwrapped,
    }
    for name, each in objects.items():
        yield from members(name, each)
        if name.endswith("env"):
            yield name, parameters(type(each))


def flags():
    for name in cli.COMMANDS:
        app = typer.Typer(add_completion=False)
        app.command()(importlib.import_module(f"bluff_envs.cli.{name}").command)
        for each in typer.main.get_command(app).params:
            form = "switch" if getattr(each, "is_flag", False) else "many" if each.multiple or each.nargs < 0 else "one"
            for flag in [*each.opts, *each.secondary_opts]:
                yield f"bluff-envs {name} {flag} ({form})", [f"flag value{'' if each.required else '=...'}"]


def open_spiel_names():
    adapter = importlib.import_module(OPEN_SPIEL)
    for name in adapter.__all__:
        yield from describe(f"{OPEN_SPIEL}.{name}", getattr(adapter, name))
    for game in importlib.import_module("pyspiel").registered_games():
        if game.short_name.startswith("bluff_co"):
            defaults = sorted(game.parameter_specification.items())
            yield f"{OPEN_SPIEL} game {game.short_name}", [f"parameter {key}={value!r}" for key, value in defaults]


def surface():
    """All but the OpenSpiel adapter, which needs an extra."""
    found = dict(flags())
    for path, names in ({path: importlib.import_module(path).__all__ for path in MODULES} | SHOWN).items():
        for name in names:
            found.update(describe(f"{path}.{name}", getattr(importlib.import_module(path), name)))
    found.update((f"gymnasium id {name}", []) for name in gymnasium.registry if name.startswith("bluff_envs/Co"))
    with tempfile.TemporaryDirectory() as folder:
        found.update(returned_objects(folder))
    return found


def breaks(released, present):
    """What a program written against `released` would miss. New names and new optional parameters break nothing."""
    for name, old in released.items():
        if name not in present:
            yield f"{name} is gone"
            continue
        new = present[name]
        for place, each in enumerate(old):
            candidates = new[place : place + 1] if each.startswith("positional") else new
            if not any(each in (other, other.partition("=")[0]) for other in candidates):
                yield f"{name} no longer takes `{each}`"
        for each in new:
            if "=" not in each and not each.startswith("var_") and each not in old:
                yield f"{name} now needs `{each}`"


if __name__ == "__main__":
    lines = [
        f"{json.dumps(name)}: {json.dumps(value)}" for name, value in sorted([*surface().items(), *open_spiel_names()])
    ]
    sys.stdout.write("{\n" + ",\n".join(lines) + "\n}\n")
