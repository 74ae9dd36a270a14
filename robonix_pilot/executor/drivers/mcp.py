"""The `mcp` driver: call a tool of an MCP server."""

from __future__ import annotations

import asyncio
import copy
import importlib.util
import logging
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from jsonschema import Draft7Validator, SchemaError, validators

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.waits import Flag, first_of, within
from robonix_pilot.executor.arguments import plain_arguments
from robonix_pilot.executor.driver import DriverConfig, Operation, Report
from robonix_pilot.executor.driver_keys import McpKeys
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.importer import ImportedTool, Importer
from robonix_pilot.executor.mcp.connection import McpServer
from robonix_pilot.executor.mcp.reply import Judge
from robonix_pilot.executor.mcp.session import (
    CONNECT_TIMEOUT_S,
    McpError,
    McpSession,
    McpSessions,
)
from robonix_pilot.executor.outcomes import NOT_SENT, failed
from robonix_pilot.executor.quaternions import with_unit_quaternions
from robonix_pilot.executor.success import SuccessCondition
from robonix_pilot.settings.errors import suggestion

log = logging.getLogger(__name__)

RETRY_S = 2.0


class McpDriver(Importer):
    has_reply = True

    def __init__(self, entry: DriverConfig, host: Host) -> None:
        super().__init__(entry, host)
        options = McpKeys(entry.options)
        if importlib.util.find_spec("mcp") is None:
            raise entry.options.error("this driver needs the Python package `mcp`")
        self._server = _server(options)
        self._tool = options.tool
        self._notify = options.halt == "notify"
        self.imports = "*" in self._tool
        if self.imports and entry.arguments:
            raise entry.options.error("`arguments` goes with one tool, not with a pattern")
        self._condition = None
        if entry.succeeded_if is not None:
            schema = {"properties": entry.arguments.declared} if entry.arguments else None
            self._condition = SuccessCondition(entry.succeeded_if, schema)
        self._tools: dict[str, JsonObject] = {}
        host.on_release(host.mcp.claim(self._server))
        host.spawn(self._learn_schema())

    def schema(self) -> JsonObject | None:
        return None if self.imports else self._tools.get(self._tool, {}).get("inputSchema")

    def imported(self) -> list[ImportedTool]:
        found = []
        for name, tool in sorted(self._tools.items()):
            driver, hints = copy.copy(self), tool.get("annotations") or {}
            driver.imports, driver._tool = False, name
            # By MCP's defaults, a tool that says nothing may destroy something.
            reads, harmless = (
                hints.get("readOnlyHint") is True,
                hints.get("destructiveHint") is False,
            )
            traits = {"read_only": reads, "destructive": not (reads or harmless)}
            description = " ".join(str(tool.get("description") or "").split())
            found.append(ImportedTool(name, description, traits, driver))
        return found

    def prepare(self, arguments: JsonObject) -> Operation:
        plain = with_unit_quaternions(plain_arguments(arguments))
        judge = partial(self._condition.why_false, arguments=plain) if self._condition else None
        return McpCall(
            self.host.mcp, self._server, self._tool, plain, notify=self._notify, judge=judge
        )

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
            tools = await within(CONNECT_TIMEOUT_S, session.tools())
        except McpError as error:
            return str(error)
        except TimeoutError:
            return f"{self._server} does not list its tools"
        if not (names := [name for name in tools if fnmatchcase(name, self._tool)]):
            return f"{self._server} has no tool '{self._tool}'{suggestion(self._tool, tools)}"
        self._tools = {name: tools[name] for name in names if _is_valid(tools[name]["inputSchema"])}
        invalid = "; ".join(
            f"the schema of '{n}' is not valid" for n in names if n not in self._tools
        )
        if invalid and self._tools:
            log.warning("%s: %s", self.entry.options.where, invalid)
        return "" if self._tools else invalid


def _is_valid(schema: Any) -> bool:
    try:
        validators.validator_for(schema, default=Draft7Validator).check_schema(schema)
    except SchemaError:
        return False
    return True


class McpCall(Operation):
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
        judge: Judge | None = None,
    ) -> None:
        self.sessions = sessions
        self.server = server
        self.halted = Flag()
        self._tool = tool
        self._arguments = arguments
        self._notify = notify
        self._judge = judge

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
        call = asyncio.ensure_future(
            session.call(self._tool, self._arguments, report.progress, self._judge)
        )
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


def _server(options: McpKeys) -> McpServer:
    if ("url" in options) == ("command" in options):
        raise options.node.error("mcp needs either a url or a command")
    if (url := options.url) is not None:
        try:
            valid = urlsplit(url).scheme in ("http", "https") and urlsplit(url).hostname
        except ValueError:
            valid = False
        if not valid:
            raise options["url"].error("url must start with http:// or https:// and name a host")
        if "env" in options:
            raise options["env"].error("env goes with a command, not a url")
        return McpServer(url=url)
    if not options.command:
        raise options["command"].error("command must name a program")
    return McpServer(
        command=tuple(options.command),
        env=tuple(options.env.items()),
        folder=str(Path(options.node.source).expanduser().absolute().parent),
    )
