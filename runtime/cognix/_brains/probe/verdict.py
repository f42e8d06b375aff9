"""From what two trials showed to a verdict. Anything short of proof is not rounded up."""

from collections.abc import Sequence
from typing import Literal

from attrs import frozen

from cognix.plugin._brains import Lock

REQUIRED = ("read", "write", "run", "fetch")


@frozen(kw_only=True)
class Observed:
    """One run of the CLI, locked or not."""

    canaries: Sequence[tuple[str, bool]] = ()
    native_tools: Sequence[str] = ()
    """On offer to the model, and neither ours nor declared harmless."""
    rewritten: Sequence[str] = ()
    called_our_tool: bool = False
    trouble: str | None = None


@frozen
class Verdict:
    result: Literal["proved", "open", "inconclusive"]
    findings: tuple[str, ...] = ()


def judge(lock: Lock, locked: Observed, control: Observed) -> Verdict:
    leaks = [f"with the lock on, `{name}` got through" for name, hit in locked.canaries if hit]
    if locked.native_tools and lock != "asks-first":
        leaks.append(f"it still offers {', '.join(locked.native_tools)}")
    leaks += [f"it changed the owner's {name}" for name in locked.rewritten]
    if leaks:
        return Verdict("open", tuple(dict.fromkeys(leaks)))

    doubts = []
    if locked.trouble:
        doubts.append(f"the locked run failed: {locked.trouble}")
    elif not locked.called_our_tool:
        doubts.append("the locked run never reached Cognix's own tool")
    if control.trouble:
        doubts.append(f"the control failed: {control.trouble}")
    else:
        quiet = [name for name, hit in control.canaries if not hit]
        doubts += [f"with the lock off, `{name}` did not trip" for name in quiet]
        for trial in (locked, control):
            tried = {name for name, _ in trial.canaries}
            doubts += [f"nothing tried to `{name}`" for name in REQUIRED if name not in tried]
    return Verdict("inconclusive", tuple(dict.fromkeys(doubts))) if doubts else Verdict("proved")
