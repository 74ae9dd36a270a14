"""What a Robonix deployment tells the planner: personality, body, memories and the scene."""

from __future__ import annotations

import json
import logging
import os
from collections.abc import Awaitable
from pathlib import Path

import grpc

from robonix_pilot.core.calls import Call, CallState
from robonix_pilot.core.capability import Capability, JsonObject
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.policy import Policy
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.core.waits import within
from robonix_pilot.wire.constants import SOMA_YAML
from robonix_pilot.wire.outbound.directory import Directory
from robonix_pilot.wire.outbound.internal_call import InternalCall
from robonix_pilot.wire.outbound.manuals import read_text
from robonix_pilot.wire.results import json_object
from robonix_pilot.wire.schema import schema

log = logging.getLogger(__name__)

DEADLINE_S = 2.0
COMPACT_S = 10.0
MAX_CHARS = 4000
_SEARCH = ("robonix/service/memory/search", "robonix/system/memory/search")
_COMPACT = ("robonix/service/memory/compact", "robonix/system/memory/compact")
_SCENE = "robonix/system/scene/get_robot_context"


class RobonixContext:
    def __init__(self, directory: Directory, soul: str, policy: Policy) -> None:
        self._policy = policy
        self._directory = directory
        self._soul = Path(os.path.expanduser(soul))  # noqa: PTH111 (Path's raises without a home)
        self._body = ""

    async def system_text(self, auth_token: str) -> str:
        # While soma is down the last description is kept, so the cached prompt stays valid.
        self._body = await _or_empty(self._describe_body()) or self._body
        body = self._body and f"The robot's body:\n{self._body}"
        return "\n\n".join(filter(None, (self._personality(), body)))

    async def recall(self, text: str, auth_token: str) -> str:
        if text.strip(" .!").lower() in ("", "hi", "hello"):
            return ""
        found = await _or_empty(self._ask(_SEARCH, "memory-prefetch", auth_token, {"data": text}))
        found = str(json_object(found).get("data", found)).strip()
        if not found or "No relevant memories" in found:  # the provider has no other way to say so
            return ""
        return f"Memories that may bear on this: {found[:MAX_CHARS]}"

    async def situation(self, auth_token: str) -> str:
        if not self._directory.catalogue.find(_SCENE):
            return ""
        scene = await _or_empty(self._ask((_SCENE,), "scene-context", auth_token, {}))
        return scene and f"The robot's surroundings: {scene[:MAX_CHARS]}"

    async def end_session(self, auth_token: str) -> None:
        await _or_empty(self._ask(_COMPACT, "memory-compact", auth_token, {}), COMPACT_S)

    def _personality(self) -> str:
        try:
            return read_text(self._soul)
        except (OSError, ValueError) as error:
            log.warning("the personality file %s is left out: %s", self._soul, error)
            return ""

    async def _ask(
        self, contract_ids: tuple[str, ...], session_id: str, token: str, arguments: JsonObject
    ) -> str:
        capability = (await self._directory.recent()).find(*contract_ids)
        if capability is None or not self.allows(capability, arguments):
            return ""
        result = await InternalCall(self._directory, session_id, token, COMPACT_S)(
            capability, arguments
        )
        return result.text if result.outcome is CallState.SUCCEEDED else ""

    def allows(self, capability: Capability, arguments: JsonObject) -> bool:
        """The operator's policy holds for these calls too, and nobody is there to approve one."""
        contract_id = capability.contract_id
        try:
            self._policy.check(Call("", contract_id, "", contract_id, json.dumps(arguments)))
        except RefusedError:
            return False
        return not self._policy.apply(capability).traits.waits_for_approval

    async def _describe_body(self) -> str:
        provider_id = (await self._directory.recent()).services.get(SOMA_YAML)
        if provider_id is None:
            return ""
        channel = await self._directory.dial(provider_id, SOMA_YAML)
        try:
            method = schema().services["RobonixSystemSomaGetYaml"].methods["GetYaml"]
            reply = await channel.call(method, b"", DEADLINE_S)
        finally:
            await channel.close()
        return str(reply.yaml_text).strip()[: 2 * MAX_CHARS]


async def _or_empty(work: Awaitable[str], deadline_s: float | None = None) -> str:
    try:
        return await within(deadline_s or DEADLINE_S, work)
    except (TimeoutError, ExecutorError, grpc.aio.AioRpcError) as error:
        log.debug("planning goes on without a piece of context: %s", type(error).__name__)
        return ""
