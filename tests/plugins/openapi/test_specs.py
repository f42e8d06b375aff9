import json
import subprocess
import sys

import pytest
import yaml

from cognix.plugin import ConfigError, HostConfig, Risk, ToolError
from cognix_plugins.hosts.openapi.spec.operations import read_spec
from tests.plugins.openapi.harness import Harness, as_bytes, spec_of, taking
from tests.support.notes_app import SPEC, Answer, NotesApp

SWAGGER = """
swagger: 2.0
basePath: /api
parameters:
  tags: {name: tags, in: query, type: array, items: {type: string}}
paths:
  /pets:
    parameters: null
    get:
      x-copilot: 0
      operationId: same
      parameters:
        - $ref: "#/parameters/tags"
        - {name: ids, in: Query, type: array, items: {type: integer}, collectionFormat: multi}
        - {name: on, in: query, type: string, enum: [yes, no, 2024-01-01, 12:30]}
      responses: {200: {description: Pets}}
    post:
      x-copilot: 2
      operationId: same
      parameters: [{name: pet, in: body, required: true, schema: {$ref: "#/definitions/Pet"}}]
    put:
      x-copilot: 2
      parameters: [{name: name, in: formData, type: string, required: true}]
    patch:
      x-copilot: 2
      consumes: [multipart/form-data]
      parameters: [{name: photo, in: formData, type: file}]
definitions:
  Pet:
    required: [name]
    properties:
      name: {type: string, required: true}
      age: {type: integer, minimum: 0, exclusiveMinimum: true, x-nullable: true}
"""


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def posting(app, folder, schema, **schemas):
    app.spec = spec_of({"/a": {"post": taking(schema)}}, components={"schemas": schemas})
    return Harness.on(app, folder, "")


@pytest.fixture
def pets(app, tmp_path):
    app.intercept = lambda call: Answer(200, {})
    (tmp_path / "pets.yaml").write_text(SWAGGER)
    return Harness.on(app, tmp_path, "", spec=str(tmp_path / "pets.yaml"))


async def test_swagger_in_yaml_sends_lists_and_forms_as_it_declares(pets, app):
    await pets.run("GET /pets", tags=["a", "b"], ids=[1, "2"], on="no")
    await pets.run("POST /pets", {"name": "Rex", "age": None})
    await pets.run("PUT /pets", {"name": "R & x"})

    assert app.calls[0].target == "/api/pets?tags=a%2Cb&ids=1&ids=2&on=no"
    assert [call.body for call in app.calls if call.body] == [
        {"name": "Rex", "age": None},
        b"name=R+%26+x",
    ]


@pytest.mark.parametrize(
    ("call", "body", "query", "said"),
    [
        (
            "GET /pets",
            None,
            {"tag": "a"},
            "'tag' is not a parameter; this operation takes tags, ids",
        ),
        ("GET /pets", None, {"ids": ["x"]}, "query.ids.0: 'x' is not of type 'integer'"),
        ("GET /pets", None, {"on": "1"}, r"one of \['yes', 'no', '2024-01-01', '12:30'\]"),
        ("GET /pets", None, {"on": {"a": 1}}, "query.on: give a plain value"),
        ("GET /pets", None, {"on": ["yes", "no"]}, "query.on: .* is not of type 'string'"),
        ("GET /pets", {"a": 1}, {}, "body: this operation takes none"),
        ("POST /pets", {"name": "\ud800"}, {}, "broken Unicode"),
        ("POST /pets", {"name": "a", "age": float("nan")}, {}, "NaN"),
        ("POST /pets", json.loads("[" * 50 + "]" * 50), {}, "nested more than 32"),
        ("PATCH /pets", {"photo": 5}, {}, "body.photo: give a file as"),
    ],
    ids=lambda value: ascii(value)[:20],
)
async def test_a_mistake_says_what_to_change(pets, call, body, query, said):
    with pytest.raises(ToolError, match=said) as caught:
        await pets.risk(call, body, **query)

    assert caught.type is ToolError


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (None, 'required, as {"name*": "string", "age": "integer"}'),
        ({}, "body: 'name' is a required property"),
        ({"name": "a", "Age": 1}, "'Age' is not a field; the fields are name, age"),
        ({"name": "a", "age": 0}, "body.age: 0 is less than or equal to"),
        ({"name": "a", "age": "x" * 999}, "body.age: the value is not of type"),
    ],
)
async def test_the_card_of_a_change_shows_how_it_misfits(pets, body, said):
    assert said in (await pets.preview("POST /pets", body)).note


async def test_a_body_given_as_json_text_is_read_as_the_object(host, app):
    await host.run("PATCH /notes/1", '{"title": "Food"}')

    assert app.notes[1]["title"] == "Food"
    assert await host.risk("PATCH /notes/1", '{"body": "x"}') is Risk.CONSEQUENTIAL


async def test_models_that_contain_themselves_are_checked_and_outlined(app, tmp_path):
    host = posting(
        app,
        tmp_path,
        ref("Folder"),
        Folder={
            "properties": {"children": {"type": "array", "items": ref("Folder")}, "a": ref("A")}
        },
        A={"properties": {"b": ref("B"), "n": {"type": ["integer", "null"]}}},
        B={"allOf": [ref("B"), ref("A")], "anyOf": [ref("B")]},
    )

    assert await host.risk("POST /a", {"children": [{"a": {"b": {"n": None}}}]}) is Risk.REVERSIBLE
    card = await host.preview("POST /a", {"children": [{"a": {"b": {"n": "x"}}}]})
    assert "body.children.0.a.b.n: 'x'" in card.note
    assert len(json.dumps(await host.search("create"))) < 1500


async def test_a_long_chain_of_models_loads(app, tmp_path):
    chain = {f"M{n}": {"properties": {"next": ref(f"M{n + 1}")}} for n in range(3000)}

    assert await posting(app, tmp_path, ref("M0"), **chain).risk("POST /a", {"next": {}}) == 1


async def test_a_reference_in_a_file_never_leads_to_the_network(app, tmp_path):
    schema = {
        "properties": {"a": {"$ref": f"{app.origin}/a.json"}, "b": ref("Loop"), "c": ref("No")}
    }
    host = posting(app, tmp_path, schema, Loop=ref("Loop"))

    assert await host.risk("POST /a", {"a": 1, "b": 2, "c": 3}) is Risk.REVERSIBLE
    assert app.calls == []


async def test_a_read_only_field_is_not_required_and_a_bad_keyword_is_ignored(app, tmp_path):
    fields = {"id": {"readOnly": True}, "a": {"pattern": r"\p{L}(", "type": "str", "maximum": "1"}}
    host = posting(app, tmp_path, {"required": ["id"], "properties": fields, "enum": None})

    assert await host.risk("POST /a", {"a": "x"}) is Risk.REVERSIBLE


def test_an_operation_that_cannot_be_read_is_named_and_the_rest_load():
    tower = {f"M{n}": {"allOf": [ref(f"M{n + 1}")]} for n in range(2000)}
    paths = {
        "/ok": {"get": None},
        "/a/../b": {"get": {}},
        "/far": {"$ref": "other.yaml"},
        "/deep": {"post": taking(ref("M0"))},
    }

    spec = read_spec(as_bytes(spec_of(paths, components={"schemas": tower})), "spec")

    assert list(map(str, spec.operations)) == ["GET /ok"]
    assert [it.partition(" is ")[0] for it in spec.skipped] == [
        "GET /a/../b",
        "/far",
        "POST /deep",
        "The $ref to other.yaml",
    ]


@pytest.mark.parametrize("dump", [json.dumps, yaml.dump])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_and_yaml_read_the_same_however_they_are_saved(dump, encoding):
    spec = read_spec(dump(SPEC, indent=2).replace("\n", "\r\n").encode(encoding), "spec")

    assert (spec.title, spec.server, len(spec.operations)) == ("Notes", "/api", 12)


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "not a spec"),
        (b"<html>Sign in</html>", "not a spec"),
        (b'{"openapi": "3.0.0",\n}', "not valid JSON or YAML.*line"),
        (b"openapi: 3.0.0\npaths: {}", "no operations"),
        (b"a: !!python/name:os.getcwd", "not valid JSON or YAML"),
        (b'{"a":' * 100_000, "nested too deeply"),
        (b"- " * 100_000, "nested too deeply"),
        (b" " * (32 * 2**20 + 1), "over 32 MiB"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_a_file_that_is_no_spec_is_refused_with_the_cause(data, said):
    with pytest.raises(ConfigError, match=f"api.yaml .*{said}"):
        read_spec(data, "api.yaml")


async def test_the_host_opens_while_the_app_is_down_and_loads_the_spec_later(app, tmp_path):
    app.close()
    host = Harness.on(app, tmp_path, spec=f"{app.url}/openapi.json")
    with pytest.raises(ToolError, match="Is the app running"):
        await host.risk("GET /notes")

    with NotesApp(int(app.origin.rpartition(":")[2])) as restarted:
        await host.run("GET /notes")
        await host.run("GET /notes")

    assert [call.path for call in restarted.calls] == ["/openapi.json", "/notes", "/notes"]


async def test_an_edited_spec_file_is_read_again(host, tmp_path):
    await host.risk("GET /notes")

    (tmp_path / "openapi.json").write_bytes(as_bytes(spec_of({"/new": {"get": {"x-copilot": 0}}})))

    assert await host.risk("GET /new") is Risk.READ


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ({"url": None}, "url must be an address"),
        ({"url": "localhost:3000"}, "url must be an address"),
        ({"url": "http://ada:pw@127.0.0.1"}, "cannot hold a password"),
        ({"spec": None}, "spec is missing"),
        ({"auth": "digest"}, 'Write "bearer"'),
    ],
)
def test_a_wrong_host_table_names_the_key(config, said):
    with pytest.raises(ConfigError, match=said):
        Harness(HostConfig(**{"url": "http://127.0.0.1", "spec": "a.json"} | config))


def test_the_entry_module_imports_nothing_heavy():
    code = "import sys, cognix_plugins.hosts.openapi; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert not {"httpx2", "jsonschema", "tomlkit", "yaml", "Stemmer"} & set(loaded)


@pytest.mark.parametrize("value", ["!!bool maybe", "!!timestamp soon", "!!int ''"])
def test_a_yaml_value_that_belies_its_tag_is_named(value):
    with pytest.raises(ConfigError, match=r"api\.yaml is not valid .* does not fit its `!!` tag"):
        read_spec(f"openapi: 3.0.0\ninfo: {value}".encode(), "api.yaml")


@pytest.mark.parametrize("schema", [{"pattern": "a{99999999999}"}, {"$ref": "#/" + "9" * 5000}])
def test_a_number_too_large_for_python_costs_only_its_keyword(schema):
    spec = read_spec(as_bytes(spec_of({"/a": {"post": taking(schema)}})), "api.json")

    assert "pattern" not in spec.operations[0].body.schema


def test_a_path_that_ends_in_a_space_is_skipped_since_no_class_could_name_it():
    spec = read_spec(as_bytes(spec_of({"/a": {"get": {}}, "/a ": {"get": {}}})), "api.json")

    assert spec.skipped == ["GET /a  is skipped: that is not a plain path."]


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("openapi: 3.0.0\ninfo:\n\ttitle: A", "line 3, column 1: <U+0009>title: A"),
        ("openapi:\xa03.0.0\ninfo: {}", "follows `openapi:` near line 2. Type a plain space."),
        ("info:\n\xa0 title: A", "line 2 is indented with no-break spaces. Type plain ones."),
        ("```yaml\nopenapi: 3.0.0\n```", "line 1, column 1: ```yaml"),
        ('// Ours\n{\n"openapi": "3.0.0"}', "line 1, column 1: // Ours"),
    ],
)
def test_a_slip_of_syntax_is_shown_where_it_is(text, ending):
    with pytest.raises(ConfigError) as refusal:
        read_spec(text.encode(), "the spec")

    assert str(refusal.value).endswith(ending)
