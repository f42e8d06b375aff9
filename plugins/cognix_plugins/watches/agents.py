"""Watches on agents. The reports come from the host's feed, our agents and `cognix notify`."""

from functools import partial

from cognix.plugin import JsonObject, WatchKind, hookimpl, parameters

_STATES = {"waiting": "is waiting for you", "finished": "finishes", "failed": "fails"}


@hookimpl
def cognix_watch_kinds() -> list[WatchKind]:
    name = {"type": "string", "pattern": r"\S", "description": "Only the agent with this name."}
    return [
        WatchKind(
            name=f"agent.{state}",
            label=f"An agent {words}",
            description=f"An agent {words}.",
            title=partial(_title, words),
            parameters=parameters(name=name, optional=["name"]),
        )
        for state, words in _STATES.items()
    ]


def _title(words: str, fields: JsonObject) -> str:
    return f"Agent {fields['name']} {words}" if "name" in fields else f"Any agent {words}"
