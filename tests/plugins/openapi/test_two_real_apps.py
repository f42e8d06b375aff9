"""Real Claude Code, real Gitea and a real Prefect server in one thread."""

import contextlib
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from cognix.testing import CallTool, Say, ScriptedModel, Service
from tests.plugins.openapi.harness import arguments
from tests.support import claude
from tests.support.gitea import running_gitea
from tests.support.prefect import running_prefect

pytestmark = pytest.mark.real

CLASSES = '[classes]\n"POST /flow_runs/filter" = 0\n'
FAILED = {"flow_runs": {"state": {"type": {"any_": ["FAILED"]}}}}
ISSUES = "/repos/ada/garden/issues"


@pytest.fixture
def apps():
    with contextlib.ExitStack() as servers, ThreadPoolExecutor() as pool:
        yield list(pool.map(servers.enter_context, [running_gitea(), running_prefect()]))


def test_a_failed_flow_run_becomes_an_issue_after_one_card(apps, tmp_path):
    def respond(request):
        """The issue is made of what Prefect answered, which the script cannot know."""
        match request.results:
            case []:
                return CallTool("api_search", {"query": "filter flow runs"})
            case [found]:
                assert "/flow_runs/filter" in found
                read = arguments("POST /flow_runs/filter", FAILED)
                return CallTool("api_call", read | {"host": "flows"})
            case [_, runs]:
                issue = {"title": "The nightly flow failed", "body": runs}
                return CallTool("api_call", arguments(f"POST {ISSUES}", issue))
        return Say("I opened an issue.")

    gitea, prefect = apps
    gitea.api.post("/user/repos", json={"name": "garden"}).raise_for_status()
    run = prefect.add_failed_run("nightly", "brave-otter", "The disk is full")
    (tmp_path / "flows.toml").write_text(CLASSES)

    with ScriptedModel(respond) as model:
        config = claude.config(claude.setup(tmp_path / "owner", model.url))
        with Service(tmp_path, config | tomllib.loads(gitea.configure(tmp_path))) as service:
            words = "connect", prefect.origin, "--name", "flows", "--classes", "flows.toml"
            options = {"env": service.env, "cwd": tmp_path, "stdin": subprocess.DEVNULL}
            subprocess.check_output([sys.executable, "-m", "cognix", *words], **options)

            turn = service.send("The nightly flow failed. Open an issue about it.")
            card = service.card()
            assert (card["host"], gitea.api.get(ISSUES).json()) == ("main", [])
            assert "The disk is full" in card["diff"]
            service.call("POST", f"/actions/{card['id']}/confirm")

            assert service.reply(turn)["outcome"] == "completed"
            assert [it["state"] for it in service.call("GET", "/actions")["actions"]] == ["applied"]

    [issue] = gitea.api.get(ISSUES).json()
    assert run in issue["body"]
    assert "The disk is full" in issue["body"]
    assert gitea.token not in "".join(it.text for it in model.requests)
