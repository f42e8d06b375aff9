"""What the service answers on its port: the API, the brains' MCP endpoint, and artifacts."""
