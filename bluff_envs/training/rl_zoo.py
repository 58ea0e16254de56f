"""Settings as SB3 and its RL Zoo write them: taken if they mean the same here, or refused with our spelling."""

from typing import Any

from bluff_envs.errors import BadInput, brief
from bluff_envs.ppo.config import Config
from bluff_envs.ppo.schedule import HYPERPARAMETERS
from bluff_envs.training.released import COEFFICIENTS

SAME_KEYS = {"n_timesteps": "steps", "total_timesteps": "steps"}
_ADVICE = {
    "policy": "there is only MlpPolicy, so leave it out, or give your own layers with --network",
    "policy_kwargs": "write net_arch: [256, 128], critic_arch: [64] and activation_fn: relu as keys of their own",
    "normalize": "observations and rewards are scaled already, so leave it out",
    "frame_stack": "write history: 8 to add the last 8 events to the observation",
    "env_wrapper": "training uses no wrapper; for extra rewards write shaping: {coins: 0.01}",
    "vec_env_wrapper": "training uses no wrapper, so leave it out",
    "env_kwargs": "write the game's own under options:, and players: and variant: as keys of their own",
    "callback": "give it in Python, as bluff_envs.train(callback=...)",
    "clip_range_vf": "values are not clipped, so leave it out",
    "use_sde": "it is for continuous actions, so leave it out",
    "sde_sample_freq": "it is for continuous actions, so leave it out",
    "tensorboard_log": "every run writes tensorboard/ in its folder, which out: names",
    "verbose": "leave it out; in Python, quiet=True prints nothing",
}


def in_our_words(settings: dict[str, Any], source: str) -> dict[str, Any]:
    ours: dict[str, Any] = {}
    for key, value in settings.items():
        if key == "vary":
            raise BadInput(f"vary{source} is not a setting of one run. Give it to sweep, as --vary KEY=A,B.")
        if isinstance(value, dict) and key not in (*Config.model_fields, *_ADVICE) and _holds_settings(value):
            raise BadInput(
                f"The settings{source} stand under a heading, as in an RL Zoo file. Take out that line and the "
                "indent below it, and name the game with game: coup."
            )
        if SAME_KEYS.get(key) in settings and settings[SAME_KEYS[key]] is not None:
            raise BadInput(f"Both {key} and {SAME_KEYS[key]} are set{source}. They mean the same, so keep one.")
        if key == "net_arch" and (isinstance(value, dict) or (isinstance(value, str) and value[:1].isalpha())):
            raise BadInput(
                f"net_arch{source} cannot be {brief(value)}. Write the actor's layers as net_arch: [256, 128], and "
                "the critic's, which stand on top of those, as critic_arch: [64]."
            )
        if key in (*HYPERPARAMETERS, *COEFFICIENTS) and callable(value):
            raise BadInput(
                f"{key}{source} cannot be a function, which a run cannot store. Give [start, end] for a straight line, "
                f"or set self.model.{key} in a callback."
            )
        if not (key == "policy" and str(value).strip().lower() == "mlppolicy"):
            ours[SAME_KEYS.get(key, key)] = value
    if advice := [f"{key}: {_ADVICE[key]}." for key in ours if key in _ADVICE]:
        raise BadInput(f"Some of SB3's settings{source} have no place here. {' '.join(advice)}")
    return ours


def _holds_settings(entries: dict[Any, Any]) -> bool:
    return any(key in Config.model_fields or key in SAME_KEYS for key in entries)
