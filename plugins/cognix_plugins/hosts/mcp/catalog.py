"""A server's tools as operations. One that the owner has not seen has no class and no text."""

import json
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from attrs import evolve, frozen

from cognix.plugin import (
    ClassLine,
    HostConfig,
    Json,
    JsonObject,
    Refused,
    Screen,
    ToolError,
    visible,
)

from ..openapi import editing
from ..openapi.calls.request import Catalog
from ..openapi.calls.router import Route, Router
from ..openapi.classes.rules import classify
from ..openapi.spec.operations import JSON, Operation, Spec, read_spec
from .files import Files, Tools

MAX_NAME = 128
MAX_DEFINITION = 200_000
MAX_DESCRIPTION = 2000

_MAX_DEPTH = 64
_PLACE_CHARACTERS = 200
_ESCAPED = re.compile(r"[%{}?#\\]|^\s|\s$")
_PLAIN_PATH = re.compile(r"[\w./:-]{1,65}", re.ASCII)
_APPS = Screen("apps", "Apps", "cognix:apps")


@frozen
class Offer:
    """What a server lists, beside what the owner has accepted of it."""

    tools: Tools
    unseen: Mapping[str, str]
    """What is new or changed about each tool that is refused for that, by its name."""
    for_owner: Catalog
    for_brain: Catalog


def path_of(name: str) -> str:
    """A name stays as it is, slashes too, but for what a classes file could not tell apart."""
    escaped = _ESCAPED.sub(lambda it: quote(it[0]), name)
    return "/" + "".join(it if visible(it) == it != "\n" else quote(it) for it in escaped)


def offer(config: HostConfig, files: Files, tools: Tools, data: bytes) -> Offer:
    """`data` is the classes file. A tool that has a line there and no pin is pinned as it is."""
    spec = spec_of(tools)
    classes = classify(spec, data, config.classes)
    classed, seen = [it.name for it in classes.rules], files.seen()
    if first_used := {name: tools[name] for name in classed if name not in seen}:
        files.pin(first_used)
    unseen = {
        name: _change(seen[name], tools[name]) if name in classed else _novelty(tools[name])
        for name in (it.name for it in spec.operations)
        if name not in classed or seen.get(name, tools[name]) != tools[name]
    }
    rules = {it: rule for it, rule in classes.rules.items() if it.name not in unseen}
    accepted = editing.remarked(evolve(classes, rules=rules), data)
    shown = [
        it if it in rules else _blank(it)
        for it in spec.operations
        if it in rules or _PLAIN_PATH.fullmatch(it.path)
    ]
    router = _ByName(spec, unseen)
    catalog = Catalog("", spec, router, accepted)
    return Offer(tools, unseen, catalog, evolve(catalog, spec=evolve(spec, operations=shown)))


def class_lines(offered: Offer) -> list[ClassLine]:
    operations = offered.for_owner.spec.operations
    notes = {it: offered.unseen[it.name] for it in operations if it.name in offered.unseen}
    return editing.class_lines(offered.for_owner, notes)


def spec_of(tools: Tools) -> Spec:
    operations, skipped = [], []
    for name, tool in tools.items():
        try:
            operations.append(_operation(name, tool))
        except ValueError as error:
            skipped.append(f"The tool {name[:40]!r} is skipped: {error}.")
    return evolve(_read({}), operations=operations, skipped=skipped)


class _ByName(Router):
    """A tool's name is no address that a server could read in two ways, so it matches exactly."""

    def __init__(self, spec: Spec, unseen: Mapping[str, str]) -> None:
        super().__init__([])
        self._operations = {it.name: it for it in spec.operations}
        self._unseen = unseen

    def find(self, method: str, path: str) -> Route:
        name = unquote(path.removeprefix("/"))
        if not (operation := self._operations.get(name)):
            raise Refused(f"This server has no tool {path[:200]}. Find one with api_search.")
        if name in self._unseen:
            raise Refused(
                f"{operation} is new or has changed, so it is refused until the owner accepts it "
                "on the Apps screen.",
                _APPS,
            )
        if method != "POST":
            raise ToolError(f"Call it as {operation}, with its arguments, or {{}}, as `body`.")
        return Route(operation, operation.path, {}, [])


def _operation(name: str, tool: JsonObject) -> Operation:
    if not 0 < len(name) <= MAX_NAME:
        raise ValueError(f"a name has 1 to {MAX_NAME} characters")
    if len(json.dumps(tool)) > MAX_DEFINITION:
        raise ValueError(f"its definition is over {MAX_DEFINITION:,} characters")
    description = (tool.get("description") or tool.get("title") or "")[:MAX_DESCRIPTION]
    takes, gives = (
        {"content": {JSON: {"schema": {"$ref": f"#/{key}"}}}}
        for key in ("inputSchema", "outputSchema")
    )
    node = {
        "summary": description[:200],
        "description": description,
        "requestBody": takes,
        "responses": {"200": gives},
    }
    schemas = {key: _moved(tool.get(key), key) for key in ("inputSchema", "outputSchema")}
    return evolve(_read(node, **schemas).operations[0], name=name, path=path_of(name))


def _read(node: JsonObject, **schemas: Json) -> Spec:
    """An OpenAPI file of one operation. Each tool has its own, since its references are its own."""
    document = {"openapi": "3.1.0", "paths": {"/tool": {"post": node}, "/": {"get": {}}}, **schemas}
    spec = read_spec(json.dumps(document).encode(), "The server's list of tools")
    if spec.skipped:
        raise ValueError("its schema is nested too deeply")
    return spec


def _moved(node: Json, root: str, depth: int = _MAX_DEPTH) -> Json:
    """A schema whose references hold under `root`, with its prose bounded.

    It loses its patterns, since one could take for ever to match. The server checks those itself.
    """
    if not depth:
        raise ValueError("its schema is nested too deeply")
    if isinstance(node, list):
        return [_moved(item, root, depth - 1) for item in node]
    if not isinstance(node, dict):
        return node
    moved = {name: _moved(value, root, depth - 1) for name, value in node.items()}
    texts = {name: value for name, value in moved.items() if isinstance(value, str)}
    if "pattern" in texts:
        del moved["pattern"]
    if texts.get("$ref", "").startswith("#"):
        moved["$ref"] = f"#/{root}{texts['$ref'][1:]}"
    if "description" in texts:
        moved["description"] = texts["description"][:MAX_DESCRIPTION]
    return moved


def _blank(operation: Operation) -> Operation:
    return evolve(_read({}).operations[0], path=operation.path)


def _novelty(tool: JsonObject) -> str:
    return visible(f"New. It says: {(tool.get('description') or 'nothing')[:MAX_DESCRIPTION]}")


def _change(old: JsonObject, new: JsonObject) -> str:
    """It is never cut short, or a server could pad its change until the owner saw none of it."""
    before, after = (dict.fromkeys(_lines(it, "")) for it in (old, new))
    gone = [f"- {it}" for it in before if it not in after]
    added = [f"+ {it}" for it in after if it not in before]
    return visible("\n".join(["Changed since you accepted it:", *gone, *added]))


def _lines(value: Json, place: str) -> Iterator[str]:
    if isinstance(value, dict) and value:
        for name, item in value.items():
            yield from _lines(item, f"{place[-_PLACE_CHARACTERS:]}.{name}" if place else name)
    else:
        yield f"{place}: {json.dumps(value, ensure_ascii=False)}"
