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
    """A hint can take the mark "probably a read" away, or give it to what would be an open GET."""
    [guessed], hints = draft.guess([operation]), _hints(tool)
    if guessed.risk is Risk.NEVER:
        return guessed
    if hints.get("readOnlyHint") is False or hints.get("destructiveHint"):
        return evolve(guessed, reason="")
    if hints.get("readOnlyHint") and not (guessed.reason or fields.takes_free_form(operation)):
        [as_get] = draft.guess([evolve(operation, method="GET")])
        if as_get.risk is Risk.READ:
            raising = [*as_get.rule.fields, *guessed.rule.fields]
            rule = evolve(guessed.rule, fields=raising)
            return draft.Guess(operation, rule, draft.PROBABLY_A_READ)
    return guessed


def _hints(tool: JsonObject) -> JsonObject:
    hints: JsonObject = tool.get("annotations", {})
    return hints
