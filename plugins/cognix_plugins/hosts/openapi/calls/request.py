"""A call that has been routed, classified and checked. Nothing else is ever sent."""

import contextlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import quote, urlencode, urljoin

from attrs import frozen

from cognix.plugin import (
    REDACTED,
    Json,
    JsonObject,
    Refused,
    Risk,
    Screen,
    ToolError,
    holds_placeholder,
)

from ..classes.rules import Classes, fold
from ..spec import schema
from ..spec.operations import FORM, JSON, Body, Operation, Parameter, Spec
from .router import Route, Router

MAX_DEPTH = 32

_OVERRIDE = re.compile(
    r"[\W_]+method(?:\[.*)?|x[\W_]?http[\W_]?method|.*method[\W_]?override", re.IGNORECASE
)
_PLAIN = re.compile(r"true|false|null|-?[0-9]{1,20}(?:\.[0-9]{1,20})?(?:e[-+][0-9]+)?")
_UNDESCRIBED = Body(JSON, {}, required=False)


@frozen(kw_only=True)
class Request:
    operation: Operation
    risk: Risk
    path: str
    query: JsonObject
    body: Json
    mismatches: Sequence[str] = ()
    """How a change differs from its schema. With any, its class is at least 2."""

    @property
    def method(self) -> str:
        return self.operation.method

    @property
    def target(self) -> str:
        pairs = list(_pairs(self.query, self.operation.query))
        return f"{self.path}?{urlencode(pairs, quote_via=quote)}" if pairs else self.path

    @property
    def payload(self) -> tuple[str, bytes] | None:
        """The body's media type and bytes."""
        if self.body is None:
            return None
        media_type = (self.operation.body or _UNDESCRIBED).media_type
        if media_type == FORM:
            return media_type, urlencode(list(_pairs(self.body, {}))).encode()
        text = json.dumps(self.body) if media_type.endswith("json") else self.body
        return media_type, text.encode()

    def __str__(self) -> str:
        return f"{self.method} {self.target}"


@frozen
class Catalog:
    """What an app offers, and how much of that the owner allows."""

    url: str
    spec: Spec
    router: Router
    classes: Classes

    def prepare(
        self, method: str, path: str, query: JsonObject | None = None, body: Json = None
    ) -> Request:
        """Raises `Refused` for a call that may never run, and `ToolError` for a mistake."""
        route = self.router.find(method, path)
        query = {name: value for name, value in (query or {}).items() if value is not None}
        body = _unquoted(body, route.operation)
        _check_plain([query, body], MAX_DEPTH + 1)
        self._refuse_reserved(route.operation, query, body)
        risk = max(self._risk(it, query, body) for it in (route.operation, *route.rivals))
        if body == {} and not route.operation.body and method in ("GET", "DELETE"):
            body = None
        if found := [*_parameter_mistakes(route, query), *_body_mistakes(route.operation, body)]:
            raise ToolError(f"{route.operation} was not called. {'; '.join(found)}.")
        return Request(
            operation=route.operation, risk=risk, path=route.path, query=query, body=body
        )

    def offer(
        self, method: str, path: str, query: JsonObject | None = None, body: Json = None
    ) -> Request | None:
        """The request, if a brain would be allowed to ask for it."""
        try:
            return self.prepare(method, path, query, body)
        except ToolError:
            return None

    def operation(self, method: str, path: str) -> Operation | None:
        try:
            return self.router.find(method, path).operation
        except Refused:
            return None

    def holds_text(self, request: Request) -> bool:
        """Whether a request carries anything but numbers, booleans and the spec's own words."""
        operation = request.operation
        in_path = self.router.find(request.method, request.path).values
        places = (in_path, operation.path_parameters), (request.query, operation.query)
        return _holds_text(request.body, (operation.body or _UNDESCRIBED).schema) or any(
            _holds_text(value, declared[name].schema if name in declared else {})
            for values, declared in places
            for name, value in values.items()
        )

    def _risk(self, operation: Operation, query: JsonObject, body: Json) -> Risk:
        if (rule := self.classes.rules.get(operation)) is None:
            raise Refused(
                f"{operation} has no class, so it is refused. "
                "The owner can give it one in the classes file."
            )
        risk, field = rule.weigh(query, body)
        if risk is Risk.NEVER:
            call = f"{operation} with `{field}`" if field else operation
            screen = Screen("app", self.spec.title or "App", urljoin(self.url, rule.screen or "/"))
            raise Refused(f"{call} is class 3: only the owner can do it, in the app.", screen)
        return risk

    def _refuse_reserved(self, operation: Operation, query: JsonObject, body: Json) -> None:
        for name in (*query, *(body if isinstance(body, dict) else ())):
            if _OVERRIDE.fullmatch(name.strip()):
                raise Refused(f"`{name}` could make {operation} another operation.")
        keys = {fold(str(it.get("name"))) for it in self.spec.security if it.get("in") == "query"}
        for name in query:
            if fold(name) in keys:
                raise Refused(f"`{name}` says who is calling, and only Cognix sets that.")


def why_not_callable(operation: Operation) -> str | None:
    """A sentence on why no call of this operation can be sent, whatever its class."""
    body = operation.body
    if body and body.required and not re.search(rf"json$|^text/|^{FORM}$", body.media_type):
        return f"Its body is {body.media_type}, which Cognix cannot send."
    return None


def _holds_text(value: Json, expected: JsonObject) -> bool:
    if isinstance(value, dict):
        known = schema.fields(expected)
        return any(name not in known or _holds_text(it, known[name]) for name, it in value.items())
    shapes = [*schema.parts(expected), *schema.parts(schema.items(expected))]
    if isinstance(value, list):
        return any(_holds_text(item, schema.items(expected)) for item in value)
    is_listed = any(value in shape.get("enum", ()) for shape in shapes)
    return not (is_listed or _PLAIN.fullmatch(_text(value)))


def _unquoted(body: Json, operation: Operation) -> Json:
    """Models often pass an object as JSON text. It is classified and sent as the object."""
    expected = operation.body or _UNDESCRIBED
    takes_text = expected.media_type.startswith("text/") or "string" in schema.types(
        expected.schema
    )
    if isinstance(body, str) and body.lstrip().startswith(("{", "[")) and not takes_text:
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(body)
    return body


def _check_plain(value: Json, depth: int) -> None:
    if depth < 0:
        raise ToolError(f"The arguments are nested more than {MAX_DEPTH} deep.")
    if isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            _check_plain(item, depth - 1)
    elif isinstance(value, str) and holds_placeholder(value):
        raise ToolError(f"{REDACTED} stands for a hidden value. Sending it would overwrite that.")
    else:
        try:
            json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
        except ValueError:
            raise ToolError("The arguments hold NaN, infinity or broken Unicode.") from None


def _parameter_mistakes(route: Route, query: JsonObject) -> Iterator[str]:
    operation = route.operation
    for name, text in route.values.items():
        if it := operation.path_parameters.get(name):
            yield from schema.mistakes(_typed(text, it.schema), it.schema, f"path.{name}")
    for name, value in query.items():
        if not (it := operation.query.get(name)):
            known = ", ".join(operation.query) or "none"
            yield f"query: {name!r} is not a parameter; this operation takes {known}"
        elif not _is_flat(value):
            yield f"query.{name}: give a plain value, or a list of them"
        else:
            yield from schema.mistakes(_typed(value, it.schema), it.schema, f"query.{name}")
    for name, it in operation.query.items():
        if it.required and name not in query:
            yield f"query: {name!r} is required"


def _body_mistakes(operation: Operation, body: Json) -> list[str]:
    expected = operation.body or _UNDESCRIBED
    if body is None:
        sketch = json.dumps(schema.outline(expected.schema)) if expected.required else None
        return [f"body: it is required, as {sketch}"] if sketch else []
    if not operation.body and operation.method in ("GET", "DELETE"):
        return ["body: this operation takes none"]
    if expected.media_type == FORM:
        if not (isinstance(body, dict) and all(map(_is_flat, body.values()))):
            return ["body: give an object of plain values"]
    elif expected.media_type.startswith("text/"):
        if not isinstance(body, str):
            return ["body: give a string"]
    elif not expected.media_type.endswith("json"):
        return [f"body: Cognix cannot send {expected.media_type}, so the owner must do this"]
    return schema.mistakes(body, expected.schema, "body")


def _is_flat(value: Json) -> bool:
    values = value if isinstance(value, list) else [value]
    return all(isinstance(it, str | int | float) for it in values)


def _typed(value: Json, expected: JsonObject) -> Json:
    """A value as the app will read it from a URL, where `5` and `"5"` are the same."""
    types = schema.types(expected)
    if "array" in types and (isinstance(value, list) or "string" not in types):
        values = value if isinstance(value, list) else [value]
        return [_typed(item, schema.items(expected)) for item in values]
    if isinstance(value, list) or not types:
        return value
    text = _text(value)
    if "boolean" in types and text in ("true", "false"):
        return text == "true"
    if {"integer", "number"} & {*types} and re.fullmatch(r"-?[0-9]{1,30}(\.[0-9]+)?", text):
        return (
            text if "." in text and "number" not in types else (float if "." in text else int)(text)
        )
    return text


def _pairs(values: JsonObject, declared: Mapping[str, Parameter]) -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        texts = [_text(item) for item in (value if isinstance(value, list) else [value])]
        separator = declared[name].separator if name in declared else None
        for text in [separator.join(texts)] if separator else texts:
            yield name, text


def _text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value)
