"""For tests of the queue, on the engine's bench."""

import asyncio

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallState


def direct(b, name, /, *, id=None, session="default", priority=0, **arguments):
    """One call with no model, as a task whose id is `id`."""
    made = {"name": name, "arguments": arguments}
    return b.submit("", task_id=id, session=session, priority=priority, call=made)


def states(b):
    return {entry.task_id: entry.state for entry in b.pilot.queue.entries()}


async def becomes(b, task_id, state):
    await b.until(lambda: states(b).get(task_id) == state)
    return b.pilot.queue.find(task_id)


def made(b):
    """Each side effect that the robot was sent, as its name and values."""
    calls = [one for batch in b.robot.batches if not batch.is_own for one in batch.calls]
    return [" ".join([one.name, *map(str, one.arguments.values())]) for one in calls]


async def is_sent(b, count):
    await b.until(lambda: len(made(b)) >= count and b.robot.running)


async def finish(b, name, count):
    """End the slow call of this name, once it is the robot's call of this number."""
    await is_sent(b, count)
    b.robot.finish(name, CallState.SUCCEEDED)


async def ended(b, task_id):
    def found():
        results = (body.result for body in b.bodies(events.Finished))
        return next((result for result in results if result.task_id == task_id), None)

    return await b.until(found)


async def settle(b):
    """A whole task that needs no part: by its end, whatever could start has started."""
    assert (await direct(b, "job_status", session="bystander")).succeeded
    await b.journal.sync()
    await asyncio.sleep(0)
