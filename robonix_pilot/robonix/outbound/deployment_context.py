"""What a Robonix deployment tells the planner: personality, body, memories and the scene."""

from __future__ import annotations

import logging
import os
from collections.abc import Awaitable
from pathlib import Path

import grpc

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.ports import CameraSource, ExecutorError, ImageScaler, OwnCalls
from robonix_pilot.core.waits import within
from robonix_pilot.robonix.constants import SOMA_YAML
from robonix_pilot.robonix.outbound.cameras import SnapshotCameras
from robonix_pilot.robonix.outbound.directory import Directory
from robonix_pilot.robonix.outbound.manuals import read_text
from robonix_pilot.robonix.results import json_object
from robonix_pilot.rpc.schema import schema

log = logging.getLogger(__name__)

DEADLINE_S = 2.0
COMPACT_S = 10.0
MAX_CHARS = 4000
_SEARCH = ("robonix/service/memory/search", "robonix/system/memory/search")
_COMPACT = ("robonix/service/memory/compact", "robonix/system/memory/compact")
_SCENE = "robonix/system/scene/get_robot_context"


class RobonixContext:
    def __init__(self, directory: Directory, soul: str, *, has_cameras: bool) -> None:
        self._has_cameras = has_cameras
        self._directory = directory
        self._soul = Path(os.path.expanduser(soul))  # noqa: PTH111 (Path's raises without a home)
        self._body = ""

    async def system_text(self) -> str:
        # While soma is down the last description is kept, so the cached prompt stays valid.
        self._body = await _or_empty(self._describe_body()) or self._body
        body = self._body and f"The robot's body:\n{self._body}"
        return "\n\n".join(filter(None, (self._personality(), body)))

    async def recall(self, text: str, calls: OwnCalls) -> str:
        if text.strip(" .!").lower() in ("", "hi", "hello"):
            return ""
        found = await _or_empty(self._ask(_SEARCH, "memory-prefetch", calls, {"data": text}))
        found = str(json_object(found).get("data", found)).strip()
        if not found or "No relevant memories" in found:  # the provider has no other way to say so
            return ""
        return f"Memories that may bear on this: {found[:MAX_CHARS]}"

    async def situation(self, calls: OwnCalls) -> str:
        if not self._directory.catalogue.find(_SCENE):
            return ""
        scene = await _or_empty(self._ask((_SCENE,), "scene-context", calls, {}))
        return scene and f"The robot's surroundings: {scene[:MAX_CHARS]}"

    async def end_session(self, calls: OwnCalls) -> None:
        await _or_empty(self._ask(_COMPACT, "memory-compact", calls, {}), COMPACT_S)

    def cameras(self, calls: OwnCalls, scale: ImageScaler) -> CameraSource | None:
        return SnapshotCameras(self._directory, calls, scale) if self._has_cameras else None

    def _personality(self) -> str:
        try:
            return read_text(self._soul)
        except (OSError, ValueError) as error:
            log.warning("the personality file %s is left out: %s", self._soul, error)
            return ""

    async def _ask(
        self, contract_ids: tuple[str, ...], purpose: str, calls: OwnCalls, arguments: JsonObject
    ) -> str:
        if (capability := (await self._directory.recent()).find(*contract_ids)) is None:
            return ""
        result = await calls.call(capability, arguments, purpose)
        return result.text if result.outcome is CallState.SUCCEEDED else ""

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
