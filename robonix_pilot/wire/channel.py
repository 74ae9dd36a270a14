"""A client's connection to one gRPC server."""

from __future__ import annotations

from typing import Any

import grpc

from robonix_pilot.wire.access import Access, Address
from robonix_pilot.wire.schema import Message, Method

MAX_MESSAGE_BYTES = 32 * 2**20  # a raw 1080p frame in base64 is 8 MiB

_OPTIONS = (
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.enable_http_proxy", 0),  # a proxy in the environment is meant for the model server
    ("grpc.enable_retries", 0),  # a plan is never sent twice
    ("grpc.use_local_subchannel_pool", 1),  # a new channel does not inherit an old one's backoff
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
)
# Robonix's Rust servers and ours accept any rate of pings. A server with gRPC's default settings
# would hang up on these, so they are sent only where a long and quiet call must be watched.
_WATCHFUL = (
    ("grpc.keepalive_time_ms", 1000),
    ("grpc.keepalive_timeout_ms", 3000),
    ("grpc.http2.ping_timeout_ms", 3000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_time_between_pings_ms", 500),
)


class Channel:
    """Make it on the running loop. A `watchful` one fails its calls when the peer falls silent."""

    def __init__(self, address: str, access: Access, *, watchful: bool = False) -> None:
        self.address = Address.parse(address).dialable
        self._metadata = access.metadata(self.address)
        self._callables: dict[str, Any] = {}
        options = _OPTIONS + (_WATCHFUL if watchful else ())
        if access.trusted:
            credentials = grpc.ssl_channel_credentials(access.trusted)
            self._channel = grpc.aio.secure_channel(str(self.address), credentials, options)
        else:
            self._channel = grpc.aio.insecure_channel(str(self.address), options)

    def call(self, method: Method, request: Message | bytes, timeout: float | None) -> Any:
        """Start a call: await it, or iterate over it if it streams. Raises grpc.aio.AioRpcError."""
        if method.path not in self._callables:
            make: Any = self._channel.unary_stream if method.streams else self._channel.unary_unary
            self._callables[method.path] = make(method.path, None, method.response.FromString)
        data = request if isinstance(request, bytes) else request.SerializeToString()
        return self._callables[method.path](data, timeout=timeout, metadata=self._metadata)

    async def close(self) -> None:
        await self._channel.close(None)


def cause(error: grpc.aio.AioRpcError) -> str:
    """A failed call in a few words."""
    details = " ".join((error.details() or "").split())
    if error.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
        return "no answer in time"
    if "connection refused" in details.lower():
        return "connection refused"
    return f"{error.code().name}: {details:.300}"
