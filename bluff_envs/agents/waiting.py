"""Waiting for users' agents, which may be slow, may be coroutines, and may never answer."""

import asyncio
import concurrent.futures
import contextvars
import functools
import inspect
import os
import threading
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

Result = TypeVar("Result")

abandoned: contextvars.ContextVar[threading.Event | None] = contextvars.ContextVar("abandoned", default=None)
"""Set in a thread whose caller may give up on it. From then on, no agent is asked or waited for there."""
_first_use = threading.Lock()


def in_daemon_thread(work: Callable[..., Result], *arguments: Any) -> concurrent.futures.Future[Result]:
    """As `ThreadPoolExecutor.submit`, whose threads would keep the process from ending while an agent hangs."""
    future: concurrent.futures.Future[Result] = concurrent.futures.Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return future


def reply_of(choose: Callable[[Any], Any], view: Any) -> Any:
    _check_wanted()
    return awaited(choose(view))


def awaited(reply: Any) -> Any:
    """What a function gave, be it plain or async."""
    if not inspect.isawaitable(reply):
        return reply
    with _first_use:
        loop = _loop(os.getpid())
    future = asyncio.run_coroutine_threadsafe(_outcome(reply), loop)
    try:
        while not concurrent.futures.wait([future], timeout=0.1).done:
            _check_wanted()
    finally:
        future.cancel()
    value, error = future.result()
    if error is not None:
        raise error
    return value


def _check_wanted() -> None:
    if (given_up := abandoned.get()) is not None and given_up.is_set():
        raise concurrent.futures.CancelledError


async def _outcome(reply: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    try:
        return await reply, None
    except (SystemExit, KeyboardInterrupt) as error:  # these would end the loop's thread
        return None, error


@functools.cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """One loop a process, in a thread of its own: a notebook's is busy, and clients must keep the one they met."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="bluff_envs event loop", daemon=True).start()
    return loop
