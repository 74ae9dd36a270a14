"""The core's events as JSON within SubmitTask, for the commands of releases with no Control API."""

from __future__ import annotations

import dataclasses
import json

from robonix_pilot.core import events

REQUEST = ("robonix-pilot-events", "engine")  # the metadata with which a client asks for them


def encode(body: events.Body) -> str:
    fields = dataclasses.asdict(body)
    for added in ("verdict", "usage"):  # since those releases
        fields.get("result", {}).pop(added, None)
    return json.dumps([type(body).__name__, fields], default=lambda member: member.value)
