"""A client's connection to one gRPC server."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import grpc

from robonix_pilot.rpc.access import Access, Address
from robonix_pilot.rpc.multiplex.client import SharedStream
from robonix_pilot.rpc.multiplex.frames import OPEN, SHARED_BYTES
from robonix_pilot.rpc.schema import (
    MAX_MESSAGE_BYTES,
    WATCHFUL_METHOD,
    WATCHFUL_SERVICE,
    Message,
    Method,
    serialize,
)

_OPTIONS = (
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.enable_http_proxy", 0),  # a proxy in the environment is meant for the model server
    ("grpc.enable_retries", 0),  # a plan is never sent twice
    ("grpc.use_local_subchannel_pool", 1),  # a new channel does not inherit an old one's backoff
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
)


class Channel:
    """Make it on the running loop.

    It sends no keepalive pings, for which a server with gRPC's default settings drops a long and
    quiet call. `check` finds a silent peer instead.
    """

    def __init__(self, address: str, access: Access) -> None:
        self.address = Address.parse(address).dialable
        self._metadata = access.metadata(self.address)
        self._callables: dict[Method, Any] = {}
        self.multiplexed = False
        self._shared: SharedStream | None = None
        if access.trusted:
            credentials = grpc.ssl_channel_credentials(access.trusted)
            self._channel = grpc.aio.secure_channel(str(self.address), credentials, _OPTIONS)
        else:
            self._channel = grpc.aio.insecure_channel(str(self.address), _OPTIONS)

    def call(
        self,
        method: Method,
        request: Message | bytes,
        timeout: float | None,
        metadata: tuple[tuple[str, str], ...] = (),
    ) -> Any:
        """Start a call: await it, or iterate over it if it streams. Raises grpc.aio.AioRpcError."""
        data = serialize(request)
        # A long request goes by itself, so that no cancel has to wait behind it.
        if self.multiplexed and not metadata and len(data) < SHARED_BYTES:
            if not (self._shared and self._shared.is_open):
                self._shared = SharedStream(self._open_shared(None))
            return self._shared.call(method, data, timeout)
        if method not in self._callables:
            make: Any = self._channel.unary_stream if method.streams else self._channel.unary_unary
            parse = method.response.FromString if method.response else None
            self._callables[method] = make(method.path, None, parse)
        return self._callables[method](data, timeout=timeout, metadata=self._metadata + metadata)

    @property
    def ready(self) -> bool:
        return self._channel.get_state() is grpc.ChannelConnectivity.READY

    @property
    def failing(self) -> bool:
        return self._channel.get_state() is grpc.ChannelConnectivity.TRANSIENT_FAILURE

    async def check(self, timeout: float) -> str:
        """Why the peer does not answer, or nothing. "No such method" is an answer too."""
        probe: Any = self._channel.unary_unary("/grpc.health.v1.Health/Check")
        try:
            await probe(b"", timeout=timeout, metadata=self._metadata)
        except grpc.aio.AioRpcError as error:
            if error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
                return cause(error)
        return ""

    async def is_watchful(self, timeout: float) -> bool:
        """Whether the peer says that it cancels the work of a caller that is lost."""
        probe: Any = self._channel.unary_unary(f"/{WATCHFUL_SERVICE}/{WATCHFUL_METHOD}")
        try:
            await probe(b"", timeout=timeout, metadata=self._metadata)
        except grpc.aio.AioRpcError:
            return False
        return True

    async def multiplex(self, timeout: float) -> None:
        """From now on, carry the calls on one lasting stream, if the peer can take that.

        Only on this computer: over a slow link, a picture would hold up the replies behind it.
        """
        if self.address.loopback:
            probe = self._open_shared(timeout, requests=iter(()))
            self.multiplexed = await probe.code() is grpc.StatusCode.OK

    async def close(self) -> None:
        if self._shared:
            await self._shared.close()
        await self._channel.close(None)

    def _open_shared(self, timeout: float | None, requests: Iterator[bytes] | None = None) -> Any:
        start: Any = self._channel.stream_stream(OPEN.path, None, OPEN.response.FromString)
        return start(requests, timeout=timeout, metadata=self._metadata)


def cause(error: grpc.aio.AioRpcError) -> str:
    """A failed call in a few words."""
    details = " ".join((error.details() or "").split())
    if error.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
        return "no answer in time"
    if "connection refused" in details.lower():
        return "connection refused"
    # gRPC wraps the cause of a failed connection in its own account of every address tried.
    details = details.rpartition("last error: ")[2].removeprefix(f"{error.code().name}: ")
    return f"{error.code().name}: {details:.300}"
