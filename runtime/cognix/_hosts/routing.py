"""Gives hosts' tools and watch kinds their `host` argument, so that no host has to know of it."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import trio
from attrs import evolve

from cognix._home.host_config import MAIN
from cognix._model.errors import describe
from cognix._model.json_values import dumps
from cognix._model.strict import did_you_mean
from cognix._model.words import split_words, stem
from cognix._store.settings import SettingsTable
from cognix.plugin import (
    Call,
    Json,
    JsonObject,
    Notebook,
    Report,
    Result,
    Tool,
    ToolError,
    WatchKind,
)

from .hosts import Hosts

T = TypeVar("T")

_SEARCH_SECONDS = 15.0
_RESULTS, _FEWEST_EACH = 10, 2


def choose(offers: Mapping[str, T], name: Json, hosts: Hosts) -> T:
    """The offer of the named host. With no name: that of `main`, or the only one."""
    if name is None:
        if MAIN not in offers and (hosts[MAIN].failure or len(offers) > 1):
            raise ToolError(f"Say which `host`. {did_you_mean('', list(offers))}")
        return offers[MAIN] if MAIN in offers else next(iter(offers.values()))
    if isinstance(name, str) and name in offers:
        return offers[name]
    if isinstance(name, str) and name in hosts and hosts[name].failure:
        raise ToolError(
            f"The host `{name}` is closed until the owner fixes this. {hosts[name].failure}"
        )
    asked = str(name)[:64]
    raise ToolError(f"No host called `{asked}` offers that. {did_you_mean(asked, list(offers))}")


def with_host(schema: JsonObject, host: JsonObject) -> JsonObject:
    return schema | {"properties": {**schema.get("properties", {}), "host": host}}


def taking_host(tool: Tool) -> Tool:
    """The same tool, for arguments that may also have `host`."""

    def bare(function: Callable[[JsonObject], T]) -> Callable[[JsonObject], T]:
        return lambda arguments: function(_without_host(arguments))

    return evolve(
        tool,
        parameters=with_host(tool.parameters, {"type": "string"}),
        risk=bare(tool.risk) if callable(tool.risk) else tool.risk,
        run=lambda call: tool.run(evolve(call, arguments=_without_host(call.arguments))),
        preview=bare(tool.preview) if tool.preview else None,
        sends_text=bare(tool.sends_text) if tool.sends_text else None,
        relays=bare(tool.relays) if tool.relays else None,
    )


def on_every_host(tools: Mapping[str, Tool], settings: SettingsTable) -> Tool:
    """One search of every host that is on, with the best results of each, likeliest host first."""

    async def run(call: Call) -> Result:
        found: dict[str, Json] = {name: [] for name in tools if settings.current.is_on(name)}
        problems = dict.fromkeys(found, "It did not answer in time.")

        async def search(name: str) -> None:
            try:
                content = (await tools[name].run(call)).content
            except Exception as error:
                problems[name] = describe(error)
            else:
                found[name] = content if isinstance(content, list) else []
                del problems[name]

        with trio.move_on_after(_SEARCH_SECONDS):
            async with trio.open_nursery() as tasks:
                for name in found:
                    tasks.start_soon(search, name)
        each = max(_RESULTS // max(sum(map(bool, found.values())), 1), _FEWEST_EACH)
        asked = _stems(dumps(list(call.arguments.values())))
        fit = {name: len(asked & _stems(dumps(items[:1]))) for name, items in found.items()}
        names = sorted(found, key=lambda name: -fit[name])  # hosts' own scores do not compare
        results = [{"host": name, **item} for name in names for item in found[name][:each]]
        failures = [{"host": name, "problem": problem} for name, problem in problems.items()]
        content = [*results, *failures] or "Nothing matches on any host. Try other words."
        return Result(content, f"{len(results)} found")

    return evolve(next(iter(tools.values())), run=run)


def _stems(text: str) -> set[str]:
    return set(map(stem, split_words(text)))


def watch_kinds(hosts: Hosts) -> list[WatchKind]:
    """One kind for each name that hosts declare. A watch's `host` says whose it is."""
    offers: dict[str, dict[str, WatchKind]] = {}
    for name, opened in hosts.items():
        for kind in opened.host.watch_kinds:
            offers.setdefault(kind.name, {})[name] = kind
    return [_routed(kinds, hosts) for kinds in offers.values()]


def named(report: Report, host: str, hosts: Hosts) -> Report:
    """A report that says which host it is from, where there are several."""
    return evolve(report, text=hosts.titled(host, report.text)) if report.text else report


def _routed(kinds: Mapping[str, WatchKind], hosts: Hosts) -> WatchKind:
    def kind_of(fields: JsonObject) -> WatchKind:
        return choose(kinds, fields.get("host", MAIN), hosts)

    def title(fields: JsonObject) -> str:
        return hosts.titled(fields.get("host", MAIN), kind_of(fields).title(_without_host(fields)))

    async def poll(fields: JsonObject) -> Sequence[Report]:
        read, host = kind_of(fields).poll, fields.get("host", MAIN)
        if not read:
            raise ToolError(f"The host `{host}` does not poll for that.")
        return [named(report, host, hosts) for report in await read(_without_host(fields))]

    async def track(fields: JsonObject, notebook: Notebook) -> Sequence[Report]:
        read, host = kind_of(fields).track, fields.get("host", MAIN)
        if not read:
            raise ToolError(f"The host `{host}` does not poll for that.")
        return [named(it, host, hosts) for it in await read(_without_host(fields), notebook)]

    first = next(iter(kinds.values()))
    schema: JsonObject = {"type": "string", "enum": list(kinds)}
    if MAIN in kinds or len(kinds) == 1:
        schema["default"] = next(iter(kinds))
    parameters = with_host(first.parameters, schema)
    if "default" not in schema:
        parameters["required"] = [*parameters.get("required", ()), "host"]
    return evolve(
        first,
        title=title,
        parameters=parameters,
        check=lambda fields: kind_of(fields).check(_without_host(fields)),
        poll=poll if first.poll else None,
        track=track if first.track else None,
        shared_by=first.shared_by and (*first.shared_by, "host"),
        ready=lambda: [evolve(it, host=host) for host in kinds for it in kinds[host].ready()],
    )


def _without_host(arguments: JsonObject) -> JsonObject:
    return {name: value for name, value in arguments.items() if name != "host"}
