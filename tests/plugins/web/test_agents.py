"""One card for an agent's run, in the thread and on the Agents screen."""

import pytest
from playwright.sync_api import expect

from tests.plugins.web.harness import (
    button,
    card,
    go,
    plant,
    play,
    press,
    reload,
    serious_issues,
    start_agent,
)
from tests.support import agent
from tests.support.trees import fill

pytestmark = pytest.mark.real

NAMES = [f"src/f{number}.py" for number in range(10)]
EDITS = [["edit", name, "", "new\n"] for name in NAMES]


@pytest.fixture(scope="module")
def service(service_with_agents):
    return service_with_agents


def test_a_rename_on_a_copy_is_steered_reviewed_and_undone_on_one_card(service, page, folder):
    fill(folder, dict.fromkeys(NAMES, "old\n"))
    task = agent.script(["cost", 0.25], *EDITS, ["run", "rm -r src"], ["say", "Renamed."])
    create = {"action": "create", "cli": "coder", "name": "ada", "text": task, "then": 'Say "how"'}
    play(page, service, ["call", "agent_set", create])
    expect(page.locator(".brief")).to_contain_text('Follow-up, for Cognix: Say "how"')
    press(page, "Work on a copy")
    run = card(page, "Agent")
    expect(button(run, "Allow")).to_be_visible()
    expect(run).to_contain_text("$0.25")
    expect(run.locator(".follow-up")).to_contain_text('Say "how"')

    turn = play(page, service, ["wait"])
    run.get_by_label("Message ada").fill("Mind the tests")
    page.keyboard.press("Enter")
    expect(run.locator(".steering")).to_contain_text("It gets this when its turn ends.")
    page.keyboard.press("Escape")
    expect(run).to_be_focused()
    (folder / NAMES[9]).write_text("mine\n")
    press(run, "Say why not…")
    page.keyboard.type("Keep it")
    page.keyboard.press("Enter")

    expect(run.locator("header .tag")).to_have_text("Finished, with 1 step denied")
    expect(run.locator(".steering").last).to_contain_text("Keep itIt has this.")
    assert service.thread()["turn"] == turn
    service.call("POST", "/stop", {"turn": turn})
    expect(run.get_by_label("Include step 10")).to_be_disabled()
    run.get_by_label("Include step 1", exact=True).uncheck()
    assert serious_issues(page) == []
    press(run, "Apply 8 of 10")
    expect(card(page, "Follow-up")).to_be_visible()
    run.locator(".edits .receipt-head").click()
    press(run, "Undo only: Edit src/f1.py")
    expect(run).to_contain_text("Undone in part, 1 of 8")
    texts = [(folder / name).read_text() for name in NAMES]
    assert texts == ["old\n"] * 2 + ["new\n"] * 7 + ["mine\n"]
    expect(page.locator(".messages > div > .receipt", has_text="ada asks")).to_have_count(0)


def test_a_request_is_answered_from_its_notice_though_its_run_began_long_ago(service, page, folder):
    fill(folder, {"a.py": "old\n"})
    watch = service.call("POST", "/watches", {"kind": "agent.waiting", "urgent": True})
    start_agent(service, "bob", ["run", "true"], ["edit", "a.py", "", "new\n"], ["say", "Edited."])
    page.get_by_role("button", name="Its request").last.click()
    listed = page.locator(".screen .agent", has_text="bob")
    expect(listed).to_be_focused()
    press(listed, "Allow")
    expect(listed.locator(".added")).to_have_text(["+new"])
    assert serious_issues(page) == []
    service.call("DELETE", f"/watches/{watch['id']}")
    go(page, "thread")
    plant(service, *({"role": "owner", "text": f"Later {number}"} for number in range(45)))
    reload(page)

    run = card(page, "Agent")
    press(run, "Allow")

    expect(run.get_by_text("Edited.")).to_be_in_viewport()
    run.locator(".receipt-head:visible").click()
    expect(run.get_by_text("Undo cannot take back what its command did.")).to_be_visible()
    press(run, "Undo")
    expect(card(run, "Undone")).to_be_visible()
    assert (folder / "a.py").read_text() == "old\n"
