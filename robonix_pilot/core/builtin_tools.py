"""The tools that the pilot offers besides the robot's. `turn.builtin_calls` serves them."""

from __future__ import annotations

from robonix_pilot.core.capability import Capability, Traits


def _tool(name: str, description: str, *arguments: str, read_only: bool) -> Capability:
    properties = {argument: {"type": "string", "minLength": 1} for argument in arguments}
    schema = {"type": "object", "properties": properties}
    required = {"required": list(arguments)} if arguments else {}
    return Capability("pilot", name, description, schema | required, Traits(read_only=read_only))


ASK_USER = _tool("ask_user", "Ask the user a question, and wait.", "question", read_only=False)
CANCEL_JOB = _tool("cancel_job", "Stop a running job.", "job_id", read_only=False)
DECLINE = _tool(
    "decline", "End the task, and tell the user why you cannot do it.", "reason", read_only=False
)
JOB_STATUS = _tool("job_status", "List the running jobs and their progress.", read_only=True)
LOOK = _tool("look", "Answer a question about what the camera sees.", "question", read_only=True)


def builtins_for(images: str) -> tuple[Capability, ...]:
    return (ASK_USER, CANCEL_JOB, DECLINE, JOB_STATUS, *([LOOK] if images == "ask" else []))
