"""How many of a spec's edits are promised an Undo, with the drafted classes and no profile.

An edit is a PUT or PATCH, or a POST with a body whose summary or id begins with a word for editing.
One that is drafted as class 3, or adds to a list, is left out. Its target can be read if its own
path, or the list above its last id, has a class 0 GET.

The app is a mock that answers each GET with a sample of its reply's schema. Up to five of an edit's
fields, spread evenly, are each set through the real preview. The edit counts if more than half of
those cards promise Undo. Nothing is sent, so this does not show that a real app takes the way back.
"""

import json
import re
from collections.abc import Iterator

import trio

from cognix.plugin import HostConfig, Json, JsonObject, Risk, ToolError
from cognix_plugins.hosts.openapi.calls.request import Catalog, Request
from cognix_plugins.hosts.openapi.calls.router import Router
from cognix_plugins.hosts.openapi.calls.transport import Reply
from cognix_plugins.hosts.openapi.changes.changing import Changes
from cognix_plugins.hosts.openapi.changes.reading import Reader, items_of
from cognix_plugins.hosts.openapi.changes.wrapping import holder_in
from cognix_plugins.hosts.openapi.classes.rules import Classes
from cognix_plugins.hosts.openapi.drafting import draft
from cognix_plugins.hosts.openapi.intent import Intent
from cognix_plugins.hosts.openapi.spec import schema
from cognix_plugins.hosts.openapi.spec.operations import PLACEHOLDER, Operation, Spec, identify
from cognix_plugins.hosts.openapi.spec.words import spaced

_URL = "http://mock.invalid"
_EDITING = re.compile(r"update|edit|modif|change|rename|set\b")
_TEXTS = ("1", "a", "abc123", "abcdefghijklmnop", "00000000-0000-4000-8000-000000000001")
_TRIED, _DEPTH = 5, 2


def figure(spec: Spec) -> tuple[int, int]:
    """The edits that have Undo, and the edits whose target can be read."""
    found = verdicts(spec)
    return sum(found.values()), len(found)


def verdicts(spec: Spec) -> dict[Operation, bool]:
    rules = {it.operation: it.rule for it in draft.guess(spec.operations)}
    catalog = Catalog(_URL, spec, Router(spec.operations), Classes(rules, []))
    reads = {it.identity: it for it, rule in rules.items() if rule.risk is Risk.READ}
    edits = [it for it in rules if rules[it].risk is not Risk.NEVER and _is_edit(it, reads)]
    mock = _Mock()
    api = Changes(Reader(catalog, mock))

    async def has_undo(operation: Operation) -> bool:
        promises = []
        for call in _calls(operation):
            mock.key = call["path"].rstrip("/").rpartition("/")[2]
            try:
                promises.append((await api.preview(Intent(call))).reversible)
            except ToolError:
                promises.append(False)
        return 2 * sum(promises) > len(promises)

    return {it: trio.run(has_undo, it) for it in edits}


def _is_edit(operation: Operation, reads: dict[str, Operation]) -> bool:
    path = operation.path
    own, above = reads.get(identify("GET", path)), path.rstrip("/").rpartition("/")[0]
    is_item = path.rstrip("/").endswith("}")
    is_listed = is_item and any(identify("GET", it) in reads for it in (above, above + "/"))
    says_so = any(_EDITING.match(spaced(it)) for it in (operation.summary, operation.name))
    if operation.method == "PUT" and operation.says_201 and not (is_item or says_so):
        return bool(own and "array" not in schema.types(own.reply))
    writes = operation.method in ("PUT", "PATCH") or (
        operation.method == "POST" and operation.body and says_so
    )
    return bool(writes and (own or is_listed))


def _calls(operation: Operation) -> Iterator[JsonObject]:
    def value(name: str) -> str:
        known = operation.path_parameters.get(name)
        return str(_sample(known.schema) if known else 1)

    call = {
        "method": operation.method,
        "path": PLACEHOLDER.sub(lambda it: value(it[1]), operation.path),
        "query": {name: _sample(it.schema) for name, it in operation.query.items() if it.required},
    }
    shape = operation.body.schema if operation.body else {}
    is_many = bool(schema.fields(schema.items(shape)))
    shape = schema.items(shape) if is_many else shape
    if not (fields := schema.fields(shape)):
        yield call | {"body": _sample(shape) if operation.body else None}
        return
    required = _sample(shape, 0, writing=True)
    for name in list(fields)[:: -(-len(fields) // _TRIED)]:
        body = required | {name: _sample(fields[name], 1, writing=True)}
        yield call | {"body": [{"id": 1} | body] if is_many else body}


def _sample(shape: JsonObject, depth: int = _DEPTH, *, writing: bool = False) -> Json:
    """A value with every field down to `depth`, and below that only the required ones."""
    if depth < -4:
        return None
    parts = schema.parts(shape)
    kind = next((it for it in schema.types(shape) if it != "null"), None)
    if choices := [it for part in parts for it in part.get("enum", ()) if it not in (None, "")]:
        return choices[0]
    fields = {name: it for part in parts for name, it in part.get("properties", {}).items()}
    if kind == "array":
        return [_sample(schema.items(shape), depth, writing=writing)]
    if kind == "object" or (kind is None and fields):
        required = {name for part in parts for name in part.get("required", ())}
        return {
            name: _sample(it, depth - 1, writing=writing)
            for name, it in fields.items()
            if (depth > 0 or name in required) and not (writing and it.get("readOnly"))
        }
    numbers = [1, 10, 100, *(part["minimum"] for part in parts if "minimum" in part)]
    tried = {"boolean": [True], "integer": numbers, "number": numbers}.get(kind or "", _TEXTS)
    return next((it for it in tried if not schema.mistakes(it, shape, "")), tried[0])


class _Mock:
    """Stands in for the client. `key` is the id of the item that each list holds."""

    url, config, key = _URL, HostConfig(kind="openapi"), ""

    def __init__(self) -> None:
        self._samples: dict[Operation, Json] = {}

    async def send(self, request: Request, *, missing_ok: bool = False) -> Reply:
        kinds = [kind for it in request.operation.successes for kind in it.media_types]
        if kinds and not any("json" in kind for kind in kinds):
            return Reply(200, {"content-type": kinds[0]}, b"\x00\xff", complete=True)
        if request.operation not in self._samples:
            shape = request.operation.reply
            depth = _DEPTH + 2 * bool(holder_in(request.operation, shape))  # to reach its fields
            self._samples[request.operation] = _sample(shape, depth)
        value = self._samples[request.operation]
        if not request.operation.path.rstrip("/").endswith("}"):
            for item in items_of(value)[:1]:
                for name in ["id", "name"] if isinstance(item, dict) else []:
                    if name in item:
                        item[name] = int(self.key) if self.key.isdigit() else self.key
                        break
        data = json.dumps(value).encode()
        return Reply(200, {"content-type": "application/json"}, data, complete=True)
