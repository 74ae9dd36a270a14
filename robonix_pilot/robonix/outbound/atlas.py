"""The client of Robonix's registry."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Sequence
from typing import Any

import grpc

from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.robonix.constants import Transport
from robonix_pilot.rpc.access import Access
from robonix_pilot.rpc.channel import Channel, cause
from robonix_pilot.rpc.schema import Message, Method, schema

DEADLINE_S = 3.0


class AtlasError(ExecutorError):
    def __init__(self, message: str, code: grpc.StatusCode) -> None:
        super().__init__(message)
        self.code = code


class AtlasClient:
    """Every method raises AtlasError."""

    def __init__(self, address: str, access: Access, consumer_id: str) -> None:
        self._access = access
        self._consumer_id = consumer_id
        self._channel = Channel(address, access)
        self._methods = schema().services["Atlas"].methods
        self._raw_query = dataclasses.replace(self._methods["Query"], response=None)
        self.address = self._channel.address

    async def ask(self, name: str, **fields: Any) -> Message:
        method = self._methods[name]
        return await self._call(method, method.request(**fields))

    async def ask_optional(self, name: str, **fields: Any) -> Message:
        """Like `ask`, with an empty reply from an atlas that lacks the method or the thing."""
        try:
            return await self.ask(name, **fields)
        except AtlasError as error:
            if error.code not in (grpc.StatusCode.UNIMPLEMENTED, grpc.StatusCode.NOT_FOUND):
                raise
            return self._methods[name].response()

    async def providers(self) -> Sequence[Message]:
        return list((await self.ask("Query")).providers)

    async def snapshot(self) -> bytes:
        """The whole registry as an unparsed QueryResponse, which is cheap to compare."""
        connected = self._channel.ready
        try:
            return bytes(await self._call(self._raw_query, b""))
        except AtlasError as error:
            if not connected or error.code is not grpc.StatusCode.UNAVAILABLE:
                raise
        # Only its next use shows that a connection died in an outage, which may be long over.
        # The channel may offer that connection once more while it is closing, so take a new one.
        self._channel = Channel(str(self.address), self._access)
        return bytes(await self._call(self._raw_query, b""))

    async def endpoint(
        self, provider_id: str, contract_id: str, transport: Transport = Transport.GRPC
    ) -> str:
        """Where a contract is served.

        Traffic goes direct, so atlas's channel is released at once and no crash can leak it.
        """
        reply = await self.ask(
            "ConnectCapability",
            consumer_id=self._consumer_id,
            provider_id=provider_id,
            contract_id=contract_id,
            transport=transport,
        )
        with contextlib.suppress(AtlasError):
            await self.ask("DisconnectCapability", channel_id=reply.channel_id)
        return str(reply.endpoint)

    async def close(self) -> None:
        await self._channel.close()

    async def _call(self, method: Method, request: Message) -> Message:
        if self._channel.failing:  # it would refuse without trying, though atlas may be back
            self._channel = Channel(str(self.address), self._access)
        try:
            return await self._channel.call(method, request, DEADLINE_S)
        except grpc.aio.AioRpcError as error:
            raise AtlasError(f"atlas at {self.address}: {cause(error)}", error.code()) from None
