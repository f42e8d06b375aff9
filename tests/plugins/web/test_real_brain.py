"""Whole journeys, with the real Claude Code behind the page."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from cognix.testing import CallTool, Say, ScriptedModel, Service, Think, UsageLimit
from tests.plugins.web.harness import card, last_reply, press, say, serious_issues
from tests.support import claude

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture(scope="module")
def service(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("journey")
    config = claude.config(claude.setup(folder / "claude", model.url))
    with Service(folder / "home", config, env={"LANG": "C.UTF-8"}) as service:
        yield service


def test_claude_code_answers_with_a_source_raises_a_card_and_meets_its_limit(model, page):
    model.script(
        [Think("Look it up."), CallTool("docs_search", {"query": "change the persona"})],
        Say("Use **`/persona`** ", "[cognix/settings.md#Change the persona]."),
        CallTool("memory_add", {"text": "Tea at five"}),
        Say("Noted."),
        UsageLimit(datetime.now(UTC) + timedelta(hours=2)),
    )
    expect(page.get_by_role("button", name="Claude Code")).to_be_visible()

    say(page, "How do I change the persona?")
    expect(last_reply(page).locator("strong code")).to_have_text("/persona")
    expect(last_reply(page).get_by_role("group", name="Sources")).to_contain_text("the persona")
    page.get_by_role("button", name=re.compile(r"Context: \d+% used")).click()
    expect(page.get_by_role("dialog", name="Context")).to_contain_text(re.compile("Messages.*Free"))
    assert serious_issues(page) == []
    page.keyboard.press("Escape")

    say(page, "Remember my tea")
    press(card(page, "Confirm this change"), "Confirm")
    expect(last_reply(page)).to_contain_text("Noted.")
    expect(card(page, "Done").get_by_role("button", name="Undo")).to_be_visible()

    say(page, "More")
    expect(card(page, "Usage limit")).to_contain_class("amber")
    expect(page.get_by_role("button", name="Continue")).to_have_count(0)
