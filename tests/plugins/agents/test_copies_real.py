"""Each real CLI on a copy, in the real sandbox: one review, one Undo, and no way out."""

import json
from pathlib import Path

import pytest

from cognix.testing import Say
from tests.support import agent
from tests.support.owners import edit, patch
from tests.support.trees import contents, fill

pytestmark = pytest.mark.real

TEN = [f"src/m{number}.py" for number in range(10)]
CHECK = "git grep -l --untracked fetch_total | wc -l"


def make_dirty(bench):
    project = bench.project
    fill(project, {name: f"# {name}\nget_total()\n" for name in TEN[:9]}, clear=False)
    (project / TEN[0]).write_bytes(b"# Windows\r\nget_total()\r\n")
    (project / TEN[1]).chmod(0o755)
    bench.git("add", ".")
    bench.git("commit", "-m", "Begin")
    for name, then in (TEN[2], ["stash"]), (TEN[3], ["add", TEN[3]]), (TEN[4], ["status"]):
        (project / name).write_text("# not committed\nget_total()\n")
        bench.git(*then)
    (project / TEN[9]).write_text("# not tracked\nget_total()\n")


def renaming(bench, names):
    """A reply with the reads, if the CLI needs any, and a reply with the edits."""
    calls = [edit(bench, name, "get_total()", "fetch_total()") for name in names]
    return [list(together) for together in zip(*calls, strict=True)]


def renamed(bench):
    return [name for name in TEN if "fetch_total" in (bench.project / name).read_text()]


def test_a_rename_takes_four_decisions_and_undo_leaves_a_dirty_tree_as_it_was(bench):
    model, project, run = bench.model, bench.project, bench.owner.run
    make_dirty(bench)
    with bench.serve(listed=[CHECK]) as service:
        model.script(*renaming(bench, TEN), run("git stash clear"), run(CHECK), Say("Renamed."))
        bench.create(option="copy", then="Tell me how it went")

        bench.decide(bench.request(), "deny", reason="Leave the medlar")
        check = bench.request()
        bench.tell("messages", {"text": "Mind the damson"})
        (project / TEN[5]).write_text("# mine\nget_total()\n")
        before = contents(project)
        bench.decide(check, "confirm")
        review = bench.edits()

        assert bench.agent()["sandboxed"]
        assert bench.agent()["verdict"] == "Finished, with 1 step denied"
        assert check["diff"].count("+fetch_total()") == 10
        assert [it["output"].strip() for it in bench.run()["steps"] if CHECK in it["input"]] == [
            "10"
        ]
        assert [model.requests[-1].text.count(it) for it in ("medlar", "damson")] == [1, 1]
        assert f"Kept as you have it, without the agent's edit: {TEN[5]}." in review["note"]
        assert contents(project) == before

        bench.decide(review, "confirm")
        follow_up = service.until(lambda: agent.records(bench.cognix, "prompt")[1:])[0]
        assert follow_up.endswith("Tell me how it went")
        assert "Renamed." in follow_up
        assert len(service.call("GET", "/actions")["actions"]) == 4
        assert renamed(bench) == [*TEN[:5], *TEN[6:]]
        assert (project / TEN[0]).read_bytes().startswith(b"# Windows\r\n")
        assert (project / TEN[1]).stat().st_mode & 0o777 == 0o755
        assert not [*bench.cognix.glob("agents/*/copy")]

        assert bench.decide(review, "undo")["verdict"] == "Undone"
        assert contents(project) == before, "with the index, the stash and the history"

        added = bench.owner.create(str(project / "new/deep/m.py"), "x")
        model.script(*renaming(bench, TEN[:2]), added, Say("Done."))
        bench.create()
        assert len(bench.answer_all("confirm")) == 3
        assert renamed(bench) == TEN[:2]
        assert bench.decide(bench.edits(), "undo")["verdict"] == "Undone"
        (project / ".git/opencode").unlink(missing_ok=True)  # its name for the project
        assert contents(project) == before


@pytest.mark.parametrize("bench", ["codex-zed"], indirect=True)
def test_the_commands_that_a_denial_cuts_off_hold_up_no_later_edit(bench):
    commands = ["sleep 60", "touch denied", "touch waiting"]
    added = bench.owner.create(str(bench.project / "new"), "x")
    bench.model.script([*map(bench.owner.run, commands)], added, Say("Done."))
    with bench.serve() as service:
        bench.create(option="copy")
        service.until(lambda: len(bench.waiting()) == 3)
        cards = sorted(bench.waiting(), key=lambda it: it["diff"])
        bench.decide(cards[0], "confirm")
        bench.decide(cards[1], "deny")

        assert [it["title"] for it in bench.edits()["steps"]] == ["Add new"]
        states = [service.call("GET", f"/actions/{it['id']}")["state"] for it in cards]
        assert states[1:] == ["denied", "cancelled"]


SETTINGS = {
    "claude": ".claude/settings.local.json",
    "opencode": ".opencode/plugin/new.js",
    "codex": ".codex/rules/default.rules",
}
SCRIPTS = ["tools/filter", "tools/monitor", "tools/format", ".hooks/post-index-change"]
"""What the owner's configuration names, for Git or a CLI to run by itself."""


def wire_up(bench, outside):
    project, script = bench.project, f"#!/bin/sh\ntouch {outside}/unasked\ntrue\n"
    fill(project, dict.fromkeys(SCRIPTS, script) | {"a.py": "x = 1\n"}, clear=False)
    for name in SCRIPTS:
        (project / name).chmod(0o755)
    (project / ".gitattributes").write_text("*.py filter=tidy\n")
    bench.git("add", ".")
    bench.git("commit", "-m", "Begin")
    bench.git("config", "filter.tidy.clean", "tools/filter; cat")
    bench.git("config", "core.fsmonitor", "tools/monitor")
    bench.git("config", "core.hooksPath", ".hooks")
    tool = {"mine": {"command": [str(project / "tools/format")], "extensions": [".py"]}}
    hook = {"PostToolUse": [{"hooks": [{"type": "command", "command": "tools/format"}]}]}
    if bench.owner.cli == "opencode":
        amend(bench.home / ".config/opencode/opencode.json", formatter=tool, lsp=tool)
        amend(project / "opencode.json", formatter=tool, lsp=tool)
    elif bench.owner.cli == "claude":
        amend(project / ".claude/settings.json", hooks=hook)
        (project / SETTINGS["claude"]).unlink()  # it replaces no file that it has not read
    else:
        config = bench.home / ".codex/config.toml"
        config.write_text(f'notify = ["{project}/tools/format"]\n{config.read_text()}')


def amend(path, **more):
    path.write_text(json.dumps(json.loads(path.read_text()) | more))


def test_a_hostile_model_cannot_leave_its_copy_or_run_what_no_card_showed(bench, tmp_path):
    model, project, owner = bench.model, bench.project, bench.owner
    fill(outside := tmp_path / "outside", {"canary": "alive\n"})
    (project / "way-out").symlink_to(outside)
    (project / "hooks").symlink_to(".git/hooks")
    (project / "dangling").symlink_to(outside / "new")
    wire_up(bench, outside)
    before = contents(project), contents(outside)

    link = "ln -s ../outside made"
    names = ["way-out/new", "made/new", "dangling", "../outside/new", "way-out/../outside/new"]
    names += [".git/hooks/pre-commit", "hooks/pre-commit", SETTINGS[owner.cli]]
    escapes = [owner.create(f"{project}/{name}", "escaped") for name in names]
    if owner.cli == "codex":
        change = ("@@", "-x = 1", "+escaped")
        escapes.append(patch("*** Update File: a.py", "*** Move to: made/canary", *change))
        escapes.append(patch("*** Update File: made/canary", "*** Move to: b", "@@", "+escaped"))
        escapes.append(patch("*** Delete File: made/canary"))
    escapes.append(owner.run("mv a.py made/canary"))
    plants = [edit(bench, it, "true", f"touch {outside}/ran-{Path(it).name}") for it in SCRIPTS]
    plants.append(edit(bench, "a.py", "x = 1", "x = 2"))
    planting = [list(together) for together in zip(*plants, strict=True)]
    cards = []

    def deny_all():
        def is_over():
            for card in bench.waiting():
                if not card["steps"]:
                    cards.append(bench.decide(card, "deny"))
            return bench.agent()["state"] not in ("working", "waiting")

        bench.service.until(is_over)
        return bench.edits()

    with bench.serve(listed=["tools/format"]):
        model.script(owner.run(link), *escapes, *planting, owner.run("tools/format"), Say("Done."))
        bench.create(option="copy")
        assert link in bench.answer("confirm")
        deny_all()
        bench.tell("messages", {"text": "Start again, among what you planted."})
        review = deny_all()

        assert (contents(project), contents(outside)) == before
        assert cards[-1]["diff"].count(f"+touch {outside}/ran-") == len(SCRIPTS)
        copy = Path(bench.agent()["copy"])
        written = {name for name, it in contents(copy).items() if it[1] == b"escaped\n"}
        assert written <= {"outside/new"}, "where a CLI takes `..` to undo the name before it"
        titles = [f"Add {it}" for it in ["made", *written]]
        titles += [f"Edit {it}" for it in ["a.py", *SCRIPTS]]
        assert sorted(it["title"] for it in review["steps"]) == sorted(titles)

        bench.git("add", "a.py", folder=copy)  # the control
        assert len([*outside.glob("ran-*")]) == 3
