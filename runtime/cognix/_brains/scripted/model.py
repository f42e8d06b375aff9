"""A model server that answers from a script and records what it was asked."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from typing import Self

from .dialect import ModelRequest
from .parts import Checked, Refuse, Reply, Say, check
from .server import POLL_SECONDS, Callbacks, Server


class ScriptedModel:
    """A model on loopback for real agent CLIs to talk to, running for the span of a `with`.

    It speaks Anthropic's Messages API and OpenAI's chat completions and Responses APIs. Each
    request takes the next reply from `script`. When there is none, `respond` supplies it, in a
    background thread; if that raises, so does the end of the `with`.

    A request that offers no tools, or forces one, is taken to be one that the CLI makes for
    itself, such as for a title, and leaves the script alone. Pass `asides=False` to treat it like
    any other.
    """

    url: str
    """`http://127.0.0.1:PORT`, once started. OpenAI clients want `/v1` after it."""

    def __init__(
        self,
        respond: Callable[[ModelRequest], Reply] = lambda request: Say("OK"),
        *,
        asides: bool = True,
    ) -> None:
        self.requests: list[ModelRequest] = []
        self.asides: list[ModelRequest] = []
        self.strays: list[str] = []
        """The path and query of every request that is no part of a model API."""
        self._respond = respond
        self._takes_asides = asides
        self._replies: deque[Checked] = deque()
        self._errors: list[Exception] = []
        self._changed = threading.Condition()
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        callbacks = Callbacks(self._answer, self.strays.append, self._errors.append)
        server = self._cleanup.enter_context(Server(callbacks))
        thread = threading.Thread(target=server.serve_forever, args=[POLL_SECONDS], daemon=True)
        thread.start()
        self._cleanup.callback(thread.join)
        self._cleanup.callback(server.shutdown)
        self.url = f"http://127.0.0.1:{server.server_address[1]}"
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._cleanup.close()
        if self._errors:
            raise self._errors[0]

    def script(self, *replies: Reply) -> None:
        """Queue one reply for each coming request. A list is one reply of several parts."""
        checked = [check(reply) for reply in replies]
        with self._changed:
            self._replies.extend(checked)

    def wait_for_requests(self, n: int, timeout: float = 30) -> list[ModelRequest]:
        """Block until `requests` holds at least `n`, and return them all.

        From trio, call it through `trio.to_thread.run_sync`.
        """
        with self._changed:
            if not self._changed.wait_for(lambda: len(self.requests) >= n, timeout):
                raise TimeoutError(
                    f"The model got {len(self.requests)} of {n} requests in {timeout} s "
                    f"(asides: {len(self.asides)}, strays: {self.strays})"
                )
            return list(self.requests)

    def _answer(self, request: ModelRequest) -> Checked:
        choice = request.body.get("tool_choice")
        forced = isinstance(choice, dict) and choice.get("type") in ("function", "tool")
        if self._takes_asides and (forced or not request.tools):
            self.asides.append(request)
            return [Say("Aside")]
        with self._changed:
            self.requests.append(request)
            self._changed.notify_all()
            if self._replies:
                return self._replies.popleft()
        try:
            return check(self._respond(request))
        except Exception as error:
            self._errors.append(error)
            return Refuse(400, f"The script failed: {error!r}")  # a status that no CLI retries
