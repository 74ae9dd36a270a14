"""The caller's end of the stream."""

from __future__ import annotations

import asyncio
import itertools
from collections.abc import AsyncIterator, Callable, Generator
from functools import partial
from typing import Any

import grpc
from grpc import StatusCode

from robonix_pilot.rpc.multiplex.frames import FrameWriter
from robonix_pilot.rpc.schema import Message, Method

IDLE_S = 30.0  # longer than a model takes for most replies


class SharedStream:
    """It closes when it has been idle for a while, since the server pings an open stream."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self._writer = FrameWriter(stream.write)
        self._calls: dict[int, CarriedCall] = {}
        self._numbers = itertools.count()
        self._used = True
        self._idle = asyncio.get_running_loop().call_later(IDLE_S, self._close_if_idle)
        self._reading = asyncio.create_task(self._read())

    @property
    def is_open(self) -> bool:
        return not self._stream.done()

    def call(self, method: Method, request: bytes, timeout: float | None) -> CarriedCall:
        number, self._used = next(self._numbers), True
        self._calls[number] = CarriedCall(method, timeout, partial(self._hang_up, number))
        self._writer.put(call=number, path=method.path, message=request)
        return self._calls[number]

    async def close(self) -> None:
        self._stream.cancel()
        await asyncio.wait([self._reading])

    def _hang_up(self, number: int) -> None:
        if self._calls.pop(number, None):
            self._writer.put(call=number, end=True)

    def _close_if_idle(self) -> None:
        if self._calls or self._used:
            self._used = False
            self._idle = asyncio.get_running_loop().call_later(IDLE_S, self._close_if_idle)
        else:
            self._stream.cancel()

    async def _read(self) -> None:
        details = "the connection was closed"
        try:
            async for message in self._stream:
                for frame in message.frames:
                    self._deliver(frame)
        except grpc.aio.AioRpcError as error:
            details = error.details() or details
        finally:
            self._idle.cancel()
            self._stream.cancel()
            # Never the stream's own status, which could pass for the refusal of a call that ran.
            while self._calls:
                self._calls.popitem()[1].end(StatusCode.UNAVAILABLE, details)

    def _deliver(self, frame: Message) -> None:
        if frame.call not in self._calls:
            return
        if frame.end:
            self._calls.pop(frame.call).end(StatusCode[frame.code], frame.details)
        else:
            self._calls[frame.call].add_reply(frame.message)


class CarriedCall:
    """As a call of gRPC's own: await it, or iterate over it. Raises grpc.aio.AioRpcError."""

    def __init__(self, method: Method, timeout: float | None, hang_up: Callable[[], None]) -> None:
        self._parse = method.response.FromString if method.response else bytes
        self._hang_up = hang_up
        self._replies: asyncio.Queue[bytes | tuple[StatusCode, str]] = asyncio.Queue()
        self._deadline: asyncio.TimerHandle | None = None
        if timeout is not None:
            loop = asyncio.get_running_loop()
            self._deadline = loop.call_later(timeout, self._give_up, StatusCode.DEADLINE_EXCEEDED)

    def __await__(self) -> Generator[Any, None, Message]:
        return self._only_reply().__await__()

    async def __aiter__(self) -> AsyncIterator[Message]:
        while isinstance(reply := await self._replies.get(), bytes):
            yield self._parse(reply)
        code, details = reply
        if code is not StatusCode.OK:
            raise grpc.aio.AioRpcError(code, grpc.aio.Metadata(), grpc.aio.Metadata(), details, "")

    def cancel(self) -> None:
        self._give_up(StatusCode.CANCELLED)

    def add_reply(self, reply: bytes) -> None:
        self._replies.put_nowait(reply)

    def end(self, code: StatusCode, details: str = "") -> None:
        if self._deadline:
            self._deadline.cancel()
        self._replies.put_nowait((code, details))

    def _give_up(self, code: StatusCode) -> None:
        self._hang_up()
        self.end(code)

    async def _only_reply(self) -> Message:
        try:
            (reply,) = [one async for one in self]
        finally:
            self.cancel()
        return reply
