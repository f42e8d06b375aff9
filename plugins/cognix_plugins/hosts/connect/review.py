"""The terminal's part of `cognix connect`, for any kind of host: one decision, and the report."""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import click

from cognix.plugin import ClassLine, HostConfig, Risk, visible

from ..openapi.tables import MAIN

_EXAMPLES = 3
_WIDTH = 100


def has_terminal() -> bool:
    """Whether the owner is there to be asked. Input from a pipe decides nothing."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def decide_reads(lines: Sequence[ClassLine]) -> dict[str, Risk]:
    """Show the "probably a read" group, and give the classes that the owner chose for it."""
    group = [it for it in lines if it.probably_reads]
    if not group or not has_terminal():
        return {}
    click.echo(f"\n{_operations(len(group))} like a read, but only you can say so:")
    for number, it in enumerate(group, 1):
        click.echo(visible(f"  {number:>3}  {it.operation}  {it.summary}"[:_WIDTH].rstrip()))
    while True:
        answer = click.prompt(
            "Let them run with no card? [y]es, yes but not these (such as: y 2 5), or [n]ot now",
            default="n",
        )
        word, *numbers = answer.lower().replace(",", " ").split() or ["n"]
        if word in ("n", "no") and not numbers:
            return {}
        classes = {str(number): it.operation for number, it in enumerate(group, 1)}
        if word in ("y", "yes") and classes.keys() >= {*numbers}:
            return {
                operation: Risk.CONSEQUENTIAL if number in numbers else Risk.READ
                for number, operation in classes.items()
            }
        click.echo(f"Answer y or n. After y, numbers from 1 to {len(group)} keep their cards.")


def report(
    config: HostConfig,
    lines: Sequence[ClassLine],
    *,
    uncallable: Mapping[str, str] | None = None,
    questions: Sequence[str] = (),
    missing: str | None = None,
) -> Iterator[str]:
    """What the host can do, and how to go on.

    `uncallable` says why, by operation. `missing` is what the owner must do before a call works.
    """
    uncallable = uncallable or {}
    usable = [it for it in lines if it.operation not in uncallable]
    counts = Counter(it.risk for it in usable)
    yield ""
    for risk, words in _WORDS.items():
        if counts[risk] or risk in (Risk.READ, Risk.CONSEQUENTIAL, Risk.NEVER):
            yield f"  {counts[risk]:>4}  {words}"
    if uncallable:
        yield f"  {len(uncallable):>4}  cannot be called:"
        yield from _by_reason(uncallable)
    if likely := sum(it.probably_reads for it in usable):
        yield f"Of those that ask, {likely} {'is' if likely == 1 else 'are'} probably a read."
        yield "Decide on the page's Apps screen, or run this command again in a terminal."
    yield "Change any class on the Apps screen (`cognix open`), or in the classes file."
    yield ""
    if missing:
        yield f"No call has worked yet. {missing}"
        yield "`cognix doctor` then tries again."
        yield ""
    about = "" if config.name == MAIN else f" about {config.name}"
    yield f"Run `cognix`, and ask{about}{':' if questions else '.'}"
    yield from (f"  {it}" for it in questions[:_EXAMPLES])


_WORDS = {
    Risk.READ: "read at once",
    Risk.REVERSIBLE: "run with Undo",
    Risk.CONSEQUENTIAL: "ask first",
    Risk.NEVER: "closed",
    None: "refused until you give them a class",
}


def _by_reason(uncallable: Mapping[str, str]) -> Iterator[str]:
    reasons = Counter(uncallable.values())
    for reason, count in reasons.most_common(_EXAMPLES):
        first = next(operation for operation, it in uncallable.items() if it == reason)
        yield f"          {first}{f' and {count - 1} more' if count > 1 else ''}: {reason}"
    if len(reasons) > _EXAMPLES:
        yield "          The Apps screen has the rest."


def _operations(count: int) -> str:
    return "1 operation looks" if count == 1 else f"{count} operations look"
