"""`cognix demo`, as a new owner goes through it, with the real Claude Code behind the drawer."""

import re
import sys
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from cognix.testing import CallTool, Say, ScriptedModel, Service
from tests.plugins.web.harness import card, composer, last_reply, press, serious_issues
from tests.support import claude
from tests.support.terminal import Terminal
from tests.support.tools import scrubbed_env

pytestmark = pytest.mark.real

HAND_OVER = """\
for task in api("GET", "/tasks"):
    if task["assignee"] == "Sales" and not task["done"]:
        api("PATCH", f"/tasks/{task['id']}", body={"assignee": "Support"})
"""


def test_the_four_things_to_try_work_on_the_owners_brain_and_leave_nothing(new_page, tmp_path):
    home, env = tmp_path / "home", scrubbed_env(tmp_path / "owner")
    page = new_page(viewport={"width": 1280, "height": 720})
    drawer = page.frame_locator("iframe[title=Cognix]")
    support = page.get_by_role("region", name="Support").get_by_role("listitem")

    def send(question):
        page.get_by_role("button", name=question).click()
        expect(composer(drawer)).to_have_value(re.compile(question))
        composer(drawer).press("Enter")

    def owners_files():
        """Even a reader of SQLite makes an index and an empty log beside the database."""
        files = (it for it in home.rglob("*") if it.is_file() and it.suffix != ".db-shm")
        return {it: content for it in files if (content := it.read_bytes())}

    with ScriptedModel() as model:
        config = claude.config(claude.setup(tmp_path / "claude", model.url))
        with Service(home, config) as own:
            own.call("PATCH", "/settings", {"model": "haiku", "persona": "You are a pirate."})
        before = owners_files()
        command = [sys.executable, "-m", "cognix", "demo", "--print"]
        with Terminal(command, env | {"COGNIX_HOME": str(home)}, tmp_path) as terminal:
            link = re.search(r"http\S+", terminal.sees("Claude Code", "Ctrl-C"))[0]
            page.goto(link)

            model.script(
                CallTool("docs_search", {"query": "editor role"}),
                Say("Sales and Support change tasks [members.md#Roles]."),
            )
            send("What can an editor do, and")
            expect(last_reply(drawer)).to_contain_text("change tasks")
            expect(last_reply(drawer).get_by_role("group", name="Sources")).to_contain_text("Roles")
            assert "haiku" in model.requests[0].body["model"]
            assert "pirate" not in model.requests[0].text
            assert serious_issues(page) == []

            model.script(CallTool("script_run", {"code": HAND_OVER}), Say("Handed over."))
            send("Hand Sales")
            expect(support).to_have_count(2)
            drawer.get_by_role("button", name=re.compile("^Confirm")).click()
            expect(support).to_have_count(6)
            expect(last_reply(drawer)).to_contain_text("Handed over.")

            drawer.get_by_role("button", name=re.compile("^Undo")).click()
            expect(support).to_have_count(2)

            watch = {"action": "add", "fields": {"kind": "items", "path": "/tasks"}}
            model.script(CallTool("watch_set", watch), Say("I will."))
            send("Tell me when")
            asking = card(drawer, "Confirm this change")
            expect(asking).to_contain_text("Add a watch: New task")
            expect(asking.locator(".diff")).to_contain_text("Checks every 5 minutes")
            press(asking, "Confirm")
            expect(last_reply(drawer)).to_contain_text("I will.")
            press(page, "have someone add one")
            expect(page.get_by_role("checkbox", name="Fix the porch lamp")).to_be_visible()
            expect(drawer.locator(".timeline")).to_contain_text("Fix the porch lamp")

            (other := new_page()).goto(link)
            expect(other.get_by_role("alert")).to_contain_text("That link has been used")

            [demo] = [it for it in psutil.Process().children() if "demo" in it.cmdline()]
            started = demo.children(recursive=True)
            terminal.press("\x03")
            assert terminal.exit_status() == 0

    assert started
    assert psutil.wait_procs(started, timeout=10)[1] == []
    assert list(Path(env["TMPDIR"]).iterdir()) == []
    assert owners_files() == before
