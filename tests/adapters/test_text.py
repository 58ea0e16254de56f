"""`bluff_envs/Text-v0`."""

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from mock_server import any_move

from bluff_envs import BadInput, IllegalMove, TextAgent


def make(**options):
    return gymnasium.make("bluff_envs/Text-v0", **options)


@pytest.mark.parametrize("game", ["coup", "coyote", "liars_dice", "skull"])
def test_an_episode_is_text_in_and_out_and_pays_the_games_payout(game):
    env = make(game=game, opponents=["random", "honest"])
    for seed in range(4):
        (prompt, info), total, over = env.reset(seed=seed), 0, False
        while not over:
            assert prompt in env.observation_space and env.table.describe(info["seat"]) in prompt
            assert list(info["legal_moves"]) == env.table.legal_moves() and len(info["legal_moves"]) > 1
            prompt, reward, terminated, truncated, info = env.step(any_move(prompt, len(prompt)))
            total, over = total + reward, terminated or truncated
        assert total == env.table.payouts[info["seat"]] != 0
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step("pass")


def test_gymnasium_accepts_it():
    env = make()
    env.action_space.max_length = 20  # it samples replies
    check_env(env, skip_render_check=True)
    with pytest.raises(ValueError, match="shared_memory=False"):
        gymnasium.make_vec("bluff_envs/Text-v0", 2, "async")
    vector = gymnasium.make_vec("bluff_envs/Text-v0", 2)
    prompts, _ = vector.reset(seed=1)
    assert vector.step(tuple(any_move(prompt, 0) for prompt in prompts))[0] != prompts


def test_a_refused_reply_gets_the_reason_and_the_third_forfeits():
    env = make(num_players=2)
    first, _ = env.reset(seed=1)
    before = env.table.info_key(0)
    for reply, reason in (("Move: fold", "'fold' is not a legal move"), (None, "empty")):
        prompt, reward, terminated, _, info = env.step(reply)
        assert reason in prompt and reason in info["refused"] and reason not in first
        assert (reward, terminated, env.table.info_key(0)) == (0, False, before)
    _, reward, terminated, _, info = env.step("?")
    assert (reward, terminated, info["illegal_move"]) == (-1, True, 1)

    env = make(tries=1, illegal_move="raise")
    env.reset(seed=1)
    with pytest.raises(IllegalMove, match="gave no move"):
        env.step("?")
    with pytest.raises(BadInput, match="as text"):
        env.step(3)


def test_the_learner_and_its_opponents_talk():
    env = make(num_players=2, talk=True, opponents=TextAgent(lambda *asked: f"Say: Boo\n{any_move(*asked)}"))
    prompt, info = env.reset(seed=1)
    prompt, *_ = env.step(f"Say: Trust me\nMove: {info['legal_moves'][0]}")
    assert f'player_{info["seat"]} said: "Trust me"' in prompt and 'said: "Boo"' in prompt
