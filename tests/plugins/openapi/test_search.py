import pytest

from cognix_plugins.hosts.openapi.search.index import Index
from cognix_plugins.hosts.openapi.spec.operations import read_spec
from tests.plugins.openapi.harness import Harness, as_bytes, spec_of


def names(results):
    return [f"{it['method']} {it['path']}" for it in results]


@pytest.mark.parametrize(
    ("request_", "first"),
    [
        ("which notes do I have", "GET /notes"),
        ("write a new note", "POST /notes"),
        ("get rid of a note", "DELETE /notes/{id}"),
        ("change a note's title", "PATCH /notes/{id}"),
        ("emailing it", "POST /notes/{id}/send"),
    ],
)
async def test_a_plain_request_finds_its_operation(host, request_, first):
    assert first in names(await host.search(request_))[:2]


async def test_a_result_has_what_a_call_needs(host):
    assert (await host.search("edit a note"))[0] == {
        "method": "PATCH",
        "path": "/notes/{id}",
        "summary": "Edit a note",
        "class": "1: runs, with Undo",
        "class_with_field": {"body": 2, "public": 3},
        "body": {"title": "string", "body": "string", "pinned": "boolean", "public": "boolean"},
    }


async def test_a_closed_operation_is_found_and_marked(host):
    assert (await host.search("access tokens"))[0]["class"] == "3: always refused"
    assert (await host.search("stats"))[0]["class"] == "none: always refused"


async def test_operations_with_no_summary_and_one_id_are_found_by_their_paths(app, tmp_path):
    item = {method: {"operationId": "handle"} for method in ("get", "delete")}
    app.spec = spec_of({"/pushMirrors/{id}": item, "/environment_variables/{id}": item})
    host = Harness.on(app, tmp_path, "")

    assert names(await host.search("remove a mirror"))[0] == "DELETE /pushMirrors/{id}"
    assert names(await host.search("show an env var"))[0] == "GET /environment_variables/{id}"


@pytest.mark.parametrize("query", ["", "zebra", '"*( OR', "un", "\0"])
async def test_no_match_says_so(host, query):
    assert (await host.search(query)).startswith("No operation matches")


def ranked(request, paths):
    index = Index(read_spec(as_bytes(spec_of(paths)), "spec").operations)
    return [str(it) for it in index.search(request, 5)]


def post(summary, **fields):
    content = {"application/json": {"schema": {"properties": fields}}}
    return {"post": {"summary": summary, "requestBody": {"content": content}}}


@pytest.mark.parametrize("request_", ["list runs", "what crashed"])
def test_a_read_made_by_post_is_found_by_its_verb_or_a_value_deep_in_its_filter(request_):
    state = {"properties": {"any": {"items": {"enum": ["CRASHED"]}}}}
    paths = {
        "/runs": post("Create run"),
        "/runs/{id}": {"get": {"summary": "Read run"}},
        "/runs/filter": post("Read runs", runs={"properties": {"state": state}}),
    }

    assert ranked(request_, paths)[0] == "POST /runs/filter"


@pytest.mark.parametrize(
    ("request_", "tool"),
    [
        ("what notes are there", "list_notes"),
        ("erase a note", "delete_note"),
        ("new note", "add_note"),
    ],
)
def test_tools_that_are_all_posts_are_told_apart_by_their_verbs(request_, tool):
    paths = {f"/{it}": post("") for it in ("add_note", "delete_note", "get_note", "list_notes")}

    assert ranked(request_, paths)[0] == f"POST /{tool}"
