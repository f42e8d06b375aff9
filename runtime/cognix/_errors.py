"""How the runtime says no, and why something failed. All of it is written for the owner."""

from cognix._convert import storable
from cognix.plugin import Ended, OutcomeUnknown, ToolError, redact

CUT_SHORT = "Cognix stopped, or met a fault such as a full disk,"
LIMIT_REACHED = "The provider's usage limit was reached."
_CAUSES = {
    "limit": LIMIT_REACHED,
    "logged_out": "Its CLI is not signed in.",
    "interrupted": "It stopped, although nobody asked it to.",
}
_REASON_CHARACTERS = 1000


class Refusal(Exception):
    """A request that cannot be carried out. `code` is stable and reaches the HTTP API."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class StartupError(Exception):
    """The service cannot start, and has changed nothing."""


def cause_of(ended: Ended) -> str:
    """Why a CLI's run did not complete."""
    return f"{_CAUSES.get(ended.outcome, '')} {ended.reason}".strip() or "It gave no reason."


def first_of(error: BaseException) -> BaseException:
    """The error itself, out of the groups that nurseries wrap it in."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def describe(error: BaseException) -> str:
    """A plugin's failure in words that can be stored and shown."""
    error = first_of(error)
    is_worded = isinstance(error, ToolError | OutcomeUnknown)
    text = str(error) if is_worded else f"{type(error).__name__}: {error}"
    return storable(redact(text))[:_REASON_CHARACTERS].removesuffix(": ")
