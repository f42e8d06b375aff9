"""Asking the owner: for a yes, or for a text in their editor."""

import asyncio
import sys
import termios
from collections.abc import Awaitable, Callable

import click

from cognix.plugin import decode_text, redact

from .screen import clean
from .terminal import PROBLEMS, CommandError, Terminal


async def agrees(question: str) -> bool:
    return is_yes(await answer_to(question))


def is_yes(answer: str) -> bool:
    return answer.lower() in {"y", "yes"}


async def answer_to(question: str) -> str:
    """Ask at the terminal. Keys pressed before the question appeared do not count."""
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    print(f"{clean(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(sys.stdin)
        if not typed.is_set():
            print(file=sys.stderr)
    return sys.stdin.buffer.readline().decode(errors="replace").strip()


async def edit(
    term: Terminal, load: Callable[[], Awaitable[str]], save: Callable[[str], Awaitable[None]]
) -> bool:
    """Open what `load` gives in the owner's editor, and `save` what they wrote.

    False if they changed nothing. A text that is refused is printed for them to copy, since the
    editor's file is gone by then.
    """
    from prompt_toolkit.application import run_in_terminal  # slow to import, and seldom needed

    text = await load()
    try:
        saved = await run_in_terminal(
            lambda: click.edit(f"{text}\n".encode(), extension=".md", require_save=False),
            in_executor=True,
        )
    except click.ClickException as error:
        raise CommandError(f"{error.message}. Set $EDITOR to the editor that you use.") from error
    saved = saved or b""
    try:
        if (edited := decode_text(saved, "The edited text").strip()) == text.strip():
            return False
        if await load() != text:
            raise CommandError("It was changed elsewhere while you edited it.")
        await save(edited)
    except PROBLEMS:
        term.screen.hint("This is what you wrote. It was not saved.")
        term.screen.show(redact(saved.decode(errors="replace"), doubtful=False))
        raise
    return True
