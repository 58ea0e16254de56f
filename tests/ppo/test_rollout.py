from types import SimpleNamespace

import numpy as np
import pytest
import torch
from small_runs import new_learner

from bluff_envs.agents.seating import VACANT


def started(**settings):
    learner = new_learner(n_envs=32, **settings)
    learner.start_iteration()
    learner.rollout.begin(200)
    return learner


def play(learner, steps):
    for _ in range(steps):
        learner.rollout.step()
    return learner.rollout.decisions


def samples_of(learner):
    buffer = learner.rollout.buffer
    columns = {name: getattr(buffer, name)[: buffer.count] for name in ("observations", "secrets", "masks")}
    return SimpleNamespace(**columns, **{name: buffer[name] for name in buffer.records.dtype.names})


ALONE = {"past": 0, "bots": {}}


@pytest.mark.parametrize("game", ["coup", "coyote"])
def test_every_decision_is_a_sample_and_only_a_seats_last_is_paid(game):
    learner = started(game=game, players=3, **ALONE)
    assert play(learner, 200) == learner.rollout.buffer.count == 200 * 32
    samples = samples_of(learner)
    assert set(samples.rewards[samples.final].tolist()) == {1.0, -0.5}
    assert not samples.rewards[~samples.final].any()
    assert samples.masks[np.arange(len(samples.masks)), samples.actions].all()


def test_survivors_of_a_truncated_game_are_paid_nothing_and_their_chain_ends():
    learner = started(players=3, options={"max_turns": 1}, **ALONE)
    play(learner, 50)
    samples = samples_of(learner)
    assert samples.final.sum() > 500
    assert set(samples.rewards.tolist()) == {0, -0.5}  # one turn can put one seat out, but never two


def test_a_seats_latest_decision_waits_for_the_next_rollout():
    learner = started(players=4, **ALONE)
    play(learner, 20)
    samples = samples_of(learner)
    last = {owner: index for index, owner in enumerate(samples.owners.tolist())}
    waiting = {owner: samples.observations[index].clone() for owner, index in last.items() if not samples.final[index]}
    learner.rollout.begin(200)
    kept = samples_of(learner)
    assert sorted(kept.owners.tolist()) == sorted(waiting)
    assert all(
        torch.equal(row, waiting[owner]) for owner, row in zip(kept.owners.tolist(), kept.observations, strict=True)
    )


def test_shaping_adds_up_to_the_change_over_a_game():
    learner = started(players=3, shaping={"influence": 0.25}, **ALONE)
    play(learner, 200)
    samples, returns, first_seen, totals = samples_of(learner), {}, {}, set()
    influence = learner.game.fields(samples.observations.numpy())["influence"][:, 0]
    for owner, reward, final, held in zip(samples.owners, samples.rewards, samples.final, influence, strict=True):
        returns[owner] = returns.get(owner, 0) + reward
        first_seen.setdefault(owner, held)
        if final:
            totals.add(float(returns.pop(owner) + 0.25 * first_seen.pop(owner)))
    assert totals == {-0.5, 1.25, 1.5}  # the payout, and a quarter for each card held at the end


def test_hidden_cards_reach_the_critic_and_never_the_actor():
    learner = started(players=3, **ALONE)
    play(learner, 5)
    samples = samples_of(learner)
    with torch.no_grad():
        logits, values, _ = learner.model(samples.observations, samples.secrets)
        other_logits, other_values, _ = learner.model(samples.observations, samples.secrets.roll(1, 0))
        torch.testing.assert_close(logits, learner.model.actor(samples.observations))
    assert torch.equal(logits, other_logits)
    assert not torch.equal(values, other_values)
    assert values.numpy() == pytest.approx(samples.values, abs=1e-5)


def test_the_league_seats_opponents_by_weight_and_always_the_learner():
    learner = started(bots={"honest": 3, "random": 1}, past=0, self_play=4, duel_self_play=0, mixed_tables=0)
    names = [agent.name for agent in learner.league.agents]
    for size, expected in ((4, [0.5, 0.375, 0.125]), (2, [0, 0.75, 0.25])):
        who, rival = learner.league.sample(np.full(20_000, size), np.random.default_rng(0))
        shares = [(rival == index).mean() for index in (VACANT, names.index("honest"), names.index("random"))]
        assert shares == pytest.approx(expected, abs=0.015)
        learners = who[rival != VACANT, :size] == VACANT
        assert (learners.sum(axis=1) == 1).all()
        assert learners.mean(axis=0) == pytest.approx(1 / size, abs=0.02)


def test_the_default_league_never_holds_the_expert():
    assert {agent.name for agent in started().league.agents} == {
        "random",
        "honest",
        "bluffer",
        "skeptic",
        "style",
        "past",
    }
