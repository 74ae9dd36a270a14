"""Saves what a task did as a routine."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import aclosing

from robonix_pilot.client import AsyncClient, PilotError, TaskRecord
from robonix_pilot.core import events
from robonix_pilot.core.builtin_tools import ACHIEVE, RUN_PROGRAM, SAY, SCHEDULE, WAIT, WATCH
from robonix_pilot.core.calls import CallRecord, CallState
from robonix_pilot.core.chat import Tool
from robonix_pilot.core.tasks import ErrorCode, Wait
from robonix_pilot.core.unattended import is_unattended
from robonix_pilot.sandbox.signatures import Signatures

SESSION = "save-"  # and the routine's name
SEARCHED_TASKS = 1000
_SAVED_TOOLS = (ACHIEVE, SAY, SCHEDULE, WAIT, WATCH)


async def save(client: AsyncClient, name: str, task_id: str = "") -> str:
    """Whoever runs this command is the operator, and so approves it. Raises PilotError."""
    task = await (client.task(task_id) if task_id else _last_of_a_person(client))
    if task.turn_id != task.task_id:  # it has steered another, which has the calls
        task = await client.task(task.turn_id, session_id=task.session_id)
    routines = (await client.routines()).routines
    tools = [Tool(one.name, "", one.schema) for one in await client.capabilities()]
    tools += [Tool(one.name, "", json.loads(one.schema_json)) for one in routines]
    code = program_of(task, tools, [one.name for one in routines if not one.task])
    arguments = {"name": name, "description": task.text[:500] or name, "code": code}
    stream = client.submit(call="save_routine", arguments=arguments, session_id=f"{SESSION}{name}")
    async with aclosing(stream):
        async for event in stream:
            match event.body:
                case events.StatusChanged(waiting_for=Wait.APPROVAL, call=record) if record:
                    await client.approve(record.call.call_id)
                case events.Finished(result) if not result.succeeded:
                    raise PilotError(result.message)
    return f"saved {name}:\n{code}"


def program_of(task: TaskRecord, tools: Sequence[Tool] = (), routines: Sequence[str] = ()) -> str:
    """The calls that succeeded, in order, each once. Raises PilotError.

    `routines` are those that a program can call.
    """
    if not task.finished:
        raise PilotError(f"the task {task.task_id} has not ended, so it cannot be saved yet")
    if task.error is not ErrorCode.NONE:
        raise PilotError(f"the task {task.task_id} did not go well, so it cannot be saved")
    own = [Tool(one.contract_id, "", one.schema) for one in _SAVED_TOOLS]
    signatures = Signatures(list({tool.name: tool for tool in (*own, *tools)}.values()))
    lines = []
    for record in _outermost(task.calls, routines):
        call = record.call
        is_program = call.contract_id == RUN_PROGRAM.contract_id
        try:
            code = call.arguments["code"] if is_program else signatures.written(call)
        except ValueError as error:
            raise PilotError(f"the task {task.task_id} cannot be saved: {error}") from None
        lines.append(code.rstrip("\n"))
    if not lines:
        raise PilotError(f"the task {task.task_id} made no call that could be saved")
    return "\n".join(lines)


async def _last_of_a_person(client: AsyncClient) -> TaskRecord:
    """A trigger may have fired since, and an earlier try to save is a task too."""
    for task in reversed(await client.tasks(last=SEARCHED_TASKS)):
        is_other = is_unattended(task.session_id, task.task_id) or task.turn_id != task.task_id
        if not (is_other or task.session_id.startswith(SESSION)):
            return await client.task(task.task_id, session_id=task.session_id)
    raise PilotError("there is no task of a person to save")


def _outermost(calls: Sequence[CallRecord], routines: Sequence[str]) -> Iterator[CallRecord]:
    """A program, a goal, a routine or a composite capability is kept, and not the calls it made.

    Those were right only for the state of that moment.
    """
    whole = {ACHIEVE.contract_id, RUN_PROGRAM.contract_id, *routines}
    saved = whole | {tool.contract_id for tool in _SAVED_TOOLS}
    done = [one for one in calls if one.state is CallState.SUCCEEDED]
    done.sort(key=lambda one: one.started)
    until = 0.0  # the end of the latest call that has made others
    for record, following in zip(done, [*done[1:], None], strict=False):
        kind = record.call.contract_id
        if record.finished <= until or not ("/" in kind or kind in saved):
            continue
        if kind in whole or (following and _is_its_lookup(following, record)):
            until = record.finished
        yield record


def _is_its_lookup(inner: CallRecord, outer: CallRecord) -> bool:
    """A composite capability first asks, under its own name, where to drive."""
    return str(inner.call) == str(outer.call) and inner.finished < outer.finished
