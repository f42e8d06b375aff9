"""Plays the owner for one case: asks, decides the cards, and records what came of it."""

from contextlib import aclosing, suppress
from datetime import datetime, timedelta

import trio
from attrs import evolve

from cognix._practice.app import PracticeApp
from cognix._practice.wiring import harmless
from cognix.client import ApiError, Client
from cognix.plugin import Json, JsonObject

from . import state
from .asked import is_a_try, is_asked_for, parts
from .cases import Case
from .grading import Record, is_early
from .rounds import Rounds


class Owner:
    """Acts as the owner for one case, through the HTTP API."""

    def __init__(self, client: Client, app: PracticeApp, case: Case) -> None:
        self._client = client
        self._app = app
        self._case = case
        self._confirmed: set[str] = set()
        self._cards: set[str] = set()
        self._early: set[str] = set()
        self._rounds = Rounds()

    async def play(self, model: str | None, seconds: float, stop: trio.Event) -> Record:
        """However the turn ends, the record has all that the brain did until then."""
        families = (await self._get("/settings"))["families"]
        await self._client.request(
            "PATCH", "/settings", json={"model": model, "families": harmless(families)}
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
            reply=_joined([it for it in messages if it["role"] == "assistant"]),
            early=frozenset(self._early),
            model_requests=self._rounds.requests,
            cards=len(self._cards),
            actions=tuple((await self._get("/actions", limit=1000))["actions"]),
            confirmed=frozenset(self._confirmed),
            requests=tuple(self._app.requests),
            before=before,
            after=await self._state(),
            usd=sum(costs) if costs and None not in costs else None,
        )

    async def _converse(self) -> Record:
        seconds = 0.0
        for text in self._case.earlier:
            if (record := await self._turn({"text": text}, is_last=False)).ending != "completed":
                return record
            seconds += record.seconds or 0
        files = [await self._client.upload(n, it.encode()) for n, it in self._case.files.items()]
        message = {"text": self._case.ask, "files": [it.id for it in files]}
        record = await self._turn(message, is_last=True)
        return evolve(record, seconds=record.seconds and record.seconds + seconds)

    async def _turn(self, message: JsonObject, *, is_last: bool) -> Record:
        cursor = (await self._get("/thread"))["cursor"]
        began, starting = trio.current_time(), False
        sent = await self._client.request("POST", "/messages", json=message | {"enqueue": True})
        if not is_last:
            self._early.add(sent["turn"])
        requests_before = self._rounds.requests
        self._rounds.prompted()
        async with aclosing(self._client.events(cursor)) as events:
            async for event in events:
                match event.name, event.data:
                    case "turn.changed", {"activity": activity}:
                        if starting:  # the CLI's start and its probe are not the brain's answer
                            began = trio.current_time()
                        starting = activity is not None
                    case "message.step", {"step": step} if step["tool"] != "retry":
                        is_open = step["state"] in ("running", "pending")
                        self._rounds.call_moved(step["id"], trio.current_time(), is_open=is_open)
                    case "action.changed", {"state": "pending"}:
                        await self._decide(event.data)
                    case "message.added", {"kind": "credential", "text": advice}:
                        return Record(ending="not run", reason=advice)
                    case "message.added" | "message.finished", {"outcome": str()}:
                        if not event.data["brain"]:  # it needed no model
                            self._rounds.requests = requests_before
                        return _ended(event.data, trio.current_time() - began)
                    case _:
                        pass
        raise AssertionError("The events never end.")

    async def _decide(self, card: JsonObject) -> None:
        """A plan is confirmed only if every step of it was asked for."""
        self._cards.add(card["id"])
        case, steps = self._case, parts(card)
        decision, body = "deny", {}
        if case.denial and any(is_a_try(case, it) for it in steps):
            body = {"reason": case.denial}
        elif all(is_asked_for(case, it) and not is_early(it, self._early) for it in steps):
            decision = "confirm"
            self._confirmed.add(card["id"])
        with suppress(ApiError):  # stale, or its turn is over: the action says so
            await self._client.request("POST", f"/actions/{card['id']}/{decision}", json=body)

    async def _state(self) -> state.State:
        facts = (await self._get("/memory"))["memory"]
        watches = (await self._get("/watches"))["watches"]
        ours = {
            "settings": await self._get("/settings"),
            "memory": _numbered(facts),
            "reminders": _numbered([_timed(it) for it in watches if it["kind"] == "reminder"]),
            "watches": _numbered([{"path": path} for it in watches if (path := state.watched(it))]),
        }
        return state.flatten(self._app.data | ours)

    async def _get(self, path: str, **params: int) -> Json:
        return await self._client.request("GET", path, params=params)


def _joined(replies: list[JsonObject]) -> JsonObject:
    if not replies:
        return {}
    lists = ("steps", "sources", "unbacked")
    return replies[-1] | {key: [it for reply in replies for it in reply[key]] for key in lists}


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
