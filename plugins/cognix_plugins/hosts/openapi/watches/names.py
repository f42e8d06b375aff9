"""What a watch is called when its owner did not say: its path, as plain words. No I/O."""

import re
from itertools import pairwise
from urllib.parse import parse_qsl, unquote

from cognix.plugin import JsonObject, split_words

from ..spec.words import ends_in_plural, singular
from . import filters

_FILLER = re.compile(r"api|rest|v\d[\w.]*|get|list|all|filter|search|query|find|paginate|json|")
_PAGING = re.compile(r"[_$]?(?:limit|per.?page|page.*|offset|sort.*|order.*)", re.IGNORECASE)
_ID = re.compile(r"\d+|[0-9a-fA-F-]{32,36}")


def value_name(fields: JsonObject) -> str:
    """Such as "State of issue 1 in repo ada shop"."""
    part = " ".join(split_words(re.sub("~[01]", " ", fields.get("pointer", ""))))
    thing, place = _words(fields["path"])
    words = f"{part} of {thing}{place}" if part else thing + place
    return str(fields.get("name") or words[:1].upper() + words[1:])


def value_title(fields: JsonObject) -> str:
    bounds = " or ".join(f"{side} {fields[side]}" for side in ("above", "below") if side in fields)
    return f"{value_name(fields)} {f'goes {bounds}' if bounds else 'changes'}{_narrowed(fields)}"


def items_name(fields: JsonObject) -> str:
    """Such as "New issue in repo ada shop". Each notice starts with it."""
    if "name" in fields:
        return str(fields["name"])
    things, place = _words(fields["path"])
    thing = singular(things) if ends_in_plural(things) else f"item in {things}"
    if tests := filters.parse(fields.get("where", "")):
        return f"{thing[:1].upper()}{thing[1:]}{place} where {' and '.join(map(str, tests))}"
    return f"New {thing}{place}"


def items_title(fields: JsonObject) -> str:
    return items_name(fields) + _narrowed(fields)


def noun(path: str) -> str:
    """What one item of the list at this path is, such as "flow run"."""
    return singular(_words(path)[0])


def _narrowed(fields: JsonObject) -> str:
    """The query, which tells two watches on one path apart."""
    pairs = [] if "name" in fields else parse_qsl(fields["path"].partition("?")[2])
    said = [
        f"{' '.join(split_words(name))} {value.replace('/', ' ')}"
        for name, value in pairs
        if not _PAGING.fullmatch(name)
    ]
    return f" ({', '.join(said)})" if said else ""


def _words(path: str) -> tuple[str, str]:
    """The last thing that a path names, and " in …" for each that it lies in."""
    parts = [it for it in map(_spoken, unquote(path.partition("?")[0]).split("/")) if it]
    groups: list[list[str]] = []
    alternates = len(parts) > 4 and all(map(ends_in_plural, parts[::2]))  # a kind, a name, a kind…
    for place, (part, following) in enumerate(pairwise([*parts, ""])):
        starts = ends_in_plural(part) and (not following or _ID.fullmatch(following))
        starts = place % 2 == 0 if alternates else starts
        if not groups or (starts and not (len(groups[-1]) == 1 and ends_in_plural(groups[-1][0]))):
            groups.append([])
        groups[-1].append(part)
    said = [" ".join([singular(it[0]), *it[1:]]) if it[1:] else it[0] for it in groups]
    return (said or ["the app"])[-1], "".join(f" in {it}" for it in reversed(said[:-1]))


def _spoken(segment: str) -> str:
    if _ID.fullmatch(segment) or _FILLER.fullmatch(segment):
        return segment if _ID.fullmatch(segment) else ""
    return " ".join(it for it in split_words(segment) if not _FILLER.fullmatch(it))
