"""A scripted model that makes the calls that a task lists."""

from __future__ import annotations

import json

from robonix_pilot.model.scripted import Call, Received, Say


def play_the_task(request: Received) -> Say:
    """The task's text is a JSON list, with a name and the arguments for each call."""
    if any(message["role"] == "assistant" for message in request.messages):
        return Say("Done.")
    calls = json.JSONDecoder().raw_decode(request.messages[1]["content"])[0]
    return Say(*(Call(name, arguments) for name, arguments in calls)) if calls else Say("Done.")
