"""Each real CLI as a coding agent: its cap, and the real result on each receipt."""

import itertools

import pytest

from cognix._agents.budget import UNPRICED_STEPS
from cognix.testing import CallTool, Say

pytestmark = pytest.mark.real

LISTING = {"claude": "Glob", "opencode": "glob"}


def cap_card(bench):
    service = bench.service
    service.until(lambda: bench.agent()["state"] != "working")
    assert bench.agent()["state"] == "waiting", bench.agent()["reason"]
    [card] = service.until(lambda: service.call("GET", "/actions", state="pending")["actions"])
    return card, len(bench.model.requests)


@pytest.mark.parametrize("bench", ["claude", "opencode"], indirect=True)
def test_a_looping_agent_stops_near_its_cap_and_goes_on_for_one_more_if_allowed(bench):
    cap, tool = 0.03, LISTING[bench.owner.cli]
    bench.model.script(*(CallTool(tool, {"pattern": f"*.{n}"}) for n in range(200)))
    with bench.serve() as service:
        service.call("PATCH", "/settings", {"agent_cap_usd": cap, "spend_cap_usd": cap})
        bench.create()

        card, calls = cap_card(bench)
        first = bench.agent()["usd"]
        assert "reached the cap of $0.03" in card["title"]
        assert "Deny stops the agent" in card["note"]
        assert cap <= first < 3 * cap
        assert calls < 12

        service.call("POST", f"/actions/{card['id']}/confirm")
        card, later_calls = cap_card(bench)
        assert cap <= bench.agent()["usd"] - first < 3 * cap
        assert calls < later_calls < 24
        assert "*.0" in bench.model.requests[-1].text, "it went on in the same conversation"

        service.call("POST", f"/actions/{card['id']}/deny")
        service.until(lambda: bench.agent()["state"] == "interrupted")
        assert len(bench.model.requests) == later_calls
        [line] = [it for it in service.call("GET", "/spend")["days"] if "agent" in it]
        assert line["usd"] == pytest.approx(bench.agent()["usd"])
        assert service.ask("Still there?")["outcome"] == "completed"


@pytest.mark.parametrize("bench", ["claude", "opencode"], indirect=True)
def test_the_cost_is_counted_once_and_an_answer_that_passes_the_cap_just_ends(bench):
    price = {"claude": 2e-6, "opencode": 1e-6}[bench.owner.cli]
    bench.model.script(CallTool(LISTING[bench.owner.cli], {"pattern": "*"}), Say("A."), Say("B."))
    with bench.serve() as service:
        bench.create()
        bench.finish()
        service.call("PATCH", "/settings", {"agent_cap_usd": 0.001})
        bench.tell("messages", {"text": "Again."})
        bench.finish()

        tokens = sum(request.size for request in bench.model.requests) / 4
        assert bench.agent()["usd"] == pytest.approx(tokens * price, rel=0.05)


@pytest.mark.parametrize("bench", ["codex", "codex-zed"], indirect=True)
def test_an_agent_that_reports_no_cost_stops_at_a_number_of_steps(bench):
    bench.model.script(*itertools.repeat(CallTool("no_such_tool"), 200))
    with bench.serve():
        bench.create()

        card, calls = cap_card(bench)

        assert f"{UNPRICED_STEPS} steps with no cost reported" in card["title"]
        assert UNPRICED_STEPS <= calls < 2 * UNPRICED_STEPS


def test_a_receipt_reads_allowed_until_the_real_result_is_known(bench):
    run, create, project = bench.owner.run, bench.owner.create, bench.project
    bench.model.script(
        run("until [ -e go ]; do sleep 0.05; done"),
        run("echo broken; exit 3"),
        create(str(project / "gone/new.txt"), "line"),
        create(str(project / "new.txt"), "line"),
        Say("Done."),
    )
    with bench.serve() as service:
        bench.create()
        bench.answer("confirm")
        assert bench.requests()[0]["verdict"] == "Allowed"
        (project / "go").touch()
        bench.answer("confirm")
        service.until(lambda: len(bench.requests()) == 3)
        (project / "gone").write_text("a file, where the edit needs a folder")
        bench.answer_all("confirm")

        assert [it["verdict"] for it in bench.requests()] == ["Done", "Failed", "Failed", "Done"]
        assert "3" in bench.requests()[1]["reason"]
        assert "broken" in bench.requests()[1]["reason"]
