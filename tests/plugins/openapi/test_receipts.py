"""A change is called done only if its effect was seen, or the app's answer fits the spec."""

import pytest

from cognix.plugin import OutcomeUnknown
from cognix_plugins.hosts.openapi.changes.changing import Changes
from tests.plugins.openapi.harness import Harness, spec_of
from tests.support.json_app import JsonApp, gated
from tests.support.notes_app import Answer

HTML = {"Content-Type": "text/html"}
PAGE = Answer(200, b"<!DOCTYPE html><p>Your session has expired", HTML)
PAYMENT = {"type": "object", "properties": {"id": {}, "amount": {}}, "required": ["id"]}


def giving(schema, status="200", media_type="application/json"):
    return {status: {"content": {media_type: {"schema": schema}}}}


def paying(app, folder, responses, answer):
    app.spec = spec_of({"/pay": {"post": {"x-copilot": 2, "responses": responses}}})
    app.intercept = lambda call: answer
    return Harness.on(app, folder, "").run("POST /pay")


@pytest.mark.parametrize(
    ("responses", "answer"),
    [
        ({}, PAGE),
        ({"200": {}}, PAGE),
        ({"200": {}}, Answer(200, PAGE.body)),
        ({"200": {}}, Answer(200, b"<p>Sign in", HTML)),
        ({"200": {}}, Answer(200, {"ok": False})),
        ({"200": {}}, Answer(200, {"success": 0})),
        ({"200": {}}, Answer(200, b"false", {"Content-Type": "application/json"})),
        ({"200": {}}, Answer(200, {"data": {"success": False}})),
        ({"200": {}}, Answer(200, {"response": {"status": "error"}})),
        ({"200": {}}, Answer(200, [{"error": {"description": "Who are you?"}}])),
        ({"200": {}}, Answer(207, {"items": [{"id": 1, "name": "a", "status": 500}]})),
        ({"200": {}}, Answer(200, {"errors": [{"message": "Not allowed"}]})),
        ({"200": {}}, Answer(200, {"status": "ABORT", "details": {}})),
        ({"200": {}}, Answer(200, {"status": "failed", "message": "card declined"})),
        ({"200": {}}, Answer(200, {"message": "Unauthorized"})),
        ({"200": {}}, Answer(200, {"code": 401, "msg": "who are you?"})),
        ({"200": {}}, Answer(200, b"Session expired, please log in")),
        (giving(PAYMENT), Answer(200, b"<no/>", {"Content-Type": "text/xml"})),
        (giving(PAYMENT, "201"), Answer(201, b"who are you?")),
        ({"204": {}}, Answer(200, b"Down for maintenance")),
        (giving(PAYMENT, "201"), Answer(201, PAGE.body, HTML)),
        (giving(PAYMENT), Answer(200)),
        (giving(PAYMENT), Answer(200, b"Session expired")),
        (giving(PAYMENT), Answer(200, b'{"id": 1, "amou')),
        (giving(PAYMENT), Answer(200, {"message": "Sign in first"})),
        (giving(PAYMENT), Answer(200, [])),
        (giving(PAYMENT, "201"), Answer(200, {"login": "/sso"})),
    ],
)
async def test_an_answer_that_does_not_fit_is_not_called_done(app, tmp_path, responses, answer):
    with pytest.raises(OutcomeUnknown, match="no effect could be seen"):
        await paying(app, tmp_path, responses, answer)


@pytest.mark.parametrize(
    ("responses", "answer"),
    [
        ({}, Answer(200)),
        ({"200": {}}, Answer(200, b"Ok.", HTML)),
        ({"200": {}}, Answer(200, {"ok": True, "error": None})),
        ({"200": {}}, Answer(200, {"status": 0, "last_run": {"status": "failed"}})),
        ({"200": {}}, Answer(200, {"results": [{"id": 1, "name": "a", "status": "failed"}]})),
        ({"204": {}}, Answer(200)),
        (giving({"type": "string"}, media_type="text/html"), Answer(200, b"<html>Paid", HTML)),
        (giving(PAYMENT), Answer(200, {"id": 1, "more": True})),
        (giving(PAYMENT), Answer(200, b'\xef\xbb\xbf{"id": 1}')),
        (giving(PAYMENT), Answer(204)),
        (giving(PAYMENT, "201"), Answer(200, {"id": 1})),
        (giving({"type": "array"}, "2XX"), Answer(202, [])),
    ],
)
async def test_an_answer_that_fits_is_done(app, tmp_path, responses, answer):
    assert (await paying(app, tmp_path, responses, answer)).content["status"] == answer.status


@pytest.mark.parametrize("works", [True, False])
@pytest.mark.parametrize(
    ("call", "body"), [("PATCH /notes/1", {"title": "Food"}), ("DELETE /notes/1", None)]
)
async def test_an_odd_answer_is_done_only_if_the_effect_is_there(host, app, call, body, works):
    def oddly(received):
        if received.method == "GET":
            return None
        if works:
            app.answer(received)
        return PAGE

    app.intercept = oddly

    if works:
        assert (await host.run(call, body)).undo
    else:
        with pytest.raises(OutcomeUnknown, match="a web page"):
            await host.run(call, body)


@pytest.mark.parametrize(
    ("call", "body", "said"),
    [
        ("PATCH /notes/1", {"title": "Food"}, "still shows the old title"),
        ("DELETE /notes/1", None, "still shows /notes/1"),
    ],
)
async def test_a_receipt_says_what_the_app_accepted_and_did_not_do(host, app, call, body, said):
    app.intercept = lambda received: None if received.method == "GET" else Answer(204)

    assert said in (await host.run(call, body)).note


async def test_the_brain_is_not_told_to_repeat_a_change_for_the_rest_of_its_reply(app, tmp_path):
    result = await paying(app, tmp_path, {}, Answer(200, {"terms": "Long. " * 900}))

    assert result.content["note"] == "Cut to fit. The call has run: do not repeat it for the rest."


@pytest.mark.parametrize(("works", "verdict"), [(True, "Done"), (False, "Accepted")])
async def test_a_202_is_done_only_if_its_effect_is_seen(tmp_path, works, verdict):
    def later(call):
        if call.method != "GET" and works:
            app.answer(call)
        return None if call.method == "GET" else Answer(202)

    with JsonApp() as app:
        app.things["/boards/1"], app.intercept = {"id": 1, "title": "Yard"}, later
        async with gated(app, tmp_path) as rig:
            card = await rig.apply("PATCH /boards/1", {"title": "Shed"})

    assert (card["verdict"], "still be working" in str(card["reason"])) == (verdict, not works)


async def test_an_error_that_the_app_reports_reads_as_one_and_may_have_changed_something(
    tmp_path, monkeypatch
):
    async def send(self, request):
        raise OutcomeUnknown("It answered: no such file.", answered=True)

    monkeypatch.setattr(Changes, "send", send)
    with JsonApp() as app:
        async with gated(app, tmp_path) as rig:
            card = await rig.apply("POST /orders", {})

    assert (card["state"], card["verdict"]) == ("unknown", "Ended in an error")
    assert card["reason"].endswith("file. It does not say whether it changed anything first.")
