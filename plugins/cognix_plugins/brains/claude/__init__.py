"""Claude Code as a brain and as a coding agent, over its stream-json protocol."""

import json
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from cognix.plugin import Account, Brain, hookimpl

from .._shared.config import ask
from .agent import start
from .lock import PATIENCE_SECONDS, launch
from .owner import login_files, read_provider
from .probe import PROBE

_ALIASES = ("opus", "sonnet", "haiku")
"""Every provider takes these. Only a session lists the rest."""
_SECONDS = 15


def account(command: Sequence[str], env: Mapping[str, str]) -> Account:
    provider, variables = read_provider(env)
    with tempfile.TemporaryDirectory() as folder:
        (settings := Path(folder, "settings.json")).write_text(json.dumps(provider))
        flags = ["--setting-sources", "", "--settings", str(settings)]
        argv = [*command, *flags, "auth", "status", "--json"]
        quiet = {**env, **variables, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        try:
            status = ask(argv, quiet, folder, _SECONDS, check=False)
            signed_in = bool(json.loads(status.stdout)["loggedIn"])
        except (OSError, subprocess.TimeoutExpired, ValueError, LookupError, TypeError):
            return Account()
    return Account(signed_in=signed_in, models=_ALIASES)


CLAUDE = Brain(
    name="claude",
    title="Claude Code",
    command=("claude",),
    lock="no-native-tools",
    launch=launch,
    can=frozenset({"compact", "resume", "usage"}),
    install="npm install -g @anthropic-ai/claude-code",
    login="Run `claude auth login`.",
    login_files=login_files,
    patience=PATIENCE_SECONDS,
    account=account,
    probe=PROBE,
    agent=start,
)


@hookimpl
def cognix_brains() -> Iterable[Brain]:
    return [CLAUDE]
