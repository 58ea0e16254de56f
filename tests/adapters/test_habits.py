"""What other libraries and their tutorials expect of an environment."""

import collections
import inspect
import pickle
import re

import gymnasium
import numpy as np
import pytest
import torch
from pettingzoo.test import api_test, parallel_api_test
from small_runs import new_learner

import bluff_envs
from bluff_envs import IllegalMove, Table, adapters, coup_v0, load_agent
from bluff_envs.adapters.single import LearnerEnv
from bluff_envs.adapters.vector import LearnerVectorEnv
from bluff_envs.cli import COMMANDS, main

SEQUENCES = [np.array, collections.deque, iter, lambda each: dict.fromkeys(each).keys()]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("game", ["coup", "coyote"])
def test_masks_in_the_info_are_those_of_the_usual_form(game):
    api_test(adapters.env(game, mask_in="info"))
    parallel_api_test(adapters.parallel_env(game, mask_in="info"))
    flat, usual = adapters.raw_env(game, mask_in="info"), adapters.raw_env(game)
    flat.reset(seed=1), usual.reset(seed=1)
    for agent in flat.agent_iter():
        for each in flat.agents:
            assert (flat.infos[each]["action_mask"] == usual.observe(each)["action_mask"]).all()
            assert (flat.observe(each) == usual.observe(each)["observation"]).all()
        observation, _, terminated, _, info = flat.last()
        assert flat.observation_space(agent).contains(observation)
        action = None if terminated else flat.action_space(agent).sample(info["action_mask"])
        flat.step(action), usual.step(action)
    (observations, infos), (expected, _) = (
        adapters.parallel_env(game, mask_in=x).reset(1) for x in ("info", "observation")
    )
    for agent, seen in expected.items():
        assert (observations[agent] == seen["observation"]).all() and (
            infos[agent]["action_mask"] == seen["action_mask"]
        ).all()


@pytest.mark.parametrize("name", ["coup", "coyote", "kuhn"])
def test_the_module_of_every_form_has_its_games_rules(name, kuhn):
    game, title = bluff_envs.get_game(name), f"bluff_envs/{name.capitalize()}-v0"
    for env in (adapters.env(name), adapters.parallel_env(name), gymnasium.make(title), gymnasium.make_vec(title)):
        text = inspect.getmodule(pickle.loads(pickle.dumps(env)).unwrapped).__doc__
        assert game.rules.strip() in text and game.moves[-1] in text and game.observation.fields[-1].doc in text


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_max_episode_steps_truncates_at_the_learners_decision(mode):
    keywords = {"max_episode_steps": 3, "disable_env_checker": True, "autoreset_mode": mode}
    envs = gymnasium.make_vec("bluff_envs/Coup-v0", num_envs=16, opponents="bluffer", **keywords)
    infos, lengths, cut = envs.reset(seed=0)[1], np.zeros(16, int), 0
    for _ in range(30):
        _, rewards, terminated, truncated, infos = envs.step(infos["action_mask"].argmax(axis=1))
        lengths += 1
        assert (truncated == ((lengths == 3) & ~terminated)).all() and not rewards[truncated].any()
        lengths[terminated | truncated] = -(mode == "NextStep")
        cut += truncated.sum()
    assert cut > 50


@pytest.mark.parametrize("form", SEQUENCES)
def test_any_sequence_does_for_a_list(form):
    bots = ["honest", "bluffer", "random"]
    for make in (LearnerEnv, LearnerVectorEnv):
        given, plain = (make("coup", opponents=each).reset(seed=2)[0] for each in (form(bots), bots))
        assert (given == plain).all()
    envs = LearnerVectorEnv("coup", 2, num_players=form([2, 3]))
    assert (envs.reset(seed=form([1, 2]))[0] == envs.reset(seed=[1, 2])[0]).all()
    assert Table("coup", 2, setup={"coins": form([3, 4])}).snapshot()["coins"] == [3, 4]
    config = new_learner(opponent=form(bots), players=form([2, 3]), learning_rate=form([0.5, 0.25])).config
    assert (config.opponent, config.players, config.learning_rate) == (bots, [2, 3], [0.5, 0.25])
    assert len(bluff_envs.evaluate(form(bots), against=form(bots[:1]), players=form([2]), games=2).results) == 3


def test_a_torch_integer_is_an_action_in_every_form():
    setup, three = {"setup": {"start": 0}}, torch.tensor(3)
    turns, together, single = coup_v0.raw_env(), coup_v0.parallel_env(), gymnasium.make("bluff_envs/Coup-v0", seat=0)
    for env, action in ((turns, three), (together, {"player_0": three}), (single, three)):
        env.reset(seed=1, options=setup)
        env.step(action)
        assert "exchange" in [event.kind for event in env.unwrapped.table.events()]
    table = Table("coup", **setup)
    assert table.move_name(three) == "exchange"
    for wrong in (torch.tensor(3.0), torch.tensor(True), torch.tensor([3, 3])):
        with pytest.raises(IllegalMove):
            table.play(wrong)
    table.play(three)


@pytest.mark.parametrize("name", ["style", "style:bluff=0.1..0.9", "bluffer", "pretrained"])
def test_agents_that_are_given_one_seed_play_the_same(name):
    batch, agents = bluff_envs.TableBatch("coup", 300, seed=0), [load_agent(name), load_agent(name)]
    for agent in agents:
        agent.seed(5)
    plays = [each.act_batch(batch.observations, batch.masks).tolist() for each in (*agents, load_agent(name, seed=5))]
    assert plays[0] == plays[1] == plays[2]


@pytest.mark.parametrize("name", COMMANDS)
def test_usage_is_plain(name, capsys):
    with pytest.raises(SystemExit):
        main([name, "--help"])
    text = capsys.readouterr().out
    assert text.startswith(f"Usage: bluff-envs {name} [OPTIONS]") and not re.search(
        r"\[\[|<\w|\{[A-Z]|\.\.\.\]\.\.\.", text
    )


@pytest.mark.filterwarnings("ignore:An illegal move")
def test_a_forfeit_leaves_a_seat_that_is_out_its_payout():
    setup = {"hands": [["duke"], ["duke"], [], ["duke"]], "lost": [None, None, ["captain"] * 2, None], "start": 0}
    expected = pytest.approx([-1, 2 / 3, -1 / 3, 2 / 3])
    turns, together = coup_v0.env(), coup_v0.parallel_env()
    turns.reset(options={"setup": setup}), together.reset(options={"setup": setup})
    assert turns.table.payouts == pytest.approx([0, 0, -1 / 3, 0])
    turns.step(turns.game.noop)
    assert list(turns.rewards.values()) == expected and turns.table.payouts == expected
    assert list(together.step({"player_0": turns.game.noop})[1].values()) == expected
