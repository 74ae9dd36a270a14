"""The console's link to one pilot. All browsers share its status, but not its token."""

from __future__ import annotations

import asyncio
import json
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import grpc
from google.protobuf import json_format

from robonix_pilot.client.connection import (
    Connection,
    PilotError,
    PilotUnreachableError,
    ServerRefusedError,
)
from robonix_pilot.client.stopping import AFTER_FAILURE_S, deliver
from robonix_pilot.control.messages import CONTROL, decode, enum_numbers, pb
from robonix_pilot.core.task_record import TaskRecord
from robonix_pilot.core.tasks import Person
from robonix_pilot.rpc.schema import Message
from robonix_pilot.ui.terminal.finding import PilotAddress, running_pilots
from robonix_pilot.ui.web.labels import as_json, summary
from robonix_pilot.ui.web.naming import is_node_name, key_of, name_of
from robonix_pilot.ui.web.stops import Phase, StopAttempt, StopAttempts

IDLE_POLL_S, BUSY_POLL_S = 0.5, 0.2
IDENTIFY_S = 3.0
REFUSALS_KEPT = 256
ROBOT_POLL_S = 1.0  # two looks in a row with no pose make a robot silent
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
        self._own: dict[str, Connection] = {}  # by token, of the people that the pilot knows
        self._people: dict[str, Person] = {}  # by token
        self._refused: deque[str] = deque(maxlen=REFUSALS_KEPT)  # tokens that it does not know
        self._on_change = on_change
        self._last: TaskRecord | None = None  # the newest that has ended
        self._last_as_of: object = None
        self._robot_silent = ""
        self._shown_on = 0  # so many pages have chosen this pilot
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
            await asyncio.gather(self._follow_status(), self._follow_robot())
        finally:
            self._live, self._lost, self._robot_silent = False, "", ""
            self._publish()

    def count_page(self, change: int) -> None:
        """A pilot that a page has chosen is asked more often while it works."""
        self._shown_on += change

    def person(self, token: str) -> Person | None:
        """Whom the pilot took this token for, when it last answered."""
        if not token:
            return decode(Person, self._status.caller) if self._status else Person()
        return self._people.get(token)

    async def identify(self, token: str) -> bool:
        """Ask the pilot whose token it is. False if it gives no answer."""
        if not token:
            return True
        trial, person = None, None
        try:
            await self._find()
            connection = self._own.get(token) or (trial := self._connect(token))
            asking = _send(connection, "GetStatus", pb.GetStatusRequest(brief=True))
            with suppress(ServerRefusedError):
                person = decode(Person, (await asyncio.wait_for(asking, IDENTIFY_S)).caller)
            if person and person.name:  # a pilot with no token takes any, and names nobody
                self._people[token] = person
                if self._own.setdefault(token, connection) is trial:
                    trial = None
            else:
                self._people.pop(token, None)
                trial = trial or self._own.pop(token, None)
                if token not in self._refused:
                    self._refused.append(token)
        except (PilotError, asyncio.TimeoutError):
            return False
        finally:
            if trial:
                await trial.close()
        return True

    def shown_to(self, token: str) -> str:
        """As JSON. Whom the pilot does not know is told only its name, and whether it answers."""
        if person := self.person(token):
            return f'{{"you": {json.dumps(vars(person))}, {self.latest[1:]}'
        stop = next((one.as_json() for one in self._stops.open if one.token == token), None)
        known = {"key": self.key, "name": name_of(self._target, None), "live": False, "stop": stop}
        return json.dumps(known | {"lost": self._lost, "refused": token in self._refused})

    async def ask(self, method: str, request_json: str, token: str = "") -> dict[str, Any]:
        """With the person's own token. Raises PilotError or json_format.ParseError."""
        request = json_format.Parse(request_json, CONTROL.methods[method].request())
        if token and not self.person(token):
            if await self.identify(token) and not self.person(token):
                raise PilotError("this robot does not know your token")
            if not self.person(token):
                raise PilotUnreachableError(f"{self._connection.name} does not answer")
        try:
            reply = await _send(await self._find(token), method, request)
        finally:
            if not method.startswith(("Get", "List", "Read")):
                self._poll_now.set()
        if method == "ClearStop":
            self._stops.forget(Phase.UNCONFIRMED)
        return as_json(reply)

    def stop(self, request_json: str, token: str = "") -> dict[str, Any]:
        """Take a stop over, or tell what became of it. Raises json_format.ParseError."""
        stop = self._stops.take(json_format.Parse(request_json, pb.StopRequest()), token)
        if stop.delivery is None:
            stop.delivery = asyncio.create_task(self._deliver(stop))
            self._publish()
        return stop.as_json()

    def withdraw_stops(self, token: str = "") -> None:
        """Only an operator gives up the stops of others."""
        person = self.person(token)
        self._stops.withdraw(None if person and not person.viewer else token)
        self._publish()

    async def close(self) -> None:
        self._stops.withdraw()  # a page that made one keeps it, for the next console
        await self._hang_up()

    async def _follow_status(self) -> None:
        while True:
            self._poll_now.clear()
            self._watched = time.monotonic()
            async with self._polling:
                await self._poll()
            await self._read_last_task()
            period = BUSY_POLL_S if self._shown_on and self._is_busy() else IDLE_POLL_S
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._poll_now.wait(), period)

    def _is_busy(self) -> bool:
        return bool(self._live and self._status and self._status.state in _BUSY)

    async def _read_last_task(self) -> None:
        """From the journal, whenever a task may have ended."""
        if not (self._live and (status := self._status)):
            return
        running = [task.task_id for task in status.tasks]
        as_of = status.front.task_id, status.front.finished, status.queue_length, running
        if as_of == self._last_as_of:
            return
        try:
            reading = _send(self._connection, "ReadHistory", pb.ReadHistoryRequest(last=1))
            tasks = (await asyncio.wait_for(reading, LOST_AFTER_S)).tasks
        except (PilotError, asyncio.TimeoutError):
            return  # the next poll tries again
        self._last, self._last_as_of = decode(TaskRecord, tasks[0]) if tasks else None, as_of
        self._publish()

    async def _follow_robot(self) -> None:
        """A call says nothing of a robot that has died under it, but its pose does."""
        before = ""
        while True:
            await asyncio.sleep(ROBOT_POLL_S)
            now = await self._why_no_pose() if self._robot_silent or self._is_busy() else ""
            silent, before = now and (self._robot_silent or before), now
            if silent != self._robot_silent:
                self._robot_silent = silent
                self._publish()

    async def _why_no_pose(self) -> str:
        with suppress(PilotError):
            scene = await _send(self._connection, "GetScene", pb.GetSceneRequest(only_robot=True))
            return next((str(one.message) for one in scene.problems if one.name == "pose"), "")
        return ""

    async def _deliver(self, stop: StopAttempt) -> None:
        def note(failure: PilotError | None) -> bool:
            if failure and str(failure) != stop.message:
                stop.message = str(failure)
                self._publish()
            return True

        while time.monotonic() - max(self._watched, stop.asked) < LAPSE_S:
            connection = None
            try:
                await self._find()
                if stop.token and stop.token not in self._own:  # the pilot has not been asked yet
                    connection = self._connect(stop.token)
                over = connection or await self._find(stop.token)
                delivery = deliver(stop.request, over, made=stop.made, goes_on=note)
                report = await asyncio.wait_for(delivery, STOP_ROUND_S)
            except asyncio.TimeoutError:
                continue
            except PilotError as error:
                note(error)
                await asyncio.sleep(AFTER_FAILURE_S)
                continue
            finally:
                if connection:
                    await connection.close()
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
            asking = _send(await self._find(), "GetStatus", pb.GetStatusRequest(brief=True))
            status = await asyncio.wait_for(asking, LOST_AFTER_S)
        except PilotError as error:
            self._live, self._lost = False, str(error)
        except asyncio.TimeoutError:
            self._live, self._lost = False, f"{self._connection.name} does not answer"
            self._silences += 1
            if self._silences % SILENCES_PER_CONNECTION == 0:
                await self._hang_up()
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
            "status": self._status and summary(self._status, self._last),
            "robot_silent": self._robot_silent,
            "heard": None if self._live else self._heard,
            "stop": stop and stop.as_json(),
        }
        if (latest := json.dumps(known)) != self.latest:
            self.latest = latest
            self._on_change()

    async def _find(self, token: str = "") -> Connection:
        """The port that a pilot of this machine had may now be another robot's."""
        if is_node_name(self._target) and not self._live:
            running = {one.name: one for one in running_pilots(self._target.access)}
            if (found := running.get(self._target.name)) is None:
                raise PilotUnreachableError(f"the pilot {self._target.name} is not running")
            if found.address != self._target.address:
                old, self._target = [self._connection, *self._own.values()], found
                self._connection = Connection(found.address, found.access)
                self._own = {one: self._connect(one) for one in self._own}
                await asyncio.gather(*(connection.close() for connection in old))
        if token and token not in self._own:
            raise PilotError("this robot does not know your token")
        return self._own[token] if token else self._connection

    def _connect(self, token: str) -> Connection:
        return Connection(self._target.address, replace(self._target.access, token=token))

    async def _hang_up(self) -> None:
        """Each connection is made anew at its next use."""
        await asyncio.gather(*(one.close() for one in (self._connection, *self._own.values())))


async def _send(connection: Connection, name: str, request: Message) -> Message:
    """Of a stream it gives the first message. The task goes on without its caller."""
    method = CONTROL.methods[name]
    call = connection.channel.call(method, request, None)
    try:
        reply = await connection.wait(call.read() if method.streams else call)
    finally:
        call.cancel()
    if reply is grpc.aio.EOF:
        raise PilotError(f"{connection.name} gave no answer")
    return reply
