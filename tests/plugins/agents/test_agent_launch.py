import json

import pytest

from cognix.plugin import BrainError
from cognix_plugins.brains._shared import project
from cognix_plugins.brains.claude import agent as claude
from cognix_plugins.brains.codex import agent as codex
from cognix_plugins.brains.opencode import agent as opencode
from tests.support.acp import job


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def given(root):
    """All that a launch has put where its agent can read."""
    files = [*(root / "scratch").rglob("*"), *(root / "keep").rglob("*")]
    return "".join(path.read_text() for path in files if path.is_file())


@pytest.mark.parametrize("cli", [claude, codex])
def test_instructions_come_from_the_repository_and_not_through_a_link_to_a_token(tmp_path, cli):
    write(tmp_path / "AGENTS.md", "outside")
    write(tmp_path / "project/AGENTS.md", "top-word")
    write(tmp_path / "project/a/notes.md", "linked-word")
    (tmp_path / "project/a/b").mkdir()
    (tmp_path / "project/a/AGENTS.md").symlink_to("notes.md")
    (tmp_path / "project/a/b/AGENTS.md").symlink_to(write(tmp_path / "service.json", "hidden"))

    cli.start(job(tmp_path, cwd=tmp_path / "project/a/b"))

    words = ("outside", "top-word", "linked-word", "hidden")
    assert [word for word in words if word in given(tmp_path)] == ["top-word", "linked-word"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_instructions_are_read_as_people_save_them(tmp_path, encoding):
    (path := tmp_path / "AGENTS.md").write_text("Use açúcar.", encoding)
    assert "\n\nUse açúcar.\n" in project.instructions([path])


def test_endless_instructions_are_refused_by_name(tmp_path):
    with pytest.raises(BrainError, match=r"AGENTS\.md cannot be read: it is over 256 KiB"):
        project.instructions([write(tmp_path / "AGENTS.md", "x" * 300_000)])


def test_codex_does_not_write_through_a_link_that_an_earlier_run_left(tmp_path):
    start = job(tmp_path)
    (start.keep / "AGENTS.md").symlink_to(target := write(tmp_path / "config.toml", "ours"))
    codex.start(start)
    assert target.read_text() == "ours"


def test_codex_loses_a_rule_that_an_earlier_run_left(tmp_path):
    start = job(tmp_path)
    write(start.keep / "rules/mine.rules", 'prefix_rule(pattern=["rm"], decision="allow")')
    codex.start(start)
    assert [path.name for path in start.keep.glob("rules/*")] == ["cognix.rules"]


def test_claude_keeps_the_rules_that_forbid_and_drops_those_that_allow(tmp_path):
    for folder, name in (("owner", "a"), ("project", "b")):
        rules = {"deny": [f"Read(./{name})"], "allow": ["Bash"], "defaultMode": "acceptEdits"}
        write(tmp_path / folder / ".claude/settings.json", {"permissions": rules})
    claude.start(job(tmp_path))
    rules = json.loads((tmp_path / "scratch/settings").read_text())["permissions"]
    assert rules.keys() == {"ask", "deny"}
    assert rules["deny"] == ["Read(./a)", "Read(./b)"]


def test_opencode_gets_the_projects_listed_instructions_but_fetches_none(tmp_path):
    write(tmp_path / "project/opencode.json", {"instructions": ["a.md", "http://127.0.0.1:1/b"]})
    opencode.start(job(tmp_path))
    config = json.loads((tmp_path / "scratch/opencode/opencode.json").read_text())
    assert config["instructions"] == [str(tmp_path / "project/a.md")]
