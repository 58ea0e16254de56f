"""What was released keeps working. The bots' play is pinned in tests/bots, and the games in tests/games."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from release import networks
from release.surface import OPEN_SPIEL, breaks, surface
from small_runs import ROOT, SMALL, state_of

import bluff_envs

RECORDS = sorted(Path(__file__).parent.glob("*.json"))


@pytest.mark.slow
def test_every_released_name_parameter_and_flag_is_still_there():
    present = surface()
    assert RECORDS
    for record in RECORDS:
        released = json.loads(record.read_text(encoding="utf-8"))
        names = {name: value for name, value in released.items() if not name.startswith(OPEN_SPIEL)}
        assert list(breaks(names, present)) == [], record.name


@pytest.mark.parametrize(
    ("present", "broken"),
    [
        (["positional_or_keyword a", "keyword_only b=1", "keyword_only c=2"], False),
        (["positional_or_keyword a=0", "keyword_only b=1"], False),
        (["positional_or_keyword c=0", "positional_or_keyword a", "keyword_only b=1"], True),
        (["positional_or_keyword a", "keyword_only b=2"], True),
        (["positional_or_keyword a", "keyword_only b"], True),
        (["positional_or_keyword a", "keyword_only b=1", "keyword_only c"], True),
        (["positional_or_keyword a"], True),
    ],
)
def test_what_counts_as_a_break(present, broken):
    assert bool(list(breaks({"f": ["positional_or_keyword a", "keyword_only b=1"]}, {"f": present}))) == broken


@pytest.mark.filterwarnings("ignore:.*agent.sit")
@pytest.mark.parametrize("game", networks.GAMES)
@pytest.mark.parametrize("agent", networks.AGENTS)
def test_a_released_network_keeps_its_probabilities_and_its_seeded_play(agent, game):
    with np.load(networks.record_of(agent)) as released:
        assert np.abs(networks.probabilities(agent, game) - released[game]).max() < 1e-4
        for name, actions in networks.seeded_play(agent, game):
            assert actions == released[name].tolist(), name


@pytest.fixture
def stopped(tmp_path):
    """A run of Coyote that the release d544dfa stopped half way."""
    return shutil.copytree(ROOT / "tests" / "samples" / "stopped_run_v1", tmp_path / "run")


def contents(folder):
    """Every array of the state, whatever it is called."""
    return sorted(each.tobytes() for each in safetensors.numpy.load_file(folder / "state.safetensors").values())


def test_a_released_run_is_taken_up_whole(stopped):
    """With its budget spent, the learner loads the state and writes it back."""
    before, released = state_of(stopped), contents(stopped)
    bluff_envs.train(out=stopped, resume=True, steps=1, quiet=True)
    after = state_of(stopped)
    assert after.finished
    assert (after.progress, after.metrics) == (before.progress, before.metrics)
    assert {"model", "average", "optimizer", "past.1"} <= before.groups.keys()
    assert contents(stopped) == released
    for group, arrays in before.groups.items():
        assert after.groups[group].keys() == arrays.keys()
        assert all(np.array_equal(after.groups[group][name], values) for name, values in arrays.items())


def test_a_released_run_resumes_with_its_own_recipe(stopped):
    before, recipe = state_of(stopped), bluff_envs.load_agent(stopped).training["config"]
    run = bluff_envs.train(out=stopped, resume=True, quiet=True)
    after = state_of(stopped)
    assert run.finished
    assert run.agent.training["steps"] >= 8000 > before.progress.steps > 0
    assert after.metrics[: len(before.metrics)] == before.metrics
    assert after.metrics[-1].keys() >= {key for key in before.metrics[-1] if key.startswith(("train/", "time/"))}
    used = [key for key in recipe if not key.startswith("duel_")]  # Coyote has no tables of two
    assert [run.config[key] for key in used] == [recipe[key] for key in used]
    assert (run.config["by_players"], run.config["endgame_ent_coef"]) == ({}, [0, 0])


def test_a_released_sweep_goes_on_with_what_its_settings_meant(tmp_path):
    """Up to version 2 of the config, `ent_coef` left the extra entropy of endgames on."""
    settings = SMALL | {"out": tmp_path, "vary": {"ent_coef": [0]}, "steps": 500, "quiet": True}
    bluff_envs.sweep({"format_version": 2}, seeds=1, member=0, **settings)
    (later,) = bluff_envs.sweep(seeds=2, member=1, **settings).runs
    assert later.config["duel_ent_coef"] == [0.12, 0.04]
    with pytest.raises(bluff_envs.BadInput, match="other settings"):
        bluff_envs.sweep(seeds=2, member=1, gamma=0.5, **settings)
