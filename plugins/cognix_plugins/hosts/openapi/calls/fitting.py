"""Cuts a JSON value down to a size, and sketches what it holds. No I/O."""

import json
import re

from cognix.plugin import Json

from ..classes.rules import fold

_MAX_DEPTH = 32
_TELLING = re.compile(
    r"id|uuid|number|key|(?:full|display|user|file)?name|title|subject|summary|login|path|slug"
    r"|state(?:name)?|status|type|message"
)
_ROW_FIELDS, _CELL_CHARACTERS = 6, 100
_SAMPLED, _SHAPE_CHARACTERS = 50, 900


def fit(value: Json, budget: int) -> tuple[Json, bool]:
    """As much of a value as fits in so many characters of JSON, and whether that is all."""
    return _fit(value, budget, _MAX_DEPTH)


def in_rows(items: list[Json]) -> list[Json] | None:
    """Each object with only the few fields that say which one it is. None if they have none."""
    if not all(isinstance(it, dict) for it in items):
        return None
    fields = {name: it for item in items[:_SAMPLED] for name, it in item.items()}
    plain = [name for name, it in fields.items() if not isinstance(it, dict | list)]
    if not (names := [it for it in plain if _TELLING.fullmatch(fold(it))][:_ROW_FIELDS]):
        return None
    return [
        {it: fit(item[it], _CELL_CHARACTERS)[0] for it in names if it in item} for item in items
    ]


def beyond(value: Json, known: Json, depth: int = 2) -> Json:
    """An object less its fields that `known` has too, but for those that say which one it is."""
    if not (isinstance(value, dict) and isinstance(known, dict) and depth):
        return value
    has_own = any(fold(name) == "id" for name in value)
    kept = {}
    for name, item in value.items():
        if isinstance(item, dict) and not has_own:  # the thing may be in an envelope
            inner = known[name] if isinstance(known.get(name), dict) else known
            if (rest := beyond(item, inner, depth - 1)) or not item:
                kept[name] = rest
        elif name not in known or known[name] != item or _identifies(name, item):
            kept[name] = item
    return kept


def _identifies(name: str, value: Json) -> bool:
    is_telling = _TELLING.fullmatch(fold(name)) or fold(name) in ("sha", "htmlurl", "weburl")
    return bool(is_telling) and len(_dump(value)) <= 2 * _CELL_CHARACTERS


def shape(value: Json) -> str:
    """Its fields, as `[{id, user{login}, tags[]}]`, to the depth and width that stay short."""
    for depth, width in (4, 60), (3, 12), (2, 8), (2, 3), (1, 0):
        if len(sketch := _shape([value], depth, 80, width)) <= _SHAPE_CHARACTERS:
            return sketch
    return f"{sketch[:_SHAPE_CHARACTERS]}…"


def _shape(values: list[Json], depth: int, most: int, inner: int, lists: int = 3) -> str:
    """The one shape of these values, which stand in the same place."""
    if found := [it for it in values if isinstance(it, list)]:
        items = [item for it in found for item in it[:_SAMPLED]][:_SAMPLED]
        return f"[{_shape(items, depth, most, inner, lists - 1) if lists else ''}]"
    if not (things := [it for it in values if isinstance(it, dict)]):
        return ""
    names = list({name: None for it in things for name in it})
    shown = [
        name[:40] + _shape([it.get(name) for it in things], depth - 1, inner, inner)
        for name in names[: most if depth else 0]
    ]
    return f"{{{', '.join([*shown, *['…'] * (len(shown) < len(names))])}}}"


def _more(count: int) -> str:
    return f"… {count} more"


def _fit(value: Json, budget: int, depth: int) -> tuple[Json, bool]:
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
            if more:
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
    return len(value) if isinstance(value, str) else 2**31 * isinstance(value, list | dict)


def _dump(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)
