"""Slow work beside the event loop."""

import asyncio
import contextlib
import threading
from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")


async def apart(work: Callable[..., Result], *arguments: Any) -> Result:
    """In a thread of its own. A pool could fill up with agents that hang, and would keep the process from ending."""
    loop = asyncio.get_running_loop()
    future: asyncio.Future[Result] = loop.create_future()

    def settle(method: Callable[[Any], None], value: Any) -> None:
        if not future.done():
            method(value)

    def run() -> None:
        outcome: tuple[Callable[[Any], None], Any]
        try:
            outcome = future.set_result, work(*arguments)
        except BaseException as error:
            plain = isinstance(error, Exception) and not isinstance(error, StopIteration)
            outcome = future.set_exception, error if plain else RuntimeError(repr(error))
        with contextlib.suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(settle, *outcome)

    threading.Thread(target=run, daemon=True).start()
    return await future
