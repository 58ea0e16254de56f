"""Self-play PPO: its config, opponents, rollouts, updates and run folder."""
