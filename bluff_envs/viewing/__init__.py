"""Games for people: pictures, the terminal, and the replay page. `docs/reference/watching.md` is the guide."""

from bluff_envs.viewing.picture import draw
from bluff_envs.viewing.terminal import show

__all__ = ["draw", "show"]
