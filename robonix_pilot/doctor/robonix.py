"""Check atlas, the executor, and the providers that are registered."""

from __future__ import annotations

import asyncio
import contextlib
import tempfile
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from robonix_pilot.core.capability import Capability
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.core.status import Health, Level
from robonix_pilot.doctor.report import CheckReport
from robonix_pilot.robonix.constants import Lifecycle, Transport
from robonix_pilot.robonix.outbound.atlas import AtlasClient
from robonix_pilot.robonix.outbound.deployment import Deployment
from robonix_pilot.rpc.access import Access, Address
from robonix_pilot.settings.namespace import atlas_address
from robonix_pilot.settings.schema import Settings

_CONNECT_S = 3.0


async def check_robonix(report: CheckReport, settings: Settings) -> Sequence[Capability] | None:
    """Returns what atlas offers, or None if that cannot be known."""
    async with reach_deployment(settings) as (deployment, temporary):
        try:
            with report.waiting("asking atlas"):
                capabilities = await deployment.executor.capabilities()
                providers = await deployment.atlas.providers()
        except ExecutorError:
            atlas, executor = deployment.health()
            report.add(atlas)
            if atlas.level is Level.ERROR:
                report.skip(executor.name, "not tried, because it is found through atlas")
            else:
                report.add(executor)
            return None
        if temporary:
            report.ok("atlas and executor", "embedded and not running; a trial pair answered")
            return ()
        report.add(*deployment.health())
        for provider in providers:
            if provider.state in (Lifecycle.ERROR, Lifecycle.TERMINATED):
                state = Lifecycle(provider.state).name
                report.fail(f"provider {provider.id}", f"it is {state}: see its log and restart it")
        checks = (_check_server(deployment.atlas, one) for one in capabilities)
        rows = await asyncio.gather(*checks)
        report.add(*filter(None, rows))
        if settings.atlas != "embedded" and not all(rows) and not settings.capabilities_file:
            report.skip(
                "capabilities",
                f"{rows.count(None)} can be tried only on the executor's machine; for a "
                "capabilities file, run doctor there with --atlas embedded --capabilities-file",
            )
        return capabilities


@contextlib.asynccontextmanager
async def reach_deployment(settings: Settings) -> AsyncIterator[tuple[Deployment, bool]]:
    access, address = Access.load(settings.grpc), atlas_address(settings)
    async with contextlib.AsyncExitStack() as stack:
        temporary = False
        if settings.atlas == "embedded":
            access = Access(token=access.token)
            # A pilot that was killed leaves its address behind.
            temporary = address == "embedded" or not await accepts(Address.parse(address))
        if temporary:
            from robonix_pilot.executor.process import running_executor

            # With no capabilities and no stored goals, it has nothing to send to the robot.
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            trial = running_executor("127.0.0.1:0", access, folder)
            address = await stack.enter_async_context(trial)
        deployment = Deployment(settings, access, atlas=address)
        stack.push_async_callback(deployment.close)
        yield deployment, temporary


async def _check_server(atlas: AtlasClient, capability: Capability) -> Health | None:
    """None for a server that cannot be seen from here."""
    name = f"capability {capability.contract_id.removeprefix('robonix/')}"
    try:
        endpoint = await atlas.endpoint(
            capability.provider_id, capability.contract_id, Transport.MCP
        )
        url = urlsplit(endpoint if "//" in endpoint else f"http://{endpoint}")
        if url.scheme not in ("http", "https") or not url.hostname:
            return None
        address = Address(url.hostname, url.port or (443 if url.scheme == "https" else 80)).dialable
    except ExecutorError:
        return None  # the pilot's own manual reader has no endpoint
    except ValueError:
        return Health(name, Level.ERROR, f"its address is not valid: fix {capability.provider_id}")
    if address.loopback and not await asyncio.to_thread(atlas.address.is_local):
        return None
    if await accepts(address):
        return Health(name, Level.OK, f"its server listens at {address}")
    fix = f"restart the provider {capability.provider_id}"
    return Health(name, Level.ERROR, f"nothing listens at {address}: {fix}")


async def accepts(address: Address) -> bool:
    try:
        connecting = asyncio.open_connection(address.host, address.port)
        _, writer = await asyncio.wait_for(connecting, _CONNECT_S)
    except (OSError, ValueError, asyncio.TimeoutError):
        return False
    writer.close()
    return True
