"""Connecting to an MCP server with the official SDK, 1.x or 2.x."""

from __future__ import annotations

import importlib
import inspect
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

_PARTS = ("text", "image", "audio", "resource", "resource_link")
# The SDK hands a server few variables, and a ROS server without these would join domain 0.
_INHERITED = (
    *("ROS_", "RMW_", "RCUTILS_", "AMENT_", "COLCON_", "CYCLONEDDS_", "FASTRTPS_", "FASTDDS_"),
    *("ZENOH_", "PYTHONPATH", "LD_LIBRARY_PATH", "LANG", "VIRTUAL_ENV"),
)


@dataclass(frozen=True)
class McpServer:
    """Either a URL or a command. Both may hold secrets, so only `str` is for showing."""

    url: str = field(default="", repr=False)
    command: tuple[str, ...] = field(default=(), repr=False)
    env: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    folder: str | None = None

    def __str__(self) -> str:
        name = urlsplit(self.url).netloc.rpartition("@")[2] if self.url else self.command[0]
        return f"the MCP server {name}"


@asynccontextmanager
async def connect(sdk: Any, server: McpServer) -> AsyncIterator[Any]:
    """Gives the SDK's `ClientSession`, ready for requests."""
    if hasattr(sdk, "Client"):  # 2.x, which also knows the revisions that have no handshake
        async with sdk.Client(_transport(server), **_lenient(sdk)) as client:
            yield client.session
    else:
        async with _transport(server) as streams, sdk.ClientSession(*streams[:2]) as session:
            await session.initialize()
            yield session


def _transport(server: McpServer) -> Any:
    if server.url:
        http = importlib.import_module("mcp.client.streamable_http")
        opened = getattr(http, "streamable_http_client", None) or http.streamablehttp_client
        return opened(server.url)
    from mcp.client.stdio import StdioServerParameters, stdio_client

    env = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
    program, *arguments = server.command
    return stdio_client(
        StdioServerParameters(
            command=program, args=arguments, env=env | dict(server.env), cwd=server.folder
        )
    )


def _lenient(sdk: Any) -> dict[str, Any]:
    """A newer SDK refuses a whole result for one part that it does not know."""

    async def keep_known_parts(message: Any, send: Any) -> Any:
        result = await send(message)
        if message.method != "tools/call" or not isinstance(result, dict):
            return result
        if result.get("resultType", "complete") != "complete":
            return result
        parts = result["content"] if isinstance(result.get("content"), list) else []
        return result | {
            "content": [p for p in parts if isinstance(p, dict) and p.get("type") in _PARTS]
        }

    takes_it = "middleware" in inspect.signature(sdk.Client).parameters
    return {"middleware": [keep_known_parts]} if takes_it else {}
