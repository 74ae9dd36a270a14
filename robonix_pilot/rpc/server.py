"""A gRPC server, with TLS and the token."""

from __future__ import annotations

import asyncio
import contextlib
import socket
import uuid
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import grpc

from robonix_pilot.rpc.access import Access, Address
from robonix_pilot.rpc.multiplex import frames
from robonix_pilot.rpc.multiplex.server import MultiplexService
from robonix_pilot.rpc.people import People
from robonix_pilot.rpc.schema import (
    MAX_MESSAGE_BYTES,
    WATCHFUL_METHOD,
    WATCHFUL_SERVICE,
    Handler,
    Method,
    Service,
    serialize,
)
from robonix_pilot.settings.errors import ConfigError

_OPTIONS = (
    ("grpc.so_reuseport", 0),  # or a second server would quietly take half of the calls
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.http2.min_ping_interval_without_data_ms", 100),
    ("grpc.http2.max_ping_strikes", 0),
)
# Only a connection with a call is pinged: an idle client of an old gRPC may be slow to answer.
_WATCHFUL = (
    ("grpc.keepalive_time_ms", 400),
    ("grpc.keepalive_timeout_ms", 1100),
    ("grpc.http2.ping_timeout_ms", 1100),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_time_between_pings_ms", 200),
)


class Server:
    """Make it on the running loop; it takes its port at once, or raises ConfigError.

    A `watchful` server cancels the handlers of a client that has been silent for 1.5 s.
    It also takes the tokens of `people`. Viewers can call only what `open_to_viewers` names.
    """

    def __init__(
        self, listen: str, access: Access, *, watchful: bool = False, people: People | None = None
    ) -> None:
        access.check_listen(listen)
        wanted = Address.parse(listen)
        self._for_viewers: set[str] = set()
        check = _TokenCheck(access, people or People(), self._for_viewers)
        self._server = grpc.aio.server(
            interceptors=[check] if access.token else [],
            options=_OPTIONS + (_WATCHFUL if watchful else ()),
        )
        _check_free(wanted)
        try:
            if access.certificate:
                credentials = grpc.ssl_server_credentials([(access.key, access.certificate)])
                port = self._server.add_secure_port(str(wanted), credentials)
            else:
                port = self._server.add_insecure_port(str(wanted))
        except RuntimeError:
            port = 0
        if not port:
            raise ConfigError(f"cannot listen on {wanted}")
        self.bound = Address(wanted.host, port)
        self.address = str(self.bound.dialable)
        self.services: list[str] = []
        self._to_self: grpc.aio.Channel | None = None
        self._handlers: dict[str, tuple[Method, Handler]] = {}
        self.closing: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._multiplex = MultiplexService(self._handlers, self.closing)
        if watchful:
            affirm: Any = grpc.unary_unary_rpc_method_handler(_affirm)
            marker = grpc.method_handlers_generic_handler(
                WATCHFUL_SERVICE, {WATCHFUL_METHOD: affirm}
            )
            self._server.add_generic_rpc_handlers([marker])

    def poller(self) -> Callable[[], Awaitable[None]]:
        """Before `start`: a call to this server itself, which waits behind those already there.

        It has a socket of its own, since the certificate need not name this machine.
        """
        address = f"unix-abstract:robonix-pilot-{uuid.uuid4().hex}"
        self._server.add_insecure_port(address)
        self._to_self = grpc.aio.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
        check: Any = self._to_self.unary_unary("/grpc.health.v1.Health/Check")

        async def poll() -> None:
            with contextlib.suppress(grpc.aio.AioRpcError):  # a refusal has waited its turn too
                await check(b"")

        return poll

    def multiplex(self) -> None:
        """Before `start`: serve the methods on a shared stream too. See `Channel.multiplex`."""
        self.add(frames.SERVICE, Open=self._multiplex.open)

    def add(self, service: Service, **handlers: Handler) -> None:
        """Serve methods by their names, before `start`."""
        table: Mapping[str, Any] = {
            name: _method_handler(service, name, handler) for name, handler in handlers.items()
        }
        generic = grpc.method_handlers_generic_handler(service.name, dict(table))
        self._server.add_generic_rpc_handlers([generic])
        self.services.append(service.name)
        for name, handler in handlers.items():
            if not (method := service.methods[name]).takes_stream:
                self._handlers[method.path] = method, handler

    def open_to_viewers(self, service: Service, *methods: str) -> None:
        self._for_viewers.update(f"/{service.name}/{name}" for name in methods)

    async def start(self) -> None:
        await self._server.start()

    async def close(self, grace_s: float = 1.0) -> None:
        if not self.closing.done():
            self.closing.set_result(None)
        await self._server.stop(grace_s)
        if self._to_self:
            await self._to_self.close(None)


def _method_handler(service: Service, name: str, handler: Handler) -> Any:
    method = service.methods[name]
    make: Any = grpc.unary_unary_rpc_method_handler
    if method.takes_stream:
        make = grpc.stream_stream_rpc_method_handler
    elif method.streams:
        make = grpc.unary_stream_rpc_method_handler
    return make(handler, method.request.FromString, serialize)


async def _affirm(_request: bytes, _context: Any) -> bytes:
    return b""


def _check_free(address: Address) -> None:
    """gRPC writes its own lines to stderr when it cannot bind, and does not say why."""
    try:
        with socket.socket(address.family) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((address.host, address.port))
    except OSError as error:
        raise ConfigError(f"cannot listen on {address}: {error.strerror}") from error


class _TokenCheck(grpc.aio.ServerInterceptor):
    def __init__(self, access: Access, people: People, for_viewers: set[str]) -> None:
        self._access = access
        self._people = people
        self._for_viewers = for_viewers

    async def intercept_service(self, continuation: Any, handler_call_details: Any) -> Any:
        metadata = handler_call_details.invocation_metadata
        person = self._people.find(metadata)
        if person is None and not self._access.admits(metadata):
            return _refusal(grpc.StatusCode.UNAUTHENTICATED, "grpc.token is missing or wrong")
        if person and person.viewer and handler_call_details.method not in self._for_viewers:
            return _refusal(grpc.StatusCode.PERMISSION_DENIED, person.refusal)
        return await continuation(handler_call_details)


def _refusal(code: grpc.StatusCode, cause: str) -> Any:
    async def refuse(_requests: Any, context: Any) -> None:
        await context.abort(code, cause)

    return grpc.stream_stream_rpc_method_handler(refuse)  # reads no request, fits any method
