"""Calls that the pilot makes for itself, and the model never sees."""

from __future__ import annotations

import json
import uuid
from dataclasses import dataclass, field

from robonix_pilot.core.calls import Batch, Call, CallResult, CallState
from robonix_pilot.core.capability import Capability, JsonObject
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.wire.outbound.directory import Directory
from robonix_pilot.wire.outbound.link import ANSWER_S, Reported


@dataclass(frozen=True)
class InternalCall:
    directory: Directory
    session_id: str
    auth_token: str = field(repr=False)
    deadline_s: float = ANSWER_S

    async def __call__(self, capability: Capability, arguments: JsonObject) -> CallResult:
        name = uuid.uuid4().hex
        contract_id = capability.contract_id
        call = Call(name, contract_id, capability.provider_id, contract_id, json.dumps(arguments))
        batch = Batch(name, self.session_id, 0, (call,), self.auth_token)
        result = CallResult(CallState.UNKNOWN)
        try:
            link = await self.directory.any_link()
            async for item in link.execute(batch, self.deadline_s):
                if isinstance(item, Reported):
                    result = item.result
        except ExecutorError as error:
            return CallResult(CallState.UNKNOWN, str(error))
        return result
