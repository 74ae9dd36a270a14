"""A Robonix deployment's cameras, which give a picture when they are called."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from robonix_pilot.core.capability import Capability
from robonix_pilot.core.images import Image, ImageError, NoImage
from robonix_pilot.core.ports import ExecutorError, ImageScaler, OwnCalls
from robonix_pilot.core.waits import within
from robonix_pilot.robonix.outbound.directory import Directory
from robonix_pilot.robonix.outbound.link import ANSWER_S

SNAPSHOT = "robonix/primitive/camera/snapshot"
MAX_CAMERAS = 4


class SnapshotCameras:
    """A `core.ports.CameraSource`."""

    def __init__(self, directory: Directory, calls: OwnCalls, scale: ImageScaler) -> None:
        self._directory = directory
        self._calls = calls
        self._scale = scale

    def __bool__(self) -> bool:
        return bool(self._cameras(self._directory.catalogue.capabilities))

    async def capture(self, newer_than: float) -> Sequence[Image | NoImage]:
        try:
            cameras = self._cameras((await self._directory.recent()).capabilities)
        except ExecutorError:
            return ()
        return await asyncio.gather(*map(self._snapshot, cameras))

    def _cameras(self, offered: Sequence[Capability]) -> list[Capability]:
        cameras = [one for one in offered if one.contract_id == SNAPSHOT]
        return list(filter(self._calls.allows, cameras))[:MAX_CAMERAS]

    async def _snapshot(self, camera: Capability) -> Image | NoImage:
        try:
            result = await within(ANSWER_S, self._calls.call(camera, {}, "camera"))
        except TimeoutError as error:
            return NoImage(camera.provider_id, str(error))
        if not result.images:
            return NoImage(camera.provider_id, f"{result.text:.200}" or "it gave no picture")
        try:
            return await self._scale(
                replace(result.images[0], label=f"camera {camera.provider_id}")
            )
        except ImageError as error:
            return NoImage(camera.provider_id, str(error))
