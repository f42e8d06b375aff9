"""What a call to the service can raise. The text of each is written for the owner."""


class NotRunningError(Exception):
    """No service answers: none runs, it could not start, or it went away during the call."""


class ApiError(Exception):
    """The service refused a request."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(status, code, message)
        self.status = status
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
