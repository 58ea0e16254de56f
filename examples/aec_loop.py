"""Play one game of Coup through the PettingZoo AEC interface, with random legal moves."""

from bluff_envs import coup_v0

env = coup_v0.env(num_players=4)
env.reset(seed=1)
for seat, agent in enumerate(env.agents):
    env.action_space(agent).seed(seat)

for agent in env.agent_iter():
    observation, reward, terminated, truncated, info = env.last()
    if terminated or truncated:  # every seat is paid when the game ends, however early it went out
        print(f"{agent} is paid {reward:+.2f}")
        action = None
    else:
        action = env.action_space(agent).sample(observation["action_mask"])
        print(f"{agent}: {env.unwrapped.table.move_name(action)}")
    env.step(action)
env.close()
