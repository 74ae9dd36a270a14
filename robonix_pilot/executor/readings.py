"""Pushes readings to a pilot that watches them, so that a guard or a prompt needs no plan."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Any

from grpc import StatusCode

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.waits import first_of
from robonix_pilot.executor.call import RunningCall
from robonix_pilot.executor.catalogue import Catalogue
from robonix_pilot.executor.live import LiveDriver
from robonix_pilot.executor.store import OpenCall, Store
from robonix_pilot.rpc.schema import Message, load
from robonix_pilot.rpc.server import Server

PERIOD_S = 0.08
REPEATED_LASTS_S = 0.1  # a period, and a little for the way
SINGLE_LASTS_S = 0.02  # of a value whose change nobody would notice
CPU_SHARE = 0.02  # the most that is spent on a value which may never be used

_PB = load("readings")


class ReadingService:
    def __init__(self, server: Server, catalogue: Catalogue, store: Store) -> None:
        self._catalogue = catalogue
        self._store = store
        self._closing = server.closing
        self._pushed_after: dict[object, float] = {}  # the side effect, by watch that follows them
        self._caught_up = asyncio.Event()
        self._awaited = 0.0
        server.add(_PB.services["Readings"], Watch=self._watch)

    async def caught_up(self, wait_s: float) -> None:
        """Give the watches this long, once, to push a value from after the last side effect."""
        if self._awaited == self._catalogue.last_side_effect or not self._is_behind():
            return
        self._awaited = self._catalogue.last_side_effect
        self._caught_up.clear()
        timer = asyncio.get_running_loop().call_later(wait_s, self._caught_up.set)
        try:
            await self._caught_up.wait()
        finally:
            timer.cancel()

    def _is_behind(self) -> bool:
        return any(one < self._catalogue.last_side_effect for one in self._pushed_after.values())

    async def _watch(self, request: Message, context: Any) -> AsyncIterator[Message]:
        watch = object()
        try:
            async for value in self._values(request, context):
                if not request.steady:
                    self._pushed_after[watch] = value.last_side_effect
                if not self._is_behind():  # first, so that whoever waits shares this message
                    self._caught_up.set()
                yield value
        finally:
            self._pushed_after.pop(watch, None)

    async def _values(self, request: Message, context: Any) -> AsyncIterator[Message]:
        """A steady reading, and one of a topic, is taken each period and when the topic changes.

        Any other costs the robot a request, so it is taken again only after a side effect.
        """
        catalogue, opened = self._catalogue, time.monotonic()
        before, was_quiet = None, True
        while not self._closing.done():
            driver = catalogue.read_only_driver(request.provider_id, request.contract_id)
            if driver is None:
                await context.abort(StatusCode.FAILED_PRECONDITION, "it cannot be watched")
            live = driver if isinstance(driver, LiveDriver) else None
            repeated = bool(live or request.steady)
            side_effect, next_side_effect = catalogue.last_side_effect, catalogue.next_side_effect
            next_change = live.next_change if live else None
            began, cpu_s = time.monotonic(), time.thread_time()
            settled = live is None or request.steady or live.is_settled()
            result = await self._take(request, None if request.steady else live)
            cpu_s = time.thread_time() - cpu_s
            same = result == before
            yield _PB.Value(
                text="" if same else result.text,
                same_text=same,
                failed=result.outcome is not CallState.SUCCEEDED,
                began_s=began - opened,
                ended_s=time.monotonic() - opened,
                lasts_s=REPEATED_LASTS_S if repeated else SINGLE_LASTS_S,
                last_side_effect=side_effect,
                presumed=not settled,
            )
            events = [self._closing] if request.steady else [self._closing, next_side_effect]
            # Only a topic that was quiet is passed on at once, or a fast one would be a flood.
            if next_change and was_quiet:
                events.append(next_change)
            pause_s = PERIOD_S if request.steady else max(PERIOD_S, cpu_s / CPU_SHARE)
            left_s = max(0.0, began + pause_s - time.monotonic())
            await first_of(*events, timeout=left_s if repeated else None)
            before, was_quiet = result, not (next_change and next_change.done())

    async def _take(self, request: Message, presuming: LiveDriver | None) -> CallResult:
        asked = request.provider_id, request.contract_id
        try:
            ready = self._catalogue.prepare(*asked, request.args_json, polled=request.steady)
        except ValueError as error:
            return CallResult(CallState.REJECTED, str(error))
        operation = presuming.prepare_presumed() if presuming else ready.operation
        call = RunningCall(operation, OpenCall("", 0, *asked, {}), self._store, read_only=True)
        call.start()
        try:
            await first_of(call.outcome, self._closing)
        finally:
            call.halt()
        return await call.outcome
