"""Makes the calls of one `vla` entry."""

from __future__ import annotations

import asyncio

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.waits import within
from robonix_pilot.executor.driver import Driver, DriverConfig, Operation
from robonix_pilot.executor.drivers.vla.rollout import Recovery, Rollout
from robonix_pilot.executor.drivers.vla.skill import Skill
from robonix_pilot.executor.drivers.vla.values import FaultError
from robonix_pilot.executor.host import Host


class VlaDriver(Driver):
    reads_its_part = True

    def __init__(self, entry: DriverConfig, host: Host) -> None:
        super().__init__(entry, host)
        self._skill = Skill(entry, host.ros)
        self.endpoint = self._skill.command.arm.topic

    def prepare(self, arguments: JsonObject) -> Operation:
        return Rollout(self._skill, self._skill.observation.for_call(arguments))

    def recover(self, note: JsonObject) -> Operation | None:
        return Recovery(self._skill.command) if note.get("topic") == self.endpoint else None

    async def check_ready(self) -> str:
        causes = await asyncio.gather(self._why_no_server(), self._why_no_robot())
        return ", and ".join(filter(None, causes))

    async def _why_no_server(self) -> str:
        """It asks for no chunk, which a policy with a memory would remember."""
        server = self._skill.server

        async def greet() -> str:
            async with server.connected():
                return ""

        try:
            return await within(self._skill.options.start_s, greet())
        except TimeoutError:
            return f"{server} does not answer"
        except FaultError as fault:
            return str(fault)

    async def _why_no_robot(self) -> str:
        try:
            with self._skill.listening():
                await self._skill.wait_for_robot()
        except FaultError as fault:
            return str(fault)
        return ""
