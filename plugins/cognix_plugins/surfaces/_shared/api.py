"""The service's routes and records, as the built-in surfaces use them."""

import json
import re
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from attrs import define, evolve

from cognix.client import (
    Agent,
    ApiError,
    Card,
    Client,
    File,
    Message,
    Mirror,
    PlanStep,
    Snapshot,
    as_record,
)
from cognix.plugin import Json, JsonObject, Screen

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

    async def decide(self, card_id: str, decision: str, **fields: Json) -> Card:
        route = f"{item('actions', card_id)}/{decision}"
        return as_record(Card, await self.post(route, fields or None))

    async def running_plans(self) -> list[Card]:
        cards = [*await self.cards(state="running"), *await self.cards(state="undoing")]
        return [card for card in cards if card.progress]

    async def stop_plan(self, plan_id: str) -> None:
        try:
            await self.decide(plan_id, "stop")
        except ApiError as error:
            if error.status != 409:  # it has ended by itself
                raise

    async def stop_work(self) -> bool:
        """Stop the running plans, or else the turn. False if there was neither.

        The turn of a plan goes on, so that the brain can tell what is left.
        """
        if plans := await self.running_plans():
            for plan in plans:
                await self.stop_plan(plan.id)
            return True
        turn = (await self.thread()).turn
        return bool(turn and (await self.post("/stop", {"turn": turn}))["stopped"])

    async def files(self) -> list[File]:
        return [as_record(File, file) for file in (await self.get("/files"))["files"]]

    async def files_of(self, message_id: str) -> list[str]:
        """The ids of a message's files that are still stored, for an edit of it to keep."""
        stored = {file.id for file in await self.files()}
        return [file.id for file in (await self.message(message_id)).files if file.id in stored]

    async def load(self, mirror: Mirror, limit: int = 50) -> Snapshot:
        """Bring a mirror up to date. Older messages that it was following are read as well."""
        thread = await self.thread(limit)
        listed = {message.id for message in thread.messages}
        older = []
        for key in [key for key in mirror.running if key not in listed]:
            with suppress(ApiError):  # after a restore, it may be gone
                older.append(await self.message(key))
        thread = evolve(thread, messages=(*older, *thread.messages))
        mirror.load(thread, [*await self.cards(state="pending"), *await self.running_plans()])
        return thread


def item(collection: str, item_id: str) -> str:
    """Return the route of one item, whatever was given for its id."""
    return f"/{collection}/{quote(item_id, safe='').replace('.', '%2E')}"


def action_of(link: Screen) -> str | None:
    """Return the id of the card or receipt that a link leads to, if it leads to one."""
    before, _, action_id = link.url.partition("cognix:action/")
    return None if before else action_id


def agent_of(link: Screen) -> str | None:
    """Return the id of the agent that a link leads to, if it leads to one."""
    before, _, agent_id = link.url.partition("cognix:agents?id=")
    return None if before else agent_id


def is_request(card: Card) -> bool:
    return bool(card.agent) and not is_edits(card)


def is_edits(card: Card) -> bool:
    """Whether it is the plan with a run's edits. One that was refused has only its counts."""
    return bool(card.agent and (card.steps or card.counts))


def starts_agent(card: Card) -> bool:
    """The diff of such a card has all of its call, as text."""
    return card.call.tool == "agent_set" and card.call.arguments.get("action") == "create"


def steps_in(card: Card, state: str) -> set[int]:
    return {at for at, step in enumerate(card.steps) if step.state == state}


def own_words(card: Card | PlanStep) -> str:
    """Return the title without the name of its thing, which anyone may have written."""
    return card.title.removesuffix(f": “{card.thing.title}”") if card.thing else card.title


def call_of(card: Card | PlanStep) -> str:
    """Return the card's exact call, on one line."""
    return f"{card.call.tool} {json.dumps(card.call.arguments, ensure_ascii=False)}"


def diff_of(card: Card | PlanStep) -> str:
    """Return the card's diff, from the first line that is compared."""
    return _DIFF_HEAD.sub("", card.diff).rstrip("\n")
