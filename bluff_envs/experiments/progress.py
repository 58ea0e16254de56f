"""What the terminal shows of a whole sweep."""

import time
from collections.abc import Mapping
from typing import Any

from bluff_envs.experiments.plan import Member
from bluff_envs.training.progress import Display, clock


class SweepDisplay(Display):
    def __init__(self, quiet: bool, members: list[Member], shares: Mapping[int, float]) -> None:
        super().__init__(quiet)
        self._shares = dict(shares)
        self._weights = {each.number: each.config.steps or 5e6 * (each.config.minutes or 1) for each in members}
        self._training: dict[int, Member] = {}
        self._failed = 0
        self._first: tuple[float, float] | None = None

    def note(self, member: Member, message: Mapping[str, Any]) -> None:
        ended = message.get("ended")
        self._shares[member.number] = 1.0 if ended else message.get("share", 0.0)
        self._training[member.number] = member
        if ended:
            del self._training[member.number]
            if "error" in ended:
                self._failed += 1
                for line in ended.get("traceback", "").splitlines():
                    self.say(line)
                self.say(f"Failed: {member.name}. {ended['error']}")
            else:
                self.say(f"Finished: {member.name}, {ended['steps']:,} steps in {ended['seconds'] / 60:.1f} min")
        share = sum(self._shares[key] * weight for key, weight in self._weights.items()) / sum(self._weights.values())
        self._first = self._first or (time.monotonic(), share)
        gained = share - self._first[1]
        left = clock((time.monotonic() - self._first[0]) * (1 - share) / gained) if gained > 0 else "?"
        done = sum(each >= 1 for key, each in self._shares.items() if key not in self._training) - self._failed
        failed = f", {self._failed} failed" if self._failed else ""
        names = [f"{each.name} ({self._shares[key]:.0%})" for key, each in self._training.items()]
        now = "; ".join(names[:2]) + (f"; and {len(names) - 2} more" if len(names) > 2 else "")
        pace = f"{share:4.0%}  {done} of {len(self._shares)} runs done{failed}  {left} left"
        self.draw(share, pace, now and f"training {now}", always=False)
