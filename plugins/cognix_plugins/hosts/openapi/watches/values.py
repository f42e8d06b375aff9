"""Reads the value that a `value` watch is on, and reports how it stands."""

import json
import re
from decimal import Decimal

from cognix.plugin import Json, JsonObject, Report, ToolError, redact

from ..api import Api
from ..calls.answers import is_stray_page
from ..calls.comparing import digest, hiding, steady, without
from ..calls.envelopes import Envelope, Place, at, is_usual, list_place
from ..calls.paging import Pager
from ..calls.request import Request
from ..calls.transport import MAX_REPLY, Reply
from . import calling, names
from .pacing import gently

_NUMBER = re.compile(r"-?[0-9]{1,30}(?:\.[0-9]{1,30})?")
_LONGEST_SHOWN = 120


async def poll(api: Api, fields: JsonObject) -> list[Report]:
    request, steps = calling.request_of(api, fields), _steps(fields.get("pointer", ""))
    rule = api.catalog.classes.rules[request.operation]

    async def read() -> tuple[Reply, Json]:
        reply = await calling.send(api, request)
        if not reply.complete:
            raise ToolError(f"The reply is over {MAX_REPLY >> 20} MiB. Ask for less in `path`.")
        if is_stray_page(request.operation, reply):
            raise ToolError(f"The app answered {request} with a web page.")
        return reply, without(_pick(hiding(reply.value(), rule.hide), steps), rule.volatile)

    async def read_value() -> Json:
        return (await read())[1]

    reply, value = await read()
    if not fields.keys() & {"above", "below"}:
        if isinstance(value, dict | list):
            _, value = await steady(read_value, value)
        return [_change(fields, value, steps)]
    name = names.value_name(fields)
    if isinstance(value, list):
        name = fields.get("name") or f"The number of {name[:1].lower()}{name[1:]}"
        value = await _length(api, request, reply, tuple(steps), len(value))
    return [_crossing(name, fields, value, steps)]


async def _length(api: Api, request: Request, reply: Reply, place: Place, shown: int) -> int:
    """Of the whole list, of which the reply may hold only a page."""
    pager, body = Pager(request, resize=True), reply.value()
    is_in_an_item = not isinstance(at(body, place), list)
    if is_in_an_item or (place and not is_usual(place) and not pager.has_parameters):
        return shown  # a field of one thing, whose "total" may be a price
    total = Envelope(reply, place).total
    if place == list_place(body) and total and total > shown:
        return total
    pager.place = place
    while call := pager.call:
        asked = calling.prepare(api, call)
        is_read = (asked.target, asked.body) == (request.target, request.body)
        page = reply if is_read else await calling.send(api, asked)
        await gently(len(page.data), pager.take, page, page.value())
    return len(pager.items)


def _subject(fields: JsonObject) -> str:
    """What its state is stored under. It is never shown."""
    pointer = fields.get("pointer", "").removeprefix("/")
    return f"{pointer} of {fields['path']}" if pointer else str(fields["path"])


def _steps(pointer: str) -> list[str]:
    """The parts of a JSON pointer, whose first slash may be left out."""
    steps = pointer.removeprefix("/").split("/") if pointer else []
    return [step.replace("~1", "/").replace("~0", "~") for step in steps]


def _pick(value: Json, steps: list[str]) -> Json:
    for step in steps:
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        if not isinstance(value, dict) or step not in value:
            there = ", ".join(list(value)[:20]) if isinstance(value, dict) else ""
            raise ToolError(
                f"The reply has no {step!r}. Correct `pointer`: "
                f"at that place there is {redact(there)[:300] or 'nothing'}."
            )
        value = value[step]
    return value


def _change(fields: JsonObject, value: Json, steps: list[str]) -> Report:
    how = "changed" if isinstance(value, dict | list) else f"is now {_show(value, steps)}"
    text = f"{names.value_name(fields)} {how}."
    return Report(subject=_subject(fields), state=digest(value), text=text)


def _crossing(name: str, fields: JsonObject, value: Json, steps: list[str]) -> Report:
    subject = _subject(fields)
    if not (type(value) in (int, float) or (isinstance(value, str) and _NUMBER.fullmatch(value))):
        found = "an object" if isinstance(value, dict) else _show(value, steps)
        raise ToolError(f"{name} is {found}. Set `pointer` to a number or a list.")
    number = Decimal(str(value))
    for side, sign in ("above", 1), ("below", -1):
        if side in fields and number.compare(Decimal(str(fields[side]))) == sign:
            text = f"{name} is {value}, {side} {fields[side]}."
            return Report(subject=subject, state=side, text=text, tone="problem")
    text = f"{name} is back at {value}."
    return Report(subject=subject, state="within", text=text, tone="recovery")


def _show(value: Json, steps: list[str]) -> str:
    """A plain value as JSON, hidden if a name on the way to it says that it is a secret."""
    for step in steps or [""]:
        [value] = redact({step: value}).values()
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "…"
