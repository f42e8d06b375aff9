"""A spec's schemas: brought to one dialect, checked against, and outlined for a model."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, validators
from jsonschema.exceptions import best_match

from cognix.plugin import Json, JsonObject

from .document import mapping, prose, resolve, sequence

_TYPES = ("array", "boolean", "integer", "null", "number", "object", "string")
_LIMITS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems"),
)
_MAX_MISTAKES = 5
_MAX_OUTLINED_FIELDS = 40


class Schemas:
    """Turns a spec's schemas into JSON Schema 2020-12, less any keyword that is malformed.

    References become links between dicts, so the result may be cyclic: never walk one blindly.
    """

    def __init__(self, document: JsonObject) -> None:
        self._document = document
        self._made: dict[int, JsonObject] = {}
        self._pending: list[tuple[JsonObject, str, Json]] = []

    def convert(self, node: Json) -> JsonObject:
        schema = self._convert(node)
        while self._pending:  # a queue, as a chain of models can be longer than the stack
            parent, key, child = self._pending.pop()
            parent[key] = self._convert(child)
        return schema

    def _convert(self, reference: Json) -> JsonObject:
        node = resolve(self._document, reference)
        if not node:
            return {}
        if id(node) in self._made:
            return self._made[id(node)]
        self._made[id(node)] = {}  # what a schema adds by being composed of itself
        schema = _plain_keywords(node)
        if parts := sequence(node.get("allOf")):
            schema["allOf"] = [self._convert(part) for part in parts]
        if parts := sequence(node.get("anyOf") or node.get("oneOf")):
            schema["anyOf"] = [self._convert(part) for part in parts]
        if children := {str(name): it for name, it in mapping(node.get("properties")).items()}:
            fields = schema["properties"] = dict.fromkeys(children)
            self._pending += [(fields, name, child) for name, child in children.items()]
        schema["required"] = [
            name
            for name in sequence(node.get("required"))
            if isinstance(name, str)
            and not resolve(self._document, children.get(name)).get("readOnly")
        ]
        if "items" in node:
            self._pending.append((schema, "items", node["items"]))
        if node.get("patternProperties"):
            schema["additionalProperties"] = {}
        elif node.get("additionalProperties", False) is not False:
            self._pending.append((schema, "additionalProperties", node["additionalProperties"]))
        self._made[id(node)] = schema
        return schema


def _plain_keywords(node: JsonObject) -> JsonObject:
    schema = {name: node[name] for name in _LIMITS if type(node.get(name)) in (int, float)}
    for flag, bound in ("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum"):
        if node.get(flag) is True and bound in schema:
            schema[flag] = schema.pop(bound)
    if types := [it for it in sequence(node.get("type")) or [node.get("type")] if it in _TYPES]:
        schema["type"] = types
    choices = [node["const"]] if "const" in node else sequence(node.get("enum"))
    if choices and not any(isinstance(choice, dict | list) for choice in choices):
        schema["enum"] = choices
    if type(node.get("default")) is int:
        schema["default"] = node["default"]
    if _is_pattern(node.get("pattern")):
        schema["pattern"] = node["pattern"]
    schema["nullable"] = bool(node.get("nullable") or node.get("x-nullable"))
    schema["readOnly"] = bool(node.get("readOnly"))
    schema["description"] = prose(node.get("description"))
    return schema


def _is_pattern(pattern: Json) -> bool:
    try:
        return isinstance(pattern, str) and "[[" not in pattern and bool(re.compile(pattern))
    except (re.error, OverflowError, ValueError):  # the others are for a huge `{n}`
        return False


def _unless_null(keyword: str) -> Callable[..., Any]:
    def check(validator: Any, value: Json, instance: Json, schema: JsonObject) -> Any:
        if instance is None and schema.get("nullable"):
            return ()
        return Draft202012Validator.VALIDATORS[keyword](validator, value, instance, schema)

    return check


_Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator, {name: _unless_null(name) for name in ("type", "enum", "allOf", "anyOf")}
)


def parts(schema: JsonObject) -> list[JsonObject]:
    """A schema, and each one that it is composed of."""
    found = [schema]
    for part in found:
        for child in (*part.get("allOf", ()), *part.get("anyOf", ())):
            if not any(child is other for other in found):
                found.append(child)
    return found


def types(schema: JsonObject) -> list[str]:
    return list(dict.fromkeys(name for part in parts(schema) for name in part.get("type", ())))


def items(schema: JsonObject) -> JsonObject:
    return next((part["items"] for part in parts(schema) if "items" in part), {})


def fields(schema: JsonObject) -> dict[str, JsonObject]:
    """The properties that a request may set."""
    return {
        name: child
        for part in parts(schema)
        for name, child in part.get("properties", {}).items()
        if not child.get("readOnly")
    }


def mistakes(value: Json, schema: JsonObject, where: str) -> list[str]:
    """The first few ways in which a value does not fit, each starting with its place."""
    found = list(islice(_unknown_fields(value, schema, where), _MAX_MISTAKES))
    for error in islice(_Validator(schema).iter_errors(value), _MAX_MISTAKES):
        cause = best_match([error])
        said = cause.message
        if len(shown := repr(cause.instance)) > 80:
            said = said.replace(shown, "the value")
        found.append(f"{'.'.join([where, *map(str, cause.absolute_path)])}: {said}")
    return found


def _unknown_fields(value: Json, schema: JsonObject, where: str) -> Iterator[str]:
    """Stricter than JSON Schema: an app ignores an unlisted field, or worse, obeys it."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _unknown_fields(item, items(schema), f"{where}.{index}")
    elif isinstance(value, dict) and (known := fields(schema)):
        if any("anyOf" in part for part in parts(schema)):
            known = {name: {} for name in known}  # the branches may disagree on what is inside
        closed = not any("additionalProperties" in part for part in parts(schema))
        for name, item in value.items():
            if name in known:
                yield from _unknown_fields(item, known[name], f"{where}.{name}")
            elif closed:
                yield f"{where}: {name!r} is not a field; the fields are {', '.join(known)}"


def outline(schema: JsonObject, depth: int = 2) -> Json:
    """A short, finite sketch of a schema. A `*` marks a required field."""
    if depth and (known := fields(schema)):
        required = {name for part in parts(schema) for name in part.get("required", ())}
        sketch = {
            name + "*" * (name in required): outline(child, depth - 1)
            for name, child in islice(known.items(), _MAX_OUTLINED_FIELDS)
        }
        if more := len(known) - len(sketch):
            sketch["…"] = f"{more} more fields"
        return sketch
    if depth and items(schema):
        return [outline(items(schema), depth - 1)]
    choices = [str(choice) for part in parts(schema) for choice in part.get("enum", ())]
    return "|".join(choices[:20] or types(schema)) or ("object" if fields(schema) else "any")
