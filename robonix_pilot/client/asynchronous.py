"""The client for asyncio."""

from __future__ import annotations

import json
import os
import time
import uuid
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

import grpc

from robonix_pilot.client.connection import (
    Connection,
    PilotError,
    PilotUnreachableError,
    ServerRefusedError,
)
from robonix_pilot.client.stopping import deliver
from robonix_pilot.control.messages import (
    CONTROL,
    Capability,
    Decision,
    Pictures,
    Routines,
    decode,
    decode_event,
    enum_numbers,
)
from robonix_pilot.core.events import Event, Finished
from robonix_pilot.core.status import PilotStatus, QueueEntry
from robonix_pilot.core.task_record import TaskRecord
from robonix_pilot.core.tasks import DEFAULT_SESSION, StopReport, TaskResult
from robonix_pilot.core.text import sanitize
from robonix_pilot.rpc.access import Access
from robonix_pilot.rpc.schema import Message
from robonix_pilot.settings.wire import GrpcSettings

DEFAULT_ADDRESS = "127.0.0.1:50071"
REPEAT_STOP_S = 3.0


@dataclass(frozen=True)
class Result(TaskResult):
    """How a task ended."""

    @property
    def error_code(self) -> int:
        """The number of `error`, as in the ROS message: 0 for a success."""
        return enum_numbers("ErrorCode")[self.error.name]


class AsyncClient:
    """It connects at its first use, and again after a loss. Each method may raise PilotError.

    Raises ConfigError for a bad address or CA file. `access` is for this package's own commands.
    """

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        *,
        token: str = "",
        ca_file: str | os.PathLike[str] = "",
        access: Access | None = None,
    ) -> None:
        access = access or Access.load(GrpcSettings(ca_file=os.fspath(ca_file), token=token))
        self._connection = Connection(address, access)
        self._sender_id, self._stops = uuid.uuid4().hex, 0

    async def __aenter__(self) -> AsyncClient:
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Close the connection. That stops no task."""
        await self._connection.close()

    async def check(self) -> None:
        """Raise PilotUnreachableError unless the pilot answers."""
        await self._connection.check()

    async def run(self, text: str = "", **options: Any) -> Result:
        """Run a task to its end. The options are those of `submit`."""
        async for event in self.submit(text, **options):
            last = event.body
        assert isinstance(last, Finished)
        return Result(**vars(last.result))

    async def call(self, name: str, /, **arguments: object) -> Result:
        """Run one capability, with no model. `calls[0]` has its outcome, unless it was refused."""
        return await self.run(call=name, arguments=arguments)

    async def submit(
        self,
        text: str = "",
        *,
        session_id: str = DEFAULT_SESSION,
        task_id: str = "",
        when_busy: str = "",
        call: str | None = None,
        arguments: Mapping[str, object] | None = None,
        **fields: Any,
    ) -> AsyncGenerator[Event, None]:
        """A task's events, of which Finished is the last. To leave early stops nothing.

        `fields` are any others of the message SubmitRequest, such as `expect` or `goal`.
        `routine` is a name.
        """
        if when_busy:
            if when_busy.upper() not in enum_numbers("WhenBusy"):
                raise ValueError("when_busy must be steer, queue, replace or reject")
            fields["when_busy"] = enum_numbers("WhenBusy")[when_busy.upper()]
        for kind, name in (("call", call), ("routine", fields.pop("routine", None))):
            if name is not None:
                encoded = json.dumps(dict(arguments or {}), allow_nan=False)
                fields[kind] = {"name": sanitize(name), "arguments_json": encoded}
        fields.setdefault("sender", {"id": self._sender_id, "stops": self._stops})
        stream = self._start("Submit", text=text, session_id=session_id, task_id=task_id, **fields)
        async with aclosing(self._events(stream)) as events:
            async for event in events:
                yield event
                if isinstance(event.body, Finished):
                    return

    async def stop(self, target: str = "", *, session_id: str = "") -> StopReport:
        """Stop everything, or one session, task or job. Unless `confirmed`, the robot may move.

        If the link fails, the stop is repeated for a few seconds before an error is raised.
        """
        made = time.monotonic()
        request = CONTROL.methods["Stop"].request(
            target=sanitize(target), session_id=sanitize(session_id)
        )
        if target or session_id:  # it stands alone: the client's other tasks and stops still hold
            request.sender.id, request.sender.stops = uuid.uuid4().hex, 1
        else:
            self._stops += 1
            request.sender.id, request.sender.stops = self._sender_id, self._stops

        def goes_on(failure: PilotError | None) -> bool:
            in_time = time.monotonic() - made < REPEAT_STOP_S
            return in_time and not isinstance(failure, ServerRefusedError)

        report = await deliver(request, self._connection, made=made, goes_on=goes_on)
        return decode(StopReport, report)

    async def clear_stop(self) -> str:
        """Vouch that the robot stands still after an unconfirmed stop. Returns what was cleared."""
        return str((await self._ask("ClearStop")).message)

    async def approve(self, call_id: str, *, allow: bool = True, reason: str = "") -> Decision:
        reply = await self._ask("Approve", call_id=call_id, allow=allow, reason=reason)
        return decode(Decision, reply)

    async def status(self) -> PilotStatus:
        return decode(PilotStatus, await self._ask("GetStatus"))

    async def events(self, *, session_id: str = "") -> AsyncGenerator[Event, None]:
        """Everybody's events, from when the iteration begins until the pilot is lost."""
        async with aclosing(await self.subscribe(session_id=session_id)) as events:
            async for event in events:
                yield event

    async def subscribe(self, *, session_id: str = "") -> AsyncGenerator[Event, None]:
        """Like `events`, but no event is missed from the moment that this returns."""
        stream = self._start("WatchEvents", session_id=session_id)
        await self._connection.wait(stream.wait_for_connection())
        return self._events(stream)

    async def capabilities(self) -> list[Capability]:
        reply = await self._ask("ListCapabilities")
        return [decode(Capability, each) for each in reply.capabilities]

    async def tasks(self, *, session_id: str = "", last: int = 20) -> list[TaskRecord]:
        """The journal's newest tasks, oldest first, without their calls."""
        reply = await self._ask("ListTasks", session_id=session_id, last=last)
        return [decode(TaskRecord, each) for each in reply.tasks]

    async def task(self, task_id: str, *, session_id: str = "") -> TaskRecord:
        reply = await self._ask("GetTask", task_id=task_id, session_id=session_id)
        return decode(TaskRecord, reply)

    async def search(self, text: str, *, last: int = 20) -> list[TaskRecord]:
        """Like `tasks`, but only those with all these words, in any order and case."""
        reply = await self._ask("ListTasks", search=text, last=last)
        return [decode(TaskRecord, each) for each in reply.tasks]

    async def pictures(self, *, shown: bool = False) -> Pictures:
        """A fresh picture from each camera, or else the last that the model was `shown`."""
        return decode(Pictures, await self._ask("GetPictures", shown=shown))

    async def scene(self, *, with_map: bool = False, search: str = "") -> Message:
        """The message Scene: the robot's pose, the places, the zones and the sightings."""
        return await self._ask("GetScene", with_map=with_map, search=search)

    async def edit_scene(self, **fields: Any) -> str:
        """Takes the fields of the message EditSceneRequest. Returns what was done, in words."""
        return str((await self._ask("EditScene", **fields)).message)

    async def queue(self) -> list[QueueEntry]:
        """What runs, then what waits in its order, and at last what is set for later."""
        stream, entries = self._start("ListQueue"), list[QueueEntry]()
        while (page := await self._connection.wait(stream.read())) is not grpc.aio.EOF:
            entries += [decode(QueueEntry, each) for each in page.entries]
        return entries

    async def manage_queue(self, **action: Any) -> str:
        """Takes `pause=ID`, `resume=ID`, `cancel=ID`, `resume_all=True`, or `move=ID` with either
        `before=ID` or `priority=N`. Returns what was done.
        """
        if len(action.keys() & {"pause", "resume", "cancel", "move", "resume_all"}) != 1:
            raise ValueError("give one of pause, resume, resume_all, cancel and move")
        return str((await self._ask("ManageQueue", **action)).message)

    async def routines(self) -> Routines:
        return decode(Routines, await self._ask("ListRoutines"))

    async def manage_routines(self, **action: Any) -> str:
        """Takes one of `paused=BOOL`, `cancel=ID` and `forget=NAME`. Returns what was done."""
        return str((await self._ask("ManageRoutines", **action)).message)

    async def reload(self) -> str:
        """Have the user's files read again. Returns what has changed, in words.

        A mistake in any of them raises PilotError, and all the old files stay in force.
        """
        return str((await self._ask("Reload")).message)

    def _start(self, name: str, /, **fields: object) -> Any:
        method = CONTROL.methods[name]
        clean = {key: sanitize(v) if isinstance(v, str) else v for key, v in fields.items()}
        return self._connection.channel.call(method, method.request(**clean), None)

    async def _ask(self, name: str, /, **fields: object) -> Message:
        return await self._connection.wait(self._start(name, **fields))

    async def _events(self, stream: Any) -> AsyncGenerator[Event, None]:
        try:
            while (message := await self._connection.wait(stream.read())) is not grpc.aio.EOF:
                if event := decode_event(message):
                    yield event
        finally:
            stream.cancel()
        raise PilotUnreachableError(f"{self._connection.name} ended its events early")
