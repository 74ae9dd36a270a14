"""The console's link to one pilot. All browsers share it."""

from __future__ import annotations

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import grpc
from google.protobuf import json_format

from robonix_pilot.client.connection import Connection, PilotError, PilotUnreachableError
from robonix_pilot.client.stopping import AFTER_FAILURE_S, deliver
from robonix_pilot.control.messages import CONTROL, enum_numbers, pb
from robonix_pilot.rpc.schema import Message
from robonix_pilot.ui.terminal.finding import PilotAddress, running_pilots
from robonix_pilot.ui.web.labels import as_json
from robonix_pilot.ui.web.naming import is_node_name, key_of, name_of
from robonix_pilot.ui.web.stops import Phase, StopAttempt, StopAttempts

IDLE_POLL_S, BUSY_POLL_S = 0.4, 0.15
LOST_AFTER_S = 1.2  # with a poll, that is under 2 s
SILENCES_PER_CONNECTION = 3  # TCP would take minutes to find that it is dead
STOP_ROUND_S = 5.0  # then the pilot is looked for again
LAPSE_S = 300.0  # for how long a stop is repeated while no page shows it
_BUSY = {enum_numbers("State")[name] for name in ("ACTIVE", "STOPPING")}


class ControlLink:
    def __init__(self, target: PilotAddress, on_change: Callable[[], None]) -> None:
        self.key = key_of(target)
        self.latest = ""  # the pilot's state, as the page gets it
        self._target = target
        self._connection = Connection(target.address, target.access)
        self._on_change = on_change
        self._stops = StopAttempts()
        self._status: Message | None = None
        self._heard = 0.0
        self._lost = ""
        self._live = False
        self._silences = 0
        self._watched = 0.0  # when a page was last open
        self._polling = asyncio.Lock()  # or an older status could follow a newer one
        self._poll_now = asyncio.Event()
        self._publish()

    async def follow(self) -> None:
        """While a page is open, until it is cancelled."""
        try:
            while True:
                self._poll_now.clear()
                self._watched = time.monotonic()
                async with self._polling:
                    await self._poll()
                busy = self._live and self._status and self._status.state in _BUSY
                with suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(
                        self._poll_now.wait(), BUSY_POLL_S if busy else IDLE_POLL_S
                    )
        finally:
            self._live, self._lost = False, ""
            self._publish()

    async def ask(self, method: str, request_json: str) -> dict[str, Any]:
        """Raises PilotError or json_format.ParseError."""
        request = json_format.Parse(request_json, CONTROL.methods[method].request())
        try:
            reply = await self._send(method, request)
        finally:
            if not method.startswith(("Get", "List")):
                self._poll_now.set()
        if method == "ClearStop":
            self._stops.forget(Phase.UNCONFIRMED)
        return as_json(reply)

    def stop(self, request_json: str) -> dict[str, Any]:
        """Take a stop over, or tell what became of it. Raises json_format.ParseError."""
        stop = self._stops.take(json_format.Parse(request_json, pb.StopRequest()))
        if stop.delivery is None:
            stop.delivery = asyncio.create_task(self._deliver(stop))
            self._publish()
        return stop.as_json()

    def withdraw_stops(self) -> None:
        self._stops.withdraw()
        self._publish()

    async def close(self) -> None:
        self._stops.withdraw()  # a page that made one keeps it, for the next console
        await self._connection.close()

    async def _deliver(self, stop: StopAttempt) -> None:
        def note(failure: PilotError | None) -> bool:
            if failure and str(failure) != stop.message:
                stop.message = str(failure)
                self._publish()
            return True

        while time.monotonic() - max(self._watched, stop.asked) < LAPSE_S:
            try:
                delivery = deliver(stop.request, await self._find(), made=stop.made, goes_on=note)
                report = await asyncio.wait_for(delivery, STOP_ROUND_S)
            except asyncio.TimeoutError:
                continue
            except PilotError as error:
                note(error)
                await asyncio.sleep(AFTER_FAILURE_S)
                continue
            async with self._polling:
                phase = Phase.CONFIRMED if report.confirmed else Phase.UNCONFIRMED
                self._stops.end(stop, phase, report.message)
                await self._poll()
            return
        self._stops.end(stop, Phase.LAPSED, stop.message)
        self._publish()

    async def _poll(self) -> None:
        before = self._status, self._live, self._lost, self._stops.shown
        try:
            asking = self._send("GetStatus", pb.GetStatusRequest())
            status = await asyncio.wait_for(asking, LOST_AFTER_S)
        except PilotError as error:
            self._live, self._lost = False, str(error)
        except asyncio.TimeoutError:
            self._live, self._lost = False, f"{self._connection.name} does not answer"
            self._silences += 1
            if self._silences % SILENCES_PER_CONNECTION == 0:
                await self._connection.close()
        else:
            self._status, self._heard, self._silences = status, time.time(), 0
            self._live, self._lost = True, ""
            self._stops.observe(status)
        if self._stops.shown or before != (self._status, self._live, self._lost, None):
            self._publish()

    def _publish(self) -> None:
        stop = self._stops.shown
        known = {
            "key": self.key,
            "name": name_of(self._target, self._status),
            "live": self._live,
            "lost": self._lost,
            "status": self._status and as_json(self._status),
            "heard": None if self._live else self._heard,
            "stop": stop and stop.as_json(),
        }
        if (latest := json.dumps(known)) != self.latest:
            self.latest = latest
            self._on_change()

    async def _find(self) -> Connection:
        """The port that a pilot of this machine had may now be another robot's."""
        if is_node_name(self._target) and not self._live:
            running = {one.name: one for one in running_pilots(self._target.access)}
            if (found := running.get(self._target.name)) is None:
                raise PilotUnreachableError(f"the pilot {self._target.name} is not running")
            if found.address != self._target.address:
                old, self._target = self._connection, found
                self._connection = Connection(found.address, found.access)
                await old.close()
        return self._connection

    async def _send(self, name: str, request: Message) -> Message:
        """Of a stream it gives the first message. The task goes on without its caller."""
        method, connection = CONTROL.methods[name], await self._find()
        call = connection.channel.call(method, request, None)
        try:
            reply = await connection.wait(call.read() if method.streams else call)
        finally:
            call.cancel()
        if reply is grpc.aio.EOF:
            raise PilotError(f"{connection.name} gave no answer")
        return reply
