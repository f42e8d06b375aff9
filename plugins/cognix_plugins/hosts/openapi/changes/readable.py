"""A change as a person can judge it: ids with their names, and encoded text as text."""

import base64
import contextlib
import re
from collections.abc import Iterator
from itertools import islice

import trio

from cognix.plugin import Json, JsonObject, Thing, ToolError

from ..calls.comparing import hiding
from ..calls.request import Request
from ..classes.rules import fold
from ..spec.document import mapping, sequence
from . import declared, targets, wording
from .reading import Place, Reader, Reading, items_of
from .survey import Survey

_MOST_NAMES = 20
_ALL_SECONDS = 5.0
_KEPT_SECONDS = 10.0
_LONGEST_NAME = 60
_ID = re.compile(r"[1-9][0-9]{0,18}|[0-9a-fA-F-]{32,36}")
_MAY_BE_ENCODED = re.compile(r"content|base64")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")
_PATH = "(path)"


class Names:
    """Reads things only for their names, which no card's staleness rests on."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._kept: dict[str, Reading | None] = {}
        self._since = 0.0

    def forget(self) -> None:
        self._kept = {}

    async def thing(self, found: Survey) -> Thing | None:
        """What a change acts on or, if that is yet to be, what it lies in."""
        catalog, request = self._reader.catalog, found.request
        if found.own and (thing := wording.thing(catalog, found.own)):
            return thing
        for it in found.on_its_path:
            if thing := wording.thing(catalog, it):
                return wording.acted_on(request, thing, it.place.path)
        with trio.move_on_after(_ALL_SECONDS):
            for above in targets.readers_above(catalog, request):
                reading = None if above.path in found.found else await self._glance(above)
                if reading and (thing := wording.thing(catalog, reading)):
                    return wording.acted_on(request, thing, above.path)
        return wording.acted_on(request, None, "/")

    async def of_ids(self, found: Survey, *sides: Json) -> dict[tuple[str, str], str]:
        """The name of each id in these values, by its field and itself."""
        names: dict[tuple[str, str], str] = {}
        ids = dict.fromkeys(it for side in sides for it in _ids(side))
        with trio.move_on_after(_ALL_SECONDS):
            for field, key in islice(ids, _MOST_NAMES):
                if (name := await self._name(found, field, key)) and name != key:
                    names[field, key] = name[:_LONGEST_NAME]
        return names

    async def _name(self, found: Survey, field: str, key: str) -> str:
        catalog, request = self._reader.catalog, found.request
        held = mapping(found.own and found.own.shown).get(field)
        for item in sequence(held) or [held]:
            if str(mapping(item).get("id")) == key:
                return wording.name_in(item)
        ways = declared.facts_of(catalog, request).names.get(field)
        reads = [declared.read(catalog, request, it, value=key) for it in ways or ()]
        for read in filter(
            None, reads if ways else [targets.named_by(catalog, request, field, key)]
        ):
            if not (reading := found.found.get(read.path) or await self._glance(read)):
                continue
            if isinstance(reading.shown, list):
                same = (it for it in items_of(reading.shown) if str(mapping(it).get("id")) == key)
                if name := wording.name_in(next(same, None)):
                    return name
            elif thing := wording.thing(catalog, reading):
                return thing.title
        return ""

    async def _glance(self, read: Request) -> Reading | None:
        """The steps of a plan name the same few things, so a read is kept for a moment."""
        if trio.current_time() > self._since + _KEPT_SECONDS:
            self._kept, self._since = {}, trio.current_time()
        if (key := f"{read} {read.body}") in self._kept:
            return self._kept[key]
        place, reading = Place.of(read), None
        with contextlib.suppress(ToolError):
            value, hide = await self._reader.value(place), self._reader.rule(read).hide
            reading = Reading(place, value, hiding(value, hide), hide, size=0)
        self._kept[key] = reading
        return reading


def beside_the_body(request: Request, thing: Thing | None) -> dict[str, JsonObject]:
    """The rest of a call, less a value of its path that the card's title gives."""
    files = {
        field: f"{name}, {kind}, {len(data):,} bytes"
        for field, (name, kind, data) in request.files.items()
    }
    in_path = {name: it for name, it in request.values.items() if not thing or it != thing.title}
    parts = {
        _PATH: in_path,
        "(query)": request.query,
        "(files)": files,
    }
    return {label: part for label, part in parts.items() if part}


def sides(
    before: Json, after: Json, rest: dict[str, JsonObject], names: dict[tuple[str, str], str]
) -> tuple[Json, Json]:
    """Both sides of a card's diff. The path says where, so it stands on both."""
    before, after = (_named(_decoded(it), names) for it in (before, after))
    if not rest:
        return before, after
    if not (_has_room(before) and _has_room(after)):
        before, after = (None if it is None else {"body": it} for it in (before, after))
    added = {label: _named(part, names) for label, part in rest.items()}
    words = ", ".join(f"{name} {value}" for name, value in added.pop(_PATH, {}).items())
    where = {_PATH: words} if words else {}
    if added or before is None:
        after = added | (after or {})
    old = where or None if before is None else where | before
    return old, None if after is None else where | after


def _has_room(side: Json) -> bool:
    """Whether lines can go beside its fields, none of which could pass for one."""
    return side is None or (isinstance(side, dict) and not any(it[:1] == "(" for it in side))


def _ids(side: Json) -> Iterator[tuple[str, str]]:
    for field, value in mapping(side).items():
        for item in sequence(value) or [value]:
            if type(item) in (int, str) and _ID.fullmatch(str(item)):
                yield field, str(item)


def _named(side: Json, names: dict[tuple[str, str], str]) -> Json:
    def named(field: str, value: Json) -> Json:
        if isinstance(value, list):
            return [named(field, item) for item in value]
        name = names.get((field, str(value))) if type(value) in (int, str) else None
        return f"{value} ({name})" if name else value

    if not isinstance(side, dict):
        return side
    return {field: named(field, value) for field, value in side.items()}


def _decoded(value: Json) -> Json:
    """A field that is decoded says so in its name, since it is only a guess that it is encoded."""
    if isinstance(value, list):
        return [_decoded(item) for item in value]
    if not isinstance(value, dict):
        return value
    shown = {}
    for name, item in value.items():
        text = _text(item) if _MAY_BE_ENCODED.search(fold(name)) else None
        if text and (label := f"{name} (from base64)") not in value:
            shown[label] = text
        else:
            shown[name] = _decoded(item)
    return shown


def _text(value: Json) -> str | None:
    with contextlib.suppress(ValueError):
        if isinstance(value, str):
            text = base64.b64decode(value.replace("\n", ""), validate=True).decode()
            return None if _CONTROL.search(text) else text
    return None
