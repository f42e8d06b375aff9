"""A small API in a few lines, which a brain gets unasked so that it need not search it."""

import json
from collections.abc import Callable
from textwrap import shorten

from cognix.plugin import Risk

from ..calls.request import Catalog
from ..classes.rules import Rule
from ..spec import schema
from ..spec.operations import Operation

MOST_OPERATIONS, MOST_CHARACTERS = 40, 3500

_FATES = ("", "", " [card]", " [only the owner]")


def overview(catalog: Catalog, rule_of: Callable[[Operation], Rule | None]) -> str:
    """All of its operations, or only its name if they would take too much room."""
    spec = catalog.spec
    name = f"The app calls itself {json.dumps(spec.title[:80], ensure_ascii=False)}." * bool(
        spec.title
    )
    if len(spec.operations) > MOST_OPERATIONS:
        return name
    lines = "\n".join(_line(it, rule) for it in spec.operations if (rule := rule_of(it)))
    whole = f"{name} This is all of its API, so you need no api_search:\n{lines}".strip()
    return whole if lines and len(whole) <= MOST_CHARACTERS else name


def _line(operation: Operation, rule: Rule) -> str:
    about = shorten((operation.summary or operation.description)[:200], 80, placeholder="…")
    words = [f"{operation}{_FATES[rule.risk]}", about]
    if rule.risk is Risk.NEVER:
        return " ".join([*words, f"(at {rule.screen})" if rule.screen else ""]).strip()
    query = {
        name + "*" * it.required: schema.outline(it.schema, 0)
        for name, it in operation.query.items()
    }
    parts = {"query": query, "body": operation.body and schema.outline(operation.body.schema)}
    words += [f"{name} {_compact(sketch)}" for name, sketch in parts.items() if sketch]
    if closed := [it.name for it in rule.fields if it.risk is Risk.NEVER]:
        words.append(f"(only the owner sets {', '.join(closed)})")
    return " ".join(filter(None, words))


def _compact(sketch: object) -> str:
    return json.dumps(sketch, ensure_ascii=False, separators=(",", ":")).replace('"', "")
