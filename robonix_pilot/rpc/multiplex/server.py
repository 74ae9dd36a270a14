"""The server's end of the stream. Each call runs its method's usual handler, in its own task."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Mapping
from typing import Any, NoReturn

import grpc
from grpc import StatusCode

from robonix_pilot.rpc.multiplex.frames import SHARED_BYTES, FrameWriter
from robonix_pilot.rpc.schema import MAX_MESSAGE_BYTES, Handler, Message, Method, serialize

# A longer reply would end the whole stream, and every call on it.
MAX_REPLY_BYTES = MAX_MESSAGE_BYTES - 4 * SHARED_BYTES

Handlers = Mapping[str, tuple[Method, Handler]]
"""By the method's path."""

log = logging.getLogger(__name__)


class MultiplexService:
    def __init__(self, handlers: Handlers, closing: asyncio.Future[None]) -> None:
        """Once `closing` is done, a stream ends with its calls, and the server need not wait."""
        self._handlers = handlers
        self._closing = closing

    async def open(self, _requests: Any, context: Any) -> None:
        """The calls of a client that is lost are cancelled, as gRPC cancels its own."""
        calls = _Calls(self._handlers, FrameWriter(context.write))
        reading = asyncio.create_task(calls.read(context))
        try:
            await asyncio.wait([reading, self._closing], return_when=asyncio.FIRST_COMPLETED)
            if not reading.done():
                await calls.answered()
        finally:
            reading.cancel()
            calls.cancel()


class _AbortedError(Exception):
    """Its arguments are a status code and the details."""


class _Context:
    """As much of gRPC's context as the executor's handlers use."""

    async def abort(self, code: StatusCode, details: str) -> NoReturn:
        raise _AbortedError(code, details)


class _Calls:
    """Those of one stream."""

    def __init__(self, handlers: Handlers, writer: FrameWriter) -> None:
        self._handlers = handlers
        self._writer = writer
        self._tasks: dict[int, asyncio.Task[None]] = {}

    async def read(self, context: Any) -> None:
        while (message := await context.read()) is not grpc.aio.EOF:
            for frame in message.frames:
                if frame.call not in self._tasks and not frame.end:
                    self._start(frame)
                elif frame.call in self._tasks:
                    self._tasks[frame.call].cancel()

    async def answered(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks.values())
        await self._writer.flushed()

    def cancel(self) -> None:
        for task in self._tasks.values():
            task.cancel()

    def _start(self, frame: Message) -> None:
        task = self._tasks[frame.call] = asyncio.create_task(self._serve(frame))
        task.add_done_callback(lambda _: self._tasks.pop(frame.call))

    async def _serve(self, frame: Message) -> None:
        code, details = StatusCode.OK, ""
        try:
            await self._run_handler(frame)
        except _AbortedError as aborted:
            code, details = aborted.args
        except Exception as error:
            log.exception("The handler of %s failed", frame.path)
            code, details = StatusCode.UNKNOWN, repr(error)
        self._writer.put(call=frame.call, end=True, code=code.name, details=details)

    async def _run_handler(self, frame: Message) -> None:
        if frame.path not in self._handlers:
            raise _AbortedError(StatusCode.UNIMPLEMENTED, "there is no such method")
        method, handler = self._handlers[frame.path]
        answer = handler(method.request.FromString(frame.message), _Context())
        if method.streams:
            async for reply in answer:
                self._send(frame.call, reply)
        else:
            self._send(frame.call, await answer)

    def _send(self, call: int, reply: Message | bytes) -> None:
        data = serialize(reply)
        if len(data) > MAX_REPLY_BYTES:
            cause = f"a reply has {len(data):,} bytes, and the limit is {MAX_REPLY_BYTES:,}"
            raise _AbortedError(StatusCode.RESOURCE_EXHAUSTED, cause)
        self._writer.put(call=call, message=data)
