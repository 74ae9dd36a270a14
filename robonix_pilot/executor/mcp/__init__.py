"""A client of MCP servers, for the `mcp` driver and for the providers that join atlas."""
