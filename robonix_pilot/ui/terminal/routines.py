"""Lists, saves and manages routines."""

from __future__ import annotations

from contextlib import aclosing

from robonix_pilot.client import AsyncClient, PilotError, TaskRecord
from robonix_pilot.core import builtin_tools, events
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.status import PAUSED
from robonix_pilot.core.tasks import ErrorCode, Wait
from robonix_pilot.ui.terminal.ending import Exit
from robonix_pilot.ui.terminal.finding import PilotAddress
from robonix_pilot.ui.terminal.output import make_console
from robonix_pilot.ui.wording import brief, printable

_SAVED_TOOLS = (builtin_tools.ACHIEVE.contract_id, builtin_tools.WAIT.contract_id)


async def manage(target: PilotAddress, action: str, words: list[str]) -> Exit:
    async with target.client() as client:
        if action == "list":
            told = await _listing(client)
        elif action == "save":
            told = await _save(client, *words)
        elif action in ("pause", "resume"):
            told = await client.manage_routines(paused=action == "pause")
        else:
            told = await client.manage_routines(**{action: words[0]})
    make_console().print(printable(told))
    return Exit.SUCCEEDED


async def _listing(client: AsyncClient) -> str:
    listed = await client.routines()
    lines = [
        "  ".join(filter(None, [one.name, brief(one.description, 100), one.trigger, one.last]))
        for one in listed.routines
    ]
    lines += [f"{task.id}  {brief(str(task))}" for task in listed.scheduled]
    lines += [PAUSED] * listed.paused
    return "\n".join(lines) or "there are no routines"


async def _save(client: AsyncClient, name: str, task_id: str = "") -> str:
    """Whoever runs this command is the operator, and so approves it."""
    if not task_id and not (latest := await client.tasks(last=1)):
        raise PilotError("there is no task to save")
    task = await client.task(task_id or latest[0].turn_id)
    code = program_of(task)
    arguments = {"name": name, "description": task.text[:500], "code": code}
    stream = client.submit(call="save_routine", arguments=arguments, session_id=f"save-{name}")
    async with aclosing(stream):
        async for event in stream:
            match event.body:
                case events.StatusChanged(waiting_for=Wait.APPROVAL, call=record) if record:
                    await client.approve(record.call.call_id)
                case events.Finished(result) if not result.succeeded:
                    raise PilotError(result.message)
    return f"saved {name}:\n{code}"


def program_of(task: TaskRecord) -> str:
    """The calls that succeeded, in order. Raises PilotError."""
    if not task.finished or task.error is not ErrorCode.NONE:
        raise PilotError(f"the task {task.task_id} did not go well, so it cannot be saved")
    done = [record for record in task.calls if record.state is CallState.SUCCEEDED]
    # A goal's steps were right only for the state of that moment, so the goal itself is kept.
    goals = [one for one in done if one.call.contract_id == builtin_tools.ACHIEVE.contract_id]
    calls = [r.call for r in done if not any(g.started < r.started <= g.finished for g in goals)]
    if programs := [call for call in calls if call.name == builtin_tools.RUN_PROGRAM.contract_id]:
        return "\n".join(call.arguments["code"] for call in programs)
    lines = [
        f"{call.name}({', '.join(f'{k}={v!r}' for k, v in call.arguments.items())})"
        for call in calls
        if "/" in call.contract_id or call.name in _SAVED_TOOLS
    ]
    if not lines:
        raise PilotError(f"the task {task.task_id} made no call that could be saved")
    return "\n".join(lines)
