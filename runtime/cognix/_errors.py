"""The two ways in which the runtime says no. Both messages are written for the owner."""

from cognix._convert import storable
from cognix.plugin import ToolError, redact

_REASON_CHARACTERS = 1000


class Refusal(Exception):
    """A request that cannot be carried out. `code` is stable and reaches the HTTP API."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class StartupError(Exception):
    """The service cannot start, and has changed nothing."""


def describe(error: BaseException) -> str:
    """A plugin's failure in words that can be stored and shown."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    text = str(error) if isinstance(error, ToolError) else f"{type(error).__name__}: {error}"
    return storable(redact(text))[:_REASON_CHARACTERS].removesuffix(": ")
