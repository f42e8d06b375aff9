"""An agent's edits through the real service: on a copy or in place, reviewed, undone, followed."""

import os
import signal
import subprocess
import venv
from pathlib import Path

import pytest

from tests.support import agent, tools
from tests.support.crew import Crew
from tests.support.trees import contents, fill

FILES = {"a.py": "old a\n", "src/b.py": "old b\n", "api_key.py": "old c\n", ".gitignore": "out/\n"}


@pytest.fixture(scope="module", params=["bare", pytest.param("sandboxed", marks=pytest.mark.real)])
def service(request, tmp_path_factory):
    path = tools.tool("bwrap") and tools.PATH if request.param == "sandboxed" else os.defpath
    with Crew(tmp_path_factory.mktemp("edits").resolve(), path=path) as service:
        service.cognix("allow", service.work, "--command", "cat a.py")
        yield service


@pytest.fixture
def crew(service):
    fill(service.work, FILES)
    service.before = contents(service.work)
    return service


def edit(name, after="new\n"):
    return ["edit", name, "", after]


def agent_now(crew, made):
    return crew.call("GET", f"/agents/{made.id}")


def edits_of(crew, made):
    return crew.call("GET", f"/actions/{crew.reaches(made, 'finished')['edits']}")


def wait_for_no_copy(crew, made):
    crew.until(lambda: not [*(crew.home / "agents" / made.id).glob("copy")])
    assert agent_now(crew, made)["copy"] is None


@pytest.mark.invariant(29)
def test_on_a_copy_a_job_with_its_check_takes_three_decisions_and_one_undo(crew):
    move = "mkdir -p lib/new out && mv src/b.py lib/new && /bin/rmdir src && touch out/built"
    steps = edit("a.py"), edit("api_key.py"), ["run", "cat a.py"], ["run", "cat a.py"]
    made = crew.delegate(*steps, ["run", move], option="copy")

    check = crew.pending()
    assert "+cat a.py\n--- a.py" in check["diff"]
    assert "-old a\n+new" in check["diff"]
    crew.decide(check, "confirm")
    second = crew.pending()
    assert second["diff"] == f"+{move}", "the listed command ran again, on what was seen"
    crew.decide(second, "confirm")
    review = edits_of(crew, made)
    assert [it["output"] for it in crew.run_of(made)["steps"][2:4]] == ["new\n", "new\n"]
    assert contents(crew.work) == crew.before
    assert [it["title"] for it in review["steps"]] == [
        "Edit a.py",
        "Edit api_key.py",
        "Add lib/new/b.py",
        "Delete src/b.py",
    ]

    assert crew.decide(review, "confirm", skip=[0])["verdict"] == "Done, with 1 left out"
    wait_for_no_copy(crew, made)
    now = contents(crew.work)
    assert (now["a.py"][1], now["api_key.py"][1], "src" in now) == (b"old a\n", b"new\n", False)
    assert crew.decide(review, "undo")["verdict"] == "Undone"
    assert contents(crew.work) == crew.before


def test_a_file_that_the_owner_changes_meanwhile_is_kept_and_named(crew, tmp_path):
    steps = edit("a.py"), edit("src/b.py"), edit("c.py"), ["wait_for", str(tmp_path / "go")]
    made = crew.delegate(*steps, option="copy")
    crew.until(lambda: len(crew.run_of(made)["steps"]) == 3)
    (crew.work / "a.py").write_text("mine\n")
    (tmp_path / "go").touch()
    first = edits_of(crew, made)
    assert "Kept as you have it, without the agent's edit: a.py." in first["note"]

    (crew.work / "c.py").write_text("mine too\n")
    assert crew.http.post(f"/actions/{first['id']}/confirm").status_code == 409
    again = crew.pending()
    assert [it["state"] for it in again["steps"]] == ["skipped", "skipped", "pending"]
    assert crew.http.post(f"/actions/{again['id']}/confirm", json={"skip": [2]}).status_code == 400
    crew.decide(again, "confirm")

    texts = [(crew.work / it).read_text() for it in ("a.py", "c.py", "src/b.py")]
    assert texts == ["mine\n", "mine too\n", "new\n"]
    crew.call("POST", f"/agents/{made.id}/messages", {"text": "Again"})
    crew.reaches(made, "finished")
    assert "not in the project: Edit a.py; Edit c.py." in crew.heard()[-1]


def test_a_message_takes_the_card_back_and_the_work_goes_on_in_the_same_copy(crew):
    made = crew.delegate(edit("a.py"), option="copy")
    first = edits_of(crew, made)

    crew.call("POST", f"/agents/{made.id}/messages", {"text": agent.script(edit("c.py"))})

    second = edits_of(crew, made)
    assert crew.call("GET", f"/actions/{first['id']}")["state"] == "cancelled"
    assert second["counts"] == ["1 file edited", "1 file added"]
    assert crew.decide(second, "deny")["verdict"] == "Dropped"
    wait_for_no_copy(crew, made)
    assert contents(crew.work) == crew.before


@pytest.mark.invariant(29)
def test_what_leaves_the_copy_or_could_loosen_it_still_asks(crew, tmp_path):
    (crew.work / "way-out").symlink_to(tmp_path)
    fill(crew.work, FILES | {".env": "A=1\n", "out/db": "rows\n"}, clear=False)
    subprocess.run(["git", "init", "-q", crew.work], env=crew.env, check=True)
    names = [
        "way-out/x",
        "../x",
        "way-out/../x",
        str(tmp_path / "x"),
        ".git/hooks/pre-commit",
        "src/.CODER/settings.json",
        "HEAD",
        ".env",
        "out/db",
        "~/x",
    ]
    made = crew.delegate(edit(".gitignore", "\n"), *map(edit, names), option="copy")

    if not agent_now(crew, made)["sandboxed"]:
        assert "change .gitignore" in crew.decide(crew.pending(), "confirm")["title"]
    for _ in names:
        crew.decide(crew.pending(), "deny")

    review = edits_of(crew, made)
    assert [it["title"] for it in review["steps"]] == ["Edit .gitignore"]
    crew.decide(review, "deny")


def test_a_virtual_environment_leads_to_the_copys_code(crew):
    venv.create(home := crew.work / ".venv", symlinks=True)
    [site] = home.glob("lib/*/site-packages")
    script = f"#!/bin/sh\nexec '{home}/bin/python' -c 'import shop; print(shop.PRICE)'\n"
    files = {"src/shop.py": "PRICE = 1\n", ".venv/bin/check": script}
    fill(crew.work, files | {site / "shop.pth": f"{crew.work}/src\n"}, clear=False)
    (crew.work / "linked").symlink_to(crew.work / "src")
    (home / "bin/check").chmod(0o755)
    before = contents(crew.work)
    check = ["run", ".venv/bin/check && cat linked/shop.py"]
    made = crew.delegate(edit("src/shop.py", "PRICE = 22\n"), check, option="copy")

    crew.decide(crew.pending(), "confirm")

    review = edits_of(crew, made)
    assert crew.run_of(made)["steps"][1]["output"] == "22\nPRICE = 22\n"
    assert [it["title"] for it in review["steps"]] == ["Edit src/shop.py"]
    assert contents(crew.work) == before
    crew.decide(review, "deny")


@pytest.mark.parametrize("folder", ["main/part", "linked", "linked/part"])
def test_git_on_a_copy_leaves_a_repository_outside_the_folder_alone(crew, folder):
    def git(*words):
        subprocess.run(["git", *words], cwd=crew.work / "main", env=crew.env, check=True)

    files = {".gitignore": "*.log\n", "shared": "beside\n", "part/a.py": "old\n"}
    fill(crew.work / "main", files)
    git("init", "-q")
    git("config", "user.name", "Owner")
    git("config", "user.email", "owner@example.com")
    git("add", ".")
    git("commit", "-qm", "Begin")
    git("worktree", "add", "-q", "../linked")
    before, top = contents(crew.work), "../" if "/" in folder else ""
    look = f"touch new.log && git log --format=%s && git diff --name-only . && cat {top}shared"
    name = "a.py" if top else "part/a.py"
    steps = edit(name), ["run", look], ["run", "git commit -m Mine . ; git branch mine"]
    made = crew.delegate(*steps, option="copy", folder=str(crew.work / folder))

    for _ in range(2):
        crew.decide(crew.pending(), "confirm")

    review = edits_of(crew, made)
    assert crew.run_of(made)["steps"][1]["output"] == "Begin\npart/a.py\nbeside\n"
    assert [it["title"] for it in review["steps"]] == [f"Edit {name}"]
    assert contents(crew.work) == before
    crew.decide(review, "deny")


def test_a_command_can_clear_away_more_files_than_a_card_shows(crew):
    litter = "mkdir junk && cd junk && touch " + " ".join(map(str, range(1001)))
    made = crew.delegate(["run", litter], edit("a.py"), ["run", "rm -r junk"], option="copy")
    crew.decide(crew.pending(), "confirm")

    card = crew.decide(crew.pending(), "confirm")

    assert "-old a\n+new" in card["diff"]
    assert "changed 1,001 more" in card["note"]
    assert crew.decide(edits_of(crew, made), "deny")["counts"] == ["1 file edited"]


def test_no_edit_slips_under_a_command_that_waits(crew, tmp_path):
    go = tmp_path / "go"
    steps = ["together", ["run", "sh a.py"], ["all", ["wait_for", str(go)], edit("a.py")]]
    made = crew.delegate(steps, option="copy")
    command = crew.pending()
    go.touch()

    def both():
        cards = crew.call("GET", "/actions", state="pending")["actions"]
        return cards if len(cards) == 2 else None

    crew.decide(crew.until(both)[1], "confirm")
    crew.until(lambda: "done" in [it["state"] for it in crew.run_of(made)["steps"]])
    stale = crew.http.post(f"/actions/{command['id']}/confirm")
    assert "The copy changed after the card was drawn" in stale.text
    crew.decide(edits_of(crew, made), "deny")


def test_in_place_undo_takes_back_one_file_or_all_but_one_that_was_changed_since(crew):
    steps = edit("a.py"), edit("a.py", "newer\n"), edit("src/b.py"), edit("api_key.py")
    made = crew.delegate(*steps, ["run", "touch ran"])
    for _ in range(5):
        crew.decide(crew.pending(), "confirm")
    edits = edits_of(crew, made)
    assert edits["title"] == f"Agent {agent_now(crew, made)['name']} changed 3 files in {crew.work}"
    assert "cannot take back what its command did" in edits["note"]
    assert edits["steps"][0]["diff"].endswith("-old a\n+newer")

    assert crew.decide(edits, "undo", only=[2])["verdict"] == "Undone in part, 1 of 3"
    assert (crew.work / "a.py").read_text() == "newer\n"
    (crew.work / "src/b.py").write_text("mine\n")
    rest = crew.decide(edits, "undo")

    assert "(Edit src/b.py): It has been changed since" in rest["reason"]
    texts = [(crew.work / it).read_text() for it in ("a.py", "api_key.py", "src/b.py")]
    assert texts == ["old a\n", "old c\n", "mine\n"]


def test_a_follow_up_runs_once_the_edits_are_applied_and_its_changes_take_cards(crew):
    then = "Tell me how it went"
    made = crew.delegate(edit("a.py"), ["say", "Fixed it."], option="copy", then=then)
    assert f"+Follow-up, for Cognix:\n+  {then}" in made.card["diff"]
    review = edits_of(crew, made)
    assert agent_now(crew, made)["follow_up"] == then
    scripts = crew.home / "fake.scripts"
    scripts.write_text('{"*": [["call", "settings_set", {"changes": {"language": "fr"}}]]}')

    crew.decide(review, "confirm")

    card = crew.pending(of_agent=False)
    scripts.unlink()
    prompt = agent.records(crew.home, "prompt")[-1]
    assert (card["class"], agent_now(crew, made)["follow_up"]) == (1, None)
    assert prompt.endswith(then)
    assert '"untrusted_output":"Fixed it."' in prompt
    crew.decide(card, "deny")
    crew.reply(card["turn"])


@pytest.mark.parametrize("end", ["stopped", "failed", "dropped"])
def test_an_agent_that_does_not_finish_its_job_starts_no_follow_up(crew, end):
    last = {"stopped": ["wait"], "failed": ["exit", 1], "dropped": ["say", "Done"]}[end]
    made = crew.delegate(edit("a.py"), last, option="copy", then=f"After it {end}")
    crew.until(lambda: "done" in [it["state"] for it in crew.run_of(made)["steps"]])
    if end == "stopped":
        crew.call("POST", f"/agents/{made.id}/stop")

    crew.decide(crew.pending(), "deny" if end == "dropped" else "confirm")

    wait_for_no_copy(crew, made)
    crew.ask("Anything?")
    assert f"After it {end}" not in [it["text"] for it in crew.thread()["messages"]]


def test_a_denial_says_why(crew):
    made = crew.delegate(["run", "rm a.py"])

    crew.decide(crew.pending(), "deny", reason="Keep that file")

    crew.reaches(made, "finished")
    assert crew.heard()[-1].endswith("I denied your request: Keep that file")


def test_a_launcher_starts_on_unseen_edits_only_after_a_card_that_shows_them(tmp_path):
    with Crew(tmp_path.resolve(), "npx", path=os.defpath) as crew:
        crew.cognix("allow", crew.work)
        made = crew.delegate(edit(".npmrc", "node-options=--require=./x\n"), option="copy")
        for decision, state in ("deny", "interrupted"), ("confirm", "finished"):
            crew.until(lambda: agent_now(crew, made)["verdict"])
            crew.call("POST", f"/agents/{made.id}/messages", {"text": "Again"})
            crew.reaches(made, "waiting")
            assert "+node-options" in crew.decide(crew.pending(), decision)["diff"]
            crew.reaches(made, state)
        assert len(crew.heard()) == 2


def test_a_copy_and_the_way_back_survive_a_kill(tmp_path):
    with Crew(tmp_path.resolve(), path=os.defpath) as crew:
        fill(crew.work, FILES)
        crew.cognix("allow", crew.work)
        in_place = crew.delegate(edit("src/b.py"), ["wait"])
        crew.decide(crew.pending(), "confirm")
        on_copy = crew.delegate(edit("a.py"), ["wait"], option="copy")
        for made in in_place, on_copy:
            crew.until(lambda it=made: "done" in [s["state"] for s in crew.run_of(it)["steps"]])
        crew.until(lambda: crew.call("GET", "/actions")["actions"][1]["verdict"] == "Done")
        crew.stop(signal.SIGKILL)
        crew.start()
        review = crew.pending()
        crew.stop(signal.SIGKILL)
        crew.start()

        assert Path(agent_now(crew, on_copy)["copy"], "a.py").read_text() == "new\n"
        crew.decide(review, "confirm")
        crew.decide({"id": crew.until(lambda: agent_now(crew, in_place)["edits"])}, "undo")
        texts = [(crew.work / it).read_text() for it in ("a.py", "src/b.py")]
        assert texts == ["new\n", "old b\n"]
