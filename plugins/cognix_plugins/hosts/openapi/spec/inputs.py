"""What an operation takes: its parameters and bodies, and how each is written on the wire."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from attrs import evolve, field, frozen

from cognix.plugin import Json, JsonObject, split_words

from .document import mapping, prose, sequence
from .schema import Schemas, is_file, types

FORM = "application/x-www-form-urlencoded"
JSON = "application/json"
MULTIPART = "multipart/form-data"
BYTES = "application/octet-stream"

_SEPARATORS = {"ssv": " ", "spaceDelimited": " ", "pipes": "|", "pipeDelimited": "|", "tsv": "\t"}
_KEEPS_SLASHES = ("allowReserved", "x-multi-segment", "x-ms-skip-url-encoding")
_PATCH_STEPS = {"type": ["array"], "items": {"type": ["object"], "required": ["op", "path"]}}


@frozen(eq=False)
class Parameter:
    schema: JsonObject = field(repr=False)
    required: bool
    description: str
    separator: str | None
    """What joins the items of a list; None repeats the name for each, which is `explode`."""
    default: Json = None
    style: str = ""
    """`label`, `matrix` or `deepObject`; `json` for a value that is sent as JSON text."""
    spans: bool = False
    """Whether the spec says that this path value may run over several segments."""
    media_type: str = ""
    """Of a part of a multipart body."""


@frozen(eq=False)
class Body:
    media_type: str
    schema: JsonObject = field(repr=False)
    required: bool
    encoding: Mapping[str, Parameter] = field(factory=dict, repr=False)
    """How the fields of a form are written, where the spec says."""
    range: str = ""
    """The types of file that it takes, such as `image/*`, if the spec names no one type."""

    @property
    def kind(self) -> Literal["json", "form", "multipart", "raw"]:
        if is_json(self.media_type):
            return "json"
        if self.media_type == FORM:
            return "form"
        return "multipart" if self.media_type == MULTIPART else "raw"


def is_json(name: str) -> bool:
    return name.endswith(("/json", "+json"))


def media_type(declared: Json) -> str:
    name = prose(declared).partition(";")[0].strip().lower()
    return JSON if "*" in name else name


def read_parameters(
    schemas: Schemas, declared: Sequence[JsonObject], place: str
) -> dict[str, Parameter]:
    return {
        str(it.get("name")): _parameter(schemas, it, place) for it in declared if _in(it) == place
    }


def read_bodies(schemas: Schemas, node: JsonObject, declared: Sequence[JsonObject]) -> list[Body]:
    """Each form that the operation's body may take, the easiest for a model first."""
    bodies = [*_request_bodies(schemas, node), *_swagger_bodies(schemas, node, declared)]
    for name, header in read_parameters(schemas, declared, "header").items():
        if name.lower() == "content-type" and bodies:
            listed = [media_type(it) for it in header.schema.get("enum", ())]
            bodies[:0] = [evolve(bodies[0], media_type=it) for it in listed]
    return sorted(bodies, key=_awkwardness)


def _in(parameter: JsonObject) -> str:
    return "".join(split_words(prose(parameter.get("in"))))


def _parameter(schemas: Schemas, node: JsonObject, place: str) -> Parameter:
    style = str(node.get("collectionFormat") or node.get("style") or "")
    is_form = place not in ("path", "header") and "schema" in node and style not in _SEPARATORS
    repeats = style == "multi" or node.get("explode", is_form)
    holder = node
    for name, content in list(mapping(node.get("content")).items())[:1]:
        holder, style = mapping(content), "json" if is_json(media_type(name)) else ""
    source = holder.get("schema", holder)
    schema = schemas.convert(source)
    spelled_out = re.sub(r"\[\^[^]]*]", "", schema.get("pattern", ""))
    return Parameter(
        schema=schema,
        required=node.get("required") is True,
        description=prose(node.get("description")),
        separator=None if repeats else _SEPARATORS.get(style, ","),
        default=mapping(source).get("default"),
        style=style if style in ("label", "matrix", "deepObject", "json") else "",
        spans=any(node.get(it) is True for it in _KEEPS_SLASHES) or "/" in spelled_out,
    )


def _request_bodies(schemas: Schemas, node: JsonObject) -> Iterator[Body]:
    request = schemas.resolve(node.get("requestBody"))
    for name, content in mapping(request.get("content")).items():
        schema = schemas.convert(mapping(content).get("schema"))
        encoding = {
            str(part): _encoding(schemas, mapping(it))
            for part, it in mapping(mapping(content).get("encoding")).items()
        }
        yield evolve(_body(name, schema, request), encoding=encoding)


def _encoding(schemas: Schemas, node: JsonObject) -> Parameter:
    found = _parameter(schemas, {**node, "schema": {}}, "formdata")
    name = prose(node.get("contentType")).partition(",")[0].strip().lower()
    if "style" in node or "explode" in node:
        return evolve(found, style=found.style or "form")
    return evolve(found, style="json" * is_json(name), media_type="" if "*" in name else name)


def _swagger_bodies(
    schemas: Schemas, node: JsonObject, declared: Sequence[JsonObject]
) -> Iterator[Body]:
    consumes = sequence(node.get("consumes", schemas.references.root.get("consumes")))
    for parameter in (it for it in declared if _in(it) == "body"):
        schema = schemas.convert(parameter.get("schema"))
        for name in consumes or [BYTES if is_file(schema) else JSON]:
            yield _body(name, schema, parameter)
    if form := read_parameters(schemas, declared, "formdata"):
        required = [name for name, it in form.items() if it.required]
        properties = {name: it.schema for name, it in form.items()}
        schema = {"type": ["object"], "properties": properties, "required": required}
        names = [it for it in map(media_type, consumes) if it in (FORM, MULTIPART)]
        has_file = any(map(is_file, properties.values()))
        for name in [MULTIPART] if has_file else names or [FORM]:
            yield Body(name, schema, bool(required), form)


def _body(declared: Json, schema: JsonObject, node: JsonObject) -> Body:
    name, required = prose(declared).partition(";")[0].strip().lower(), node.get("required") is True
    takes_json = name in ("*/*", "application/*") and not is_file(schema)
    if "*" in name and not (takes_json or is_json(name)):
        return Body("text/plain" if name == "text/*" else BYTES, schema, required, range=name)
    if "json-patch" in name and "array" not in types(schema):  # it is the other patches' schema
        return Body(name, _PATCH_STEPS, required)
    return Body(media_type(name), schema, required)


def _awkwardness(body: Body) -> tuple[bool, ...]:
    name, kind = body.media_type, body.kind
    return name != JSON, kind != "json", "json-patch" in name, kind != "form", kind != "multipart"
