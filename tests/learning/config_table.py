"""Prints the table of settings for docs/training.md."""

import json

from bluff_envs.learning.config import PartialConfig


def rows():
    for key, field in PartialConfig.model_fields.items():
        default = field.default if isinstance(field.default, str) else json.dumps(field.default)
        yield f"| `{key}` | `{default}` | {field.description} |"


if __name__ == "__main__":
    print("\n".join(rows()))
