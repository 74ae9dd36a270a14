"""What people see and use: the terminal, the history, the console, the panel and MCP."""
