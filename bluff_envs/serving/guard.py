"""What every request must pass before a route sees it, and the headers that every answer gets."""

import ipaddress
import socket
from collections.abc import Sequence
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bluff_envs.serving.limits import Refusal

_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _name_in(place: str) -> str:
    """The host's name in lower case, without any scheme or port."""
    try:
        return str(_address(place) or urlsplit(place if "//" in place else f"//{place}").hostname or "")
    except ValueError:
        return ""


def is_loopback(host: str) -> bool:
    return host.lower() == "localhost" or getattr(_address(host), "is_loopback", False)


def is_every_address(host: str) -> bool:
    return getattr(_address(host), "is_unspecified", False)


def refused(refusal: Refusal) -> JSONResponse:
    return JSONResponse(
        {"error": str(refusal)}, refusal.status, {"retry-after": "1"} if refusal.status == 429 else None
    )


class Guard:
    """Another site can point a name of its own at this server, so only known names pass. A bare address is safe."""

    def __init__(self, app: ASGIApp, host: str, names: Sequence[str]) -> None:
        self._app, self._public = app, not is_loopback(host)
        own = [socket.gethostname(), f"{socket.gethostname()}.local"] if self._public else []
        self._allowed = {_name_in(name) for name in names} - {""}
        self._names = {name.lower() for name in (host, *own)} | self._allowed

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        try:
            if scope["type"] == "http":
                self._check(Headers(scope=scope))
        except Refusal as refusal:
            await refused(refusal)(scope, receive, with_headers)
        else:
            await self._app(scope, receive, with_headers)

    def _check(self, headers: Headers) -> None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        name = "" if set(host) & set("@/?#\\") else _name_in(host)
        if not (is_loopback(name) or name in self._names or (self._public and _address(name))):
            raise Refusal(403, "This server does not answer to that Host. To allow it, start it with --allow-host.")
        is_own = origin is None or origin.lower() in (f"http://{host}", f"https://{host}")
        if not (is_own or _name_in(origin or "") in self._allowed):  # a proxy may have rewritten the Host
            raise Refusal(403, "This request has the Origin of another site, so it is refused.")
