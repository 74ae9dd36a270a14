"""Check the servers that a capabilities file names, and the cameras. No driver is ever run."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

from robonix_pilot.core.capability import Capability
from robonix_pilot.core.images import Image
from robonix_pilot.core.status import Level
from robonix_pilot.doctor.report import CheckReport
from robonix_pilot.executor.capabilities_file import CapabilityEntry, load_capabilities
from robonix_pilot.executor.catalogue import declared_schema
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.places import Places
from robonix_pilot.executor.promised import NAMESPACE, PROVIDER_ID
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.schema import Settings

if TYPE_CHECKING:
    from robonix_pilot.executor.drivers.action import ActionDriver

_OWN_NAME = ("-r", "__node:=pilot_doctor")  # the executor's node may be running
_ROS_FIX = "start it, or check its name and type in the file, the namespace and ROS_DOMAIN_ID"
_LIFECYCLE_FIX = "activate it; with Nav2, start or resume its lifecycle manager"
_FIXES = {"mcp": "start that server, or correct the entry"}


async def check_robot(
    report: CheckReport, settings: Settings, ros_args: Sequence[str]
) -> Sequence[Capability] | None:
    """Returns the file's capabilities, or None if it does not load."""
    host = own_host(settings, ros_args)
    capabilities = None
    try:
        with report.checking("capabilities file"):
            capabilities = await _check_capabilities(report, settings, host)
        with report.checking("cameras"):
            await _check_cameras(report, settings, host)
    finally:
        await host.close()
    return capabilities


def own_host(settings: Settings, ros_args: Sequence[str]) -> Host:
    places = Places(Path(settings.state_dir, "executor", "places.yaml"))
    return Host(places, [*ros_args, *_OWN_NAME])


async def _check_capabilities(
    report: CheckReport, settings: Settings, host: Host
) -> list[Capability]:
    if not settings.capabilities_file:
        return []
    places_file = Path(settings.places_file) if settings.places_file else None

    def not_offered(name: str, cause: str) -> None:
        report.skip(f"capability {name}", f"optional, and not offered: {cause}")

    entries = load_capabilities(Path(settings.capabilities_file), host, places_file, not_offered)
    parts = list(dict.fromkeys(entry.moves for entry in entries if entry.moves))
    report.ok("capabilities file", f"{len(entries)} entries, {len(host.places.all())} places")
    with report.waiting("looking for each capability's server"):
        problems, losses = await asyncio.gather(
            asyncio.gather(*map(_check_ready, entries)),
            asyncio.gather(*(part.what_is_lost() for part in parts)),
        )
    for entry, problem in zip(entries, problems, strict=True):
        kind = entry.driver.entry.options.name
        is_paused = problem.startswith("the node /")
        if problem and entry.optional and not is_paused:
            not_offered(entry.name, problem)
        elif problem:
            fix = _LIFECYCLE_FIX if is_paused else _FIXES.get(kind, _ROS_FIX)
            report.fail(f"capability {entry.name}", f"{problem}: {fix}")
        else:
            report.ok(f"capability {entry.name}", f"{kind}, ready")
    for part, lost in zip(parts, losses, strict=True):
        for loss in lost:
            report.warn(f"moving part {part.name}", loss)
        if not lost and part.sensor:
            report.ok(f"moving part {part.name}", f"{part.sensor.topic} shows when it stands still")
    return [_capability(entry, host.places) for entry in entries]


async def _check_ready(entry: CapabilityEntry) -> str:
    """A lifecycle node that is paused still has its action server, and rejects every goal."""
    problem = await entry.driver.check_ready()
    if problem or entry.driver.entry.options.name != "action":
        return problem
    driver = cast("ActionDriver", entry.driver)
    return await (entry.moves.why_inactive(driver.name) if entry.moves else driver.why_inactive())


def _capability(entry: CapabilityEntry, places: Places) -> Capability:
    contract_id = f"{NAMESPACE}/{entry.name}"
    schema = declared_schema(entry, places) or {}
    return Capability.declared(PROVIDER_ID, contract_id, entry.description, schema)


async def _check_cameras(report: CheckReport, settings: Settings, host: Host) -> None:
    if not settings.camera.topics:
        report.skip("cameras", "none; set camera.topics to show the model what the robot sees")
        return
    if settings.ros == "off":
        raise ConfigError("camera.topics needs ROS: set ros to auto")
    try:
        from robonix_pilot.ros.node.cameras import Cameras
    except ImportError:
        raise ConfigError("camera.topics needs ROS: source it and the pilot's workspace") from None

    cameras = Cameras(host.ros.node, settings.camera)
    try:
        with report.waiting("waiting for a frame from each camera"):
            pictures = await cameras.capture(newer_than=0.0)
        for picture, row in zip(pictures, cameras.health(), strict=True):
            if isinstance(picture, Image):
                report.ok(row.name, f"a fresh frame, sent as {picture.width}x{picture.height}")
            else:
                report.fail(row.name, picture.reason if row.level is Level.OK else row.message)
    finally:
        cameras.close()
