"""What a call to the service can raise. The text of each is written for the owner."""

import json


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


def not_running() -> NotRunningError:
    return NotRunningError("The service is not running. Start it with `cognix` or `cognix serve`.")


def refusal(status: int, body: bytes) -> ApiError:
    try:
        error = json.loads(body)["error"]
        return ApiError(status, error["code"], error["message"])
    except (ValueError, LookupError, TypeError):
        return ApiError(status, "http_error", f"The service answered with status {status}.")
