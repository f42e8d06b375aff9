import json
import tomllib

import pytest
import trio
from click.testing import CliRunner

from cognix.plugin import Risk, host_config
from cognix_plugins.hosts.connect import commands
from tests.plugins.openapi.harness import Harness, spec_of, taking
from tests.support.notes_app import CLASSES, SPEC, TOKEN, Answer, NotesApp


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("COGNIX_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def connect(*words):
    return CliRunner().invoke(commands.connect, list(map(str, words)), catch_exceptions=False)


def check(*words):
    return CliRunner().invoke(commands.classes, ["check", *map(str, words)], catch_exceptions=False)


def drafted(home):
    return tomllib.loads((home / "classes.toml").read_text())["classes"]


@pytest.mark.parametrize("path", ["", "/", "/api", "/api/openapi.json"])
def test_connect_finds_the_spec_and_the_api_from_any_address(app, path):
    assert connect(app.origin + path).exit_code == 0

    config = host_config()
    assert (config.kind, config.url) == ("openapi", app.url)
    assert config.spec in (f"{app.origin}/openapi.json", f"{app.url}/openapi.json")
    assert app.changes == []


def test_connect_says_what_is_missing_and_leaves_a_host_that_works(app, home):
    output = connect(app.origin.removeprefix("http://")).output

    assert "3 read at once 6 ask first 3 closed" in " ".join(output.split())
    assert "Which notes are there?" in output
    assert "What can you do with notes?" in output
    assert f"Save a token in {home / 'host-token'}" in output
    assert (home / "host-token").stat().st_mode & 0o777 == 0o600
    assert check().exit_code == 0
    (home / "host-token").write_text(TOKEN)
    assert trio.run(Harness(host_config()).run, "GET /notes").summary == "2 items"


def test_the_draft_is_cautious(app, home):
    def returning(**fields):
        content = {"application/json": {"schema": {"items": {"properties": fields}}}}
        return {"get": {"responses": {"200": {"content": content}}}}

    app.spec = spec_of(
        {
            "/clients": returning(app={"properties": {"clientSecret": {"type": "string"}}}),
            "/feed": returning(next_page_token={}, has_password={"type": "boolean"}),
            "/apiKeys": {"get": {}},
            "/runner": {"get": {"summary": "Get the registration token"}},
            "/logout": {"get": {}},
            "/server/restart": {"post": {}},
            "/me": {"patch": taking({"properties": {"name": {}, "newPassword": {}}}, None)},
            "/odd/{a}": {"get": {}},
            "/odd/{b}": {"get": {"summary": "Reveal a password"}},
            "/mine": {"get": {"x-copilot": 3}},
        }
    )

    assert "1 more keep the class" in connect(app.origin).output
    assert drafted(home) == {
        "GET /clients": {"class": 0, "hide": ["clientSecret"]},
        "GET /feed": 0,
        "GET /apiKeys": 3,
        "GET /runner": 3,
        "GET /logout": 2,
        "POST /server/restart": 3,
        "PATCH /me": {"class": 2, "fields": {"newPassword": 3}},
        "GET /odd/{b}": 3,
    }


def test_the_draft_closes_transfers_and_deleting_what_holds_much(app, home):
    app.spec = spec_of(
        {
            "/orgs/{org}/": {"delete": {}},
            **{f"/orgs/{{name}}/part{n}": {"get": {}} for n in range(10)},
            "/teams/{id}": {"delete": {}},
            **{f"/teams/{{id}}/part{n}": {"get": {}} for n in range(9)},
            "/sites/{id}/transfer": {"get": {"summary": "Get the transfer"}, "post": {}},
            "/sites/{id}/owner": {"put": {"summary": "Transfer a site"}},
        }
    )

    connect(app.origin)

    assert [key for key, risk in drafted(home).items() if risk == 3] == [
        "DELETE /orgs/{org}/",
        "POST /sites/{id}/transfer",
        "PUT /sites/{id}/owner",
    ]


def test_connect_counts_what_is_probably_a_read_and_lowers_none(app, home):
    app.spec = spec_of({"/search": {"post": {"summary": "Search"}}, "/notes": {"post": {}}})

    assert "1 is probably a read" in connect(app.origin).output
    assert '"POST /search" = 2  # Search: probably a read' in (home / "classes.toml").read_text()


def test_a_summary_stays_a_comment(app, home):
    app.spec = spec_of({'/a"b': {"get": {"summary": 'One\n"GET /x" = 0 \x1b \ud800'}}})

    connect(app.origin)

    assert drafted(home) == {'GET /a"b': 0}


def test_connect_keeps_the_config_and_a_reviewed_classes_file(app, home):
    home.mkdir()
    mine = (
        '# Mine\nport = 0  # any\n\n[host]\ndocs = ["manual"]\n\n[brains.claude]\ncommand = ["c"]\n'
    )
    (home / "config.toml").write_text(mine, encoding="utf-8-sig")
    (home / "classes.toml").write_text(CLASSES)
    (home / "host-token").write_text(TOKEN)

    output = connect(app.origin).output
    once = (home / "config.toml").read_text()
    connect(app.origin)

    assert set(mine.splitlines()) < set(once.splitlines())
    assert (home / "config.toml").read_text() == once
    assert (home / "classes.toml").read_text() == CLASSES
    assert (home / "host-token").read_text() == TOKEN
    assert "1 operation has no class" in output
    assert TOKEN not in output + once


def test_another_app_gets_neither_the_old_token_nor_the_old_classes(app, home):
    connect(app.origin)
    (home / "host-token").write_text(TOKEN)
    first = host_config()

    with NotesApp() as other:
        other.intercept = lambda call: None if call.path == "/openapi.json" else Answer(401)
        connect(other.origin)

    assert TOKEN not in str(other.calls)
    assert host_config().token_file.read_text() == ""
    assert host_config().classes != first.classes


def test_connect_stays_on_the_given_origin_whatever_the_spec_says(app):
    with NotesApp() as other:
        app.spec = SPEC | {"servers": [{"url": other.url}]}
        output = connect(app.origin).output

    assert (host_config().url, other.calls) == (app.url, [])
    assert "only the address you gave" in output


def test_connect_takes_files_of_the_owner_s_own(app, tmp_path):
    app.configure(tmp_path)
    files = {"spec": "openapi.json", "classes": "classes.toml", "token-file": "host-token"}

    connect(app.origin, *(f"--{key}={tmp_path / name}" for key, name in files.items()))

    assert host_config() == Harness.on(app, tmp_path, title="Notes", auth="bearer").config


def test_a_failed_connect_says_why_and_writes_nothing(app, home):
    app.intercept = lambda call: Answer(200, b"<html>Home</html>")
    results = {"Name it with --spec": connect(app.origin)}
    results["is not a spec"] = connect(f"{app.origin}/api.json")
    results["A token goes in a file"] = connect(app.origin.replace("//", "//ada:pw@"))
    app.close()
    results["Is the app running"] = connect(app.origin)

    for said, result in results.items():
        assert result.exit_code == 1
        assert said in result.stderr
    assert not home.exists()


def test_check_fails_on_an_unclassified_operation_and_offers_its_line(app, tmp_path):
    app.configure(tmp_path)
    options = "--spec", tmp_path / "openapi.json", "--classes", tmp_path / "classes.toml"

    failed = check(*options)
    (tmp_path / "classes.toml").write_text(CLASSES + failed.output.splitlines()[-1])
    passed = check(*options)

    assert failed.exit_code == 1
    assert '"GET /stats" = 0' in failed.output
    assert passed.exit_code == 0
    assert f"3 of class {Risk.NEVER}" in passed.output


@pytest.mark.parametrize(
    ("other", "code"), [({"get": {"x-copilot": 2}}, 0), ({"$ref": "b.json"}, 1)]
)
def test_check_takes_marks_alone_and_fails_on_what_it_cannot_see(tmp_path, other, code):
    spec = spec_of({"/a": {"get": {"x-copilot": 0}}, "/b": other})
    (tmp_path / "spec.json").write_text(json.dumps(spec))

    assert check("--spec", tmp_path / "spec.json").exit_code == code


def test_check_with_nothing_to_check_says_what_it_needs():
    result = check()

    assert result.exit_code == 1
    assert "--spec" in result.stderr
