"""The extension's relay, with a recorder in the place of the service."""

import contextlib
import json
from types import SimpleNamespace
from urllib.parse import unquote

import httpx2
import pytest
import trio
from attrs import evolve
from hypothesis import strategies as st

from cognix._model.convert import records
from cognix_plugins.surfaces.extension import relay
from tests.support.fuzzing import fuzz, mutated, texts
from tests.support.records import card

STEP = {"call": {"tool": "write", "arguments": {}}, "title": "", "diff": "", "state": "pending"}
CARD = card(id="a_1", steps=[STEP] * 5)
CLOSED = ("/tokens", "/web/push", "/web/qr", "/telegram", "/events", "/notify")
PATHS = texts(
    *("/", "/", "//", ".", "..", "%2e", "%2E%2e", "%2f", "%252f", "%5c", "%00", "%ff", "%3f", ";"),
    *("/thread", "/thread/..", "/tokens", "/web/markdown", "/web/push", "/telegram/pairing"),
    most=6,
)


@pytest.fixture
def post(monkeypatch):
    """Gives the relay's status, and the paths that it posted to, as a server would read them."""
    posted, bodies = [], []

    async def request(method, path, **content):
        sent = httpx2.Request(method, f"http://service{path}", **content)
        posted.extend([sent.url.path] if method == "POST" else [])
        bodies.append(content["json"])
        return records.unstructure(CARD)

    client = SimpleNamespace(request=request)
    monkeypatch.setattr(relay, "connect", lambda **_: contextlib.nullcontext(client))
    app = relay.build_app("secret", has_page=True)

    def post(path, body, headers=()):
        answer = []

        async def receive():
            return {"type": "http.request", "body": json.dumps(body).encode()}

        async def send(message):
            answer.append(message)

        scope = {"type": "http", "method": "POST", "path": unquote(path), "query_string": b""}
        scope["headers"] = [(b"x-picode-proxy-secret", b"secret"), *headers]
        posted.clear()
        trio.run(app, scope, receive, send)
        return answer[0]["status"], posted

    post.bodies = bodies
    return post


def test_an_open_route_is_passed_on(post):
    assert post("/api/copilot/messages", {"text": "Hi"}) == (200, ["/messages"])


def test_the_dialog_shows_which_steps_are_left_out_and_its_approval_fits_no_others(post):
    def approve(operation, revision):
        body = {"operationId": operation, "revision": revision}
        return post("/__picode/confirm", body, [(b"x-picode-owner-confirmed", revision.encode())])

    shown = relay.confirmation(CARD, relay.Choice(skip=[1, 4]))
    others = [approve(it, shown["revision"]) for it in ("a-1", "a-1-skip-2", "a-1-skip-32")]

    assert others == [(409, []), (409, []), (400, [])]
    assert (shown["confirmLabel"], "left out: 2, 5." in shown["message"]) == (
        "Confirm 3 of 5",
        True,
    )
    assert approve("a-1-skip-12", shown["revision"]) == (200, ["/actions/a_1/confirm"])
    assert post.bodies[-1] == {"skip": [1, 4]}


@pytest.mark.parametrize(
    ("change", "suffix", "choice", "label"),
    [
        ({"options": {"a": "A", "b": "B"}}, "option-2", {"option": "b"}, "B"),
        ({"buttons": {"undo": "Undo"}}, "only-4", {"only": [2]}, "Undo 1 of 5"),
    ],
)
def test_an_option_or_one_steps_undo_has_an_approval_of_its_own(
    post, monkeypatch, change, suffix, choice, label
):
    monkeypatch.setitem(globals(), "CARD", evolve(CARD, **change))
    shown = relay.confirmation(CARD, relay.Choice(**choice))
    header = [(b"x-picode-owner-confirmed", shown["revision"].encode())]

    statuses = [
        post("/__picode/confirm", {"operationId": it, "revision": shown["revision"]}, header)[0]
        for it in ("a-1", "a-1-option-4", "a-1-only-40", f"a-1-{suffix}")
    ]

    assert (statuses, shown["confirmLabel"], post.bodies[-1]) == (
        [409, 400, 400, 200],
        label,
        choice,
    )


@fuzz(150, PATHS.filter(lambda path: "\ud800" not in path))
def test_no_spelling_of_a_path_reaches_a_closed_route(post, example):
    status, posted = post(f"/api/copilot{example}", {})

    assert status < 500
    assert not any(path.startswith(CLOSED) for path in posted)
    assert posted in ([], [unquote(example).removesuffix("\n")], [unquote(example)])


@fuzz(60, st.tuples(st.booleans(), mutated({"operationId": "a-1", "revision": "-", "more": [1]})))
def test_only_the_revision_that_was_shown_confirms(post, example):
    is_shown, body = example
    revision = relay.confirmation(CARD)["revision"] if is_shown else "another"
    if body.get("revision") == "-":
        body = {**body, "revision": revision}

    status, posted = post(
        "/__picode/confirm", body, [(b"x-picode-owner-confirmed", revision.encode())]
    )

    assert status < 500
    assert posted == (["/actions/a_1/confirm"] if status == 200 else [])
    assert status != 200 or (is_shown and body["revision"] == revision)
