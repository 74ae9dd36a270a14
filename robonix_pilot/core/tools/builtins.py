"""Which of the pilot's own tools are offered, with the routines."""

from __future__ import annotations

from dataclasses import dataclass, replace

from robonix_pilot.core.builtin_tools import (
    ACHIEVE,
    ALL,
    FIND_ROUTINES,
    LOOK,
    RESERVED,
    RUN_PROGRAM,
    SAVE_ROUTINE,
    SAY,
    WATCH,
)
from robonix_pilot.core.capability import Capability
from robonix_pilot.core.routines.routine import Routine


@dataclass(frozen=True)
class Builtins:
    tools: tuple[Capability, ...]
    routines: tuple[Routine, ...] = ()
    reserved: frozenset[str] = RESERVED
    unlisted: frozenset[str] = frozenset()  # for programs and direct calls, but not for the model
    max_tools: int = 0  # that a planner can be shown; 0 is no limit


def builtins_for(
    images: str,
    *,
    has_camera: bool = False,
    programs: bool = False,
    routines: tuple[Routine, ...] = (),
    goal_facts: str = "",
    max_tools: int = 128,
) -> Builtins:
    absent = {
        ACHIEVE.contract_id: not goal_facts,
        FIND_ROUTINES.contract_id: not routines,
        LOOK.contract_id: images == "off",
        WATCH.contract_id: images == "off" or not has_camera,
        RUN_PROGRAM.contract_id: not programs,
    }
    unlisted = {SAY.contract_id, FIND_ROUTINES.contract_id}
    unlisted |= {LOOK.contract_id} if images == "attach" else set()
    reserved = {one.name for one in routines} | ({LOOK.contract_id} if images == "ask" else set())
    reserved |= {ACHIEVE.contract_id} if goal_facts else set()
    achieve = replace(ACHIEVE, description=f"{ACHIEVE.description}\n{goal_facts}")
    offered = (tool for tool in ALL if not absent.get(tool.contract_id))
    return Builtins(
        tuple(achieve if tool is ACHIEVE else tool for tool in offered),
        routines,
        RESERVED | reserved,
        frozenset(unlisted | (set() if programs else {SAVE_ROUTINE.contract_id})),
        max_tools,
    )
