"""Liar's Dice and Skull over random games: their invariants, their secrets, their beliefs and their bots."""

import json
from collections import Counter

import numpy as np
import pytest
from enumeration import distance, posterior
from games.test_secrecy import differences
from scipy.stats import chisquare
from small_runs import small_run

import bluff_envs
from bluff_envs import BadInput, Node, Table, load_agent
from bluff_envs.engine.events import MOST_EVENTS_A_MOVE
from bluff_envs.training.request import Request
from bluff_envs.viewing import draw
from bluff_envs.viewing.board import board_of, recent_lines
from bluff_envs.viewing.looks import Onlooker

TABLES = [
    *(("liars_dice", {"num_players": n, "variant": kind}) for n in (2, 3, 6) for kind in ("base", "perudo")),
    ("liars_dice", {"num_players": 4, "dice": 2, "faces": 2, "variant": "perudo"}),
    *(("skull", {"num_players": n}) for n in (2, 4, 6)),
]
every_table = pytest.mark.parametrize(("game", "options"), TABLES, ids=str)
both = pytest.mark.parametrize("game", ["liars_dice", "skull"])


def positions(game, options, seed):
    """Bots make deep rounds, and random moves odd ones."""
    table, rng = Table(game, seed=seed, **options), np.random.default_rng(seed)
    players = [load_agent(name, game, seed).sit() for name in ("bluffer", "random")]
    yield table
    while table.to_act is not None:
        table.play(players[int(rng.random() < 0.25)](table).action)
        yield table


def check_dice(position, events, table):
    lost = Counter(event.seat for event in events if event.kind == "lose")
    assert position["dice"] == [table.options.get("dice", 5) - lost[seat] for seat in range(table.num_players)]
    assert position["shown"] or [len(roll) for roll in position["rolls"]] == position["dice"]
    assert position["alive"] == [count > 0 for count in position["dice"]]
    this_round = events[max(at for at, event in enumerate(events) if event.kind == "round") :]
    bids = [[event.number - 1, event.card - 1] for event in this_round if event.kind == "bid"]
    assert np.argwhere(table.game.fields(table.observe(0))["bids"]).tolist() == sorted(bids), "no bid is forgotten"
    if bids:
        found = sum(die in (bids[-1][1] + 1, position["wild"]) for roll in position["rolls"] for die in roll)
        assert next(event.bluff for event in this_round[::-1] if event.kind == "bid") == (found <= bids[-1][0])


def check_discs(position, events, table):
    for seat, (discs, stack) in enumerate(zip(position["discs"], position["stacks"], strict=True)):
        own = [event for event in events if event.seat == seat]
        lost = Counter(event.card for event in own if event.kind == "discard")
        assert Counter(discs) + lost == {"flower": 3, "skull": 1} and Counter(stack) <= Counter(discs)
        assert position["alive"][seat] == bool(discs) and position["flipped"][seat] <= len(stack)
        assert position["points"][seat] == sum(event.kind == "score" for event in own)
        fields = table.game.fields(table.observe(seat))
        assert fields["skull_at"][: len(stack)].tolist() == [card == "skull" for card in stack], "no disc is forgotten"
        assert fields["skull_odds"][0] not in (0, 1) or not discs or fields["skull_odds"][0] == ("skull" in discs)
    this_round = events[max(at for at, event in enumerate(events) if event.kind == "round") :]
    bids = [event.number - 1 for event in this_round if event.kind == "bid" and table.to_act is not None]
    assert fields["bidders"].nonzero()[0].tolist() == bids, "no bid is forgotten"


@every_table
def test_random_games_keep_the_invariants(game, options):
    told, check = 0, check_dice if game == "liars_dice" else check_discs
    for table in positions(game, options, seed=options["num_players"]):
        position, events, seen = table.snapshot(), table.events(), table.observe(table.to_act or 0)
        check(position, events, table)
        assert len(events) - told <= MOST_EVENTS_A_MOVE and json.loads(json.dumps(position)) == position
        assert table.game.observation_space().contains(seen["observation"])
        assert [table.move_id(move) for move in table.legal_moves()] == seen["action_mask"].nonzero()[0].tolist()
        assert table.to_act is None or (table.alive[table.to_act] and table.legal_moves())
        told = len(events)
    assert sorted(table.rewards) == [-1 / (table.num_players - 1)] * (table.num_players - 1) + [1]
    assert "None" not in table.describe(0) + table.describe() and draw(table, 0).any()


@every_table
def test_other_hidden_hands_look_the_same(game, options):
    changed = 0
    for count, table in enumerate(positions(game, options, seed=1)):
        if count % 9 == 2 and count < 70:
            twin = table.resample(seat := count % table.num_players, seed=count)
            assert differences(table, twin, seat) == set()
            changed += twin.snapshot() != table.snapshot()
    assert changed


def test_dice_and_lost_discs_are_drawn_fairly():
    table = Table("liars_dice", 2, 0, {"rolls": [[1], [1, 1]]}, faces=3)
    rolls = Counter(tuple(table.resample(0, seed).snapshot()["rolls"][1]) for seed in range(900))
    assert chisquare([rolls[each] for each in sorted(rolls)], [100, 200, 200, 100, 200, 100]).pvalue > 1e-3
    node = Node("skull", 2, {"start": 0})
    for move in ("place flower", "place skull", "bid 2", "flip player_1"):
        node = node.child(move)
    kept = {x.chance: node.child(x.id).table().snapshot()["discs"][0] for x in node.outcomes()}
    assert kept == {0.25: ["flower"] * 3, 0.75: ["flower", "flower", "skull"]}


@pytest.mark.parametrize(
    ("game", "keywords", "cause"),
    [
        ("liars_dice", {"one_round": True, "num_players": 3}, "one_round is for two players"),
        ("liars_dice", {"setup": {"palifico": True}}, "only the variant perudo"),
        ("liars_dice", {"dice": 6}, "dice must be a whole number from 1 to 5"),
        ("liars_dice", {"num_players": 2, "faces": 3, "setup": {"rolls": [[4], [1]]}}, "card in setup rolls: 4"),
        ("liars_dice", {"num_players": 2, "setup": {"rolls": [[1] * 6, [1]]}}, "0 to 5 entries"),
        ("liars_dice", {"num_players": 2, "setup": {"rolls": [[], [1]]}}, "fewer than two living"),
        ("skull", {"num_players": 2, "setup": {"discs": [["skull"] * 2, None]}}, "three flowers and a skull"),
        ("skull", {"num_players": 2, "setup": {"discs": [["flower"] * 4, None]}}, "three flowers and a skull"),
        ("skull", {"num_players": 2, "setup": {"points": [2, 0]}}, "points must be a whole number from 0 to 1"),
        ("skull", {"num_players": 3, "setup": {"discs": [[], None, None], "start": 0}}, "which is out"),
    ],
)
def test_what_cannot_be_is_refused(game, keywords, cause):
    with pytest.raises(BadInput, match=cause):
        Table(game, **keywords)


def test_one_round_is_for_two_wherever_no_size_is_given():
    options = {"dice": 1, "one_round": True}
    assert (
        Table("liars_dice", **options).num_players == bluff_envs.TableBatch("liars_dice", 1, **options).num_players == 2
    )
    report = bluff_envs.evaluate("random", game="liars_dice", against="random", options=options, games=2)
    assert {row.players for row in report.results} == {2}
    assert Request.of(None, [], {"game": "liars_dice", "options": options}).resolve().players == [2]


def test_a_challenge_shows_each_seats_dice_on_one_line():
    table = Table("liars_dice", 2, 0, {"start": 0, "rolls": [[2, 2, 5], ["hidden"] * 2]})
    assert table.snapshot()["dice"] == [3, 2]
    table.play("bid 1x2")
    table.play("challenge")
    assert "player_0 had 2x2, 1x5." in [line.text for line in recent_lines(table, board_of(table, 1))]


@both
def test_the_expert_clearly_beats_the_other_bots(game):
    report = bluff_envs.evaluate(
        "expert", game=game, against=["honest", "bluffer", "skeptic"], players=4, games=400, variant="base"
    )
    assert all(row.low > row.par + 0.03 for row in report.results)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "setup", "moves", "key"),
    [
        ("liars_dice", {"start": 1, "rolls": [[3], None]}, ["bid 1x4"], "rolls"),
        ("skull", {"start": 1}, ["place flower", "place flower", "bid 1"], "stacks"),
    ],
)
def test_beliefs_are_those_of_enumeration(game, setup, moves, key):
    options, bot = {"dice": 2} if game == "liars_dice" else {}, load_agent("bluffer", game, 0)
    table, onlooker = Table(game, 2, 0, setup, **options), Onlooker([bot, bot])
    for move in moves:
        onlooker.looks(table, move)
        table.play(move)

    def probabilities(seen):
        return bot.exact_probabilities(seen["observation"][None], seen["action_mask"][None])[0]

    def hand(world):
        return tuple(world.snapshot()[key][1])

    exact = posterior(Node(game, 2, setup, **options), table, 0, probabilities, hand)
    assert distance(bluff_envs.sample_worlds(table, 0, bot, count=1000, seed=0), hand, exact) < 0.1
    if game == "liars_dice":  # in Skull the table's beliefs leave out which disc a policy likes to lay
        holds = [sum(p for roll, p in exact.items() if face in roll) for face in range(1, 7)]
        assert onlooker.looks(table, None)[1]["probabilities"] == pytest.approx(holds, abs=0.12)


@pytest.mark.slow
@both
def test_a_network_that_infers_plays_alike_at_a_table_and_in_a_batch_and_can_search(game, tmp_path):
    options = {"dice": 2} if game == "liars_dice" else {}
    agent = small_run(tmp_path, game=game, players=3, options=options, beliefs=True, memory="gru", steps=500).agent
    batch, rows = bluff_envs.TableBatch(game, 1, 3, seed=0, keep_events=True, **options), np.arange(1)
    trackers, bot = agent.trackers(batch), load_agent("bluffer", game, 0)
    for _ in range(24):
        state = np.hstack([each.inputs(rows)[0] for each in trackers])
        assert agent.state_at(batch.table(0)) == pytest.approx(state, abs=1e-4)
        assert agent.state_at(batch.table(0).resample(int(batch.to_act[0]), 1)) == pytest.approx(state, abs=1e-4)
        actions = bot.act_batch(batch.observations, batch.masks)
        for each in trackers:
            each.see(rows, actions)
        batch.step(actions)
    played = bluff_envs.evaluate("pretrained+search:8", game=game, against="random", players=2, variant="base", games=2)
    assert played.results[0].wins
