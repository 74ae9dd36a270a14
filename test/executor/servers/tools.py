"""An MCP server on the official SDK, 1.x or 2.x. With no argument it speaks stdio."""

import asyncio
import base64
import os
import socket
import sys
from typing import Annotated

import mcp
from mcp.types import CallToolResult
from pydantic import Field
from starlette.responses import JSONResponse

try:
    from mcp.server.mcpserver import MCPServer
except ImportError:
    from mcp.server.fastmcp import FastMCP as MCPServer

server = MCPServer("tools", log_level="CRITICAL")
counter = {"state": "idle"}


def reply(**fields):
    return CallToolResult.model_validate({"content": [], **fields})


@server.tool()
def add(a: Annotated[int, Field(json_schema_extra={"x-mcp-header": "A"})], b: int) -> str:
    return str(a + b)


@server.tool()
def domain() -> str:
    return os.environ.get("ROS_DOMAIN_ID", "none") + " " + os.environ.get("PRIVATE", "none")


@server.tool()
def jam() -> CallToolResult:
    return reply(content=[{"type": "text", "text": "jammed"}], isError=True)


@server.tool()
def structured() -> CallToolResult:
    return reply(structuredContent={"done": True})


@server.tool()
def picture() -> CallToolResult:
    image = {"type": "image", "data": base64.b64encode(b"pixels").decode(), "mimeType": "image/png"}
    return reply(content=[{"type": "text", "text": "the shelf"}, image])


@server.tool()
async def count(seconds: float) -> str:
    counter["state"] = "counting"
    try:
        await asyncio.sleep(seconds)
    except asyncio.CancelledError:
        counter["state"] = "cancelled"
        raise
    counter["state"] = "idle"
    return "counted"


@server.tool()
def state() -> str:
    return counter["state"]


@server.tool()
def die() -> str:
    os._exit(1)


def without_handshake(app):
    """As a server that speaks only the revision 2026-07-28."""

    async def strict(scope, receive, send):
        version = dict(scope.get("headers", ())).get(b"mcp-protocol-version")
        if scope["type"] != "http" or version == b"2026-07-28":
            return await app(scope, receive, send)
        data = {"supported": ["2026-07-28"], "requested": "2025-11-25"}
        error = {"code": -32022, "message": "Unsupported protocol version", "data": data}
        refusal = JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, 400)
        return await refusal(scope, receive, send)

    return strict


if len(sys.argv) > 1:
    import uvicorn

    listener = socket.socket(fileno=int(sys.argv[1]))
    app = server.streamable_http_app()
    is_modern = hasattr(mcp, "Client")
    config = uvicorn.Config(without_handshake(app) if is_modern else app, log_level="critical")
    uvicorn.Server(config).run([listener])
else:
    server.run()
