"""The server's limits, and the refusal that a request gets past one."""

import time
from collections import OrderedDict

MAX_TABLES = 200
MAX_BODY = 4096
"""Bytes in a request's body."""
MAX_NAME = 24
MAX_CONNECTIONS = 2000
RATE, BURST = 30, 100
"""Requests a second, and at once, for one seat."""
ADDRESS_RATE, ADDRESS_BURST = 30, 400
"""The same for one address, of its requests that hold no seat."""
WAIT = 25
"""Seconds that a request waits for a change."""
AWAY = 10
"""Seconds without a request after which a person counts as away."""
HOLD, LONGEST_HOLD = 3, 30
"""Seconds that a stand-in waits before a move while the seat's owner is here, and the most that they may ask for."""
_MOST_BUCKETS = 10_000


class Refusal(Exception):
    """Its message goes to the browser, so it must hold nothing that the seat may not see."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class RateLimit:
    """A token bucket for each key."""

    def __init__(self, rate: float, burst: float) -> None:
        self._rate, self._burst = rate, burst
        self._buckets: OrderedDict[object, tuple[float, float]] = OrderedDict()

    def spend(self, key: object) -> None:
        now = time.monotonic()
        left, then = self._buckets.pop(key, (self._burst, now))
        left = min(left + (now - then) * self._rate, self._burst)
        self._buckets[key] = left - (left >= 1), now
        if len(self._buckets) > _MOST_BUCKETS:
            self._buckets.popitem(last=False)
        if left < 1:
            raise Refusal(429, f"Too many requests: the limit is {self._rate:g} a second. Wait a moment.")
