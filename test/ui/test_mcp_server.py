"""`robonix-pilot mcp`, with the official SDK's client."""

import asyncio
import contextlib
import json
import sys

import pytest

pytest.importorskip("mcp", reason="the extra mcp is not installed")

import mcp

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.images import Image
from robonix_pilot.core.tasks import State, Wait
from support.engine import call
from support.terminal import Command, pilot_in


class Camera:
    async def capture(self, newer_than):
        return [Image(b"\xff\xd8", "front")]


@contextlib.asynccontextmanager
async def agent(b, home, transport, mode):
    flags = ["mcp", "--pilot", b.address]
    if transport == "stdio":
        async with mcp.Client(
            mcp.StdioServerParameters(command=sys.executable, args=["-m", "robonix_pilot", *flags]),
            mode=mode,
        ) as client:
            yield client
    else:
        async with (
            Command(home, *flags, "--port", 0) as server,
            mcp.Client((await server.shows(r"ready (\S+)\n"))[1], mode=mode) as client,
        ):
            yield client


@pytest.mark.parametrize(
    ("transport", "mode"), [("stdio", "auto"), ("http", "2026-07-28"), ("http", "legacy")]
)
async def test_an_agent_runs_answers_cancels_and_cannot_approve(tmp_path, transport, mode):
    replies = (
        call("ask_user", question="Where?"),
        call("move"),
        "There.",
        call("discard"),
        call("pick"),
    )
    async with (
        pilot_in(tmp_path, *replies, cameras=Camera()) as b,
        agent(b, tmp_path, transport, mode) as client,
    ):
        progress = []

        async def note(_done, _total, message):
            progress.append(message)

        async def ask(tool, **arguments):
            reply = await client.call_tool(tool, arguments, progress_callback=note)
            return json.loads(reply.content[0].text)

        tools = {tool.name for tool in (await client.list_tools()).tools}
        assert tools == {"run_task", "call", "stop", "status", "capabilities", "picture"}
        assert await ask("run_task", text="go") == {"question": "Where?"}
        assert (await ask("run_task", text="to the hall"))["verdict"] == "unverified"
        assert any("move" in message for message in progress)
        assert (await client.call_tool("picture")).content[1].mime_type == "image/jpeg"

        waiting = asyncio.create_task(ask("run_task", text="bin it"))
        await b.waits_for(Wait.APPROVAL)
        assert (await client.call_tool("run_task", {"text": "yes"})).is_error
        assert (await ask("status"))["waiting_for"] == "approval"
        assert (await ask("stop"))["confirmed"] and not (await waiting)["succeeded"]

        b.robot.slow.add("pick")
        running = asyncio.create_task(ask("run_task", text="pick it"))
        await b.reaches("pick", CallState.RUNNING)
        running.cancel()
        await b.reaches("pick", CallState.CANCELLED)
        assert b.robot.sent == [["move"], ["pick"]]


@pytest.mark.parametrize("how", ["end_input", "terminate", "kill"])
async def test_a_closed_connection_stops_its_task(tmp_path, how):
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "a", "version": "1"},
    }
    async with pilot_in(tmp_path, call("move")) as b, Command(tmp_path, "mcp") as server:
        b.robot.slow.add("move")

        def send(**message):
            server.type(json.dumps({"jsonrpc": "2.0", **message}) + "\n")

        send(id=1, method="initialize", params=hello)
        await server.shows("serverInfo")
        send(method="notifications/initialized")
        send(id=2, method="tools/call", params={"name": "run_task", "arguments": {"text": "go"}})
        await b.reaches("move", CallState.RUNNING)
        server.end_input() if how == "end_input" else getattr(server.process, how)()
        await b.until(lambda: b.pilot.status().state is State.STOPPED)
        await server.ends()
        assert b.robot.cancels == [["move"]]
