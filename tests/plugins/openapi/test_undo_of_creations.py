"""Undo of a creation is a deletion, so it refuses, asks, or has the profile's word."""

from datetime import UTC, datetime, timedelta

import pytest
from attrs import evolve

from cognix._model.errors import RequestError
from cognix._store import actions
from cognix.plugin import Risk, Surface
from tests.plugins.openapi.harness import taking
from tests.support.json_app import JsonApp, gated
from tests.support.notes_app import Answer

UNLINKED = '[classes]\n"DELETE /boards/{id}" = { class = 2, linkable = false }\n'


@pytest.fixture
def app():
    with JsonApp() as app:
        yield app


@pytest.fixture
async def rig(app, tmp_path):
    async with gated(app, tmp_path) as rig:
        rig.made = (await rig.apply("POST /boards", {"title": "Garden"}))["id"]
        yield rig


def states(rig):
    return [action["state"] for action in rig.actions]


async def test_it_raises_one_card_that_shows_what_it_will_delete(app, rig):
    asked = await rig.decide("undo", rig.made)
    again = await rig.decide("undo", rig.made)

    card = rig.actions[-1]
    assert states(rig) == ["applied", "pending"]
    assert (asked["undo_card"], again["undo_card"], card["undoes"]) == (*[card["id"]] * 2, rig.made)
    assert card["call"]["arguments"] == {"method": "DELETE", "path": "/boards/1"}
    assert '-title: "Garden"' in card["diff"]
    assert "/boards/1" in app.things

    await rig.restart()
    await rig.decide("confirm")

    assert states(rig) == ["undone", "applied"]
    assert app.things == {}


@pytest.mark.parametrize("end", ["deny", "expire"])
async def test_a_card_that_is_not_confirmed_leaves_undo_on_offer(app, rig, end):
    await rig.decide("undo", rig.made)

    await (rig.decide("deny") if end == "deny" else rig.restart(down_for=3600))

    assert rig.actions[0]["can_undo"]
    assert app.changes == [("POST", "/boards")]


async def test_a_surface_that_cannot_show_a_card_cannot_confirm_it(rig):
    await rig.decide("undo", rig.made)

    with pytest.raises(RequestError, match="cannot be decided"):
        await rig.decide("confirm", surface=Surface(name="voice", confirms=Risk.REVERSIBLE))


@pytest.mark.parametrize("asked_first", [False, True])
async def test_it_refuses_if_anything_new_is_listed_under_the_thing(app, rig, asked_first):
    if asked_first:
        await rig.decide("undo", rig.made)
    app.things["/boards/1/cards/1"] = {"text": "Sow"}

    with pytest.raises(RequestError, match="something new at /boards/1/cards"):
        await rig.decide("confirm" if asked_first else "undo")

    assert rig.actions[0]["can_undo"]
    assert app.changes == [("POST", "/boards")]


async def test_what_the_app_made_along_with_it_is_not_new(app, tmp_path):
    app.things["/boards/1/cards/1"] = {"text": "Welcome"}
    async with gated(app, tmp_path, UNLINKED) as rig:
        await rig.apply("POST /boards", {"title": "Garden"})

        assert (await rig.decide("undo"))["state"] == "undone"


@pytest.mark.parametrize("closed", [True, False])
async def test_a_list_that_cannot_be_read_always_brings_the_card(app, tmp_path, closed):
    async with gated(app, tmp_path, UNLINKED + '"GET /boards/{id}/cards" = 3' * closed) as rig:
        await rig.apply("POST /boards", {"title": "Garden"})
        app.intercept = lambda call: Answer(500) if call.path.endswith("cards") else None

        await rig.decide("undo")

        assert "could not check /boards/1/cards" in rig.actions[-1]["note"]


async def test_a_deletion_that_gets_a_sign_in_page_is_not_called_undone(app, rig):
    await rig.decide("undo", rig.made)
    app.intercept = lambda call: Answer(200, b"<html>Sign in") if call.method != "GET" else None

    await rig.decide("confirm")

    assert states(rig) == ["unknown", "unknown"]


async def test_an_undo_with_no_record_of_how_the_thing_began_asks_and_says_so(app, rig):
    """The tokens of format 2 are such."""
    made = actions.get(rig.store, rig.made)
    token = {key: it for key, it in made.undo.items() if key not in ("marks", "listed", "unread")}
    with rig.store.transaction() as tx:
        actions.save(tx, evolve(made, undo=token | {"digest": "of fewer fields"}), {})

    await rig.decide("undo", rig.made)
    assert "cannot tell whether it has changed" in rig.actions[-1]["note"]
    await rig.decide("confirm")

    assert app.things == {}


@pytest.mark.parametrize(
    ("age", "said"),
    [(60, "was there already"), (0, "Whatever refers"), (None, "may have been there")],
)
async def test_a_post_that_may_only_have_found_its_thing_says_so(app, tmp_path, age, said):
    def upserting(call):
        if call.method != "POST":
            return None
        made = app.answer(call).body
        if age is not None:
            made["born"] = (datetime.now(UTC) - timedelta(seconds=age)).isoformat()
        return Answer(200, made)

    responses = app.spec["paths"]["/boards"]["post"]["responses"]
    app.spec["paths"]["/boards"]["post"] = taking({}, 2, responses={"200": responses["201"]})
    app.intercept = upserting
    async with gated(app, tmp_path) as rig:
        made = await rig.apply("POST /boards", {"title": "Garden"})

        assert made["can_undo"] is not bool(age)
        if not age:
            await rig.decide("undo")
        assert (made["reason"] if age else rig.actions[-1]["note"]).count(said) == 1


@pytest.mark.parametrize(("field", "reversible"), [("card_id", False), ("colour", True)])
async def test_a_deletion_promises_no_undo_if_other_things_can_refer_to_it(
    app, tmp_path, field, reversible
):
    app.spec["paths"]["/orders"]["post"] = taking({"properties": {field: {}}}, 2)
    app.things["/boards/1/cards/1"] = {"id": 1, "text": "Sow"}
    async with gated(app, tmp_path) as rig:
        assert (await rig.propose("DELETE /boards/1/cards/1"))["reversible"] is reversible
