"""Claude Code as a brain, over its stream-json protocol."""

from collections.abc import Iterable

from cognix.plugin import Brain, hookimpl

from .account import account
from .launch import PATIENCE_SECONDS, launch
from .owner import login_files
from .probe import PROBE

CLAUDE = Brain(
    name="claude",
    title="Claude Code",
    command=("claude",),
    lock="no-native-tools",
    launch=launch,
    can=frozenset({"resume", "usage"}),
    install="npm install -g @anthropic-ai/claude-code",
    login="Run `claude auth login`.",
    login_files=login_files,
    patience=PATIENCE_SECONDS,
    account=account,
    probe=PROBE,
)


@hookimpl
def cognix_brains() -> Iterable[Brain]:
    return [CLAUDE]
