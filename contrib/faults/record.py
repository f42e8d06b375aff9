"""The service's own account, read from its database file."""

import json
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from attrs import frozen

from .observations import Change

Json = dict[str, Any]

TAG = re.compile(r"r\d+j\d+")
HOURLY = "hourly"
"""The text of the one reminder that recurs."""


@frozen
class Record:
    messages: list[Json]
    queue: list[str]
    actions: list[Json]
    steps: list[Json]
    """Those of plans, each in the form of an action, with the id of its `plan`."""
    agents: list[Json]
    reminders: dict[str, datetime]
    """When each is next due, by its text."""
    outbox: list[float]
    """When each entry that the channel has yet to deliver is due, in seconds since 1970."""

    @classmethod
    def read(cls, database: Path, last: int = -1) -> Self:
        """As of one instant. With `last`, only so many of each table's newest rows."""
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as db:
            db.execute("BEGIN")

            def rows(value: str, table: str) -> list[Any]:
                query = f"SELECT {value} FROM copilot_{table} ORDER BY rowid DESC LIMIT ?"
                return [json.loads(row) for (row,) in db.execute(query, [last])]

            return cls(
                messages=rows(
                    "json_set(detail, '$.id', id, '$.text', text, '$.row', rowid)", "messages"
                ),
                queue=rows("json_quote(id)", "queue"),
                actions=rows("json_set(action, '$.state', state)", "actions"),
                steps=[
                    it | it["call"]
                    for it in rows("json_set(shown, '$.state', state, '$.plan', plan)", "steps")
                ],
                agents=rows("json_set(record, '$.state', state)", "agents"),
                reminders={
                    it["fields"]["text"]: datetime.fromisoformat(it["next_at"])
                    for it in rows("record", "watches")
                    if it["kind"] == "reminder"
                },
                outbox=rows("json_quote(due)", "outbox"),
            )

    def unfinished(self) -> list[str]:
        """All the work that is under way, in words."""
        asked = {it["turn"]: it["id"] for it in self.messages if it["role"] == "owner"}
        return [
            *(f"{tag} is still queued" for tag in self.queue),
            *(
                f"the reply to {asked.get(it['turn'], it['turn'])} has no outcome"
                for it in self.messages
                if it["role"] == "assistant" and not it.get("outcome")
            ),
            *(
                f"the action for {change_of(it).tag} is {it['state']}"
                for it in self.actions + self.steps
                if it["state"] in ("pending", "running", "undoing")
            ),
            *(
                f"the agent {it['name']} is {it['state']}"
                for it in self.agents
                if it["state"] in ("working", "waiting")
            ),
        ]

    def told(self) -> Counter[str]:
        """How often the thread has each tag's notice."""
        return Counter(tag for _, text in self._lines() for tag in TAG.findall(text))

    def hourly_rows(self) -> list[int]:
        """Where in the thread the hourly reminder was told, once for each time."""
        return [row for row, text in self._lines() if HOURLY in text]

    def _lines(self) -> Iterator[tuple[int, str]]:
        """Each happening in a notice, with its row. Digests, which repeat, are left out."""
        for message in self.messages:
            if (notice := message.get("notice")) and notice["kind"] != "digest":
                for line in notice["lines"]:
                    yield from [(message["row"], line["text"])] * line.get("count", 1)


def edit_of(note: str) -> Change:
    """A note is named `r17j0`, or `r17j0-2` if it is for a step of a plan."""
    tag, *step = note.split("-")
    return Change(tag, " ".join(["edit", *step]))


def change_of(action: Json) -> Change:
    """What an action would do to the host."""
    arguments = action["arguments"]
    if arguments.get("method") == "PATCH":
        return edit_of(arguments["path"].rpartition("/")[2])
    call = "sell" if arguments.get("path") == "/sell" else "order"
    verb = {"agent_set": "start", "script_run": "plan"}.get(action["tool"], call)
    return Change(TAG.findall(f"{action['title']} {arguments}")[0], verb)
