"""Prints the table of settings for docs/reference/training.md."""

import json

from bluff_envs import get_game
from bluff_envs.ppo.config import DEFAULT_BY_PLAYERS, DEFAULT_SAMPLE_SHARE, PartialConfig

COUP = get_game("coup").recipe


def rows():
    yield from ("| Key | Default | Meaning |", "|---|---|---|")
    for key, field in PartialConfig.model_fields.items():
        default = field.default if isinstance(field.default, str) else json.dumps(field.default)
        default = json.dumps(DEFAULT_BY_PLAYERS) if key == "by_players" else default
        own = f", and in Coup `{json.dumps(COUP[key])}`" if key in COUP else ""
        if key == "sample_share":
            default, own = DEFAULT_SAMPLE_SHARE, f", and with `steps`, `beliefs`, `memory` or `loss` `{default}`"
        if key == "by_players":
            own = ", if the game has tables of two, and in Coup only that `self_play`"
        if key == "per_process":
            default, own = "true", ", unless you set one of them or `steps`"
        yield f"| `{key}` | `{default}`{own} | {field.description} |"


if __name__ == "__main__":
    print("\n".join(rows()))
