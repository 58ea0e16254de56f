"""Users' own agents."""

import random
import sys
import threading

import numpy as np
import pytest

from bluff_envs import BadInput, IllegalMove, Table, TableBatch, load_agent
from bluff_envs.agents.custom import TRIES
from bluff_envs.agents.seating import Seating, batch_needs

SOURCE = """
class First:
    def act(self, observation):
        return observation["action_mask"].argmax()

class Chooser:
    def choose(self, view):
        return view.legal_moves()[0]

def make():
    return First()

def needs(argument):
    return First()

instance = First()
number = 3
"""


class First:
    def act(self, observation):
        return observation["action_mask"].argmax()


class Replies:
    def __init__(self, reply):
        self.reply = reply

    def act(self, observation):
        return self.reply


class Counting:
    """Notes how many decisions this instance has made, and for which seats."""

    def __init__(self):
        self.seats = []

    def choose(self, view):
        self.seats.append(view.seat)
        view.note = f"{len(self.seats)} for {set(self.seats)}"
        return view.legal_moves()[0]


@pytest.fixture
def table():
    return Table("coup", 3, 0, {"start": 0})


@pytest.fixture
def folder(tmp_path, monkeypatch):
    folder = tmp_path / "my agents"
    folder.mkdir()
    (folder / "own_agents.py").write_text(SOURCE, encoding="utf-8")
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield folder
    sys.modules.pop("own_agents", None)


@pytest.mark.parametrize("own", [First, First(), lambda: First()])
def test_act_serves_one_observation_a_batch_and_a_table(own, table):
    agent, batch = load_agent(own, game="coup"), TableBatch("coup", 3, seed=0)
    batch.step([0, 1, 2])
    assert agent.act(table.observe(0)) == agent.sit()(table).action == 0
    assert agent.act_batch(batch.observations, batch.masks).tolist() == batch.masks.argmax(axis=1).tolist()


def test_act_batch_is_called_once_and_cannot_damage_the_batch():
    shapes = []

    class Batched(First):
        def act_batch(self, observations, masks):
            shapes.append(masks.shape)
            observations[:] = masks[:] = 0
            return [2] * len(masks)

    batch = TableBatch("coup", 5, seed=0)
    before = batch.observations.copy()
    assert load_agent(Batched).decide_rows(batch.observations, batch.masks).tolist() == [2] * 5
    assert shapes == [batch.masks.shape]
    assert np.array_equal(batch.observations, before) and batch.masks.any()


def test_an_agent_gets_the_seed_and_the_history_that_it_asks_for(table):
    class Remembering:
        history = 3

        def seed(self, seed):
            self.seeded = seed

        def act(self, observation):
            seen.append((self.seeded, len(observation["observation"])))
            return 0

    seen = []
    agent = load_agent(Remembering(), seed=7)
    agent.act(table.observe(0, history=9))
    assert seen == [(7, table.game.observation_size(3))]
    with pytest.raises(BadInput, match="history=3"):
        agent.act(table.observe(0))


@pytest.mark.parametrize("reply", [19, -1, 36, 2**70, 0.0, True, None, "income", [0, 0]])
def test_an_illegal_action_is_refused_in_the_agents_name(reply, table):
    with pytest.raises(IllegalMove, match="Replies"):
        load_agent(Replies(reply)).act(table.observe(0))


@pytest.mark.parametrize("own", [Counting, Counting(), lambda: Counting()])
def test_choose_gets_a_new_instance_at_each_sitting(own, table):
    agent = load_agent(own)
    first, second = agent.sit(), agent.sit()
    assert [player(table).note for player in (first, first, second)] == ["1 for {0}", "2 for {0}", "1 for {0}"]
    with pytest.raises(BadInput, match="choose"):
        agent.act(table.observe(0))


def test_an_illegal_choice_is_asked_again_with_the_reason(table):
    errors = []

    class Learner:
        def choose(self, view):
            errors.append(view.error)
            return "Steal  Player_2" if view.error else "fly"

    decision = load_agent(Learner).sit()(table)
    assert (table.move_name(decision.action), decision.replaced) == ("steal player_2", False)
    assert errors[0] is None and "Legal moves: income" in errors[1]


@pytest.mark.parametrize("reply", ["fly", None, 19, 1.0])
def test_a_stubborn_chooser_is_given_a_legal_move(reply, table):
    asked = []

    class Stubborn:
        def choose(self, view):
            asked.append(view.seat)
            return reply

    before, decision = table.snapshot(), load_agent(Stubborn, seed=1).sit()(table)
    assert decision.replaced and len(asked) == TRIES and table.snapshot() == before
    assert table.move_name(decision.action) in table.legal_moves()


def test_a_views_seed_follows_the_agents(table):
    class Seeded:
        def choose(self, view):
            view.note = view.seed
            return "income"

    first, again, other = (load_agent(Seeded, seed=seed).sit()(table).note for seed in (1, 1, 2))
    assert first == again != other


def test_an_instance_that_cannot_be_copied_says_what_to_give():
    own = Counting()
    own.lock = threading.Lock()
    with pytest.raises(BadInput, match="Give its class"):
        load_agent(own).sit()


@pytest.mark.parametrize("source", ["own_agents", "own_agents.py", "{folder}/own_agents.py"])
@pytest.mark.parametrize("name", ["First", "Chooser", "make", "instance"])
def test_code_is_loaded_by_name(folder, table, source, name):
    assert load_agent(f"{source.format(folder=folder)}:{name}").sit()(table).action == 0


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("own_agents.py:Frist", "Did you mean 'First'"),
        ("own_agents.py:number", "not an agent"),
        ("own_agents.py:needs", "without arguments"),
        ("own_agents.py", "own_agents.py:First or own_agents.py:Chooser$"),
        ("own_agents", "Did you mean own_agents.py:First"),
        ("broken.py", "broken.py:Name$"),
        ("mine", "Did you mean mine.zip"),
        ("missing.py:First", "no file"),
        ("missing_module:First", "Cannot import missing_module"),
        ("broken.py:First", "SyntaxError"),
    ],
)
def test_bad_names_give_the_reason(folder, name, reason):
    (folder / "mine.zip").touch()
    (folder / "broken.py").write_text("def (", encoding="utf-8")
    with pytest.raises(BadInput, match=reason):
        load_agent(name)


def test_an_agent_of_another_game_is_refused_however_it_arrives(table):
    agent = load_agent(First, game="coyote")
    for use in (
        lambda: load_agent(agent, game="coup"),
        lambda: load_agent(lambda: agent, game="coup"),
        lambda: agent.sit()(table),
        lambda: Seating(TableBatch("coup", 1), [agent]),
    ):
        with pytest.raises(BadInput, match="coyote"):
            use()


def test_seating_gives_a_chooser_one_instance_a_seat_a_game():
    agents = [load_agent(First), load_agent(Counting)]
    batch, rows, who = TableBatch("coup", 3, 3, seed=0, **batch_needs(agents)), np.arange(3), [0, 1, 1, 0, 0, 0]
    seating, decisions, games = Seating(batch, agents), np.zeros((3, 3), int), 0
    seating.seat(rows, who)
    while games < 6:
        actions = seating.decide(rows)
        decisions[rows, batch.to_act] += 1
        assert actions.tolist() == batch.masks.argmax(axis=1).tolist()
        assert {row: decision.note for row, decision in seating.remarks.items()} == {
            row: f"{decisions[row, seat]} for {{{seat}}}" for row, seat in enumerate(batch.to_act) if seat != 0
        }
        ended = np.flatnonzero(batch.step(actions)[1])
        seating.seat(ended, who)
        decisions[ended] = 0
        games += len(ended)


@pytest.mark.parametrize("in_place", [False, True])
def test_agents_made_from_one_object_have_their_own_streams_and_share_its_model(table, in_place):
    class Drawing:
        def __init__(self):
            self.rng, self.model = random.Random(0), []
            self.act = self.draw

        def seed(self, seed):
            if in_place:
                self.rng.seed(seed)
            else:
                self.rng = random.Random(seed)

        def draw(self, observation):
            self.model.append(self.rng.random())
            return 0

    own = Drawing()
    first = load_agent(own, seed=1)
    for agent in [first, load_agent(own, seed=1), first.with_seed(1)] * 2:
        agent.act(table.observe(0))
    expected = random.Random(1)
    assert own.model == [expected.random()] * 3 + [expected.random()] * 3
    assert own.rng.getstate() == random.Random(0).getstate()


@pytest.mark.parametrize("method", ["choose", "act", "act_batch", "seed"])
def test_a_method_without_its_argument_is_refused_at_once(method):
    own = type("Own", (First,), {method: lambda self: 0})
    for given in (own, own(), lambda: own()):
        with pytest.raises(BadInput, match=rf"Define it as def {method}\(self, "):
            load_agent(given)


@pytest.mark.parametrize("choose", [staticmethod(lambda view: "income"), classmethod(lambda cls, view: "income")])
def test_choose_need_not_take_self(choose, table):
    assert load_agent(type("Own", (), {"choose": choose})).sit()(table).action == 0


def test_a_refused_reply_takes_its_note_with_it(table):
    class Retrying:
        def choose(self, view):
            if view.error:
                return "income"
            view.note = "I can fly"
            return "fly"

    assert load_agent(Retrying).sit()(table) == (0, None, False, None, ())
