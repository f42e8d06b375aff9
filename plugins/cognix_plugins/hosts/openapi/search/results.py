"""What `api_search` tells a model of the operations that it found."""

from collections.abc import Callable
from textwrap import shorten

from cognix.plugin import Json, JsonObject, Result, Risk

from ..classes.rules import Rule
from ..spec import schema
from ..spec.operations import Operation
from .index import Index

_DETAILED, _LISTED = 5, 10
_FATES = ("0: reads", "1: runs, with Undo", "2: the owner confirms", "3: always refused")


def search_result(index: Index, query: str, rule_of: Callable[[Operation], Rule | None]) -> Result:
    if not (found := index.search(query, _LISTED)):
        return Result("No operation matches. Try other words for the thing.", "no results")
    results = [describe(it, rule_of(it), rank < _DETAILED) for rank, it in enumerate(found)]
    return Result(results, "1 result" if len(found) == 1 else f"{len(found)} results")


def describe(operation: Operation, rule: Rule | None, detailed: bool) -> JsonObject:
    about = operation.summary or operation.description or operation.name
    entry: JsonObject = {
        "method": operation.method,
        "path": operation.path,
        "summary": shorten(about[:400], 200, placeholder="…"),
        "class": _FATES[rule.risk] if rule else "none: always refused",
    }
    if detailed and rule and rule.risk is not Risk.NEVER:
        entry["class_with_field"] = {it.name: int(it.risk) for it in rule.fields}
        entry["query"] = {
            name + "*" * it.required: _with_hint(schema.outline(it.schema, 1), it.description)
            for name, it in operation.query.items()
        }
        entry["body"] = operation.body and schema.outline(operation.body.schema)
    entry["deprecated"] = operation.deprecated
    return {name: value for name, value in entry.items() if value}


def _with_hint(sketch: Json, description: str) -> Json:
    if description and isinstance(sketch, str):
        return f"{sketch} ({shorten(description[:200], 80, placeholder='…')})"
    return sketch
