"""Who may use the console. Another site in the operator's browser must not move the robot."""

from __future__ import annotations

import hmac
import ipaddress
import socket
from collections.abc import Sequence

from aiohttp import web
from aiohttp.typedefs import Handler

from robonix_pilot.rpc.access import Address

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


class Guard:
    def __init__(self, address: Address, token: str = "", more_hosts: Sequence[str] = ()) -> None:
        self.address = address
        self._token = token
        own = [] if address.loopback else [socket.gethostname(), f"{socket.gethostname()}.local"]
        self._hosts = {name.lower() for name in ("localhost", address.host, *own, *more_hosts)}

    def admits(self, token: str) -> bool:
        """Whether it is the console's own token. `visitors` checks those of people."""
        return not self._token or hmac.compare_digest(
            token.encode(errors="replace"), self._token.encode()
        )

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not self._is_our_name(request):
            raise web.HTTPForbidden(text="This is not a name of the console. See --allow-host.")
        origin = request.headers.get("Origin")
        if origin is not None and origin.partition("://")[2] != request.host:
            raise web.HTTPForbidden(text="Other sites may not use the console.")
        if request.method == "POST" and request.content_type != "application/json":
            raise web.HTTPUnsupportedMediaType(text="Send application/json.")  # no plain form can
        return await handler(request)

    def _is_our_name(self, request: web.Request) -> bool:
        """Another site can point its own name at this machine, but cannot take its number."""
        try:
            host = request.url.host or ""
            return host in self._hosts or (
                ipaddress.ip_address(host).is_loopback or not self.address.loopback
            )
        except ValueError:
            return False


async def add_headers(_request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
