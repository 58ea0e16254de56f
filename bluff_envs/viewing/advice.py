"""What an agent makes of a decision."""

from bluff_envs.agents.agent import Agent
from bluff_envs.engine.table import Table


def is_network(agent: Agent) -> bool:
    return hasattr(agent, "probabilities")


def chances(network: Agent, table: Table) -> dict[str, float]:
    """A network's probability for each legal move of the seat to act, the likeliest first."""
    assert table.to_act is not None
    seen = table.observe(table.to_act, history=network.history)
    by_id = network.probabilities(seen)  # type: ignore[attr-defined]
    legal = sorted(seen["action_mask"].nonzero()[0].tolist(), key=lambda action: -by_id[action])
    return {table.move_name(action): float(by_id[action]) for action in legal}
