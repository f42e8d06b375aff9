"""Loads the MCP SDK when a brain first needs it."""

import importlib

import trio


async def load_mcp() -> None:
    """It is 35 MB that an idle service does not need. Load it off the event loop."""
    await trio.to_thread.run_sync(importlib.import_module, "cognix._http.mcp")
