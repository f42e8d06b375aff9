"""A spec in several files."""

import json

import pytest

from cognix.plugin import HostConfig
from cognix_plugins.hosts.openapi.loading import MAX_HOPS, load_spec
from cognix_plugins.hosts.openapi.spec import schema
from tests.plugins.openapi.harness import Harness, spec_of
from tests.support.notes_app import TOKEN, Answer, NotesApp

ROOM = {"name": "room", "in": "query", "schema": {"$ref": "#/Kind"}}
FILES = {
    "paths/a.json": {"get": {"parameters": [{"$ref": "../my%20parts.yaml#/Room"}]}},
    "my parts.yaml": {"Room": ROOM, "Kind": {"$ref": "api.json#/x-kind"}},
    "api.json": spec_of({"/a": {"$ref": "paths/a.json"}}, **{"x-kind": {"enum": ["hall"]}}),
}


def referring_to(reference):
    return spec_of({"/a": {"get": {"parameters": [{"$ref": reference}]}}})


async def load(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return await load_spec(str(folder / "api.json"), HostConfig())


async def test_references_are_followed_through_the_folder_and_back(tmp_path):
    spec = await load(tmp_path / "a b", FILES)

    assert (schema.outline(spec.operations[0].query["room"].schema), spec.skipped) == ("hall", [])


async def test_a_file_that_is_referred_to_is_read_again_when_it_appears_or_changes(app, tmp_path):
    paths = {"/a": {"$ref": "a.json"}, "/b": {"get": {}}}
    (tmp_path / "api.json").write_text(json.dumps(spec_of(paths)))
    host = Harness.on(app, tmp_path, "[classes]", spec=str(tmp_path / "api.json"))
    await host.search("b")

    for mark in 0, {"class": 2}:
        (tmp_path / "a.json").write_text(json.dumps({"get": {"x-copilot": mark}}))
        assert await host.risk("GET /a") == (2 if mark else 0)


async def test_references_are_followed_in_the_origin_with_the_token(app, tmp_path):
    def serve(call):
        if call.headers.get("authorization") != f"Bearer {TOKEN}":
            return Answer(401)
        return Answer(200, FILES[call.path[1:].replace("%20", " ")])

    app.intercept = serve
    (tmp_path / "token").write_text(TOKEN)

    config = HostConfig(url=app.url, token_file=tmp_path / "token")
    spec = await load_spec(f"{app.url}/api.json", config)

    assert (list(spec.operations[0].query), spec.skipped) == (["room"], [])


@pytest.mark.parametrize(
    ("reference", "said"),
    [
        ("../outside.json", "outside the spec's folder"),
        ("%2e%2e/outside.json", "outside the spec's folder"),
        ("link.json", "outside the spec's folder"),
        ("missing.json", "no such .json or .yaml file"),
        ("token", "no such .json or .yaml file"),
        ("a%00.json", "names no file"),
        ("broken.json", "cannot be read as JSON or YAML"),
        ("api.json#/nothing", "no such part"),
        ("0.json", f"{MAX_HOPS} deep"),
    ],
)
async def test_a_reference_that_is_not_followed_is_named(tmp_path, reference, said):
    (tmp_path / "spec").mkdir()
    (tmp_path / "spec/link.json").symlink_to(tmp_path / "outside.json")
    files = {f"{n}.json": {"$ref": f"{n + 1}.json"} for n in range(MAX_HOPS + 2)}
    files |= {"../outside.json": ROOM, "token": ROOM, "broken.json": "{private words"}

    spec = await load(tmp_path / "spec", files | {"api.json": referring_to(reference)})

    [skipped] = spec.skipped
    assert said in skipped
    assert "private words" not in skipped
    assert not spec.operations[0].query


async def test_a_served_spec_reaches_no_other_origin_and_no_file(app, tmp_path):
    (tmp_path / "room.json").write_text(json.dumps(ROOM))
    with NotesApp() as other:
        for reference in f"{other.url}/room.json", (tmp_path / "room.json").as_uri():
            app.spec = referring_to(reference)
            spec = await load_spec(f"{app.url}/openapi.json", HostConfig(url=app.url))

            assert "outside the spec's origin" in spec.skipped[0]
    assert other.calls == []
