"""The `ci` watch, through the real `gh`."""

import os
from unittest import mock

import psutil
import pytest

from cognix.plugin import ToolError
from cognix_plugins.watches import _program, ci
from tests.plugins.watches.sources import GitHub, poll

pytestmark = pytest.mark.real

[CI] = ci.cognix_watch_kinds()


@pytest.fixture
def github(tmp_path):
    with GitHub() as github, mock.patch.dict(os.environ, github.env(tmp_path), clear=True):
        yield github


async def told(**fields):
    return [report.text for report in await poll(CI, **{"repo": "acme/shop"} | fields)]


async def states():
    return [report.state for report in await poll(CI, repo="acme/shop", branch="trunk")]


async def test_each_workflow_fails_and_recovers_by_itself_on_the_default_branch(github):
    github.run("failure")
    github.run("success", workflow=2)
    github.run("failure", workflow=2, branch="topic")
    failed, lint = await poll(CI, repo="acme/shop")
    github.run("success")
    recovered, _ = await poll(CI, repo="acme/shop")

    assert (failed.text, failed.tone) == ("Tests failed on acme/shop (trunk).", "problem")
    assert (failed.detail, failed.link.url) == ("Commit 1", github.runs[0]["html_url"])
    assert recovered.text == "Tests passes again on acme/shop (trunk)."
    assert recovered.tone == lint.tone == "recovery"
    assert recovered.subject == failed.subject != lint.subject


async def test_runs_with_no_verdict_and_those_of_forks_change_nothing(github):
    github.run("timed_out")
    github.run("success", workflow=2)
    for workflow in 1, 2:
        for conclusion in None, "cancelled", "skipped", "neutral", "action_required", "stale":
            github.run(conclusion, workflow)
    github.run("success", fork=True)
    github.run("failure", workflow=2, fork=True)
    github.run("failure", workflow=2)["head_repository"] = None  # the fork is gone

    assert await states() == ["failing", "passing"]


async def test_a_rerun_is_no_recovery_until_it_passes(github):
    github.run("success")
    run = github.run("failure")

    for conclusion, expected in (None, []), ("cancelled", []), ("success", ["passing"]):
        run.update(run_attempt=2, conclusion=conclusion)
        assert await states() == expected


async def test_a_rerun_of_an_old_commit_does_not_outrank_a_newer_run(github):
    github.run("failure")["run_attempt"] = 2
    github.run("success")

    assert await states() == ["passing"]


async def test_a_named_workflow_is_found_behind_a_busy_one(github):
    github.run("startup_failure", workflow=2)
    for _ in range(100):
        github.run("failure")

    for name in "lint", "lint.yml":
        assert await told(workflow=name) == ["Lint could not start on acme/shop (trunk)."]


async def test_a_disabled_workflow_is_left_out(github):
    github.run("failure")
    github.workflows[0]["state"] = "disabled_manually"

    assert await told() == []


@pytest.mark.parametrize("name", ["--help", "-X DELETE", "a&b=c#d/é", "{branch}:repo"])
async def test_names_stay_names(github, name):
    github.workflows[0]["name"] = name
    github.run("failure", branch=name)

    assert await told(branch=name, workflow=name) == [f"{name} failed on acme/shop ({name})."]


async def test_the_owners_display_settings_do_not_reach_the_data(github):
    os.environ.update(CLICOLOR_FORCE="1", GH_FORCE_TTY="80", GH_DEBUG="api", GH_PAGER="false")
    github.run("failure")

    assert await told() == ["Tests failed on acme/shop (trunk)."]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"repo": "-acme/-shop"}, "cannot find -acme/-shop. Check the name"),
        ({"branch": "trnuk"}, "cannot find the branch trnuk of acme/shop"),
        ({"workflow": "Test"}, "Name one of: Tests, Lint"),
    ],
)
async def test_a_wrong_name_is_never_silence(github, fields, reason):
    with pytest.raises(ToolError, match=reason):
        await told(**fields)


@pytest.mark.parametrize("repo", ["shop", "a/b/c", "a/..", "a/b?x", "a/b\n", "{owner}/{repo}"])
async def test_a_repo_is_only_an_owner_and_a_name(github, repo):
    with pytest.raises(ToolError, match="owner/name"):
        await told(repo=repo)
    assert github.calls == []


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        (403, "gh auth status.*HTTP 403"),
        (502, "HTTP 502"),
        (b"<html>Sign in to the Wi-Fi", "cannot read acme/shop"),
        ({}, "no data"),
        ({"workflows": []}, "no active workflow"),
    ],
)
async def test_a_bad_answer_says_what_went_wrong(github, page, reason):
    github.pages["/actions/workflows"] = page

    with pytest.raises(ToolError, match=reason):
        await told()


@pytest.mark.parametrize("token", ["", "revoked"])
async def test_signed_out_says_how_to_sign_in(github, token):
    os.environ["GH_TOKEN"] = token

    with pytest.raises(ToolError, match="Run `gh auth login`"):
        await told()


async def test_a_missing_gh_is_named(github, tmp_path):
    os.environ["PATH"] = str(tmp_path)

    with pytest.raises(ToolError, match="`gh` is not on the service's PATH"):
        await told()


async def test_a_hanging_gh_is_ended(github, monkeypatch):
    monkeypatch.setattr(_program, "PATIENCE_SECONDS", 0.5)
    github.awake.clear()

    with pytest.raises(ToolError, match="`gh` gave no answer"):
        await told()
    assert "gh" not in [child.name() for child in psutil.Process().children()]
