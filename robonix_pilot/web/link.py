"""The console's link to one pilot. All browsers share it."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import grpc
from google.protobuf import json_format

from robonix_pilot.client.connection import Connection, PilotError
from robonix_pilot.ops.terminal.finding import Target
from robonix_pilot.wire.control.messages import CONTROL, enum_numbers
from robonix_pilot.wire.schema import Message

IDLE_POLL_S, BUSY_POLL_S = 0.4, 0.15
LOST_AFTER_S = 1.2  # with a poll, that is under 2 s
_BUSY = {enum_numbers("State")[name] for name in ("ACTIVE", "STOPPING")}


def as_json(message: Message) -> dict[str, Any]:
    return json_format.MessageToDict(message, preserving_proto_field_name=True)


class Link:
    def __init__(self, number: int, target: Target, on_change: Callable[[], None]) -> None:
        self.latest = ""  # the pilot's state, as the page gets it
        self._identity = {"id": number, "name": target.name}
        self._connection = Connection(target.address, target.access)
        self._on_change = on_change
        self._poll_now = asyncio.Event()

    async def follow(self) -> None:
        """Until it is cancelled."""
        shown: Message = None
        try:
            while True:
                self._poll_now.clear()
                try:
                    status = await asyncio.wait_for(self._send("GetStatus", "{}"), LOST_AFTER_S)
                except (PilotError, asyncio.TimeoutError) as error:
                    status = str(error) or f"{self._connection.name} does not answer"
                lost = isinstance(status, str)
                if status != shown:
                    shown, known = status, {"lost": status} if lost else {"status": as_json(status)}
                    self.latest = json.dumps(self._identity | known)
                    self._on_change()
                pause_s = BUSY_POLL_S if not lost and status.state in _BUSY else IDLE_POLL_S
                with suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(self._poll_now.wait(), pause_s)
        finally:
            self.latest = ""

    async def ask(self, method: str, request_json: str) -> dict[str, Any]:
        """Raises PilotError or json_format.ParseError."""
        try:
            return as_json(await self._send(method, request_json))
        finally:
            if not method.startswith(("Get", "List")):
                self._poll_now.set()

    async def close(self) -> None:
        await self._connection.close()

    async def _send(self, name: str, request_json: str) -> Message:
        """Of a stream it gives the first message. The task goes on without its caller."""
        method = CONTROL.methods[name]
        call = self._connection.channel.call(
            method, json_format.Parse(request_json, method.request()), None
        )
        try:
            reply = await self._connection.wait(call.read() if method.streams else call)
        finally:
            call.cancel()
        if reply is grpc.aio.EOF:
            raise PilotError(f"{self._connection.name} gave no answer")
        return reply
