"""The shell commands. Each imports its work when it runs, so that `cognix --help` stays light."""

import io
import os
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cognix.plugin import decode_text

from .usage import ALSO_IN_SHELL, FORMS, USAGE

if TYPE_CHECKING:
    from cognix.client import Client


@click.command()
def chat() -> None:
    """Chat in the terminal. This is what `cognix` alone does."""
    from .chat import run_chat

    _run(run_chat)


@click.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print only the reply message, as JSON.")
@click.option("--edit", metavar="ID", help="TEXT replaces this message of yours; ID may be `last`.")
@click.option("--as-typed", is_flag=True, help="Leave in what only looks like a secret.")
@click.option("--attach", metavar="FILE", multiple=True, help="Send a file too. May be repeated.")
def ask(
    words: tuple[str, ...], as_json: bool, edit: str | None, as_typed: bool, attach: tuple[str, ...]
) -> None:
    """Ask one question and print the answer.

    With - for TEXT, the question is read from standard input. The exit status is 0 only if the
    answer was completed.
    """
    from .ask import Question
    from .attachments import Attachments
    from .screen import clean
    from .terminal import CommandError

    attachments = Attachments()
    try:
        attachments.add(Path(os.path.expanduser(name)) for name in attach)  # noqa: PTH111 (never raises)
    except CommandError as error:
        raise click.ClickException(clean(str(error))) from error
    if words == ("-",):
        text = decode_text(sys.stdin.buffer.read(), "Standard input")
    else:
        text = _joined(words)
    if not text.strip():
        raise click.UsageError("The question is empty.")
    _run(
        lambda client: Question(client, as_json=as_json).ask(
            text, edit, as_typed=as_typed, attachments=attachments
        )
    )


@click.command()
@click.argument("words", metavar=USAGE["remind"][0], nargs=-1, required=True)
def remind(words: tuple[str, ...]) -> None:
    """Set a reminder, with no model.

    For example: cognix remind "in 20 minutes to stretch"
    """
    from .ask import Question

    _run(lambda client: Question(client).remind(_joined(words)))


@click.command(help=USAGE["explain"][1])
@click.argument("notice", metavar=USAGE["explain"][0], default="")
def explain(notice: str) -> None:
    from .ask import Question

    _run(lambda client: Question(client).explain(_decoded(notice)))


def _shell_command(name: str) -> click.Command:
    arguments, summary = USAGE[name]
    if forms := FORMS.get(name):  # click leaves the lines after \b as they are
        summary += "\n\n\b\n" + "\n".join(f"cognix {name} {form}" for form in forms)

    @click.command(name, help=summary, context_settings={"ignore_unknown_options": True})
    @click.argument("words", metavar=arguments, nargs=-1)
    def command(words: tuple[str, ...]) -> None:
        from .commands import run_in_shell

        _run(lambda client: run_in_shell(client, name, [*map(_decoded, words)]))

    return command


def _joined(words: tuple[str, ...]) -> str:
    return _decoded(" ".join(words))


def _decoded(argument: str) -> str:
    """The shell may have passed bytes that are not UTF-8."""
    return decode_text(argument.encode(errors="surrogateescape"), "An argument")


def _run(work: Callable[["Client"], Awaitable[int | None]]) -> None:
    import asyncio

    from cognix.client import connect

    from .screen import clean
    from .terminal import PROBLEMS, start_service

    async def connected() -> int | None:
        await start_service()
        at_a_terminal = any(map(os.isatty, range(3)))  # not so under cron
        async with connect(surface="terminal", attended=at_a_terminal) as client:
            return await work(client)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # in a locale that is not UTF-8
    try:
        sys.exit(asyncio.run(connected()))
    except PROBLEMS as problem:
        raise click.ClickException(clean(str(problem))) from problem


COMMANDS = (chat, ask, remind, explain, *map(_shell_command, ALSO_IN_SHELL))
