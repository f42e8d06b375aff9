"""Talk to the running service, under asyncio or trio. The routes are in `docs/http-api.md`.

async with connect(surface="mine", start=True) as client:
    thread = await client.request("GET", "/thread")
    await client.request("POST", "/messages", json={"text": "Hello"})
    async for event in client.events(thread["cursor"]):
        print(event.name, event.data)
"""

from cognix._model.cards import Card, PlanStep
from cognix._model.files import MAX_FILE_BYTES, MAX_FILES, File
from cognix._model.messages import Message, Step
from cognix._model.notices import Line, Notice
from cognix._model.thread import Agent, QueueEntry, Snapshot, TurnStatus

from ._client import Client, connect
from ._errors import ApiError, NotRunningError
from ._mirror import Mirror
from ._records import Event, as_record

__all__ = [
    "MAX_FILES",
    "MAX_FILE_BYTES",
    "Agent",
    "ApiError",
    "Card",
    "Client",
    "Event",
    "File",
    "Line",
    "Message",
    "Mirror",
    "NotRunningError",
    "Notice",
    "PlanStep",
    "QueueEntry",
    "Snapshot",
    "Step",
    "TurnStatus",
    "as_record",
    "connect",
]
