"""The operations of a Swagger 2.0 or OpenAPI 3 file, in one form."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from attrs import field, frozen

from cognix.plugin import ConfigError, Json, JsonObject, visible

from .document import mapping, parse, prose, sequence
from .inputs import FORM as FORM
from .inputs import JSON as JSON
from .inputs import Body as Body
from .inputs import Parameter as Parameter
from .inputs import media_type, read_bodies, read_parameters
from .references import References
from .schema import Schemas

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
PLACEHOLDER = re.compile(r"\{([^{}/]*)\}")

_USABLE_PATH = re.compile(r"/|(?:/(?!\.\.?(?:/|$))[^/?#\\\x00-\x1f\x7f\ud800-\udfff]+)+/?(?<!\s)")
_RESOURCE_NAME = re.compile(r"\{[\w.]+=([^{}]*/[^{}]*)\}")
"""As in `/v1/{name=shelves/*}`, which is the path `/v1/shelves/*`."""
_ROUTE_VALUE = re.compile(r"(?<=/)(?::([a-zA-Z_]\w*)|<(?:\w+:)?(\w+)>)(?=/|$)")
"""As in `/tasks/:id` or `/tasks/<int:id>`, where a spec keeps its router's spelling."""
_MOST_BROKEN = 20


@frozen(eq=False)
class Success:
    """A reply that the spec gives for a call that went well."""

    status: str
    media_types: Sequence[str]
    schema: JsonObject = field(repr=False)


@frozen(kw_only=True, eq=False)
class Operation:
    """A method on a path. Its `operationId` is only more words: real specs repeat them."""

    method: str
    path: str
    name: str
    summary: str
    description: str
    tags: Sequence[str]
    deprecated: bool
    path_parameters: Mapping[str, Parameter]
    query: Mapping[str, Parameter]
    body: Body | None
    reply: JsonObject = field(repr=False)
    created: JsonObject = field(repr=False)
    """The schema of the reply when it has made something."""
    gives_location: bool
    successes: Sequence[Success]
    mark: Json
    """Its `x-copilot`, unchecked."""
    needs_sign_in: bool | None = None
    """None if the spec does not say."""
    headers: Mapping[str, Parameter] = field(factory=dict)
    cookies: Mapping[str, Parameter] = field(factory=dict)
    bodies: Sequence[Body] = ()
    """Each media type that it takes. `body` is the first."""

    def __str__(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def identity(self) -> str:
        return identify(self.method, self.path)

    @property
    def says_201(self) -> bool:
        return any(it.status == "201" for it in self.successes)


@frozen(kw_only=True, eq=False)
class Spec:
    title: str
    server: str
    """The first address that the spec gives for the API. It may be only a path."""
    operations: Sequence[Operation]
    security: Sequence[JsonObject]
    skipped: Sequence[str]
    """What could not be read, and why. The rest works without it."""
    servers: Sequence[str] = ()
    """Every address that it gives, with each variable at its default."""
    version: str = ""
    description: str = ""
    docs_url: str = ""
    stamps: Mapping[Path, object] = field(factory=dict)
    """Each local file that it was read from or lacked, and how that stood at the time."""
    tags: Mapping[str, str] = field(factory=dict)
    """Each tag's description, as it was written."""
    introduction: str = ""
    """`description` as it was written, with its lines."""


def read_spec(data: bytes, source: str) -> Spec:
    """A spec in one file. `loading.load_spec` also follows references to others."""
    return require_operations(read_operations(References(parse(data, source))), source)


def require_operations(spec: Spec, source: str) -> Spec:
    if not spec.operations:
        said = [f"{source} has no operations under `paths`.", *spec.skipped[:3]]
        raise ConfigError(" ".join(said))
    return spec


def read_operations(references: References) -> Spec:
    document, schemas, resolve = references.root, Schemas(references), references.resolve
    operations, skipped = [], []
    for key, entry in resolve(document.get("paths")).items():
        if str(key).startswith("x-"):
            continue
        path, item = _braced(_RESOURCE_NAME.sub(r"\1", str(key))), resolve(entry)
        if entry and not item:
            skipped.append(f"{path} is skipped: its $ref leads nowhere.")
        for method in (method for method in METHODS if method.lower() in item):
            if not _USABLE_PATH.fullmatch(path):
                skipped.append(f"{method} {path} is skipped: that is not a plain path.")
                continue
            if mapping(node := item[method.lower()]).get("$ref") and not resolve(node):
                skipped.append(f"{method} {path} is skipped: its $ref leads nowhere.")
                continue
            try:
                operations.append(_operation(schemas, method, path, item))
            except RecursionError:
                skipped.append(f"{method} {path} is skipped: its schema is nested too deeply.")
    components = resolve(document.get("components"))
    schemes = resolve(document.get("securityDefinitions") or components.get("securitySchemes"))
    security = [resolve(scheme) for scheme in schemes.values()]
    skipped += [
        f"The $ref to {visible(reference[:300])} is not followed: {reason}."
        for reference, reason in list(references.broken.items())[:_MOST_BROKEN]
    ]
    info, servers = mapping(document.get("info")), _servers(document)
    version = info.get("version")
    tags = sequence(document.get("tags"))
    return Spec(
        title=prose(info.get("title")),
        server=servers[0] if servers else "",
        servers=servers,
        version=str(version) if isinstance(version, int | float) else prose(version),
        description=prose(info.get("description")),
        docs_url=prose(mapping(document.get("externalDocs")).get("url")),
        tags={prose(it.get("name")): _written(it) for it in map(mapping, tags)},
        introduction=_written(info),
        operations=operations,
        security=security,
        skipped=skipped,
    )


def _written(node: JsonObject) -> str:
    return text if isinstance(text := node.get("description"), str) else ""


def identify(method: str, path: str) -> str:
    """The same for two spellings that differ only in their placeholders' names."""
    return f"{method.upper()} {PLACEHOLDER.sub('{}', _braced(path))}"


def _braced(path: str) -> str:
    return _ROUTE_VALUE.sub(r"{\1\2}", path)


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def _servers(document: JsonObject) -> list[str]:
    found = [_server(mapping(it)) for it in sequence(document.get("servers"))]
    return found or list(filter(None, [prose(document.get("basePath"))]))


def _server(server: JsonObject) -> str:
    variables = mapping(server.get("variables"))
    return PLACEHOLDER.sub(
        lambda match: str(mapping(variables.get(match[1])).get("default", "")),
        prose(server.get("url")),
    )


def _operation(schemas: Schemas, method: str, path: str, item: JsonObject) -> Operation:
    resolve = schemas.resolve
    node = resolve(item[method.lower()])
    declared = [
        resolve(parameter)
        for parameter in (*sequence(item.get("parameters")), *sequence(node.get("parameters")))
    ]
    responses = {str(status): it for status, it in mapping(node.get("responses")).items()}
    success = resolve(responses.get("200"))
    made = resolve(responses.get("201") or success or responses.get("2XX"))
    bodies = read_bodies(schemas, node, declared)
    headers = read_parameters(schemas, declared, "header")
    ways = node.get("security", schemas.references.root.get("security"))
    return Operation(
        method=method,
        path=path,
        name=prose(node.get("operationId")),
        summary=prose(node.get("summary")),
        description=prose(node.get("description")),
        tags=[prose(tag) for tag in sequence(node.get("tags"))],
        deprecated=node.get("deprecated") is True,
        path_parameters=read_parameters(schemas, declared, "path"),
        query=read_parameters(schemas, declared, "query"),
        headers={name: it for name, it in headers.items() if name.lower() != "content-type"},
        cookies=read_parameters(schemas, declared, "cookie"),
        body=bodies[0] if bodies else None,
        bodies=bodies,
        reply=_reply(schemas, success),
        created=_reply(schemas, made),
        gives_location=any(
            str(name).lower() == "location" for name in mapping(made.get("headers"))
        ),
        successes=[
            _success(schemas, status, resolve(response), node)
            for status, response in responses.items()
            if status.startswith("2")
        ],
        mark=node.get("x-copilot"),
        needs_sign_in=bool(ways) and all(ways) if isinstance(ways, list) else None,
    )


def _success(schemas: Schemas, status: str, response: JsonObject, node: JsonObject) -> Success:
    declared = mapping(response.get("content")) or sequence(node.get("produces"))
    return Success(status, [media_type(it) for it in declared], _reply(schemas, response))


def _reply(schemas: Schemas, response: JsonObject) -> JsonObject:
    content = mapping(next(iter(mapping(response.get("content")).values()), response))
    return schemas.convert(content.get("schema"))
