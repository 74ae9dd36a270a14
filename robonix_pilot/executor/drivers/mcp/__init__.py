"""MCP tools: the driver, sessions with servers, and their replies."""

from robonix_pilot.executor.drivers.mcp.driver import McpDriver

__all__ = ["McpDriver"]
