"""Specs and calls as web frameworks and models really write them."""

import pytest

from cognix.plugin import Refused
from tests.plugins.openapi.harness import Harness, as_bytes, spec_of
from tests.support.notes_app import Answer

READ = {"get": {"x-copilot": 0}}


@pytest.fixture
def host_of(app, tmp_path):
    def make(paths, classes="[classes]"):
        (tmp_path / "api.json").write_bytes(as_bytes(spec_of(paths)))
        app.intercept = lambda call: Answer(200, {"id": 1})
        return Harness.on(app, tmp_path, classes, spec=str(tmp_path / "api.json"))

    return make


@pytest.mark.parametrize("path", ["/jobs/:uid/log", "/jobs/<uid>/log", "/jobs/<int:uid>/log"])
async def test_a_router_s_own_placeholder_takes_a_value(app, host_of, path):
    host = host_of({path: {"get": {}}}, f'[classes]\n"GET {path}" = 0')

    await host.run("GET /jobs/7/log")

    assert app.calls[-1].target == "/api/jobs/7/log"
    assert (await host.search("job log"))[0]["path"] == "/jobs/{uid}/log"


async def test_a_last_slash_is_added_with_the_class_of_that_operation(app, host_of):
    host = host_of({"/tags/{id}/": READ, "/tags/secrets/": {"get": {"x-copilot": 3}}})

    await host.run("GET /tags/7")

    assert app.calls[-1].target == "/api/tags/7/"
    with pytest.raises(Refused, match="is closed"):
        await host.risk("GET /tags/secrets")


async def test_a_last_slash_is_never_dropped(host_of):
    with pytest.raises(Refused):
        await host_of({"/tags": {"delete": {"x-copilot": 2}}}).risk("DELETE /tags/")


async def test_a_file_goes_as_multipart_where_the_spec_calls_it_an_address(app, host_of):
    body = {"schema": {"properties": {"file": {"type": "string", "format": "uri"}}}}
    content = {"application/json": body, "multipart/form-data": body}
    host = host_of({"/papers": {"post": {"x-copilot": 2, "requestBody": {"content": content}}}})

    await host.run("POST /papers", {"file": {"filename": "a.txt", "text": "Hello"}})
    await host.run("POST /papers", {"file": "http://app.invalid/a.txt"})

    types = [it.headers["content-type"].partition(";")[0] for it in app.calls]
    assert types == ["multipart/form-data", "application/json"]
