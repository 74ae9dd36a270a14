"""Calls to one pilot, which end with a clear error if it is lost."""

from __future__ import annotations

import asyncio
import functools
from collections.abc import Awaitable
from typing import Any

import grpc

from robonix_pilot.rpc.access import Access, Address
from robonix_pilot.rpc.channel import Channel, cause

QUIET_S = 2.0
ANSWER_S = 5.0
_REFUSALS = (
    grpc.StatusCode.INVALID_ARGUMENT,
    grpc.StatusCode.NOT_FOUND,
    grpc.StatusCode.FAILED_PRECONDITION,
    grpc.StatusCode.PERMISSION_DENIED,
)


class PilotError(Exception):
    """A request failed. The message is one line. A task that fails is a result, not an error."""


class PilotUnreachableError(PilotError):
    """The pilot is not there, refused our credentials, or was lost."""


class ServerRefusedError(PilotUnreachableError):
    """The server answers, but refuses our token or is not this pilot. A repeat will not help."""


class Connection:
    def __init__(self, address: str, access: Access) -> None:
        self._address = str(Address.parse(address).dialable)
        self._access = access.among_ourselves()
        self.name = f"the pilot at {self._address}"

    def another(self) -> Connection:
        """To the same pilot, on a socket of its own."""
        return Connection(self._address, self._access)

    @functools.cached_property
    def channel(self) -> Channel:
        """Made at its first use, because it belongs to the loop that is running then."""
        return Channel(self._address, self._access)

    async def close(self) -> None:
        if channel := vars(self).pop("channel", None):
            await channel.close()

    async def check(self) -> None:
        if problem := await self.channel.check(ANSWER_S):
            raise PilotUnreachableError(f"{self.name}: {problem}")

    async def wait(self, answer: Awaitable[Any]) -> Any:
        """A task may be quiet for an hour, so in a silence ask whether the pilot still answers."""
        channel, waiting = self.channel, asyncio.ensure_future(answer)
        try:
            while not (await asyncio.wait([waiting], timeout=QUIET_S))[0]:
                if (problem := await channel.check(ANSWER_S)) and not waiting.done():
                    raise PilotUnreachableError(f"{self.name}: {problem}")
            if waiting.cancelled():
                raise PilotError(f"the client of {self.name} was closed")
            return waiting.result()
        except grpc.aio.AioRpcError as error:
            raise self._explained(error) from None
        finally:
            waiting.cancel()

    def _explained(self, error: grpc.aio.AioRpcError) -> PilotError:
        if error.code() in _REFUSALS:
            return PilotError(error.details())
        if error.code() is grpc.StatusCode.UNIMPLEMENTED:
            return ServerRefusedError(
                f"{self.name} has no Control API; for Robonix's own, use rbnx"
            )
        if error.code() is grpc.StatusCode.UNAUTHENTICATED:
            return ServerRefusedError(f"{self.name}: {cause(error)}")
        return PilotUnreachableError(f"{self.name}: {cause(error)}")
