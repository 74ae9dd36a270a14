"""A Robonix deployment's cameras, which give a picture when they are called."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace

from robonix_pilot.core.capability import Capability, JsonObject
from robonix_pilot.core.images import Image, ImageError, NoImage
from robonix_pilot.core.ports import ExecutorError, ImageScaler
from robonix_pilot.wire.outbound.directory import Directory
from robonix_pilot.wire.outbound.internal_call import InternalCall

SNAPSHOT = "robonix/primitive/camera/snapshot"
MAX_CAMERAS = 4


class SnapshotCameras:
    """A `core.ports.CameraSource`."""

    def __init__(
        self,
        directory: Directory,
        scale: ImageScaler,
        allowed: Callable[[Capability, JsonObject], bool],
    ) -> None:
        self._directory = directory
        self._scale = scale
        self._allowed = allowed

    def __bool__(self) -> bool:
        return bool(self._cameras(self._directory.catalogue.capabilities))

    async def capture(self, newer_than: float) -> Sequence[Image | NoImage]:
        try:
            cameras = self._cameras((await self._directory.recent()).capabilities)
        except ExecutorError:
            return ()
        return await asyncio.gather(*map(self._snapshot, cameras))

    def _cameras(self, offered: Sequence[Capability]) -> list[Capability]:
        return [c for c in offered if c.contract_id == SNAPSHOT and self._allowed(c, {})][
            :MAX_CAMERAS
        ]

    async def _snapshot(self, camera: Capability) -> Image | NoImage:
        result = await InternalCall(self._directory, "camera", "")(camera, {})
        if not result.images:
            return NoImage(camera.provider_id, f"{result.text:.200}" or "it gave no picture")
        try:
            return await self._scale(
                replace(result.images[0], label=f"camera {camera.provider_id}")
            )
        except ImageError as error:
            return NoImage(camera.provider_id, str(error))
