"""A transparent MCP proxy that measures a live agent and its driver."""
