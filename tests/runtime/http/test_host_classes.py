"""A first app comes with no restart, and its classes are the owner's alone to change."""

import tomllib

import pytest
from click.testing import CliRunner

from cognix._cli.root import build
from cognix.testing import Service
from tests.support import agent
from tests.support.notes_app import SPEC, TOKEN, NotesApp

ROUTE = "/hosts/main/classes"
MARK = {"class": 2, "hide": ["body"], "fields": {"public": 3}}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with NotesApp() as app, Service(home, agent.config(home)) as service:
        marked = {"/marked": {"post": {"x-copilot": MARK, "summary": "Odd\u202e"}}}
        app.spec = SPEC | {"paths": SPEC["paths"] | marked}
        CliRunner().invoke(build(), ["connect", app.origin], env={"COGNIX_HOME": str(home)})
        (home / "host-token").write_text(TOKEN)
        yield service


def read_a_note(service):
    service.ask(agent.script(["call", "api_call", {"method": "GET", "path": "/notes/1"}]))
    return str(agent.records(service.home, "result")[-1])


def test_the_first_app_needs_no_restart_and_a_new_class_applies_at_once(service):
    status = service.call("GET", "/status")
    assert status["host"] == {"kind": "openapi", "title": "Notes"}
    assert status["health"]["warnings"] == []
    assert "Groceries" in read_a_note(service)

    service.call("PATCH", ROUTE, {"classes": {"GET /notes/{id}": 3}})

    assert "Groceries" not in read_a_note(service)


def test_a_new_line_keeps_the_guards_of_the_spec_s_mark(service):
    lines = service.call("PATCH", ROUTE, {"classes": {"POST /marked": 1}})["classes"]

    written = tomllib.loads((service.home / "classes.toml").read_text())["classes"]
    assert written["POST /marked"] == MARK | {"class": 1}
    assert lines[-1]["class"] == 1
    assert "\u202e" not in lines[-1]["summary"]


@pytest.mark.parametrize(
    ("surface", "more", "status"),
    [
        *((name, {}, 403) for name in ("voice", "hook", "openapi")),
        *(("web", more, 400) for more in ({"GET /nothing": 0}, {"GET /notes": 4})),
        ("web", {"GET /notes": True}, 400),
    ],
)
def test_a_refused_change_changes_nothing(service, surface, more, status):
    before = (service.home / "classes.toml").read_text()

    body = {"classes": {"POST /notes": 0, **more}}
    sent = service.http.patch(ROUTE, json=body, headers={"X-Cognix-Surface": surface})

    assert sent.status_code == status
    assert (service.home / "classes.toml").read_text() == before


def test_an_operation_with_no_class_is_accepted_only_as_it_was_seen(service):
    file = service.home / "classes.toml"
    file.write_text(file.read_text().replace('"GET /stats"', "#"))
    body = {"classes": {"GET /stats": 0}}

    assert service.http.patch(ROUTE, json=body | {"seen": {"GET /stats": "Old"}}).status_code == 409
    assert service.http.patch(ROUTE, json=body | {"seen": {"GET /stats": ""}}).status_code == 200
