"""Loads the MCP SDK when a brain first needs it."""

import functools
import importlib

import trio


async def load_mcp() -> None:
    """The MCP SDK is memory that only a running brain needs. Load it off the event loop."""
    await trio.to_thread.run_sync(_import_mcp)


@functools.cache
def _import_mcp() -> None:
    """It defines hundreds of pydantic models, and we use a dozen. Building each only when it is
    first used saves the owner's first message about half a second."""
    from pydantic import BaseModel

    BaseModel.model_config["defer_build"] = True
    try:
        importlib.import_module("cognix._http.mcp")
    finally:
        BaseModel.model_config.pop("defer_build", None)
