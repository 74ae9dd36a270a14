"""Calls to the MCP capabilities that Robonix providers register in our atlas."""

from __future__ import annotations

import asyncio
import re
import time
from dataclasses import replace

import grpc

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.waits import Flag, first_of, within
from robonix_pilot.executor.atlas.registry import Provider, Registry
from robonix_pilot.executor.driver import Operation, Report
from robonix_pilot.executor.drivers.mcp import McpCall
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.mcp.connection import McpServer
from robonix_pilot.executor.mcp.session import McpError, McpSession, McpSessions
from robonix_pilot.executor.outcomes import failed, forgotten, succeeded
from robonix_pilot.robonix.constants import DriverCommand, Kind, Lifecycle, Transport
from robonix_pilot.robonix.results import json_object, knows_no_such_run
from robonix_pilot.rpc.access import Access
from robonix_pilot.rpc.channel import Channel, cause
from robonix_pilot.rpc.schema import schema
from robonix_pilot.settings.errors import ConfigError

ACTIVATE_TIMEOUT_S = 60.0
POLL_S = 0.5  # Robonix's async contracts have no event for their end
ANSWER_TIMEOUT_S = 5.0


class Providers:
    def __init__(self, registry: Registry, host: Host) -> None:
        self._registry = registry
        self._host = host

    def prepare(self, provider_id: str, contract_id: str, arguments: JsonObject) -> Operation:
        """Raises ValueError."""
        offer = self._registry.find(provider_id, contract_id, Transport.MCP)
        if offer is None:
            raise ValueError(f"{provider_id} does not offer {contract_id}")
        # Robonix also takes `stdio://COMMAND`, which would let whoever registers run programs.
        if not offer.endpoint.startswith(("http://", "https://")):
            raise ValueError(f"the endpoint of {contract_id} is not an HTTP URL")
        status, cancel = (
            self._registry.find(provider_id, f"{contract_id}/{part}", Transport.MCP)
            for part in ("status", "cancel")
        )
        if (status is None) != (cancel is None):
            raise ValueError(f"{contract_id} needs both /status and /cancel, or neither")
        call = _ProviderCall(
            self._registry.providers[provider_id],
            self._host.mcp,
            _server(offer.endpoint),
            contract_id.rpartition("/")[2],
            arguments,
        )
        if status is None or cancel is None:
            return call
        return _AsyncRun(
            self._host.mcp, call, {"status": status.endpoint, "cancel": cancel.endpoint}
        )

    def recover(self, note: JsonObject) -> Operation | None:
        return _AsyncRun(self._host.mcp, None, note) if "run" in note else None


class _ProviderCall(McpCall):
    """As in Robonix, it runs to its end: a provider's handler cannot be interrupted."""

    def __init__(
        self,
        provider: Provider,
        sessions: McpSessions,
        server: McpServer,
        tool: str,
        arguments: JsonObject,
    ) -> None:
        super().__init__(sessions, server, tool, arguments, notify=False)
        self._provider = provider

    async def connect(self) -> McpSession:
        if _commands_to_start(self._provider):
            activation = asyncio.ensure_future(_activate(self._provider))
            await first_of(activation, self.halted.future)
            if activation.cancel():
                raise McpError("cancelled")
            activation.result()
        return await super().connect()


class _AsyncRun(Operation):
    """A contract X with X/status and X/cancel. It has ended only when its status says so."""

    notes_first = True

    def __init__(self, sessions: McpSessions, start: McpCall | None, note: JsonObject) -> None:
        self._sessions = sessions
        self._start = start  # None if an earlier process started it
        self._note = dict(note)
        self._halted = Flag()

    def halt(self) -> None:
        self._halted.set()
        if self._start is not None:
            self._start.halt()

    async def run(self, report: Report) -> CallResult:
        if self._start is not None:
            started = await self._start.run(report)
            if started.outcome is not CallState.SUCCEEDED:
                return started
            run_id = json_object(started.text).get("run_id")
            self._note["run"] = {"run_id": run_id} if run_id else {}
            report.save_state(self._note)
        heard = time.monotonic()
        while True:
            cancelling = bool(self._halted)
            if cancelling:
                await self._ask("cancel")
            status = await self._ask("status")
            if knows_no_such_run(status):
                return forgotten("the provider")
            if "state" in json_object(status.text):
                heard = time.monotonic()
                if (result := self._ending(status.text, report)) is not None:
                    return result
            elif time.monotonic() - heard > ANSWER_TIMEOUT_S:
                report.outcome_unknown(f"the provider gives no status: {status.text}")
            await first_of((Flag() if cancelling else self._halted).future, timeout=POLL_S)

    async def _ask(self, tool: str) -> CallResult:
        async def call() -> CallResult:
            session = await self._sessions.open(_server(self._note[tool]))
            return await session.call(tool, self._note["run"])

        try:
            return await within(ANSWER_TIMEOUT_S, call())
        except (McpError, TimeoutError) as error:
            return failed(str(error))

    def _ending(self, text: str, report: Report) -> CallResult | None:
        status = json_object(text)
        state, detail = str(status["state"]).upper(), str(status.get("detail", ""))
        if state == "SUCCEEDED":
            return succeeded(text)
        if state in ("FAILED", "TIMEOUT"):
            return failed(detail or state.lower())
        if state in ("CANCELED", "CANCELLED"):
            return CallResult(CallState.CANCELLED, detail, preempted=not self._halted)
        report.progress(detail or state.lower())
        return None


def _server(endpoint: str) -> McpServer:
    bare = endpoint.rstrip("/")
    return McpServer(url=bare if bare.endswith("/mcp") else f"{bare}/mcp")


def _commands_to_start(provider: Provider) -> tuple[DriverCommand, ...]:
    """No `rbnx boot` starts a provider here, and a skill is inactive until its first call."""
    if provider.state is Lifecycle.REGISTERED:
        return (DriverCommand.INIT, DriverCommand.ACTIVATE)
    inactive = provider.kind is Kind.SKILL and provider.state is Lifecycle.INACTIVE
    return (DriverCommand.ACTIVATE,) if inactive else ()


async def _activate(provider: Provider) -> None:
    """Raises McpError."""
    drivers = [
        offer
        for offer in provider.offers.values()
        if offer.transport is Transport.GRPC and offer.contract_id.endswith("/driver")
    ]
    if not drivers:
        return
    pb = schema()
    service = "".join(word.capitalize() for word in re.split("[/_]", drivers[0].contract_id))
    method = pb.services["RobonixLifecycleDriver"].methods["Driver"]
    method = replace(method, path=f"/robonix.contracts.{service}/Driver")
    failure = f"cannot activate {provider.id}"
    try:
        channel = Channel(drivers[0].endpoint, Access())  # our token is not for a provider
    except ConfigError as error:
        raise McpError(f"{failure}: {error}") from None
    try:
        for command in _commands_to_start(provider):
            request = pb.Driver_Request(command=command, config_json="{}")
            reply = await channel.call(method, request, ACTIVATE_TIMEOUT_S)
            if not reply.ok:
                raise McpError(f"{failure}: {reply.error}")
    except grpc.aio.AioRpcError as error:
        raise McpError(f"{failure}: {cause(error)}") from None
    finally:
        await channel.close()
