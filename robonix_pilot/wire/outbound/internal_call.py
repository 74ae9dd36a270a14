"""Calls that the pilot makes for itself, and the model never sees."""

from __future__ import annotations

from dataclasses import dataclass, field

from robonix_pilot.core.calls import Batch, CallResult, CallState
from robonix_pilot.core.capability import Capability, JsonObject
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.wire.outbound.directory import Directory
from robonix_pilot.wire.outbound.link import ANSWER_S


@dataclass(frozen=True)
class InternalCall:
    directory: Directory
    session_id: str
    auth_token: str = field(repr=False)
    deadline_s: float = ANSWER_S

    async def __call__(self, capability: Capability, arguments: JsonObject) -> CallResult:
        try:
            link = await self.directory.any_link()
        except ExecutorError as error:
            return CallResult(CallState.UNKNOWN, str(error))
        about = Batch("", self.session_id, 0, (), self.auth_token)
        return await link.ask(about, capability, arguments, self.deadline_s)
