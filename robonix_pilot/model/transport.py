"""HTTP to a model server, with a clear message for every failure."""

from __future__ import annotations

import asyncio
import os
import re
import socket
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from typing import Any

from robonix_pilot.core.chat import Fault, ModelError
from robonix_pilot.model import faults, loopback
from robonix_pilot.model.endpoint import Endpoint
from robonix_pilot.model.protocols import PROTOCOLS
from robonix_pilot.model.sender import Payload, Sender, read_body

_MAX_JSON_BYTES = 16_000_000
_HANG_UPS = {"RemoteProtocolError", "ReadError", "WriteError", "HungUpError"}  # of any client

_AnySender = Sender | loopback.LoopbackSender


class HttpTransport:
    """Bytes out and bytes in. Every failure is a ModelError, and callers set the deadlines."""

    def __init__(self, endpoint: Endpoint, *, uploads: bool = False) -> None:
        self._endpoint = endpoint
        is_plain = loopback.suits(endpoint) and not uploads
        self._plain = loopback.LoopbackSender(endpoint) if is_plain else None
        self._loading: asyncio.Future[Sender] | None = None

    async def ready(self) -> _AnySender:
        if self._plain:
            return self._plain
        if self._loading is None:
            loop = asyncio.get_running_loop()
            self._loading = loop.run_in_executor(None, Sender, self._endpoint)
        try:
            return await asyncio.shield(self._loading)
        except (ImportError, OSError, ValueError) as error:  # also a bad proxy or certificate file
            cause = re.sub(r"//\S+@", "//", self._endpoint.quote(str(error)))
            sdk = PROTOCOLS[self._endpoint.protocol].sdk
            fix = f": pip install {sdk}" if isinstance(error, ImportError) else ""
            raise ModelError(
                f"the {sdk} client cannot start: {cause}{fix}", Fault.PERMANENT
            ) from None

    @asynccontextmanager
    async def open(self, path: str, body: Payload = None) -> AsyncIterator[AsyncIterator[bytes]]:
        """POST the body, or GET without one, and give the response's bytes as they come."""
        client = await self.ready()
        with self._translating("cannot reach"):
            response = await _send(client, path, body)
        with self._translating("lost"):
            try:
                async with aclosing(response.aiter_bytes()) as chunks:
                    yield chunks
            finally:
                await response.aclose()

    async def json(self, path: str, body: Payload = None) -> dict[str, Any]:
        async with self.open(path, body) as chunks:
            value = await read_body(chunks, _MAX_JSON_BYTES)
        if not isinstance(value, dict):
            raise faults.not_a_model_server(self._endpoint)
        if value.get("error"):
            raise faults.classify(self._endpoint, 200, value)
        return value

    async def close(self) -> None:
        if self._plain:
            await self._plain.close()
        loading, self._loading = self._loading, None
        if loading and loading.done() and not loading.exception():
            await loading.result().close()

    @contextmanager
    def _translating(self, what: str) -> Iterator[None]:
        try:
            yield
        except ModelError:
            raise
        except Exception as error:  # noqa: BLE001 - the HTTP library differs between versions
            # `from None`: the original holds the request, and so the key.
            raise self._translate(error, what) from None

    def _translate(self, error: Exception, what: str) -> ModelError:
        endpoint = self._endpoint
        if isinstance(error.__cause__, ModelError):  # from our hook; older clients wrap it
            return error.__cause__
        cause = _root_cause(error)
        fix = f"check {endpoint.setting('upstream')}, and that the server is running"
        if isinstance(cause, ssl.SSLCertVerificationError):
            fix = "set SSL_CERT_FILE to the certificate of its authority"
        elif isinstance(cause, ssl.SSLError) and cause.reason == "WRONG_VERSION_NUMBER":
            fix = f"it does not speak TLS, so use http:// in {endpoint.setting('upstream')}"
        return ModelError(
            f"{what} the model server at {endpoint.base_url} "
            f"({endpoint.quote(_describe(cause))}): {fix}",
            Fault.TRANSIENT if fix.startswith("check") else Fault.PERMANENT,
        )


async def _send(client: _AnySender, path: str, body: Payload) -> Any:
    """Send once more if the server hangs up before it answers.

    A server can close a kept connection just as a request uses it. llama.cpp's does so after
    every stream, although it announces keep-alive.
    """
    try:
        return await client.send(path, body)
    except Exception as error:
        if _HANG_UPS.isdisjoint(type(one).__name__ for one in (error, error.__cause__)):
            raise
    return await client.send(path, body)


def _root_cause(error: BaseException) -> BaseException:
    for _ in range(10):
        inner = error.__cause__ or error.__context__ or getattr(error, "exceptions", [None])[0]
        if not isinstance(inner, Exception) or isinstance(error, ssl.SSLError):
            break
        error = inner
    return error


def _describe(error: BaseException) -> str:
    if isinstance(error, socket.gaierror):
        return "unknown host"
    if isinstance(error, TimeoutError):
        return "no answer"
    if isinstance(error, OSError) and error.errno and not isinstance(error, ssl.SSLError):
        return os.strerror(error.errno).lower()
    return str(error) or type(error).__name__
