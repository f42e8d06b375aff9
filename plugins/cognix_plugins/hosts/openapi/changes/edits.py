"""What an edit writes, what was there before, and the call that writes that back. No I/O."""

import re

from attrs import field, frozen

from cognix.plugin import Json, JsonObject

from ..calls.comparing import is_hidden, pick
from ..calls.headers import CONTENT_TYPE
from ..calls.request import Catalog, Request
from ..classes.rules import fold
from ..classes.templates import Steps
from ..spec import schema
from ..spec.document import mapping, sequence
from ..spec.words import spaced
from . import forms, patches, targets, wrapping
from .declared import facts_of
from .forms import View
from .inverse import content, read_only

_SAYS_EDIT = re.compile(r"(?:update|edit|modif(?:y|ie)|change|rename|save|set)s?\b")
_EMPTY = {str: '""', int: "0", float: "0", bool: "false", list: "[]"}
_MASK = re.compile(r"(?:update|field)mask")


@frozen(kw_only=True)
class Edit:
    fields: list[str] | None
    """What it writes; None for all of a thing that is not an object."""
    view: View = field(factory=dict)
    old: Json
    new: Json
    """Like `old`, by field and in the form that is written."""
    sent: Json
    """The body as it goes out."""
    replaces: bool = False
    back: Request | None
    """Like `sent`, its body lacks any envelope. `wrapping.with_body` puts that back."""

    @property
    def sources(self) -> list[str] | None:
        """The fields of a read that hold what it writes."""
        if self.fields is None:
            return None
        return [it for name in self.fields for it in forms.sources(self.view.get(name, [name]))]


def is_edit(catalog: Catalog, request: Request) -> bool:
    """A POST is one if the spec says that it is, and it goes to the thing's own path."""
    operation, undo = request.operation, facts_of(catalog, request).undo
    if undo == "edit" or request.method == "PATCH":
        return True
    if request.method == "DELETE" or targets.adds_one(catalog, request):
        return False
    if request.method != "POST":
        return request.method == "PUT"
    read = catalog.operation("GET", request.path)
    is_one = operation.path.rstrip("/").endswith("}") or (read and not schema.items(read.reply))
    says_so = _SAYS_EDIT.match(spaced(operation.summary or operation.name))
    return bool(is_one and says_so and isinstance(request.body, dict))


def replaces(catalog: Catalog, request: Request) -> bool:
    """Whether an edit may clear what it does not send."""
    return request.method != "PATCH" and facts_of(catalog, request).undo != "edit"


def of(catalog: Catalog, request: Request, before: Json, after: Json = None) -> Edit:
    """`after` is the thing once it is changed. It settles the forms that `before` leaves open.

    Both are out of any envelope.
    """
    request = wrapping.unwrapped(request, before)
    sent = request.body
    if isinstance(before, dict) and (members := targets.members(catalog, request)):
        return _of_members(catalog, request, members, before, after)
    if isinstance(before, dict) and (places := patches.written(request, before)):
        view = {way[0] if len(way) == 1 else patches.pointer(way): way for way in places}
        old = {name: forms.part(before, way) for name, way in view.items()}
        back = _offer(catalog, request, patches.inverse(request, before, list(places), after))
        back = None if patches.merges_lists(request, places) else back
        new = dict(zip(view, places.values(), strict=True))
        return Edit(fields=list(view), view=view, old=old, new=new, sent=sent, back=back)
    if isinstance(sent, dict) and isinstance(before, dict):
        return _of_fields(catalog, request, before, after)
    is_whole = sent is not None and request.method == "PUT" and _covers(before, sent)
    back = _offer(catalog, request, before) if is_whole else None
    return Edit(fields=None, old=before, new=sent, sent=sent, back=back)


def _of_members(
    catalog: Catalog, request: Request, members: dict[str, Request], before: JsonObject, after: Json
) -> Edit:
    """One edit of several things. Each field is named with its thing's id, as `7.status`."""
    view: dict[str, Steps | str] = {}
    old: JsonObject = {}
    new: JsonObject = {}
    bodies = []
    for item, (key, alone) in zip(request.body, members.items(), strict=True):
        edit = of(catalog, alone, before.get(key), mapping(after).get(key))
        ways = {name: edit.view.get(name, [name]) for name in edit.fields or ()}
        view |= {
            f"{key}.{name}": [key, *it] for name, it in ways.items() if not isinstance(it, str)
        }
        old |= {f"{key}.{name}": value for name, value in mapping(edit.old).items()}
        new |= {f"{key}.{name}": value for name, value in mapping(edit.new).items()}
        if edit.back and not any(isinstance(it, str) for it in ways.values()):
            bodies.append({"id": item["id"], **wrapping.wrap(edit.back, edit.back.body)})
    back = _offer(catalog, request, bodies) if len(bodies) == len(members) else None
    return Edit(fields=list(view), view=view, old=old, new=new, sent=request.body, back=back)


def _of_fields(catalog: Catalog, request: Request, before: JsonObject, after: Json) -> Edit:
    sent, shapes = request.body, wrapping.writable(request)
    names, view = _written(catalog, request, before), dict[str, Steps | str]()
    declared, omits = facts_of(catalog, request).old, catalog.classes.about.omits_empty
    known = []
    for name in names:
        shape = shapes.get(name, {})
        how = declared.get(name, forms.find(name, sent.get(name), shape, before, after))
        if omits and name in sent and name not in before and how is None:
            how = _or_empty(name, sent[name])
        if how:
            known.append(name)
        if how and how != [name]:
            view[name] = how
    old = pick(forms.as_written(before, view), known)
    back = None
    if _covers(old, sent) and not (request.method == "POST" and _adds(old, sent, after, view)):
        kept = {name: it for name, it in old.items() if it is not None or name in sent}
        body = {name: forms.writable_part(it, shapes.get(name, {})) for name, it in old.items()}
        back = _offer(catalog, request, body) or _offer(catalog, request, pick(body, list(kept)))
    whole = replaces(catalog, request)
    return Edit(fields=names, view=view, old=old, new=sent, sent=sent, replaces=whole, back=back)


def _written(catalog: Catalog, request: Request, thing: JsonObject) -> list[str]:
    if not replaces(catalog, request):
        return list(request.body)
    operation, shapes = request.operation, wrapping.writable(request)
    names = request.body | shapes
    parts = schema.parts(operation.body.schema) if operation.body else []
    if not shapes or any("additionalProperties" in part for part in parts):
        fixed = read_only(operation)
        names |= {name: None for name in thing if name not in fixed}
    return list(names)


def unsent_fields(catalog: Catalog, request: Request, thing: Json) -> list[str]:
    """The fields with content that an edit may clear and, by the spec, could not send back."""
    if not (replaces(catalog, request) and isinstance(thing, dict)):
        return []
    if (written := of(catalog, request, thing).sources) is None:
        return []
    return [
        name for name in content(catalog, request, thing) if thing[name] and name not in written
    ]


def _or_empty(name: str, sent: Json) -> str | None:
    if not name.isidentifier() or type(sent) not in _EMPTY:
        return None
    return f"{{before.{name}|{_EMPTY[type(sent)]}}}"


def _offer(catalog: Catalog, request: Request, body: Json) -> Request | None:
    """The same call with another body, if that is allowed and fits the spec just as well."""
    if facts_of(catalog, request).undo == () or is_hidden(body):
        return None
    if request.files or _query_acts(catalog, request):
        return None
    kind = pick(request.headers, [CONTENT_TYPE])
    back = catalog.offer(
        request.method, request.path, request.query, wrapping.wrap(request, body), kind
    )
    if not back or set(back.mismatches) - set(request.mismatches):
        return None
    return wrapping.like(request, back, body)


def _query_acts(catalog: Catalog, request: Request) -> bool:
    """Whether the query may do something that no read shows. A mask of sent fields does not."""
    read = catalog.operation("GET", request.path)
    sent = {fold(name) for name in mapping(request.body)}
    for name, value in request.query.items():
        masked = ",".join(map(str, sequence(value) or [value])).split(",")
        is_mask = _MASK.fullmatch(fold(name)) and {fold(it) for it in masked} <= sent
        if not (is_mask or (read and name in read.query)):
            return True
    return False


def _covers(old: Json, new: Json) -> bool:
    """Whether an old value is known for each field that is set."""
    if not isinstance(new, dict):
        return not isinstance(old, dict) or new is None
    return old is None or (
        isinstance(old, dict) and all(name in old and _covers(old[name], new[name]) for name in new)
    )


def _adds(old: JsonObject, sent: JsonObject, after: Json, view: View) -> bool:
    """Whether the app added a sent value to the old one. To send the old one would add again."""
    now = mapping(forms.as_written(after, view))
    for name, value in sent.items():
        was, new = old.get(name), now.get(name)
        if not was or new in (None, was, value) or isinstance(new, dict):
            continue
        if isinstance(new, int | float) or (
            isinstance(new, list) and len(new) > len(sequence(value))
        ):
            return True
        if isinstance(new, str) and str(was) in new and str(was) not in str(value):
            return True
    return False
