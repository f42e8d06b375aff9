"""The Brains screen of an owner who has no agent CLI yet."""

import pytest
from playwright.sync_api import expect

from cognix.testing import Service
from tests.plugins.web.harness import go, press, serious_issues

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    env = {"PATH": str(tmp_path_factory.mktemp("empty"))}
    with Service(tmp_path_factory.mktemp("home"), {}, env=env) as service:
        yield service


def test_each_missing_brain_has_its_command_and_an_unproven_one_comes_last(page):
    go(page, "brains")

    missing = page.locator(".section", has_text="Not installed").locator(".row")
    command = "npm install -g @anthropic-ai/claude-code"
    expect(missing.first).to_have_text(f"Claude Code{command}")
    expect(missing.last).to_contain_text("AntigravityUnproven")
    expect(page.locator(".screen").get_by_role("heading")).to_have_text(["Not installed"])
    expect(page.locator(".row", has_text="No brain")).to_contain_text("In use")
    press(page, "Copy the command that installs Claude Code")
    assert page.evaluate("navigator.clipboard.readText()") == command
    assert serious_issues(page) == []
