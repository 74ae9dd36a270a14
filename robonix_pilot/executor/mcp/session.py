"""Sessions with MCP servers, through the official SDK: 1.x or 2.x, imported on first use."""

from __future__ import annotations

import asyncio
import contextlib
import importlib
import logging
from collections import Counter
from collections.abc import Callable, Coroutine
from typing import Any

from robonix_pilot.core.calls import CallResult
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.waits import Flag, first_of
from robonix_pilot.executor.mcp.connection import McpServer, connect
from robonix_pilot.executor.mcp.reply import Judge, continuation, read_reply

CONNECT_TIMEOUT_S = 60.0
PING_TIMEOUT_S = 10.0
PING_PERIOD_S = 2.0
MAX_PAGES = 100
MAX_CONTINUATIONS = 10
CONTINUATION_PAUSE_S = 0.25

# Not parsed, no such method, bad parameters, wrong headers, a capability that the client lacks.
_NEVER_STARTED = (-32700, -32601, -32602, -32020, -32021)

Spawn = Callable[[Coroutine[Any, Any, Any]], asyncio.Task[Any]]


class McpError(Exception):
    """One line. Nothing has run, unless `maybe_running`."""

    def __init__(self, message: str, *, maybe_running: bool = False) -> None:
        super().__init__(message)
        self.maybe_running = maybe_running


class McpSessions:
    """One session for each server, opened again after it breaks."""

    def __init__(self, spawn: Spawn) -> None:
        self._spawn = spawn
        self._sessions: dict[McpServer, McpSession] = {}
        self._claims: Counter[McpServer] = Counter()
        # The SDK logs tracebacks with whole URLs for faults that reach us as errors anyway.
        for name in ("mcp", "client", "httpx", "httpx2"):
            logging.getLogger(name).setLevel(logging.CRITICAL)

    def claim(self, server: McpServer) -> Callable[[], None]:
        """Returns what gives the claim up. With the last one, the session and its server end."""

        def give_up() -> None:
            self._claims[server] -= 1
            if not self._claims[server] and server in self._sessions:
                self._sessions.pop(server).close()

        self._claims[server] += 1
        return give_up

    async def open(self, server: McpServer, halted: Flag | None = None) -> McpSession:
        """A session that has just answered, so that a failure here means nothing was sent."""
        halted = Flag() if halted is None else halted
        session = self._sessions.get(server)
        if session is None or not await session.answers(halted):
            if halted:
                raise McpError("cancelled")
            if self._sessions.get(server) in (session, None):
                self._sessions[server] = McpSession(server, self._spawn)
            session = self._sessions[server]
            if not await session.answers(halted):
                raise McpError(f"cannot reach {server}: {session.problem or 'no answer in time'}")
        return session


class McpSession:
    """The SDK wants a session opened and closed by one task, so each has a task of its own."""

    def __init__(self, server: McpServer, spawn: Spawn) -> None:
        self.problem = ""
        self._server = server
        self._client: Any = None
        self._opened = Flag()
        self._busy = 0
        self._owner = spawn(self._own())

    def close(self) -> None:
        self._owner.cancel()

    async def answers(self, halted: Flag) -> bool:
        if not self._opened:
            await first_of(
                self._opened.future, self._owner, halted.future, timeout=CONNECT_TIMEOUT_S
            )
            answered = bool(self._opened)
        elif self._busy:  # a server that works on one call at a time would not answer a ping
            answered = True
        else:
            ping = asyncio.ensure_future(self._request(self._client.send_ping))
            await first_of(ping, halted.future, timeout=PING_TIMEOUT_S)
            # A server that refuses the ping, as one that it does not know, is alive too.
            answered = ping.done() and not getattr(ping.exception(), "maybe_running", False)
            answered = answered or self._busy > 0
            ping.cancel()
        if not answered and not halted:
            self._owner.cancel()
        return answered and not self._owner.done()

    async def tools(self) -> dict[str, JsonObject]:
        """Each tool as the server lists it, by name."""
        from mcp.types import PaginatedRequestParams

        schemas: dict[str, JsonObject] = {}
        cursor, seen = None, set[str]()
        while True:
            more: dict[str, Any] = (
                {"params": PaginatedRequestParams(cursor=cursor)} if cursor else {}
            )
            page = _by_wire_names(await self._request(self._client.list_tools, **more))
            schemas |= {tool["name"]: tool for tool in page["tools"]}
            if not (cursor := page.get("nextCursor")) or cursor in seen or len(seen) > MAX_PAGES:
                return schemas
            seen.add(cursor)

    async def call(
        self,
        tool: str,
        arguments: JsonObject,
        progress: Callable[[str], None] | None = None,
        judge: Judge | None = None,
    ) -> CallResult:
        """Raises McpError. Cancelling this tells the server, which may or may not stop."""
        from robonix_pilot.executor.mcp.any_result import AnyResult

        request_id = None

        async def on_progress(done: float, total: float | None, message: str | None) -> None:
            if progress:
                progress(message or (f"{done:g} of {total:g}" if total else f"{done:g}"))

        async def send(**more: Any) -> Any:
            nonlocal request_id
            request_id = getattr(self._client, "_request_id", None)  # only 1.x has it
            # Not `call_tool`: that raises if the result is not quite as the schema says, and the
            # call would then seem not to have ended.
            types = importlib.import_module("mcp.types")
            asked = types.CallToolRequestParams(name=tool, arguments=dict(arguments), **more)
            request = types.CallToolRequest(method="tools/call", params=asked)
            wrapped = request if request_id is None else types.ClientRequest(request)
            return await self._client.send_request(
                wrapped, AnyResult, progress_callback=on_progress
            )

        self._busy += 1
        pinging = asyncio.ensure_future(self._keep_pinging())
        try:
            reply = _by_wire_names(await self._request(send))
            for _ in range(MAX_CONTINUATIONS):
                if (state := continuation(reply)) is None:
                    break
                await asyncio.sleep(CONTINUATION_PAUSE_S)
                reply = _by_wire_names(await self._request(send, request_state=state))
            return read_reply(reply, judge)
        except asyncio.CancelledError:
            if request_id is not None and not self._owner.done():
                await self._notify_cancelled(request_id)
            raise
        finally:
            self._busy -= 1
            pinging.cancel()

    async def _keep_pinging(self) -> None:
        """The 1.x SDK notices that an HTTP server has died only when it next sends to it."""
        with contextlib.suppress(McpError):
            while self._server.url:
                await asyncio.sleep(PING_PERIOD_S)
                await self._request(self._client.send_ping)

    async def _notify_cancelled(self, request_id: int) -> None:
        """The 2.x SDK does this itself."""
        types = importlib.import_module("mcp.types")
        notice = {"method": "notifications/cancelled", "params": {"requestId": request_id}}
        with contextlib.suppress(McpError):
            notification = types.ClientNotification.model_validate(notice)
            await self._request(self._client.send_notification, notification)

    async def _request(self, send: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        request = asyncio.ensure_future(send(*arguments, **named))
        try:
            await first_of(request, self._owner)
            if request.done() and not request.cancelled() and not request.exception():
                return request.result()
        finally:
            request.cancel()
        error = request.exception() if request.done() and not request.cancelled() else None
        if type(error).__name__ == "ValidationError":  # pydantic's: an answer came, so it has ended
            raise McpError(f"{self._server} gave an answer that is not valid MCP")
        code = getattr(getattr(error, "error", None), "code", None)
        cause = self._describe(error) if error else self.problem or "the connection closed"
        raise McpError(f"{self._server}: {cause}", maybe_running=code not in _NEVER_STARTED)

    async def _own(self) -> None:
        try:
            # Off the loop: the import takes a second, in which a stop must still get through.
            sdk = await asyncio.to_thread(importlib.import_module, "mcp")
            async with connect(sdk, self._server) as self._client:
                if getattr(self._client, "discover_result", None):
                    # With no handshake, a tool's listing says which arguments go in HTTP headers.
                    await self.tools()
                self._opened.set()
                await asyncio.Event().wait()
        except Exception as error:  # noqa: BLE001 - the SDK raises groups of its transports' errors
            self.problem = self._describe(error)

    def _describe(self, error: BaseException) -> str:
        while inner := getattr(error, "exceptions", None):
            error = inner[0]
        if response := getattr(error, "response", None):
            return f"HTTP {response.status_code}"  # its own text quotes the URL
        text = " ".join(str(error).split()) or type(error).__name__
        return (text.replace(self._server.url, "its URL") if self._server.url else text)[:500]


def _by_wire_names(model: Any) -> dict[str, Any]:
    """The SDK's versions name the attributes differently."""
    return dict(model.model_dump(by_alias=True, mode="json", exclude_none=False))
