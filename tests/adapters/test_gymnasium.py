"""The forms with one learner: single, vector and SB3."""

import copy
import multiprocessing
import pickle

import gymnasium
import numpy as np
import pytest
from adapters.forms import (
    SIZE,
    Chooser,
    Historian,
    SameStep,
    Sb3,
    Vector,
    choose,
    every_learner_form,
    gym_id,
    plain,
    run,
)
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from random_play import every_game
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common import env_checker
from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor

from bluff_envs import BadInput, TableBatch, get_game, load_agent
from bluff_envs.adapters import SB3VecEnv

pytestmark = pytest.mark.filterwarnings("ignore:An illegal move")
COUP = gym_id("coup")
CASES = [
    ("coup", {"num_players": 2}),
    ("coup", {"num_players": 6, "history": 2}),
    ("coup", {"max_turns": 14}),
    ("coyote", {"variant": "trickster"}),
    ("small_pot", {}),
]


@pytest.mark.parametrize("game", ["coup", "coyote", "small_pot"])
def test_the_official_checks(game, pot):
    check_env(gymnasium.make(gym_id(game)))
    env_checker.check_env(gymnasium.make(gym_id(game), history=1))


def expected_step(table, seat):
    """The observation, reward, terminated and truncated that the engine has for a seat."""
    ended = table.to_act != seat
    assert not ended or table.to_act is None or not table.alive[seat]
    truncated = table.truncated and table.alive[seat]
    reward = table.payouts[seat] if ended else 0
    return plain([table.observe(seat)["observation"], reward, ended and not truncated, truncated])


@pytest.mark.parametrize(("game", "options"), CASES)
def test_the_single_learner_gets_the_engines_observations_and_payout(game, options, pot):
    env, rng, endings = gymnasium.make(gym_id(game), opponents="random", **options), np.random.default_rng(0), set()
    for episode in range(40):
        _, info = env.reset(seed=None if episode else 0)
        result = [None, 0, False, False]
        while not any(result[2:]):
            assert info["seat"] == env.table.to_act and env.table.alive[info["seat"]]
            assert (info["action_mask"] == env.table.observe(env.seat)["action_mask"]).all()
            *result, info = env.step(choose(info["action_mask"], rng))
            assert plain(result) == expected_step(env.table, env.seat)
            assert info.keys() == {"action_mask", "seat", "illegal_move"} and not info["illegal_move"]
        assert info["action_mask"].nonzero()[0].tolist() == [env.game.noop]
        endings.add((result[1] > 0, result[3]))
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(0)
    assert endings >= {(False, False), (False, True) if "max_turns" in options else (True, False)}


def as_steps(form, result):
    """Each table's seat, observation, reward, terminated and truncated, for the episode that a step was part of."""
    if form is Sb3:
        for observation, reward, done, info in zip(*result, strict=True):
            assert ("terminal_observation" in info) == done
            cut = info["TimeLimit.truncated"]
            yield info["seat"], info.get("terminal_observation", observation), reward, done and not cut, cut
        return
    *columns, infos = result
    for row, (observation, *rest) in enumerate(zip(*columns, strict=True)):
        if form is SameStep and any(rest[1:]):
            assert infos["_final_obs"][row] and infos["_final_info"][row]
            yield infos["final_info"]["seat"][row], infos["final_obs"][row], *rest
        else:
            yield infos["seat"][row], observation, *rest


@pytest.mark.parametrize("form", [Vector, SameStep, Sb3])
@pytest.mark.parametrize(("game", "options"), CASES)
def test_each_vector_learner_gets_the_engines_observations_and_payout(form, game, options, pot):
    class Predictable:
        def act(self, observation):
            legal = observation["action_mask"].nonzero()[0]
            return legal[int(observation["observation"].sum() * 64) % len(legal)]

    opponent, rng, episodes = Predictable(), np.random.default_rng(0), 0
    driver = form(game, opponents=opponent, **options)
    driver.reset(0)
    for _ in range(60):
        tables, masks, actions = driver.tables(), driver.masks, choose(driver.masks, rng)
        for row, (seat, *result) in enumerate(as_steps(form, driver.send(actions))):
            table = tables[row]
            if masks[row, -1]:  # the step after a final observation only starts the next episode
                assert form is Vector and masks[row].sum() == 1
                table = driver.env.table(row)
                assert table.to_act == seat
            else:
                assert table.to_act == seat and (masks[row] == table.observe(seat)["action_mask"]).all()
                table.play(actions[row])
                while table.to_act not in (None, seat) and table.alive[seat]:
                    table.play(opponent.act(table.observe(table.to_act, history=0)))
            expected = expected_step(table, seat)
            assert plain(result) == [expected[0], pytest.approx(expected[1]), *expected[2:]]
            episodes += any(result[2:])
    assert episodes >= SIZE


@pytest.mark.parametrize("form", [Vector, SameStep, Sb3])
def test_a_vector_env_forfeits_only_that_table(form):
    driver = form("coup")
    driver.reset(0)
    actions = choose(driver.masks, np.random.default_rng(0))
    actions[2] = get_game("coup").noop
    result = driver.send(actions)
    assert [step[2] == -1 and step[3] for step in as_steps(form, result)] == [False, False, True, False, False]
    infos = result[-1]
    flags = [x["illegal_move"] for x in infos] if form is Sb3 else infos.get("final_info", infos)["illegal_move"]
    assert list(flags) == [0, 0, 1, 0, 0]


def test_a_single_forfeit():
    env = gymnasium.make(COUP)
    env.reset(seed=0)
    _, reward, terminated, truncated, info = env.step(env.game.noop)
    assert (reward, terminated, truncated, info["illegal_move"]) == (-1, True, False, 1)


def test_infos_and_observations_do_not_depend_on_the_opponents_cards():
    def opened(hand):
        env = gymnasium.make(COUP, opponents=[Historian()], seat=0, history=8, render_mode="ansi")
        first = env.reset(seed=0, options={"setup": {"start": 1, "hands": [["duke", "duke"], hand]}})
        assert sorted(env.table.snapshot()["hands"][1]) == sorted(hand)
        return plain([first, env.step(0), env.render()])

    assert opened(["duke", "captain"]) == opened(["contessa", "assassin"])


@every_learner_form
def test_a_learner_that_can_never_move_is_an_error(form, pot):
    with pytest.raises(BadInput, match="never had a move"):
        form("small_pot", seat=1, hasty=True).reset(0)


@every_learner_form
def test_listed_opponents_sit_clockwise_from_the_learner(form):
    class Witness:
        def choose(self, view):
            places.add((self.place, view.seat))
            return view.legal_moves()[0]

    places, witnesses = set(), [type("Witness", (Witness,), {"place": place}) for place in (1, 2)]
    driver = form("coup", opponents=witnesses, seat=1)
    driver.reset(0)
    run(driver, 5)
    assert places == {(1, 2), (2, 0)}


@every_learner_form
def test_bad_opponents_and_seats_are_refused_at_once(form):
    for options, message in (
        ({"opponents": ["honest"], "num_players": 4}, "needs 3 opponents"),
        ({"opponents": []}, "needs 3 opponents"),
        ({"opponents": "honets"}, "Did you mean 'honest'"),
        ({"opponents": load_agent("honest", "coyote")}, "for coyote"),
        ({"seat": 4}, "seat must be"),
    ):
        with pytest.raises(BadInput, match=message):
            form("coup", **options)


@every_learner_form
def test_opponents_of_every_kind_share_a_table_and_pickle(form):
    historian, bot = Historian(), load_agent("bluffer", "coup", seed=1)
    stream = bot.rng.bit_generator.state
    driver = form("coup", opponents=[Chooser, historian, bot, "style"], history=1)
    first = driver.reset(0)
    assert np.shape(first if form is Sb3 else first[0])[-1] == get_game("coup").observation_size(1)
    run(driver, 3)
    twin = pickle.loads(pickle.dumps(driver))
    assert run(driver, 15) == run(twin, 15)
    assert historian.calls and bot.rng.bit_generator.state == stream


@every_learner_form
def test_swapped_opponents_start_with_the_next_episode(form):
    old, new = Historian(), Historian()
    driver = form("coup", opponents=old, num_players=2)
    driver.reset(0)
    driver.env.set_opponents(new)
    calls = old.calls
    driver.send(driver.masks.argmax(axis=-1))
    assert old.calls > calls and new.calls == 0
    run(driver, 60)
    calls = old.calls
    run(driver, 10)
    assert old.calls == calls and new.calls > 0


@pytest.mark.parametrize("form", [Vector, Sb3])
@pytest.mark.parametrize("opponent", [Historian, Chooser])
def test_opponents_that_need_more_than_the_tables_keep_start_at_the_next_reset(form, opponent):
    driver, fresh = form("coup"), form("coup", opponents=opponent)
    driver.reset(0)
    twin = copy.deepcopy(driver)
    driver.env.set_opponents(opponent)
    with pytest.warns(UserWarning, match=r"Call reset\(\) to seat them"):
        assert run(driver, 20) == run(twin, 20)
    for each in (driver, fresh, twin):
        each.reset(1)
    assert run(driver, 10) == run(fresh, 10) != run(twin, 10)


@every_learner_form
def test_after_an_opponent_fails_the_learner_cannot_move_for_it(form):
    opponent = Historian()
    driver = form("coup", opponents=opponent)
    driver.reset(0)
    width, opponent.width = opponent.width, 0
    with pytest.raises(AssertionError):
        run(driver, 5)
    opponent.width = width
    with pytest.raises(BadInput, match="reset"):
        run(driver, 1)
    driver.reset(0)
    run(driver, 5)


def test_vector_tables_are_those_of_a_batch_and_may_differ_in_size():
    env = gymnasium.make_vec(COUP, 300, num_players=[2, 6], opponents=Historian())
    observations, infos = env.reset(seed=4)
    assert observations in env.observation_space and infos["action_mask"].dtype == np.int8
    assert set(infos["seat"][::2]) == {0, 1} and set(infos["seat"][1::2]) == set(range(6))
    batch = TableBatch("coup", 4, num_players=[2, 6], seed=4)
    assert [env.table(i).snapshot()["deck"] for i in range(4)] == [batch.table(i).snapshot()["deck"] for i in range(4)]
    with pytest.raises(BadInput, match="no setup"):
        env.reset(options={"setup": {"start": 0}})


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_the_native_vector_env_returns_what_gymnasiums_own_does(mode):
    def layout(value):
        if isinstance(value, dict):
            return {key: layout(each) for key, each in value.items()}
        return [layout(each) for each in value] if isinstance(value, tuple) else (value.shape, value.dtype)

    native = gymnasium.make_vec(COUP, 3, autoreset_mode=mode)
    own = gymnasium.make_vec(COUP, 3, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode})
    assert native.metadata["autoreset_mode"] is mode
    assert (native.observation_space, native.action_space) == (own.observation_space, own.action_space)
    assert layout(native.reset(seed=[1, 2, 3])) == layout(own.reset(seed=[1, 2, 3]))
    forfeits = np.full(3, get_game("coup").noop)
    ours, theirs = native.step(forfeits), own.step(forfeits)
    assert layout(ours) == layout(theirs) and plain(ours[1:4]) == plain(theirs[1:4])
    assert plain(ours[4].get("final_info", ours[4])["action_mask"]) == plain(
        theirs[4].get("final_info", theirs[4])["action_mask"]
    )


def test_without_autoreset_only_the_masked_tables_start_again():
    driver = Vector("coup", autoreset_mode=AutoresetMode.DISABLED)
    driver.reset(0)
    actions = driver.masks.argmax(axis=1)
    actions[1] = get_game("coup").noop
    before, _, terminated, _, _ = driver.send(actions)
    with pytest.raises(BadInput, match="reset_mask"):
        driver.send(actions)
    for options, seed in (({"reset_mask": [True]}, None), ({"reset_mask": terminated}, 1)):
        with pytest.raises(BadInput, match="reset_mask"):
            driver.env.reset(seed=seed, options=options)
    after, infos = driver.env.reset(options={"reset_mask": terminated})
    assert (after != before).any(axis=1).tolist() == [False, True, False, False, False]
    assert not infos["action_mask"][:, -1].any()


@every_game
def test_stock_maskable_ppo_trains_on_the_sb3_env_without_an_illegal_move(game):
    env = VecMonitor(SB3VecEnv(game, 8, illegal_move="raise"))
    model = MaskablePPO("MlpPolicy", env, n_steps=32, n_epochs=1, seed=0).learn(256)
    assert model.ep_info_buffer and all(round(float(x["r"]), 3) in (1, -0.333) for x in model.ep_info_buffer)
    assert (np.stack(env.env_method("action_masks", indices=[3, 1])) == get_action_masks(env)[[3, 1]]).all()
    with pytest.raises(BadInput, match="share"):
        env.env_method("set_opponents", "random", indices=0)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
@pytest.mark.slow
def test_a_subprocess_plays_the_same_games(method):
    env = gymnasium.make(COUP, opponents=[load_agent("honest", "coup"), "style", Chooser])
    remote, rng = SubprocVecEnv([lambda: env], start_method=method), np.random.default_rng(0)
    try:
        remote.seed(3)
        observations, (observation, _) = remote.reset(), env.reset(seed=3)
        for _ in range(30):
            assert (observations[0] == observation).all()
            actions = choose(get_action_masks(remote), rng)
            observations, rewards, _, _ = remote.step(actions)
            observation, reward, terminated, truncated, _ = env.step(actions[0])
            assert rewards[0] == pytest.approx(reward)
            if terminated or truncated:
                observation, _ = env.reset()
    finally:
        remote.close()
