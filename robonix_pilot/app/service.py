"""All that the pilot serves at `listen`: Robonix's contracts, Control, health and reflection."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from robonix_pilot.control.history import OpenHistory
from robonix_pilot.control.scene import SceneHandlers
from robonix_pilot.control.service import ControlService
from robonix_pilot.control.status import About
from robonix_pilot.core.pilot import Pilot
from robonix_pilot.core.ports import Monitored
from robonix_pilot.core.status import Level
from robonix_pilot.core.tasks import State, StopReport
from robonix_pilot.robonix.constants import DRIVER, PILOT, PILOT_HEALTH, DriverCommand, Lifecycle
from robonix_pilot.robonix.inbound.registration import Registration
from robonix_pilot.robonix.inbound.submit import Submissions
from robonix_pilot.robonix.offer import Offer
from robonix_pilot.robonix.outbound.deployment import Deployment
from robonix_pilot.rpc.access import Access
from robonix_pilot.rpc.channel import Channel
from robonix_pilot.rpc.people import People
from robonix_pilot.rpc.schema import Message, schema
from robonix_pilot.rpc.server import Server
from robonix_pilot.rpc.standard import HealthService, Reflection
from robonix_pilot.settings.wire import WireSettings

log = logging.getLogger(__name__)

HEALTH_TTL_MS = 5000
_CONTRACTS = (
    (PILOT, "RobonixSystemPilot", "capabilities/system/pilot.v1.toml"),
    (PILOT_HEALTH, "RobonixSystemPilotGetHealth", "capabilities/system/pilot/get_health.toml"),
    (DRIVER, "RobonixLifecycleDriver", "capabilities/lifecycle/driver.v1.toml"),
)

SetActive = Callable[[bool], Awaitable[object]]


class PilotService:
    """Make it on the running loop; it takes its port at once, or raises ConfigError."""

    def __init__(
        self,
        settings: WireSettings,
        access: Access,
        deployment: Deployment,
        people: People | None = None,
    ) -> None:
        self._id = settings.id
        self._deployment = deployment
        self._people = people or People()
        self._server = Server(settings.listen, access, people=people)
        self._registration: Registration | None = None
        self._control: ControlService | None = None
        self.address = self._server.address
        self._to_atlas: Channel | None = None
        if access.exposes(settings.listen):
            log.warning(
                "grpc.insecure is set: anyone who can reach %s can command the robot",
                self._server.bound,
            )

    async def start(
        self,
        pilot: Pilot,
        *,
        on_shutdown: Callable[[], object] = lambda: None,
        monitored: Sequence[Monitored] = (),
        set_active: SetActive | None = None,
        open_history: OpenHistory | None = None,
        language: str = "en",
        hears: bool = False,
    ) -> None:
        """Serve, and register as soon as atlas is there."""
        services = schema().services
        offers = [
            Offer.grpc(contract_id, self.address, services[name], source)
            for contract_id, name, source in _CONTRACTS
        ]
        module = _Module(self._id, pilot, monitored, set_active or pilot.set_active, on_shutdown)
        submissions = Submissions(pilot, self._deployment.directory, self._people)
        self._server.add(services["RobonixSystemPilot"], SubmitTask=submissions.submit_task)
        self._server.add(services["RobonixSystemPilotGetHealth"], GetModuleHealth=module.health)
        self._server.add(services["RobonixLifecycleDriver"], Driver=module.drive)
        self._server.open_to_viewers(services["RobonixSystemPilot"], "SubmitTask")  # to stop
        self._server.open_to_viewers(services["RobonixSystemPilotGetHealth"], "GetModuleHealth")
        self._to_atlas = Channel(self._deployment.address, self._deployment.access)
        scene = SceneHandlers(pilot, self._to_atlas)
        about = About(self._id, language, hears, monitored)
        self._control = ControlService(pilot, open_history, scene, self._people, about)
        self._control.add_to(self._server)
        HealthService(self._server, pilot)
        Reflection(self._server)
        pilot.add_route(self._server.poller())
        await self._server.start()
        self._registration = Registration(self._deployment.atlas, self._id, offers, module.state)

    async def close(self) -> None:
        if self._registration:
            await self._registration.close()
        if self._control:
            self._control.close()
        await self._server.close()
        if self._to_atlas:
            await self._to_atlas.close()


class _Module:
    """What Robonix's tools ask of every system component."""

    def __init__(
        self,
        provider_id: str,
        pilot: Pilot,
        monitored: Sequence[Monitored],
        set_active: SetActive,
        on_shutdown: Callable[[], object],
    ) -> None:
        self._id = provider_id
        self._pilot = pilot
        self._monitored = monitored
        self._set_active = set_active
        self._on_shutdown = on_shutdown

    def state(self) -> Lifecycle:
        inactive = self._pilot.status().state is State.INACTIVE
        return Lifecycle.INACTIVE if inactive else Lifecycle.ACTIVE

    async def health(self, _request: Message, _context: Any) -> Message:
        rows = [row for part in self._monitored for row in part.health() if row.level]
        worst = max(rows, key=lambda row: row.level, default=None)
        module = {
            "module_id": "pilot",
            "provider_id": self._id,
            "health": worst.level if worst else Level.OK,
            "state": self.state().name.lower(),
            "reason_code": worst.name.upper() if worst else "OK",
            "detail": "; ".join(f"{row.name}: {row.message}" for row in rows) or "serving",
            "ttl_ms": HEALTH_TTL_MS,
        }
        return schema().GetModuleHealth_Response(report={"schema_version": 1, "module": module})

    async def drive(self, request: Message, _context: Any) -> Message:
        reply = schema().Driver_Response
        if request.command > DriverCommand.SHUTDOWN:
            return reply(ok=False, state="error", error=f"unknown command {request.command}")
        active = request.command == DriverCommand.ACTIVATE
        state = "active" if active else "inactive"
        # A caller that hangs up must not leave the change half made.
        report = await asyncio.shield(self._set_active(active))
        if request.command == DriverCommand.SHUTDOWN:
            state = "terminated"
            self._on_shutdown()
        if not active and isinstance(report, StopReport) and not report.confirmed:
            return reply(ok=False, state=state, error=report.message)
        return reply(ok=True, state=state)
