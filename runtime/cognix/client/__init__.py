"""Talk to the running service, under asyncio or trio. The routes are in `docs/http-api.md`.

async with connect(surface="mine", start=True) as client:
    thread = await client.request("GET", "/thread")
    await client.request("POST", "/messages", json={"text": "Hello"})
    async for event in client.events(thread["cursor"]):
        print(event.name, event.data)
"""

from ._client import Client, Event, connect
from ._errors import ApiError, NotRunningError

__all__ = ["ApiError", "Client", "Event", "NotRunningError", "connect"]
