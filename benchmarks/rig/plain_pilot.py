"""The pilot and its executor with no ROS, as the peers run. It is used through gRPC."""

from __future__ import annotations

import asyncio
from pathlib import Path

from benchmarks.rig.launch import launch
from robonix_pilot.client import AsyncClient
from robonix_pilot.settings.namespace import PILOT_ADDRESS_FILE


class PlainPilot:
    name = "robonix-pilot --ros off"

    def __init__(self, folder: Path, url: str, count: int) -> None:
        self.state_dir = folder / "state"
        self._address = self.state_dir / PILOT_ADDRESS_FILE
        self.child = launch(folder, url, count, ["--ros=off", "--listen=127.0.0.1:0"], ros=False)

    @property
    def address(self) -> str:
        return self._address.read_text().strip()

    def wait_until_ready(self) -> None:
        self.child.wait_for_log("Ready:")

    def run(self, text: str) -> None:
        asyncio.run(self._run(text))

    def close(self) -> None:
        self.child.close()

    async def _run(self, text: str) -> None:
        async with AsyncClient(self.address) as client:
            result = await client.run(text)
        if not result.succeeded:
            raise self.child.failure(f"a task failed: {result.message}")
