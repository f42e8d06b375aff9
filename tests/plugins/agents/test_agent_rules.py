"""How each CLI's own rules are carried over to an agent."""

import fnmatch
import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from cognix.plugin import BrainError, Reading
from cognix_plugins.brains.claude.rules import Rules as ClaudeRules
from cognix_plugins.brains.codex.rules import Rules as CodexRules
from cognix_plugins.brains.opencode.rules import Rules as OpenCodeRules
from tests.support.acp import job
from tests.support.owners import write

TABLES = st.dictionaries(
    st.sampled_from(["*", "a*", "*a", "b*", "*b", "ab*", "*ab*", "ab", "a?", "?b*"]),
    st.sampled_from(["allow", "ask", "deny"]),
    max_size=4,
)
COMMANDS = ["a", "b", "aa", "ab", "ba", "bb", "aba", "abb", "bab", "aab", "c"]


def decide(table, command):
    matching = [action for pattern, action in table.items() if fnmatch.fnmatch(command, pattern)]
    return matching[-1] if matching else "allow"


def opencode_rules(root, owners, projects, **env):
    start = job(root)
    write(
        {
            root / "owner/.config/opencode/opencode.json": owners,
            root / "project/opencode.json": projects,
        }
    )
    return OpenCodeRules(start.env | env, start.cwd)


@given(TABLES, TABLES)
@example({"*": "deny", "a?": "allow"}, {"a*": "allow"})
def test_opencode_denies_what_either_side_or_their_merger_denies(tmp_path, owners, projects):
    configs = ({"permission": {"bash": it}} for it in (owners, projects))

    ours = opencode_rules(tmp_path, *configs).permission("bash", "ask")

    for command in COMMANDS:
        theirs = {decide(it, command) for it in (owners, projects, owners | projects)}
        assert decide(ours, command) in (("deny",) if "deny" in theirs else ("ask", "deny"))


def test_opencode_keeps_an_exception_that_the_denying_side_made(tmp_path):
    owners = {"permission": {"bash": {"*": "deny", "git *": "allow", "git push*": "deny"}}}
    projects = {"permission": {"bash": {"npm *": "allow", "git rm*": "deny"}}}

    ours = opencode_rules(tmp_path, owners, projects).permission("bash", "ask")

    commands = ["git log", "git push", "git rm a", "npm test"]
    assert [decide(ours, it) for it in commands] == ["ask", "deny", "deny", "deny"]


@pytest.mark.parametrize(
    ("config", "denied"),
    [
        ({"permission": "deny"}, True),
        ({"tools": {"write": False}}, True),
        ({"mode": {"build": {"tools": {"edit": False}}}}, True),
        ({"default_agent": "mine", "agent": {"mine": {"permission": {"ed*": "deny"}}}}, True),
        ({"agent": {"reviewer": {"permission": {"edit": "deny"}}}}, False),
    ],
)
def test_opencode_takes_denials_in_each_form_from_the_agent_that_would_run(
    tmp_path, config, denied
):
    for sides in ((config, {"permission": {"edit": "allow"}}), ({}, config)):
        ours = opencode_rules(tmp_path, *sides).permission("edit", "ask")

        assert ours == {"*": "deny" if denied else "ask"}


def test_opencode_takes_denials_from_the_environment(tmp_path):
    rules = opencode_rules(tmp_path, {}, {}, OPENCODE_PERMISSION=json.dumps({"read": "deny"}))

    assert rules.guards(Reading(str(tmp_path / "project/a.py")))


def test_claude_spells_out_each_path_from_the_file_that_has_it(tmp_path):
    start, top = job(tmp_path), tmp_path / "project"
    write(
        {
            tmp_path / "owner/.claude/settings.json": {"permissions": {"deny": ["Read(/a)"]}},
            top / ".claude/settings.local.json": {
                "permissions": {
                    "deny": ["Edit(/b/**)", "Read(!a)", "Bash(/bin/rm *)"],
                    "ask": ["Read(*.csv)"],
                }
            },
        }
    )

    rules = ClaudeRules(start.env, top / "sub")

    assert rules.denied == [
        f"Read(/{tmp_path}/owner/.claude/a)",
        f"Edit(/{top}/b/**)",
        "Bash(/bin/rm *)",
    ]
    guarded = [rules.guards(Reading(f"{top}/sub/{name}")) for name in ("x/y.csv", "y.py")]
    assert guarded == [True, False]


def test_claudes_sandbox_rules_count_only_if_it_is_on(tmp_path):
    start = job(tmp_path)
    for enabled in (False, True):
        sandbox = {"enabled": enabled, "filesystem": {"denyRead": ["~/.aws"]}}
        write({start.cwd / ".claude/settings.json": {"sandbox": sandbox}})

        hidden = ClaudeRules(start.env, start.cwd).sandboxed("denyRead")

        assert hidden == ([tmp_path / "owner/.aws"] if enabled else [])


@pytest.mark.parametrize(
    "source",
    [
        'prefix_rule(pattern=words(), decision="forbidden")',
        'prefix_rule(pattern=[], decision="forbidden")',
        'prefix_rule(pattern="rm", decision="forbidden")',
        'prefix_rule(decision="forbidden"',
    ],
)
def test_codex_does_not_start_with_a_denial_that_cannot_be_kept(tmp_path, source):
    start = job(tmp_path)
    write({start.cwd / ".codex/rules/mine.rules": source})

    with pytest.raises(BrainError, match=r"mine\.rules cannot be read"):
        CodexRules(start.env, start.cwd)
