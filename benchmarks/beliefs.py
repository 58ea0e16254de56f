"""How good `sample_worlds` and the public beliefs are at telling whether a claim is true, beside uniform deals.

python benchmarks/beliefs.py --game coup --players 4

An agent plays itself. After each claim, the seat that is asked next gives its chance that the claim is true.
"""

import argparse

import numpy as np

import bluff_envs
from bluff_envs.engine.playouts import Playouts
from bluff_envs.engine.retelling import Retelling
from bluff_envs.engine.text import SEAT_NAMES

WORLDS = 100


def is_true(table: bluff_envs.Table, seat: int) -> bool:
    """The first of a game's hidden facts is about the standing claim."""
    facts = table.game.hidden_facts(table.record, seat, SEAT_NAMES)  # type: ignore[misc]
    return next(iter(next(iter(facts.values())).values()))


def publicly_believed(table: bluff_envs.Table, seat: int, retelling: Retelling) -> float:
    """The same probability, as a network with beliefs is told it."""
    evidence = table.evidence(seat)
    beliefs = retelling.read(evidence).beliefs_at(Playouts(table.game, evidence.present).refresh())
    told = table.game.hands.inputs.unpack(beliefs.inputs(np.arange(1))[0])  # type: ignore[union-attr]
    return float(told["claim_true" if "claim_true" in told else "stands"]) + 0.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--game", default="coup")
    parser.add_argument("--players", type=int, default=4)
    parser.add_argument("--agent", default="pretrained")
    parser.add_argument("--claims", type=int, default=1000)
    args = parser.parse_args()
    agent, table = bluff_envs.load_agent(args.agent, args.game, 0), bluff_envs.Table(args.game, args.players, 0)
    rng, rows, retelling = np.random.default_rng(0), [], Retelling(table.game, agent.policy)  # type: ignore[attr-defined]
    while len(rows) < args.claims:
        if table.to_act is None:
            table.restart()
        told = table.event_count
        table.play(agent.sit()(table).action)
        claims = [event for event in table.events()[told:] if event.bluff is not None]
        if claims and rng.random() < 0.25:  # a quarter of them, to cover more games
            seat = table.to_act
            believed = bluff_envs.sample_worlds(table, seat, agent, WORLDS, seed=len(rows))
            uniform = [table.resample(seat, seed) for seed in rng.integers(2**31, size=WORLDS).tolist()]
            shares = [np.mean([is_true(x, seat) for x in each]) for each in (believed, uniform)]
            rows.append([not claims[0].bluff, *shares, publicly_believed(table, seat, retelling)])
    truth, believed, uniform, public = np.array(rows).T
    scores = [np.mean((each - truth) ** 2) for each in (believed, uniform, public)]
    print(f"{args.game}, {args.players} players, {len(rows):,} claims. Brier score {scores[0]:.3f}, ", end="")
    print(f"{scores[2]:.3f} for the public beliefs, and {scores[1]:.3f} for uniform deals.")
    for fifth in range(5):
        if (some := np.minimum(believed * 5, 4).astype(int) == fifth).any():
            print(f"  {some.sum():>5} believed at {believed[some].mean():.0%} were true at {truth[some].mean():.0%}")


if __name__ == "__main__":
    main()
