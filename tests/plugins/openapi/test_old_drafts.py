"""`old_draft.toml` is what the first release's `connect` wrote for `SPEC`, byte for byte."""

import json
import re
import tomllib
from pathlib import Path

import pytest
import trio
from click.testing import CliRunner

from cognix.plugin import Refused, Risk
from cognix_plugins.hosts.connect import commands
from cognix_plugins.hosts.openapi.drafting import draft, old_drafts
from cognix_plugins.hosts.openapi.spec.operations import read_spec
from tests.plugins.openapi.harness import Harness, as_bytes, spec_of

ADD = {"name": "add", "in": "query", "schema": {"type": "boolean"}}
SPEC = spec_of(
    {
        "/notes": {"get": {"summary": "List notes"}, "post": {"summary": "Create a note"}},
        "/delete/{id}": {"get": {"summary": "Delete a record"}},
        "/jobs/{id}/run": {"get": {}},
        "/lookup/{code}": {"get": {"summary": "Look up a code", "parameters": [ADD]}},
        "/trash/empty": {"post": {"summary": "Empty the trash"}},
        "/restart": {"get": {"summary": "Restart the app"}},
        "/logs/clear": {"get": {"summary": "Clear the logs"}},
        "/tokens": {"get": {"summary": "List tokens"}},
        "/config": {"get": {"summary": "Get the settings"}},
    }
)
OLD = Path(__file__).with_name("old_draft.toml")
TODAY = {
    "GET /notes": 0,
    "POST /notes": 2,
    "GET /delete/{id}": 2,
    "GET /jobs/{id}/run": 2,
    "GET /lookup/{code}": 0,
    "POST /trash/empty": 3,
    "GET /restart": 3,
    "GET /logs/clear": 3,
    "GET /tokens": 3,
    "GET /config": 3,
}


def in_force(data):
    known = old_drafts.classify(read_spec(as_bytes(SPEC), "spec"), data, Path("classes.toml"))
    return {str(it): rule.risk for it, rule in known.rules.items()}, known.warnings


@pytest.fixture
def file(tmp_path):
    (tmp_path / "spec.json").write_text(json.dumps(SPEC))
    (tmp_path / "classes.toml").write_text(OLD.read_text())
    return tmp_path / "classes.toml"


def run(file, *words):
    options = ["--spec", str(file.with_name("spec.json")), "--classes", str(file)]
    return CliRunner().invoke(commands.classes, [*words, *options], catch_exceptions=False)


async def test_a_drafted_line_is_raised_in_the_host_until_the_owner_keeps_it(app, tmp_path, file):
    app.spec = SPEC
    host = Harness.on(app, tmp_path, OLD.read_text())

    assert await host.risk("GET /jobs/1/run") is Risk.CONSEQUENTIAL
    assert await host.risk("GET /lookup/1") is Risk.READ
    assert await host.risk("GET /lookup/1", add=True) is Risk.CONSEQUENTIAL
    with pytest.raises(Refused, match="is closed"):
        await host.risk("POST /trash/empty")

    await trio.to_thread.run_sync(run, file, "accept", "--keep", "GET /jobs/{job}/run")

    assert await host.risk("GET /jobs/1/run") is Risk.READ
    assert await host.risk("GET /delete/1") is Risk.CONSEQUENTIAL


def test_the_doctor_and_check_list_the_raised_lines(app, tmp_path, file):
    app.spec = SPEC
    *lines, advice = Harness.on(app, tmp_path, OLD.read_text()).host.problems()

    assert len(lines) == 5
    assert '"GET /delete/{id}" was drafted as class 0, and is treated as class 2' in lines[0]
    assert "treated as class 0, and class 2 with `add`" in lines[2]
    assert "cognix classes accept" in advice
    assert run(file, "check").output.splitlines()[:5] == lines


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: f"# Mine\n{text}".encode(),
        lambda text: re.sub(r"(?<=\d)  #.*", "", text).encode(),
    ],
    ids=["as drafted", "CRLF and a BOM", "UTF-16", "a note on top", "no comments on the lines"],
)
def test_the_raises_hold_however_the_file_was_saved(save):
    assert in_force(save(OLD.read_text()))[0] == TODAY


@pytest.mark.parametrize(
    ("key", "chosen"),
    [
        ("GET /tokens", 0),
        ("GET /tokens", 2),
        ("GET /restart", 0),
        ("GET /jobs/{id}/run", 1),
        ("POST /trash/empty", 1),
    ],
)
def test_a_line_that_the_owner_changed_keeps_its_class(key, chosen):
    text = re.sub(rf'(?<="{re.escape(key)}" = )\d', str(chosen), OLD.read_text())

    assert in_force(text.encode())[0] == TODAY | {key: chosen}


def test_a_hand_written_file_and_a_new_draft_are_left_as_they_are():
    lines = OLD.read_text().partition("[classes]\n")[2]

    for text in f"[classes]\n{lines}", draft.render([]) + lines:
        assert in_force(text.encode()) == (tomllib.loads(text)["classes"], [])


def test_accept_writes_the_raised_classes_and_keeps_the_rest_of_the_file(file):
    mine = '\n# Mine\n[classes."GET /gone"]\nclass = 0\n'
    file.write_text(OLD.read_text() + mine, newline="\r\n")
    file.chmod(0o640)

    output = run(file, "accept").output

    assert "POST /trash/empty is now class 3." in output
    assert tomllib.loads(file.read_text())["classes"] == TODAY | {
        "GET /lookup/{code}": {"class": 0, "fields": {"add": {"class": 2, "unless": [False]}}},
        "GET /gone": {"class": 0},
    }
    assert '"POST /trash/empty" = 3  # Empty the trash (accepted by the owner)' in file.read_text()
    assert '"GET /notes" = 0  # List notes\n' in file.read_text()
    assert file.read_bytes().endswith(mine.replace("\n", "\r\n").encode())
    assert file.stat().st_mode & 0o777 == 0o640
    assert "nothing to accept" in run(file, "accept").output


def test_accept_with_keep_leaves_every_class_as_the_file_has_it(file):
    run(file, "accept", "--keep")

    assert in_force(file.read_bytes()) == (tomllib.loads(OLD.read_text())["classes"], [])


def test_a_line_that_is_lowered_after_it_was_accepted_stays_low(file):
    assert "4 more still raised" in run(file, "accept", "get /jobs/{id}/run").output
    file.write_text(file.read_text().replace('run" = 2', 'run" = 0'))

    assert in_force(file.read_bytes())[0] == TODAY | {"GET /jobs/{id}/run": 0}


@pytest.mark.parametrize("keep", [[], ["--keep"]])
@pytest.mark.parametrize(
    "line",
    [
        '"POST /trash/empty" = { class = 2, screen = "/trash", fields = { a = 2 } }',
        '[classes."POST /trash/empty"]\nclass = 2\nscreen = "/trash"\nfields = { a = 2 }',
        '[classes."POST /trash/empty"]\nclass = 2\nscreen = "/trash"\nfields.a = 2',
        '"POST /trash/empty".class = 2\n"POST /trash/empty".screen = "/trash"',
    ],
)
def test_accept_settles_a_line_in_any_form_and_keeps_its_other_keys(file, line, keep):
    file.write_text(re.sub('"POST /trash/empty".*\n', "", OLD.read_text()) + line + "\n")

    run(file, "accept", "POST /trash/empty", *keep)

    risks, warnings = in_force(file.read_bytes())
    assert risks == TODAY | {"POST /trash/empty": 2 if keep else 3}
    assert "/trash/empty" not in str(warnings)
    assert tomllib.loads(file.read_text())["classes"]["POST /trash/empty"]["screen"] == "/trash"


@pytest.mark.parametrize("name", ["GET /notes", "GET /nothing", "/jobs/{id}/run"])
def test_accept_changes_nothing_if_a_name_is_not_a_raised_line(file, name):
    result = run(file, "accept", "GET /logs/clear", name)

    assert (result.exit_code, file.read_text()) == (1, OLD.read_text())
    assert f'"{name}" is not a raised line' in result.stderr
