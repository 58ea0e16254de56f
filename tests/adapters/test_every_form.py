"""What holds in every adapter."""

import copy
import os
import pickle
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from adapters.forms import SIZE, Aec, Single, Vector, choose, every_form, fingerprints, plain, run
from random_play import every_game

from bluff_envs import BadInput, IllegalMove, get_game


def python(code, **variables):
    path = os.pathsep.join(filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path} | variables
    return subprocess.run([sys.executable, "-c", code], env=environment, check=True, capture_output=True, text=True)


def test_a_seed_gives_the_same_games_in_another_process():
    here = fingerprints()
    other_hash_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    there = python("from adapters.forms import *; print(*fingerprints())", PYTHONHASHSEED=other_hash_seed)
    assert there.stdout.split() == here


def test_importing_registers_the_ids_without_torch_or_drawing_and_needs_no_pettingzoo_registry():
    code = """
import sys, gymnasium, pettingzoo
vars(pettingzoo).pop("register", None)
from bluff_envs import coup_v0
coup_v0.env(render_mode="rgb_array")
gymnasium.make("bluff_envs/Coyote-v0")
print([name for name in ("torch", "PIL", "matplotlib", "pygame") if name in sys.modules])
"""
    assert python(code).stdout.strip() == "[]"


@every_form
def test_reseeding_repeats_and_another_seed_differs(form):
    driver = form("coup")
    first, again, other = ([plain(driver.reset(seed)), run(driver, 30)] for seed in (3, np.int64(3), 4))
    assert first == again != other


@every_form
@every_game
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))], ids=["copy", "pickle"])
def test_a_copy_in_mid_game_continues_identically_and_independently(form, game, duplicate):
    driver = form(game, history=2, **({"opponents": ["honest", "style", "random"]} if issubclass(form, Single) else {}))
    driver.reset(1)
    run(driver, 3)
    twin = duplicate(driver)
    before = [table.snapshot() for table in twin.tables()]
    expected = run(driver, 40)
    assert [table.snapshot() for table in twin.tables()] == before
    assert run(twin, 40) == expected


@every_form
def test_returned_data_is_never_overwritten(form):
    driver, rng = form("coup"), np.random.default_rng(0)
    results = [driver.reset(0)]
    copies = [plain(results[0])]
    for _ in range(60):
        results += [driver.step(rng), driver.masks]
        copies += [plain(results[-2]), plain(results[-1])]
    assert plain(results) == copies


@every_form
def test_a_bad_action_raises_and_changes_nothing(form):
    driver, noop = form("coup"), get_game("coup").noop
    driver.reset(0)
    twin = copy.deepcopy(driver)
    good = choose(driver.masks, np.random.default_rng(0))
    bad = [None, "income", 1.0, float("nan"), True, np.True_, np.float32(1), 1j, b"\0", {}, [[1], [1, 2]], object()]
    bad += [-1, noop + 1, 2**32, 2**64, 10**5000, np.int64(-1), np.int8(-128), np.uint64(2**64 - 1)]
    bad += [good[None], good.astype(float), good.astype(bool), good[None].astype(object), np.array([], int)]
    if issubclass(form, Vector):
        bad += [0, good[1:], good[:, None], np.append(good, 0), good.astype("m8[s]"), good.astype(str)]
        bad += [[*good[:-1].tolist(), last] for last in (-1, noop + 1, 2**63, 2**70, None, 0.5)]
        bad += [good.astype(np.uint64) + np.uint64(2**63)]
    for action in bad:
        with pytest.raises(IllegalMove):
            driver.send(action)
    assert run(driver, 20) == run(twin, 20)


@every_form
@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.uint64, ">i4"])
def test_any_integer_type_is_an_action(form, dtype):
    driver = form("coup")
    driver.reset(0)
    twin, action = copy.deepcopy(driver), choose(driver.masks, np.random.default_rng(0))
    assert plain(driver.send(np.array(action, dtype))) == plain(twin.send(action.tolist()))


def one_illegal(driver):
    """Legal actions, but for the no-op at the last table."""
    actions = np.array(choose(driver.masks, np.random.default_rng(0)))
    actions.flat[-1] = driver.masks.shape[-1] - 1
    return actions


@every_form
def test_with_raise_an_illegal_move_changes_nothing(form):
    driver = form("coup", illegal_move="raise")
    driver.reset(0)
    twin = copy.deepcopy(driver)
    with pytest.raises(IllegalMove, match="Legal moves"):
        driver.send(one_illegal(driver))
    assert run(driver, 20) == run(twin, 20)


@every_form
def test_one_warning_explains_masks(form):
    driver = form("coup")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for seed in range(3):
            driver.reset(seed)
            driver.send(one_illegal(driver))
    assert ["action_mask" in str(warning.message) for warning in caught] == [True]


@every_form
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_player": 3}, "Did you mean 'num_players'"),
        ({"num_players": 7}, "from 2 to 6"),
        ({"threads": 2}, "Unknown coup option"),
        ({"variant": "trickster"}, "Unknown variant"),
        ({"illegal_move": "rise"}, "Did you mean 'raise'"),
        ({"history": -1}, "history must be"),
        ({"render_mode": "ansi", "viewer": 4}, "viewer must be"),
        ({"viewer": "player_4"}, "Unknown viewer"),
    ],
)
def test_bad_options_are_refused_at_once(form, options, message):
    with pytest.raises(BadInput, match=message):
        form("coup", **options)


@every_form
def test_calls_before_reset_and_bad_seeds_are_refused(form):
    driver = form("coup")
    driver.agent = "player_0"
    with pytest.raises(BadInput, match="reset"):
        driver.send(np.zeros(SIZE, int) if issubclass(form, Vector) else 0)
    for seed in (-1, 1.5, "1", True, 2**64):
        with pytest.raises(BadInput, match="seed"):
            driver.reset(seed)


@every_form
@every_game
def test_history_follows_the_default_vector(form, game):
    def seen(history):
        driver = form(game, history=history)
        driver.reset(2)
        run(driver, 5)
        result = driver.step(np.random.default_rng(1))[0]
        result = result.get("player_0", result)["observation"] if isinstance(result, dict) else result
        return np.atleast_2d(result)

    described, short, long = get_game(game), seen(0), seen(4)
    assert long.shape[1] == described.observation_size(4)
    assert (long[:, : short.shape[1]] == short).all() and long[:, short.shape[1] :].any(axis=1).all()


@every_form
def test_rendering(form, capsys):
    def rendered(**options):
        driver = form("coup", **options)
        driver.reset(0)
        frame = driver.env.render()
        return (frame[0] if isinstance(frame, tuple) else frame), driver

    for viewer, seat in (("spectator", None), (1, 1), ("Player_2", 2)):
        text, driver = rendered(render_mode="ansi", viewer=viewer)
        assert text.startswith(driver.tables()[0].describe(seat))
    text, driver = rendered(render_mode="ansi")
    table = driver.tables()[0]
    assert text.startswith(table.describe(table.to_act if issubclass(form, Single) else None))
    frame = rendered(render_mode="rgb_array")[0]
    assert frame.dtype == np.uint8 and frame.shape[2] == 3 and frame.any()

    driver = form("coup", render_mode="human")
    assert not capsys.readouterr().out
    driver.reset(0)
    assert "player_" in capsys.readouterr().out
    run(driver, 1)
    assert "player_" in capsys.readouterr().out


def test_a_bad_render_mode_is_refused():
    with pytest.raises(BadInput, match="Did you mean 'rgb_array'"):
        Aec("coup", render_mode="rgbarray")
