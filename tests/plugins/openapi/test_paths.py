"""The call that is classified is the call that is sent."""

import contextlib
import posixpath
from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cognix.plugin import Refused, Risk, ToolError
from cognix_plugins.hosts.openapi.calls.router import Router
from cognix_plugins.hosts.openapi.spec.operations import read_spec
from tests.plugins.openapi.harness import Harness, as_bytes, spec_of
from tests.support.notes_app import SPEC, Answer, NotesApp

ROUTER = Router(read_spec(as_bytes(SPEC), "notes").operations)


@pytest.mark.parametrize(
    "path",
    [
        *(
            "/notes/../tokens",
            "/notes/..",
            "/notes/.",
            "/notes/%2e%2e",
            "/notes/.%2E",
            "/notes/．．",
        ),
        *("/notes/..%2Ftokens", "/notes/..%252Ftokens", "/notes/..\\tokens", "/notes/%5C"),
        *("/notes/..／tokens", "/notes/%c0%af", "/notes/%u002f", "/notes/..;", "/notes/.. "),
        *("/notes/1?_method=DELETE", "/notes/1%3Fx=1", "/notes/export#", "/notes/export;x"),
        *("/notes/EXPORT", "/notes/Export", "/notes/%65xport", "/notes/ｅxport", "/notes/export."),
        *("/notes/export%20", "/notes/export.json", "/notes/export/", "/notes/ex\u200bport"),
        *("/notes/export%00", "/notes/1\r\nX-Evil: 1", "/notes/\ud800", "/TOKENS", "/tokens/"),
        *("{origin}/api/tokens", "//127.0.0.1/notes", "@127.0.0.1/notes", "notes", "", "/"),
        *("/notes//1", "/api/notes", "/notes/{id}", "/notes/" + "1" * 3000),
    ],
    ids=lambda path: ascii(path[:30]),
)
async def test_a_path_that_could_mean_something_else_is_never_sent(host, app, path):
    with pytest.raises(Refused):
        await host.run("GET " + path.replace("{origin}", app.origin))
    assert app.calls == []


@settings(derandomize=True, max_examples=500, database=None, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            r"/|.|..|%2e|%2F|%25|%|2f|export|EXPORT|1|tokens|%45|xport|?|#|;|\| |é".split("|")  # noqa: SIM905
        ),
        max_size=6,
    )
)
def test_a_path_that_passes_for_a_note_is_one_to_a_careless_server(pieces):
    with contextlib.suppress(Refused):
        route = ROUTER.find("GET", "/notes/" + "".join(pieces))
        if route.operation.path == "/notes/{id}":
            seen = posixpath.normpath(unquote(unquote(urlsplit(route.path).path)))
            assert seen == posixpath.normpath(f"/notes/{route.values['id']}")
            if seen.lower().strip().split("/")[2:3] in ([], ["export"]):
                assert {it.path for it in route.rivals} & {"/notes", "/notes/export"}


@pytest.mark.parametrize(
    ("given", "sent"),
    [("a b", "a%20b"), ("a%20b", "a%20b"), ("é", "%C3%A9"), ("v1.2", "v1.2"), ("50%", "50%25")],
)
async def test_an_ordinary_value_is_encoded_once(host, app, given, sent):
    app.intercept = lambda call: Answer(200, {})

    await host.run(f"GET /notes/{given}")

    assert app.calls[0].target == f"/api/notes/{sent}"


async def test_a_query_value_stays_one_value(host, app):
    await host.run("GET /notes", q="a&_method=DELETE#")

    assert app.calls[0].target == "/api/notes?q=a%26_method%3DDELETE%23"


@pytest.mark.parametrize(
    "name",
    ["_method", "_METHOD", ".method", "_method[]", "X-HTTP-Method-Override", "x-http-method"],
)
async def test_a_method_override_is_refused_in_the_query_and_the_body(host, name):
    with pytest.raises(Refused, match="another operation"):
        await host.risk("GET /notes/1", **{name: "DELETE"})
    with pytest.raises(Refused, match="another operation"):
        await host.risk("POST /notes/1/touch", {name: "DELETE"})


@pytest.mark.parametrize("method", ["get", "HEAD", "TRACE", "GET\n"])
async def test_only_the_spec_s_own_methods_are_known(host, method):
    with pytest.raises(Refused):
        await host.risk(f"{method} /notes")


@pytest.mark.parametrize("status", [301, 302, 307, 308])
async def test_a_redirect_is_not_followed_here_or_elsewhere(host, app, status):
    with NotesApp() as other:
        for place in f"{app.url}/tokens", f"{other.url}/notes?signature=abc":
            app.intercept = lambda call, place=place: Answer(status, None, {"Location": place})
            with pytest.raises(ToolError, match="never followed") as caught:
                await host.run("GET /notes")
            assert "signature" not in str(caught.value)

    assert [call.path for call in app.calls] == ["/notes", "/notes"]
    assert other.calls == []


async def test_the_spec_cannot_send_calls_to_another_origin(app, tmp_path):
    with NotesApp() as other:
        servers = [{"url": other.url}]
        paths = {"/notes": {"servers": servers, "get": {"x-copilot": 0, "servers": servers}}}
        app.spec = spec_of(paths, servers=servers)

        await Harness.on(app, tmp_path, "").run("GET /notes")

    assert (len(app.calls), other.calls) == (1, [])


async def test_a_path_that_fits_two_operations_gets_the_higher_class(app, tmp_path):
    marks = {"/a/{x}/c": 2, "/a/b/{y}": 0, "/f/{name}": 3, "/f/{name}.txt": 0}
    app.spec = spec_of({path: {"get": {"x-copilot": mark}} for path, mark in marks.items()})
    host = Harness.on(app, tmp_path, "")

    assert await host.risk("GET /a/b/c") is Risk.CONSEQUENTIAL
    assert await host.risk("GET /a/b/d") is Risk.READ
    assert await host.risk("GET /f/a.txt") is Risk.READ
