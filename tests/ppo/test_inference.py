"""Networks with beliefs or a memory: their training, and their play wherever a network plays."""

import gymnasium
import numpy as np
import pytest
import torch
from random_play import every_game, random_actions
from sb3_contrib import MaskablePPO
from small_runs import new_learner, same_weights, small_run, updates
from stable_baselines3.common.callbacks import BaseCallback

import bluff_envs
from bluff_envs import BadInput, Table, TableBatch, load_agent
from bluff_envs.agents.network import NetworkAgent
from bluff_envs.agents.seat_memory import SeatMemory
from bluff_envs.agents.tracking import BeliefTracker
from bluff_envs.engine.events import RING_SIZE
from bluff_envs.networks.tensors import weights_of
from bluff_envs.ppo.learner import Hooks

KINDS = {"beliefs": {"beliefs": True}, "memory": {"memory": "gru", "memory_size": 8}}
BOTH = KINDS["beliefs"] | KINDS["memory"]
every_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=list(KINDS))


class LastEvents(torch.nn.Module):
    """A cell without gates: the state shifts, and takes in a code for the new event."""

    def __init__(self, inputs, size):
        super().__init__()
        self.code = torch.nn.Linear(inputs, 2)

    def forward(self, events, state):
        return torch.cat([state[:, 2:], self.code(events)], dim=1)


def untrained(game, **settings):
    learner = new_learner(game=game, **settings)
    return NetworkAgent(learner.game, "untrained", learner.model, 0)


@every_game
def test_a_seats_view_gives_the_memory_that_a_batch_keeps(game):
    agent, rng, rows = untrained(game, **KINDS["memory"]), np.random.default_rng(0), np.arange(3)
    batch = TableBatch(game, 3, [3, 4, 6], seed=0, keep_events=True)
    memory, endings = SeatMemory(batch, agent.model.actor), 0
    for step in range(150):
        if step % 10 == 0:
            assert memory.inputs(rows) == pytest.approx(
                np.array([agent.state_at(batch.table(x)) for x in rows]), abs=1e-5
            )
        memory.see(rows, actions := random_actions(batch.game, batch.masks, rng))
        endings += batch.step(actions)[1].sum()
    assert endings >= 2


def test_a_seat_that_waits_longer_than_a_record_recalls_misses_nothing():
    agent, first = untrained("coup", memory="own", memory_size=512, network=LastEvents), np.zeros(1, np.int64)
    batch = TableBatch("coup", 1, 2, seed=0, keep_events=True)
    memory = SeatMemory(batch, agent.model.actor)
    while (table := batch.table(0)).event_count < RING_SIZE + 40:
        move = next(x for x in (*(y for y in ("exchange", "pass") if y in table.legal_moves()), *table.legal_moves()))
        memory.see(first, action := np.array([table.move_id(move)]))
        batch.step(action)
    assert memory.inputs(first)[0] == pytest.approx(agent.state_at(table), abs=1e-5)


@every_game
def test_hidden_cards_do_not_reach_the_state(game):
    agent, table, rng = untrained(game, **BOTH), Table(game, 4, 0), np.random.default_rng(0)
    for move in range(12):
        other = table.resample(table.to_act, move)
        assert np.array_equal(agent.state_at(table), agent.state_at(other)) and agent.state_at(table).any()
        table.play(rng.choice(table.legal_moves()))


def test_a_batchs_memory_holds_a_seats_own_cards_and_no_others():
    agent, first = untrained("coup", **KINDS["memory"]), np.zeros(1, np.int64)
    batch = TableBatch("coup", 400, 2, seed=0)
    states, rows = SeatMemory(batch, agent.model.actor).inputs(np.arange(400)), batch.to_act == batch.to_act[first]
    hands = batch.game.observation.unpack(batch.observations)["hand"]
    alike = rows & (hands == hands[rows & (hands.max(axis=1) == 2)][0]).all(axis=1)
    assert len(np.unique(batch.secrets(np.flatnonzero(alike), batch.to_act[alike]), axis=0)) > 1
    assert np.ptp(states[alike], axis=0).max() < 1e-6 < np.ptp(states[rows], axis=0).max()


def test_training_through_time_gives_the_rollouts_states_and_reaches_the_cell():
    learner = new_learner(**KINDS["memory"], lone_games=0.2)
    before = weights_of(learner.model.actor.memory)
    updates(learner, 2)
    learner.collect_rollouts(Hooks())
    buffer, rng = learner.rollout.buffer, np.random.default_rng(0)
    fresh = np.flatnonzero(buffer.readings._whole().lengths)
    for rows in (np.arange(buffer.count), np.sort(rng.choice(fresh, 300))):
        stored = buffer.observations[rows]
        again = learner.rollout.inference.through_time(stored, rows)
        assert again.requires_grad and torch.allclose(again, stored, atol=1e-5)
    assert 0.05 < (~stored[:, -8:].any(dim=1)).float().mean() < 0.4
    assert all(not np.allclose(x, before[name]) for name, x in weights_of(learner.model.actor.memory).items())


def test_a_samples_gradient_reaches_the_events_before_its_seats_earlier_moves():
    learner = new_learner(memory="own", memory_size=256, network=LastEvents, lone_games=0)
    learner.start_iteration()
    learner.collect_rollouts(Hooks())
    buffer, cell = learner.rollout.buffer, learner.model.actor.memory
    rows = np.flatnonzero(buffer["owners"] == buffer["owners"][0])[:3]
    learner.rollout.inference.through_time(buffer.observations[rows], rows)[-1, -256:].sum().backward()
    assert cell.code.bias.grad.tolist() == [buffer.readings._whole().lengths[rows].sum()] * 2


@every_kind
def test_from_a_plain_network_it_starts_out_playing_like_it(kind):
    plain, table = load_agent("pretrained"), Table("coup", 3, 0)
    agent = untrained("coup", init="pretrained", net_arch=plain.shape.layers, **kind)
    table.play("tax")
    assert agent.state_at(table).any()
    assert agent.probabilities_at(table) == pytest.approx(plain.probabilities_at(table), abs=1e-6)


@pytest.mark.parametrize("beliefs", [True, "opponent"])
def test_the_rollouts_beliefs_follow_the_learner_or_else_its_opponent(beliefs):
    learner = new_learner(beliefs=beliefs, opponent="pretrained", n_envs=8, lone_games=0)
    updates(learner, 1)
    learner.start_iteration()
    rollout, rows, learners = learner.rollout, np.arange(8), NetworkAgent(learner.game, "learner", learner.model)
    rollout.begin(6)
    policies = [learners.policy, load_agent("pretrained").policy][:: 1 if beliefs is True else -1]
    trackers, play = [BeliefTracker(rollout.batch, each) for each in policies], rollout.batch.play
    rollout.batch.play = lambda *move: [*(each.see(*move) for each in trackers), play(*move)]
    for _ in range(6):
        rollout.step()
    found, (right, wrong) = rollout.inference.states(rows, rollout.batch.to_act), (x.inputs(rows) for x in trackers)
    assert np.abs(found - right).max() < 1e-4 < 0.1 < np.abs(found - wrong).max()


def test_init_keeps_the_state_unless_told_otherwise(shared_run):
    run, table = shared_run(**BOTH), Table("coup", 3, 0)
    table.play("tax")
    same, plain = untrained("coup", init=run), untrained("coup", init=run, beliefs=False, memory="none")
    assert same.probabilities_at(table) == pytest.approx(run.agent.probabilities_at(table), abs=1e-6)
    assert plain.state_size == 0
    assert plain.probabilities_at(table) == pytest.approx(run.agent.stateless().probabilities_at(table), abs=1e-6)
    assert plain.probabilities_at(table) != pytest.approx(same.probabilities_at(table), abs=1e-6)


@pytest.mark.slow
def test_it_resumes_exactly_with_exploiters_that_read(tmp_path):
    settings = BOTH | {"attackers": 3, "attacker_every": 2000, "attacker_steps": 1000, "steps": 8000}
    small_run(tmp_path / "whole", **settings)

    class Stop(BaseCallback):
        def _on_step(self):
            return self.num_timesteps < 6000

    assert not small_run(tmp_path / "parts", callback=Stop(), **settings).finished
    small_run(tmp_path / "parts", resume=True, **settings)
    assert same_weights(tmp_path / "whole", tmp_path / "parts")


@pytest.mark.filterwarnings("error::UserWarning")
def test_it_plays_wherever_a_network_does(shared_run, tmp_path):
    run, table = shared_run(**BOTH), Table("coup", 3, 0)
    assert bluff_envs.evaluate(run, against=run, players=3, games=6).results[0].games == 6
    assert small_run(tmp_path / "against", opponent=run, steps=1000).finished
    assert load_agent(f"{run.path}+search:8").sit()(table).action in np.flatnonzero(
        table.observe(table.to_act)["action_mask"]
    )
    assert bluff_envs.advise(table, table.to_act, run, worlds=8).moves
    env, seen = gymnasium.make("bluff_envs/Coup-v0", opponents=run), []
    for _ in range(2):
        _, info = env.reset(seed=0)
        seen.append(env.step(info["action_mask"].argmax())[0])
    assert np.array_equal(*seen)


@pytest.mark.filterwarnings("ignore:.*agent.sit")
def test_a_zip_and_a_callbacks_model_play_as_with_a_lone_observation(shared_run, tmp_path):
    run, batch = shared_run(**BOTH), TableBatch("coup", 20, seed=0)
    with pytest.warns(UserWarning, match="exported.zip plays as if"):
        bluff_envs.export(run, tmp_path / "exported.zip")
    lone = run.agent.probabilities_batch(batch.observations, batch.masks)

    class Save(BaseCallback):
        def _on_step(self):
            self.model.save(tmp_path / "callback.zip")
            self.model.set_parameters(tmp_path / "callback.zip")
            self.actions = self.model.predict(batch.observations, action_masks=batch.masks, deterministic=True)[0]
            return False

    small_run(tmp_path / "run", init=run, callback=(callback := Save()))
    assert np.array_equal(callback.actions, lone.argmax(axis=1))
    for name in ("exported.zip", "callback.zip"):
        assert MaskablePPO.load(tmp_path / name).observation_space == batch.game.observation_space()
        found = load_agent(tmp_path / name, "coup").probabilities_batch(batch.observations, batch.masks)
        assert found == pytest.approx(lone, abs=1e-5)


def test_a_users_cell_trains_and_loads_with_its_class(tmp_path):
    run = small_run(tmp_path / "run", memory="own", memory_size=8, network=LastEvents)
    with pytest.raises(BadInput, match="Give the class again"):
        load_agent(run.path)
    table = Table("coup", 3, 0)
    assert np.array_equal(load_agent(run.path, network=LastEvents).state_at(table), run.agent.state_at(table))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"memory": "lstm"}, "'gru' or 'own'"),
        ({"memory": "own"}, "needs the class"),
        ({"memory": "own", "network": torch.nn.Linear}, "Like torch.nn.GRUCell"),
        ({"network": LastEvents}, "memory: own"),
        ({"beliefs": "opponent"}, "exactly one opponent"),
        ({"beliefs": "opponent", "opponent": "honest"}, "honest has none"),
        ({"beliefs": "perhaps"}, "beliefs cannot be"),
        ({"beliefs": True, "game": "kuhn"}, "possible hands"),
    ],
)
def test_bad_settings_name_their_cause(settings, message, kuhn, tmp_path):
    with pytest.raises(BadInput, match=message):
        small_run(tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()
