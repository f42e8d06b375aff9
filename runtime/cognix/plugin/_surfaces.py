"""What a surface plugin declares."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from attrs import field, frozen

from ._link import Attachment, Link
from ._tools import Risk
from ._validators import COMMANDS, FUNCTION, NAME, must_be

if TYPE_CHECKING:
    import click


@frozen(kw_only=True)
class Surface:
    """A place where the owner meets the thread. It talks to the service with `cognix.client`."""

    name: str = field(validator=NAME)
    confirms: Risk = field(validator=must_be("a Risk", lambda it: isinstance(it, Risk)))
    """The highest class of card that the owner may confirm from here."""
    commands: Sequence[click.Command] = field(default=(), validator=COMMANDS)
    """Added to the `cognix` command. The one named `chat` runs when no command is given."""
    attach: Callable[[Link], Attachment | None] = field(
        default=lambda link: None, validator=FUNCTION
    )
    """Its part in the service, if any. Must be quick. It may raise `ConfigError`."""
