"""Lists the calls that wait for an operator, and decides one."""

from __future__ import annotations

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.status import PilotStatus
from robonix_pilot.core.tasks import Wait
from robonix_pilot.ui.terminal.ending import Exit, complain
from robonix_pilot.ui.terminal.finding import PilotAddress
from robonix_pilot.ui.terminal.output import make_console
from robonix_pilot.ui.wording import signature


async def list_waiting(target: PilotAddress) -> Exit:
    async with target.client() as client:
        waiting = _waiting(await client.status())
    lines = "\n".join(f"{key}  {call}" for key, call in waiting.items())
    make_console(stderr=not lines).print(lines or "no call waits for approval")
    return Exit.SUCCEEDED


async def decide(target: PilotAddress, call_id: str, *, allow: bool, reason: str) -> Exit:
    console = make_console()
    async with target.client() as client:
        waiting = _waiting(await client.status())
        decision = await client.approve(call_id, allow=allow, reason=reason)
    if decision.stop:
        console.print("the reason is a stop phrase, so everything was told to stop")
        return Exit.STOPPED
    if not decision.taken:
        complain(decision.message)
        return Exit.FAILED
    decided = waiting.get(call_id, f"call {call_id}")
    console.print(f"{'approved' if allow else 'refused'} {decided}")
    return Exit.SUCCEEDED


def _waiting(status: PilotStatus) -> dict[str, str]:
    """The calls that wait for approval, in words, by their ids."""
    waiting = {}
    for task in status.tasks:
        if task.waiting_for is Wait.APPROVAL and task.waiting_call:
            call = task.waiting_call.call
            # The task's status changes a little later than the state of its call.
            if all(r.state is CallState.WAITING for r in task.calls if r.call == call):
                waiting[call.call_id] = signature(call)
    return waiting
