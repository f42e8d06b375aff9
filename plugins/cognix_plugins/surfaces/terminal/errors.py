"""What goes wrong with a command, in words for the owner."""

import difflib
from collections.abc import Iterable

from cognix.client import ApiError, NotRunningError
from cognix.plugin import NotTextError


class CommandError(Exception):
    """A command cannot be carried out as it was typed."""


PROBLEMS = (ApiError, NotRunningError, NotTextError, CommandError)
"""The errors whose text is meant for the owner."""


def unknown(what: str, typed: str, known: Iterable[str], lister: str) -> CommandError:
    near = difflib.get_close_matches(typed, known, n=1)
    advice = f"Did you mean {near[0]}?" if near else f"{lister} lists them."
    return CommandError(f"There is no {what} {typed}. {advice}")
