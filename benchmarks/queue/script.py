"""The scripted model. After a restart it carelessly asks for its whole plan again."""

from __future__ import annotations

import re

from robonix_pilot.model.scripted import Call, Received, Say, Scripted

_JOB = re.compile(r"^job (\d+)", re.MULTILINE)
_NOT_STARTED = re.compile("paused|before it ended|before this task had ended")


def reply(request: Received) -> Scripted:
    """Each job has a session of its own."""
    job = _JOB.findall("\n".join(request.user_texts))[-1]
    roles = [message["role"] for message in request.messages]
    since = len(roles) - roles[::-1].index("assistant") if "assistant" in roles else 0
    news = str(request.messages[since:])
    was_paused = "was paused" in news and not _has_gripped(request)
    if not since or was_paused or "has resumed it" in news:
        drive, grip = {"order": f"{job}.0:0.15"}, {"order": f"{job}.1:0.002"}
        return Say("Working on it.", Call("drive", drive), Call("grip", grip))
    return "That is all."


def _has_gripped(request: Received) -> bool:
    calls = (call for message in request.messages for call in message.get("tool_calls", ()))
    grips = {call["id"] for call in calls if call["function"]["name"] == "grip"}
    results = (str(one) for one in request.messages if one.get("tool_call_id") in grips)
    return any(not _NOT_STARTED.search(text) for text in results)
