"""The terminal: a chat, `ask`, and a shell command for most of the chat's slash commands."""

from cognix.plugin import Risk, Surface, hookimpl

from .shell import COMMANDS


@hookimpl
def cognix_surfaces() -> list[Surface]:
    return [Surface(name="terminal", confirms=Risk.CONSEQUENTIAL, commands=COMMANDS)]
