"""`bluff_envs.TextAgent` with a `complete(prompt, seed)` of your own, for a model that is behind no server.

python examples/text_agent.py                   # no model: a stand-in picks a listed move at random
python examples/text_agent.py --model FOLDER    # a chat model, by folder or hub name; needs transformers
"""

import argparse
import random
import re
from collections.abc import Callable

import bluff_envs

Complete = Callable[[str, int], str]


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


class TextAgent(bluff_envs.TextAgent):
    def __init__(self, complete: Complete = stand_in) -> None:
        super().__init__(complete)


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
