"""Calls a job's status and cancel contracts. They are part of the job's own call."""

from __future__ import annotations

from dataclasses import dataclass

from robonix_pilot.core.calls import Batch, CallResult, CallState
from robonix_pilot.core.capability import Capability, JsonObject
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.robonix.outbound.directory import Directory


@dataclass(frozen=True)
class JobCaller:
    """A `jobs.Ask`, for the jobs of one batch. It follows an executor that moves."""

    directory: Directory
    batch: Batch

    async def __call__(self, capability: Capability, arguments: JsonObject) -> CallResult:
        try:
            link = await self.directory.any_link()
        except ExecutorError as error:
            return CallResult(CallState.UNKNOWN, str(error))
        return await link.ask(self.batch, capability, arguments)
