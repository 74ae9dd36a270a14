"""The Control API's handlers for routines and triggers."""

from __future__ import annotations

import json
from typing import Any

from grpc import StatusCode

from robonix_pilot.control.messages import encode, pb
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.pilot import Pilot
from robonix_pilot.core.text import sanitize
from robonix_pilot.rpc.schema import Message


async def list_routines(pilot: Pilot, _request: Message, _context: Any) -> Message:
    listed = [
        encode(
            pb.Routine,
            routine,
            schema_json=json.dumps(routine.schema),
            trigger=routine.trigger.text if routine.trigger else "",
            last=pilot.triggers.last.get(routine.name, ""),
            saved=pilot.routines.saved.get(routine.name) is routine,
        )
        for routine in pilot.routines.routines
    ]
    scheduled = [encode(pb.ScheduledTask, task) for task in pilot.scheduled.all()]
    return pb.Routines(routines=listed, scheduled=scheduled, paused=pilot.triggers.paused)


async def manage_routines(pilot: Pilot, request: Message, context: Any) -> Message:
    try:
        return pb.Done(message=sanitize(await _manage(pilot, request)))
    except RefusedError as refusal:
        await context.abort(StatusCode.NOT_FOUND, sanitize(str(refusal)[:600]))


async def _manage(pilot: Pilot, request: Message) -> str:
    match request.WhichOneof("action"):
        case "paused" if request.paused:
            pilot.pause_triggers()
            return "the triggers are paused" if pilot.triggers.paused else "there are no triggers"
        case "paused":
            return pilot.resume_triggers()
        case "cancel" if await pilot.scheduled.cancel(request.cancel):
            return f"{request.cancel} will not start"
        case "cancel":
            raise RefusedError(f"no task {request.cancel!r:.60} is set for later")
        case "forget":
            await pilot.routines.forget(request.forget)
            return f"{request.forget} is forgotten"
    raise RefusedError("the request has no action that this pilot knows")
