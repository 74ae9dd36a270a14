"""The pilot's end of the readings that our own executor pushes."""

from __future__ import annotations

import asyncio
import math
import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import grpc

from robonix_pilot.core.calls import Call
from robonix_pilot.core.state.conditions import Reading
from robonix_pilot.core.state.pushed import Pushed
from robonix_pilot.core.text import parse_value, sanitize
from robonix_pilot.core.waits import Background, Notifier
from robonix_pilot.rpc.channel import Channel
from robonix_pilot.rpc.schema import Message, load

LINGER_S = 5.0  # after its last use; most models have replied by then
STEADY_LINGER_S = 0.5
RENEW_S = 60.0  # before the clocks of the two ends can drift apart

_WATCH = load("readings").services["Readings"].methods["Watch"]
_REFUSALS = (grpc.StatusCode.FAILED_PRECONDITION, grpc.StatusCode.UNIMPLEMENTED)


@dataclass(frozen=True)
class _SideEffect:
    ended: float  # on the executor's clock
    heard: float  # on ours


_NONE = _SideEffect(0.0, 0.0)


class Watches:
    """Those of one connection."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.last_side_effect = _NONE
        self.background = Background()
        self._watches: dict[tuple[str, str, str, bool], ReadingWatch] = {}

    def note_side_effect(self, ended: float) -> None:
        if ended != self.last_side_effect.ended:
            self.last_side_effect = _SideEffect(ended, time.monotonic())

    def of(self, call: Call, *, steady: bool) -> ReadingWatch | None:
        key = call.provider_id, call.contract_id, call.arguments_json, steady
        if key not in self._watches:
            request = _WATCH.request(
                provider_id=call.provider_id,
                contract_id=call.contract_id,
                args_json=call.arguments_json,
                steady=steady,
            )
            self._watches[key] = ReadingWatch(self, request)
        return None if self._watches[key].refused else self._watches[key]


@dataclass(frozen=True)
class _Result:
    """It is parsed only if somebody uses it, and then only once."""

    text: str
    failed: bool

    @cached_property
    def value(self) -> Any:
        return None if self.failed else parse_value(sanitize(self.text))

    @property
    def problem(self) -> str:
        return f"cannot be read: {sanitize(self.text[:200])}" if self.failed else ""


@dataclass(frozen=True)
class _Value:
    """Its times are the earliest that they can be, so a value that was held up looks old."""

    result: _Result
    began: float
    fresh_until: float
    arrived: float
    last_side_effect: float
    presumed: bool

    def as_pushed(self) -> Pushed:
        return Pushed(Reading(self.result.value, self.result.problem, self.began), self.presumed)


class ReadingWatch:
    """A `pushed.Watch`. Its stream is opened on demand, and again to have a new value at once."""

    def __init__(self, watches: Watches, request: Message) -> None:
        self.refused = False
        self._watches = watches
        self._request = request
        self._linger_s = STEADY_LINGER_S if request.steady else LINGER_S
        self._receiving: asyncio.Task[None] | None = None
        self._value: _Value | None = None
        self._opened = self._used = -math.inf
        self._waiting = 0
        self._arrived, self._changed = Notifier(), Notifier()
        self._lingering: asyncio.TimerHandle | None = None

    def fresh(self, newer_than: float) -> Pushed | None:
        self._used = now = time.monotonic()
        if now - self._opened > RENEW_S:
            return None
        return self._fitting(now, newer_than, self._side_effect())

    async def next_fresh(self, newer_than: float) -> Pushed | None:
        asked, side_effect = time.monotonic(), self._side_effect()
        if self._receiving is None or asked - self._opened > RENEW_S:
            self._open()
        self._waiting += 1
        try:
            while self._receiving:
                if pushed := self._fitting(asked, newer_than, side_effect):
                    return pushed
                if not self._is_on_its_way(side_effect):
                    self._open()
                await asyncio.shield(self._arrived.future)
            return None
        except asyncio.CancelledError:
            if self._waiting == 1:  # the driver may hang, and the next try needs a call of its own
                self._close()
            raise
        finally:
            self._waiting -= 1
            self._used = time.monotonic()

    @property
    def next_change(self) -> asyncio.Future[None]:
        return self._changed.future

    def _side_effect(self) -> _SideEffect:
        """The one that a value must be from after."""
        return _NONE if self._request.steady else self._watches.last_side_effect

    def _value_after(self, side_effect: _SideEffect) -> _Value | None:
        if self._opened > side_effect.heard:  # also if the executor has restarted, and forgotten it
            return self._value
        is_after = self._value and self._value.last_side_effect >= side_effect.ended
        return self._value if is_after else None

    def _fitting(self, asked: float, newer_than: float, side_effect: _SideEffect) -> Pushed | None:
        if (value := self._value_after(side_effect)) is None:
            return None
        is_fresh = value.fresh_until >= asked and value.began >= newer_than
        return value.as_pushed() if is_fresh else None

    def _is_on_its_way(self, side_effect: _SideEffect) -> bool:
        """Whether a newer value comes without a new request."""
        if (value := self._value_after(side_effect)) is None:
            return True
        return bool(self._request.steady) and value.arrived <= value.fresh_until

    def _open(self) -> None:
        self._close()
        self._opened = time.monotonic()
        stream = self._watches.channel.call(_WATCH, self._request, None)
        self._receiving = self._watches.background.spawn(self._receive(stream, self._opened))
        self._receiving.add_done_callback(lambda task: self._ended(task, stream))
        self._close_if_unused(self._linger_s)

    def _close(self) -> None:
        for running in (self._receiving, self._lingering):
            if running:
                running.cancel()
        self._receiving = self._lingering = self._value = None

    def _close_if_unused(self, seconds: float) -> None:
        def look() -> None:
            unused_s = 0.0 if self._waiting else time.monotonic() - self._used
            if unused_s < self._linger_s:
                self._close_if_unused(self._linger_s - unused_s)
            else:
                self._close()

        self._lingering = asyncio.get_running_loop().call_later(seconds, look)

    async def _receive(self, stream: Any, opened: float) -> None:
        result = _Result("", failed=False)
        try:
            async for sent in stream:
                if not sent.same_text:
                    result = _Result(sent.text, sent.failed)
                    self._changed.notify()
                self._value = _Value(
                    result,
                    began=opened + sent.began_s,
                    fresh_until=opened + sent.ended_s + sent.lasts_s,
                    arrived=time.monotonic(),
                    last_side_effect=sent.last_side_effect,
                    presumed=sent.presumed,
                )
                self._arrived.notify()
        except grpc.aio.AioRpcError as error:
            self.refused = error.code() in _REFUSALS

    def _ended(self, task: asyncio.Task[None], stream: Any) -> None:
        stream.cancel()
        if task is self._receiving:
            self._close()
            self._arrived.notify()
