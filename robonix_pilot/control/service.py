"""The Control API's handlers. Each hands its task or stop to the pilot before its first await."""

from __future__ import annotations

import json
import logging
import math
import time
import uuid
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

from grpc import StatusCode

from robonix_pilot.control import queue, routines
from robonix_pilot.control.history import HistoryHandlers, OpenHistory
from robonix_pilot.control.messages import (
    CONTROL,
    Decision,
    encode,
    encode_event,
    enum_name,
    is_sent,
    pb,
)
from robonix_pilot.control.scene import SceneHandlers
from robonix_pilot.control.status import About, StatusHandler
from robonix_pilot.control.stops import StopHandlers
from robonix_pilot.core import commands, events
from robonix_pilot.core.pilot import Pilot
from robonix_pilot.core.tasks import (
    DEFAULT_SESSION,
    ErrorCode,
    Person,
    Source,
    State,
    StopReport,
    Task,
    TaskError,
    TaskResult,
    Wait,
    WhenBusy,
)
from robonix_pilot.core.text import parse_object, sanitize, shorten
from robonix_pilot.core.user_files import ReloadError
from robonix_pilot.rpc.backlog import Backlog
from robonix_pilot.rpc.people import People
from robonix_pilot.rpc.schema import Message
from robonix_pilot.rpc.server import Server

log = logging.getLogger(__name__)

MAX_JSON_DEPTH = 200  # only so that it can be written again: the core has the real limit

# `Submit` is here since it can be a stop. The engine refuses whatever else a viewer sends with it.
_FOR_VIEWERS = (
    *("Stop", "Submit", "GetStatus", "WatchEvents", "ListCapabilities", "ListQueue"),
    *("ListTasks", "GetTask", "ReadHistory", "GetStoredPictures"),
    *("GetPictures", "GetScene", "ListRoutines"),
)


class ControlService:
    def __init__(
        self,
        pilot: Pilot,
        open_history: OpenHistory | None,
        scene: SceneHandlers,
        people: People,
        about: About,
    ) -> None:
        self._people = people
        self._status = StatusHandler(pilot, people, about)
        self._stops = StopHandlers(pilot, people)
        self._scene = scene
        self._pilot = pilot
        self._history = HistoryHandlers(open_history)
        self._watchers: dict[Backlog, str] = {}  # each with its session, or empty for all
        pilot.subscribe(self._publish)

    def add_to(self, server: Server) -> None:
        server.add(
            CONTROL,
            Submit=self._submit,
            Stop=self._stops.stop,
            Approve=self._approve,
            ClearStop=self._clear_stop,
            GetStatus=self._status.get_status,
            WatchEvents=self._watch_events,
            ListCapabilities=self._list_capabilities,
            ListTasks=self._history.list_tasks,
            GetTask=self._history.get_task,
            ReadHistory=self._history.read_history,
            GetStoredPictures=self._history.get_stored_pictures,
            GetPictures=self._scene.get_pictures,
            GetScene=self._scene.get_scene,
            EditScene=self._scene.edit_scene,
            ListQueue=partial(queue.list_queue, self._pilot),
            ManageQueue=partial(queue.manage_queue, self._pilot, self._people),
            ListRoutines=partial(routines.list_routines, self._pilot),
            ManageRoutines=partial(routines.manage_routines, self._pilot),
            Reload=self._reload,
        )
        server.open_to_viewers(CONTROL, *_FOR_VIEWERS)

    def close(self) -> None:
        for backlog in self._watchers:
            backlog.end((StatusCode.UNAVAILABLE, "the pilot shut down"))

    async def _submit(self, request: Message, context: Any) -> AsyncIterator[Message]:
        try:
            task = _task(request, self._people.caller(context))
        except ValueError as error:
            await context.abort(StatusCode.INVALID_ARGUMENT, str(error))
        if self._stops.overtook(request.sender):
            yield encode_event(_overtaken(task))
            return
        may_leave = False

        def on_end_of_call(_context: Any) -> None:
            if not may_leave:
                cause = "the program that gave the task has gone"
                self._pilot.abort(task.task_id, session_id=task.session_id, cause=cause)

        with self._start(task) as backlog:
            if request.stop_with_caller and not task.may_only_stop:
                context.add_done_callback(on_end_of_call)
            async for event in backlog.read(context):
                match event.body:
                    case events.Finished():
                        may_leave = True
                    case events.StatusChanged(waiting_for=waiting_for):
                        may_leave = waiting_for is Wait.ANSWER  # which is a call of its own
                yield encode_event(event)

    async def _approve(self, request: Message, context: Any) -> Message:
        """The decision is sent as a task, so that the journal has it and a stop phrase stops."""
        waiting = (task.waiting_call for task in self._pilot.status().tasks)
        is_waiting = any(record and record.call.call_id == request.call_id for record in waiting)
        if not is_waiting and not request.reason:  # a late decision is no failed task
            late = Decision(False, f"no call {request.call_id:.40} waits for approval")
            return encode(pb.Decision, late)
        command = commands.Decide(request.call_id, request.allow)
        decision, is_stop = Decision(True), False
        by = self._people.caller(context)
        with self._start(
            Task(request.reason, str(uuid.uuid4()), command=command, given_by=by)
        ) as backlog:
            async for event in backlog.read(context):
                match event.body:
                    case events.Accepted(admission=events.Admission.CONTROL):
                        is_stop = True
                    case events.Accepted():
                        break  # the turn goes on without the caller
                    case events.Finished(result):
                        stop = StopReport(result.succeeded, result.message) if is_stop else None
                        decision = Decision(False, result.message, stop)
        return encode(pb.Decision, decision)

    async def _clear_stop(self, request: Message, context: Any) -> Message:
        if request.HasField("stops") and request.stops != self._pilot.status().stops:
            cause = "there has been another stop since: look at the robot again"
            await context.abort(StatusCode.FAILED_PRECONDITION, cause)
        message = self._pilot.clear_stop(by := self._people.caller(context))
        log.info("Clear stop over gRPC, by %s: %s", by, message)
        return pb.ClearStopResponse(message=sanitize(message))

    async def _reload(self, _request: Message, context: Any) -> Message:
        try:
            return pb.Done(message=sanitize(await self._pilot.reload()))
        except ReloadError as error:
            await context.abort(StatusCode.FAILED_PRECONDITION, sanitize(shorten(str(error), 900)))

    async def _watch_events(self, request: Message, context: Any) -> AsyncIterator[Message]:
        backlog = Backlog(one_task=False)
        self._watchers[backlog] = request.session_id
        try:
            await context.send_initial_metadata(())
            async for event in backlog.read(context):
                yield encode_event(event)
        finally:
            del self._watchers[backlog]

    async def _list_capabilities(self, _request: Message, context: Any) -> Message:
        try:
            tools = await self._pilot.capabilities()
        except TaskError as error:
            await context.abort(StatusCode.FAILED_PRECONDITION, sanitize(str(error)[:600]))
        listed = [encode(pb.Capability, t, schema_json=json.dumps(t.schema)) for t in tools]
        return pb.ListCapabilitiesResponse(capabilities=listed)

    def _start(self, task: Task) -> Backlog:
        backlog = Backlog()
        result = self._pilot.submit(task, lambda e: backlog.put(e) if is_sent(e) else None)
        result.add_done_callback(backlog.task_ended)
        return backlog

    def _publish(self, event: events.Event) -> None:
        for backlog, session_id in self._watchers.items():
            if is_sent(event) and session_id in ("", event.session_id):
                backlog.put(event)


def _overtaken(task: Task) -> events.Event:
    cause = "its sender made a stop while it was on its way; if the task is wanted, send a new one"
    result = TaskResult(task.task_id, task.session_id, State.STOPPED, ErrorCode.ABORTED, cause)
    return events.Event(task.task_id, task.session_id, "", time.time(), events.Finished(result))


def _task(request: Message, given_by: Person) -> Task:
    """Raises ValueError."""
    if not 0 <= request.budget_usd < math.inf:
        raise ValueError("budget_usd must be a number, and not below 0")
    return Task(
        text=request.text,
        task_id=request.task_id or str(uuid.uuid4()),
        session_id=request.session_id or DEFAULT_SESSION,
        source=Source.AUDIO if request.audio else Source.TEXT,
        command=_command(request),
        audio=request.audio,
        expect=request.expect,
        budget=commands.Budget(request.budget_tokens, request.budget_usd),
        spoken=request.spoken,
        required_turn_id=request.expected_turn_id,
        when_busy=WhenBusy(_choice("WhenBusy", request.when_busy)) if request.when_busy else None,
        auth_token=request.auth_session_token,
        priority=request.priority,
        given_by=given_by,
        answers=request.answers,
        only_if_stop=request.only_if_stop,
        leaves_requests=request.leaves_requests,
    )


def _command(request: Message) -> commands.Command:
    found: list[commands.Command] = []
    if request.maintenance:
        found.append(commands.Maintain[_choice("Maintenance", request.maintenance).upper()])
    if request.HasField("call"):
        found.append(commands.CallTool(request.call.name, _arguments(request.call)))
    if request.HasField("routine"):
        found.append(commands.RunRoutine(request.routine.name, _arguments(request.routine)))
    if request.goal:
        found.append(commands.Achieve(request.goal, request.dry_run))
    elif request.dry_run:
        return commands.Invalid("dry_run needs a goal")
    if len(found) > 1:
        return commands.Invalid("give only one of call, routine, goal and maintenance")
    attachments = tuple(commands.attachment(one.name, one.data) for one in request.attachments)
    return found[0] if found else commands.Instruct(attachments)


def _arguments(call: Message) -> str:
    try:
        return json.dumps(
            parse_object(call.arguments_json or "{}", MAX_JSON_DEPTH), ensure_ascii=False
        )
    except ValueError as error:
        raise ValueError(f"the call's arguments cannot be read: {error}") from None


def _choice(enum: str, number: int) -> str:
    if not (name := enum_name(enum, number)):
        raise ValueError(f"{number} is not a value of {enum}")
    return name.lower()
