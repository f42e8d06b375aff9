import subprocess
import sys

import pytest
from playwright.sync_api import expect

from cognix.testing import Service
from tests.plugins.web.harness import act, card, composer, press, serious_issues
from tests.support import agent, coder

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("app")


@pytest.fixture(scope="module")
def service(folder, tmp_path_factory):
    root = tmp_path_factory.mktemp("crew")
    config = agent.config(root / "home")
    config["brains"] |= coder.brains(folder)
    with Service(root / "home", config, env=coder.install(root / "site")) as service:
        allow = [sys.executable, "-m", "cognix", "allow", folder]
        subprocess.run(allow, env=service.env, check=True, capture_output=True)
        yield service


def test_an_agent_works_on_its_own_card_and_asks_beside_the_thread(service, page, folder):
    edit = ["edit", str(folder / "login.py"), "old\n", "new\n"]
    task = agent.script(edit, ["say", "**Edited** it.\n\n"], ["wait"])
    create = {"action": "create", "cli": "coder", "name": "fixer", "text": task}
    act(service, ["call", "agent_set", create])
    press(card(page, "Confirm this change"), "Confirm")
    run, request = card(page, "Agent"), card(page, "fixer asks for permission")

    expect(request.locator(".added")).to_contain_text("new")
    expect(run.locator(".tag")).to_have_text("Waiting")
    expect(composer(page)).to_be_visible()
    press(request, "Allow")

    expect(run.locator("strong")).to_have_text("Edited")
    expect(run.locator(".diff .added")).to_be_visible()
    assert (folder / "login.py").read_text() == "new\n"
    assert serious_issues(page) == []
    press(run, "Stop agent")
    expect(run.locator(".tag")).to_have_text("Interrupted")

    run.get_by_label("Message fixer").fill("Go on")
    page.keyboard.press("Enter")
    expect(page.locator(".agent .tag")).to_have_text(["Interrupted", "Finished"])
