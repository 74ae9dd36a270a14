"""Whether a provider really started the async work that Robonix's executor reports on.

That executor takes `accepted: false` for a start. With no run id it then follows the provider's
latest run, and reports how that earlier run ended.
"""

from __future__ import annotations

import asyncio
import re

from robonix_pilot.core.calls import Call, CallResult, CallState
from robonix_pilot.robonix.outbound.jobs import POLL_S, Ask, Job, Status

FIRST_POLL_S = 0.005
NOT_STARTED = CallResult(
    CallState.FAILED,
    "its provider was not seen to start it, and still shows how its earlier run ended; "
    "it has probably refused the request",
)


def was_refused(call: Call, result: CallResult) -> bool:
    """Whether the error is from the start, or from Robonix's own rules, and not from a poll."""
    tool = re.escape(call.contract_id.rpartition("/")[2])
    refusal = rf"Error executing tool {tool}\b|\ASentinel denied capability call"
    return result.outcome is CallState.FAILED and bool(re.search(refusal, result.text))


class StartCheck:
    def __init__(self, job: Job, ask: Ask, earlier: Status) -> None:
        self._job = job
        self._ask = ask
        self._earlier = earlier
        self._started = earlier.outcome not in (CallState.SUCCEEDED, CallState.CANCELLED)

    @classmethod
    async def before_sending(cls, job: Job, ask: Ask) -> StartCheck:
        return cls(job, ask, await job.poll(ask, ""))

    async def watch(self) -> None:
        """Returns once the status has changed. It asks often at first, to see a short run too."""
        pause = FIRST_POLL_S
        while not await self.started():
            await asyncio.sleep(pause)
            pause = min(1.2 * pause, POLL_S)

    async def started(self) -> bool:
        if not self._started:
            status = await self._job.poll(self._ask, "")
            self._started |= status.outcome is not CallState.UNKNOWN and status != self._earlier
        return self._started
