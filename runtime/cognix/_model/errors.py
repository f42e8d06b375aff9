"""How the runtime says no, and why something failed. All of it is written for the owner."""

from .json_values import storable
from .secrets import redact

CUT_SHORT = "Cognix stopped, or met a fault such as a full disk,"
LIMIT_REACHED = "The provider's usage limit was reached."
_REASON_CHARACTERS = 1000


class RequestError(Exception):
    """A request that cannot be carried out. `code` is stable and reaches the HTTP API."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class ToolError(Exception):
    """The call did not happen. The message goes to the brain: say what to do instead."""


class OutcomeUnknown(Exception):
    """A change may or may not have happened. Any error but `ToolError` means that too; this one
    says why in words for the owner. `answered` means that the app itself reported the error, but
    not whether it had changed anything by then."""

    def __init__(self, *words: object, answered: bool = False) -> None:
        super().__init__(*words)
        self.answered = answered


class ConfigError(Exception):
    """A file that the owner wrote is wrong. The message names the file, the key and the fix."""


class StartupError(Exception):
    """The service cannot start, and has changed nothing."""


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
