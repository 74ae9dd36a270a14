"""The Control API's handlers for the queue."""

from __future__ import annotations

from collections.abc import AsyncIterator
from typing import Any

from grpc import StatusCode

from robonix_pilot.control.messages import encode, pb
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.pilot import Pilot
from robonix_pilot.core.tasks import Person
from robonix_pilot.core.text import sanitize
from robonix_pilot.rpc.people import People
from robonix_pilot.rpc.schema import Message

PAGE = 100  # entries in one message, since writing more would hold up a stop


async def list_queue(pilot: Pilot, _request: Message, _context: Any) -> AsyncIterator[Message]:
    entries = pilot.queue.entries()
    for start in range(0, max(len(entries), 1), PAGE):
        page = [encode(pb.QueueEntry, one) for one in entries[start : start + PAGE]]
        yield pb.Queue(entries=page, length=len(entries))


async def manage_queue(pilot: Pilot, people: People, request: Message, context: Any) -> Message:
    try:
        return pb.Done(message=sanitize(await _manage(pilot, request, people.caller(context))))
    except RefusedError as refusal:
        await context.abort(StatusCode.FAILED_PRECONDITION, sanitize(str(refusal)[:600]))


async def _manage(pilot: Pilot, request: Message, by: Person) -> str:
    queue, action = pilot.queue, request.WhichOneof("action")
    if action == "resume_all" and request.resume_all:
        return queue.resume_all()
    if action not in ("pause", "resume", "cancel", "move"):
        raise RefusedError("give one of pause, resume, resume_all, cancel and move")
    entry = queue.find(getattr(request, action), request.session_id)
    match action, request.WhichOneof("place"):
        case "pause", None:
            return await queue.pause(entry)
        case "resume", None:
            return queue.resume(entry)
        case "cancel", None:
            session_id, task_id = entry.key
            cause = f"{by} cancelled it"
            report = await pilot.abort(task_id, session_id=session_id, cause=cause)
            if not report.confirmed:
                raise RefusedError(f"{entry.name} is cancelled, but: {report.message}")
            return f"{entry.name} is cancelled"
        case "move", "before":
            return queue.move_before(entry, queue.find(request.before))
        case "move", "priority":
            return queue.set_priority(entry, request.priority)
    raise RefusedError("move goes with either before or priority, and nothing else does")
