"""The daemon's Inbox as a channel: cards that wait while the owner is away, and notices.

An item only leads to its card. Any local process can answer an item, so no answer is ever read.
"""

import contextlib
import math
from datetime import datetime

import trio

from cognix.plugin import Delivery, JsonObject, Link, OutcomeUnknown, ToolError

from .daemon import Daemon, NotFound, path_to

_RETRY_SECONDS, _STARTING_SECONDS = 3.0, 0.2
_LONGEST_SLEEP = 60.0
"""trio's clock stands still while the machine is suspended."""
_MAX_NOTICES = 50
_TITLE_BYTES = 200
_IN_DOUBT = ""


class Inbox:
    """Each entry is `{item, card, over, filed}`: `filed` is None, `_IN_DOUBT` or the item's id."""

    def __init__(self, daemon: Daemon, link: Link) -> None:
        self._daemon, self._link = daemon, link
        self._entries: dict[str, JsonObject] = {}
        self._changed = trio.Event()

    async def run(self) -> None:
        self._entries = self._link.load() or {}
        self._link.subscribe(True)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._link.deliver, self._take)
            while True:
                changed = self._changed = trio.Event()
                with trio.move_on_after(await self._settle()):
                    await changed.wait()

    async def _take(self, delivery: Delivery) -> None:
        """Never waits on the daemon, so that one that is down holds nothing up."""
        data, entries = delivery.data, self._entries
        key, notice = data["id"], data.get("notice")
        if delivery.event == "action.changed" and data["state"] == "pending":
            entries.setdefault(key, _entry(_card_item(data, self._link.url), card=True))
        elif delivery.event == "action.changed" and key in entries:
            entries[key]["over"] = True
        elif delivery.event == "message.added" and notice and _is_new_to_picode(notice):
            item = _notice_item(data, self._link.url, silent=delivery.silent)
            entries.setdefault(key, _entry(item, card=False))
            for oldest in [key for key, it in entries.items() if not it["card"]][:-_MAX_NOTICES]:
                del entries[oldest]
        else:
            return
        self._link.save(entries)
        self._changed.set()

    async def _settle(self) -> float:
        """Bring the Inbox up to date, and give the seconds until that is needed again."""
        pause, problem = math.inf, None
        for key, entry in list(self._entries.items()):
            try:
                pause = min(pause, await self._settle_one(key, entry))
            except (ToolError, OutcomeUnknown) as error:
                pause, problem = min(pause, _RETRY_SECONDS), f"The Inbox is behind. {error}"
        self._link.complain(problem)
        return pause

    async def _settle_one(self, key: str, entry: JsonObject) -> float:
        if entry["filed"] == _IN_DOUBT:
            self._note(entry, await self._find(entry["item"]["sourceId"]))
        if not entry["filed"] and not entry["over"]:
            if entry["card"] and (seconds := await self._seconds_until_away()) > 0:
                return min(seconds, _LONGEST_SLEEP)
            self._note(entry, _IN_DOUBT)
            reply = await self._daemon.send("POST", "/api/inbox", entry["item"])
            self._note(entry, reply.value()["id"])
        if entry["card"] and not entry["over"]:
            return math.inf
        if entry["card"] and entry["filed"]:
            with contextlib.suppress(NotFound):
                path = path_to("inbox", entry["filed"], "state")
                await self._daemon.send("POST", path, {"state": "done"})
        self._entries.pop(key, None)
        self._link.save(self._entries)
        return math.inf

    def _note(self, entry: JsonObject, filed: str | None) -> None:
        entry["filed"] = filed
        self._link.save(self._entries)

    async def _find(self, source: str) -> str | None:
        """The item of a request that got no answer. The owner may have closed it since."""
        for query in {"snoozed": 1}, {"snoozed": 1, "state": "done", "kind": "fyi"}:
            for item in (await self._daemon.get("/api/inbox", **query))["items"]:
                if item["sourceKind"] == "system" and item.get("sourceId") == source:
                    return str(item["id"])
        return None

    async def _seconds_until_away(self) -> float:
        from cognix.client import NotRunningError

        try:
            async with self._link.connect() as client:
                status = await client.request("GET", "/status")
        except NotRunningError:  # the service has only just started, and is not listening yet
            return _STARTING_SECONDS
        away_at, now = (datetime.fromisoformat(status[name]) for name in ("away_at", "now"))
        return (away_at - now).total_seconds()


def _entry(item: JsonObject, *, card: bool) -> JsonObject:
    return {"item": item, "card": card, "over": False, "filed": None}


def _is_new_to_picode(notice: JsonObject) -> bool:
    """The daemon tells of its own agents itself."""
    return not notice["kind"].startswith("agent.")


def _card_item(action: JsonObject, url: str) -> JsonObject:
    """A blocking item is pushed to the owner's phone. As an `fyi` it has no Approve button."""
    body = f"[Open the card]({url}/web/#card={action['id']}) to decide. Nothing here confirms it."
    item = _item(action["id"], "fyi", "Cognix is waiting for your decision", action["title"], body)
    return item | {"blocking": True}


def _notice_item(message: JsonObject, url: str, *, silent: bool) -> JsonObject:
    """The daemon pushes a `result`, and not an `fyi`."""
    title, body = " ".join(message["text"].split()), f"From Cognix: {url}/web/"
    return _item(message["id"], "fyi" if silent else "result", "by Cognix", title, body)


def _item(key: str, kind: str, reason: str, title: str, body: str) -> JsonObject:
    """Others' words go only in the title, since the daemon renders the body as Markdown."""
    if len(title.encode()) > _TITLE_BYTES:  # the daemon would cut it inside a character
        title = title.encode()[: _TITLE_BYTES - 3].decode(errors="ignore") + "…"
    source = {"sourceKind": "system", "sourceId": f"cognix:{key}"}
    return source | {"kind": kind, "reason": reason, "title": title, "body": body}
