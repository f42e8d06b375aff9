"""A reply as a model gets it: redacted, of a bounded size, and saying what was left out."""

import json
import re
from urllib.parse import parse_qsl, urlsplit

from cognix.plugin import REDACTED, Json, JsonObject, redact

from .request import Request
from .transport import MAX_REPLY, Reply

BUDGET = 20_000
"""Characters of JSON. It is under the gate's own bound, which would cut blindly."""

_MAX_DEPTH = 32
_LONGEST_SECRET = 4096
_NEXT_LINK = re.compile(r"<([^<>]*)>[^,<]*\brel=\"?next\b")
_PAGING = re.compile(r"page|limit|offset|cursor|after|skip|size", re.IGNORECASE)


def present(request: Request, reply: Reply) -> JsonObject:
    value, notes = reply.value(), []
    body, whole = _fit(value, BUDGET, _MAX_DEPTH)
    total = reply.headers.get("x-total-count", "")
    if not reply.complete:
        notes.append(f"The reply is over {MAX_REPLY >> 20} MiB; this is only its start.")
    elif not whole and isinstance(value, list):
        notes.append(
            f"Cut to fit: this is the first {len(body)} of the reply's {len(value)} items."
        )
    elif not whole:
        notes.append("Cut to fit: … marks where something is left out.")
    if notes and (paging := [name for name in request.operation.query if _PAGING.search(name)]):
        notes.append(f"Ask for less at a time with {', '.join(paging)}.")
    if link := _NEXT_LINK.search(reply.headers.get("link", "")):
        pairs = parse_qsl(urlsplit(link[1][:1000]).query)
        query = {name: text for name, text in pairs if name in request.operation.query}
        how = f": call again with query {json.dumps(query)}" if query else ""
        notes.append(f"There is a next page{how}.")
    if isinstance(value, list) and re.fullmatch("[0-9]{1,18}", total) and int(total) > len(value):
        notes.append(f"This is one page; there are {total} items in all.")
    return {"status": reply.status, **({"note": " ".join(notes)} if notes else {}), "body": body}


def summary(reply: Reply) -> str:
    value = reply.value()
    if isinstance(value, list):
        return f"{len(value)} item{'s' * (len(value) != 1)}"
    return f"HTTP {reply.status}"


def excerpt(reply: Reply) -> str:
    """The start of what the app said, for an error message."""
    said, _ = _fit(reply.value(), 1000, _MAX_DEPTH)
    return said if isinstance(said, str) else _dump(said) if said else ""


def _fit(value: Json, budget: int, depth: int) -> tuple[Json, bool]:
    """As much of a value as fits, and whether that is all. A cut never splits a secret."""
    if isinstance(value, str):
        text = redact(value[: budget + _LONGEST_SECRET])
        if len(value) <= budget + _LONGEST_SECRET and len(_dump(text)) <= budget:
            return text, True
        text = text[:budget]
        while text and (size := len(_dump(text))) > budget:  # escapes take room too
            text = text[: len(text) * budget // size]
        return text + "…", False
    if not isinstance(value, list | dict):
        return value, True
    if not depth:
        return "…", False
    return (_fit_list if isinstance(value, list) else _fit_object)(value, budget, depth - 1)


def _fit_list(values: Json, budget: int, depth: int) -> tuple[Json, bool]:
    kept: list[Json] = []
    for value in values:
        item, whole = _fit(value, max(budget, 0), depth)
        budget -= len(_dump(item)) + 2
        if not whole or budget < 0:  # half an item misleads, unless it is all there is room for
            kept = kept or [item]
            more = len(values) - len(kept)
            return kept + [f"… {more} more"] * (more > 0 and depth < _MAX_DEPTH - 1), False
        kept.append(item)
    return kept, True


def _fit_object(fields: Json, budget: int, depth: int) -> tuple[Json, bool]:
    """Plain fields go first, so a total or a cursor outlives the long list beside it."""
    kept, complete = {}, True
    for name in sorted(fields, key=lambda name: _bulk(fields[name])):
        budget -= len(_dump(name)) + 4
        if budget < 0:
            break
        item, whole = _fit(fields[name], budget, depth)
        kept[name] = REDACTED if _names_a_secret(name, item) else item
        budget -= len(_dump(item))
        complete &= whole
    ordered = {redact(name): kept[name] for name in fields if name in kept}
    if more := len(fields) - len(kept):
        ordered["…"] = f"{more} more fields"
    return ordered, complete and not more


def _names_a_secret(name: str, value: Json) -> bool:
    return isinstance(value, str) and REDACTED in redact({name: value[:1]}).values()


def _bulk(value: Json) -> int:
    return len(value) if isinstance(value, str) else BUDGET * isinstance(value, list | dict)


def _dump(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)
