"""A copy and a journal, on real folders."""

import os
import random
import subprocess
import venv
from pathlib import Path
from types import SimpleNamespace

import pytest

from cognix._agents import trees
from cognix._agents.copies import Copy
from cognix._agents.file_diffs import with_diffs
from cognix._agents.journal import Journal
from cognix._agents.launching import prepare
from cognix._agents.versions import Versions
from cognix._hosts.sandbox import Sandbox
from cognix.plugin import Job, Launch, Reading
from tests.support.tools import scrubbed_env
from tests.support.trees import contents, fill

NAMES = ["a", "b", "d/a", "d/e/a", "d/e/b", "-rf", "não é.txt", "line\nbreak"]


@pytest.fixture
def stage(tmp_path):
    root = tmp_path.resolve()
    (root / "app").mkdir()
    versions = Versions(root / "versions")
    return Copy(root / "app", root / "place", versions), versions, scrubbed_env(root / "owner")


def scramble(folder, luck):
    for name in luck.sample(NAMES, 4):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        match luck.choice(["text", "bytes", "script", "link", "gone"]):
            case "link":
                path.symlink_to(luck.choice(["./a", "/nowhere", "../x"]))
            case "gone":
                pass
            case kind:
                path.write_bytes(
                    luck.randbytes(9) if kind == "bytes" else b"%d\r\n" % luck.getrandbits(9)
                )
                path.chmod(0o750 if kind == "script" else 0o640)
    for place in (folder / "d/e", folder / "d"):
        if place.exists() and not any(place.iterdir()):
            place.rmdir()


@pytest.mark.parametrize("seed", range(12))
def test_applying_the_changes_gives_the_copy_and_undoing_them_the_folder(stage, seed):
    (copy, versions, env), luck = stage, random.Random(seed)
    scramble(copy.folder, luck)
    before = contents(copy.folder)
    copy.make(env)
    assert contents(copy.root) == before
    copy.before_command([])
    scramble(copy.root, luck)

    changes = with_diffs(copy.changes(env), versions, copy.folder, env)

    assert all(it.diff.count("\n") >= 2 and not it.obstacle for it in changes)
    for it in changes:
        versions.put(Path(it.path), it.new, it.folders)
    assert contents(copy.folder) == contents(copy.root)
    for it in reversed(changes):
        versions.put(Path(it.path), it.old, it.folders)
    assert contents(copy.folder) == before


def test_a_large_folder_is_copied_in_parts_and_whole(stage, monkeypatch):
    monkeypatch.setattr(trees, "_GROUP_FILES", 5)
    copy, _, env = stage
    fill(
        copy.folder,
        {f"{a}/{b}/{c}": c for a in "xy" for b in "pq" for c in "1234"} | {".git/x": ""},
    )

    copy.make(env)

    assert contents(copy.root) == contents(copy.folder)


def test_an_edit_that_keeps_the_size_and_the_time_is_still_the_owners(stage):
    copy, _, env = stage
    fill(copy.folder, {"a": "one"})
    copy.make(env)
    copy.before_command([])
    (copy.root / "a").write_text("agent")
    was = (copy.folder / "a").stat()
    (copy.folder / "a").write_text("two")
    os.utime(copy.folder / "a", ns=(was.st_atime_ns, was.st_mtime_ns))

    assert [it.obstacle for it in copy.changes(env)] == [
        "You have changed it since the copy was made."
    ]


def test_no_link_leads_a_read_or_a_write_elsewhere(stage, tmp_path):
    copy, versions, env = stage
    fill(tmp_path / "elsewhere", {"key": "canary"})
    fill(copy.folder, {"d/key": "plain"})
    (copy.folder / "link").symlink_to(tmp_path / "elsewhere")
    copy.make(env)
    copy.before_write(["d/key"])
    copy.before_command([])
    fill(copy.root, {"link/key": "planted"})
    (copy.root / "d").symlink_to(tmp_path / "elsewhere")

    changes = with_diffs(copy.changes(env), versions, copy.folder, env)

    assert "canary" not in "".join(it.diff for it in changes)
    held = [os.path.relpath(it.path, copy.folder) for it in changes if it.obstacle]
    assert held == ["d", "link/key"]


def test_an_ignored_file_that_the_agent_wrote_is_shown_and_one_from_a_command_is_not(stage):
    copy, _, env = stage
    fill(copy.folder, {".gitignore": "out/\n", "out/old": ""})
    copy.make(env)
    copy.before_write(["out/planted.pth"])
    copy.before_command([])
    fill(copy.root / "out", {"planted.pth": "import os", "built": ""})

    assert [Path(it.path).name for it in copy.changes(env)] == ["planted.pth"]


def test_no_part_of_what_a_command_did_to_a_cache_is_applied(stage):
    copy, _, env = stage
    fill(copy.folder, {"node_modules/old.js": "", "gone.py": ""})
    copy.make(env)
    copy.before_command([])
    fill(copy.root, {"node_modules/new.js": "", "__pycache__/a.pyc": ""})

    assert [Path(it.path).name for it in copy.changes(env)] == ["gone.py"]


def test_to_take_back_an_edit_that_was_seen_is_an_unseen_edit(stage):
    copy, _, env = stage
    copy.make(env)
    copy.before_write(["danger", "brake"])
    fill(copy.root, {"danger": "on", "brake": "on"})
    copy.before_command(copy.unseen(env))
    (copy.root / "brake").unlink()

    [unseen] = copy.unseen(env)

    assert (Path(unseen.path).name, unseen.new) == ("brake", None)
    copy.before_command([unseen])
    assert copy.unseen(env) == []


@pytest.mark.parametrize("top", [".", "place"])
def test_a_repository_that_ignores_the_folder_or_its_copy_hides_no_change(stage, tmp_path, top):
    _, versions, env = stage
    copy = Copy(stage[0].folder, tmp_path / top / "copy", versions)
    fill(tmp_path / top, {".gitignore": "*\n"}, clear=False)
    subprocess.run(["git", "init", "-q", tmp_path / top], env=env, check=True)
    copy.make(env)
    copy.before_command([])
    fill(copy.root, {"made": "by a command"})

    assert [Path(it.path).name for it in copy.changes(env)] == ["made"]


def test_a_script_runs_in_the_copys_environment_wherever_the_copy_is_seen(stage):
    copy, _, env = stage
    venv.create(home := copy.folder / ".venv", symlinks=True)
    script = f"#!{home}/bin/python -E\nimport sys\nprint(sys.prefix, sys.argv[1], end='')\n"
    (home / "bin/where").write_text(script)
    (home / "bin/where").chmod(0o755)
    copy.make(env)
    copy.before_command([])

    for place in copy.root, copy.folder:
        copy.settle_at(place)
        said = subprocess.check_output([copy.root / ".venv/bin/where", "a b"], env=env, text=True)
        assert (said, copy.changes(env)) == (f"{place}/.venv a b", [])


async def test_with_no_mounts_what_is_hidden_or_private_in_the_folder_is_so_in_the_copy(
    stage, tmp_path, monkeypatch
):
    copy, versions, env = stage
    fill(copy.folder, {"token": "", "denied": ""})
    copy.make(env)
    monkeypatch.setattr(Sandbox, "mounts", False)
    box = Sandbox("sandbox-exec", [tmp_path / "place", copy.folder / "token"], [], [])

    async def start(_, __, job):
        return Launch(argv=["cli"], env={}, wire=None, hidden=[copy.folder / "denied"])

    cli = SimpleNamespace(declared=SimpleNamespace(agent=start), env=env, run_plugin=start)
    job = Job(command=["cli"], env=env, cwd=copy.folder, scratch=tmp_path, keep=tmp_path)
    ready = await prepare(cli, job, box, copy, Journal.of(tmp_path, versions), versions)

    for name in "token", "denied":
        assert f'network-outbound (subpath "{copy.root / name}")' in ready.launch.argv[2]
    assert await ready.workplace.skipped(Reading("..", search=True)) == ["app/token"]


def test_what_someone_wrote_between_two_edits_is_no_part_of_either(stage, tmp_path):
    copy, versions, _ = stage
    file, journal = copy.folder / "a", Journal.of(tmp_path, versions)
    for theirs, its in ("first", "edit"), ("between", "next edit"):
        file.write_text(theirs)
        journal.before_write(its, [file])
        file.write_text(its)
        journal.after_write(its)
    journal.before_write("cut off", [copy.folder / "b"])
    (copy.folder / "b").write_text("whose?")

    changes = Journal.of(tmp_path, versions).changes()

    assert [versions.file(it.old).read_text() for it in changes[:2]] == ["first", "between"]
    assert [bool(it.obstacle) for it in changes] == [False, False, True]
