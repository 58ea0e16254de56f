"""KL regularisation, the log barrier, exploiters in the league, and settings by game and table size."""

import signal
import sys

import numpy as np
import pytest
import torch
from small_runs import SMALL, metrics_without_the_clock, new_learner, same_weights, small_run, state_of, updates

import bluff_envs
from bluff_envs import BadInput
from bluff_envs.networks.model import Output
from bluff_envs.networks.tensors import weights_of
from bluff_envs.ppo.exploiter import exploiter_config
from bluff_envs.ppo.league import LEARNER
from bluff_envs.ppo.losses import Minibatch, default_loss
from bluff_envs.training.config_file import config_text
from bluff_envs.training.progress import Display
from bluff_envs.training.request import Request

HARDENED = {"kl_coef": 0.3, "attackers": 5, "attacker_every": 3000, "attacker_steps": 1500, "attacker_size": 2}
HARDENED |= {"by_players": {2: {"kl_coef": 1}}, "steps": 14_000}
UNREGULARISED = {"ent_coef": 0, "duel_ent_coef": 0, "barrier_coef": 0, "duel_kl_coef": 0}


def test_the_regularisation_is_the_kl_from_the_policy_to_the_reference_over_legal_actions():
    logits, reference = torch.tensor([[0.5, 0.5, 7]] * 2).log(), torch.tensor([[0.9, 0.1, 3]] * 2).log()
    zeros, masks = torch.zeros(2), torch.tensor([[1, 1, 0]] * 2, dtype=torch.int8)
    batch = Minibatch(None, None, masks, zeros.long(), zeros, zeros, zeros, torch.tensor([2, 3]), reference)
    hyper = new_learner(**UNREGULARISED | {"kl_coef": 1, "by_players": {2: {"kl_coef": 3}}}).hyperparameters()
    loss, metrics = default_loss(Output(logits, zeros, None), batch, hyper)
    kl = 0.5 * np.log(0.5 / 0.9) + 0.5 * np.log(0.5 / 0.1)
    assert (metrics["reference_kl"].item(), loss.item()) == pytest.approx((kl, (3 + 1) / 2 * kl))


def test_the_barrier_lifts_a_move_that_has_died_out_but_no_illegal_one():
    logits = torch.tensor([[0.0, -40, -40]] * 2, requires_grad=True)
    zeros, masks = torch.zeros(2), torch.tensor([[1, 1, 0]] * 2, dtype=torch.int8)
    batch = Minibatch(None, None, masks, zeros.long(), zeros, zeros, zeros, torch.tensor([2, 3]))
    coefs = {"barrier_coef": 0.2, "by_players": {2: {"barrier_coef": 0.6}}}
    loss, _ = default_loss(Output(logits, zeros, None), batch, new_learner(**UNREGULARISED | coefs).hyperparameters())
    loss.backward()
    assert loss.item() == pytest.approx(40 * (0.6 + 0.2) / 2)
    assert logits.grad.numpy() == pytest.approx(np.array([[0.3, -0.3, 0], [0.1, -0.1, 0]]))


def test_the_reference_is_a_slow_average_or_a_periodic_copy():
    def heads(**settings):
        learner = new_learner(kl_coef=0.1, **settings)
        found = [[weights_of(learner.model.actor)["head.weight"]] * 2]
        for _ in range(3):
            updates(learner, 1)
            found.append([weights_of(each)["head.weight"] for each in (learner.model.actor, learner.reference.actor)])
        return np.transpose(found, (1, 0, 2, 3))

    actor, reference = heads(reference_rate=0.25)
    assert reference[1:] == pytest.approx(0.75 * reference[:-1] + 0.25 * actor[1:], abs=1e-7)
    actor, reference = heads(reference_rate=1, reference_every=2)
    assert np.array_equal(reference, actor[[0, 0, 2, 2]])
    assert not np.array_equal(actor[2], actor[3])


def test_a_large_kl_coef_holds_the_policy_near_its_reference(tmp_path):
    runs = [small_run(tmp_path / str(coef), steps=10_000, kl_coef=coef, reference_rate=0) for coef in (1e-6, 10)]
    weak, strong = (state_of(run).metrics[-1]["train/reference_kl"] for run in runs)
    assert strong < weak / 10


def test_the_first_games_to_end_in_an_iteration_do_not_replace_the_win_rates():
    learner = new_learner(opponent="pretrained", players=2, stage_length=4 * SMALL["n_steps"])
    updates(learner, 4)
    whole = learner.win_rates
    updates(learner, 1)
    assert learner.win_rates == whole != {}
    updates(learner, 1)
    assert learner.win_rates != whole


@pytest.mark.slow
def test_an_exploiter_beats_the_learner_and_joins_the_league(tmp_path):
    settings = {"players": 2, "n_envs": 256, "net_arch": [64], "learning_rate": 0, "steps": 30_000, "attackers": 60}
    run = small_run(tmp_path, attacker_every=12_000, attacker_steps=100_000, **settings)
    latest = {name: value for row in state_of(run).metrics for name, value in row.items()}
    assert latest["win_rate/attacker"] < 0.4 < 0.6 < latest["train/attacker_win_rate"]
    assert run.steps < 40_000  # the attacker's steps are not the learner's


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return small_run(tmp_path_factory.mktemp("whole"), **HARDENED)


def test_an_attacker_trains_only_at_the_sizes_that_have_attackers():
    config = new_learner(players=[2, 2, 4], by_players={2: {"attackers": 1}}).config
    assert exploiter_config(config, seed=0).players == [2, 2]


def test_it_all_works_in_bfloat16(tmp_path):
    tables = {"stage_length": 16, "precision": "bfloat16", "steps": 5000}
    assert {"reference", "attacker.0"} <= state_of(small_run(tmp_path, **HARDENED | tables)).groups.keys()


def test_only_the_latest_attackers_are_kept(whole):
    state = state_of(whole)
    assert state.progress.exploiters > 2
    assert sorted(name for name in state.groups if name.startswith("attacker")) == ["attacker.0", "attacker.1"]


def test_it_all_resumes_exactly(tmp_path, whole):
    for stop in (4000, 9000):
        callback = lambda local, _, stop=stop: local["self"].num_timesteps < stop  # noqa: E731
        assert not small_run(tmp_path, resume=True, callback=callback, **HARDENED).finished
    assert same_weights(bluff_envs.train(out=tmp_path, resume=True, quiet=True), whole)
    assert metrics_without_the_clock(tmp_path) == metrics_without_the_clock(whole)
    assert same_weights(bluff_envs.train(whole.path / "config.yaml", out=tmp_path / "again", quiet=True), whole)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send this signal")
def test_ctrl_c_drops_an_unfinished_attacker_and_the_run_resumes_exactly(tmp_path, whole, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Display, "show_exploiter", lambda *_: signal.raise_signal(signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            small_run(tmp_path, **HARDENED)
    assert state_of(tmp_path).progress.steps >= 3000
    assert "attacker.0" not in state_of(tmp_path).groups
    assert same_weights(small_run(tmp_path, resume=True, **HARDENED), whole)


def test_the_clock_ends_a_run_in_the_middle_of_an_attacker(tmp_path):
    assert small_run(tmp_path, steps=None, minutes=0.01, attackers=1, attacker_every=1, attacker_steps=1e12).finished
    assert state_of(tmp_path).finished


def test_each_table_size_draws_from_its_own_league():
    own = {2: {"self_play": 0, "bots": {"skeptic": 1}}, 5: {"self_play": 1, "past": 1, "bots": {}}}
    learner = new_learner(bots={"honest": 3}, self_play=1, past=0, mixed_tables=0, by_players=own)
    learner.start_iteration()
    names = [agent.name for agent in learner.league.agents]
    for size, expected in ((2, {"skeptic": 1}), (4, {"honest": 0.75, "self": 0.25}), (5, {"past": 0.5, "self": 0.5})):
        drawn, counts = np.unique(
            learner.league.sample(np.full(10_000, size), np.random.default_rng(0))[1], return_counts=True
        )
        shares = {
            "self" if index == LEARNER else names[index]: n / 10_000 for index, n in zip(drawn, counts, strict=True)
        }
        assert shares == pytest.approx(expected, abs=0.02)


def test_a_table_sizes_entropy_bonus_is_for_that_size_only(tmp_path):
    plain = small_run(tmp_path / "plain", players=3, ent_coef=[0.5, 0])
    own = {3: {"ent_coef": [0.5, 0]}, 4: {"ent_coef": 9}}
    assert same_weights(plain, small_run(tmp_path / "own", players=3, by_players=own))


SHARED = "steps: 5\nkl_coef: 1\nby_players: {3: {past: 2}}\nby_game:\n  Coyote: {kl_coef: 2, minutes: 3, seed: 4}\n"


def resolve(tmp_path, text, *overrides, **flags):
    (tmp_path / "config.yaml").write_text(text, encoding="utf-8")
    return Request.of(tmp_path / "config.yaml", overrides, flags).resolve()


def test_one_config_serves_two_games_and_flags_override_it(tmp_path):
    def found(*overrides, **flags):
        config = resolve(tmp_path, SHARED, *overrides, **flags)
        assert resolve(tmp_path, config_text(config)) == config
        return config.kl_coef[0], config.steps, config.minutes, config.seed

    assert found() == (1, 5, None, 0)
    assert found(game="coyote") == (2, None, 3, 4)
    assert found("kl_coef=7", game="coyote", steps=8) == (7, 8, None, 4)
    config = resolve(tmp_path, SHARED, "by_players.3.kl_coef=0.5", "by_players.4.past=0")
    assert [config.at(3, "past"), config.at(3, "kl_coef"), config.at(4, "past"), config.at(5, "past")] == [
        2,
        [0.5, 0.5],
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("by_players: {2: {kl_cof: 1}}", "Did you mean 'kl_coef'"),
        ("by_players: {2: {kl_coef: -1}}", "by_players.2.kl_coef in .* cannot be"),
        ("by_players: {9: {past: 1}}", "by_players.9 in .* cannot be"),
        ("{game: coyote, by_players: {2: {past: 1}}}", "coyote is for 3 to 6"),
        ("by_players: {3: {bots: {honset: 1}}}", "Did you mean 'honest'"),
        ("by_players: {3: {bots: {}, past: 0, self_play: 0}}", "league is empty"),
        ("by_game: {cop: {seed: 1}}", "Did you mean 'coup'"),
        ("by_game: {coyote: {sed: 1}}", "for 'coyote' in .*Did you mean 'seed'"),
        ("by_game: {coup: {game: coyote}}", "cannot set game"),
        ("by_game: [coup]", "under each game's name"),
        ("by_game: {coup: {loss: 'os:system'}}", "--set loss="),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(BadInput, match=message):
        resolve(tmp_path, text)


def test_set_reaches_one_bot_at_one_table_size_but_not_by_game(tmp_path):
    config = resolve(tmp_path, "bots: {random: 1}", "by_players.2.bots.honest=2", "by_players.2.bots.style=3")
    assert (config.at(2, "bots"), config.at(3, "bots")) == ({"random": 1, "honest": 2, "style": 3}, {"random": 1})
    with pytest.raises(BadInput, match="by_game belongs in a config"):
        resolve(tmp_path, "seed: 1", "by_game.coup.kl_coef=1")


def test_the_kl_coef_that_a_user_sets_is_all_the_regularisation(tmp_path):
    assert not resolve(tmp_path, "kl_coef: 0").has_reference
    assert not resolve(tmp_path, "by_players: {2: {kl_coef: 0}}", "players=2").has_reference
    assert not resolve(tmp_path, "{format_version: 2, by_players: {2: {kl_coef: 0}}}").has_reference
    assert resolve(tmp_path, "kl_coef: 0.1", "duel_kl_coef=2").endgame_kl_coef == [2, 2]


@pytest.mark.parametrize("every", [500, 10**6])
def test_a_run_that_trained_no_attacker_says_so(tmp_path, capsys, every):
    attackers = {"attackers": 5, "attacker_every": every, "attacker_steps": 1}
    bluff_envs.train(out=tmp_path, **SMALL | attackers | {"steps": 4000})
    assert ("No exploiter was trained" in capsys.readouterr().out) == (every > 4000)


def test_an_endgame_counts_as_a_duel_and_only_endgames_are_regularised():
    learner, batches = new_learner(players=4, n_steps=64), []

    def loss(output, batch, hyper):
        batches.append((batch, output.logits.detach()))
        return default_loss(output, batch, hyper)

    learner.loss = loss
    updates(learner, 1)
    batch, logits = batches[-1]
    living = learner.game.fields(batch.observations.numpy())["alive"].sum(axis=1)
    assert batch.duels.tolist() == (living == 2).tolist() and 0 < batch.duels.sum() < len(living)
    assert (batch.reference_logits != logits).any(dim=1).tolist() == batch.duels.tolist()


def at_sizes(config, key):
    return [config.at(size, key) for size in (2, 3)]


def test_a_games_own_recipe_gives_way_to_settings_and_to_a_config_of_version_1(tmp_path):
    assert [resolve(tmp_path, f"game: {game}").endgame_kl_coef[0] for game in ("coup", "coyote")] == [1.2, 0]
    assert not resolve(tmp_path, "game: coup", "duel_kl_coef=0").has_reference
    first = resolve(tmp_path, "format_version: 1")
    assert at_sizes(first, "endgame_ent_coef") == [[0.15, 0.05], [0, 0]]
    assert (first.has_reference, first.ent_coef, first.average) == (False, [0.08, 0.005], 0.08)


def test_a_value_that_the_user_sets_holds_at_every_size_unless_they_set_one_for_a_size(tmp_path):
    config = resolve(tmp_path, "{ent_coef: 0, self_play: 3}")
    assert (at_sizes(config, "endgame_ent_coef"), at_sizes(config, "self_play")) == ([[0, 0]] * 2, [3, 3])
    assert at_sizes(resolve(tmp_path, "{self_play: 3, by_players: {2: {self_play: 9}}}"), "self_play") == [9, 3]
    assert at_sizes(resolve(tmp_path, "by_players: {2: {past: 0}}"), "self_play") == [60, 7]


def test_a_config_of_version_2_keeps_its_recipe(tmp_path):
    config = resolve(tmp_path, "{format_version: 2, ent_coef: 0, self_play: 3}")
    assert (at_sizes(config, "endgame_ent_coef"), at_sizes(config, "self_play")) == ([[0.12, 0.04]] * 2, [60, 3])
    assert resolve(tmp_path, config_text(config)) == config


def test_the_released_keys_are_translated_and_can_still_be_read(tmp_path):
    released = {"duel_self_play": 5, "duel_ent_coef": [0.5, 0.25], "duel_kl_coef": [2, 2], "duel_endgames": False}
    run = small_run(tmp_path, steps=1, **released)
    assert run.config["by_players"] == {
        "2": {"self_play": 5, "endgame_ent_coef": [0.5, 0.25], "endgame_kl_coef": [2, 2]}
    }
    assert {key: run.config[key] for key in released} == released
    assert small_run(tmp_path, steps=2000, resume=True, **released).finished
    with pytest.raises(BadInput, match="cannot resume"):
        small_run(tmp_path, steps=4000, resume=True, duel_endgames=True)
