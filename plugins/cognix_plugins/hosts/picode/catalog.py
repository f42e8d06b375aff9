"""The daemon's operations and their classes. Imported at first use, since it is heavy.

The shipped table is a floor. A mark in the daemon's own OpenAPI file, or a line in the owner's
classes file, can raise a class, or give one to an operation that the table lacks. If the daemon
has such a file, only the rows that it has are on offer.
"""

import json
import tomllib
from collections.abc import Collection, Iterable
from importlib import resources
from pathlib import Path
from typing import Any

from attrs import evolve

from cognix.plugin import Json, JsonObject, Refused, Risk

from ..openapi.calls.request import Catalog, Request
from ..openapi.calls.router import Route, Router
from ..openapi.classes.facts import About
from ..openapi.classes.rules import Classes, FieldRule, Rule, classify
from ..openapi.spec.operations import JSON, Operation, Spec, read_spec
from . import guards
from .daemon import EXTENSION_API

_PROGRAMS = ("command", "executable", "args", "env", "overrides")
_CREDENTIALS = ("headers", "bearerToken", "authToken", "apiKey", "password")
_ALWAYS_REFUSED = [FieldRule(name, Risk.NEVER) for name in (*_PROGRAMS, *_CREDENTIALS)]
_HIDDEN = ("env", "args", "argv", "headers", "notifyUrl")
"""The fields in which the daemon keeps credentials."""
_CLOCKS = ("nextFireAt", "sparkline")
_MOVED_BY_WORK = ("git.dirty", "stateAt", "lastSession.updatedAt", "lastSession.preview")
_MOVED = "/api/docker/"
"""PiCode 0.6.0 has these. Later versions leave Docker to an extension."""


class _Routes(Router):
    """Knows the rows that are not on offer too, so that none is taken for another's `{id}`."""

    def __init__(self, operations: Iterable[Operation], absent: Collection[Operation]) -> None:
        super().__init__(operations)
        self._absent = absent

    def find(self, method: str, path: str) -> Route:
        route = super().find(method, path)
        if route.operation in self._absent:
            raise Refused(
                f"This PiCode is not known to have {route.operation}. "
                "The owner can run `cognix picode-docs` to copy its current API list."
            )
        return route


class _Guarded(Catalog):
    """What the guards refuse is not on offer to an Undo either."""

    def prepare(self, *call: Any, **parts: Any) -> Request:
        request = super().prepare(*call, **parts)
        guards.check_body(request.body, is_known=bool(request.operation.body))
        guards.check_words(str(request.operation), request.body or {})
        return request


def own_rule(rule: Rule) -> Rule:
    """A rule, less the fields that are refused in every call."""
    return evolve(rule, fields=[it for it in rule.fields if it not in _ALWAYS_REFUSED])


def merge(theirs: Spec | None, data: bytes, classes_file: Path | None) -> Catalog:
    """The shipped table, with the daemon's own spec and the bytes of the owner's classes file."""
    ours = shipped()
    absent = _absent(ours, theirs)
    theirs = theirs or evolve(ours, operations=[])
    known = {it.identity: it for it in ours.operations}
    added = [it for it in theirs.operations if it.identity not in known]
    spec = evolve(ours, operations=[*ours.operations, *added], skipped=theirs.skipped)

    owners = classify(spec, data, classes_file)
    marks = classify(evolve(theirs, operations=_also_in(known, theirs), skipped=[]), b"", None)
    rules = {
        operation: evolve(
            rule,
            fields=[*rule.fields, *_ALWAYS_REFUSED],
            volatile=(*rule.volatile, *_CLOCKS, *_MOVED_BY_WORK),
            hide=(*rule.hide, *_HIDDEN),
            facts=evolve(rule.facts, undo=rule.facts.undo or ()),  # no way back is guessed
        )
        for operation, rule in owners.rules.items()
    }
    for raised in marks, classify(ours, b"", None):  # the table's facts count, so it is last
        for operation, rule in raised.rules.items():
            same = known[operation.identity]
            rules[same] = _stricter(rules[same], rule)
    classes = Classes(rules, [*owners.warnings, *marks.warnings], About(omits_empty=True))
    offered = evolve(spec, operations=[it for it in spec.operations if it not in absent])
    return _Guarded("", offered, _Routes(spec.operations, absent), classes)


def _absent(ours: Spec, theirs: Spec | None) -> frozenset[Operation]:
    """The rows that this daemon lacks. Its file need not list the extensions' API."""
    if theirs is None:
        return frozenset(it for it in ours.operations if it.path.startswith(_MOVED))
    listed = {it.identity for it in theirs.operations}
    return frozenset(
        it
        for it in ours.operations
        if it.identity not in listed and not it.path.startswith(EXTENSION_API)
    )


def _also_in(known: Iterable[str], spec: Spec) -> list[Operation]:
    return [it for it in spec.operations if it.identity in known]


def _stricter(one: Rule, other: Rule) -> Rule:
    risk, fields = max(one.risk, other.risk), [*one.fields, *other.fields]
    return evolve(one, risk=risk, fields=fields, facts=other.facts)


def shipped() -> Spec:
    """The table, as the OpenAPI file that it abbreviates."""
    table = resources.files(__package__).joinpath("operations.toml").read_text(encoding="utf-8")
    paths: dict[str, JsonObject] = {}
    for key, entry in tomllib.loads(table).items():
        method, path = key.split()
        paths.setdefault(path, {})[method.lower()] = _operation(entry)
    document = {"openapi": "3.1.0", "info": {"title": "PiCode"}, "paths": paths}
    return read_spec(json.dumps(document).encode(), "operations.toml")


def _operation(entry: JsonObject) -> JsonObject:
    mark = {key: it for key, it in entry.items() if key not in ("query", "body", "needs")}
    operation = {
        "summary": entry["does"],
        "x-copilot": mark if "makes" in mark else {"undo": False} | mark,
        "parameters": [{"in": "query", "name": it, "schema": {}} for it in entry.get("query", ())],
    }
    if "body" in entry:
        schema = _schema(entry["body"]) | {"required": entry.get("needs", [])}
        operation["requestBody"] = {"required": True, "content": {JSON: {"schema": schema}}}
    return operation


def _schema(sketch: Json) -> JsonObject:
    match sketch:
        case dict():
            return {"type": "object", "properties": {k: _schema(v) for k, v in sketch.items()}}
        case [item]:
            return {"type": "array", "items": _schema(item)}
        case "string" | "boolean" | "number" | "integer":
            return {"type": sketch}
        case _:
            return {"type": "string", "enum": sketch.split("|")}
