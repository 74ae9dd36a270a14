"""Plain HTTP/1.1 to a server on this computer, with h11 and nothing above it.

Such a server needs no proxy and no TLS. The layers that httpx has for those cost a millisecond in
each round, and 5 MB.
"""

from __future__ import annotations

import asyncio
import errno
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

import h11

from robonix_pilot.core.waits import within
from robonix_pilot.model.endpoint import Endpoint
from robonix_pilot.model.sender import CONNECT_TIMEOUT_S, Payload, raise_if_refused

KEEP_S = 5.0  # most servers close an idle connection after that
_HUNG_UP = "the server hung up"
_MAX_HEADER_BYTES = 100_000


class HungUpError(Exception):
    """The server has closed the connection."""


def suits(endpoint: Endpoint) -> bool:
    is_plain = endpoint.loopback and endpoint.origin.startswith("http://")
    return is_plain and endpoint.protocol == "chat"


class LoopbackSender:
    """As `Sender`, but for uploads."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._server = urlsplit(endpoint.origin)
        self._query = f"?{urlencode(endpoint.query)}" if endpoint.query else ""
        self._base_url = endpoint.base_url
        self._headers = [("Host", self._server.netloc), ("Accept-Encoding", "identity")]
        if endpoint.api_key:
            self._headers.append(("Authorization", f"Bearer {endpoint.api_key}"))
        self._idle: list[_Connection] = []

    async def send(self, path: str, body: Payload) -> Response:
        """POST the JSON, or GET without any. A path with no leading slash is a whole URL."""
        assert body is None or isinstance(body, bytes)
        url = self._base_url + path if path.startswith("/") else path
        target = quote(urlsplit(url).path, safe="/%:@!$&'()*+,;=") + self._query
        headers = self._headers
        if body is not None:
            size = str(len(body))
            headers = [*headers, ("Content-Type", "application/json"), ("Content-Length", size)]
        method = "GET" if body is None else "POST"
        request = h11.Request(method=method, target=target, headers=headers)
        connection = self._kept() or await self._connect()
        try:
            response = Response(await connection.ask(request, body), connection, self._idle)
            await raise_if_refused(self._endpoint, response)
        except BaseException:
            connection.close()
            raise
        return response

    async def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _kept(self) -> _Connection | None:
        while self._idle:
            if (connection := self._idle.pop()).is_usable:
                return connection
            connection.close()
        return None

    async def _connect(self) -> _Connection:
        if self._server.hostname != "localhost":
            return await self._connect_to(self._server.hostname or "")
        for host in ("127.0.0.1", "::1"):
            with suppress(OSError):  # asyncio would join the two causes into one long text
                return await self._connect_to(host)
        raise ConnectionRefusedError(errno.ECONNREFUSED, "")

    async def _connect_to(self, host: str) -> _Connection:
        loop = asyncio.get_running_loop()
        opening = loop.create_connection(_Connection, host, self._server.port or 80)
        return (await within(CONNECT_TIMEOUT_S, opening))[1]


class Response:
    """As much of httpx's as the transport uses."""

    def __init__(
        self, head: h11.Response, connection: _Connection, idle: list[_Connection]
    ) -> None:
        self.status_code = head.status_code
        self.is_success = 200 <= head.status_code < 300
        self.headers = {name.decode(): value.decode("latin-1") for name, value in head.headers}
        self._connection = connection
        self._idle = idle

    async def aiter_bytes(self) -> AsyncIterator[bytes]:
        while isinstance(event := await self._connection.next_event(), h11.Data):
            yield bytes(event.data)

    async def aclose(self) -> None:
        """A body that was not read to its end closes the connection, so that the model stops."""
        if self._connection.start_over():
            self._idle.append(self._connection)
        else:
            self._connection.close()


class _Connection(asyncio.Protocol):
    def __init__(self) -> None:
        self._http = h11.Connection(h11.CLIENT, _MAX_HEADER_BYTES)
        self._transport: Any = None
        self._arrived = asyncio.Event()
        self._lost = False
        self._kept_until = 0.0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self._http.receive_data(data)
        self._arrived.set()
        if self._http.our_state is h11.IDLE:  # nothing was asked, so it is a farewell
            self.close()

    def connection_lost(self, exc: Exception | None) -> None:
        self._lost = True
        if exc is None:  # a body of no stated length ends so, but a reset may have cut it
            self._http.receive_data(b"")
        self._arrived.set()

    @property
    def is_usable(self) -> bool:
        return not self._transport.is_closing() and time.monotonic() < self._kept_until

    async def ask(self, request: h11.Request, body: bytes | None) -> h11.Response:
        events = [request, h11.Data(data=body or b""), h11.EndOfMessage()]
        self._transport.write(b"".join(self._http.send(event) or b"" for event in events))
        while not isinstance(event := await self.next_event(), h11.Response):
            if not isinstance(event, h11.InformationalResponse):
                raise HungUpError(_HUNG_UP)
        return event

    async def next_event(self) -> object:
        try:
            while (event := self._http.next_event()) is h11.NEED_DATA and not self._lost:
                self._arrived.clear()
                await self._arrived.wait()
        except h11.RemoteProtocolError:
            if not self._lost:
                raise
            event = h11.NEED_DATA
        if event is h11.NEED_DATA:
            raise HungUpError(_HUNG_UP)
        return event

    def start_over(self) -> bool:
        """False if it cannot take another request."""
        http = self._http
        if (http.our_state, http.their_state) != (h11.DONE, h11.DONE) or http.trailing_data[0]:
            return False
        http.start_next_cycle()
        self._kept_until = time.monotonic() + KEEP_S
        return True

    def close(self) -> None:
        self._transport.abort()
