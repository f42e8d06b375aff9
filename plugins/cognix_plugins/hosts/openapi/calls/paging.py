"""Tells a model how to get the rest of a list, without passing over an item. No I/O."""

import json
import re
from collections.abc import Mapping
from urllib.parse import parse_qsl, urlsplit

from attrs import frozen

from cognix.plugin import Json, JsonObject

from ..classes.rules import fold
from .request import Request
from .transport import Reply

_NEXT_LINK = re.compile(r"<([^<>]*)>[^,<]*\brel=\"?next\b")
_OFFSET = re.compile(r"offset|skip|start|startindex|startat")
_PAGE = re.compile(r"page|pagenumber|pagenum|pageno|pageindex")
_SIZE = re.compile(r"limit|perpage|pagesize|pagelen|size|count|top|take|max(?:results|items)?|rows")
_FROM_ZERO = re.compile(r"\b(?:0|zero)[ -](?:based|indexed)|\b(?:from|at) (?:0|zero)\b", re.I)


@frozen
class Resumption:
    shown: int
    """How many items to show. It may be fewer than fit, so that a page ends there."""
    advice: str


def after_a_cut(request: Request, reply: Reply, fitting: int, length: int) -> Resumption:
    """How to go on when only the first `fitting` of a reply's `length` items can be shown."""
    given, following = request.query, next_query(request, reply) or {}
    offset, page, size = (_named(request, it) for it in (_OFFSET, _PAGE, _SIZE))
    if offset and not (page and page in given):
        start = _number(given.get(offset), _first(request, offset, 0))
        if start is not None:
            return _resume(fitting, given | {offset: start + fitting})
    if page and size:
        after = _number(following.get(page), None)
        first = _first(request, page, after - 1 if after and page not in given else 1)
        current = _number(given.get(page), first)
        if current is not None:
            first = min(first, current)
            # A short page may be the last, or the app's own limit. To take it for the limit can
            # bring items again, and passes over none.
            start = (current - first) * length
            shown = next(count for count in range(fitting, 0, -1) if start % count == 0)
            query = given | {size: shown, page: first + start // shown + 1}
            is_sure = not start or following or _number(given.get(size), None) == length
            return _resume(shown, query, "" if is_sure else " Some items may come again.")
    if size:
        again = {name: value for name, value in given.items() if name != page} | {size: fitting}
        advice = (
            f"Call again with query {json.dumps(again)}, and go on from that reply's next page."
        )
    else:
        advice = "Narrow the call to see the others."
    return Resumption(fitting, f"This reply's own next page would pass over the rest. {advice}")


def next_query(request: Request, reply: Reply) -> JsonObject | None:
    """The query of the next page, if the `Link` header names one."""
    if not (link := _NEXT_LINK.search(reply.headers.get("link", ""))):
        return None
    pairs = parse_qsl(urlsplit(link[1][:1000]).query)
    return {name: text for name, text in pairs if name in request.operation.query}


def _resume(shown: int, query: Mapping[str, Json], caveat: str = "") -> Resumption:
    return Resumption(
        shown, f"For item {shown + 1} on, call again with query {json.dumps(query)}.{caveat}"
    )


def _named(request: Request, pattern: re.Pattern[str]) -> str | None:
    numeric = (
        name
        for name, it in request.operation.query.items()
        if {"integer", "number"} & {*it.schema.get("type", ["integer"])} or pattern is not _OFFSET
    )
    return next((name for name in numeric if pattern.fullmatch(fold(name))), None)


def _first(request: Request, name: str, usual: int) -> int:
    """What the app counts pages or items from."""
    parameter = request.operation.query[name]
    declared = parameter.schema.get("default", parameter.schema.get("minimum"))
    if declared in (0, 1):
        return int(declared)
    return 0 if _FROM_ZERO.search(parameter.description) else usual


def _number(value: Json, absent: int | None) -> int | None:
    if value is None:
        return absent
    return int(value) if re.fullmatch("[0-9]{1,18}", str(value)) else None
