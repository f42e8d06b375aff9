"""The shell commands. Each imports its work when it runs, so that `cognix --help` stays light."""

import io
import os
import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

import click

from cognix.plugin import decode_text

from ._usage import SHELL_TWINS, USAGE

if TYPE_CHECKING:
    from cognix.client import Client


@click.command()
def chat() -> None:
    """Chat in the terminal. This is what `cognix` alone does."""
    from ._chat import run_chat

    _run(run_chat)


@click.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print only the reply message, as JSON.")
def ask(words: tuple[str, ...], as_json: bool) -> None:
    """Ask one question and print the answer.

    With - for TEXT, the question is read from standard input. The exit status is 0 only if the
    answer was completed.
    """
    from ._ask import Question

    text = decode_text(sys.stdin.buffer.read()) if words == ("-",) else _joined(words)
    if not text.strip():
        raise click.UsageError("The question is empty.")
    _run(lambda client: Question(client, as_json=as_json).ask(text))


def _shell_twin(name: str) -> click.Command:
    arguments, summary = USAGE[name]

    @click.command(name, help=summary, context_settings={"ignore_unknown_options": True})
    @click.argument("words", metavar=arguments, nargs=-1)
    def twin(words: tuple[str, ...]) -> None:
        from ._verbs import run_in_shell

        _run(lambda client: run_in_shell(client, name, _joined(words)))

    return twin


def _joined(words: tuple[str, ...]) -> str:
    """Arguments as one text, even if the shell passed bytes that are not UTF-8."""
    return decode_text(os.fsencode(" ".join(words)))


def _run(work: Callable[["Client"], Awaitable[int | None]]) -> None:
    import asyncio

    from cognix.client import connect

    from ._desk import PROBLEMS
    from ._screen import clean

    async def connected() -> int | None:
        async with connect(surface="terminal", start=True) as client:
            return await work(client)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # in a locale that is not UTF-8
    try:
        sys.exit(asyncio.run(connected()))
    except PROBLEMS as problem:
        raise click.ClickException(clean(str(problem))) from problem


COMMANDS = (chat, ask, *map(_shell_twin, SHELL_TWINS))
