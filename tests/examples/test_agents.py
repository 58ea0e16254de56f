"""The examples that are agents: the rule bot, the search and the text agent."""

import runpy
from pathlib import Path

import pytest

import bluff_envs
from bluff_envs import Table, load_agent

EXAMPLES = Path(__file__).parents[2] / "examples"
ISMCTS = runpy.run_path(EXAMPLES / "ismcts.py")["ISMCTS"]
TextAgent = runpy.run_path(EXAMPLES / "text_agent.py")["TextAgent"]
TABLES = [("coup", {}), ("coyote", {}), ("coyote", {"variant": "trickster"})]


def play(agent, table):
    """The decisions of one game with the agent in every seat."""
    loaded = load_agent(agent, table.game, seed=1)
    players = [loaded.sit() for _ in range(table.num_players)]
    decisions = []
    while table.to_act is not None:
        decisions.append(players[table.to_act](table))
        table.play(decisions[-1].action)
    return decisions


def decide(agent, table, seed=1):
    decision = load_agent(agent, table.game, seed=seed).sit()(table)
    return table.move_name(decision.action), decision


def test_the_rule_bot_has_at_most_15_lines():
    assert len((EXAMPLES / "rule_bot.py").read_text(encoding="utf-8").splitlines()) <= 15


@pytest.mark.parametrize("players", [2, 4, 6])
def test_the_rule_bot_never_lies_and_always_has_a_move(players):
    loaded, random = load_agent(f"{EXAMPLES / 'rule_bot.py'}:RuleBot"), load_agent("random", seed=1)
    claims = []
    for seed in range(15):
        table, seats = Table("coup", players, seed), [loaded.sit()] + [random.sit()] * (players - 1)
        while table.to_act is not None:
            decision = seats[table.to_act](table)
            assert not decision.replaced
            table.play(decision.action)
        claims += [event.bluff for event in table.events() if event.seat == 0 and event.bluff is not None]
    assert claims and not any(claims)


def test_the_rule_bot_refuses_another_game():
    with pytest.raises(bluff_envs.BadInput, match="plays coup, not coyote"):
        decide(f"{EXAMPLES / 'rule_bot.py'}:RuleBot", Table("coyote", seed=1))


def test_the_rule_bot_beats_random():
    bot = f"{EXAMPLES / 'rule_bot.py'}:RuleBot"
    assert bluff_envs.evaluate(bot, against="random", players=4, games=60, seed=1).results[0].low > 0.5


@pytest.mark.parametrize("name", ["ismcts.py:ISMCTS", "text_agent.py:TextAgent"])
def test_an_agent_enters_evaluate_by_name(name):
    report = bluff_envs.evaluate(str(EXAMPLES / name), against="random", players=2, games=2, seed=1)
    assert report.results[0].games == 2


@pytest.mark.parametrize("agent", [ISMCTS(simulations=3), TextAgent], ids=["ismcts", "text"])
@pytest.mark.parametrize(("game", "options"), TABLES)
def test_an_agent_plays_legal_moves_and_repeats(agent, game, options):
    first, second = (play(agent, Table(game, 3, seed=1, **options)) for _ in range(2))
    assert first == second
    assert not any(decision.replaced for decision in first)


def test_the_search_finds_the_winning_move():
    hands, lost = [["contessa"], ["duke"]], [["captain"], ["captain"]]
    table = Table("coup", 2, seed=1, setup={"start": 0, "hands": hands, "lost": lost, "coins": [7, 7]})
    for seed in range(3):
        move, decision = decide(ISMCTS, table, seed)
        assert move == "coup player_1"
        assert "+1.00" in decision.note


@pytest.mark.parametrize(
    "reply", ["tax", "Move: tax", "My move: think.\n**Move:** `Tax`.\n", "I have a duke. move: 'tax'\r\nThanks!"]
)
def test_the_text_agent_reads_the_move_and_keeps_the_reply(reply):
    move, decision = decide(TextAgent(lambda prompt, seed: reply), Table("coup", 3, seed=1))
    assert (move, decision.note, decision.replaced) == ("tax", reply, False)


def test_the_text_agent_is_told_the_rules_the_game_and_its_mistake():
    table, requests = Table("coup", 3, seed=1), []

    def complete(prompt, seed):
        requests.append((prompt, seed))
        return "Move: fold" if len(requests) == 1 else "Move: income"

    assert decide(TextAgent(complete), table)[0] == "income"
    (first, seed), (second, next_seed) = requests
    assert table.game.rules in first and table.describe(table.to_act) in first
    assert "fold" not in first and "'fold' is not a legal move" in second
    assert seed != next_seed
