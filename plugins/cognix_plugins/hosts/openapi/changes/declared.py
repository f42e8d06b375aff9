"""The calls that a classes file declares for an operation, filled in for one request. No I/O."""

from collections.abc import Sequence

from cognix.plugin import Json, JsonObject, Risk

from ..calls.comparing import is_hidden
from ..calls.request import Catalog, Request
from ..classes import templates
from ..classes.facts import CallTemplate, Facts
from .forms import View


def facts_of(catalog: Catalog, request: Request) -> Facts:
    return catalog.classes.rules[request.operation].facts


def values_of(request: Request, **more: Json) -> JsonObject:
    """What a template on the request's line can name."""
    return {"path": request.values, "query": request.query, "body": request.body, **more}


def fill(catalog: Catalog, template: CallTemplate, values: JsonObject) -> Request | None:
    """None if it does not apply, lacks a value, or is a call that no brain could ask for."""
    parts = _filled(template, values)
    return catalog.offer(template.method, *parts) if parts else None


def _filled(template: CallTemplate, values: JsonObject) -> tuple[str, JsonObject, Json] | None:
    if not all(templates.holds(it, values) for it in template.when):
        return None
    if any(templates.holds(it, values) for it in template.unless):
        return None
    try:
        if len({str(it) for it in templates.fill(list(template.same), values)}) > 1:
            return None
        query, body = templates.fill([template.query, template.body], values)
        return templates.fill_path(template.path, values), query, body
    except templates.Missing:
        return None


def read(
    catalog: Catalog, request: Request, template: CallTemplate, **more: Json
) -> Request | None:
    """A declared read, if it is class 0."""
    found = fill(catalog, template, values_of(request, **more))
    return found if found and found.risk is Risk.READ else None


def ways_back(facts: Facts, *, of_creation: bool = False) -> Sequence[CallTemplate]:
    """On a line with `makes`, a DELETE takes back a creation and any other call an edit."""
    listed = () if facts.undo is None or isinstance(facts.undo, str) else facts.undo
    return [it for it in listed if of_creation == bool(facts.makes and it.method == "DELETE")]


def inverse(
    catalog: Catalog,
    request: Request,
    before: Json,
    after: Json = templates.LATER,
    reply: Json = templates.LATER,
) -> Request | None:
    """The first declared way back from an edit that applies. It never holds a secret."""
    values = values_of(request, before=before, after=after, reply=reply)
    return _first(catalog, ways_back(facts_of(catalog, request)), values)


def made(catalog: Catalog, request: Request, reply: Json = templates.LATER) -> Request | None:
    """The read of what a request makes."""
    makes = facts_of(catalog, request).makes
    return read(catalog, request, makes, reply=reply) if makes else None


def made_path(catalog: Catalog, request: Request, reply: Json) -> str | None:
    makes = facts_of(catalog, request).makes
    parts = _filled(makes, values_of(request, reply=reply)) if makes else None
    return parts[0] if parts else None


def removal(
    catalog: Catalog, request: Request, after: Json = templates.LATER, reply: Json = templates.LATER
) -> Request | None:
    """The call that deletes what a request makes."""
    facts = facts_of(catalog, request)
    if facts.undo == () or not (path := made_path(catalog, request, reply)):
        return None
    if ways := ways_back(facts, of_creation=True):
        return _first(catalog, ways, values_of(request, after=after, reply=reply))
    return catalog.offer("DELETE", path)


def watched(facts: Facts) -> View:
    """The parts of the thing that the way back names. They are what Undo compares."""
    parts = [it.parts for it in ways_back(facts)]
    return {".".join(steps): steps for steps in templates.references(parts, "before")}


def _first(catalog: Catalog, ways: Sequence[CallTemplate], values: JsonObject) -> Request | None:
    back = next(filter(None, (fill(catalog, it, values) for it in ways)), None)
    return None if back is None or is_hidden([back.query, back.body]) else back
