"""How a command ends."""

from __future__ import annotations

import asyncio
import contextlib
import enum
import sys
from collections.abc import Callable, Coroutine

from robonix_pilot.client import PilotError, PilotUnreachableError
from robonix_pilot.core.tasks import ErrorCode, State, StopReport, TaskResult
from robonix_pilot.ui.terminal.finding import NotRunningError
from robonix_pilot.ui.wording import brief


class Exit(enum.IntEnum):
    """2 is a bad command line, as for every subcommand."""

    SUCCEEDED = 0
    FAILED = 1
    STOPPED = 3
    STOP_UNCONFIRMED = 4
    UNREACHABLE = 5
    NOT_ACHIEVED = 6
    DECLINED = 7
    INTERRUPTED = 130


_BY_ERROR = {ErrorCode.GOAL_NOT_MET: Exit.NOT_ACHIEVED, ErrorCode.DECLINED: Exit.DECLINED}


def exit_for(result: TaskResult) -> Exit:
    if result.succeeded:
        return Exit.SUCCEEDED
    if code := _BY_ERROR.get(result.error):
        return code
    special = {State.STOPPED: Exit.STOPPED, State.STOP_UNCONFIRMED: Exit.STOP_UNCONFIRMED}
    return special.get(result.state, Exit.FAILED)


def exit_for_stop(report: StopReport) -> Exit:
    return Exit.SUCCEEDED if report.confirmed else Exit.STOP_UNCONFIRMED


def complain(text: str) -> None:
    with contextlib.suppress(OSError):
        print(f"robonix-pilot: {brief(text, 2000)}", file=sys.stderr)


def run(command: Callable[[], Coroutine[None, None, Exit]]) -> int:
    """`command` finds its pilot too, and one that is not running counts as unreachable."""
    try:
        return int(asyncio.run(command()))
    except (NotRunningError, PilotUnreachableError) as error:
        complain(str(error))
        return int(Exit.UNREACHABLE)
    except PilotError as error:
        complain(str(error))
        return int(Exit.FAILED)
