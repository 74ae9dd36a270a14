"""A SubmitTask client, for the terminal commands."""

from __future__ import annotations

import asyncio
import json
import time
import uuid
from collections.abc import AsyncGenerator, Mapping
from typing import Any

import grpc

from robonix_pilot.core import events
from robonix_pilot.core.tasks import DEFAULT_SESSION, TaskResult
from robonix_pilot.core.text import sanitize
from robonix_pilot.wire import engine_events
from robonix_pilot.wire.access import Access
from robonix_pilot.wire.channel import Channel, cause
from robonix_pilot.wire.schema import Message, schema

QUIET_S = 2.0
ANSWER_S = 5.0


class PilotUnreachableError(Exception):
    """The pilot is not there, refused us, or was lost. The message is one line."""


class PilotClient:
    """Make it on the running loop. Raises ConfigError for a bad address."""

    def __init__(self, address: str, access: Access) -> None:
        self._channel = Channel(address, access.among_ourselves())
        self._pilot = f"the pilot at {self._channel.address}"

    async def __aenter__(self) -> PilotClient:
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self._channel.close()

    async def check(self) -> None:
        """Raise PilotUnreachableError unless the pilot answers."""
        if problem := await self._channel.check(ANSWER_S):
            raise PilotUnreachableError(f"{self._pilot}: {problem}")

    async def submit(
        self,
        text: str = "",
        *,
        session_id: str = DEFAULT_SESSION,
        task_id: str = "",
        context: Mapping[str, Any] | None = None,
    ) -> AsyncGenerator[engine_events.Told, None]:
        """The task's events, of which Finished is the last. To leave early stops nothing."""
        task = schema().Task(
            task_id=sanitize(task_id) or str(uuid.uuid4()),
            session_id=sanitize(session_id),
            text=sanitize(text),
            context_json=json.dumps(dict(context)) if context else "",
            timestamp_ms=time.time_ns() // 1_000_000,
        )
        method = schema().services["RobonixSystemPilot"].methods["SubmitTask"]
        stream = self._channel.call(method, task, None, (engine_events.REQUEST,))
        try:
            while (message := await self._next(stream)) is not None:
                if not message.engine_event_json:
                    raise PilotUnreachableError(
                        f"{self._pilot} took the task, but is Robonix's own: follow it with rbnx"
                    )
                if body := engine_events.decode(message.engine_event_json):
                    yield body
                    if isinstance(body, events.Finished):
                        return
        except grpc.aio.AioRpcError as error:
            raise PilotUnreachableError(f"{self._pilot}: {cause(error)}") from None
        finally:
            stream.cancel()
        raise PilotUnreachableError(f"{self._pilot} gave no result")

    async def run(self, text: str = "", **task: Any) -> TaskResult:
        """Like `submit`, for the result alone."""
        *_, last = [body async for body in self.submit(text, **task)]
        assert isinstance(last, events.Finished)
        return last.result

    async def _next(self, stream: Any) -> Message | None:
        """A task may be quiet for an hour, so in a silence ask whether the pilot still answers."""
        reading = asyncio.ensure_future(stream.read())
        try:
            while not (await asyncio.wait([reading], timeout=QUIET_S))[0]:
                if (problem := await self._channel.check(ANSWER_S)) and not reading.done():
                    raise PilotUnreachableError(f"{self._pilot}: {problem}")
        finally:
            reading.cancel()
        message = reading.result()
        return None if message is grpc.aio.EOF else message
