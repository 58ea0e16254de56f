"""The recipe of a best response, for `exploit` and for the league's attackers.

It names every key that shapes training, so a change to the defaults cannot make an attack weaker.
"""

from typing import Any

from bluff_envs.learning.config import Config

RECIPE: dict[str, Any] = {
    # Only the target sits in the other seats.
    **{"self_play": 0, "duel_self_play": 0, "past": 0, "attackers": 0, "bots": {}, "mixed_tables": 0, "by_players": {}},
    **{"opponent_weight": 10},
    # A best response needs no mixing, so the entropy bonus fades out and nothing pulls.
    **{"ent_coef": [0.03, 0], "duel_ent_coef": 0, "kl_coef": 0, "duel_kl_coef": 0, "duel_endgames": False},
    **{"barrier_coef": 0, "shaping": {}},
    **{"n_envs": 2048, "n_steps": 32, "batch_size": 4096, "n_epochs": 1, "stage_length": 512, "average": 0.08},
    **{"optimizer": "soap", "clip_range": 0.2, "max_grad_norm": 1, "target_kl": None, "normalize_advantage": True},
    **{
        "gamma": 1,
        "gae_lambda": 0.7,
        "vf_coef": 0.5,
        "belief_coef": 0.2,
        "critic_arch": [64],
        "critic_sees_secrets": True,
    },
}
FROM_WEIGHTS: dict[str, Any] = {"learning_rate": [2e-3, 5e-5]}
"""For an attacker that starts from a trained network."""
FROM_SCRATCH: dict[str, Any] = {
    "learning_rate": [6e-3, 1e-4],
    "net_arch": [256, 128],
    "activation_fn": "relu",
    "history": 0,
}

_THE_RUNS_OWN = ("n_envs", "batch_size", "stage_length", "critic_arch", "critic_sees_secrets", "belief_coef")


def attacker_config(config: Config, seed: int) -> Config:
    """For an attacker inside a run. It starts from a copy of the whole model, and plays where attackers sit."""
    recipe = {key: value for key, value in RECIPE.items() if key not in _THE_RUNS_OWN}
    budget: dict[str, Any] = {"steps": config.attacker_steps, "minutes": None, "seed": seed}
    budget["players"] = [size for size in config.players if config.at(size, "attackers")]
    return Config.model_validate(config.model_dump() | recipe | FROM_WEIGHTS | budget)
