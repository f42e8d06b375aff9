"""A call that has been routed, classified and checked. Nothing else is ever sent."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import quote, urlencode, urljoin

from attrs import Factory, evolve, field, frozen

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
from ..spec.inputs import Body, Parameter
from ..spec.operations import Operation, Spec
from . import bodies, paths, styles
from . import headers as header_rules
from .auth import is_impersonation
from .bodies import Files
from .router import Router

MAX_DEPTH = 32

_OVERRIDE = re.compile(
    r"(?:[\W_]+method|x[\W_]?http[\W_]?method|.*method[\W_]?override)(?:\[.*)?", re.I | re.DOTALL
)
_PLAIN = re.compile(r"true|false|null|-?[0-9]{1,20}(?:\.[0-9]{1,20})?(?:e[-+][0-9]+)?")
_BRACKETED = re.compile(r"([^\[\]]+)((?:\[[^\[\]]+])+)")
_MOST_NAMED = 30


@frozen(kw_only=True)
class Request:
    operation: Operation
    risk: Risk
    path: str
    """With `%2F` for a slash in a value. `prepare` takes it back unchanged."""
    query: JsonObject
    body: Json
    mismatches: Sequence[str] = ()
    """How a change differs from its schema. With any, its class is at least 2."""
    headers: JsonObject = field(factory=dict)
    """Its declared headers and cookies, and `Content-Type` if the call chose one."""
    files: Files = field(factory=dict, repr=False)
    unless: Mapping[str, str] = field(factory=dict)
    """Headers that make a read conditional, so that its reply may be a 304. No brain sets them."""

    @property
    def method(self) -> str:
        return self.operation.method

    @property
    def values(self) -> dict[str, str]:
        """What the path gives for each placeholder, decoded."""
        return {slot.name: value for slot, value in paths.values(self.operation, self.path)}

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The query as the app will read it."""
        return list(styles.pairs(self.query, self.operation.query))

    @property
    def target(self) -> str:
        """The path and query as they are sent."""
        path, pairs = paths.on_the_wire(self.operation, self.path), self.pairs
        return f"{path}?{urlencode(pairs, quote_via=quote)}" if pairs else path

    @property
    def sent_headers(self) -> dict[str, str]:
        return header_rules.on_the_wire(self.headers, self.operation) | dict(self.unless)

    @property
    def media(self) -> Body:
        """Which of the operation's bodies it is."""
        named = self.headers.get(header_rules.CONTENT_TYPE)
        return bodies.choose(self.operation, self.body, self.files, named)

    @property
    def payload(self) -> tuple[str, bytes] | None:
        """The body's media type and bytes."""
        return bodies.payload(self.media, self.body, self.files)

    def __str__(self) -> str:
        return f"{self.method} {self.target}"


@frozen
class Catalog:
    """What an app offers, and how much of that the owner allows."""

    url: str
    spec: Spec
    router: Router
    classes: Classes
    strict: bool = Factory(lambda self: not self.url, takes_self=True)
    """Whether to refuse any mismatch with a schema, any header, and a slash in a path's value.

    That is the default for a catalog with no address, whose host does its own sending.
    """

    def prepare(
        self,
        method: str,
        path: str,
        query: JsonObject | None = None,
        body: Json = None,
        headers: JsonObject | None = None,
        files: Files | None = None,
    ) -> Request:
        """Raises `Refused` for a call that may never run, and `ToolError` for a mistake."""
        route = (self.router.find if self.strict else self.router.find_as_meant)(method, path)
        operation = route.operation
        if self.strict and (headers or any("/" in it for it in route.values.values())):
            raise Refused(f"{operation} takes no headers, and no slash in a value of its path.")
        _check_plain([query, body, headers], MAX_DEPTH + 1)
        headers = _read(headers, header_rules.settable(operation))
        request = Request(
            operation=operation,
            risk=Risk.NEVER,
            path=route.path,
            query=_read(query, operation.query),
            body=None
            if body == {} and not operation.body and method in ("GET", "DELETE")
            else body,
            headers=header_rules.checked(headers, operation, self.spec),
            files=files or {},
        )
        request = evolve(request, body=bodies.unquoted(request.body, request.media))
        _check_plain([request.query, request.body, request.headers], MAX_DEPTH + 1)
        risk = max(self._risk(it, request) for it in (operation, *route.rivals))
        self._refuse_reserved(request)
        if found := list(_mistakes(request)):
            raise _not_called(operation, found)
        if found := list(_mismatches(request)):
            if self.strict or risk is Risk.READ:
                raise _not_called(operation, found)
            risk = max(risk, Risk.CONSEQUENTIAL)
        return evolve(request, risk=risk, mismatches=tuple(found))

    def offer(
        self,
        method: str,
        path: str,
        query: JsonObject | None = None,
        body: Json = None,
        headers: JsonObject | None = None,
    ) -> Request | None:
        """The request, if a brain would be allowed to ask for it. It may have mismatches."""
        try:
            return self.prepare(method, path, query, body, headers)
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
        places = [
            ({name: it for name, it in request.values.items() if it}, operation.path_parameters),
            (request.query, operation.query),
            (request.headers, header_rules.settable(operation)),
        ]
        return (
            bool(request.files)
            or _holds_text(request.body, request.media.schema)
            or any(
                _holds_text(value, declared.get(name, styles.PLAIN).schema)
                for values, declared in places
                for name, value in values.items()
            )
        )

    def _risk(self, operation: Operation, request: Request) -> Risk:
        if (rule := self.classes.rules.get(operation)) is None:
            raise Refused(
                f"{operation} has no class, so it is refused. "
                "The owner can give it one in the classes file."
            )
        is_opaque = bodies.is_opaque(request.media, request.body, request.files)
        bare = {re.sub(r"^[xX][-_]", "", name): it for name, it in request.headers.items()}
        risk, cause = max(
            rule.weigh(request.query, "" if is_opaque else request.body),
            rule.weigh(request.headers | bare, dict.fromkeys(request.files, "file")),
            key=lambda it: it[0],
        )
        if risk is Risk.NEVER:
            call = f"{operation} with `{cause}`" if cause else operation
            page = re.findall(r"[^\W\d][\w-]*", (rule.screen or "").partition("?")[0])
            title = re.sub("[-_]", " ", page[-1]).capitalize() if page else self.spec.title
            screen = Screen("app", title or "App", urljoin(self.url, rule.screen or "/"))
            raise Refused(f"{call} is closed: only the owner can do it, in the app.", screen)
        return risk

    def _refuse_reserved(self, request: Request) -> None:
        """By the names on the wire, where an object's own keys can become parameters."""
        operation = request.operation
        in_query = [*request.query, *(name for name, _ in request.pairs)]
        in_cookies = [name for name, _ in header_rules.cookies(request.headers, operation)]
        in_body = bodies.names(request.media, request.body, request.files)
        for name in (*in_query, *in_body):
            if _OVERRIDE.fullmatch(name.strip()):
                raise Refused(f"`{name}` could make {operation} another operation.")
        places = ("query", "cookie")
        keys = {fold(str(it.get("name"))) for it in self.spec.security if it.get("in") in places}
        is_form = request.media.kind in ("form", "multipart")  # which many apps merge with a query
        known = schema.fields(request.media.schema)
        extra = [name for name in in_body if is_form and name not in known]
        for name in (*in_query, *in_cookies, *extra):
            stem = name.partition("[")[0]
            is_session = name in in_cookies and header_rules.is_withheld(name)
            if fold(stem) in keys or is_impersonation(stem) or is_session:
                raise Refused(f"`{name}` says who is calling, and only Cognix sets that.")


def why_not_callable(operation: Operation) -> str | None:
    """A sentence on why no call of this operation can be sent, whatever its class."""
    body = operation.body
    if body and body.required and not any(map(bodies.can_send, operation.bodies or [body])):
        return f"Its body is {body.media_type or 'of no media type'}, which Cognix cannot send."
    for name, it in {**operation.cookies, **operation.headers}.items():
        if it.required and header_rules.is_withheld(name) and not header_rules.is_supplied(name):
            return f"It needs the header {name}, which says who is calling or how."
    for name, it in operation.query.items():
        if it.required and (_OVERRIDE.fullmatch(name) or is_impersonation(name)):
            return f"It needs the parameter {name}, which says who is calling or how."
    if ";" in operation.path:
        return "Its path holds a semicolon, which servers read in different ways."
    return None


def _not_called(operation: Operation, found: Sequence[str]) -> ToolError:
    said = f"{operation} was not called. {'; '.join(found)}."
    place = re.match(r"(?:body|query|headers)(?:\.[^\s:]+)?", found[0])
    hint = f' api_search "{operation} {place[0]}" opens that part.' if place else ""
    return ToolError(said + hint)


def _read(given: JsonObject | None, declared: Mapping[str, Parameter]) -> JsonObject:
    """Parameters less their nulls, with JSON text and names like `where[room]` as objects."""
    found: JsonObject = {}
    for name, value in (given or {}).items():
        if value is None:
            continue
        it = declared.get(name)
        if it and (it.style == "json" or "object" in schema.types(it.schema)):
            value = bodies.from_json_text(value)
        match = None if it else _BRACKETED.fullmatch(name)
        if match and declared.get(match[1], styles.PLAIN).style == "deepObject":
            name = match[1]
            for key in reversed(match[2][1:-1].split("][", MAX_DEPTH)):
                value = {key: value}
        found[name] = _merged(found.get(name), value)
    return found


def _merged(old: Json, new: Json) -> Json:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {name: _merged(old.get(name), it) for name, it in new.items()}
    return new


def _holds_text(value: Json, expected: JsonObject) -> bool:
    if isinstance(value, dict):
        known = schema.fields(expected)
        return any(name not in known or _holds_text(it, known[name]) for name, it in value.items())
    shapes = [*schema.parts(expected), *schema.parts(schema.items(expected))]
    if isinstance(value, list):
        return any(_holds_text(item, schema.items(expected)) for item in value)
    is_listed = any(value in shape.get("enum", ()) for shape in shapes)
    return not (is_listed or _PLAIN.fullmatch(styles.text(value)))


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


def _places(request: Request) -> list[tuple[str, JsonObject, Mapping[str, Parameter]]]:
    operation = request.operation
    given = {k: v for k, v in request.headers.items() if k != header_rules.CONTENT_TYPE}
    declared = {**operation.cookies, **operation.headers}
    needed = {name: it for name, it in declared.items() if not header_rules.is_supplied(name)}
    return [("query", request.query, operation.query), ("headers", given, needed)]


def _mistakes(request: Request) -> Iterator[str]:
    """What no card can excuse: it cannot be written, or could reach what the spec does not list."""
    operation = request.operation
    for slot, value in paths.values(operation, request.path):
        shape = slot.parameter.schema
        yield from schema.mistakes(paths.parsed(slot, value), shape, f"path.{slot.name}")
    for place, given, declared in _places(request):
        for name, value in given.items():
            if not (it := declared.get(name)):
                known = schema.nearest(name, declared, _MOST_NAMED) or "none"
                yield f"{place}: {name!r} is not a parameter; this operation takes {known}"
            elif not styles.fits(value, it):
                yield f"{place}.{name}: give a plain value, or a list of them"
            elif isinstance(value, dict) and not (it.separator or it.style):
                for key in (value.keys() & declared.keys()) - {name}:
                    yield f"{place}.{name}: {key!r} is a parameter of its own"
    if request.body is not None and not operation.body and request.method in ("GET", "DELETE"):
        yield "body: this operation takes none"
    try:
        _ = request.payload
    except ToolError as error:
        yield str(error).removesuffix(".")


def _mismatches(request: Request) -> Iterator[str]:
    for place, given, declared in _places(request):
        for name, it in declared.items():
            if name in given:
                value = given[name] if it.style == "json" else styles.typed(given[name], it.schema)
                yield from schema.mistakes(value, it.schema, f"{place}.{name}")
            elif it.required:
                yield f"{place}: {name!r} is required"
    yield from bodies.mismatches(request.media, request.body, request.files)
