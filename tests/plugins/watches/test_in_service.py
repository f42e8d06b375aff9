"""Each source through a real service, whose brain is there and never starts."""

import contextlib
import tomllib
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

import pytest

from cognix.testing import ScriptedModel, Service, UsageLimit
from tests.plugins.watches.sources import GitHub, Server, add, check, installed, lines
from tests.support import agent, claude
from tests.support.gitea import running_gitea
from tests.support.notes_app import CLASSES, NotesApp


@contextlib.contextmanager
def brainless(home, host="", env=None):
    with Service(home, agent.config(home) | tomllib.loads(host), env=env) as service:
        yield service
    assert agent.records(home, "start") == []


def test_48_unchanged_polls_say_nothing_and_the_crossing_says_it_once(tmp_path):
    with NotesApp() as app, brainless(tmp_path, app.configure(tmp_path)) as service:
        count = add(service, "value", path="/notes", above=2)
        title = add(service, "value", path="/notes/1", pointer="/title")
        for _ in range(48):
            assert check(service, count) == []
        assert check(service, title) == check(service, title) == []
        assert len([call for call in app.calls if call.path == "/notes"]) >= 48

        for key in 3, 4, 5:
            app.notes[key] = {"id": key, "title": "More"}
            assert check(service, count) == ["The number of notes is 3, above 2."]
        app.notes[1]["title"] = "Errands"
        assert check(service, title) == ['Title of note 1 is now "Errands".']
        assert [line["count"] for line in lines(service, count)] == [1]

        (tmp_path / "classes.toml").write_text(CLASSES.replace('/{id}" = 0', '/{id}" = 2'))
        assert "only reads" in service.call("POST", f"/watches/{title['id']}/check")["problem"]
        refused = service.http.post("/watches", json={"kind": "value", "path": "/tokens"})
        assert refused.is_client_error
        assert "is closed" in refused.text


def test_a_new_version_is_told_once_and_so_is_a_broken_index(tmp_path):
    page, env = "/pypi/agent/json", {"PYTHONPATH": str(tmp_path / "site")}
    installed(tmp_path / "site", "agent", "1.0")
    with Server() as index, brainless(tmp_path, env=env | {"PIP_INDEX_URL": index.url}) as service:
        ours = service.http.post("/watches", json={"kind": "update"})
        assert "did not come from an index" in ours.json()["error"]["message"]

        index.pages[page] = {"info": {"version": "0.0.1"}}
        watch = add(service, "update", pypi="agent")
        assert check(service, watch) == []

        index.pages[page] = {"info": {"version": "99.0"}}
        check(service, watch)
        [told] = check(service, watch)
        assert "agent 99.0 is available" in told

        index.pages[page] = 503
        check(service, watch)
        check(service, watch)
        assert ["503" in str(line) for line in lines(service, watch)] == [False, True]


def test_real_spend_trips_the_pace_and_the_cap_with_no_further_turn(tmp_path):
    with Service(tmp_path, agent.config(tmp_path)) as service:
        places = sorted(it for it in available_timezones() if "/" in it and "Etc/" not in it)
        noon = next(it for it in places if datetime.now(ZoneInfo(it)).hour == 12)
        service.call("PATCH", "/settings", {"timezone": noon})
        service.ask(agent.script(["cost", 8.5], ["say", "Done."]))
        pace, limit = add(service, "spend"), add(service, "limit")

        for _ in range(2):
            [ahead] = check(service, pace)
            assert ahead.startswith("Spend is ahead of pace: $8.50 of $10.00 by 1")
            assert check(service, limit) == ["Today's cap is near: $8.50 of $10.00."]
        service.call("PATCH", "/settings", {"spend_cap_usd": 100})
        check(service, limit)

        assert [line["resolved"] for line in lines(service, limit)] == [True]
        assert len(agent.records(tmp_path, "prompt")) == 1


@pytest.mark.real
def test_a_usage_limit_that_claude_code_reports_is_told(tmp_path):
    with ScriptedModel() as model:
        config = claude.config(claude.setup(tmp_path / "owner", model.url))
        with Service(tmp_path, config) as service:
            model.script(UsageLimit(datetime.now(UTC) + timedelta(hours=2)))
            assert service.ask("Hello")["outcome"] == "limit"

            told = check(service, add(service, "limit"))

    assert told == ["The five-hour limit of claude is used up."]
    assert len(model.requests) == 1


@pytest.mark.real
def test_ci_fails_once_and_recovers_once(tmp_path):
    with GitHub() as github, brainless(tmp_path, env=github.env(tmp_path / "owner")) as service:
        github.run("success")
        watch = add(service, "ci", repo="acme/shop")
        assert check(service, watch) == []

        for conclusion in "failure", "cancelled", "failure":
            github.run(conclusion)
            assert check(service, watch) == ["Tests failed on acme/shop (trunk)."]
        github.run("success")

        assert check(service, watch)[-1] == "Tests passes again on acme/shop (trunk)."


@pytest.fixture(scope="module")
def gitea():
    with running_gitea() as server:
        yield server


@pytest.mark.real
def test_a_real_giteas_webhook_brings_the_notice_of_a_new_issue(gitea, tmp_path):
    issues = "/repos/ada/shop/issues"
    gitea.api.post("/user/repos", json={"name": "shop"}).raise_for_status()
    with brainless(tmp_path, gitea.configure(tmp_path)) as service:
        ready = add(service, "items", ready="new_issue", owner="ada", repo="shop")
        plain = add(service, "items", path=f"{issues}?state=all&type=issues&limit=5")
        hook = service.call("POST", f"/watches/{ready['id']}/hook")
        gitea.call_on_issues("ada/shop", hook["url"])

        gitea.api.post(issues, json={"title": "URGENT payments are down"}).raise_for_status()
        [line] = service.until(lambda: lines(service, ready))
        service.call("POST", "/presence")

        assert line["text"] == "New issue in ada/shop: “URGENT payments are down”"
        assert line["link"]["url"] == f"{gitea.origin}/ada/shop/issues/1"
        assert check(service, plain) == ["New issue in repo ada shop: “URGENT payments are down”"]


@pytest.mark.real
def test_values_on_a_real_gitea(gitea, tmp_path):
    issues = "/repos/ada/garden/issues"
    with brainless(tmp_path, gitea.configure(tmp_path)) as service:
        gitea.api.post("/user/repos", json={"name": "garden", "private": True}).raise_for_status()
        gitea.api.post(issues, json={"title": "Water the ferns"}).raise_for_status()
        backlog = add(service, "value", path=f"{issues}?state=open&limit=1", above=1)
        state = add(service, "value", path=f"{issues}/1", pointer="/state")
        whole = add(service, "value", path=f"{issues}/1")
        for watch in (backlog, state, whole) * 2:
            assert check(service, watch) == []

        gitea.api.post(issues, json={"title": "Prune the roses"}).raise_for_status()
        assert check(service, backlog) == ["The number of issues in repo ada garden is 2, above 1."]
        assert check(service, whole) == []
        gitea.api.patch(f"{issues}/1", json={"state": "closed"}).raise_for_status()

        assert check(service, state) == ['State of issue 1 in repo ada garden is now "closed".']
        assert check(service, whole) == ["Issue 1 in repo ada garden changed."]
        assert check(service, backlog)[-1].endswith("is back at 1.")
