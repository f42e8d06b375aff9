"""What a change overwrites, and whether its card can promise an Undo. No I/O."""

from collections.abc import Sequence

from attrs import evolve, frozen

from cognix.plugin import Json

from ..calls.comparing import hiding, pick
from ..calls.request import Catalog, Request
from ..spec.document import mapping
from . import declared, edits, forms, targets, wording, wrapping
from .inverse import promises_removal, recreation
from .reading import Reader, Reading, items_of
from .survey import Survey
from .wording import some

_REMADE = "Undo makes it again, perhaps with a new id and without what refers to it."
_CASCADES = "What refers to it may be deleted with it. Only the thing itself can be made again."
_ONLY_IF_NEW = "If the app finds or overwrites one that is there already, there will be no Undo."


@frozen(kw_only=True)
class Promise:
    before: Json = None
    """The part of the target that the way back is made from, as it was read."""
    old: Json = None
    new: Json = None
    """With `old`, the change as the card shows it."""
    reversible: bool = False
    notes: Sequence[str] = ()


def of(reader: Reader, found: Survey) -> Promise:
    catalog, request, own = reader.catalog, found.request, found.own
    facts = declared.facts_of(catalog, request)
    if own is None or own.whole is None:
        return _of_creation(reader, request, own)
    if declared.ways_back(facts):
        return _as_declared(catalog, request, own)
    if request.method == "DELETE":
        return _of_deletion(catalog, found, own)
    if edits.is_edit(catalog, request):
        return _of_edit(catalog, request, own.bare(request))
    return Promise(new=request.body)


def removal_of_put(catalog: Catalog, request: Request) -> Request | None:
    """The DELETE of what a PUT makes where there was nothing."""
    read, undo = targets.reader(catalog, request), declared.facts_of(catalog, request).undo
    if request.method != "PUT" or undo == () or not read or read.query != request.query:
        return None
    return catalog.offer("DELETE", request.path, request.query)


def _of_creation(reader: Reader, request: Request, own: Reading | None) -> Promise:
    catalog = reader.catalog
    facts, is_sure = declared.facts_of(catalog, request), True
    if facts.makes:
        is_unread = not own and (facts.read or declared.ways_back(facts))
        reversible = not is_unread and bool(
            reader.locate_made(request) and declared.removal(catalog, request)
        )
    elif own:
        reversible = bool(removal_of_put(catalog, request))
    else:
        reversible = facts.undo is None and promises_removal(catalog, request)
        is_sure = request.operation.says_201
    notes = [_ONLY_IF_NEW] if reversible and not is_sure else []
    return Promise(new=request.body, reversible=reversible, notes=notes)


def _as_declared(catalog: Catalog, request: Request, own: Reading) -> Promise:
    view = declared.watched(declared.facts_of(catalog, request))
    is_deleted = wording.deletes(catalog, request)
    names = [name for how in view.values() for name in forms.sources(how)]
    before = pick(own.shown, names if names and not is_deleted else None)
    back = declared.inverse(catalog, request, before, after=own.shown)
    if is_deleted:
        old = before
    elif back and back.operation is request.operation:
        old = pick(back.body, list(mapping(request.body)))
    elif back and (back.method, back.path) == ("PUT", request.path):
        old = back.body
    else:
        old = None  # it adds or acts, so the body replaces nothing
    reversible = bool(declared.inverse(catalog, request, before))
    return Promise(before=before, old=old, new=request.body, reversible=reversible)


def _of_deletion(catalog: Catalog, found: Survey, own: Reading) -> Promise:
    request, notes = found.request, []
    rule = catalog.classes.rules[request.operation]
    reversible = rule.facts.undo is None and bool(recreation(catalog, request, own.shown))
    if used := [it.place.path for it in found.links if items_of(it.steady)]:
        reversible, notes = False, [f"It is in use: {some(used)} lists what refers to it."]
    elif reversible:
        is_unused = bool(found.links) and len(found.links) == len(rule.facts.linked_by)
        if rule.linkable and not is_unused:
            reversible = not targets.can_be_referred_to(catalog, request.operation)
        notes = [_REMADE if reversible else _CASCADES]
    shown = own.shown
    return Promise(before=shown, old=shown, new=request.body, reversible=reversible, notes=notes)


def _of_edit(catalog: Catalog, request: Request, own: Reading) -> Promise:
    """A field that is set counts even if it is volatile, unless the edit sets them all."""
    thing, notes = own.shown, []
    replaces = edits.replaces(catalog, request)
    if not replaces:
        thing = hiding(own.whole, own.hide)
    edit = edits.of(catalog, request, thing)
    before, old, sent = pick(thing, edit.sources), edit.old, edit.sent
    if edit.view and isinstance(before, dict):  # of a thing that is referred to, only its id counts
        before |= pick(own.shown, [name for name in before if name not in old or name in edit.view])
    unsent = edits.unsent_fields(catalog, request, thing)
    if replaces and request.method == "POST" and isinstance(old, dict):
        unsent += [name for name, value in old.items() if value and name not in sent]
        old = pick(old, list(sent))
    key = wrapping.core_field(thing) if request.method == "PATCH" else None
    if key and isinstance(part := mapping(sent).get(key), dict) and key in mapping(old):
        old = old | {key: pick(old[key], list(part))}  # they are the thing's own fields
    if unsent:
        notes.append(f"The app may clear what a {request.method} does not send: {some(unsent)}.")
    if isinstance(request.body, list) and not own.place.members:  # a JSON Patch, step by step
        edit = evolve(edit, new=request.body)
    return Promise(before=before, old=old, new=edit.new, reversible=bool(edit.back), notes=notes)
