"""Train a small language model on bluff_envs/Text-v0 with TRL's GRPO. It needs: pip install trl

    python examples/text_grpo.py --steps 20

A prompt is the first decision of a seeded game. A reply is played in that game, and `honest` then finishes it for the
model. So the replies of one group meet the same cards, and the one that wins most is reinforced.
"""

import argparse

import gymnasium
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

import bluff_envs

PROMPT = "{account}\n\nReply with one of these lines:\n{answers}"  # without the rules, which a CPU reads too slowly
REFUSED = -2.0  # worse than a loss

env = gymnasium.make("bluff_envs/Text-v0", game="coup", num_players=2, opponents="honest", prompt=PROMPT)
helper = bluff_envs.load_agent("honest", "coup", seed=0)


def payout(reply: str, deal: int) -> float:
    env.reset(seed=deal)
    _, total, terminated, truncated, info = env.step(reply)
    if info["refused"]:
        return REFUSED
    table, player = env.unwrapped.table, helper.sit()
    while not (terminated or truncated):
        _, reward, terminated, truncated, _ = env.step(table.move_name(player(table).action))
        total += reward
    return total


def payouts(completions: list, deal: list[int], **_: object) -> list[float]:
    return [payout(chat[-1]["content"], each) for chat, each in zip(completions, deal, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a language model on Coup with GRPO.")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--out", default="runs/text_grpo")
    args = parser.parse_args()

    deals = [{"prompt": [{"role": "user", "content": env.reset(seed=x)[0]}], "deal": x} for x in range(args.steps)]
    config = GRPOConfig(
        args.out,
        max_steps=args.steps,
        per_device_train_batch_size=8,
        num_generations=8,
        max_completion_length=8,
        learning_rate=3e-5,
        logging_steps=5,
        bf16=False,
        gradient_checkpointing=False,
        report_to="none",
    )
    trainer = GRPOTrainer(args.model, payouts, config, Dataset.from_list(deals))
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    main()
