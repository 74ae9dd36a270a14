"""The tools that the pilot offers besides the robot's. `turn.local_provider` serves them."""

from __future__ import annotations

from typing import Any

from robonix_pilot.core.capability import LOCAL_PROVIDER, Capability, Traits

MAX_WAIT_S = 3600
MAX_PROGRAM_CHARS = 20_000
MAX_GOAL_CHARS = 4000
NAME = "^[a-z][a-z0-9_]{0,47}$"

_TEXT = {"type": "string", "minLength": 1}
_READ, _ACT, _JOB = Traits(read_only=True), Traits(), Traits(background=True)


def _tool(name: str, description: str, traits: Traits, /, **properties: Any) -> Capability:
    required = [key for key, schema in properties.items() if not schema.get("optional")]
    listed = {key: {k: v for k, v in s.items() if k != "optional"} for key, s in properties.items()}
    schema = {"type": "object", "properties": listed} | ({"required": required} if required else {})
    return Capability(LOCAL_PROVIDER, name, description, schema, traits)


ACHIEVE = _tool(
    "achieve",
    "Make a goal true. A solver finds all the steps, so prefer this for work of several steps. "
    "The goal is PDDL, with and, or, not, forall and exists. In a name, write _ for a space. "
    "With dry_run you only get the steps. The facts are:",
    _JOB,
    goal=_TEXT | {"maxLength": MAX_GOAL_CHARS},
    dry_run={"type": "boolean", "optional": True},
)
ASK_USER = _tool("ask_user", "Ask the user a question, and wait.", _ACT, question=_TEXT)
CANCEL_JOB = _tool("cancel_job", "Stop a running job, or a task set for later.", _ACT, job_id=_TEXT)
DECLINE = _tool(
    "decline", "End the task, and tell the user why you cannot do it.", _ACT, reason=_TEXT
)
FIND_ROUTINES = _tool(
    "find_routines",
    "The robot has more routines than you are shown. Search them by a few words. "
    "Those that are found become your tools.",
    _READ,
    words=_TEXT,
)
JOB_STATUS = _tool("job_status", "List the running jobs, and the tasks set for later.", _READ)
LOOK = _tool("look", "Answer a question about what the camera sees.", _READ, question=_TEXT)
WATCH = _tool(
    "watch",
    "Watch the camera until the answer to a yes-or-no question is yes.",
    Traits(read_only=True, background=True),
    question=_TEXT,
)
SAY = _tool("say", "Say something to the people nearby.", _ACT, text=_TEXT)
WAIT = _tool("wait", "Wait.", _ACT, seconds={"type": "number", "minimum": 0, "maximum": MAX_WAIT_S})
SCHEDULE = _tool(
    "schedule",
    "Set a task for later. Give either in_s, or at as local ISO 8601 time.",
    _ACT,
    task=_TEXT,
    in_s={"type": "number", "minimum": 0, "optional": True},
    at={"type": "string", "optional": True},
)
_CODE = _TEXT | {"maxLength": MAX_PROGRAM_CHARS}
RUN_PROGRAM = _tool(
    "run_program",
    "Run a Python program, for work with loops or branches. Its only functions are the other "
    "tools, with keyword arguments, and say(text). A call returns its result when it has ended (a "
    "dict if that is JSON, else text), and raises RuntimeError if it fails. look(question) "
    "answers in text. You get what the program prints.",
    _JOB,
    code=_CODE,
)
SAVE_ROUTINE = _tool(
    "save_routine",
    "Keep a task that went well under a name, as a program like those of run_program.",
    Traits(needs_approval=True),
    name={"type": "string", "pattern": NAME},
    description=_TEXT | {"maxLength": 500},
    code=_CODE,
)

# A capability of the robot that has one of these names is offered under a longer one. The other
# tools give way to it.
RESERVED = frozenset(tool.contract_id for tool in (ASK_USER, CANCEL_JOB, DECLINE, JOB_STATUS))
ALWAYS_USABLE = frozenset(tool.contract_id for tool in (CANCEL_JOB, DECLINE))  # whatever the rules
NOT_IN_PROGRAMS = frozenset(
    tool.contract_id
    for tool in (CANCEL_JOB, DECLINE, FIND_ROUTINES, JOB_STATUS, RUN_PROGRAM, SAVE_ROUTINE)
)
ACTING = frozenset(tool.contract_id for tool in (CANCEL_JOB, SAVE_ROUTINE, SAY, SCHEDULE, WAIT))
ALL = (
    *(ACHIEVE, ASK_USER, CANCEL_JOB, DECLINE, FIND_ROUTINES, JOB_STATUS, LOOK, RUN_PROGRAM),
    *(SAVE_ROUTINE, SAY, SCHEDULE, WAIT, WATCH),
)
SINGLE = frozenset(tool.contract_id for tool in ALL if tool not in (ACHIEVE, RUN_PROGRAM))
"""They make no calls of their own."""
