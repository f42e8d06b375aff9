import contextlib
import json

import yaml
from hypothesis import strategies as st

from cognix.plugin import ConfigError, Risk, ToolError
from cognix_plugins.hosts.openapi.calls import auth
from cognix_plugins.hosts.openapi.calls.request import Catalog, why_not_callable
from cognix_plugins.hosts.openapi.calls.router import Router
from cognix_plugins.hosts.openapi.classes.rules import classify
from cognix_plugins.hosts.openapi.drafting import draft
from cognix_plugins.hosts.openapi.search.index import Index
from cognix_plugins.hosts.openapi.search.results import describe, opened
from cognix_plugins.hosts.openapi.spec import schema
from cognix_plugins.hosts.openapi.spec.operations import read_spec
from tests.support.fuzzing import fuzz, mutated

NOTE = {
    "type": "object",
    "required": ["title"],
    "properties": {
        "title": {"type": "string", "pattern": "^a{1,9}", "minLength": 1, "description": "A name"},
        "rank": {"type": ["integer", "null"], "minimum": 0, "exclusiveMinimum": True},
        "tags": {"type": "array", "items": {"enum": ["a", "b"]}, "maxItems": 2},
        "parent": {"allOf": [{"$ref": "#/definitions/Note"}], "nullable": True},
        "password": {"oneOf": [{"const": "a"}, {"$ref": "#/definitions/Note/properties/tags"}]},
    },
    "additionalProperties": {"$ref": "#/paths/~1notes~1{id}/parameters/0"},
}
REF = {"schema": {"$ref": "#/definitions/Note"}}
ITEM = {
    "parameters": [{"name": "id", "in": "path", "required": True, "type": "integer"}],
    "put": {
        "operationId": "putNote",
        "summary": "Change a note",
        "tags": ["notes"],
        "parameters": [
            {"name": "q", "in": "query", "style": "pipeDelimited", **REF},
            {"name": "where", "in": "query", "style": "deepObject", **REF},
            {"name": "X-Room", "in": "header", "content": {"application/json": REF}},
            {"name": "theme", "in": "cookie", "explode": False, **REF},
        ],
        "requestBody": {
            "required": True,
            "content": {
                "application/json": REF,
                "multipart/form-data": {"encoding": {"parent": {"contentType": "image/*"}}, **REF},
            },
        },
        "responses": {"201": {"headers": {"Location": {}}, "content": {"*/*": REF}}},
        "x-copilot": {"class": 1, "fields": {"rank": {"class": 2, "unless": [0]}}, "screen": "/a"},
    },
    "post": {
        "consumes": ["application/x-www-form-urlencoded"],
        "parameters": [{"name": "a", "in": "formData", "type": "string"}, {"in": "body", **REF}],
        "responses": {"200": REF},
    },
}
PARTS = {
    "info": {"title": "Notes"},
    "servers": [{"url": "/{base}", "variables": {"base": {"default": "v1"}}}],
    "components": {"securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "X-Key"}}},
    "definitions": {"Note": NOTE},
    "item": ITEM,
}
BODY = {"title": "b", "rank": 0, "tags": ["a", "c", "b"], "parent": {"title": ""}, "other": 1}
CLASSES = {"PUT /notes/{id}": ITEM["put"]["x-copilot"], "GET /health": 0}


def document(parts, path="/notes/{id}"):
    paths = {path: parts.get("item"), "/health": {"get": {"summary": "Is it alive"}}}
    return {**parts, "openapi": "3.0.3", "paths": paths}


def summary(spec):
    """All that the host does with a spec."""
    drafted = classify(spec, draft.render(draft.guess(spec.operations)).encode(), None)
    assert set(drafted.rules) == set(spec.operations)
    assert str(Router(spec.operations).find("GET", "/health").operation) == "GET /health"
    assert "GET /health" in map(str, Index(spec.operations).search("alive", 5))
    marked = classify(spec, b"", None).rules
    catalog = Catalog("http://app", spec, Router(spec.operations), drafted)
    return [
        auth.candidates(spec),
        *map(why_not_callable, spec.operations),
        *(opened(catalog, f"{it} body.parent.tags", marked.get) for it in spec.operations),
        *(describe(it, marked.get(it, drafted.rules[it]), True) for it in spec.operations),
        *(schema.mistakes(BODY, it.body.schema, "body") for it in spec.operations if it.body),
    ]


def read(text):
    return read_spec(text.encode(), "the spec")


@fuzz(120, mutated({"path": "/notes/{id}", **PARTS}, most=6))
def test_a_damaged_part_costs_no_other_operation(example):
    path = example.get("path")
    spec = read(json.dumps(document(example, path if isinstance(path, str) else "/a")))

    assert summary(spec)


CALL = {
    "query": {"q": ["a"], "where": {"title": "a", "parent": {"tags": ["a"]}}},
    "body": BODY | {"parent": {"filename": "a.txt", "base64": "YQ=="}},
    "headers": {
        "X-Room": {"title": "a"},
        "theme": {"rank": 1},
        "Content-Type": "multipart/form-data",
    },
}
SPEC = read(json.dumps(document(PARTS)))
CATALOG = Catalog("http://app", SPEC, Router(SPEC.operations), classify(SPEC, b"", None))


@fuzz(150, mutated(CALL, most=3))
def test_any_arguments_are_refused_in_words_or_can_be_sent(example):
    query, headers = (
        it if isinstance(it := example.get(name), dict) else None for name in ("query", "headers")
    )

    with contextlib.suppress(ToolError):
        request = CATALOG.prepare("PUT", "/notes/1", query, example.get("body"), headers)
        assert request.risk >= (Risk.CONSEQUENTIAL if request.mismatches else Risk.REVERSIBLE)
        assert all(it.isprintable() for it in (request.target, *request.sent_headers.values()))
        assert request.payload or not request.body


@fuzz(15, mutated(PARTS).filter(lambda it: not {"NaN", "Infinity", "ud800"} & words(it)))
def test_yaml_is_read_as_json_is(example):
    as_json = json.dumps(document(example))
    as_yaml = yaml.dump(json.loads(as_json), sort_keys=False, default_style='"')

    assert summary(read(as_yaml)) == summary(read(as_json))


def words(value):
    return {word for word in ("NaN", "Infinity", "ud800") if word in json.dumps(value)}


YAML = yaml.dump(document(PARTS)).encode()
SPLICES = [b"&a ", b"*a ", b"<<: ", b"? ", b"!!binary ", b"!!int ", b"!!bool ", b"!!timestamp "]
SPLICES += [
    b"!!set ",
    b"!x ",
    b"\t",
    b"\n",
    b"[",
    b"{",
    b"'",
    b"\0",
    b"\xff",
    b"\n---\n",
    b"9" * 5000,
]


@fuzz(
    80, st.lists(st.tuples(st.integers(0, YAML.count(b" ")), st.sampled_from(SPLICES)), max_size=2)
)
def test_damaged_yaml_is_read_or_refused_by_name(example):
    parts = YAML.split(b" ")
    for at, splice in example:
        parts[at] = splice + parts[at]

    try:
        spec = read_spec(b" ".join(parts), "the spec")
    except ConfigError as error:
        refusal = str(error)
    else:
        refusal = "the spec is sound"
        assert draft.render(draft.guess(spec.operations)).encode()
    assert refusal.startswith("the spec ")
