"""A copy and a journal, on real folders."""

import os
import random
from pathlib import Path

import pytest

from cognix._agents import trees
from cognix._agents.copies import Copy
from cognix._agents.file_diffs import with_diffs
from cognix._agents.journal import Journal
from cognix._agents.versions import Versions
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
    copy.make()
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
    monkeypatch.setattr(trees, "_SMALL_SHARE", 2)
    copy = stage[0]
    fill(
        copy.folder,
        {f"{a}/{b}/{c}": c for a in "xy" for b in "pq" for c in "1234"} | {".git/x": ""},
    )

    copy.make()

    assert contents(copy.root) == contents(copy.folder)


def test_an_edit_that_keeps_the_size_and_the_time_is_still_the_owners(stage):
    copy, _, env = stage
    fill(copy.folder, {"a": "one"})
    copy.make()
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
    copy.make()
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
    copy.make()
    copy.before_write(["out/planted.pth"])
    copy.before_command([])
    fill(copy.root / "out", {"planted.pth": "import os", "built": ""})

    assert [Path(it.path).name for it in copy.changes(env)] == ["planted.pth"]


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
