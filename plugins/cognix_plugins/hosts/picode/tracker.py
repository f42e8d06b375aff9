"""From the daemon's events and lists to reports on agents. No I/O and no clock.

The daemon has no event for "finished". It says that an agent is no longer busy, and says the same
when one is stopped or dies, so that only raises a `doubt`, which the next list of agents settles.
"""

from collections.abc import Iterator, Sequence

from attrs import Factory, define

from cognix.plugin import Json, JsonObject, Report

from . import things
from .address import Address
from .daemon import path_to
from .screens import screen_for

_BUSY = ("working", "waiting")
_OUTCOMES = ("finished", "failed")
_DETAIL_CHARACTERS = 300
_ROSTER_EVENTS = (
    *("agent.deleted", "agent.status", "agent_process_exit", "agent_stopped"),
    *("terminal.changed", "terminal.deleted", "workspace.deleted"),
)


@define
class Tracker:
    address: Address
    states: dict[str, str]
    """The state last reported for each agent. It is kept in the feed's cursor."""
    doubt: bool = False
    _agents: dict[str, JsonObject] = Factory(dict)
    _answers: dict[str, str] = Factory(dict)

    def listed(self, fleet: Sequence[JsonObject], *, restarted: bool = False) -> Iterator[Report]:
        """Compare with how the agents are now. `restarted` is for the first list of a new boot."""
        self.doubt, self._agents = False, {agent["id"]: agent for agent in fleet}
        for key in self.states.keys() - self._agents.keys():
            del self.states[key]
            yield Report(subject=key, state="gone")
        for key, agent in self._agents.items():
            was = self.states.get(key, "").partition(":")[0]
            match things.activity(agent):
                case "working" | "waiting" as now:
                    yield from self._busy(key, now, agent)
                case "idle" if was in _BUSY:
                    yield from self._move(key, "finished", "finished", self._answers.pop(key, ""))
                case "stopped" if was in _BUSY and restarted:
                    yield from self._move(key, "failed", "was cut off when PiCode restarted")
                case "stopped" if was != "failed":
                    yield from self._move(key, "stopped")
                case "idle" | "unknown" if was not in (*_BUSY, *_OUTCOMES):
                    yield from self._move(key, "idle")
                case _:
                    pass

    def heard(self, event: JsonObject, *, replayed: bool) -> Iterator[Report]:
        data: Json = event.get("data")
        match event.get("type"), data:
            case "agent.state", {"agentId": str(key)}:
                yield from self._live(key, things.managed_activity(data), data)
            case "terminal.state", {"termId": str(terminal)}:
                for key, agent in self._agents.items():
                    if agent.get("terminalId") == terminal and agent.get("mode") != "managed":
                        yield from self._live(key, things.terminal_activity(data), data)
            case "inbox.created", {"reason": "process exited", "sourceId": str(key)}:
                yield from self._move(key, "failed", "exited unexpectedly")
            case "inbox.created", {"sourceKind": "agent", "kind": "result", "sourceId": str(key)}:
                yield from self._result(key, data, replayed)
            case "inbox.updated", {"kind": "result", "state": "unread", "sourceId": str(key)}:
                yield from self._result(key, data, replayed)
            case "task.failed" | "task_failed", {"error": error}:
                key = _words(event.get("agentId"))
                yield from self._move(key, "failed", "did not get a task", _words(error))
            case "run.finished", {"status": "failed", "id": str(run), "automationId": str(name)}:
                yield self._failed_run(run, name, _words(data.get("reason")))
            case "agent.added" | "agent.updated", {"id": str(key), "name": str()}:
                self._agents[key] = data
            case _:
                self.doubt |= event.get("type") in _ROSTER_EVENTS

    def know(self, fleet: Sequence[JsonObject]) -> None:
        """Learn the agents' names and terminals, and leave their states for later."""
        self._agents = {agent["id"]: agent for agent in fleet}

    def _live(self, key: str, now: things.Activity, state: JsonObject) -> Iterator[Report]:
        self.doubt |= now not in _BUSY or key not in self._agents
        if now in _BUSY:
            yield from self._busy(key, now, state)
        elif now == "unknown" and self.states.get(key, "").startswith("waiting"):
            yield from self._move(key, "idle")  # the CLI has quit, and its question with it

    def _failed_run(self, run: str, automation: str, reason: str) -> Report:
        return Report(
            kind="agent.failed",
            id=run,
            subject=automation,
            name=automation,
            state="failed",
            text=f"A run of the automation {automation} failed.",
            detail=reason[:_DETAIL_CHARACTERS],
            link=screen_for(self.address, "/api/automations"),
        )

    def _result(self, key: str, item: JsonObject, replayed: bool) -> Iterator[Report]:
        """A result in the replay is all that is left of a run that nobody was there to see."""
        if replayed:
            yield from self._move(key, "working")
            self.doubt = True
        if self.states.get(key, "").startswith(_BUSY):
            self._answers[key] = _words(item.get("body"))

    def _busy(self, key: str, now: str, state: JsonObject) -> Iterator[Report]:
        if now == "working":
            self._answers.pop(key, None)
            return self._move(key, "working")
        asking = things.dialog(state).get("id", "")  # a second question is news again
        return self._move(key, f"waiting:{asking}", "is waiting for you", things.question(state))

    def _move(self, key: str, state: str, verb: str = "", more: str = "") -> Iterator[Report]:
        if key not in self._agents or self.states.get(key) == state:
            return
        self.states[key], name = state, self._agents[key]["name"]
        if not verb:
            yield Report(subject=key, name=name, state=state)
            return
        yield Report(
            kind=f"agent.{state.partition(':')[0]}",
            subject=key,
            name=name,
            state=state,
            text=f"{name} {verb}.",
            detail=" ".join(more.split())[:_DETAIL_CHARACTERS],
            tone="news" if state == "finished" else "problem",
            link=screen_for(self.address, path_to("agents", key), name),
        )


def _words(value: Json) -> str:
    """An event that raised would come again on each connection, and block all that follow it."""
    return value if isinstance(value, str) else ""
