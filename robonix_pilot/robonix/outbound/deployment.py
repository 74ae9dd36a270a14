"""A Robonix, or the embedded atlas and executor, as the parts that a pilot is made from."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Sequence

from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.core.status import Health
from robonix_pilot.core.waits import Background
from robonix_pilot.robonix.outbound.atlas import AtlasClient
from robonix_pilot.robonix.outbound.deployment_context import RobonixContext
from robonix_pilot.robonix.outbound.directory import Directory
from robonix_pilot.robonix.outbound.executor import RemoteExecutor
from robonix_pilot.robonix.outbound.link import ANSWER_S
from robonix_pilot.rpc.access import Access
from robonix_pilot.rpc.schema import Generation
from robonix_pilot.settings.wire import WireSettings

WATCH_S = 2.0


class Deployment:
    """Make it on the running loop. Atlas may be down. Raises ConfigError for a bad address."""

    def __init__(self, settings: WireSettings, access: Access, *, atlas: str = "") -> None:
        if settings.atlas == "embedded":
            access = access.among_ourselves()
        self.address, self.access = atlas or settings.atlas, access
        self.atlas = AtlasClient(self.address, access, settings.id)
        forced = None if settings.generation == "auto" else Generation(settings.generation)
        self.directory = Directory(self.atlas, access, forced)
        self.executor = RemoteExecutor(self.directory)
        self.context = RobonixContext(
            self.directory, settings.soul, has_cameras=settings.atlas != "embedded"
        )
        self._watching = Background().spawn(self._watch())

    def health(self) -> Sequence[Health]:
        return self.directory.health()

    async def close(self) -> None:
        self._watching.cancel()
        await asyncio.wait([self._watching])
        await self.executor.close()
        await self.directory.close()

    async def _watch(self) -> None:
        """Keep health true and the connections warm between tasks."""
        while True:
            with contextlib.suppress(ExecutorError):
                await self.directory.refresh()
                link = await self.directory.link()
                link.silent = bool(await link.channel.check(ANSWER_S))
            await asyncio.sleep(WATCH_S)
