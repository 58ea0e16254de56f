"""Which agents come from runs that differ only in their seed."""

import json
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from bluff_envs.arena.entrants import Entrant

NOT_THE_RECIPE = (
    *("seed", "out", "threads", "checkpoints"),
    *("eval_games", "eval_every", "eval_against", "eval_players", "curve_games"),
)
"""The keys of a config that do not tell one experiment from another."""


class _Checkpoint(NamedTuple):
    entrant: Entrant
    training: Mapping[str, Any]

    @property
    def share(self) -> float | None:
        """How much of its budget the run had spent."""
        for key in ("steps", "minutes"):
            spent, budget = self.training.get(key), self.training["config"].get(key)
            if isinstance(spent, int | float) and isinstance(budget, int | float) and budget > 0:
                return min((spent + 5e-4) / budget, 1.0)  # minutes are stored to three places
        return None

    def setting(self, key: str) -> int:
        value = self.training["config"].get(key)
        return value if isinstance(value, int) else 0

    @property
    def steps(self) -> int:
        return steps if isinstance(steps := self.training.get("steps"), int) else 0


def seed_groups(entrants: Sequence[Entrant]) -> list[dict[int, Entrant]]:
    """The sets of two or more agents that differ only by seed, each by seed.

    Where a run brings several checkpoints, each is matched with those at the same place in the other runs.
    """
    recipes: dict[str, dict[int, dict[int, _Checkpoint]]] = {}
    for entrant in entrants:
        training = entrant.record()["training"] or {}
        config = training.get("config")
        if isinstance(config, dict) and isinstance(config.get("seed"), int):
            recipe = {key: value for key, value in config.items() if key not in NOT_THE_RECIPE}
            runs = recipes.setdefault(json.dumps([recipe, "best_at" in training], sort_keys=True), {})
            checkpoint = _Checkpoint(entrant, training)
            runs.setdefault(config["seed"], {}).setdefault(checkpoint.steps, checkpoint)
    groups: dict[Hashable, dict[int, Entrant]] = {}
    for recipe_text, runs in recipes.items():
        counts = {len(saved) for saved in runs.values()}
        in_order = counts == {1} or (len(counts) == 1 and all(map(_saved_every_update, runs.values())))
        for seed, saved in runs.items():
            for rank, steps in enumerate(sorted(saved)):
                place = rank if in_order else _place(saved[steps])
                groups.setdefault((recipe_text, place), {})[seed] = saved[steps].entrant
    return [group for group in groups.values() if len(group) > 1]


def _place(checkpoint: _Checkpoint) -> float:
    """The share of the budget at which a checkpoint was due. It was written at the first update after that."""
    count, share = checkpoint.setting("checkpoints"), checkpoint.share
    return checkpoint.steps if share is None else int(count * share) / count if count else share


def _saved_every_update(saved: Mapping[int, _Checkpoint]) -> bool:
    """In so short a run an update may pass several places, and pass other ones with another seed."""
    last = saved[max(saved)]
    update = last.setting("n_envs") * last.setting("n_steps")
    return bool(last.share) and last.steps <= (last.share or 0) * last.setting("checkpoints") * update
