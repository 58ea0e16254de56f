import dataclasses

import gymnasium
import numpy as np
import pytest
from enumeration import distance, posterior
from random_play import every_game, every_table, random_actions
from readers import reader

import bluff_envs
from bluff_envs import BadInput, Node, Table, TableBatch, View, load_agent
from bluff_envs.engine import Hands, rule
from bluff_envs.engine.playouts import Playouts, fresh_streams
from bluff_envs.engine.public_beliefs import Policy, PublicBeliefs
from bluff_envs.engine.retelling import Retelling
from bluff_envs.engine.table import copy_records, take_records
from bluff_envs.engine.view import table_and_seat

pytestmark = pytest.mark.filterwarnings("error")
ONLY = np.zeros(1, np.int64)


def followed(table, moves, policy, **settings):
    """The beliefs after these moves, which are played at the table too."""
    tables = Playouts(table.game, copy_records(table.records)).refresh()
    beliefs = PublicBeliefs(tables, **settings)
    for move in moves:
        action = np.array([table.move_id(move)])
        beliefs.update(ONLY, action, policy)
        tables.advance(ONLY, action)
        table.play(move)
    return beliefs


CLAIMS = ["tax", "pass", "steal player_1", "pass", "block ambassador"]
DUELS = {
    "claims": (CLAIMS, 1e-5),
    "a lost card": ([*CLAIMS, "challenge", "reveal duke"], 1e-5),
    "a proof": (["tax", "challenge", "reveal duke", "reveal contessa", "income", "tax"], 0.02),
}


@pytest.mark.parametrize(("moves", "tolerance"), DUELS.values(), ids=list(DUELS))
def test_in_a_duel_of_coup_they_are_what_enumeration_says(moves, tolerance):
    agent, setup = load_agent("pretrained"), {"start": 1, "hands": [["captain", "contessa"], None]}
    table = Table("coup", 2, 0, setup | {"hands": [["captain", "contessa"], ["duke", "assassin"]]})
    beliefs = followed(table, moves, agent.policy, slips=0.0, negligible=0.0)
    exact = posterior(Node("coup", 2, setup), table, 0, agent.probabilities, lambda x: tuple(x.snapshot()["hands"][1]))
    holds = [sum(p for hand, p in exact.items() if card in hand) for card in table.game.cards]
    inputs = beliefs.inputs_of(ONLY, ONLY, table.observe(0)["observation"][None])
    assert table.game.hands.inputs.unpack(inputs[0])["holds"][1] == pytest.approx(holds, abs=tolerance)


def test_with_two_rivals_who_want_the_same_cards_they_deal_what_enumeration_says():
    agent, lost = load_agent("champion-v1"), [[], ["captain"], ["captain"]]
    setup = {"start": 1, "hands": [["duke", "duke"], None, None], "lost": lost}
    table = Table("coup", 3, 0, setup)
    beliefs = followed(table, ["tax", "pass", "pass", "tax"], agent.policy, slips=0.0, negligible=0.0)

    def hands(table):
        return str(table.snapshot()["hands"])

    def dealt(likelihoods):
        states = take_records(table.records, np.zeros(3000, np.int64))
        fresh_streams(states, np.random.default_rng(0))
        PublicBeliefs(Playouts(table.game, states)).begin_with(likelihoods).deal()
        return [Table.from_record(table.game, states[row : row + 1], 0, []) for row in range(len(states))]

    exact = posterior(Node("coup", 3, setup), table, 0, agent.probabilities, hands)
    assert distance(dealt(beliefs.likelihoods(ONLY)), hands, exact) < 0.045 < 0.2 < distance(dealt(1.0), hands, exact)


@every_game
def test_tables_with_the_same_public_events_may_share_one_update(game):
    policy, rng, rows = reader(game).policy, np.random.default_rng(0), np.arange(64)
    table = Table(game, 4, 0)
    states = take_records(table.records, np.zeros(64, np.int64))
    fresh_streams(states, rng)
    table.game.kernels.resample(states, table.to_act)
    tables = Playouts(table.game, states).refresh()
    apart, shared = PublicBeliefs(tables), PublicBeliefs(tables).begin_with(1.0)
    for _ in range(8):
        rows = rows[tables.to_act[rows] >= 0]
        actions = random_actions(table.game, tables.masks[rows], rng)
        apart.update(rows, actions, policy)
        shared.update_alike(rows, actions, policy)
        tables.advance(rows, actions)
        assert shared.likelihoods(rows) == pytest.approx(apart.likelihoods(rows), abs=1e-3)


@every_game
def test_they_foretell_better_than_counting_cards(game):
    agent, batch, rows = load_agent("pretrained", game, 0), TableBatch(game, 200, 4, seed=0), np.arange(200)
    beliefs, errors = PublicBeliefs(batch), []
    for _ in range(100):
        secrets, seen = (
            batch.game.secrets.unpack(batch.secrets(rows, batch.to_act)),
            batch.game.fields(batch.observations),
        )
        name, true = ("claim_true", secrets["claim_true"] > 0) if game == "coup" else ("stands", secrets["room"] >= 0)
        both = np.array([beliefs.inputs(rows), PublicBeliefs(batch).begin_with(1.0).inputs(rows)])
        errors.append((batch.game.hands.inputs.unpack(both)[name] + 0.5 - true)[:, seen["phase"][:, 1] > 0])
        actions = agent.act_batch(batch.observations, batch.masks)
        beliefs.update(rows, actions, agent.policy)
        batch.step(actions)
    read, counted = (np.hstack(errors) ** 2).mean(axis=1)
    assert read < {"coup": 0.7, "coyote": 0.95}[game] * counted


@every_table
def test_hidden_cards_change_nothing(game, options):
    """Before each move, a twin of each table has every hidden card dealt anew, and every private event changed."""
    policy, rng = reader(game, history=3).policy, np.random.default_rng(0)
    batch, rows = TableBatch(game, 8, seed=1, **options), np.arange(8)
    beliefs, changed = PublicBeliefs(batch), 0
    for _ in range(60):
        twins = Playouts(batch.game, copy_records(batch.states))
        for seat in range(options["num_players"]):
            batch.game.kernels.resample(twins.states, seat)
        ring = twins.states["ring"]
        ring[..., 3][ring[..., 6] != 0b111111] = 0
        changed += (twins.refresh().observations != batch.observations).any()
        paired = PublicBeliefs(twins).begin_with(beliefs.likelihoods(rows))
        actions = random_actions(batch.game, batch.masks, rng)
        for each in (beliefs, paired):
            each.update(rows, actions, policy)
        assert np.array_equal(beliefs.likelihoods(rows), paired.likelihoods(rows))
        batch.step(actions)
    assert changed > 30
    assert beliefs.likelihoods(rows).std() > 0


@every_table
def test_one_seats_view_gives_the_same_inputs_as_following_the_batch(game, options):
    agent, rng = reader(game, history=3), np.random.default_rng(0)
    batch = TableBatch(game, 1, seed=2, history=3, keep_events=True, **options)
    beliefs, retellings = PublicBeliefs(batch), [Retelling(batch.game, agent.policy) for _ in range(6)]
    for _ in range(50):
        table, seat = table_and_seat(View(batch.table(0), int(batch.to_act[0])), None)
        inputs = agent.inputs_at(table, retellings[seat])[0]
        assert inputs[:, -beliefs.size :] == pytest.approx(beliefs.inputs(ONLY), abs=1e-4)
        actions = random_actions(batch.game, batch.masks, rng)
        beliefs.update(ONLY, actions, agent.policy)
        batch.step(actions)


@every_game
def test_an_opponent_in_a_vector_env_follows_the_users_moves_and_plays_as_through_sit(game):
    agent, endings = reader(game), []
    agent.deterministic = True
    envs = gymnasium.make_vec(f"bluff_envs/{game.capitalize()}-v0", 2, opponents=agent, render_mode="ansi", seat=0)
    _, info = envs.reset(seed=1)
    for _ in range(12):
        table, actions = envs.unwrapped.table(0), info["action_mask"].argmax(axis=1)
        _, _, terminated, _, info = envs.step(actions)
        if table.to_act != 0 or terminated[0]:
            break
        table.play(int(actions[0]))
        while table.to_act != 0:
            table.play(agent.sit()(table).action)
        assert table.events() == envs.unwrapped.table(0).events()
        endings.append(table.event_count)
    assert len(endings) >= 3


def test_with_zero_weights_it_plays_as_the_plain_network_and_otherwise_not():
    wins = [
        bluff_envs.evaluate(agent, against="honest", players=3, games=150).results[0].wins
        for agent in ("pretrained", reader("coup", 0.0), reader("coup", 3.0))
    ]
    assert wins[0] == wins[1] != wins[2]


def test_a_lone_observation_counts_as_no_earlier_move_and_warns_once():
    agent, table = reader("coup"), Table("coup", 3, 0, {"start": 0})
    with pytest.warns(UserWarning, match=r"agent.sit\(\)") as warned:
        lone = agent.probabilities(table.observe(0))
    assert [each.filename for each in warned] == [__file__]
    with pytest.raises(BadInput, match="needs a Table"):
        agent.probabilities_at(table.observe(0))
    assert lone == pytest.approx(load_agent("pretrained").probabilities(table.observe(0)), abs=1e-6)
    table.play("tax")
    assert agent.probabilities(table.observe(1)) != pytest.approx(agent.probabilities_at(table))


def test_a_table_without_its_past_is_played_with_a_warning():
    batch = TableBatch("coup", 1)
    with pytest.warns(UserWarning, match="keep_events=True"):
        assert batch.masks[0, reader("coup").sit()(batch.table(0)).action]


def test_a_reader_weighs_moves_by_its_model_of_the_others():
    agent, table = reader("coup"), Table("coup", 2, 0, {"start": 0})
    table.play("tax")
    own, agent.others = agent.inputs_at(table)[0], load_agent("champion")
    expected = followed(Table("coup", 2, 0, {"start": 0}), ["tax"], agent.others.policy).inputs(ONLY)
    assert agent.inputs_at(table)[0][:, -expected.size :] == pytest.approx(expected)
    assert own[:, -expected.size :] != pytest.approx(expected)


@rule
def give_a_card(s, seat, hand):
    s.cards[seat] = hand
    return True


def test_a_users_game_needs_one_rule(kuhn):
    game = bluff_envs.get_game("kuhn")
    with pytest.raises(BadInput, match="possible hands"):
        PublicBeliefs(TableBatch(game, 1))
    game = dataclasses.replace(game, name="kuhn_with_hands", hands=Hands(3, give_a_card))
    bets = np.log(np.array([[0.8, 0.2], [1, 1e-9], [0.4, 0.6]], np.float32))
    beliefs = followed(Table(game, seed=0), ["bet"], Policy(lambda inputs, masks: inputs[:, :3] @ bets), slips=0.0)
    assert beliefs.inputs(ONLY)[0, 3:6] + 1 == pytest.approx([0.75, 0, 2.25], abs=1e-5)
