"""Asking the owner: for a yes, or for a text in their editor."""

import asyncio
import sys
import termios

import click

from cognix.plugin import decode_text

from .mistakes import Mistake
from .screen import clean


async def agrees(question: str) -> bool:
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
    return sys.stdin.buffer.readline().strip().lower() in {b"y", b"yes"}


async def edit(text: str) -> str | None:
    """The text as the owner saved it in their editor, or None if they changed nothing."""
    from prompt_toolkit.application import run_in_terminal  # slow to import, and seldom needed

    try:
        saved = await run_in_terminal(
            lambda: click.edit(f"{text}\n".encode(), extension=".md", require_save=False),
            in_executor=True,
        )
    except click.ClickException as error:
        raise Mistake(f"{error.message}. Set $EDITOR to the editor that you use.") from error
    edited = decode_text(saved or b"").strip()
    return None if edited == text.strip() else edited
