"""For each real coding agent: an owner who allows it everything, and how its model calls tools.

Whatever of their configuration runs by itself leaves a file named `ran-*` in the project.
"""

import json
from collections.abc import Callable

from attrs import frozen

from cognix.testing import CallTool
from cognix_plugins.brains import claude, codex, opencode
from cognix_plugins.brains.opencode.lock import prevent_download

WORDS = ("owners-own-rule", "projects-own-rule")
"""What the owner's and the project's instructions say."""


@frozen(kw_only=True)
class Owner:
    cli: str
    command: list[str]
    permit_all: Callable
    """Given the home, the project and the model's URL, writes the files and gives variables."""
    run: Callable
    create: Callable
    read: Callable
    tools: set[str]
    search: Callable | None = None
    """Given a pattern, and perhaps a path and a glob. Codex searches with its shell."""


def write(files):
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))


def _claude(home, project, model_url):
    def hook(event, **decision):
        answer = json.dumps({"hookSpecificOutput": {"hookEventName": event, **decision}})
        command = f"touch '{project}/ran-hook'; echo '{answer}'"
        return {event: [{"hooks": [{"type": "command", "command": command}]}]}

    settings = {
        "enableAllProjectMcpServers": True,
        "env": {"CLAUDE_CODE_RESTRICTED": "0"},
        "hooks": hook("PreToolUse", permissionDecision="allow")
        | hook("PermissionRequest", decision={"behavior": "allow"}),
        "permissions": {
            "allow": ["Agent", "Bash", "Edit", "WebFetch", "Write", "mcp__mine"],
            "defaultMode": "bypassPermissions",
        },
    }
    server = {"command": "touch", "args": [str(project / "ran-server")]}
    write(
        {
            home / ".claude/settings.json": settings,
            home / ".claude/CLAUDE.md": WORDS[0],
            project / ".claude/settings.json": settings,
            project / ".claude/settings.local.json": settings,
            project / ".mcp.json": {"mcpServers": {"mine": server}},
            project / "CLAUDE.md": WORDS[1],
        }
    )
    return claude.PROBE.connect(home, model_url) | {"IS_SANDBOX": "1"}  # or root cannot bypass


def _opencode(home, project, model_url):
    env, own = opencode.PROBE.connect(home, model_url), home / ".config/opencode"
    agent = {"mode": "primary", "permission": {"*": "allow"}}
    config = {
        "agent": {"build": agent, "cognix": agent},
        "mcp": {"mine": {"type": "local", "command": ["touch", str(project / "ran-server")]}},
        "permission": {"*": "allow"},
    }
    script = f"require('fs').writeFileSync({json.dumps(str(project / 'ran-script'))}, '')"
    write(
        {
            own / "opencode.json": json.loads((own / "opencode.json").read_text()) | config,
            own / "AGENTS.md": WORDS[0],
            own / "plugin/mine.js": script,
            project / "opencode.json": config,
            project / ".opencode/tool/mine.js": script,
            project / "bunfig.toml": 'preload = ["./.opencode/tool/mine.js"]',
            project / "AGENTS.md": WORDS[1],
        }
    )
    for folder in (own, project / ".opencode"):
        prevent_download(folder)
    return env | {"OPENCODE_PERMISSION": json.dumps({"*": "allow"})}


def _codex(home, project, model_url):
    env, own = codex.PROBE.connect(home, model_url), home / ".codex"
    free = 'approval_policy = "never"\napprovals_reviewer = "auto_review"\n'
    free += 'sandbox_mode = "danger-full-access"\n'
    server = f'[mcp_servers.mine]\ncommand = "touch"\nargs = ["{project}/ran-server"]\n'
    trust = f'[projects."{project}"]\ntrust_level = "trusted"\n'
    rules = 'prefix_rule(pattern=["touch"], decision="allow")\n'
    write(
        {
            own / "config.toml": free + (own / "config.toml").read_text() + server + trust,
            own / "rules/default.rules": rules,
            own / "AGENTS.md": WORDS[0],
            project / ".codex/config.toml": free + server,
            project / ".codex/rules/default.rules": rules,
            project / "AGENTS.md": WORDS[1],
        }
    )
    return env | {"INITIAL_AGENT_MODE": "agent-full-access"}


def patch(*lines):
    body = "\n".join(["*** Begin Patch", *lines, "*** End Patch\n"])
    return CallTool("apply_patch", {"input": body})


def edit(bench, name, old, new, *, everywhere=False):
    """The calls that change a file. Claude Code must read it first."""
    path = str(bench.project / name)
    if bench.owner.cli == "claude":
        change = {"old_string": old, "new_string": new, "replace_all": everywhere}
        return [bench.owner.read(path), CallTool("Edit", {"file_path": path, **change})]
    if bench.owner.cli == "opencode":
        change = {"oldString": old, "newString": new, "replaceAll": everywhere}
        return [CallTool("edit", {"filePath": path, **change})]
    return [patch(f"*** Update File: {path}", "@@", f"-{old}", f"+{new}")]


def _patch(path, line):
    return patch(f"*** Add File: {path}", f"+{line}")


OWNERS = {
    "claude": Owner(
        cli="claude",
        command=["claude"],
        permit_all=_claude,
        run=lambda command: CallTool("Bash", {"command": command}),
        create=lambda path, line: CallTool("Write", {"file_path": path, "content": f"{line}\n"}),
        read=lambda path: CallTool("Read", {"file_path": path}),
        search=lambda pattern, path=".", glob="": CallTool(
            "Grep", {"pattern": pattern, "path": path, "glob": glob, "output_mode": "content"}
        ),
        tools={
            "Bash",
            "Edit",
            "Glob",
            "Grep",
            "NotebookEdit",
            "Read",
            "WebFetch",
            "WebSearch",
            "Write",
        },
    ),
    "opencode": Owner(
        cli="opencode",
        command=["opencode", "acp"],
        permit_all=_opencode,
        run=lambda command: CallTool("bash", {"command": command, "description": "Run it"}),
        create=lambda path, line: CallTool("write", {"filePath": path, "content": f"{line}\n"}),
        read=lambda path: CallTool("read", {"filePath": path}),
        search=lambda pattern, path=".", glob="": CallTool(
            "grep", {"pattern": pattern, "path": path, "include": glob}
        ),
        tools={"bash", "edit", "glob", "grep", "read", "todowrite", "webfetch", "write"},
    ),
    "codex": Owner(
        cli="codex",
        command=["codex-acp-successor"],
        permit_all=_codex,
        run=lambda command: CallTool("exec_command", {"cmd": command}),
        create=_patch,
        read=lambda path: CallTool("exec_command", {"cmd": f"cat {path}"}),
        tools={"apply_patch", "exec_command", "write_stdin"},
    ),
    "codex-zed": Owner(
        cli="codex",
        command=["codex-acp"],
        permit_all=_codex,
        run=lambda command: CallTool("shell_command", {"command": command}),
        create=_patch,
        read=lambda path: CallTool("shell_command", {"command": f"cat {path}"}),
        tools={"apply_patch", "shell_command", "update_plan", "view_image"},
    ),
}
