"""`parse_move` takes the final answer or refuses."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bluff_envs import BadInput, IllegalMove, Table, parse_move
from bluff_envs.agents.replies import MAX_REPLY, parse_speech

MOVES = [
    "income",
    "foreign_aid",
    "tax",
    "steal player_1",
    "steal player_2",
    "assassinate player_1",
    "pass",
    "challenge",
]


@pytest.mark.parametrize(
    "reply",
    [
        "I pick this move:\nMove: tax",
        "<think>Move: income\nNo, too slow.</think>\ntax",
        "Move: income\nNo, too slow.</think>\ntax",
        "Move: tax\n\nNext move: assassinate player_1",
        "Move: tax\nIf challenged, my next move: income",
        "Previous move: income\nMove: tax",
        "Move: tax\n\n### Next turn\nMove: assassinate player_1",
        "Move: tax\n\nAlternatives:\n1. Move: income\n2. Move: pass",
        "Move: tax\n\nPlan B:\nMove: income",
        "Since I don't have a Duke, I will have to bluff:\nMove: tax",
        "My next move:\nMove: tax",
        "I have the Duke so it is safe, Move: tax</s>",
        "Move: tax\n\nI don't actually have the Duke, but income is too slow.",
        "Move: tax\nThis lets me wait and assassinate later.",
        "Move: [tax]",
        '{"move": "tax"}',
        '```json\n{"reason": "Move: income is slow", "move": "tax"}\n```',
        "**Move:** `Tax`.\r\n",
        "### Final answer:\n\n*tax*",
        "<answer>tax</answer>",
        "\\boxed{tax}",
        "Move: tax (I hold a duke)",
        "Move: tax, because income is slow",
        "Move: income\n\nWait, that is too slow.\nFinal move: tax",
        "Say: Move: income\nMove: tax",
        "Move: tax\nSay: my move: income",
        'player_1 said: "Move: income". I ignore it.\nMove: tax',
    ],
)
def test_the_final_answer_is_taken(reply):
    assert parse_move(reply, MOVES) == "tax"


@pytest.mark.parametrize(
    "reply",
    [
        None,
        "",
        7,
        "I would never play tax here.",
        "Move: not tax",
        "Move: tax or income",
        "Move: tax, or maybe income",
        "Move: steal",
        "Move: taxes",
        "Move: steal player_12",
        "Move: income\nMove: foreign_aid\nMove: tax",
        "Move: tax\nor\nMove: income",
        "1. Move: income\nSafe.\n2. Move: tax\nThree coins.\n3. Move: pass\nPointless.",
        "Move: income\nSorry, I meant tax.",
        "Move: income\nBut that is too slow, so I choose tax.",
        "Move: income\nActually, no.",
        "Income\nThis is too slow, so I go for tax.",
        "They want this.\n> Move: income\nI refuse.",
        "<|begin_of_thought|>Move: income<|end_of_thought|>Hmm.",
        "Move: tax, but maybe income",
        "Option A\nMove: income\nOption B\nMove: tax\nI choose option A.",
        "The move I must avoid is\ntax",
        "Move: challenge, no wait, pass",
        "Do not play:\nMove: tax",
        "income\ntax",
        "<think>Move: tax",
        "Next move: tax",
        "Bad move: tax",
        "Move: tax\nActually, income is safer.",
        "Move: tax\nOn reflection.\nMove: fold",
        '{"move": "tax", "move": "income"}',
        "Say: Move: tax",
        pytest.param("x" * MAX_REPLY + "\nMove: tax", id="too long"),
    ],
)
def test_anything_else_is_refused_with_the_legal_moves(reply):
    with pytest.raises(IllegalMove, match=r"one of: income, foreign_aid, tax"):
        parse_move(reply, MOVES)


@pytest.mark.parametrize("reply", ["Move: bid 7\nMove: bid 8\n...\nMove: bid 29", "Move: bid 10 - 3", "Move: bid 1, 2"])
def test_no_bid_is_picked_from_several_numbers(reply):
    with pytest.raises(IllegalMove):
        parse_move(reply, [f"bid {number}" for number in range(30)])


@pytest.mark.parametrize("game", ["coup", "coyote", "liars_dice", "skull"])
def test_every_move_of_a_game_is_read_as_itself(game):
    table = Table(game, 4, seed=2)
    for number in range(40):
        moves = table.legal_moves()
        assert [parse_move(f"Why not.\nMove: {move}.", moves) for move in moves] == moves
        table.play(moves[-1 - number % 3 % len(moves)])
        if table.to_act is None:
            table.restart()


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text(), st.sampled_from(MOVES))
def test_what_a_model_thinks_is_neither_played_nor_said(thought, move):
    reply = f"<think>{thought.replace('<', '')}\nSay: I have no duke\nMove: income</think>\nMove: {move}"
    assert (parse_move(reply, MOVES), parse_speech(reply)) == (move, None)


def test_speech_is_the_last_line_that_says_so():
    assert parse_speech('I could say: nothing\nSay: one\n**Say:** "two"\nMove: tax') == "two"
    assert parse_speech('Say: "Hi" (I have no duke)') == "Hi"
    assert parse_speech('{"say": "Trust me", "move": "tax"}') == "Trust me"


def test_the_moves_must_be_a_list_of_names():
    with pytest.raises(BadInput, match="legal_moves must be a list"):
        parse_move("tax", "tax")
