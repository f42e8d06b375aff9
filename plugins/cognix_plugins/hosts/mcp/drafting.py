"""A first class for each tool. A server's hints only inform it, and no draft is below class 2."""

from collections.abc import Sequence

from attrs import evolve

from cognix.plugin import JsonObject, Risk, split_words

from ..openapi.drafting import draft, fields
from ..openapi.spec import grammar
from ..openapi.spec.operations import Operation
from .files import Tools


def guess(operations: Sequence[Operation], tools: Tools) -> list[draft.Guess]:
    return [_guess(it, tools[it.name]) for it in operations]


def may_delete(operation: Operation, tool: JsonObject) -> bool:
    opening = [word for words in grammar.sentences(operation.description)[:1] for word in words]
    stems = {it for word in (*split_words(operation.name), *opening) for it in grammar.stems(word)}
    return bool(stems & grammar.DELETES or _hints(tool).get("destructiveHint"))


def _guess(operation: Operation, tool: JsonObject) -> draft.Guess:
    """It is probably a read if something says so, and a GET with its words would be open."""
    [as_post] = draft.guess([operation])
    [as_get] = draft.guess([evolve(operation, method="GET")])
    hints, is_named_a_read = _hints(tool), any(map(grammar.is_read, split_words(operation.name)))
    reads = (
        hints.get("readOnlyHint", is_named_a_read or as_post.probably_reads)
        and not hints.get("destructiveHint")
        and as_get.risk is Risk.READ
        and not fields.takes_free_form(operation)
    )
    if as_post.risk is Risk.NEVER and not (reads and is_named_a_read):  # as `list_deployments` is
        return as_post
    rule = evolve((as_get if as_post.risk is Risk.NEVER else as_post).rule, risk=Risk.CONSEQUENTIAL)
    return draft.Guess(operation, rule, draft.PROBABLY_A_READ if reads else "")


def _hints(tool: JsonObject) -> JsonObject:
    hints: JsonObject = tool.get("annotations", {})
    return hints
