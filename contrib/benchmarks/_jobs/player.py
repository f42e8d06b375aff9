"""Plays a solution as the model. A solution knows of the data only what its calls give back."""

from collections.abc import Callable, Generator, Iterable

from cognix.testing import CallTool, ModelRequest, Reply, Say

from .tracker import SAME_AS

Solution = Generator[list[CallTool], list[str], object]
"""Yields the calls of one reply, is sent their results, and returns its answer."""


class Player:
    """The `respond` of a `ScriptedModel`. `solve` gets the first request."""

    def __init__(self, solve: Callable[[ModelRequest], Solution]) -> None:
        self.answer: object = None
        self._solve = solve
        self._solution: Solution | None = None

    def __call__(self, request: ModelRequest) -> Reply:
        try:
            if self._solution:
                return self._solution.send(_last_results(request))
            self._solution = self._solve(request)
            return next(self._solution)
        except StopIteration as end:
            self.answer = end.value
            return Say("Done." if end.value is None else str(end.value))


def duplicates_among(titles: Iterable[tuple[int | str, str]]) -> list[int]:
    """Stands in for the model's judgement, which needs both titles of a pair in view."""
    numbers = {title: int(number) for number, title in titles}
    return [numbers[again] for again, first in SAME_AS.items() if {again, first} <= numbers.keys()]


def _last_results(request: ModelRequest) -> list[str]:
    """In the order of the calls, whichever ended first."""
    messages = [it for it in request.body["messages"] if isinstance(it["content"], list)]
    blocks = [block for message in messages for block in message["content"]]
    ids = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
    results = dict(zip(ids, request.results, strict=True))
    reply = next(it for it in reversed(messages) if it["role"] == "assistant")
    return [results[block["id"]] for block in reply["content"] if block["type"] == "tool_use"]
