"""A reply as a model gets it: redacted, of a bounded size, and saying what was left out."""

import functools
import json
import operator
import re
from collections.abc import Iterator, Sequence

from cognix.plugin import Json, JsonObject, redact

from . import paging
from .comparing import hiding
from .request import Request
from .transport import MAX_REPLY, Reply

BUDGET = 20_000
"""Characters of JSON. It is under the gate's own bound, which would cut blindly."""

_MAX_DEPTH = 32
_EXCERPTED_BYTES = 2**15


def present(request: Request, reply: Reply, hide: Sequence[str] = ()) -> JsonObject:
    """It is redacted whole and then cut, since a part may not show that it is a secret."""
    value, notes = redact(hiding(reply.value(), hide)), []
    body, whole = _fit(value, BUDGET, _MAX_DEPTH)
    total = reply.headers.get("x-total-count", "")
    place = _list_place(value, body)
    listed, kept = (functools.reduce(operator.getitem, place, it) for it in (value, body))
    if isinstance(listed, list) and kept and kept[-1] == _more(len(listed) - len(kept) + 1):
        kept = kept[:-1]
    if not reply.complete:
        notes.append(f"The reply is over {MAX_REPLY >> 20} MiB; this is only its start.")
    elif isinstance(listed, list) and 0 < len(kept) < len(listed):
        rest = paging.after_a_cut(request, reply, len(kept), len(listed))
        kept = kept[: rest.shown]
        body = _put(body, place, [*kept, _more(len(listed) - len(kept))]) if place else kept
        notes.append(
            f"Cut to fit: this is the first {len(kept)} of the reply's {len(listed)} items."
        )
        notes.append(rest.advice)
    else:
        if not whole:
            notes.append("Cut to fit: … marks where something is left out.")
        if (query := paging.next_query(request, reply)) is not None:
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


def excerpt(reply: Reply, hide: Sequence[str] = (), characters: int = 1000) -> str:
    """The start of what the app said, for an error message."""
    if len(reply.data) > _EXCERPTED_BYTES:
        return f"({len(reply.data):,} bytes)"
    said, _ = _fit(redact(hiding(reply.value(), hide)), characters, _MAX_DEPTH)
    return said if isinstance(said, str) else _dump(said) if said else ""


def _list_place(value: Json, kept: Json) -> tuple[str, ...]:
    """The way through an envelope to its items: the longest list of which any is kept."""

    def lists(
        whole: Json, part: Json, place: tuple[str, ...]
    ) -> Iterator[tuple[int, tuple[str, ...]]]:
        if isinstance(whole, list) and isinstance(part, list) and part:
            yield len(whole), place
        elif isinstance(whole, dict) and isinstance(part, dict):
            for name in whole.keys() & part.keys():
                yield from lists(whole[name], part[name], (*place, name))

    return max(lists(value, kept, ()), default=(0, ()))[1]


def _put(value: Json, place: Sequence[str], items: Json) -> Json:
    return value | {place[0]: _put(value[place[0]], place[1:], items)} if place else items


def _more(count: int) -> str:
    return f"… {count} more"


def _fit(value: Json, budget: int, depth: int) -> tuple[Json, bool]:
    """As much of a value as fits, and whether that is all."""
    if isinstance(value, str):
        if len(value) <= budget and len(_dump(value)) <= budget:
            return value, True
        text = value[:budget]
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
            if more and depth < _MAX_DEPTH - 1:
                kept.append(_more(more))
            return kept, False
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
        kept[name] = item
        budget -= len(_dump(item))
        complete &= whole
    ordered = {name: kept[name] for name in fields if name in kept}
    if more := len(fields) - len(kept):
        ordered["…"] = f"{more} more fields"
    return ordered, complete and not more


def _bulk(value: Json) -> int:
    return len(value) if isinstance(value, str) else BUDGET * isinstance(value, list | dict)


def _dump(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)
