"""`robonix-pilot mcp`: other agents use the robot, under its policy.

There is no tool that approves a call, clears a stop or resumes the triggers. Those are a person's.
"""

from __future__ import annotations

import asyncio
import hmac
import signal
import socket
import uuid
from contextlib import aclosing, suppress
from typing import Any

import anyio
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from robonix_pilot.client import AsyncClient, PilotError
from robonix_pilot.core import events
from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.tasks import TaskResult, Wait
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.ui.terminal.finding import PilotAddress
from robonix_pilot.ui.wording import CALLS, task_label

INSTRUCTIONS = (
    "This is a real robot. Trust a result's verdict and calls, not its words. "
    "Some calls wait for a person's approval, which you cannot give."
)
_READS = ToolAnnotations(read_only_hint=True)
_STOP_WAIT_S = 20


class Tools:
    """Each method's docstring is what the agent is told."""

    def __init__(self, client: AsyncClient) -> None:
        self._client = client
        self._session = f"mcp-{uuid.uuid4().hex[:8]}"
        self._running = False
        self._asking = False  # a task of the session waits for the agent's answer

    async def run_task(
        self, text: str, context: Context[Any, Any], expect: str = ""
    ) -> dict[str, Any]:
        """Give the robot a task in words, and wait for its verdict.

        If it returns a question, call this again with the answer. `expect` is an optional CEL
        condition over the robot's state, which must hold at the end.
        """
        busy, self._asking = "steer" if self._asking else "reject", False
        return await self._follow(context, text=text, expect=expect, when_busy=busy)

    async def call(
        self, name: str, context: Context[Any, Any], arguments: dict[str, Any] | None = None
    ) -> dict[str, Any]:
        """Run one of the robot's capabilities, with no planner."""
        return await self._follow(context, call=name, arguments=arguments, when_busy="reject")

    async def stop(self) -> dict[str, Any]:
        """Stop everything that the robot does. Unless `confirmed` is true, it may still move."""
        report = await _told(self._client.stop())
        return {"confirmed": report.confirmed, "message": report.message}

    async def status(self) -> dict[str, Any]:
        """What the robot is doing."""
        status = await _told(self._client.status())
        return {
            "state": status.state.value,
            "task": status.front.text,
            "outcome": task_label(status.front).words,
            "step": status.front.step,
            "waiting_for": status.front.waiting_for.value,
            "verdict": status.front.verdict,
            "not_seen_to_stop": [str(record.call) for record in status.unconfirmed],
            "triggers_paused": status.triggers_paused,
        }

    async def capabilities(self) -> dict[str, Any]:
        """What the robot can do, with the arguments of each."""
        listed = await _told(self._client.capabilities())
        return {
            c.name: {"description": c.description, "arguments": c.schema}
            for c in listed
            if not c.builtin
        }

    async def picture(self) -> list[Any]:
        """A fresh picture from each of the robot's cameras."""
        found = await _told(self._client.pictures())
        if not found.pictures:
            raise ToolError(" ".join(found.missing) or "the robot has no camera")
        return [
            part
            for one in found.pictures
            for part in (one.label, Image(data=one.data, format="jpeg"))
        ]

    async def leave(self, task_id: str = "") -> None:
        """Stop one task of this server, or all."""
        with anyio.move_on_after(_STOP_WAIT_S, shield=True), suppress(PilotError):
            await self._client.stop(task_id, session_id=self._session)

    async def _follow(self, context: Context[Any, Any], **task: Any) -> dict[str, Any]:
        if self._running:  # a second message would refuse the call that waits for approval
            raise ToolError("a task is running: wait for it, or call stop")
        task_id, steps, answer = uuid.uuid4().hex, 0, None
        self._running = True
        try:
            # So the pilot itself stops the task, if this server is killed.
            stream = self._client.submit(
                session_id=self._session, task_id=task_id, stop_with_caller=True, **task
            )
            async with aclosing(stream):
                async for event in stream:
                    match event.body:
                        case events.Finished(result):
                            answer = _outcome(result)
                        case events.StatusChanged(waiting_for=Wait.ANSWER, message=question):
                            self._asking, answer = True, {"question": question}
                            break
                        case events.CallChanged(record):
                            await context.report_progress(steps := steps + 1, message=_line(record))
        except (PilotError, ValueError) as error:
            raise ToolError(str(error)) from None
        finally:
            self._running = False
            if answer is None:  # the request was cancelled, or its connection closed
                await self.leave(task_id)
        assert answer is not None
        return answer


def _outcome(result: TaskResult) -> dict[str, Any]:
    return {
        "outcome": task_label(result).words,
        "verdict": str(result.verdict),
        "succeeded": result.succeeded,
        "error": result.error.value,
        "message": result.message,
        "final_text": result.final_text,
        "calls": [_line(record) for record in result.calls],
    }


def _line(record: CallRecord) -> str:
    return f"{record.call}: {CALLS[record.state].words.lower()} {record.detail}".strip()


async def _told(request: Any) -> Any:
    """The SDK hides the text of other errors from the agent."""
    try:
        return await request
    except PilotError as error:
        raise ToolError(str(error)) from None


async def serve(target: PilotAddress, port: int | None) -> None:
    async with target.client() as client:
        tools = Tools(client)
        server: Any = MCPServer("robonix-pilot", instructions=INSTRUCTIONS, log_level="WARNING")
        for acting in (tools.run_task, tools.call, tools.stop):
            server.add_tool(acting)
        for reading in (tools.status, tools.capabilities):
            server.add_tool(reading, annotations=_READS)
        server.add_tool(tools.picture, annotations=_READS, structured_output=False)

        serving = asyncio.create_task(
            server.run_stdio_async()
            if port is None
            else _serve_http(server, port, target.access.token)
        )
        leaving = asyncio.Event()
        serving.add_done_callback(lambda _: leaving.set())
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, leaving.set)
        await leaving.wait()
        await tools.leave()
        if serving.done():
            serving.result()
        else:  # the SDK's reader of standard input cannot be cancelled
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.raise_signal(signal.SIGTERM)


async def _serve_http(server: Any, port: int, token: str) -> None:
    """The SDK checks Host and Origin. A pilot's token is asked of the agent too."""
    import uvicorn
    from starlette.responses import PlainTextResponse

    inner = server.streamable_http_app()

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        given = dict(scope.get("headers", ())).get(b"authorization", b"")
        admitted = (
            scope["type"] == "lifespan"
            or not token
            or hmac.compare_digest(given, f"Bearer {token}".encode())
        )
        await (inner if admitted else PlainTextResponse("The token is wrong.", 401))(
            scope, receive, send
        )

    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise ConfigError(f"cannot listen on port {port}: {error}") from None
    print(f"ready http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    config = uvicorn.Config(guarded, log_level="warning", timeout_graceful_shutdown=1)
    await uvicorn.Server(config).serve([listener])
