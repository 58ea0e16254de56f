"""Listening, and stopping at once on Ctrl-C."""

import contextlib
import errno
import os
import socket
import sys
import threading
import webbrowser
from collections.abc import Sequence
from typing import Any

import uvicorn

from bluff_envs.engine.table import Table
from bluff_envs.errors import BadInput, brief, printable
from bluff_envs.serving import review
from bluff_envs.serving.app import make_app
from bluff_envs.serving.catalogue import Catalogue
from bluff_envs.serving.choices import bluff_probabilities
from bluff_envs.serving.guard import is_every_address, is_loopback
from bluff_envs.serving.limits import MAX_CONNECTIONS
from bluff_envs.serving.lobby import Lobby

PORT = 8765
_PORTS = 20
"""With no port given, so many are tried."""
_SPARE_FILES = 32
"""Open files that connections must leave for saving and compiling."""
_SWITCH_SECONDS = 0.0001
"""How long an agent that computes in Python may keep the other tables waiting, each time."""


def _most_files() -> int:
    """Raise the limit on open files to what the connections need, as far as the system allows, and return it."""
    wanted = MAX_CONNECTIONS + 2 * _SPARE_FILES
    if sys.platform == "win32":
        return wanted
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < wanted:  # no limit may be given as -1
        soft = min(hard, wanted) if hard >= 0 else wanted
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    return soft if soft >= 0 else wanted


class _Listener(socket.socket):
    """Uvicorn refuses a connection only once it sends a request, so silent ones could still use up the open files."""

    most_files: int

    def accept(self) -> tuple[socket.socket, Any]:
        connection, address = super().accept()
        if connection.fileno() < self.most_files - _SPARE_FILES:  # a new file gets the lowest free number
            return connection, address
        with connection, contextlib.suppress(OSError):
            connection.send(b"HTTP/1.1 503 Service Unavailable\r\ncontent-length: 0\r\nconnection: close\r\n\r\n")
        raise ConnectionAbortedError


def listen(host: str, port: int | None) -> _Listener:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    both = family == socket.AF_INET6 and is_every_address(host)
    for each in range(PORT, PORT + _PORTS) if port is None else [port]:
        try:
            return _Listener(fileno=socket.create_server((host, each), family=family, dualstack_ipv6=both).detach())
        except (OSError, TypeError, ValueError) as error:
            if getattr(error, "errno", None) != errno.EADDRINUSE:
                code = getattr(error, "errno", None) or 0
                cause = os.strerror(code) if code > 0 else "it is not an address of this computer"
                raise BadInput(
                    f"Cannot listen on {brief(host)}, port {each}: {cause}. Check --host and --port."
                ) from None
    raise BadInput(f"The port {port or PORT} is in use. Stop the program that has it, or give another --port.")


def _url(host: str, port: int) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def _own_address() -> str:
    """One that other computers of the network can reach, as far as this one knows."""
    name = socket.gethostname()
    with contextlib.suppress(OSError):
        return next((each for each in socket.gethostbyname_ex(name)[2] if not is_loopback(each)), f"{name}.local")
    return name


def _warm_up(catalogue: Catalogue) -> None:
    """Compile what the first game will need, while the person is still on the first page."""
    table = Table(catalogue.first, seed=0)
    if (seat := table.to_act) is not None:
        bluff_probabilities(table, seat)
        review.hint(table, seat, [""] * table.num_players, *catalogue.adviser(table.game))


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, lobby: Lobby, lines: list[str], opened: str | None) -> None:
        super().__init__(config)
        self._lobby, self._lines, self._opened = lobby, lines, opened

    async def startup(self, sockets: Any = None) -> None:
        await super().startup(sockets)
        print(*map(printable, self._lines), sep="\n", flush=True)
        threading.Thread(target=_warm_up, args=[self._lobby.catalogue], daemon=True).start()
        if self._opened:
            threading.Thread(target=webbrowser.open, args=[self._opened], daemon=True).start()

    async def shutdown(self, sockets: Any = None) -> None:
        for room in self._lobby.rooms.values():
            room.stop()
        await super().shutdown(sockets)


def serve(lobby: Lobby, listener: _Listener, host: str, names: Sequence[str], browser: bool) -> None:
    port = listener.getsockname()[1]
    own = _url("localhost" if is_every_address(host) else host, port)
    link = None if is_loopback(host) else _url(_own_address() if is_every_address(host) else host, port)
    lines = [
        f"Play at {own}",
        f"Friends on your network can open {link}" if link else "To let friends join, add --host 0.0.0.0",
        f"Finished games are added to {lobby.store.games}",
        "Press Ctrl-C to stop. Games in progress go on at the next start.",
    ]
    listener.most_files = _most_files()
    config = uvicorn.Config(
        make_app(lobby, host, names, link),
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        lifespan="on",
        loop="asyncio",
        limit_concurrency=min(MAX_CONNECTIONS, max(listener.most_files - 2 * _SPARE_FILES, _SPARE_FILES)),
        timeout_graceful_shutdown=2,
    )
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    sys.setswitchinterval(_SWITCH_SECONDS)
    _Server(config, lobby, lines, own if browser else None).run([listener])
