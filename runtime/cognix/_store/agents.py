"""The coding agents that Cognix has started."""

import json
from typing import Literal, TypeAlias

from attrs import frozen

from cognix._model import thread
from cognix._model.convert import records
from cognix._model.json_values import dumps
from cognix.plugin import JsonObject

from .database import Store, Transaction

State: TypeAlias = Literal["working", "waiting", "finished", "failed", "interrupted"]

LISTED = 100


@frozen(kw_only=True)
class Agent(thread.Agent):
    """An agent as it is stored, with what no client is shown."""

    state: State = "working"
    session: str | None = None
    turn: str | None = None
    """The turn that started its last run. Stopping that turn stops the run."""

    def view(self) -> JsonObject:
        fields: JsonObject = records.unstructure(self)
        del fields["session"], fields["turn"]
        return fields


def save(tx: Transaction, agent: Agent) -> None:
    tx.execute(
        """INSERT INTO copilot_agents VALUES (?, ?, ?)
           ON CONFLICT (id) DO UPDATE SET state = excluded.state, record = excluded.record""",
        agent.id,
        agent.state,
        dumps(records.unstructure(agent)),
    )
    tx.emit("agent.changed", agent.view())


def get(store: Store, agent_id: str) -> Agent | None:
    return next(iter(_select(store, "id = ?", agent_id)), None)


def running(store: Store) -> list[Agent]:
    return _select(store, "state IN ('working', 'waiting')")


def with_more_to_come(store: Store) -> list[Agent]:
    """Those that have a copy or a follow-up."""
    fields = "json_extract(record, '$.copy'), json_extract(record, '$.follow_up')"
    return _select(store, f"coalesce({fields}) IS NOT NULL")


def latest(store: Store) -> list[Agent]:
    """The newest, and any older one that is running; oldest first."""
    newest = _select(store, "1 ORDER BY rowid DESC LIMIT ?", LISTED)[::-1]
    return [*(agent for agent in running(store) if agent not in newest), *newest]


def _select(store: Store, where: str, *values: object) -> list[Agent]:
    rows = store.query(f"SELECT record FROM copilot_agents WHERE {where}", *values)
    return [records.structure(json.loads(record), Agent) for (record,) in rows]
