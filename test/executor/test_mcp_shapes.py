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
