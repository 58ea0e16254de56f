"""The exact best response, against known values and a plain recursion."""

from collections import defaultdict

import pytest
from small_runs import small_run

import bluff_envs
from bluff_envs import BadInput, Node, exploit, load_agent
from bluff_envs.search.exact import best_response, game_value

SMALL_DICE = {"dice": 1, "one_round": True}


def dice(faces, setup=None):
    return Node("liars_dice", 2, setup, faces=faces, **SMALL_DICE)


def by_recursion(root, probabilities):
    """The same figure from Nodes and `info_key`, sharing no code with the walk."""

    def value(weighted, seat):
        total, own = 0.0, defaultdict(list)
        while weighted:
            node, weight = weighted.pop()
            if node.is_chance:
                weighted += [(node.child(each.id), weight * each.chance) for each in node.outcomes()]
            elif node.to_act is None:
                total += weight * node.table().rewards[seat]
            elif node.to_act == seat:
                own[node.table().info_key(seat)].append((node, weight))
            else:
                odds = probabilities(node.table())
                weighted += [(node.child(x), weight * odds[x]) for x in node.legal_actions() if odds[x]]
        for alike in own.values():
            moves = alike[0][0].legal_actions()
            total += max(value([(node.child(move), weight) for node, weight in alike], seat) for move in moves)
        return total

    return (value([(root, 1.0)], 0) + value([(root, 1.0)], 1)) / 2


@pytest.mark.parametrize(("faces", "value"), [(2, 1 / 2), (3, 1 / 9), (4, 1 / 16)])
def test_the_known_values_of_liars_dice(faces, value):
    assert game_value(dice(faces, {"start": 0})) == pytest.approx(value, abs=1e-7)


def test_uniform_play_with_six_faces_has_the_published_exploitability():
    found = exploit("random", game="liars_dice", players=2, options=SMALL_DICE, attacker="exact", setup={"start": 0})
    assert found.exploitability == pytest.approx(0.780744, abs=1e-6)
    assert found.above_par == pytest.approx(found.exploitability / 2)
    assert found.record["exploit"]["information_states"] == 24_576


@pytest.mark.usefixtures("kuhn")
def test_a_users_game_with_stakes(tmp_path):
    files = {kind: tmp_path / f"report.{kind}" for kind in ("json", "csv", "html")}
    report = exploit("random", game="kuhn", attacker="exact", **files)
    assert report.exploitability == pytest.approx(11 / 24) and game_value(Node("kuhn")) == pytest.approx(-1 / 18)
    assert "These figures are exact" in str(report) and "interval" not in str(report)
    assert "no games played" in files["html"].read_text(encoding="utf-8")


def test_draws_in_the_middle_of_a_game():
    root = Node("liars_dice", 2, {"start": 0, "rolls": [[1, 2], None]}, dice=1, faces=2)
    agent = load_agent("random", "liars_dice")
    assert best_response(agent, root).payout == pytest.approx(by_recursion(root, agent.frequencies_at))


@pytest.mark.parametrize("name", ["honest", "bluffer", "expert"])
def test_a_bots_probabilities_are_exact(name):
    bot = load_agent(name, "liars_dice", 0)

    def probabilities(table):
        seen = table.observe(table.to_act)
        exact = bot.exact_probabilities(seen["observation"][None], seen["action_mask"][None])[0]
        assert exact == pytest.approx(bot.frequencies_at(table), abs=0.15)
        return exact

    found = best_response(bot, dice(3))
    assert found.payout == pytest.approx(by_recursion(dice(3), probabilities)) and not found.sampled


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{"history": 4}, {"beliefs": True}, {"memory": "gru"}], ids=str)
def test_a_network_is_walked_with_its_state(settings, tmp_path):
    options = SMALL_DICE | {"faces": 3}
    agent = small_run(tmp_path, game="liars_dice", players=2, variant="base", options=options, **settings).agent
    expected = by_recursion(dice(3, {"start": 1}), agent.probabilities_at)
    assert best_response(agent, dice(3, {"start": 1})).payout == pytest.approx(expected, abs=1e-5)


@pytest.mark.slow
def test_all_attackers_include_it_where_the_game_is_small(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    keywords = {"steps": 100, "n_envs": 16, "games": 20, "worlds": 2, "start": "random", "checkpoints": 0}
    options = SMALL_DICE | {"faces": 2}
    report = exploit("honest", game="liars_dice", players=2, options=options, attacker="all", **keywords)
    assert [each["attacker"] for each in report.record["exploit"]["tried"]] == ["ppo", "search", "exact"]
    assert report.record["exploit"]["attacker"] == "exact"


def test_an_agent_without_probabilities_is_said_to_be_sampled():
    class First:
        def act_batch(self, observations, masks):
            return masks.argmax(axis=1)

    report = exploit(First, game="liars_dice", options=SMALL_DICE | {"faces": 2}, attacker="exact")
    assert "counted from its moves" in str(report)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"game": "coup"}, r"Coup has (about|over) \de\+\d\d histories"),
        ({"game": "liars_dice", "options": {"dice": 2, "one_round": True}}, r"has about \de\+(09|10|11) histories"),
        ({"game": "skull", "players": 3}, "Only a game of two players"),
        ({"game": "liars_dice", "options": SMALL_DICE, "agent": "style"}, "draws a new style"),
        ({"steps": 5}, "steps is for an attacker that is trained"),
    ],
)
def test_what_cannot_be_walked_is_refused(keywords, cause):
    with pytest.raises(BadInput, match=cause):
        bluff_envs.exploit(**{"agent": "random"} | keywords, attacker="exact")


def test_a_run_that_trained_under_other_options_is_noted(shared_run):
    run = shared_run(game="liars_dice", options=SMALL_DICE | {"faces": 3}, steps=100)
    with pytest.raises(BadInput, match=r"histories.*add --option one_round=true"):
        exploit(run, attacker="exact")
    assert "trained with faces=3" in str(exploit(run, attacker="exact", options=SMALL_DICE | {"faces": 2}))
