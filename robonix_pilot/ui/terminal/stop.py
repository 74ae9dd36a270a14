"""Stops pilots, or clears a stop. Start-up time is stopping time, so it imports little."""

from __future__ import annotations

import asyncio
import contextlib
import re
from dataclasses import dataclass

from robonix_pilot.client import AsyncClient, PilotError
from robonix_pilot.ui.terminal.ending import Exit, complain, exit_for_stop
from robonix_pilot.ui.terminal.finding import PilotAddress
from robonix_pilot.ui.wording import brief

_LIKE_AN_ID = re.compile(r"\S*\d\S*")
_HISTORY_S = 2.0  # a robot may be moving meanwhile


@dataclass(frozen=True)
class _Answer:
    status: Exit
    missed: bool = False  # the pilot has answered, and has never had what was named


async def stop(targets: list[PilotAddress], what: str) -> Exit:
    """Whoever types `stop now` wants a robot that stands. A wrong id stops nothing, and fails."""
    stops = (_stop_one(target, what, named=len(targets) > 1) for target in targets)
    answers = await asyncio.gather(*stops)
    status = max(answer.status for answer in answers)
    answered = [answer for answer in answers if answer.status is not Exit.UNREACHABLE]
    if not (answered and all(answer.missed for answer in answered)):
        return status
    if _LIKE_AN_ID.fullmatch(what):
        complain(
            f"NOTHING was stopped: '{what}' is no session, task or job. Leave it out to stop all"
        )
        return max(status, Exit.FAILED)
    complain(f"'{what}' is no session, task or job, so everything is stopped")
    return await stop(targets, "")


async def _stop_one(target: PilotAddress, what: str, *, named: bool) -> _Answer:
    name = f"{target.name}: " if named else ""
    try:
        async with target.client() as client:
            report = await client.stop(what)
            missed = report.unknown_target and not await _has_ended(client, what)
    except PilotError as error:
        complain(f"{name}the stop is NOT confirmed: {error}")
        return _Answer(Exit.UNREACHABLE)
    if not report.confirmed:
        flag = f" --pilot {target.name}" if named else target.flag
        complain(name + report.message.replace("stop --clear", f"stop --clear{flag}"))
    elif named or not missed:
        _say(name + report.message)
    return _Answer(exit_for_stop(report), missed)


async def _has_ended(client: AsyncClient, name: str) -> bool:
    """Whether the history has a task or a session of this name."""

    async def look() -> bool:
        return bool(await client.tasks(session_id=name, last=1) or await client.task(name))

    try:
        return await asyncio.wait_for(look(), _HISTORY_S)
    except (PilotError, asyncio.TimeoutError):
        return False


async def clear(target: PilotAddress) -> Exit:
    try:
        async with target.client() as client:
            _say(await client.clear_stop())
    except PilotError as error:
        complain(f"nothing was cleared: {error}")
        return Exit.UNREACHABLE
    return Exit.SUCCEEDED


def _say(text: str) -> None:
    with contextlib.suppress(OSError):  # other pilots may be yet to stop
        print(brief(text, 2000))
