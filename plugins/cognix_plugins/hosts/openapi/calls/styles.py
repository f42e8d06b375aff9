"""Writes a parameter's value in the style that its spec gives, and reads one as the app will."""

import json
import re
from collections.abc import Iterator, Mapping

from cognix.plugin import Json, JsonObject

from ..spec import schema
from ..spec.inputs import Parameter

PLAIN = Parameter({}, required=False, description="", separator=None)


def text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def pairs(values: JsonObject, declared: Mapping[str, Parameter]) -> Iterator[tuple[str, str]]:
    """The names and values of a query, a form or cookies, before they are percent-encoded."""
    for name, value in values.items():
        it = declared.get(name, PLAIN)
        if it.style == "json":
            yield name, json.dumps(value, separators=(",", ":"))
        elif it.style == "deepObject":
            yield from _bracketed(name, value)
        elif it.separator:
            yield name, it.separator.join(_flattened(value))
        elif isinstance(value, dict):
            yield from pairs(value, {})
        else:
            yield from ((name, item) for item in _flattened(value))


def simple(value: Json, parameter: Parameter) -> str:
    """The value of a header."""
    if parameter.style == "json":
        return json.dumps(value, separators=(",", ":"))
    if isinstance(value, dict) and not parameter.separator:
        return ",".join(f"{name}={text(item)}" for name, item in value.items())
    return (parameter.separator or ",").join(_flattened(value))


def fits(value: Json, parameter: Parameter) -> bool:
    """Whether the parameter's style has a way to write a value of this shape."""
    if parameter.style in ("json", "deepObject"):
        return True
    if not isinstance(value, dict):
        return _is_flat(value)
    is_object = "object" in schema.types(parameter.schema) or schema.fields(parameter.schema)
    return bool(is_object) and all(map(_is_flat, value.values()))


def typed(value: Json, expected: JsonObject) -> Json:
    """A value as the app will read it from text, where `5` and `"5"` are the same."""
    types = schema.types(expected)
    if isinstance(value, dict):
        known = schema.fields(expected)
        return {name: typed(item, known.get(name, {})) for name, item in value.items()}
    if "array" in types and (isinstance(value, list) or "string" not in types):
        values = value if isinstance(value, list) else [value]
        inner = schema.items(expected)
        is_endless = not isinstance(value, list) and "array" in schema.types(inner)
        return values if is_endless else [typed(item, inner) for item in values]
    if isinstance(value, list) or value is None or not types:
        return value
    said = text(value)
    if "boolean" in types and said in ("true", "false"):
        return said == "true"
    if {"integer", "number"} & {*types} and re.fullmatch(r"-?[0-9]{1,30}", said):
        return int(said)
    if "number" in types and re.fullmatch(r"-?[0-9]{1,30}(\.[0-9]+)?(e[-+][0-9]{1,2})?", said):
        return float(said)
    return said


def _is_flat(value: Json) -> bool:
    values = value if isinstance(value, list) else [value]
    return all(isinstance(it, str | int | float) for it in values)


def _flattened(value: Json) -> list[str]:
    if isinstance(value, dict):
        return [text(it) for pair in value.items() for it in pair]
    return [text(it) for it in (value if isinstance(value, list) else [value])]


def _bracketed(name: str, value: Json) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _bracketed(f"{name}[{key}]", item)
    elif isinstance(value, list):
        is_flat = _is_flat(value)
        for index, item in enumerate(value):
            yield from _bracketed(f"{name}[]" if is_flat else f"{name}[{index}]", item)
    else:
        yield name, "" if value is None else text(value)
