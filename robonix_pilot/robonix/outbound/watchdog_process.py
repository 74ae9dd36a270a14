"""The watchdog's own process. Its standard input comes from the pilot: see `watchdog`."""

from __future__ import annotations

import asyncio
import functools
import itertools
import logging
import pickle
import signal
import sys

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.waits import within
from robonix_pilot.robonix.outbound.link import Link
from robonix_pilot.robonix.outbound.watchdog import BEAT_S, GIVE_UP_S, OpenPlan
from robonix_pilot.stdio import can_take_a_line

log = logging.getLogger(__name__)

FROZEN_AFTER_BEATS = 6  # 1.5 s, as at our own executor
REPEATS = 3
REPEAT_S = 0.5


async def _serve() -> None:
    plans: list[OpenPlan] = []
    cancels: dict[str, asyncio.Task[None]] = {}

    def cancel_all(cause: str) -> None:
        for plan in plans:
            if plan.batch.batch_id not in cancels:
                cancels[plan.batch.batch_id] = asyncio.create_task(_cancel(plan, cause))

    while True:
        reading = asyncio.ensure_future(asyncio.to_thread(pickle.load, sys.stdin.buffer))
        for missed in itertools.count(1):  # counted, not timed: the whole machine may be suspended
            if (await asyncio.wait([reading], timeout=BEAT_S))[0]:
                break
            if missed == FROZEN_AFTER_BEATS:
                cancel_all("does not answer")
        try:
            told = reading.result()
        except (EOFError, pickle.UnpicklingError):
            break
        if told is not None:
            plans = told
            # The pilot is back, and has seen these end. A further cancel could hit its next drive.
            for name in cancels.keys() - {plan.batch.batch_id for plan in plans}:
                cancels.pop(name).cancel()
    cancel_all("has died")
    await asyncio.gather(*cancels.values())


async def _cancel(plan: OpenPlan, cause: str) -> None:
    name = plan.batch.batch_id
    log.error("The pilot %s; cancelling its plan %s", cause, name)
    link = Link(plan.route)
    try:
        await within(GIVE_UP_S, _keep_cancelling(link, plan))
    except TimeoutError:
        log.error("The plan %s was not seen to end: check the robot", name)
    finally:
        await link.channel.close()


async def _keep_cancelling(link: Link, plan: OpenPlan) -> None:
    ask = functools.partial(link.ask, plan.batch)
    jobs = dict(plan.jobs)
    for repeat in itertools.count():
        # Both at once: Robonix's executor may pass a cancel on only at its next poll, 2 s later.
        cancelling = asyncio.ensure_future(link.cancel(plan.batch))
        halts = [job.halt(ask, plan.run_ids.get(call_id, "")) for call_id, job in jobs.items()]
        results, reply = await asyncio.gather(*halts), await cancelling
        unseen = any(result.outcome is CallState.UNKNOWN for result in results)
        is_running = link.dialect.plan_control and not (reply.completed or reply.refused)
        if repeat >= REPEATS and not (unseen or is_running):  # a first cancel can overtake its plan
            return
        if reply.completed and not unseen:  # an empty run id could now mean another client's run
            jobs = {call_id: job for call_id, job in jobs.items() if not job.nested}
        await asyncio.sleep(REPEAT_S)


def main() -> None:
    # A service manager sends these to all that is left of a service whose main process has died.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    handler = logging.StreamHandler()
    handler.addFilter(lambda _: can_take_a_line(sys.stderr))
    logging.basicConfig(format="[%(levelname)s] [watchdog]: %(message)s", handlers=[handler])
    asyncio.run(_serve())


if __name__ == "__main__":
    main()
