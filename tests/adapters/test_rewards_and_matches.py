"""Extra rewards and matches mean the same in every form, and in training."""

import pickle

import gymnasium
import numpy as np
import pytest
from small_runs import new_learner, small_run
from stable_baselines3.common.callbacks import BaseCallback

import bluff_envs
from bluff_envs import BadInput, Table, TableBatch, View, coup_v0
from bluff_envs.agents.network import NetworkAgent
from bluff_envs.ppo.learner import Hooks

PRICES = {"bluff": -0.125, "caught": -0.25, "income": 0.5, "claim": 1 / 64}


def owed(events, seat):
    """What PRICES come to, worked out from the events in words."""
    own = [event for event in events if event.seat == seat]
    marks = sum(PRICES["bluff"] * event.bluff + PRICES["claim"] for event in own if event.bluff is not None)
    return marks + sum(PRICES.get(event.kind, 0) for event in own)


def payout(events, seat, players):
    return sum(1 if event.seat == seat else -1 / (players - 1) for event in events if event.kind == "win")


def as_function(moves):
    events, paid = moves.events, np.zeros((len(moves.seats), 6))
    amounts = sum(PRICES[kind] * (events["kind"] == kind) for kind in ("caught", "income"))
    np.add.at(paid, (events["move"], events["seat"]), amounts + PRICES["bluff"] * events["bluff"])
    return paid


EXTRAS = [{"event_rewards": PRICES}, {"event_rewards": {"claim": PRICES["claim"]}, "reward_fn": as_function}]
each_way = pytest.mark.parametrize("extras", EXTRAS, ids=["named", "function"])
each_length = pytest.mark.parametrize("match", [1, 3])


def whole(table):
    return [*table.earlier_events(), *table.events()]


def any_legal(masks, rng):
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=-1)


@each_way
@each_length
def test_pettingzoo_pays_every_seat(extras, match):
    rng, turns, together = np.random.default_rng(0), coup_v0.env, coup_v0.parallel_env
    turns, together = (make(num_players=3, match=match, **extras) for make in (turns, together))
    turns.reset(seed=1), together.reset(seed=1)
    got, in_parallel = np.zeros(3), np.zeros(3)
    for agent in turns.agent_iter():
        seen, reward, over, _, _ = turns.last()
        got[int(agent[-1])] += reward
        turns.step(action := None if over else int(any_legal(seen["action_mask"], rng)))
        if not over:
            in_parallel += list(together.step({agent: action})[1].values())
    events = whole(turns.table)
    assert sum(event.kind == "win" for event in events) == match and not together.agents
    assert got == pytest.approx([owed(events, seat) + payout(events, seat, 3) for seat in range(3)])
    assert in_parallel == pytest.approx(got)


def expected_return(table, seat):
    earlier = table.earlier_events()
    assert table.game_number == table.match == 1 + sum(event.kind == "win" for event in earlier)
    return owed(whole(table), seat) + payout(earlier, seat, 3) + table.payouts[seat]


@each_way
@each_length
def test_gymnasium_pays_the_learner(extras, match):
    env, rng = gymnasium.make("bluff_envs/Coup-v0", num_players=3, match=match, **extras), np.random.default_rng(0)
    for seed in range(8):
        (_, info), over, got = env.reset(seed=None if seed else 0), False, 0
        assert info.get("game_number", 1) == 1
        while not over:
            _, reward, over, _, info = env.step(any_legal(info["action_mask"], rng))
            got += reward
        assert got == pytest.approx(expected_return(env.table, env.seat))


@each_way
@each_length
def test_a_vector_environment_pays_each_learner(extras, match):
    envs = gymnasium.make_vec("bluff_envs/Coup-v0", 8, num_players=3, match=match, render_mode="ansi", **extras)
    (_, infos), rng, got, episodes = envs.reset(seed=0), np.random.default_rng(0), np.zeros(8), 0
    for _ in range(80):
        _, rewards, over, _, infos = envs.step(any_legal(infos["action_mask"], rng))
        got += rewards
        for row in over.nonzero()[0].tolist():
            assert got[row] == pytest.approx(expected_return(envs.table(row), int(infos["seat"][row])))
            got[row], episodes = 0, episodes + 1
    assert episodes > 8


@each_way
@each_length
def test_the_samples_of_training_get_them_and_end_with_the_match(extras, match):
    learner = new_learner(players=3, n_envs=1, n_steps=400, batch_size=64, past=0, bots={}, match=match, **extras)
    learner.start_iteration()
    batch, buffer = learner.rollout.batch, learner.rollout.buffer
    table = batch.table(0)
    learner.collect_rollouts(Hooks())
    actions, owners, rewards, final = (buffer[name] for name in ("actions", "owners", "rewards", "final"))
    for count, action in enumerate(actions.tolist(), 1):  # noqa: B007
        table.play(action)
        if table.to_act is None:
            if table.ends_match:
                break
            table.restart()
    for seat in range(3):
        own = owners[:count] == seat
        assert rewards[:count][own].sum() == pytest.approx(expected_return(table, seat), abs=1e-5)
        assert final[:count][own].nonzero()[0].tolist() == [own.sum() - 1]


def test_an_episodes_last_info_has_its_last_game():
    envs, rng, over = (
        bluff_envs.adapters.SB3VecEnv("coup", 1, num_players=2, match=3, seed=0),
        np.random.default_rng(0),
        [0],
    )
    envs.reset()
    while not over[0]:
        _, _, over, infos = envs.step(any_legal(envs.action_masks(), rng))
    assert (infos[0]["game_number"], envs.reset_infos[0]["game_number"]) == (3, 1)


def test_a_reward_function_sees_the_move_and_the_hidden_cards():
    def lying_about_a_duke(moves):
        assert moves.secrets["hands"][0, 1].tolist() == [2, 0, 0, 0, 0] or moves.seats[0] == 1
        return -1.0 * (moves.actions == moves.game.move_names.index("tax")) * (moves.fields["hand"][:, 0] == 0)

    env = coup_v0.env(num_players=2, reward_fn=lying_about_a_duke)
    env.reset(options={"setup": {"start": 0, "hands": [["captain", "captain"], ["duke", "duke"]]}})
    paid = []
    for move in ("tax", "pass", "tax"):
        env.step(env.table.move_id(move))
        paid.append(list(env.rewards.values()))
    assert paid == [[-1, 0], [0, 0], [0, 0]]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"event_rewards": {"bluf": 1}}, "Did you mean 'bluff'"),
        ({"event_rewards": {"bluff": float("nan")}}, "event_rewards.bluff"),
        ({"reward_fn": lambda: 0}, "reward_fn must be a function of the moves"),
        ({"reward_fn": lambda moves: [1, 2, 3]}, "it returned"),
        ({"reward_fn": lambda moves: moves.seats * np.nan}, "finite"),
        ({"match": 0}, "match"),
    ],
)
def test_bad_settings_are_refused(settings, cause, tmp_path):
    with pytest.raises(BadInput, match=cause):
        small_run(tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()
    with pytest.raises(BadInput, match=cause):
        env = gymnasium.make("bluff_envs/Coup-v0", **settings)
        env.step(env.reset(seed=0)[1]["action_mask"].argmax())


def test_a_config_cannot_name_a_reward_function():
    with pytest.raises(BadInput, match="--set reward_fn="):
        bluff_envs.train({"reward_fn": "os:system"})


@pytest.mark.parametrize("in_place", [True, False])
def test_a_callback_that_edits_the_rewards_is_refused(in_place, tmp_path):
    class Edits(BaseCallback):
        def _on_step(self):
            if in_place:
                self.locals["rewards"][:] += 1
            else:
                self.locals["rewards"] = self.locals["rewards"] + 1
            return True

    with pytest.raises(BadInput, match="event_rewards"):
        small_run(tmp_path / "run", callback=Edits())


def test_a_critic_of_other_rewards_does_not_serve_search(shared_run):
    assert shared_run().agent.has_critic
    model = shared_run().agent.model
    for config in ({"event_rewards": {"bluff": -1}}, {"reward_fn": "a:b"}, {"match": 2}):
        assert not NetworkAgent(model_game := bluff_envs.get_game("coup"), "a", model, 0, {"config": config}).has_critic
    assert NetworkAgent(model_game, "a", model, 0, {"config": {"event_rewards": {"bluff": 0}}}).has_critic


def to_the_end(table, seed=0):
    player = bluff_envs.load_agent("random", table.game, seed).sit()
    while table.to_act is not None:
        table.play(player(table).action)
    return table


def test_a_seat_recalls_the_earlier_games_as_it_saw_them():
    table = to_the_end(Table("coup", 2, seed=0, match=2, history=16))
    seen, winner = table.events(0), table.winner
    table.restart()
    view = View(table, 0)
    assert (view.game_number, view.match, view.earlier_events()) == (2, 2, seen) and seen != table.earlier_events()
    assert f"Game 2 of a match of 2. Winners so far: player_{winner}." in view.describe()
    history = table.observe(0)["observation"][table.game.observation.size :].reshape(16, -1)
    assert table.game.event_kinds[history[-5].argmax()].name == "win"
    for twin in (table.resample(0, 1), pickle.loads(pickle.dumps(table))):
        assert np.array_equal(twin.observe(0)["observation"], table.observe(0)["observation"])
    assert table.resample(0, 1).earlier_events() == seen

    to_the_end(table).restart()
    assert (table.game_number, table.earlier_events()) == (1, [])
    table.restart()
    assert table.game_number == 1, "a game that is dropped ends its match"


def test_a_memory_lasts_through_a_match_at_a_table_and_in_a_batch():
    learner, rng, rows = new_learner(memory="gru"), np.random.default_rng(0), np.arange(2)
    agent = NetworkAgent(learner.game, "remembers", learner.model.frozen(learner.average), 0)
    batch = TableBatch("coup", 2, 4, seed=0, match=3, keep_events=True)
    (tracker,), places = agent.trackers(batch), set()
    for step in range(260):
        if step % 7 == 0:
            table = batch.table(0)
            assert tracker.inputs(rows[:1])[0] == pytest.approx(agent.state_at(table), abs=1e-4)
            places.add((table.game_number, bool(table.earlier_events())))
        tracker.see(rows, actions := any_legal(batch.masks, rng))
        batch.step(actions)
    assert places == {(1, False), (2, True), (3, True)}


class Keeps:
    endings = []  # noqa: RUF012

    def __init__(self):
        self.told = []

    def choose(self, view):
        return view.legal_moves()[0]

    def game_over(self, view):
        self.told.append(view.game_number)
        self.endings.append((*self.told, view.snapshot()["winner"] is not None))


class Remembers:
    has_memory = True

    def act_batch(self, observations, masks, context):
        return masks.argmax(axis=1)

    def game_over(self, view, memory):
        memory.setdefault("told", []).append(view.game_number)
        Keeps.endings.append((*memory["told"], view.snapshot()["winner"] is not None))


@pytest.mark.parametrize("own", [Keeps, Remembers])
def test_a_users_agent_is_kept_for_the_match_and_told_each_ending(own):
    one_match, Keeps.endings = [(1, True), (1, 2, True), (1, 2, 3, True)], []
    bluff_envs.evaluate(own, against="honest", players=2, games=6, match=3)
    assert sorted(Keeps.endings) == sorted(one_match * 2)

    Keeps.endings = []
    env = gymnasium.make("bluff_envs/Coup-v0", opponents=[own], match=3)
    (_, info), over = env.reset(seed=0), False
    while not over:
        _, _, over, _, info = env.step(info["action_mask"].argmax())
    assert Keeps.endings == one_match
