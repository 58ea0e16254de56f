"""An agent that plays any game in words, through a function `complete(prompt, seed)` that returns a model's reply.

    python examples/text_agent.py                   # no model: a stand-in picks a listed move at random
    python examples/text_agent.py --model FOLDER    # a chat model, by folder or hub name; needs transformers

To enter your own model in `bluff-envs evaluate mine.py:agent`, write in mine.py, beside this file:

    from text_agent import TextAgent

    def agent():
        return TextAgent(my_complete)
"""

import argparse
import random
import re
from collections.abc import Callable

import bluff_envs
from bluff_envs import View

Complete = Callable[[str, int], str]

PROMPT = """\
You are playing a game, and want to win it. The rules:

{rules}

{account}
{refusal}
Give your reason in one sentence. Then end with exactly one of these lines:
{answers}"""


def stand_in(prompt: str, seed: int) -> str:
    """In place of a model: repeats one of the prompt's answers at random, so it is as strong as `random`."""
    return "I am guessing.\n" + random.Random(seed).choice(re.findall(r"^Move: .*", prompt, re.MULTILINE))


def chat_model(name: str) -> Complete:
    from transformers import pipeline, set_seed

    generate = pipeline("text-generation", name)

    def complete(prompt: str, seed: int) -> str:
        set_seed(seed)
        chat = generate([{"role": "user", "content": prompt}], max_new_tokens=64, do_sample=True)
        return chat[0]["generated_text"][-1]["content"]

    return complete


class TextAgent:
    def __init__(self, complete: Complete = stand_in) -> None:
        self.complete = complete
        self.requests = 0

    def choose(self, view: View) -> str:
        moves = view.legal_moves()
        if len(moves) == 1:
            return moves[0]
        prompt = PROMPT.format(
            rules=view.rules,
            account=view.describe(),
            refusal=f"Your last reply was refused: {view.error}\n" if view.error else "",
            answers="\n".join(f"Move: {move}" for move in moves),
        )
        self.requests += 1  # a refused reply is asked for again with the same view, and should get a new draw
        view.note = reply = self.complete(prompt, view.seed + self.requests)  # replays keep the note
        answers = re.findall(r"move\W*:\W*(.+)", reply, re.IGNORECASE)
        return (answers[-1] if answers else reply).strip(" \r\n.*`'\"")


def main() -> None:
    parser = argparse.ArgumentParser(description="Play a text agent against random players.")
    parser.add_argument("--game", default="coup")
    parser.add_argument("--games", type=int, default=20)
    parser.add_argument("--model", help="a transformers chat model; a hub name is downloaded")
    args = parser.parse_args()

    agent = TextAgent(chat_model(args.model) if args.model else stand_in)
    result = bluff_envs.evaluate(agent, game=args.game, against="random", players=4, games=args.games).results[0]
    print(f"Win rate against random: {result.win_rate:.1%} ({result.low:.1%} to {result.high:.1%}), par 25%")


if __name__ == "__main__":
    main()
