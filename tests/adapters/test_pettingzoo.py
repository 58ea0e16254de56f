import numpy as np
import pettingzoo
import pytest
from adapters.forms import plain
from pettingzoo import test as official
from pettingzoo.test.state_test import state_test
from random_play import every_game, every_table, random_action

from bluff_envs import BadInput, IllegalMove, Table, adapters, coup_v0, coyote_v0

# PettingZoo's tests advise against dict observations, which masks need, and some of them ignore masks.
pytestmark = pytest.mark.filterwarnings("ignore:Observation", "ignore:An illegal move")
MODULES = {"coup": coup_v0, "coyote": coyote_v0}


class Reseeded(pettingzoo.utils.BaseWrapper):
    """PettingZoo's tests use fixed seeds, and so would play one game again and again."""

    def __init__(self, env, offset):
        super().__init__(env)
        self.offset = offset
        for agent in env.possible_agents:
            env.action_space(agent).seed(offset)

    def reset(self, seed=None, options=None):
        self.env.reset(None if seed is None else seed + self.offset, options)


@every_table
def test_the_official_tests(game, options):
    module = MODULES[game]
    official.api_test(module.raw_env(**options))
    for offset in range(0, 4000, 1000):
        official.api_test(Reseeded(module.env(**options), offset))
        official.seed_test(lambda offset=offset: Reseeded(module.env(**options), offset))
    official.parallel_api_test(module.parallel_env(**options))
    official.parallel_seed_test(lambda: module.parallel_env(**options))
    state_test(module.env(**options), module.parallel_env(**options))


@every_game
def test_the_official_render_test(game):
    official.render_test(MODULES[game].env)


def check_aec_against_a_table(game, options):
    env, table, rng = adapters.env(game, **options), Table(game, seed=5, **options), np.random.default_rng(0)
    env.reset(seed=5)
    for _ in range(4):
        received, summed = {}, dict.fromkeys(env.agents, 0.0)
        for agent in env.agent_iter():
            observation, reward, terminated, truncated, info = env.last()
            assert plain(observation) == plain(table.observe(env.possible_agents.index(agent)))
            assert info == {"illegal_move": 0}
            if table.to_act is None:
                assert (terminated, truncated) == (not table.truncated, table.truncated)
                received[agent] = reward
                env.step(None)
            else:
                assert (agent, reward, terminated, truncated) == (f"player_{table.to_act}", 0, False, False)
                assert env.agents == env.possible_agents
                table.play(action := random_action(table, rng))
                env.step(action)
            for each, value in env.rewards.items():
                summed[each] += value
        assert received == summed == dict(zip(env.possible_agents, table.payouts, strict=True))
        assert (env.state() == table.state()).all()
        env.reset()
        table.restart()


def check_parallel_against_a_table(game, options):
    env, table, rng = adapters.parallel_env(game, **options), Table(game, seed=5, **options), np.random.default_rng(0)
    observations, _ = env.reset(seed=5)
    while env.agents:
        for seat, agent in enumerate(env.possible_agents):
            expected = table.observe(seat)
            expected["action_mask"][-1] = seat != table.to_act
            assert plain(observations[agent]) == plain(expected)
        actions = dict.fromkeys(env.agents, table.game.noop) | {f"player_{table.to_act}": random_action(table, rng)}
        table.play(actions[f"player_{table.to_act}"])
        observations, rewards, terminated, truncated, infos = env.step(actions)
        assert list(rewards.values()) == table.rewards
        assert set(truncated.values()) == {table.truncated}
        assert set(terminated.values()) == {table.to_act is None and not table.truncated}
        assert all(info == {"illegal_move": 0} for info in infos.values())
    assert table.to_act is None
    with pytest.raises(BadInput, match="reset"):
        env.step({})


@every_table
def test_each_seat_gets_the_engines_observations_and_payout(game, options):
    check_aec_against_a_table(game, options)
    check_parallel_against_a_table(game, options)


def test_an_added_game_gets_both_forms(pot):
    check_aec_against_a_table("small_pot", {})
    check_parallel_against_a_table(pot, {"num_players": 2})
    official.api_test(adapters.env("small_pot"))


@pytest.mark.skipif(not hasattr(pettingzoo, "register"), reason="PettingZoo 1.26 has no registry")
def test_registry_ids(pot):
    assert pettingzoo.make("aec", "bluff_envs/coup-v0", num_players=5).max_num_agents == 5
    assert isinstance(pettingzoo.make("parallel", "bluff_envs/coyote-v0", variant="trickster"), pettingzoo.ParallelEnv)
    assert pettingzoo.make("aec", "bluff_envs/small_pot-v3").metadata["name"] == "small_pot_v3"


def test_a_forfeit_costs_the_offender_and_raw_env_raises():
    env, raw, parallel = (make(num_players=3) for make in (coup_v0.env, coup_v0.raw_env, coup_v0.parallel_env))
    for each in (env, raw, parallel):
        each.reset(seed=0, options={"setup": {"start": 1}, "unknown": 1})
    coup = env.table.move_id("coup player_0")
    expected = {"player_0": 0.5, "player_1": -1, "player_2": 0.5}
    env.step(coup)
    assert env.rewards == expected and all(env.terminations.values())
    assert env.last()[1:] == (-1, True, False, {"illegal_move": 1})
    _, rewards, terminated, _, infos = parallel.step({"player_1": coup})
    assert rewards == expected and all(terminated.values()) and infos["player_1"] == {"illegal_move": 1}
    with pytest.raises(IllegalMove):
        raw.step(coup)


def test_hidden_cards_reach_the_state_and_nothing_that_a_seat_gets():
    def opened(hand):
        env = coup_v0.env(num_players=2, history=8, render_mode="ansi", viewer=0)
        env.reset(seed=0, options={"setup": {"start": 1, "hands": [["duke", "duke"], hand]}})
        env.step(env.table.move_id("tax"))
        return plain([env.agent_selection, env.last(), env.infos, env.render()]), plain(env.state())

    (honest, honest_state), (bluff, bluff_state) = opened(["duke", "captain"]), opened(["contessa", "assassin"])
    assert honest == bluff and honest_state != bluff_state


def test_calls_out_of_order_say_what_to_do():
    env = coup_v0.env(render_mode="ansi")
    for call in (env.last, env.state, env.render, env.agent_iter, lambda: env.observe("player_0")):
        with pytest.raises(BadInput, match=r"Call reset\(\) first"):
            call()
    env.reset(seed=0)
    with pytest.raises(BadInput, match="Unknown agent"):
        env.observe("player_4")
    with pytest.raises(BadInput, match="must call step"):
        list(env.agent_iter())
    env.step(env.game.noop)
    with pytest.raises(IllegalMove, match="None"):
        env.step(0)
    for _ in env.agent_iter():
        env.step(None)
    for call in (env.last, lambda: env.step(None)):
        with pytest.raises(BadInput, match="over"):
            call()


def test_parallel_actions_are_all_checked_before_any_is_played():
    env = coup_v0.parallel_env()
    env.reset(seed=0, options={"setup": {"start": 0}})
    before = env.table.snapshot()
    for actions in ({"player_1": 0}, {"player_0": 0, "player_1": -1}, {"player_0": 0, "dealer": 0}, [0, 0, 0, 0]):
        with pytest.raises(BadInput):
            env.step(actions)
    assert env.table.snapshot() == before


@pytest.mark.parametrize("seed", [None, 9])
def test_a_reset_leaves_the_last_table_alone_and_a_bad_one_changes_nothing(seed):
    env = coup_v0.env()
    env.reset(seed=0)
    env.step(0)
    table, account = env.table, env.table.describe()
    for options in ({"setup": {"hand": []}}, "setup"):
        with pytest.raises(BadInput):
            env.reset(seed, options)
    assert env.table is table
    env.reset(seed)
    assert table.describe() == account != env.table.describe()
