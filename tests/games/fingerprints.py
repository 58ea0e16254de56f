"""Digests of seeded games. A game's version promises them, so only a new version may change them.

python tests/games/fingerprints.py > tests/games/fingerprints.json
"""

import hashlib
import json
import sys

import numpy as np

from bluff_envs import TableBatch

OPTIONS = {
    "coup": {"num_players": [2, 3, 4, 5, 6], "duel_handicap": [False, True], "max_turns": [500, 500, 9]},
    "coyote": {"num_players": [3, 4, 5, 6], "variant": ["base"] * 4 + ["trickster"] * 4},
    "liars_dice": {"num_players": [2, 3, 4, 5, 6], "variant": ["base", "perudo"], "faces": [6, 6, 3]},
    "skull": {"num_players": [2, 3, 4, 5, 6]},
}


def fingerprints(name: str, tables: int, steps: int) -> dict[str, str]:
    batch = TableBatch(name, tables, seed=2024, history=4, keep_events=True, **OPTIONS[name])
    game, bits = batch.game, np.random.PCG64(1)  # NumPy promises the raw stream, but not its distributions
    digests = {part: hashlib.sha256() for part in ("games", "observations", "history", "secrets")}
    digests["games"].update(json.dumps(game.move_names).encode())
    digests["observations"].update(json.dumps([[each.name, each.shape] for each in game.observation.fields]).encode())
    for step in range(steps):
        arrays = {
            "games": np.column_stack([batch.to_act, batch.masks, batch.rewards, batch.done, batch.truncated]),
            "observations": batch.observations[:, : game.observation.size],
            "history": batch.observations[:, game.observation.size :],
            "secrets": batch.secrets(np.arange(tables), batch.to_act),
        }
        for part, values in arrays.items():
            digests[part].update((values + 0.0).astype("<f4").tobytes())
        digests["games"].update(json.dumps(batch.table(step % tables).events()).encode())
        actions = []
        for mask, number in zip(batch.masks, bits.random_raw(tables).tolist(), strict=True):
            legal = np.flatnonzero(mask).tolist()
            legal = legal[:9:3] + legal[-3:] if len(legal) > 20 else legal  # mostly small bids, for deep rounds
            actions.append(legal[number % len(legal)])
        batch.step(actions)
    return {part: digest.hexdigest()[:16] for part, digest in digests.items()}


if __name__ == "__main__":
    tables, steps = map(int, sys.argv[1:] or (32, 300))
    print(json.dumps({f"{name}_v0": fingerprints(name, tables, steps) for name in OPTIONS}, indent=2))
