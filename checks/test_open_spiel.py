"""OpenSpiel's own tests and solvers, on our games."""

import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import generate_playthrough
from open_spiel.python.algorithms.evaluate_bots import evaluate_bots
from open_spiel.python.algorithms.outcome_sampling_mccfr import OutcomeSamplingSolver
from open_spiel.python.policy import UniformRandomPolicy
from release import surface

import bluff_envs
from bluff_envs.adapters import open_spiel

ROOT = Path(__file__).parents[1]
TABLES = [
    *(f"bluff_coup(players={players})" for players in range(2, 7)),
    "bluff_coup(players=3,max_turns=3,copies=2)",
    "bluff_coup(players=2,duel_handicap=True,history=0)",
    *(f"bluff_coyote(players={n},variant={variant})" for n in range(3, 7) for variant in ("base", "trickster")),
    *("bluff_liars_dice(players=3,variant=perudo,dice=2)", "bluff_skull(players=3)"),
]


def output_of(*arguments):
    return subprocess.check_output([sys.executable, *arguments], text=True, cwd=ROOT)


def after(game, *actions):
    state = game.new_initial_state()
    for action in actions:
        state.apply_action(state.string_to_action(action))
    return state


def test_the_adapters_released_names_and_parameters_are_still_there():
    record = json.loads((ROOT / "tests" / "release" / "faad7db.json").read_text(encoding="utf-8"))
    released = {name: value for name, value in record.items() if name.startswith(surface.OPEN_SPIEL)}
    assert len(released) == 7
    assert list(surface.breaks(released, dict(surface.open_spiel_names()))) == []


@pytest.mark.parametrize("name", TABLES)
def test_random_sim_test_passes_with_serialising(name):
    pyspiel.random_sim_test(
        pyspiel.load_game(name), num_sims=1 if "coyote" in name else 3, serialize=True, verbose=False
    )


def test_a_setup_survives_serialising():
    game = open_spiel.load_game("coup", 2, {"start": 0, "hands": [["duke", "duke"], None]})
    pyspiel.random_sim_test(game, num_sims=2, serialize=True, verbose=False)
    state = after(game, "card captain")
    assert pickle.loads(pickle.dumps(state)).chance_outcomes() == state.chance_outcomes()


def test_an_information_state_recalls_all_hides_the_rest_and_ignores_the_order_of_a_deal():
    game = pyspiel.load_game("bluff_coup", {"players": 2})

    def knows(own, other, drawn, returned):
        cards = [f"card {card}" for card in (*own, *other)]
        moves = ["number 0", "exchange", "pass", *(f"card {card}" for card in drawn)]
        state = after(game, *cards, *moves, *(f"return {card}" for card in returned))
        return [(state.information_state_string(seat), state.information_state_tensor(seat)) for seat in (0, 1)]

    own, other, drawn = ["duke", "captain"], ["contessa", "duke"], ["assassin", "ambassador"]
    first = knows(own, other, drawn, drawn)
    assert knows(own[::-1], other[::-1], drawn[::-1], drawn) == first
    for second in (knows(own, other, drawn, drawn[::-1]), knows(drawn, other, own, drawn)):
        assert second[0][0] != first[0][0] and second[1] == first[1]


def test_a_resampled_state_is_one_that_the_seat_cannot_tell_apart():
    game, sampler = pyspiel.load_game("bluff_coup", {"players": 2}), pyspiel.UniformProbabilitySampler(1, 0.0, 1.0)
    state = after(game, "card duke", "card duke", "card captain", "card captain", "number 1", "tax")
    others = [state.resample_from_infostate(0, sampler) for _ in range(200)]
    assert {each.information_state_string(0) for each in others} == {state.information_state_string(0)}
    rivals = {each.information_state_string(1) for each in others}
    assert len(rivals) == 14 and state.information_state_string(1) in rivals


def test_our_agents_play_there_as_bots_and_policies():
    game, rng = pyspiel.load_game("bluff_coup", {"players": 2}), np.random.RandomState(0)
    for name in ("expert", "champion+search:8"):
        bots = [open_spiel.as_bot(game, name, seed=0), pyspiel.make_uniform_random_bot(1, 0)]
        assert np.mean([evaluate_bots(game.new_initial_state(), bots, rng)[0] for _ in range(80)]) > 0.3
    table = bluff_envs.Table("coup", 2, seed=1)
    chances = open_spiel.as_policy(game, "champion").action_probabilities(open_spiel.state_at(table))
    own = bluff_envs.load_agent("champion").probabilities_at(table)
    assert list(chances.values()) == pytest.approx(own[list(chances)], abs=1e-6)


def test_games_solvers_and_policies_go_to_another_process(tmp_path):
    game = open_spiel.load_game("coup", 2, {"start": 0, "coins": [7, 2]}, history=8)
    solver = OutcomeSamplingSolver(game)
    solver.iteration()
    policy, state = solver.average_policy(), open_spiel.state_at(bluff_envs.Table("coup", 2, seed=1))
    (tmp_path / "pickle").write_bytes(pickle.dumps((game, solver, policy, state)))
    script = """if True:
        import pickle, sys
        game, solver, policy, state = pickle.load(open(sys.argv[1], "rb"))
        print(game, game.information_state_tensor_size(), policy.action_probabilities(state))
        solver.iteration()
    """
    assert output_of("-c", script, tmp_path / "pickle") == f"{game} 568 {policy.action_probabilities(state)}\n"


@pytest.mark.parametrize("name", ["bluff_coup(players=2)", "bluff_coyote(players=3,history=1)"])
def test_a_playthrough_reaches_the_end(name):
    text = generate_playthrough.playthrough(name, None, seed=1)
    assert "InformationStateString(1)" in text and "IsTerminal() = True" in text


class TensorSizes(UniformRandomPolicy):
    def __init__(self, name):
        super().__init__(pyspiel.load_game(name))
        self.sizes = set()

    def action_probabilities(self, state, player_id=None):
        self.sizes.add(len(state.information_state_tensor()))
        return super().action_probabilities(state, player_id)


def first_move(player, game="coup", players=2):
    return bluff_envs.load_agent(open_spiel.as_agent(player), game, seed=1).sit()(
        bluff_envs.Table(game, players, seed=1)
    )


def test_a_policy_gets_the_tensor_of_its_own_game():
    policy = TensorSizes("bluff_coup(players=2,history=8)")
    assert not first_move(policy).replaced
    assert policy.sizes == {568}


@pytest.mark.parametrize(
    ("own", "game", "players"),
    [("bluff_coup(players=3)", "coyote", 3), ("bluff_coup(players=2)", "coup", 3), ("kuhn_poker", "coup", 2)],
)
def test_a_policy_for_another_game_or_table_size_is_refused(own, game, players):
    with pytest.raises(bluff_envs.BadInput, match=f"cannot play {game} with {players}"):
        first_move(TensorSizes(own), game, players)


@pytest.mark.parametrize("module", ["mcts", "ismcts"])
def test_a_search_bot_in_cpp_is_refused_with_the_name_of_the_python_one(module):
    def make(game, seat, seed):
        evaluator = pyspiel.RandomRolloutEvaluator(1, seed)
        if module == "mcts":
            return pyspiel.MCTSBot(game, evaluator, 1.5, 10, 10, False, seed, False)
        return pyspiel.ISMCTSBot(seed, evaluator, 1.5, 10)

    for player in (make, make(pyspiel.load_game("bluff_coup"), 0, 0)):
        with pytest.raises(bluff_envs.BadInput, match=f"open_spiel.python.algorithms.{module}.{module.upper()}Bot"):
            first_move(player)


def test_its_solvers_reach_the_value_of_kuhn_poker_and_its_bots_play_in_evaluate():
    output = output_of("examples/open_spiel_solvers.py", "--games", "2")
    assert float(re.search(r"value is (\S+),", output)[1]) == pytest.approx(-1 / 18, abs=2e-4)
    assert float(re.search(r"MCCFR: exploitability (\S+)", output)[1]) < 0.06
    assert "ISMCTS minus MCCFR" in output


def test_the_endgame_has_the_value_and_the_exploitability_that_the_manual_gives():
    output, page = (
        output_of("examples/coup_endgame.py"),
        (ROOT / "docs" / "reference" / "search.md").read_text(encoding="utf-8"),
    )
    assert all(line in page for line in output.splitlines())


def test_the_manuals_code_runs():
    page = (ROOT / "docs" / "reference" / "search.md").read_text(encoding="utf-8")
    assert output_of("-c", "\n".join(re.findall(r"^```py\n(.*?)^```", page, re.M | re.S)))


def test_liars_dice_is_open_spiels_in_every_history_and_in_a_policys_exploitability():
    theirs, setup, options = pyspiel.load_game("liars_dice"), {"start": 0}, {"dice": 1, "one_round": True}
    agent, policy, histories = bluff_envs.load_agent("pretrained", "liars_dice"), {}, 0

    def compare(state, table):
        nonlocal histories
        histories += 1
        if state.is_terminal():
            assert table.to_act is None and table.rewards == state.returns()
            return
        names = {x: state.action_to_string(x).replace("-", "x") for x in state.legal_actions()}
        moves = {x: "challenge" if name == "Liar" else f"bid {name}" for x, name in names.items()}
        assert table.to_act == state.current_player() and sorted(table.legal_moves()) == sorted(moves.values())
        if (key := state.information_state_string()) not in policy:
            odds = agent.probabilities_at(table).astype(float)
            policy[key] = [(x, odds[table.move_id(move)] / odds.sum()) for x, move in moves.items()]
        for action, move in moves.items():
            (after := table.clone()).play(move)
            compare(state.child(action), after)

    for first, second in np.ndindex(6, 6):
        rolls = setup | {"rolls": [[first + 1], [second + 1]]}
        compare(
            theirs.new_initial_state().child(first).child(second),
            bluff_envs.Table("liars_dice", 2, 0, rolls, **options),
        )
    assert (histories, len(policy)) == (36 * (2**13 - 1), 24_576)
    ours = bluff_envs.exploit(agent, options=options, attacker="exact", setup=setup).exploitability
    assert ours == pytest.approx(pyspiel.exploitability(theirs, pyspiel.TabularPolicy(policy)), abs=1e-6)
