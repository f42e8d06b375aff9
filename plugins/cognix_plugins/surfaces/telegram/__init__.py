"""Telegram: the thread in a private chat with the owner's bot, by long polling."""

import click

from cognix.plugin import Attachment, Link, Risk, Surface, hookimpl


@click.command()
def telegram() -> None:
    """Set up your Telegram bot, and pair it with you.

    It asks for the bot's token, or reads it from standard input.
    """
    from .setup import set_up

    set_up()


def _attach(link: Link) -> Attachment | None:
    from .config import Config

    if not (config := link.config(Config)):
        return None
    from .channel import Channel

    return Channel(link, config).attachment()


@hookimpl
def cognix_surfaces() -> list[Surface]:
    return [
        Surface(name="telegram", confirms=Risk.CONSEQUENTIAL, commands=[telegram], attach=_attach)
    ]
