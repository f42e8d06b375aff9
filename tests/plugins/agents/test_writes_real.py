"""Each real CLI as a coding agent: a card for a write is true of the real file."""

import json

import pytest

from cognix._agents.writes import checked
from cognix.plugin import Ended, Permission, Work
from cognix.testing import CallTool, Say
from tests.support.owners import edit, patch, write
from tests.support.talks import talking

pytestmark = pytest.mark.real

OWN_TOOLS = pytest.mark.parametrize("bench", ["claude", "opencode"], indirect=True)


def hunks(card):
    return card["diff"].split("\n", 2)[2]


def allow_after_saving(bench, name):
    service = bench.service
    [card] = service.until(lambda: service.call("GET", "/actions", state="pending")["actions"])
    with (bench.project / name).open("a") as file:
        file.write("mine\n")
    with pytest.raises(AssertionError, match=f"{name} changed after the card was drawn"):
        service.call("POST", f"/actions/{card['id']}/confirm")


def test_what_the_owner_saves_under_a_waiting_card_is_kept(bench):
    project, owner = bench.project, bench.owner
    write({project / "a.py": "x = 1\n", project / "b.py": "old\n"})
    bench.model.script(
        *edit(bench, "a.py", "x = 1", "x = 5"),
        *[owner.read(str(project / "b.py"))] * (owner.cli == "claude"),
        *(owner.create(str(project / name), "agent") for name in ("b.py", "new.py")),
        Say("Done."),
    )
    with bench.serve():
        bench.create()
        for name in ("a.py", "b.py", "new.py"):
            allow_after_saving(bench, name)
        bench.finish()

        assert [it["verdict"] for it in bench.requests()] == ["Stale, not run"] * 3
        kept = [(project / name).read_text() for name in ("a.py", "b.py", "new.py")]
        assert kept == ["x = 1\nmine\n", "old\nmine\n", "mine\n"]
        assert "a.py changed after the card was drawn" in bench.sent()


@pytest.mark.parametrize("bench", ["codex", "codex-zed"], indirect=True)
def test_a_move_and_a_deletion_go_stale_too(bench):
    write({bench.project / name: "x\ny\n" for name in ("from.txt", "gone.txt")})
    move = patch("*** Update File: from.txt", "*** Move to: to.txt", "@@", "-x", "+z")
    bench.model.script(move, patch("*** Delete File: gone.txt"), move, Say("Done."))
    with bench.serve():
        bench.create()
        allow_after_saving(bench, "from.txt")
        allow_after_saving(bench, "gone.txt")
        bench.answer_all("confirm")

    left = {path.name: path.read_text() for path in bench.project.glob("*.txt")}
    assert left == {"to.txt": "z\ny\nmine\n", "gone.txt": "x\ny\nmine\n"}


@OWN_TOOLS
def test_an_edit_that_would_garble_a_file_is_refused(bench):
    original = "# ação café\nx = 1\n".encode("cp1252")
    (bench.project / "legacy.py").write_bytes(original)
    bench.model.script(*edit(bench, "legacy.py", "x = 1", "x = 2"), Say("Done."))
    with bench.serve():
        bench.create()

        assert bench.answer_all("confirm") == []
        if bench.owner.cli == "opencode":  # Claude Code declines by itself
            assert "legacy.py is not UTF-8 text: line 1" in bench.requests()[0]["reason"]
        assert (bench.project / "legacy.py").read_bytes() == original


def test_a_card_shows_the_change_in_its_place_in_the_real_file(bench):
    lines = [f"    line {number}\n" for number in range(1, 501)]
    (bench.project / "long.py").write_text("".join(lines))
    (bench.project / "marked.txt").write_bytes(b"\xef\xbb\xbfone\ntwo\n")
    bench.model.script(
        *edit(bench, "long.py", "    line 400", "    changed"),
        *edit(bench, "marked.txt", "two", "three"),
        Say("Done."),
    )
    with bench.serve():
        bench.create()
        bench.answer_all("confirm")

        before, after = (" " + " ".join(it) for it in (lines[396:399], lines[400:403]))
        assert [hunks(it) for it in bench.requests()] == [
            f"@@ -397,7 +397,7 @@\n{before}-    line 400\n+    changed\n{after.rstrip()}",
            "@@ -1,2 +1,2 @@\n one\n-two\n+three",
        ]
        assert [it["verdict"] for it in bench.requests()] == ["Done", "Done"]
        assert bench.requests()[0]["note"].startswith("You can undo this with the run's")


@OWN_TOOLS
def test_a_card_shows_every_replacement_and_no_line_ending_that_stays(bench):
    (bench.project / "many.py").write_bytes(b"v = 1\r\n" * 30)
    bench.model.script(*edit(bench, "many.py", "v = 1", "v = 2", everywhere=True), Say("Done."))
    with bench.serve():
        bench.create()
        bench.answer_all("confirm")

        assert hunks(bench.requests()[0]).split("\n")[1:] == ["-v = 1"] * 30 + ["+v = 2"] * 30
        assert (bench.project / "many.py").read_bytes() == b"v = 2\r\n" * 30


@pytest.mark.parametrize("bench", ["claude"], indirect=True)
def test_a_card_shows_the_line_break_that_claude_code_deletes_with_a_text(bench):
    write({bench.project / "a.txt": "one two\nthree\n"})
    bench.model.script(*edit(bench, "a.txt", " two", ""), Say("Done."))
    with bench.serve():
        bench.create()
        bench.answer_all("confirm")

        written = (bench.project / "a.txt").read_text().rstrip()
        assert hunks(bench.requests()[0]).endswith(f"-one two\n-three\n+{written}")


def test_only_the_changed_lines_of_a_private_file_are_stored(bench):
    write({bench.project / ".env": "SMTP=quince\nDEBUG=0\n"})
    *reads, change = edit(bench, ".env", "DEBUG=0", "DEBUG=1")
    past_the_secret = [CallTool(it.name, it.arguments | {"offset": 2}) for it in reads]
    bench.model.script(*past_the_secret, change, Say("Done."))
    with bench.serve():
        bench.create("Go.")
        if reads:
            bench.answer("confirm")
        bench.answer_all("deny")

        card = bench.requests()[-1]
        assert "change .env, which may be private" in card["title"]
        assert card["diff"].endswith("@@\n-DEBUG=0\n+DEBUG=1")
        assert "quince" not in json.dumps([bench.requests(), bench.run()])


@pytest.mark.parametrize("bench", ["opencode"], indirect=True)
def test_a_failure_is_told_without_opencodes_markup(bench):
    slow = CallTool("bash", {"command": "sleep 9", "description": "Wait", "timeout": 200})
    bench.model.script(slow, Say("Done."))
    with bench.serve():
        bench.create()
        bench.answer_all("confirm")

        late = bench.requests()[0]["reason"]
        assert "exceeding timeout" in late
        assert not any(noise in late for noise in ("<", "(no output)"))


async def written(bench, *calls):
    """Allow these calls. A request must name each file that changes, and its step must end."""
    project, announced, open_steps = bench.project, {}, {}

    def files():
        paths = [*project.rglob("*"), *bench.home.glob("*.txt"), *project.parent.glob("*.txt")]
        return {it: it.read_bytes() for it in paths if it.is_file() and ".git" not in it.parts}

    bench.model.script(*calls, Say("Done."))
    before = files()
    async with talking(bench) as talk:
        talk.cli.prompt("Go.")
        while not isinstance(report := await talk.until(Permission | Work | Ended), Ended):
            if isinstance(report, Permission):
                if names := {*report.writes, *(edit.path for edit in report.edits)}:
                    assert checked(report, project, bench.env).refusal is None
                    open_steps[report.step] = {(project / name).resolve() for name in names}
                talk.cli.permit(report.id, allowed=True)
            elif report.state != "running":
                announced |= {it: files().get(it) for it in open_steps.pop(report.id, ())}
    after = files()
    assert not open_steps
    assert announced == {
        it: after.get(it) for it in before | after if before.get(it) != after.get(it)
    }
    return {path.name: content for path, content in announced.items()}


@pytest.mark.parametrize("bench", ["opencode", "codex", "codex-zed"], indirect=True)
async def test_a_patch_names_all_that_it_adds_changes_moves_and_deletes(bench):
    write({bench.project / name: "x\ny\n" for name in ("changed", "from", "gone", "replaced")})
    write({bench.project / "empty": "", bench.project / "marked": "\ufeffw\nx\n"})
    change = ("@@", "-x", "+z")
    calls = [
        patch(
            *("*** Add File: sub/new", "+n", "*** Update File: changed", *change),
            *("*** Update File: from", "*** Move to: to", *change, "*** Delete File: gone"),
        ),
        patch("*** Delete File: empty"),
        patch("*** Add File: replaced", "+n"),
        patch("*** Update File: marked", *change),
    ]
    if bench.owner.cli == "opencode":  # it gives this tool only to OpenAI's models
        config = bench.home / ".config/opencode/opencode.json"
        name = json.loads(config.read_text())["model"].partition("/")[2]
        config.write_text(config.read_text().replace(f'{name}"', 'gpt-5"'))
        calls = [CallTool(it.name, {"patchText": it.arguments["input"]}) for it in calls]

    assert await written(bench, *calls) == {
        **dict.fromkeys(["new", "replaced"], b"n\n"),
        **dict.fromkeys(["changed", "to"], b"z\ny\n"),
        **dict.fromkeys(["from", "gone", "empty"]),
        "marked": "\ufeffw\nz\n".encode(),
    }


@pytest.mark.parametrize("bench", ["claude"], indirect=True)
async def test_an_edit_of_a_notebook_names_it(bench):
    cell = {"id": "c", "cell_type": "code", "source": "old", "metadata": {}, "outputs": []}
    path = bench.project / "a.ipynb"
    write({path: {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}})
    change = {"notebook_path": str(path), "cell_id": "c", "new_source": "quince"}

    files = await written(bench, bench.owner.read(str(path)), CallTool("NotebookEdit", change))

    assert b"quince" in files["a.ipynb"]


async def test_a_request_names_the_file_that_is_written_however_the_model_spells_it(bench):
    project = bench.project
    (project / "a/b").mkdir(parents=True)
    (project / "link").symlink_to("a/b")
    names = ["~/1.txt", "link/../../2.txt", f"{project}/link/../3.txt", " 4.txt ", f" {project}/5"]

    files = await written(bench, *(bench.owner.create(name, "x") for name in names))

    assert len(files) == (3 if bench.owner.cli == "claude" else 5)  # it never leaves the folder
