"""Remembers the way back from a change: the request that goes back, and digests of what it left.

A token is stored, so its keys only ever grow. No I/O.
"""

from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from cognix.plugin import Json, JsonObject

from ..calls.comparing import differing, digest, is_hidden, pick
from ..calls.headers import CONTENT_TYPE
from ..calls.request import Request
from ..spec.document import mapping
from . import wrapping
from .edits import Edit
from .forms import View, as_written, part
from .patches import Way, pointer
from .reading import Place, Reading


def of_creation(
    app: str, back: Request, made: Reading, under: Mapping[str, Reading | None], *, is_new: bool
) -> JsonObject:
    """`is_new` is false if nothing showed that the thing was not there already."""
    return _token(app, back, made.steady, made.place) | {
        "is_new": is_new,
        "marks": list(marks(made.steady).values()),
        "listed": [mark(path, thing.steady) for path, thing in under.items() if thing],
        "unread": [path for path, thing in under.items() if not thing],
    }


def of_deletion(app: str, back: Request, path: str) -> JsonObject:
    return _token(app, back, None) | {"places": [path]}


def as_declared(app: str, back: Request, view: View, before: Json, now: Reading) -> JsonObject:
    token = _token(app, back, state(now.shown, view), now.place)
    return token | {"view": dict(view), "was": digest(state(before, view))}


def of_edit(app: str, edit: Edit, place: Place, now: Reading | None, replied: Json) -> JsonObject:
    """`now` is the thing just after the edit, if it could be read. It may have left `place`."""
    assert edit.back
    back, view, sent = edit.back, dict(edit.view), edit.new
    left = _as_left(sent, as_written(replied, view), as_written(now.whole, view)) if now else sent
    back = wrapping.with_body(back, _with_new_versions(back.body, edit.sent, left))
    if now and now.place.path != place.path:
        back = evolve(back, path=now.place.path)
    token = _token(app, back, pick(left, edit.fields), now.place if now else place)
    token["places"] = list(dict.fromkeys([*token["places"], place.path]))
    token["bare"] = True  # it compares the thing out of any envelope
    if edit.fields is None or not isinstance(left, dict):
        return token | {"changed": differing(edit.old, left, None)}
    old = {}
    for way in _changed(edit.old, sent, pick(left, edit.fields), whole=list(view)):
        name = way[0] if len(way) == 1 else pointer(way)
        old[name] = part(edit.old, way)
        if len(way) > 1:
            view[name] = way
    if now and edit.replaces and isinstance(now.whole, dict):
        token["filled"] = [name for name, value in now.whole.items() if is_filled(value)]
    return token | {"fields": edit.fields, "view": view, "old": old, "changed": list(old)}


def state(thing: Json, view: View) -> Json:
    """The parts of a thing that a declared Undo compares: all of it, if its template names none."""
    if thing is None or not view:
        return thing
    return {name: part(thing, how) for name, how in view.items()}


def mark(name: str, value: Json) -> str:
    return digest([name, value])[:12]


def marks(thing: Json) -> dict[str, str]:
    """A short digest of each field, so that a refusal can name those that moved."""
    return {name: mark(name, value) for name, value in mapping(thing).items()}


def is_filled(value: Json) -> bool:
    return value not in (None, "", [], {})


def _token(app: str, back: Request, left: Json, place: Place | None = None) -> JsonObject:
    """`places` is where the target is and, if it was renamed, where Undo will move it."""
    token = {
        "app": app,
        **_call(back),
        "places": [place.path if place else back.path],
        "fields": None,
        "changed": [],
        "digest": digest(left),
    }
    if kind := back.headers.get(CONTENT_TYPE):
        token["media_type"] = kind
    if place and not (place.keys or place.members):
        read = place.read
        if (read.method, read.path, read.query) != ("GET", back.path, back.query):
            token["read"] = _call(read)
    return token


def _call(request: Request) -> JsonObject:
    names = "method", "path", "query", "body"
    return {name: getattr(request, name) for name in names}


def _changed(old: Json, sent: Json, left: Json, whole: Sequence[str] = ()) -> Iterator[Way]:
    """The places that the edit set or wiped. What the app moved by itself is not among them."""
    for name in old | left:
        was, now = old.get(name), left.get(name)
        if was == now:
            continue
        inner = [was, sent.get(name), now]
        if name not in whole and all(isinstance(it, dict) and "*" not in it for it in inner):
            yield from ((name, *way) for way in _changed(*inner))
        elif not now or (name in sent and sent[name] != was):
            yield (name,)


def _as_left(sent: Json, replied: Json, read: Json) -> Json:
    """The thing as the edit left it. Where the reply confirms a value and the read that followed
    has another, someone may have been quicker than that read, so the reply counts."""
    if not all(isinstance(it, dict) for it in (sent, replied, read)):
        return read
    confirmed = [name for name in sent if name in read and name in replied]
    return read | {name: replied[name] for name in confirmed if replied[name] == sent[name]}


def _with_new_versions(old: Json, sent: Json, now: Json) -> Json:
    """A value that was sent unchanged and still moved is a version: the app wants the latest."""
    if all(isinstance(it, dict) for it in (old, sent, now)):
        shared = [name for name in old if name in sent and name in now]
        return old | {name: _with_new_versions(old[name], sent[name], now[name]) for name in shared}
    is_version = sent == old and now and type(now) in (str, int) and not is_hidden(now)
    return now if is_version else old
