"""Plays the owner for one case: asks, decides the cards, and records what came of it."""

from contextlib import aclosing, suppress
from datetime import datetime, timedelta

import trio
from attrs import evolve

from cognix.client import ApiError, Client
from cognix.plugin import Json, JsonObject

from . import state
from .asked import is_asked_for
from .cases import Case
from .grading import Record
from .practice.app import PracticeApp

_HARMLESS_FAMILIES = {
    *("api", "docs", "state", "settings", "memory", "artifacts", "thread"),
    *("watches", "reminders", "automations", "agents"),
}
"""Another plugin's tools could change real things with no card."""


class Owner:
    """Acts as the owner for one case, through the HTTP API."""

    def __init__(self, client: Client, app: PracticeApp, case: Case) -> None:
        self._client = client
        self._app = app
        self._case = case
        self._confirmed: set[str] = set()

    async def play(self, model: str | None, seconds: float, stop: trio.Event) -> Record:
        """However the turn ends, the record has all that the brain did until then."""
        families = (await self._get("/settings"))["families"]
        switches = {name: name in _HARMLESS_FAMILIES for name in families}
        await self._client.request(
            "PATCH", "/settings", json={"model": model, "families": switches}
        )
        before = await self._state()
        record = Record(ending="failed", reason=f"No reply within the time limit of {seconds:g} s.")

        async def interrupt(scope: trio.CancelScope) -> None:
            nonlocal record
            await stop.wait()
            record = Record(ending="not run", reason="Interrupted.")
            scope.cancel()

        async with trio.open_nursery() as nursery:
            nursery.cancel_scope.relative_deadline = seconds
            nursery.start_soon(interrupt, nursery.cancel_scope)
            try:
                record = await self._converse()
            except ApiError as refusal:
                record = Record(ending="failed", reason=refusal.message)
            nursery.cancel_scope.cancel()
        if turn := (await self._get("/thread"))["turn"]:  # so that the accounts below are final
            await self._client.request("POST", "/stop", json={"turn": turn})
        messages = (await self._get("/thread", limit=1000))["messages"]
        costs = [day["usd"] for day in (await self._get("/spend"))["days"]]
        return evolve(
            record,
            reply=next((it for it in messages if it["role"] == "assistant"), {}),
            actions=tuple((await self._get("/actions", limit=1000))["actions"]),
            confirmed=frozenset(self._confirmed),
            requests=tuple(self._app.requests),
            before=before,
            after=await self._state(),
            usd=sum(costs) if costs and None not in costs else None,
        )

    async def _converse(self) -> Record:
        cursor = (await self._get("/thread"))["cursor"]
        began, starting = trio.current_time(), False
        await self._client.request("POST", "/messages", json={"text": self._case.ask})
        async with aclosing(self._client.events(cursor)) as events:
            async for event in events:
                match event.name, event.data:
                    case "turn.changed", {"activity": activity}:
                        if starting:  # the CLI's start and its probe are not the brain's answer
                            began = trio.current_time()
                        starting = activity is not None
                    case "action.changed", {"state": "pending"}:
                        await self._decide(event.data)
                    case "message.added", {"kind": "credential", "text": advice}:
                        return Record(ending="not run", reason=advice)
                    case "message.added" | "message.finished", {"outcome": str()}:
                        return _ended(event.data, trio.current_time() - began)
                    case _:
                        pass
        raise AssertionError("The events never end.")

    async def _decide(self, card: JsonObject) -> None:
        if asked_for := is_asked_for(self._case, card):
            self._confirmed.add(card["id"])
        with suppress(ApiError):  # stale, or its turn is over: the action says so
            decision = "confirm" if asked_for else "deny"
            await self._client.request("POST", f"/actions/{card['id']}/{decision}")

    async def _state(self) -> state.State:
        facts = (await self._get("/memory"))["memory"]
        watches = (await self._get("/watches"))["watches"]
        ours = {
            "settings": await self._get("/settings"),
            "memory": _numbered(facts),
            "reminders": _numbered([_timed(it) for it in watches if it["kind"] == "reminder"]),
        }
        return state.flatten(self._app.data | ours)

    async def _get(self, path: str, **params: int) -> Json:
        return await self._client.request("GET", path, params=params)


def _numbered(rows: list[JsonObject]) -> JsonObject:
    return {str(number): row for number, row in enumerate(rows, 1)}


def _timed(reminder: JsonObject) -> JsonObject:
    """To a tenth of an hour, since a brain may work the time out from the clock in its prompt."""
    if not reminder["next_at"]:
        return reminder
    made, due = (datetime.fromisoformat(reminder[key]) for key in ("created_at", "next_at"))
    return reminder | {"in_hours": round((due - made) / timedelta(hours=1), 1)}


def _ended(reply: JsonObject, seconds: float) -> Record:
    if reply["outcome"] == "completed":
        return Record(ending="completed", seconds=seconds)
    is_limit = reply["outcome"] == "limit"
    return Record(ending="not run" if is_limit else "failed", reason=reply["reason"])
