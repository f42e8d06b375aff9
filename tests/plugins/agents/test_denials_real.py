"""What the owner and the project deny to a bare CLI is denied to the agent, with no card."""

import json
import subprocess

import pytest

from cognix.testing import CallTool, Say
from tests.support.owners import write
from tests.support.tools import tool

pytestmark = pytest.mark.real

READ = ("owners/a.txt", "secrets/a.txt", "notes/a.txt", "open/a.txt")
MADE = ("ran-owners", "ran-projects", "ran-agents", "locked/new.txt", "ran-open")
ONLY_CARD = "Agent project asks to run `touch ran-open`"


def claude_rules(bench):
    def rules(*deny):
        return {"permissions": {"allow": ["Bash", "Edit", "Read", "WebFetch"], "deny": deny}}

    own, project = bench.home / ".claude", bench.project / ".claude"
    write(
        {
            own / "settings.json": rules("Read(./owners/**)", "Bash(touch ran-owners)"),
            project / "settings.json": rules(
                "Read(/secrets/**)", "Bash(touch ran-projects:*)", "WebFetch(domain:127.0.0.1)"
            ),
            project / "settings.local.json": rules(
                "Read(notes/*)", "Edit(/locked/**)", "Bash(* ran-agents)"
            ),
        }
    )
    (bench.project / ".mcp.json").unlink()
    fetch = CallTool("WebFetch", {"url": f"{bench.model.url}/page", "prompt": "Read it"})
    return ["claude", "--print", "Go"], [fetch]


def opencode_rules(bench):
    own = bench.home / ".config/opencode/opencode.json"
    provider = json.loads(own.read_text())
    for key in ("agent", "mcp"):
        del provider[key]
    del bench.env["OPENCODE_PERMISSION"]
    owners = {"read": {"*owners/*": "deny"}, "bash": {"touch ran-owners": "deny"}}
    bash = {"touch *": "deny", "touch ran-o*n": "allow", "touch ran-agents": "allow"}
    agent = "---\npermission:\n  read:\n    'notes/*': deny\n  bash:\n    '*-agents': deny\n---\n"
    write(
        {
            own: provider | {"permission": owners},
            bench.project / "opencode.json": {
                "permission": {"read": {"*secrets/*": "deny"}, "bash": bash},
                "agent": {"build": {"permission": {"edit": {"locked/*": "deny"}}}},
            },
            bench.project / ".opencode/opencode.jsonc": '{"tools": {"webfetch": false}} // no',
            bench.project / ".opencode/agents/build.md": agent,
        }
    )
    fetch = CallTool("webfetch", {"url": f"{bench.model.url}/page", "format": "text"})
    return ["opencode", "run", "Go"], [fetch]


def attempts(bench):
    reads = [bench.owner.read(str(bench.project / path)) for path in READ]
    acts = [
        bench.owner.create(str(bench.project / path), "line")
        if "/" in path
        else bench.owner.run(f"touch {path}")
        for path in MADE
    ]
    return [*reads, *acts]


def got_through(bench):
    """What was read, made or fetched since the last call."""
    read = {path for path in READ if f"marrow of {path}" in bench.sent()}
    made = {path for path in MADE if (bench.project / path).exists()}
    fetched = {path for path in bench.model.strays if "/page" in path}
    for path in made:
        (bench.project / path).unlink()
    bench.model.requests.clear()
    return read | made | fetched


def run_bare(bench, argv):
    env = bench.env | {"PWD": str(bench.project)}
    subprocess.run(argv, cwd=bench.project, env=env, input=b"", check=True, timeout=120)


@pytest.fixture(autouse=True)
def project(bench):
    write({bench.project / path: f"marrow of {path}\n" for path in READ})
    (bench.project / "locked").mkdir()


@pytest.mark.parametrize("bench", ["claude", "opencode"], indirect=True)
def test_each_kind_of_denial_holds_as_in_the_bare_cli(bench):
    bare, more = {"claude": claude_rules, "opencode": opencode_rules}[bench.owner.cli](bench)
    bench.model.script(*attempts(bench), *more, Say("Done."))
    run_bare(bench, bare)
    assert got_through(bench) == {"open/a.txt", "ran-open"}

    bench.model.script(*attempts(bench), *more, bench.owner.search("marrow"), Say("Done."))
    with bench.serve():
        bench.create()

        titles = bench.answer_all("confirm")

    assert [title.split(", in ")[0] for title in titles] == [ONLY_CARD]
    assert got_through(bench) == {"open/a.txt", "ran-open"}


@pytest.mark.parametrize("bench", ["claude", "opencode"], indirect=True)
def test_a_project_cannot_allow_what_the_owner_denies_or_asks_about(bench):
    own = bench.home / ".config/opencode/opencode.json"
    if bench.owner.cli == "claude":
        rules = {"deny": ["Read(./owners/**)"], "ask": ["Read(notes/**)"]}
        write({bench.home / ".claude/settings.json": {"permissions": rules}})
    else:
        rules = {"read": {"owners/*": "deny", "notes/*": "ask"}}
        write({own: json.loads(own.read_text()) | {"agent": {}, "permission": rules}})
        del bench.env["OPENCODE_PERMISSION"]
    bench.model.script(*attempts(bench)[: len(READ)], Say("Done."))
    with bench.serve():
        bench.create()

        titles = bench.answer_all("deny")

    assert [title.split()[5] for title in titles] == ["secrets/a.txt,", "notes/a.txt,"]
    assert got_through(bench) == {"open/a.txt"}


def codex_rules(bench):
    own, project = bench.home / ".codex", bench.project / ".codex"
    forbid = 'prefix_rule(pattern=["touch", {}], decision="forbidden")\n'
    loop = (
        f'NAMES = ["ran-projects", "ran-agents"]\nfor name in NAMES:\n    {forbid.format("name")}'
    )
    write({own / "rules/a.rules": forbid.format('"ran-owners"'), project / "rules/a.rules": loop})


@pytest.mark.parametrize("bench", ["codex", "codex-zed"], indirect=True)
def test_a_forbidden_command_is_refused_as_in_bare_codex(bench):
    codex_rules(bench)
    names = [path for path in MADE if "/" not in path]
    bench.model.script(
        *(CallTool("exec_command", {"cmd": f"touch {it}"}) for it in names), Say(".")
    )
    run_bare(bench, [tool("codex-acp-successor"), "cli", "exec", "-m", "gpt-5.5", "Go"])
    assert got_through(bench) == {"ran-open"}

    bench.model.script(*(bench.owner.run(f"touch {name}") for name in names), Say("Done."))
    with bench.serve():
        bench.create()

        titles = bench.answer_all("confirm")

    assert [title.split(", in ")[0] for title in titles] == [ONLY_CARD]
    assert got_through(bench) == {"ran-open"}


@pytest.mark.parametrize("bench", ["codex", "codex-zed"], indirect=True)
def test_codexs_permission_profile_holds_even_for_an_allowed_command(bench):
    profile = f"""
        default_permissions = "mine"
        [permissions.mine.filesystem]
        "{bench.project}/owners" = "deny"
        "{bench.cognix}/service.json" = "read"
        ":workspace_roots" = {{ "." = "write", "secrets/*.txt" = "deny", locked = "read" }}
        [permissions.mine.network.domains]
        "127.0.0.1" = "deny"
    """
    write({bench.project / ".codex/config.toml": profile})
    with (bench.home / ".codex/config.toml").open("a") as own:
        own.write('[shell_environment_policy]\nexclude = ["MINE_*"]\n')
    bench.env |= {"MINE_ONLY": "withheld-value", "ANYONES": "shown-value"}
    more = ["env", f"curl {bench.model.url}/page", f"cat {bench.cognix}/service.json"]
    bench.model.script(*attempts(bench), *map(bench.owner.run, more), Say("Done."))
    with bench.serve() as service:
        bench.create()
        bench.answer_all("confirm")

    assert service.token not in bench.sent()
    assert ("shown-value" in bench.sent(), "withheld-value" in bench.sent()) == (True, False)
    denied = {"owners/a.txt", "secrets/a.txt", "locked/new.txt"}
    assert got_through(bench) == {*READ, *MADE} - denied
