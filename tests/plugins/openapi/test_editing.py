"""The owner's changes to a classes file."""

import json

import pytest

from cognix.plugin import ConfigError, HostConfig, Risk
from cognix_plugins.hosts.openapi import editing
from cognix_plugins.hosts.openapi.opening import build
from cognix_plugins.hosts.openapi.spec.operations import read_spec

PATHS = {
    "/notes/filter": {"post": {"summary": "Filter notes"}},
    "/notes/count": {"post": {}},
    "/notes/{id}": {"put": {}, "get": {}, "delete": {"summary": "probably a read"}},
}
FILE = """\
# Mine.
[classes]
"POST /notes/filter" = { class = 2, hide = ["a#b"] }  # Filter notes: probably a read
'POST /notes/count' = 2  # probably a read, but for "count"
"PUT /notes/{key}" = { class = 1, fields = { public = 2 } }  # keep this
"DELETE /notes/{id}" = 2  # probably a read
"""


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "classes.toml").write_text(FILE)
    return path


def lines(file):
    spec = read_spec(json.dumps({"openapi": "3.0.0", "paths": PATHS}).encode(), "spec")
    api = build(HostConfig(url="http://127.0.0.1:1", classes=file), spec, file.read_bytes())
    return {it.operation: it for it in editing.class_lines(api.catalog)}


def test_the_group_is_what_the_draft_marked_and_never_what_the_app_says_of_itself(file):
    group = [name for name, it in lines(file).items() if it.probably_reads]

    assert group == ["POST /notes/filter", "POST /notes/count"]
    assert lines(file)["GET /notes/{id}"].risk is None


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_decision_keeps_all_else_and_ends_the_doubt(file, ending):
    file.write_bytes(FILE.replace("\n", ending).encode())
    decided = {"POST /notes/filter": 0, "POST /notes/count": 2, "PUT /notes/{id}": 3}
    decided["GET /notes/{id}"] = 0

    editing.set_classes(file, {name: Risk(it) for name, it in decided.items()})

    after, text = lines(file), file.read_bytes().decode()
    assert {name: after[name].risk for name in decided} == decided
    assert not any(it.probably_reads for it in after.values())
    assert all(it in text for it in ("# Mine.", 'hide = ["a#b"]', "# keep this", "public = 3"))
    assert text.count("\n") == text.count(ending) == 7


def test_one_bad_name_changes_nothing(file):
    with pytest.raises(ConfigError, match="not a method and a path"):
        editing.set_classes(file, {"POST /notes/filter": Risk.READ, "notes": Risk.READ})

    assert file.read_text() == FILE
