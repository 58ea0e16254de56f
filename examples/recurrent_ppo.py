"""PPO with action masks and a GRU, which learns one seat against bots and is evaluated as an agent with memory."""

import argparse

import gymnasium
import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

import bluff_envs

TABLES, ROLLOUT, TABLES_A_MINIBATCH, EPOCHS, WIDTH = 256, 16, 32, 3, 64
LEARNING_RATE, CLIP, ENTROPY, LAMBDA = 2e-3, 0.2, 0.01, 0.9


class Network(nn.Module):
    def __init__(self, game: bluff_envs.Game) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(game.observation_size(), WIDTH), nn.ReLU())
        self.cell = nn.GRUCell(WIDTH, WIDTH)
        self.head = nn.Linear(2 * WIDTH, game.num_actions + 1)

    def forward(self, observations: Tensor, masks: Tensor, starts: Tensor, state: Tensor) -> tuple:
        """The first three are (steps, tables, ...). A table's state is cleared wherever a game starts."""
        features, states = self.encoder(observations), []
        for step, start in zip(features, starts, strict=True):
            state = self.cell(step, state * ~start[:, None])
            states.append(state)
        out = self.head(torch.cat([features, torch.stack(states)], dim=2))
        policy = Categorical(logits=out[..., :-1].masked_fill(masks == 0, -1e9), validate_args=False)
        return policy, out[..., -1], state

    # These two make the network an agent with memory.
    has_memory = True

    @torch.no_grad()
    def act_batch(self, observations: np.ndarray, masks: np.ndarray, context: bluff_envs.Context) -> Tensor:
        blank = np.zeros(WIDTH, np.float32)
        state = torch.tensor(np.stack([memory.get("state", blank) for memory in context.memories]))
        policy, _, state = self(*(torch.tensor(each)[None] for each in (observations, masks, context.starts)), state)
        for memory, own in zip(context.memories, state.numpy(), strict=True):
            memory["state"] = own
        return policy.sample()[0]


def update(network: Network, optimizer: torch.optim.Optimizer, first_state: Tensor, samples: list[Tensor]) -> None:
    """A minibatch is some tables' whole rollouts, so that the GRU can be run over them again."""
    for _ in range(EPOCHS):
        for tables in torch.randperm(TABLES).split(TABLES_A_MINIBATCH):
            *inputs, actions, log_probs, advantages, returns = (each[:, tables] for each in samples)
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
            policy, values, _ = network(*inputs, first_state[tables])
            ratio = (policy.log_prob(actions) - log_probs).exp()
            pg_loss = -torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
            optimizer.zero_grad()
            (pg_loss + 0.5 * (values - returns) ** 2 - ENTROPY * policy.entropy()).mean().backward()
            nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimizer.step()


def train(network: Network, envs: gymnasium.vector.VectorEnv, steps: int) -> None:
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    observations, infos = envs.reset(seed=0)
    inputs = [torch.tensor(each) for each in (observations, infos["action_mask"], np.ones(TABLES, bool))]
    state = torch.zeros(TABLES, WIDTH)
    for _ in range(0, steps, TABLES * ROLLOUT):
        first_state, rows = state, []
        with torch.no_grad():
            for _ in range(ROLLOUT):
                policy, values, state = network(*(each[None] for each in inputs), state)
                actions = policy.sample()
                observations, rewards, terminated, truncated, infos = envs.step(actions[0])
                done = torch.tensor(terminated | truncated)
                rows.append((*inputs, actions[0], policy.log_prob(actions)[0], values[0], torch.tensor(rewards), done))
                inputs = [torch.tensor(observations), torch.tensor(infos["action_mask"]), done]
            next_values = network(*(each[None] for each in inputs), state)[1][0]
        *samples, values, rewards, done = map(torch.stack, zip(*rows, strict=True))
        advantages, advantage = torch.zeros_like(values), torch.zeros(TABLES)
        for step in reversed(range(ROLLOUT)):
            advantage = rewards[step] - values[step] + ~done[step] * (next_values + LAMBDA * advantage)
            advantages[step], next_values = advantage, values[step]
        update(network, optimizer, first_state, [*samples, advantages, advantages + values])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="coup")
    parser.add_argument("--steps", type=int, default=200_000, help="the learner's decisions")
    parser.add_argument("--games", type=int, default=2000, help="games of the final evaluation")
    args = parser.parse_args()

    torch.manual_seed(0)
    network = Network(bluff_envs.get_game(args.game))
    name = f"bluff_envs/{args.game.capitalize()}-v0"
    train(network, gymnasium.make_vec(name, TABLES, opponents="random", autoreset_mode="SameStep"), args.steps)

    result = bluff_envs.evaluate(network, game=args.game, against="random", players=4, games=args.games).results[0]
    print(f"Win rate against random: {result.win_rate:.1%} ({result.low:.1%} to {result.high:.1%}), par 25%")


if __name__ == "__main__":
    main()
