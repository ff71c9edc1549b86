"""Real drivers: the built-in browser, and any MCP server that a driver file describes."""
