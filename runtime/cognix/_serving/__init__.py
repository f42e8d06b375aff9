"""Serves HTTP and MCP on loopback, for the service and for the probe."""
