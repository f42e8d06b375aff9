"""The operations of a Swagger 2.0 or OpenAPI 3 file, in one form."""

import re
from collections.abc import Iterator, Mapping, Sequence

from attrs import field, frozen

from cognix.plugin import ConfigError, Json, JsonObject, split_words

from .document import mapping, parse, prose, resolve, sequence
from .schema import Schemas

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
FORM = "application/x-www-form-urlencoded"
JSON = "application/json"
PLACEHOLDER = re.compile(r"\{([^{}/]*)\}")

_USABLE_PATH = re.compile(r"/|(?:/(?!\.\.?(?:/|$))[^/?#\\\x00-\x1f\x7f\ud800-\udfff]+)+/?(?<!\s)")
_SEPARATORS = {"ssv": " ", "spaceDelimited": " ", "pipes": "|", "pipeDelimited": "|", "tsv": "\t"}


@frozen(eq=False)
class Parameter:
    schema: JsonObject = field(repr=False)
    required: bool
    description: str
    separator: str | None
    """What joins the items of a list; None repeats the name for each."""
    default: Json = None


@frozen(eq=False)
class Body:
    media_type: str
    schema: JsonObject = field(repr=False)
    required: bool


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


def read_spec(data: bytes, source: str) -> Spec:
    document = parse(data, source)
    schemas = Schemas(document)
    operations, skipped = [], []
    for path, entry in mapping(document.get("paths")).items():
        if str(path).startswith("x-"):
            continue
        item = resolve(document, entry)
        if entry and not item:
            skipped.append(f"{path} is skipped: its $ref leads nowhere inside the spec.")
        for method in (method for method in METHODS if method.lower() in item):
            if not _USABLE_PATH.fullmatch(str(path)):
                skipped.append(f"{method} {path} is skipped: that is not a plain path.")
                continue
            try:
                operations.append(_operation(document, schemas, method, path, item))
            except RecursionError:
                skipped.append(f"{method} {path} is skipped: its schema is nested too deeply.")
    if not operations:
        raise ConfigError(" ".join([f"{source} has no operations under `paths`.", *skipped[:3]]))
    schemes = document.get("securityDefinitions") or mapping(document.get("components")).get(
        "securitySchemes"
    )
    info, servers = mapping(document.get("info")), _servers(document)
    version = info.get("version")
    return Spec(
        title=prose(info.get("title")),
        server=servers[0] if servers else "",
        servers=servers,
        version=str(version) if isinstance(version, int | float) else prose(version),
        description=prose(info.get("description")),
        docs_url=prose(mapping(document.get("externalDocs")).get("url")),
        operations=operations,
        security=[resolve(document, scheme) for scheme in mapping(schemes).values()],
        skipped=skipped,
    )


def identify(method: str, path: str) -> str:
    """The same for two spellings that differ only in their placeholders' names."""
    return f"{method.upper()} {PLACEHOLDER.sub('{}', path)}"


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


def _operation(
    document: JsonObject, schemas: Schemas, method: str, path: str, item: JsonObject
) -> Operation:
    node = mapping(item[method.lower()])
    declared = [
        resolve(document, parameter)
        for parameter in (*sequence(item.get("parameters")), *sequence(node.get("parameters")))
    ]

    def parameters(place: str) -> dict[str, Parameter]:
        return {
            str(it.get("name")): _parameter(schemas, it) for it in declared if _place(it) == place
        }

    responses = {str(status): it for status, it in mapping(node.get("responses")).items()}
    success = resolve(document, responses.get("200"))
    made = resolve(document, responses.get("201") or success or responses.get("2XX"))
    bodies = _bodies(document, schemas, node, declared, parameters("formdata"))
    ways = node.get("security", document.get("security"))
    return Operation(
        method=method,
        path=path,
        name=prose(node.get("operationId")),
        summary=prose(node.get("summary")),
        description=prose(node.get("description")),
        tags=[prose(tag) for tag in sequence(node.get("tags"))],
        deprecated=node.get("deprecated") is True,
        path_parameters=parameters("path"),
        query=parameters("query"),
        body=min(bodies, key=_awkwardness, default=None),
        reply=_reply(schemas, success),
        created=_reply(schemas, made),
        gives_location=any(
            str(name).lower() == "location" for name in mapping(made.get("headers"))
        ),
        successes=[
            _success(schemas, status, resolve(document, response), node)
            for status, response in responses.items()
            if status.startswith("2")
        ],
        mark=node.get("x-copilot"),
        needs_sign_in=bool(ways) and all(ways) if isinstance(ways, list) else None,
    )


def _success(schemas: Schemas, status: str, response: JsonObject, node: JsonObject) -> Success:
    declared = mapping(response.get("content")) or sequence(node.get("produces"))
    return Success(status, [_media_type(it) for it in declared], _reply(schemas, response))


def _reply(schemas: Schemas, response: JsonObject) -> JsonObject:
    content = mapping(next(iter(mapping(response.get("content")).values()), response))
    return schemas.convert(content.get("schema"))


def _place(parameter: JsonObject) -> str:
    return "".join(split_words(prose(parameter.get("in"))))


def _parameter(schemas: Schemas, node: JsonObject) -> Parameter:
    style = str(node.get("collectionFormat") or node.get("style"))
    repeats = style == "multi" or node.get("explode", "schema" in node and style not in _SEPARATORS)
    return Parameter(
        schema=schemas.convert(node.get("schema", node)),
        required=node.get("required") is True,
        description=prose(node.get("description")),
        separator=None if repeats else _SEPARATORS.get(style, ","),
        default=mapping(node.get("schema", node)).get("default"),
    )


def _bodies(
    document: JsonObject,
    schemas: Schemas,
    node: JsonObject,
    declared: Sequence[JsonObject],
    form: Mapping[str, Parameter],
) -> Iterator[Body]:
    request = resolve(document, node.get("requestBody"))
    for media_type, content in mapping(request.get("content")).items():
        schema = schemas.convert(mapping(content).get("schema"))
        yield Body(_media_type(media_type), schema, request.get("required") is True)

    consumes = [_media_type(it) for it in sequence(node.get("consumes", document.get("consumes")))]
    for parameter in (it for it in declared if _place(it) == "body"):
        schema = schemas.convert(parameter.get("schema"))
        for media_type in consumes or [JSON]:
            yield Body(media_type, schema, parameter.get("required") is True)
    if form:
        required = [name for name, it in form.items() if it.required]
        properties = {name: it.schema for name, it in form.items()}
        schema = {"type": ["object"], "properties": properties, "required": required}
        multipart = "multipart/form-data" in consumes and FORM not in consumes
        yield Body("multipart/form-data" if multipart else FORM, schema, bool(required))


def _media_type(declared: Json) -> str:
    name = prose(declared).partition(";")[0].strip().lower()
    return JSON if "*" in name else name


def _awkwardness(body: Body) -> tuple[bool, ...]:
    kind = body.media_type
    return kind != JSON, "json-patch" in kind, not kind.endswith("json"), kind != FORM
