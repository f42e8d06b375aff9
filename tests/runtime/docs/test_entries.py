"""`host.docs` as the owner meets it: in the doctor, the docs command and the service."""

import json
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

from cognix._cli.docs import docs
from cognix._cli.doctor import doctor
from cognix._docs.index_file import locked
from cognix._plugins import Plugins
from cognix.testing import Service
from tests.support.docs_site import docs_site, html

SPEC = {
    "openapi": "3.0.0",
    "info": {"title": "Zoo", "description": "# Limits\nTen okapis a day."},
    "tags": [{"name": "pens", "description": "Where a tapir sleeps."}],
    "paths": {"/zebras": {"post": {"tags": ["pens"], "summary": "Feed a zebra"}}},
}


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in ("HOME", "PATH", "COGNIX_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr("cognix._docs.library._manual", lambda: tmp_path / "no-manual")
    return tmp_path


def run(command, *arguments):
    return CliRunner().invoke(command, arguments, obj=Plugins.installed(), catch_exceptions=False)


def found(query):
    return [it["path"] for it in json.loads(run(docs, query, "--json").stdout)["results"]]


def test_the_doctor_counts_each_entry_and_one_with_no_pages_is_a_fault(home):
    for name, text in {
        "a/x.md": "X\n{* ../b/y.py *}\n{* z.py *}",
        "b/y.py": "y",
        "c/x.md": "",
    }.items():
        (home / name).parent.mkdir()
        (home / name).write_text(text)
    with docs_site() as site:
        site.pages = {"/d/": html("D", "lost")}
        entries = ["a", "b", "c", f"{site.url}/d/", f"{site.url}/e/"]
        (home / "config.toml").write_text(f"host.docs = {entries}")

        report = " ".join(run(doctor).output.split())

    for line in (
        f"ok docs {home}/a: 1 page",
        "note docs Left out 1 include: z.py in a/x.md was not found.",
        f"ok docs {home}/b: 1 file that pages include",
        f"FAULT docs {home}/c has no page",
        "note docs Skipped c/x.md: empty",
        f"ok docs {site.url}/d/: 1 page",
        "note docs Skipped /d/lost: it answered 404",
        f"FAULT docs {site.url}/e/ has no pages: it answered 404.",
    ):
        assert line in report


@pytest.mark.parametrize(
    "address",
    ["ftp://a/b", "https://", "http://[:]/", "http://a:99999/", "https://me:sesame@a.example/"],
)
def test_an_address_that_cannot_be_used_is_refused(home, address):
    (home / "config.toml").write_text(f'host.docs = ["{address}"]')

    report = run(doctor).output

    assert "`host.docs` has" in report
    assert "sesame" not in report


def test_the_docs_command_fetches_once_and_then_works_offline(home):
    with docs_site() as site:
        site.pages = {"/": html("Zebras")}
        (home / "config.toml").write_text(f'host.docs = ["{site.url}"]')

        assert found("zebra") == ["index.html"]
    assert found("zebra") == ["index.html"]


def test_a_spec_is_searched_below_real_docs_and_follows_its_edits(home):
    (home / "feeding.md").write_text("# Feeding\nTo feed a zebra, open its pen.")
    (home / "spec.json").write_text(json.dumps(SPEC))
    host = 'kind = "openapi"\nurl = "http://127.0.0.1:9"\nspec = "spec.json"\ndocs = ["feeding.md"]'
    (home / "config.toml").write_text(f"[host]\n{host}")

    assert found("feed a zebra") == ["feeding.md", "api-spec/pens.md"]
    assert found("okapi") == ["api-spec/overview.md"]
    (home / "spec.json").write_text(json.dumps(SPEC).replace("tapir", "wombat"))
    assert found("wombat") == ["api-spec/pens.md"]


def test_the_command_says_when_another_process_is_still_indexing(home, monkeypatch):
    monkeypatch.setattr("cognix._docs.index._FEW_FILES", 0)
    (home / "zoo.md").write_text("# Feed a zebra\nWith hay.")
    (home / "config.toml").write_text('[host]\ndocs = ["zoo.md"]')

    with locked(home / "docs-index.db"):
        assert "still being indexed" in run(docs, "zebra").stderr
    assert (run(docs, "zebra").stderr, found("zebra")) == ("", ["zoo.md"])


def test_the_status_says_what_keeps_search_from_working(tmp_path):
    (tmp_path / "docs-index.db").mkdir()
    with Service(tmp_path, {"brain": "none"}) as service:
        progress = service.until(lambda: service.call("GET", "/status")["docs_progress"])
        command = [sys.executable, "-m", "cognix", "service", "status"]
        shown = subprocess.check_output(command, env=service.env, text=True)

    assert progress.startswith("The docs could not be indexed")
    assert "docs     The docs could not be indexed" in shown


@pytest.mark.real
def test_the_service_fetches_by_itself_and_signs_in_only_at_the_apps_own_origin(tmp_path):
    def locked(headers):
        return html("Tigers") if headers["Authorization"] == "Bearer open-sesame" else (401, {})

    (tmp_path / "token").write_text("open-sesame")
    with docs_site() as app, docs_site() as other:
        app.pages = other.pages = {"/help/": locked, "/spec": json.dumps(SPEC)}
        host = {"kind": "openapi", "url": app.url, "spec": f"{app.url}/spec", "token_file": "token"}
        host["docs"] = [f"{app.url}/help/", f"{other.url}/help/"]
        with Service(tmp_path, {"brain": "none", "host": host}) as service:
            while (
                "fetching" in str(sites := service.call("GET", "/status")["docs_sites"])
                or len(service.call("GET", "/docs", q="tiger okapi")["results"]) < 2
            ):
                time.sleep(0.2)

    assert [it["status"] for it in sites] == ["ok", "failed"]
    assert not any("sesame" in str(headers) for *_, headers in other.asked)
