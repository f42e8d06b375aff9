"""Claude Code as a brain and as a coding agent, over its stream-json protocol."""

from collections.abc import Iterable

from cognix.plugin import Brain, hookimpl

from .account import account
from .agent import start
from .lock import PATIENCE_SECONDS, launch
from .owner import login_files
from .probe import PROBE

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
