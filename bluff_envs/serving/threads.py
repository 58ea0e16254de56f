"""Slow work beside the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

from bluff_envs.agents.waiting import Result, in_daemon_thread


async def apart(work: Callable[..., Result], *arguments: Any) -> Result:
    """In a thread of its own. A pool could fill up with agents that hang, and would keep the process from ending."""

    def run() -> Result:
        try:
            return work(*arguments)
        except BaseException as error:
            if isinstance(error, Exception) and not isinstance(error, StopIteration | CancelledError):
                raise
            raise RuntimeError(repr(error)) from error  # asyncio would take it for an order to stop

    return await asyncio.wrap_future(in_daemon_thread(run))
