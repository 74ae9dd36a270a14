"""MCP servers as they are found in the field, and the import of all their tools."""

import sys

import pytest

pytest.importorskip("mcp")

from robonix_pilot.core.calls import CallState
from support.executor import Executor, until

# It ignores its own outputSchema, and gives the same cursor for ever.
SERVER = """
import json, sys
SHAPES = {
    "text": {"content": [{"type": "text", "text": "shelf 4"}]},
    "Only-Structured": {"structuredContent": {"shelf": 4}},
    "new_kind": {"content": [{"type": "hologram"}, {"type": "text", "text": "shelf 4"}]},
}
TOOLS = [
    {"name": name, "inputSchema": {"type": "object"},
     "annotations": {"readOnlyHint": name == "text"},
     "outputSchema": {"type": "object", "required": ["x"]}}
    for name in SHAPES
]
for request in map(json.loads, sys.stdin):
    given = request.get("params") or {}
    results = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "a", "version": "1"}},
        "tools/list": {"tools": TOOLS, "nextCursor": "again"},
        "tools/call": SHAPES.get(given.get("name")),
    }
    result = results.get(request["method"])
    reply = {"result": result} if result else {"error": {"code": -32601, "message": "no"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


def test_each_tool_is_imported_and_each_shape_of_result_ends_its_call(tmp_path):
    (tmp_path / "server.py").write_text(SERVER)
    mcp = {"tool": "*", "command": [sys.executable, "server.py"]}
    entry = {"name": "store", "description": "x", "mcp": mcp}
    with Executor(tmp_path, f"capabilities: [{entry}]") as executor:
        until(lambda: "store_text" in executor.schemas())
        for name in ("store_text", "store_only_structured", "store_new_kind"):
            traits, result = executor.schemas()[name]["x-pilot"], executor.call(name)
            assert traits["read_only"] != traits["destructive"] == (name != "store_text")
            assert result.outcome is CallState.SUCCEEDED and "4" in result.text


def test_succeeded_if_judges_a_tools_reply(tmp_path):
    pytest.importorskip("cel_expr_python")
    (tmp_path / "server.py").write_text(SERVER)
    mcp = {"tool": "Only-Structured", "command": [sys.executable, "server.py"]}
    entry = {
        "name": "put",
        "description": "x",
        "mcp": mcp,
        "succeeded_if": "result.shelf == args.n",
    }
    with Executor(tmp_path, f"capabilities: [{entry}]") as executor:
        until(lambda: "put" in executor.schemas())
        assert executor.call("put", n=4).outcome is CallState.SUCCEEDED
        wrong = executor.call("put", n=5)
        assert wrong.outcome is CallState.FAILED and "result.shelf is 4" in wrong.text
        assert executor.call("put").outcome is CallState.FAILED


# It speaks only the revision 2026-07-28, in which a call can end with a wish for another round.
WITHOUT_HANDSHAKE = """
import json, sys
FRESH = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
QUESTION = {"method": "elicitation/create", "params": {
    "message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}}}
SHAPES = {
    "asks": {"resultType": "input_required", "inputRequests": {"sure": QUESTION}},
    "goes_on": {"resultType": "input_required", "requestState": "half"},
    "half": {"resultType": "complete", "content": [{"type": "text", "text": "shelf 4"}]},
}
TOOLS = [{"name": name, "inputSchema": {"type": "object"}} for name in ("asks", "goes_on")]
for request in map(json.loads, sys.stdin):
    given = request.get("params") or {}
    results = {
        "server/discover": {**FRESH, "supportedVersions": ["2026-07-28"], "capabilities": {}},
        "tools/list": {**FRESH, "tools": TOOLS},
        "tools/call": SHAPES.get(given.get("requestState") or given.get("name")),
    }
    result = results.get(request["method"])
    reply = {"result": result} if result else {"error": {"code": -32601, "message": "no"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


def test_a_call_that_wants_another_round_is_no_success_yet(tmp_path):
    pytest.importorskip("mcp_types", reason="the revision 2026-07-28 needs the SDK 2.x")
    (tmp_path / "server.py").write_text(WITHOUT_HANDSHAKE)
    mcp = {"tool": "*", "command": [sys.executable, "server.py"]}
    entry = {"name": "store", "description": "x", "mcp": mcp}
    with Executor(tmp_path, f"capabilities: [{entry}]") as executor:
        until(lambda: "store_asks" in executor.schemas())
        asked, finished = executor.call("store_asks"), executor.call("store_goes_on")
    assert asked.outcome is CallState.FAILED and "asks for input" in asked.text
    assert (finished.outcome, finished.text) == (CallState.SUCCEEDED, "shelf 4")
