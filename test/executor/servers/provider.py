"""A skill written with the real robonix-api package. Its stubs come from the folder in argv."""

import dataclasses
import sys

from robonix_api import Ok, Skill

try:
    from mcp.server.mcpserver import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
except ImportError:
    from mcp.server.fastmcp import FastMCP as MCPServer
    from mcp.server.fastmcp.exceptions import ToolError

sys.path.append(sys.argv[1])
skill = Skill(id="arm", namespace="robonix/skill/arm")
skill.use_mcp_app(MCPServer("arm"))  # robonix-api itself knows only the SDK's 1.x name
lifecycle = []
runs = {}


def message(name, **fields):
    """What Robonix's generator makes of a ROS message."""
    kinds = {str: "string", bool: "boolean"}
    schema = {
        "type": "object",
        "properties": {key: {"type": kinds[kind]} for key, kind in fields.items()},
    }
    methods = {
        "json_schema": staticmethod(lambda: schema),
        "from_dict": classmethod(lambda cls, values: cls(**values)),
        "to_dict": dataclasses.asdict,
    }
    return dataclasses.make_dataclass(name, fields.items(), namespace=methods)


Text = message("Text", data=str)
Run = message("Run", run_id=str)
Started = message("Started", accepted=bool, run_id=str)
Status = message("Status", known=bool, state=str, detail=str)


@skill.on_init
def init(_config):
    lifecycle.append("init")
    return Ok()


@skill.on_activate
def activate():
    lifecycle.append("activate")
    return Ok()


@skill.mcp("robonix/skill/arm/greet")
def greet(request: Text) -> Text:
    """Greet somebody."""
    return Text(f"hello {request.data} after {' and '.join(lifecycle)}")


@skill.mcp("robonix/skill/arm/wave")
def wave(request: Text) -> Started:
    """Start to wave. The run is in the state that the request names."""
    run_id = str(len(runs))
    runs[run_id] = request.data
    return Started(bool(request.data), run_id)


@skill.mcp("robonix/skill/arm/wave/status")
def status(request: Run) -> Status:
    if runs[request.run_id] == "FORGOTTEN":
        raise ToolError("unknown run_id")  # as Robonix's navigation does
    return Status(True, runs[request.run_id], "waving")


@skill.mcp("robonix/skill/arm/wave/cancel")
def cancel(request: Run) -> Started:
    runs[request.run_id] = "CANCELED"
    return Started(True, request.run_id)


skill.bootstrap()
print("ready", flush=True)
sys.stdin.read()
