"""The two ways in which the runtime says no. Both messages are written for the owner."""


class Refusal(Exception):
    """A request that cannot be carried out. `code` is stable and reaches the HTTP API."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class StartupError(Exception):
    """The service cannot start, and has changed nothing."""
