"""A spec's schemas: brought to one dialect, checked against, and outlined for a model."""

import difflib
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, validators
from jsonschema.exceptions import ValidationError

from cognix.plugin import Json, JsonObject, split_words

from .document import mapping, prose, sequence
from .references import References

ROOM = 600

_TYPES = ("array", "boolean", "integer", "null", "number", "object", "string")
_LIMITS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems"),
)
_MAX_MISTAKES = 5
_MAX_FIELDS = 40
_MAX_CHOICES = 20
_MAX_NESTING = 6
_SHOWN_FORMATS = ("date", "date-time", "duration", "uuid", "byte")


class Schemas:
    """Turns a spec's schemas into JSON Schema 2020-12, less any keyword that is malformed.

    References become links between dicts, so the result may be cyclic: never walk one blindly.
    """

    def __init__(self, references: References) -> None:
        self.references, self.resolve = references, references.resolve
        self._made: dict[int, JsonObject] = {}
        self._pending: list[tuple[JsonObject, str, Json]] = []

    def convert(self, node: Json) -> JsonObject:
        schema = self._convert(node)
        while self._pending:  # a queue, as a chain of models can be longer than the stack
            parent, key, child = self._pending.pop()
            parent[key] = self._convert(child)
        return schema

    def _convert(self, reference: Json) -> JsonObject:
        node = self.resolve(reference)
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
            if isinstance(name, str) and not self.resolve(children.get(name)).get("readOnly")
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
    if isinstance(node.get("format"), str):
        schema["format"] = node["format"]
    if node.get("type") == "file" or ("contentMediaType" in node and _is_bytes(node)):
        schema["format"] = "binary"
    if node.get("format") == "int-or-string":
        schema["type"] = ["integer", "string"]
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


def _is_bytes(node: JsonObject) -> bool:
    return "contentEncoding" not in node and "json" not in str(node["contentMediaType"])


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


def children(schema: JsonObject, *, read_only: bool = False) -> dict[str, JsonObject]:
    """Like `fields`, but a field that several branches have is any one of theirs."""
    found: dict[str, list[JsonObject]] = {}
    for part in parts(schema):
        for name, child in part.get("properties", {}).items():
            if read_only or not child.get("readOnly"):
                found.setdefault(name, []).append(child)
    return {name: its[0] if len(its) == 1 else {"anyOf": its} for name, its in found.items()}


def innermost(schema: JsonObject) -> JsonObject:
    """What holds the fields: the schema itself, or the items of the list that it is."""
    for _ in range(_MAX_NESTING):
        if children(schema, read_only=True) or not items(schema):
            break
        schema = items(schema)
    return schema


def is_file(schema: JsonObject) -> bool:
    return any(part.get("format") == "binary" for part in parts(schema))


def about(schema: JsonObject) -> str:
    return next((part["description"] for part in parts(schema) if part.get("description")), "")


def limits(schema: JsonObject) -> JsonObject:
    """Its bounds and pattern, and its choices if an outline would cut them."""
    found = {
        name: part[name] for part in parts(schema) for name in (*_LIMITS, "pattern") if name in part
    }
    choices = _choices(innermost(schema))
    return found | ({"enum": choices} if len(choices) > _MAX_CHOICES else {})


def nearest(name: str, known: Collection[str], most: int) -> str:
    """The known names or, if they are too many, those most like `name` and the first others."""
    if len(known) <= most:
        return ", ".join(known)
    alike = difflib.get_close_matches(name[:100], known, most // 2, 0.5)
    shown = list(dict.fromkeys([*alike, *known]))[:most]
    return f"{', '.join(shown)} and {len(known) - most} more"


def mistakes(value: Json, schema: JsonObject, where: str) -> list[str]:
    """The first few ways in which a value does not fit, each starting with its place."""
    found = list(islice(_unknown_fields(value, schema, where), _MAX_MISTAKES))
    for error in islice(_causes(_Validator(schema).iter_errors(value)), _MAX_MISTAKES):
        said = error.message
        if error.validator == "anyOf":
            said = f"{error.instance!r} does not fit"
        expected = mapping(error.schema)
        if error.validator == "anyOf" or (error.validator == "type" and fields(expected)):
            said += f"; give {json.dumps(outline(expected, 1), ensure_ascii=False)}"
        if len(shown := repr(error.instance)) > 80:
            said = said.replace(shown, "the value")
        found.append(f"{'.'.join([where, *map(str, error.absolute_path)])}: {said[:ROOM]}")
    return list(dict.fromkeys(found))


def _causes(errors: Iterable[ValidationError]) -> Iterator[ValidationError]:
    """For a value that fits no branch, the errors of the branch that it comes nearest to."""
    for error in errors:
        branches: dict[object, list[ValidationError]] = {}
        for inner in error.context:
            branches.setdefault(inner.relative_schema_path[0], []).append(inner)
        causes = [list(_causes(its)) for its in branches.values()]
        place = len(error.absolute_path)
        near = [its for its in causes if not any(_is_other_kind(it, place) for it in its)]
        yield from min(near, key=_distance) if near else [error]


def _is_other_kind(error: ValidationError, place: int) -> bool:
    return error.validator in ("type", "enum", "anyOf") and len(error.absolute_path) == place


def _distance(errors: list[ValidationError]) -> tuple[int, int]:
    """A field with one allowed value tells the branches apart, so it counts first."""
    tags = [
        it for it in errors if it.validator == "enum" and len(sequence(it.validator_value)) == 1
    ]
    return len(tags), len(errors)


def _unknown_fields(value: Json, schema: JsonObject, where: str) -> Iterator[str]:
    """Stricter than JSON Schema: an app ignores an unlisted field, or worse, obeys it."""
    if isinstance(value, list):
        inner = {"anyOf": [part["items"] for part in parts(schema) if "items" in part]}
        for index, item in enumerate(value):
            yield from _unknown_fields(item, inner, f"{where}.{index}")
    elif isinstance(value, dict) and (known := children(schema)):
        is_open = _is_open(schema)
        for name, item in value.items():
            if name in known:
                yield from _unknown_fields(item, known[name], f"{where}.{name}")
            elif not is_open:
                there = nearest(name, known, _MAX_FIELDS)
                yield f"{where}: {name!r} is not a field; the fields are {there}"


def _is_open(schema: JsonObject) -> bool:
    """Whether it allows more fields than it lists, or has a branch that is any object."""
    every = parts(schema)
    branches = [it for part in every for it in part.get("anyOf", ())]
    return any("additionalProperties" in part for part in every) or any(
        types(it) == ["object"] and not fields(it) and not it.get("required") for it in branches
    )


def sketch(
    schema: JsonObject, room: int = ROOM, *, is_whole: bool = False, read_only: bool = False
) -> Json:
    """The deepest outline that takes about `room` bytes. With `is_whole` it lists every field."""
    most = len(children(innermost(schema), read_only=read_only))
    best = _outline(schema, 1, most, read_only, names=False)
    if (size := _size(best)) > room:
        kept = most if is_whole else max(most * room // size, 3)
        return _outline(schema, 1, kept, read_only, names=False)
    for depth in range(1, _MAX_NESTING):
        for names in False, True:
            if _size(deeper := _outline(schema, depth, most, read_only, names=names)) > room:
                return best
            best = deeper
    return best


def outline(schema: JsonObject, depth: int = 2) -> Json:
    """A short, finite sketch of a schema. A `*` marks a required field, and `{…}` an object."""
    return _outline(schema, depth, _MAX_FIELDS, read_only=False, names=False)


def _outline(schema: JsonObject, depth: int, most: int, read_only: bool, *, names: bool) -> Json:
    """With `names`, an object that is too deep to open still shows what its fields are called."""
    if not (known := children(schema, read_only=read_only)):
        inner = innermost(schema)
        if inner is schema or (items(inner) and not children(inner, read_only=True)):
            return _word(schema)
        found = _outline(inner, depth, most, read_only, names=names)
        return [found] if inner is items(schema) else [[found]]
    if not depth:
        return "{" + (",".join(known) if names else "…") + "}"
    required = _required(schema)
    by_worth = sorted(known, key=lambda name: (name not in required, len(split_words(name))))
    shown = {*by_worth[: max(most, len(required))]}
    found = {
        name + "*" * (name in required): _outline(
            it, depth - 1, _MAX_FIELDS, read_only, names=names
        )
        for name, it in known.items()
        if name in shown
    }
    return found | ({"…": f"{more} more"} if (more := len(known) - len(shown)) else {})


def _required(schema: JsonObject) -> set[str]:
    """The fields that are needed whichever branch is taken."""
    branches = [_required(it) for it in schema.get("anyOf", ()) if types(it) != ["null"]]
    shared = set.intersection(*branches) if branches else set()
    return shared.union(schema.get("required", ()), *map(_required, schema.get("allOf", ())))


def _word(schema: JsonObject) -> str:
    if is_file(schema):
        return "file"
    if choices := _choices(schema):
        return "|".join(choices[:_MAX_CHOICES]) + ("|…" if choices[_MAX_CHOICES:] else "")
    formats = [part["format"] for part in parts(schema) if part.get("format") in _SHOWN_FORMATS]
    text = formats[0].replace("byte", "base64") if formats else "string"
    return "|".join(text if it == "string" else it for it in types(schema) if it != "null") or "any"


def _choices(schema: JsonObject) -> list[str]:
    found = (it for part in parts(schema) for it in part.get("enum", ()) if it is not None)
    return list(
        dict.fromkeys(it if isinstance(it, str) else json.dumps(it, default=str) for it in found)
    )


def _size(sketch: Json) -> int:
    return len(json.dumps(sketch, ensure_ascii=False, separators=(",", ":")))
