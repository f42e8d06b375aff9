"""A card and an Undo rest on all of their target, whatever its fields are called."""

import copy
import itertools
import tempfile
from pathlib import Path

import pytest
import trio
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from cognix._model.errors import RequestError
from tests.plugins.openapi.harness import taking
from tests.support.json_app import SPEC, JsonApp, gated
from tests.support.notes_app import Answer

BOARD = "/boards/7"
TEMPTING = "updated_at views etag total_dollars stars_count size due_date version url now password"
NAMES = st.sampled_from(TEMPTING.split()) | st.text(max_size=8).filter(lambda it: it != "id")
PLAIN = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=8)
    | st.datetimes().map(lambda at: f"{at.isoformat()}Z")
)
VALUES = st.recursive(PLAIN, lambda it: st.lists(it) | st.dictionaries(NAMES, it), max_leaves=4)
ABSENT = "(absent)"
FIELD = {"name": NAMES, "old": VALUES | st.just(ABSENT), "new": VALUES | st.just(ABSENT)}


@pytest.fixture(scope="module")
def server():
    with JsonApp() as app:
        yield app


@pytest.fixture
def app(server):
    return emptied(server)


def emptied(app):
    app.things, app.calls, app.intercept = {BOARD: {"id": 7, "title": "Garden"}}, [], lambda _: None
    app.spec = copy.deepcopy(SPEC)
    return app


def put(thing, name, value):
    thing[name] = value
    if value == ABSENT:
        del thing[name]


def in_a_new_home(app, job):
    async def main():
        with tempfile.TemporaryDirectory() as folder:
            async with gated(emptied(app), Path(folder)) as rig:
                await job(rig)

    trio.run(main)


@pytest.mark.slow
@pytest.mark.invariant(17)
@settings(max_examples=80)
@given(
    call=st.sampled_from(
        [
            (f"POST {BOARD}/print", None),
            (f"POST {BOARD}/cards", {"text": "Sow"}),
            (f"PATCH {BOARD}", {"title": "Allotment"}),
            (f"PUT {BOARD}", {"title": "Allotment"}),
            (f"DELETE {BOARD}", None),
            ("POST /orders", {"board_id": 7}),
        ]
    ),
    **FIELD,
)
@example(call=(f"POST {BOARD}/print", None), name="total_dollars", old=10, new=10_000)
@example(call=(f"POST {BOARD}/print", None), name="paid", old=0, new=False)
@example(call=(f"DELETE {BOARD}", None), name="password", old="q8Xv2Lm9", new="Tn4Rb7w1")
def test_a_change_to_any_field_makes_a_waiting_card_stale(server, call, name, old, new):
    assume(old != new or type(old) is not type(new))

    async def job(rig):
        put(server.things[BOARD], name, old)
        await rig.propose(*call)
        put(server.things[BOARD], name, new)

        with pytest.raises(RequestError, match="no longer what the card showed"):
            await rig.decide("confirm")
        assert server.changes == []

    in_a_new_home(server, job)


@pytest.mark.slow
@pytest.mark.invariant(17)
@settings(max_examples=50)
@given(**FIELD)
@example(name="views", old=[], new=[{"name": "Kanban"}])
@example(name="generated_summary", old="", new="All sown")
def test_a_change_to_any_field_stops_the_undo_of_a_creation(server, name, old, new):
    assume(old != new or type(old) is not type(new))

    async def job(rig):
        def create(call):
            if call.method == "POST":
                answer = server.answer(call)
                put(answer.body, name, old)
                return answer
            return None

        server.intercept = create
        made = await rig.apply("POST /boards", {})
        put(server.things["/boards/1"], name, new)

        with pytest.raises(RequestError, match="has changed since"):
            await rig.decide("undo", made["id"])
        assert server.changes == [("POST", "/boards")]

    in_a_new_home(server, job)


@pytest.mark.slow
@pytest.mark.invariant(17)
@settings(max_examples=80)
@given(method=st.sampled_from(["PATCH", "PUT"]), later=NAMES, sent=VALUES, **FIELD)
@example(method="PUT", later="colour", sent=2, name="size", old=1, new="green")
@example(method="PATCH", later="updated_at", sent=2, name="updated_at", old=1, new=3)
def test_undo_of_an_edit_never_overwrites_a_later_value(
    server, method, later, sent, name, old, new
):
    async def job(rig):
        put(server.things[BOARD], name, old)
        edit = await rig.apply(f"{method} {BOARD}", {name: sent})
        for field in name, later:
            left = copy.deepcopy(server.things[BOARD])
            if new == ABSENT or left.get(field) == new or (field not in left and not new):
                continue
            server.things[BOARD][field] = new
            try:
                await rig.decide("undo", edit["id"])
            except RequestError:
                assert server.things[BOARD] == {**left, field: new}
            assert server.things[BOARD][field] == new
            server.things[BOARD] = left

    in_a_new_home(server, job)


async def test_a_card_shows_its_thing_and_says_what_moved(app, tmp_path):
    app.things[BOARD] |= {"total_dollars": 10, "api_key": "q8Xv2Lm9Tn4Rb7"}
    async with gated(app, tmp_path) as rig:
        card = await rig.propose(f"POST {BOARD}/print")
        app.things[BOARD]["total_dollars"] = 10_000

        with pytest.raises(RequestError, match="total_dollars went from 10 to 10000"):
            await rig.decide("confirm")

        assert ' title: "Garden"\n total_dollars: 10' in card["diff"]
        assert (card["reversible"], card["note"]) == (False, "This cannot be undone.")
        assert b"q8Xv2Lm9Tn4Rb7" not in rig.everything_stored()


@pytest.mark.parametrize(
    "body",
    [
        {"boardId": 7},
        {"board": "7"},
        {"target_board_id": 7},
        {"board_ids": [7]},
        {"board": {"id": 7}},
        {"lines": [{"board_number": 7}]},
    ],
)
async def test_a_card_shows_a_thing_that_only_its_body_names(app, tmp_path, body):
    async with gated(app, tmp_path) as rig:
        assert 'title: "Garden"' in (await rig.propose("POST /orders", body))["diff"]


async def test_a_collections_name_is_not_tried_as_an_id(app, tmp_path):
    for path in "/shops/{owner}/{shop}", "/shelves/{shelf}/labels/{id}":
        app.spec["paths"][path] = {"get": {"x-copilot": 0}}
    app.spec["paths"]["/shops/{owner}/{shop}/order"] = {"post": taking({}, 2)}
    app.calls.clear()
    async with gated(app, tmp_path) as rig:
        await rig.propose("POST /shops/ada/tea/order", {"labels": ["bug"]})

    assert {it.path for it in app.calls} == {"/shops/ada/tea"}


@pytest.mark.invariant(17)
@pytest.mark.parametrize(
    ("thing", "path", "body"),
    [
        (BOARD, "/boards/pay", {"ids": [7]}),
        (BOARD, "/boards/pay", {"id": 7}),
        ("/boards/7/cart", "/boards/7/cart/checkout", None),
        ("/cart", "/cart/checkout", None),
        ("/cart", "/cart/checkout/confirm", None),
        ("/cart", "/cart", {"to": "Ada"}),
    ],
)
async def test_a_card_rests_on_a_thing_whose_id_is_not_in_its_path(
    app, tmp_path, thing, path, body
):
    app.spec["paths"].setdefault(thing.replace("7", "{id}"), {})["get"] = {"x-copilot": 0}
    app.spec["paths"].setdefault(path.replace("7", "{id}"), {})["post"] = taking({}, 2)
    app.things[thing] = {"total": 10}
    async with gated(app, tmp_path) as rig:
        assert "total: 10" in (await rig.propose(f"POST {path}", body))["diff"]
        app.things[thing] = {"total": 10_000}

        with pytest.raises(RequestError, match="no longer what the card showed"):
            await rig.decide("confirm")
    assert app.changes == []


@pytest.mark.parametrize("clears", [True, False])
async def test_a_put_tells_of_the_fields_that_it_cannot_send(app, tmp_path, clears):
    def keeping(call):
        app.things[BOARD] |= call.body
        return Answer(200, app.things[BOARD])

    app.spec["paths"]["/boards/{id}"]["put"] = taking({"properties": {"title": {}}}, 2)
    app.things[BOARD]["notes"] = "Sow in May"
    if not clears:
        app.intercept = lambda call: keeping(call) if call.method == "PUT" else None
    async with gated(app, tmp_path) as rig:
        card = await rig.propose(f"PUT {BOARD}", {"title": "Allotment"})
        done = await rig.decide("confirm")

    assert card["note"].endswith("may clear what a PUT does not send: notes.")
    assert ("also cleared notes" in (done["reason"] or ""), done["can_undo"]) == (
        clears,
        not clears,
    )


async def test_what_moves_at_every_read_or_is_named_volatile_is_excused(app, tmp_path):
    def counting(call):
        app.things[BOARD]["seen"] = {"times": len(app.calls)}

    app.intercept = counting
    async with gated(app, tmp_path, 'volatile = ["synced"]\n[classes]') as rig:
        await rig.propose(f"POST {BOARD}/print")
        app.things[BOARD]["synced"] = "just now"

        assert (await rig.decide("confirm"))["state"] == "applied"


@pytest.mark.parametrize("read", range(1, 3))
async def test_an_edit_between_two_reads_in_a_row_is_not_taken_for_noise(app, tmp_path, read):
    def editing(call):
        app.things[BOARD]["price"] = 10 if sum(it.path == BOARD for it in app.calls) <= read else 20

    app.intercept = editing
    async with gated(app, tmp_path) as rig:
        await rig.propose(f"POST {BOARD}/print")
        if read == 1:
            app.intercept, app.things[BOARD]["price"] = lambda call: None, 30

        with pytest.raises(RequestError, match="price went from"):
            await rig.decide("confirm")


@pytest.mark.parametrize("answer", [Answer(503), Answer(404), Answer(200, b"<html>Sign in")])
async def test_a_card_does_not_run_once_its_thing_cannot_be_read(app, tmp_path, answer):
    async with gated(app, tmp_path) as rig:
        await rig.propose(f"POST {BOARD}/print")
        app.intercept = lambda call: answer

        with pytest.raises(RequestError, match="Not run"):
            await rig.decide("confirm")
        assert app.changes == []


async def test_a_card_says_that_its_thing_could_not_be_read(app, tmp_path):
    app.intercept = lambda call: Answer(403)
    async with gated(app, tmp_path) as rig:
        assert f"cannot read {BOARD}" in (await rig.propose(f"POST {BOARD}/print"))["note"]


async def test_a_hidden_field_is_compared_and_never_shown(app, tmp_path):
    app.things[BOARD]["pin"] = "sesame"
    classes = '[classes]\n"GET /boards/{id}" = { class = 0, hide = ["pin"] }'
    async with gated(app, tmp_path, classes) as rig:
        read = await rig.call("api_call", method="GET", path=BOARD)
        await rig.apply(f"PATCH {BOARD}", {"title": "Allotment"})
        await rig.propose(f"POST {BOARD}/print")
        app.things[BOARD]["pin"] = "barley"

        with pytest.raises(RequestError, match="Not run"):
            await rig.decide("confirm")
        assert read["untrusted_data"]["body"]["pin"] == "[redacted]"
        assert b"sesame" not in rig.everything_stored()


async def test_a_file_that_is_not_text_is_compared_and_never_written_back(app, tmp_path):
    versions = itertools.chain([b"\xff\x00"] * 2, itertools.repeat(b"\xfe\x00"))
    app.intercept = lambda call: Answer(200, next(versions))
    async with gated(app, tmp_path) as rig:
        assert not (await rig.propose(f"PUT {BOARD}", "text"))["reversible"]

        with pytest.raises(RequestError, match="Not run"):
            await rig.decide("confirm")


async def test_the_cards_of_one_job_spoil_each_other_only_where_they_overwrite(app, tmp_path):
    def counting(call):
        app.things[BOARD]["edits"] = len(app.changes)

    app.intercept = counting
    async with gated(app, tmp_path) as rig:
        edit = await rig.propose(f"PATCH {BOARD}", {"title": "Allotment"})
        first, second = [await rig.propose(f"POST {BOARD}/cards", {"n": n}) for n in (1, 2)]
        rival = await rig.propose(f"PATCH {BOARD}", {"title": "Orchard"})

        for card in edit, first, second:
            assert (await rig.decide("confirm", card["id"]))["state"] == "applied"
        with pytest.raises(RequestError, match='title went from "Garden" to "Allotment"'):
            await rig.decide("confirm", rival["id"])


async def test_confirming_one_card_does_not_excuse_what_others_did_under_the_next(app, tmp_path):
    async with gated(app, tmp_path) as rig:
        first = await rig.propose("POST /boards", {"title": "Orchard"})
        await rig.propose(f"POST {BOARD}/print")
        app.things[BOARD]["price"] = 10_000

        await rig.decide("confirm", first["id"])

        with pytest.raises(RequestError, match="price went from nothing to 10000"):
            await rig.decide("confirm")


@pytest.mark.parametrize("call", [f"DELETE {BOARD}", f"POST {BOARD}/print"])
async def test_a_card_shows_and_rests_on_what_is_listed_under_its_thing(app, tmp_path, call):
    app.things[f"{BOARD}/cards/1"] = {"price": 10}
    async with gated(app, tmp_path) as rig:
        assert f'{BOARD}/cards lists 1: [{{"price":10}}]' in (await rig.propose(call))["diff"]
        app.things[f"{BOARD}/cards/1"]["price"] = 10_000

        with pytest.raises(RequestError, match="cards went from"):
            await rig.decide("confirm")


async def test_the_card_of_a_huge_thing_is_bounded_and_still_rests_on_all_of_it(app, tmp_path):
    app.things[BOARD]["rows"] = [{"n": n} for n in range(30_000)]
    async with gated(app, tmp_path) as rig:
        assert len((await rig.propose(f"DELETE {BOARD}"))["diff"]) < 50_000
        app.things[BOARD]["rows"][-1]["n"] = 0

        with pytest.raises(RequestError, match="Not run"):
            await rig.decide("confirm")
