"""Every public function, given one wrong argument at a time, raises a BadInput that names the argument."""

import inspect
import re
import shutil
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from small_runs import SMALL

import bluff_envs as be
from bluff_envs.arena import replays
from bluff_envs.ppo.config import Config

EMPTY, NAMES, MAPPINGS = [[], np.zeros(0)], ["", "a\0b", "nonsense"], [{}, {"a": 1}, {1: 2}]
ODD = [
    *(None, True, -1, 2.5, 10**30, float("nan"), 1j, b"coup", object(), print, *EMPTY, *NAMES, *MAPPINGS),
    *([None], [[1, 2], [3]], ["x", 1], {3}, np.array(2.0), np.zeros((2, 3)), np.array(["a"])),
]
ACCEPTED = {
    # Switches that have taken any value since their release, and a limit that PettingZoo reads only later.
    r".* (quiet|progress|resume|keep_events)|tournament checkpoints|.*agent_iter max_iter": ODD,
    r".* (deterministic|curves|secrets|critic_sees_secrets|normalize_advantage|duel_endgames)": [True],
    r".* (beliefs|per_process|talk|control_variate)": [True],
    # None asks for the default, as it does wherever that is the default in the signature.
    r"config .*|exploit (start|checkpoints)|.* (seed|max_turns|variant|opponents)": [None],
    r".* (num_players|viewer|render_mode|seat|network|max_episode_steps|event_rewards|reward_fn)": [None],
    # Nothing, where a list or a mapping may be empty.
    r".* (setup|options|config|vary|bots|shaping|by_players|event_rewards)": [{}],
    r".* (rows|moves|overrides|callback|opponent|eval_against|eval_players)": EMPTY,
    # Lists of one entry.
    r"(?!config).* (players|variant)": [[None]],
    r".* (players|eval_players|seeds|moves|.*_arch)|(TableBatch|SB3VecEnv) (num_players|max_turns)": [{3}],
    # Numbers, and schedules of one number.
    r"config (.*_coef|learning_rate|clip_range)": [2.5, np.array(2.0), {3}],
    r"config (.*self_play|past|attackers|opponent_weight)": [2.5, np.array(2.0)],
    r"config (max_grad_norm|target_kl)": [2.5, np.array(2.0), 10**30],
    r"config (.*(steps|players|_size|_every|_games|_arch|_length)|n_.*|seed|history|threads|match)": [np.array(2.0)],
    r"(config|exploit) checkpoints": [np.array(2.0)],
    # Names of files, and the name of a game as bytes.
    r".* (json|csv|html|replays|claims|out)|ReplayWriter path": ["nonsense"],
    r"config game|(config|sweep) out": [b"coup"],
    # A features extractor is imported only for an agent that has one.
    r"(?!config|exploit).* network": NAMES,
    r"compare network": [[None], ["x", 1], np.array(["a"])],
    # The conventions of Gymnasium and SB3.
    r".*reset options": MAPPINGS,
    r".* max_episode_steps": [-1],
    r"train callback|.* reward_fn|TextAgent (complete|prompt)": [print],
    # Any words.
    r"TextAgent (prompt|name)|LanguageModel model": [each for each in NAMES if each.strip()],
}
"""The odd values that are right for an argument, by a pattern for "function argument". All others must be refused."""
OTHER_WORDS = dict.fromkeys(["agents", "against", "lineup", "opponents", "opponent", "eval_against", "init"], "agent")
OTHER_WORDS |= {"agents": "agent|Unknown game"}  # the keys of a dict, in benchmark
OTHER_WORDS |= {"sources": "agent|source", "options": "option", "runs": "run", "seeds": "seed", "overrides": "--set"}
OTHER_WORDS |= {"action": "move", "actions": "action|step|agent", "moves": "move", "name": "move|game", "row": "number"}
OTHER_WORDS |= {
    "step": "outcome",
    "base_url": "address|server",
    "legal_moves": "move",
    "observations": "observation",
    "masks": "mask",
    "path": "file|plot",
}
"""What a message may call an argument, where that is not its name."""


def table():
    return be.Table("coup", seed=1, setup={"start": 0})


def batch():
    return be.TableBatch("coup", 2, seed=1)


def started(env):
    env.reset()
    return env


def single():
    return started(gymnasium.make("bluff_envs/Coup-v0").unwrapped)


def vector():
    return started(gymnasium.make_vec("bluff_envs/Coup-v0", 2))


def report():
    return be.evaluate("random", against="random", players=2, games=2)


ROWS, PLAYED = {"rows": [0, 1]}, {"against": "random", "players": 2, "games": 2}
SEEN = {"observations": batch().observations, "masks": batch().masks}
STEPS = {
    "seats": np.zeros((3, 2), int),
    "values": np.zeros((3, 2)),
    "rewards": np.zeros((3, 2, 6)),
    "done": np.ones((3, 2), bool),
}
ENV = dict.fromkeys(["num_players", "viewer", "render_mode"]) | {"history": 0, "illegal_move": "raise", "match": 1}
ENV |= dict.fromkeys(["event_rewards", "reward_fn"])
LEARNER = ENV | {"opponents": "random", "seat": 0, "network": None}
TRAINED = SMALL | {"steps": 1, "n_envs": 4, "n_steps": 2}
OBJECTS = {
    table: {
        "play": {"move": 0},
        **{name: {"seat": 0} for name in ("observe", "describe", "events", "snapshot", "info_key", "resample")},
        **{"move_id": {"name": "tax"}, "move_name": {"action": 0}, "restart": {}, "next_game": {}, "clone": {}},
    },
    batch: {
        **{"step": {"actions": [0, 0]}, "play": ROWS | {"actions": [0, 0]}, "restart": ROWS, "forfeit": ROWS},
        **{"observe": ROWS | {"seats": [0, 0]}, "secrets": ROWS | {"seats": [0, 0]}, "table": {"row": 0}},
    },
    lambda: be.get_game("coup"): {
        **{"fields": {"observation": table().observe(0)}, "observation_space": {}, "observation_size": {}},
        "check_options": {"options": {}},
    },
    lambda: be.load_agent("champion"): {
        **{"act": {"observation": table().observe(0)}, "probabilities": {"observation": table().observe(0)}},
        **{"act_batch": SEEN, "probabilities_batch": SEEN, "seed": {"seed": 1}},
    },
    lambda: be.View(table(), 0): {"resample": {}},
    lambda: be.Node("coup"): {"child": {"step": 0}},
    lambda: started(be.coup_v0.raw_env()): {
        **{name: {"agent": "player_0"} for name in ("observe", "observation_space", "action_space")},
        **{"reset": {}, "step": {"action": 0}, "agent_iter": {}},
    },
    lambda: started(be.coup_v0.parallel_env()): {"reset": {}, "step": {"actions": {}}},
    single: {"reset": {}, "step": {"action": 0}, "set_opponents": {"opponents": "random"}},
    vector: {"reset": {}, "step": {"actions": [0, 0]}, "set_opponents": {"opponents": "random"}},
    report: {"save": {}, "plot": {"path": "a.png"}},
}
FUNCTIONS = {
    "Table": {"game": "coup", "max_turns": 9},
    "TableBatch": {"game": "coup", "size": 2, "max_turns": 9},
    "View": {"table": table(), "seat": 0},
    "Node": {"game": "coup", "max_turns": 9},
    "sample_worlds": {"table": table(), "seat": 0, "agent": "random", "count": 2},
    "advise": {"table": table(), "seat": 0, "agent": "random", "worlds": 2},
    "get_game": {"name": "coup"},
    "register_game": {"game": be.get_game("coup")},
    "load_agent": {"agent": "pretrained"},
    "advantages": STEPS,
    "evaluate": PLAYED | {"agents": "random"},
    "tournament": {"agents": ["random", "pretrained"], "players": 2, "games": 1},
    "train": TRAINED | {"quiet": True},
    "exploit": TRAINED | {"agent": "random", "players": 2, "games": 2, "checkpoints": 0, "start": "random"},
    "sweep": TRAINED | {"out": "sweep", "seeds": 1, "member": 0, "quiet": True},
    "compare": PLAYED | {"runs": "run"},
    "export": {"agent": "run", "path": "a.zip"},
    "benchmark": {"agents": "random", "game": "skull", "games": 6},
    "parse_move": {"reply": "x", "legal_moves": ["x"]},
    "TextAgent": {"complete": print},
    "LanguageModel": {"model": "tiny", "base_url": "http://127.0.0.1/never-asked"},
    "dataset": {"sources": "random", "out": "a.npz", "games": 1},
}
CALLS = {name: (lambda name=name: getattr(be, name), good) for name, good in FUNCTIONS.items()}
CALLS |= {
    "env": (lambda: be.adapters.env, ENV | {"game": "coup", "mask_in": "info"}),
    "parallel_env": (lambda: be.coyote_v0.parallel_env, ENV | {"variant": "base"}),
    "gymnasium": (lambda: type(single()), LEARNER | {"game": "coup"}),
    "SB3VecEnv": (lambda: be.adapters.SB3VecEnv, LEARNER | {"game": "coup", "num_envs": 2, "max_episode_steps": 5}),
    "vector": (lambda: type(vector()), {"game": "coup"}),
    "read_replays": (lambda: lambda path: list(replays.read_replays(path)), {"path": "games.jsonl"}),
    "ReplayWriter": (lambda: lambda path: replays.ReplayWriter(path).close(), {"path": "games.jsonl"}),
    "from_moves": (
        lambda: replays.Replay.from_moves,
        {"game": "coup", "options": {"num_players": 2}, "seed": 0, "index": 0, "agents": ["a", "b"], "moves": [0]},
    ),
    "config": (lambda: lambda **keys: be.train(**keys), TRAINED | {"quiet": True}),
}
CALLS |= {
    f"{type(make()).__name__}.{name}": (lambda make=make, name=name: getattr(make(), name), good)
    for make, methods in OBJECTS.items()
    for name, good in methods.items()
}


class Accepted(Exception):
    """The arguments have passed their checks. Training raises it there, since the rest would only take time."""


def is_right(argument, value):
    right = (each for pattern, values in ACCEPTED.items() if re.fullmatch(pattern, argument) for each in values)
    return repr(value) in map(repr, right)


def test_every_public_function_is_here():
    names = {name for name in be.__all__ if callable(getattr(be, name))}
    assert names - FUNCTIONS.keys() == {
        *("BadInput", "IllegalMove", "TrainingFailed"),
        *("Game", "Context", "RunEvaluation", "Reply"),
    }


@pytest.mark.parametrize("name", CALLS)
def test_one_wrong_argument(name, shared_run, tmp_path, monkeypatch):
    def stop(*_):
        raise Accepted

    shutil.copytree(shared_run().path, tmp_path / "run")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("bluff_envs.training.train._Job._claim_folder", stop)
    monkeypatch.setattr("bluff_envs.reports.ratings.RESAMPLES", 2)
    make, good = CALLS[name]
    parameters = inspect.signature(make()).parameters.values()
    keys = [each.name for each in parameters if each.kind is not each.VAR_KEYWORD and each.name != "console"]
    keys += [key for key in good if key not in keys and key not in TRAINED]
    optional, faults = {each.name for each in parameters if each.default is None}, []
    for key in Config.model_fields if name == "config" else keys:
        for value in ODD:
            if value is None and key in ("against", "players", "games", "member", "path"):
                continue  # the default, which is slow
            if Path("nonsense").is_file():
                Path("nonsense").unlink()  # an earlier call's output
            try:
                with warnings.catch_warnings(action="ignore"):
                    make()(**good | {key: value})
                raise Accepted
            except Accepted:
                if not (is_right(f"{name} {key}", value) or (value is None and key in optional)):
                    faults.append(f"{key}={value!r} is accepted")
            except be.BadInput as error:
                if not re.search(f"{key}|{OTHER_WORDS.get(key, key)}", str(error), re.I):
                    faults.append(f"{key}={value!r} is not named: {error}")
            except Exception as error:
                faults.append(f"{key}={value!r}: {type(error).__name__}: {error}")
    assert not faults, "\n".join(faults)
