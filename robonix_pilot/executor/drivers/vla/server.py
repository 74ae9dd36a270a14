"""The link to a policy server. It sets no deadline: whoever waits for it does."""

from __future__ import annotations

import os
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.frames import CloseCode
from websockets.uri import parse_uri

from robonix_pilot.executor.drivers.vla import wire
from robonix_pilot.executor.drivers.vla.values import FaultError
from robonix_pilot.executor.vla_keys import VlaKeys


class _DirectConnect(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """The pictures and the key go only where the file says."""
        return exc


class PolicyServer:
    def __init__(self, options: VlaKeys) -> None:
        """Raises ConfigError."""
        try:
            address = parse_uri(options.url)
        except (WebSocketException, ValueError):
            raise options["url"].error("url must look like ws://HOST:PORT") from None
        if address.username:
            raise options["url"].error("url must not hold a login; use api_key_env")
        self._url = options.url
        self._tls = ssl.create_default_context() if address.secure else None  # it is slow to make
        self._key_variable = options.api_key_env
        self._name = f"the policy server at {address.host}:{address.port}"

    def __str__(self) -> str:
        return self._name

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[ClientConnection]:
        """Raises FaultError, also for what the connection raises inside the block."""
        socket = None
        try:
            socket = await _DirectConnect(
                self._url,
                additional_headers=self._headers(),
                ssl=self._tls,
                compression=None,
                proxy=None,
                open_timeout=None,
                ping_interval=None,  # openpi's server answers no ping while it infers
                max_size=wire.MAX_REPLY_BYTES,
                max_queue=2,
            )
            await socket.recv()  # its metadata
            yield socket
        except ConnectionClosed as closed:
            if closed.sent and closed.sent.code == CloseCode.MESSAGE_TOO_BIG:
                raise FaultError(f"{self} sent over {wire.MAX_REPLY_BYTES:,} bytes") from None
            raise FaultError(f"{self} has closed the connection") from None
        except (OSError, WebSocketException, UnicodeError) as error:
            raise FaultError(f"{self} cannot be reached: {error!s:.200}") from None
        finally:
            if socket:
                socket.transport.abort()  # a frozen server would never finish a closing handshake

    def _headers(self) -> dict[str, str]:
        if not self._key_variable:
            return {}
        key = os.environ.get(self._key_variable, "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise FaultError(f"the variable {self._key_variable} has no API key")
        return {"Authorization": f"Api-Key {key}"}
