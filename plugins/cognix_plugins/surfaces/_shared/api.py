"""The service's routes and records, as the built-in surfaces use them."""

import json
import re
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from attrs import define, evolve

from cognix.client import Agent, ApiError, Card, Client, Message, Mirror, Snapshot, as_record
from cognix.plugin import JsonObject, Source

_DIFF_HEAD = re.compile(r"\A--- .*\n\+\+\+ .*\n@@ .*\n")


@define
class Api:
    """A client with a short method for each HTTP verb, and one for each record."""

    client: Client

    async def get(self, path: str, **params: str | int) -> Any:
        return await self.client.request("GET", path, params=params)

    async def post(self, path: str, body: JsonObject | None = None) -> Any:
        return await self.client.request("POST", path, json=body)

    async def patch(self, path: str, body: JsonObject) -> Any:
        return await self.client.request("PATCH", path, json=body)

    async def delete(self, path: str) -> None:
        await self.client.request("DELETE", path)

    async def thread(self, limit: int = 0) -> Snapshot:
        return as_record(Snapshot, await self.get("/thread", limit=limit))

    async def message(self, message_id: str) -> Message:
        return as_record(Message, await self.get(item("messages", message_id)))

    async def agent(self, agent_id: str) -> Agent:
        return as_record(Agent, await self.get(item("agents", agent_id)))

    async def agents(self) -> list[Agent]:
        return [as_record(Agent, agent) for agent in (await self.get("/agents"))["agents"]]

    async def card(self, card_id: str) -> Card:
        return as_record(Card, await self.get(item("actions", card_id)))

    async def cards(self, **params: str | int) -> list[Card]:
        return [as_record(Card, it) for it in (await self.get("/actions", **params))["actions"]]

    async def decide(self, card_id: str, decision: str) -> Card:
        return as_record(Card, await self.post(f"{item('actions', card_id)}/{decision}"))

    async def load(self, mirror: Mirror, limit: int = 50) -> Snapshot:
        """Bring a mirror up to date. Older messages that it was following are read as well."""
        thread = await self.thread(limit)
        listed = {message.id for message in thread.messages}
        older = []
        for key in [key for key in mirror.running if key not in listed]:
            with suppress(ApiError):  # after a restore, it may be gone
                older.append(await self.message(key))
        thread = evolve(thread, messages=(*older, *thread.messages))
        mirror.load(thread, await self.cards(state="pending"))
        return thread


def item(collection: str, item_id: str) -> str:
    """Return the route of one item, whatever was given for its id."""
    return f"/{collection}/{quote(item_id, safe='').replace('.', '%2E')}"


def place_of(source: Source) -> str:
    return " › ".join(filter(None, [source.path, source.heading]))


def call_of(card: Card) -> str:
    """Return the card's exact call, on one line."""
    return f"{card.call.tool} {json.dumps(card.call.arguments, ensure_ascii=False)}"


def diff_of(card: Card) -> str:
    """Return the card's diff, from the first line that is compared."""
    return _DIFF_HEAD.sub("", card.diff).rstrip("\n")
