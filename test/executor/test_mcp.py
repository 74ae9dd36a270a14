"""The mcp driver, against real servers on the official SDK."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("mcp")

from robonix_pilot.core.calls import CallState
from support.executor import Executor, until

SERVER = str(Path(__file__).parent / "servers/tools.py")
TOOLS = ("add", "domain", "jam", "structured", "picture", "count", "state", "die")
BOTH = pytest.mark.parametrize("via", ["stdio", "http"])


@pytest.fixture(scope="module")
def executor(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp?key=hush"
        arguments = [sys.executable, SERVER, str(listener.fileno())]
        http = subprocess.Popen(arguments, pass_fds=[listener.fileno()])
    ways = {"stdio": {"command": [sys.executable, SERVER]}, "http": {"url": url}}
    tools = {f"{via}_{tool}": {"tool": tool, **way} for via, way in ways.items() for tool in TOOLS}
    tools["patient"] = {"tool": "count", "halt": "wait", **ways["stdio"]}
    tools["misspelt"] = {"tool": "pictur", **ways["stdio"]}
    entries = [{"name": name, "description": "x", "mcp": mcp} for name, mcp in tools.items()]
    text = json.dumps({"capabilities": entries})
    try:
        with Executor(tmp_path_factory.mktemp("mcp"), text, env={"PRIVATE": "x"}) as executor:
            until(lambda: len(executor.schemas()) == len(entries) - 1)
            yield executor
    finally:
        http.kill()
        http.wait()
    assert "hush" not in executor.log


@BOTH
def test_the_tools_own_schema_is_offered_and_enforced(executor, via):
    assert executor.schemas()[f"{via}_add"]["required"] == ["a", "b"]
    assert executor.call(f"{via}_add", a=1, b=2).text == "3"
    assert executor.call(f"{via}_add", a=1).outcome is CallState.REJECTED


@BOTH
def test_errors_structured_content_and_pictures_are_kept(executor, via):
    jammed = executor.call(f"{via}_jam")
    assert (jammed.outcome, jammed.text) == (CallState.FAILED, "jammed")
    assert json.loads(executor.call(f"{via}_structured").text) == {"done": True}
    picture = executor.call(f"{via}_picture")
    assert (picture.text, picture.images[0].data) == ("the shelf", b"pixels")


def test_a_child_gets_the_ros_variables_and_no_others(executor):
    assert executor.call("stdio_domain").text == f"{os.environ['ROS_DOMAIN_ID']} none"


def test_a_misspelt_tool_is_explained(executor):
    until(lambda: "did you mean 'picture'" in executor.log)


def test_halt_wait_lets_the_tool_finish_and_confirms(executor):
    run = executor.start("patient", seconds=1)
    until(lambda: executor.call("stdio_state").text == "counting")
    assert executor.cancel(run.id).completed
    assert run.result().text == "counted"


@BOTH
def test_a_cancel_reaches_the_tool_but_confirms_nothing(executor, via):
    run = executor.start(f"{via}_count", seconds=61)
    until(lambda: executor.call(f"{via}_state").text == "counting")
    reply = executor.cancel(run.id)
    assert reply.success and not reply.completed
    assert run.result().outcome is CallState.UNKNOWN
    until(lambda: executor.call(f"{via}_state").text == "cancelled")


def test_a_child_that_dies_is_unknown_and_is_started_again(executor):
    assert executor.call("stdio_die").outcome is CallState.UNKNOWN
    assert executor.call("stdio_add", a=2, b=2).text == "4"


def test_a_server_that_is_gone_fails_before_anything_is_sent(executor):
    assert executor.call("http_die").outcome is CallState.UNKNOWN
    result = executor.call("http_add", a=2, b=2)
    assert result.outcome is CallState.FAILED
    assert "cannot reach" in result.text and "hush" not in result.text
