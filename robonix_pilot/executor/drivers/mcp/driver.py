"""The `mcp` driver: call a tool of an MCP server."""

from __future__ import annotations

import asyncio
import importlib.util
import json
import logging
from pathlib import Path
from urllib.parse import urlsplit

from jsonschema import Draft7Validator, SchemaError, validators

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.executor.driver import Driver, DriverConfig, Operation, Report
from robonix_pilot.executor.drivers.mcp.session import (
    CONNECT_TIMEOUT_S,
    McpError,
    McpServer,
    McpSession,
    McpSessions,
)
from robonix_pilot.executor.drivers.outcomes import NOT_SENT, failed
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.waiting import Flag, first_of
from robonix_pilot.settings.errors import suggestion
from robonix_pilot.settings.yaml_file import Node

log = logging.getLogger(__name__)

RETRY_S = 2.0


class McpDriver(Driver):
    def __init__(self, entry: DriverConfig, host: Host) -> None:
        super().__init__(entry, host)
        options = entry.options.mapping(["url", "command", "env", "halt"], ["tool"])
        if importlib.util.find_spec("mcp") is None:
            raise entry.options.error("this driver needs the Python package `mcp`")
        self._server = _server(options, entry.options)
        self._tool = options["tool"].text().strip()
        self._notify = "halt" not in options or options["halt"].choice(["notify", "wait"]) != "wait"
        self._schema: JsonObject | None = None
        host.spawn(self._learn_schema())

    def schema(self) -> JsonObject | None:
        return self._schema

    def prepare(self, arguments: JsonObject) -> Operation:
        plain = json.loads(json.dumps(arguments, default=lambda place: place.name))
        return ToolCall(self.host.mcp, self._server, self._tool, plain, notify=self._notify)

    async def _learn_schema(self) -> None:
        """The server may start late, and must not hold up the other capabilities."""
        logged = ""
        while cause := await self.check_ready():
            if cause != logged:
                log.warning("%s: %s; trying on", self.entry.options.where, logged := cause)
            await asyncio.sleep(RETRY_S)
        self.host.schemas_changed()

    async def check_ready(self) -> str:
        try:
            session = await self.host.mcp.open(self._server)
            tools = await asyncio.wait_for(session.tools(), CONNECT_TIMEOUT_S)
            if self._tool not in tools:
                return f"{self._server} has no tool '{self._tool}'{suggestion(self._tool, tools)}"
            schema = dict(tools[self._tool]["inputSchema"])
            validators.validator_for(schema, default=Draft7Validator).check_schema(schema)
        except McpError as error:
            return str(error)
        except asyncio.TimeoutError:
            return f"{self._server} does not list its tools"
        except SchemaError:
            return f"the schema of '{self._tool}' is not valid"
        self._schema = schema
        return ""


class ToolCall(Operation):
    """MCP does not answer a cancel. So a halt either gives up the end, or waits for it."""

    notes_first = True

    def __init__(
        self,
        sessions: McpSessions,
        server: McpServer,
        tool: str,
        arguments: JsonObject,
        *,
        notify: bool,
    ) -> None:
        self.sessions = sessions
        self.server = server
        self.halted = Flag()
        self._tool = tool
        self._arguments = arguments
        self._notify = notify

    def halt(self) -> None:
        self.halted.set()

    async def connect(self) -> McpSession:
        return await self.sessions.open(self.server, self.halted)

    async def run(self, report: Report) -> CallResult:
        try:
            session = await self.connect()
        except McpError as error:
            return NOT_SENT if self.halted else failed(str(error))
        if self.halted:
            return NOT_SENT
        report.save_state({"tool": self._tool})
        call = asyncio.ensure_future(session.call(self._tool, self._arguments, report.progress))
        try:
            await first_of(call, *([self.halted.future] if self._notify else []))
            if call.done():
                return call.result()
        except McpError as error:
            outcome = CallState.UNKNOWN if error.maybe_running else CallState.FAILED
            return CallResult(outcome, str(error))
        finally:
            call.cancel()
        cause = f"{self.server} was told to cancel, but MCP does not confirm a stop"
        return CallResult(CallState.UNKNOWN, cause)


def _server(options: dict[str, Node], whole: Node) -> McpServer:
    if ("url" in options) == ("command" in options):
        raise whole.error("mcp needs either a url or a command")
    if "url" in options:
        url = options["url"].text().strip()
        try:
            valid = urlsplit(url).scheme in ("http", "https") and urlsplit(url).hostname
        except ValueError:
            valid = False
        if not valid:
            raise options["url"].error("url must start with http:// or https:// and name a host")
        if "env" in options:
            raise options["env"].error("env goes with a command, not a url")
        return McpServer(url=url)
    command = tuple(item.text() for item in options["command"].sequence())
    if not command:
        raise options["command"].error("command must name a program")
    env = options["env"].mapping() if "env" in options else {}
    return McpServer(
        command=command,
        env=tuple((name, value.text()) for name, value in env.items()),
        folder=str(Path(whole.source).expanduser().absolute().parent),
    )
