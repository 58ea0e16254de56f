from collections import Counter, defaultdict

import numpy as np
import pytest

import bluff_envs
from bluff_envs import BadInput, evaluate, load_agent
from bluff_envs.agents.bots import ladder
from bluff_envs.arena import pairings
from bluff_envs.replays.storage import read_replays


class Stubborn:
    """Never gives a legal reply."""

    def choose(self, view):
        view.note = "no"
        return "flip the table"


class FirstMove:
    def act(self, observation):
        return int(np.argmax(observation["action_mask"]))


def only(*arguments, **keywords):
    (result,) = evaluate(*arguments, **keywords).results
    return result


def test_the_default_is_the_whole_ladder_at_every_table():
    results = evaluate("honest", game="coyote", games=7).results
    bots = ladder(bluff_envs.get_game("coyote"))
    assert [(row.variant, row.players, row.against) for row in results] == [
        (variant, players, bot) for variant in ("base", "trickster") for players in (3, 4, 5, 6) for bot in bots
    ]
    assert {row.players: row.games for row in results} == {3: 9, 4: 8, 5: 10, 6: 12}
    assert all(0 <= row["low"] <= row["win_rate"] <= row["high"] <= 1 for row in results)
    assert dict(results[0])["par"] == 1 / 3


@pytest.mark.parametrize("game", ["coup", "coyote"])
@pytest.mark.parametrize("bot", ["random", "bluffer"])
def test_identical_agents_get_par(game, bot):
    for row in evaluate(bot, game=game, against=bot, games=1200).results:
        assert abs(row.win_rate - row.par) < row.high - row.low < 0.07  # about four standard errors


def test_an_agent_without_randomness_gets_exactly_par_against_itself():
    for row in evaluate(FirstMove(), against=FirstMove, games=30).results:
        assert row.win_rate == pytest.approx(row.par)
        assert row.payout == pytest.approx(0)


@pytest.mark.slow
def test_intervals_from_real_games_cover_par():
    rows = [only("bluffer", against="bluffer", players=3, games=300, seed=seed) for seed in range(150)]
    assert np.mean([row.low <= row.par <= row.high for row in rows]) >= 0.92
    half = np.mean([row.high - row.low for row in rows]) / 2
    assert half < 1.4 * 1.96 * np.std([row.win_rate for row in rows])


@pytest.mark.parametrize(
    ("agent", "table"),
    [
        ("random", {"game": "coup"}),
        ("random", {"game": "coup", "options": {"max_turns": 14}}),
        ("style", {"game": "coyote", "variant": "trickster"}),  # among so many bids, random hardly ever challenges
    ],
)
def test_every_figure_agrees_with_the_saved_games(agent, table, tmp_path, monkeypatch):
    monkeypatch.setattr(pairings, "_TABLES", 32)  # several batches, the last one short
    row = only(agent, against="bluffer", players=3, games=100, replays=tmp_path / "games.jsonl", **table)
    counts, cards, deals = Counter(), Counter(), defaultdict(list)
    for replay in read_replays(tmp_path / "games.jsonl"):
        seat = replay.agents.index(agent)
        *positions, end = replay.tables()
        deals[replay.index].append((seat, positions[0].snapshot()))
        counts.update(games=1, wins=end.winner == seat, truncated=end.truncated, payout=end.rewards[seat])
        counts["chances"] += sum(each.to_act == seat and "challenge" in each.legal_moves() for each in positions)
        lying = False
        for event in end.events():
            own = event.seat == seat
            if own and event.bluff is not None:
                lying = event.bluff
                counts.update(claims=1, bluffs=lying)
                cards.update({(event.card, "claims"): 1, (event.card, "bluffs"): lying})
            counts["challenges"] += own and event.kind == "challenge"
            counts["caught"] += own and event.kind == "caught" and lying
            counts["right"] += event.kind == "caught" and event.target == seat

    assert sorted(deals) == list(range(row.deals)) and row.games == 102
    for games in deals.values():
        assert sorted(seat for seat, _ in games) == [0, 1, 2]
        assert all(position == games[0][1] for _, position in games)
    assert (row.games, row.wins, row.truncated) == (counts["games"], counts["wins"], counts["truncated"])
    assert (row.truncated > 0) == ("options" in table)
    assert row.win_rate == counts["wins"] / 102
    assert row.payout == pytest.approx(counts["payout"] / 102)
    for name in ("claims", "bluffs", "caught", "chances", "challenges", "right"):
        assert row.behaviour[name] == counts[name] > 0
    assert row.behaviour.caught_rate == counts["caught"] / counts["bluffs"]
    by_card = {(card, key): each[key] for card, each in row.behaviour.by_card.items() for key in ("claims", "bluffs")}
    assert by_card == {key: count for key, count in cards.items() if key[0] is not None}


def test_games_that_are_all_truncated_are_not_won():
    row = only("honest", against="honest", players=4, games=20, options={"max_turns": 1})
    assert (row.truncated, row.win_rate, row.payout) == (20, 0, 0)


def test_a_result_depends_only_on_its_own_cell_and_the_seed():
    alone = only("bluffer", against="style", players=4, games=200)
    crowded = evaluate(["random", "bluffer"], against=["skeptic", "style"], players=[3, 4], games=200)
    assert crowded.results[-1] == alone
    assert only("bluffer", against="style", players=4, games=200, seed=1) != alone


def test_an_agent_that_is_passed_in_is_left_as_it_was():
    agent = load_agent("bluffer", seed=5)
    before = agent.rng.bit_generator.state
    assert only(agent, against=agent, players=2, games=50) == only("bluffer", against="bluffer", players=2, games=50)
    assert agent.rng.bit_generator.state == before


def test_several_agents_get_paired_differences():
    report = evaluate(["random", "honest", "honest"], against="random", players=2, games=400)
    weak, strong, twin = report.results
    assert twin.agent == "honest (2)"
    better, _, same = report.differences
    assert (better.agent, better.baseline) == ("honest", "random")
    assert better.low > 0 and better.difference == pytest.approx(strong.win_rate - weak.win_rate)
    assert same.low < same.difference == 0 < same.high


def test_runs_that_differ_only_by_seed_get_a_mean(checkpoint):
    runs = [checkpoint(f"{seed}.safetensors", seed, steps=100 + seed, threads=seed) for seed in (1, 2, 3)]
    other = checkpoint("other.safetensors", 4, history=4, learning_rate=1.0)
    report = evaluate([*runs, other, "honest"], against="random", players=2, games=200)
    (mean,) = report.over_seeds
    assert (mean.agents, mean.seeds) == ([str(run) for run in runs], [1, 2, 3])
    assert mean.low < mean.win_rate == pytest.approx(np.mean([row.win_rate for row in report.results[:3]]))
    assert "Mean over 3 seeds" in str(report)


def test_checkpoints_of_one_run_are_not_taken_for_seeds(checkpoint):
    files = [checkpoint(f"{seed}_{steps}.safetensors", seed, steps) for seed in (1, 2) for steps in (10, 20)]
    assert evaluate(files[:2], against="random", players=2, games=2).over_seeds == []
    means = evaluate(files, against="random", players=2, games=2).over_seeds
    assert [mean.agents for mean in means] == [[str(each) for each in files[start::2]] for start in (0, 1)]


def test_the_game_is_the_checkpoints(checkpoint):
    file = checkpoint("agent.safetensors", game="coyote")
    assert evaluate("honest", against=file, players=3, games=3).record["game"] == "coyote"


def test_illegal_replies_are_replaced_counted_and_saved(tmp_path):
    row = only(Stubborn, against="honest", players=2, games=30, replays=tmp_path / "games.jsonl")
    made = defaultdict(list)
    for replay in read_replays(tmp_path / "games.jsonl"):
        for move, seat in zip(replay.moves, replay.seats, strict=True):
            made[replay.agents[seat]].append((move.note, move.replaced))
    assert made["Stubborn"] == [("no", True)] * row.replaced
    assert set(made["honest"]) == {(None, False)}
    assert row.replaced > 30 and row.opponent_replaced == 0
    assert only("honest", against=Stubborn, players=2, games=2).opponent_replaced > 0


def test_an_interrupt_keeps_the_games_that_ended(tmp_path):
    class Tiring(FirstMove):
        def act(self, observation):
            if (tmp_path / "games.jsonl").stat().st_size:
                raise KeyboardInterrupt
            return super().act(observation)

    with pytest.raises(KeyboardInterrupt):
        evaluate(Tiring(), against="honest", players=2, games=40, replays=tmp_path / "games.jsonl")
    assert 0 < len(list(read_replays(tmp_path / "games.jsonl"))) < 40


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"games": 0}, "games must be"),
        ({"games": 10**9}, "games must be"),
        ({"players": 7}, "from 2 to 6"),
        ({"players": []}, "empty list"),
        ({"seed": -1}, "seed must be"),
        ({"against": ["random", "honets"]}, "Did you mean 'honest'"),
        ({"variant": "trickster"}, "Unknown variant"),
        ({"options": {"max_turn": 3}}, "Did you mean 'max_turns'"),
        ({"options": "max_turns"}, "must be a dict"),
        ({"options": {"num_players": 3}, "players": 4}, "Keep one"),
        ({"json": "."}, "is a folder"),
        ({"html": True}, "must be the path"),
        ({"json": "same", "csv": "./same"}, "would overwrite the json file"),
    ],
)
def test_bad_input_is_refused_before_any_game(keywords, message, tmp_path, monkeypatch):
    class Unasked:
        def act(self, observation):
            pytest.fail("A game was started.")

    monkeypatch.chdir(tmp_path)
    with pytest.raises(BadInput, match=message):
        evaluate(Unasked(), **keywords)
    assert not list(tmp_path.iterdir())


def test_an_output_cannot_overwrite_an_agent(checkpoint):
    file = checkpoint("run/agent.safetensors")
    with pytest.raises(BadInput, match="would overwrite the agent"):
        evaluate(file.parent, json=file)
