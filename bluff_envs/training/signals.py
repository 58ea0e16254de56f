"""Turning Ctrl-C and SIGTERM into a request to stop."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator
from typing import Any

_REPEAT = 0.5  # seconds; a launcher and the terminal often deliver the same Ctrl-C twice


class StopRequest:
    def __init__(self) -> None:
        self.signal: int | None = None
        self._since = 0.0
        self._insists = False
        self._handlers: dict[int, Any] = {}

    def older_than(self, seconds: float) -> bool:
        """Whether a stop was asked for that long ago, or asked for again."""
        return self.signal is not None and (self._insists or time.monotonic() - self._since >= seconds)

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        """Only the main thread can listen, so elsewhere this does nothing."""
        numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        self._handlers = {number: signal.signal(number, self._note) for number in numbers}
        try:
            yield
        finally:
            for number, handler in self._handlers.items():
                signal.signal(number, signal.SIG_DFL if handler is None else handler)

    def _note(self, number: int, frame: Any) -> None:
        if self.signal is None:
            self.signal, self._since = number, time.monotonic()
        elif self._insists and number == signal.SIGINT:
            raise KeyboardInterrupt  # a user's agent may hang; the last saved state is on disk
        elif time.monotonic() - self._since > _REPEAT:
            self._insists = True

    def pass_on(self) -> None:
        """Once the run is saved, give the signal to the caller's own handler, or else end as it would have."""
        if self.signal is None:
            return
        if callable(self._handlers[self.signal]):
            signal.raise_signal(self.signal)
        elif self.signal == signal.SIGINT:
            raise KeyboardInterrupt
        else:
            raise SystemExit(128 + self.signal)
