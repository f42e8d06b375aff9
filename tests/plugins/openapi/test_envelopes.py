"""Apps that wrap a thing in an envelope: in their replies, their requests or both."""

import copy
import itertools

import pytest

from cognix.plugin import Conflict
from tests.plugins.openapi.harness import Harness, spec_of, taking
from tests.plugins.openapi.test_undo_of_edits import READ, TEXT, goes_back, serve
from tests.support.notes_app import Answer

FIELDS = {"title": TEXT, "status": TEXT, "note": TEXT}
BLANK = dict.fromkeys(FIELDS, "")


def record(**fields):
    return {"type": "object", "properties": fields}


def resource(thing):
    own = {"id": thing["id"]} if "id" in thing else {}
    return {"data": {"type": "tasks", **own, "attributes": without_id(thing)}}


def without_id(thing):
    return {name: it for name, it in thing.items() if name != "id"}


THING = record(id={"type": "integer", "readOnly": True}, **FIELDS)
RESOURCE = record(type=TEXT, id={"type": "integer"}, attributes=record(**FIELDS))
FORMS = {  # the schema, the way in and the way out
    "bare": (THING, dict, dict),
    "data": (record(data=THING), lambda it: {"data": it}, lambda it: it["data"]),
    "named": (record(task=THING), lambda it: {"task": it}, lambda it: it["task"]),
    "status": (record(status=TEXT, result=THING), lambda it: {"status": "ok", "result": it}, None),
    "json:api": (record(data=RESOURCE), resource, lambda it: it["data"]["attributes"]),
}
PAIRS = [
    ("bare", "status"),
    ("bare", "json:api"),
    ("named", "bare"),
    ("named", "named"),
    ("data", "data"),
    ("json:api", "json:api"),
]


class Tasks:
    def __init__(self, app, folder, takes, gives):
        (body, self.wrap, self._unwrap), (reply, self._show, _) = FORMS[takes], FORMS[gives]
        self.held = {1: {"id": 1, "title": "Sow", "status": "open", "note": "In rows"}}
        self._ids = itertools.count(2)
        answer = {"content": {"application/json": {"schema": reply}}}
        edit = taking(body, responses={"200": answer})
        one = {"get": READ | {"responses": {"200": answer}}, "patch": edit, "put": edit}
        many = {"post": taking(body, responses={"201": answer})}
        app.spec = spec_of({"/tasks": many, "/tasks/{id}": one | {"delete": {"x-copilot": 2}}})
        app.intercept = self._answer
        self.host = Harness.on(app, folder, "")

    def _answer(self, call):
        key = next(self._ids) if call.method == "POST" else int(call.target.rpartition("/")[2])
        if call.method != "POST" and key not in self.held:
            return Answer(404, {})
        if call.method == "DELETE":
            del self.held[key]
            return Answer(204)
        if call.body:
            rest = self.held[key] if call.method == "PATCH" else BLANK
            self.held[key] = rest | self._unwrap(call.body) | {"id": key}
        return Answer(201 if call.method == "POST" else 200, self._show(self.held[key]))


@pytest.mark.parametrize(("takes", "gives"), PAIRS)
async def test_each_kind_of_change_goes_back(app, tmp_path, takes, gives):
    tasks = Tasks(app, tmp_path, takes, gives)
    host, body = tasks.host, tasks.wrap({"status": "done"})
    card = await host.preview("PATCH /tasks/1", body)
    assert (card.thing.title, card.readable[0]["status"]) == ("Sow", "open")
    for call in "PATCH /tasks/1", "PUT /tasks/1", "POST /tasks":
        assert (await goes_back(host, call, body, tasks.held)).note == ""

    closed = await host.run("PATCH /tasks/1", body)
    tasks.held[1]["status"] = "held"
    with pytest.raises(Conflict, match="changed since"):
        await host.undo(closed)
    tasks.held[1] |= {"status": "done", "title": "Reap"}
    await host.undo(closed)
    assert tasks.held[1] == {"id": 1, "title": "Reap", "status": "open", "note": "In rows"}

    can_be_remade, was = takes != "json:api", without_id(tasks.held[1])
    assert (await host.preview("DELETE /tasks/1")).reversible == can_be_remade
    if can_be_remade:
        await host.undo(await host.run("DELETE /tasks/1"))
        assert list(map(without_id, tasks.held.values())) == [was]


async def test_a_relationship_goes_back_and_no_other_is_written(app, tmp_path):
    def link(key):
        return {"data": {"type": "people", "id": key}}

    related = {"owner": link("1"), "helper": link("1")}
    thing = {"data": {"type": "things", "id": "1", "attributes": {}, "relationships": related}}
    sent = []

    def write(body):
        sent.append(body)
        related.update(body["data"]["relationships"])

    def giving(key):
        return {"data": {"type": "things", "id": "1", "relationships": {"owner": link(key)}}}

    vague = {"200": {"content": {"application/json": {"schema": record(data={"type": "object"})}}}}
    host = serve(app, tmp_path, "patch", taking({}, responses=vague), thing, write)
    await goes_back(host, "PATCH /things/1", giving("2"), thing)
    assert sent == [giving("2"), giving("1")]

    more = {"data": giving("2")["data"] | {"meta": {"notify": True}}}
    assert (await host.preview("PATCH /things/1", more)).readable[1]["data"] == more["data"]


@pytest.mark.parametrize("rest", [{}, {"id": 1, "name": "Outer"}])
async def test_a_field_called_data_is_no_envelope(app, tmp_path, rest):
    thing = {"data": {"name": "Inner", "size": 1}} | rest
    host = serve(app, tmp_path, "patch", taking({}), thing, lambda it: thing.update(copy.copy(it)))
    await goes_back(host, "PATCH /things/1", {"data": {"name": "New"}}, thing)


async def test_a_field_that_is_left_out_while_empty_is_no_envelope(app, tmp_path):
    thing, merge = {"id": 1}, "application/merge-patch+json"
    host = serve(app, tmp_path, "patch", taking({}, media_type=merge), thing, thing.update)
    result = await host.run("PATCH /things/1", {"data": {"size": 1}})
    assert result.undo["body"] == {"data": None}


async def test_an_envelope_that_is_hidden_stays_shut(app, tmp_path):
    serve(app, tmp_path, "patch", taking({}), {"data": {"id": 1, "word": "swordfish"}}, None)
    host = Harness.on(
        app, tmp_path, '[classes]\n"GET /things/{id}" = { class = 0, hide = ["data"] }'
    )
    assert "swordfish" not in str(await host.preview("PATCH /things/1", {"word": "new"}))


async def test_a_field_that_no_read_shows_is_promised_nothing(app, tmp_path):
    thing = {"status": "ok", "data": {"id": 1, "owner": {"id": 2, "email": "a@example.org"}}}
    host = serve(app, tmp_path, "patch", taking({}), thing, None)
    for body in {"status": "done"}, {"email": "b@example.org"}, {"thing": {"size": 2}}:
        assert not (await host.preview("PATCH /things/1", body)).reversible, body


async def test_a_field_that_is_read_in_a_part_goes_back_if_the_read_bears_that_out(app, tmp_path):
    thing = {"id": 1, "exif": {"rating": 2, "width": 640}}

    def write(body):
        thing["exif"].update({name: it for name, it in body.items() if name == "rating"})

    host = serve(app, tmp_path, "patch", taking({}), thing, write)
    await goes_back(host, "PATCH /things/1", {"rating": 5}, thing)
    assert (await host.run("PATCH /things/1", {"width": 100})).undo is None


async def test_a_flag_that_is_read_as_a_number_goes_back(app, tmp_path):
    thing = {"id": 1, "open": 0}

    def write(body):
        assert type(body["open"]) is bool
        thing["open"] = int(body["open"])

    host = serve(app, tmp_path, "patch", taking(record(open={"type": "boolean"})), thing, write)
    await goes_back(host, "PATCH /things/1", {"open": True}, thing)


async def test_a_thing_with_its_rights_beside_it_has_a_title_and_loses_nothing(app, tmp_path):
    thing = {"data": {"id": 1, "title": "Sow", "status": "open"}, "permissions": {"read": ["ada"]}}
    body = {"data": {"status": "done"}}
    host = serve(
        app, tmp_path, "patch", taking({}), thing, lambda it: thing["data"].update(it["data"])
    )

    card = await host.preview("PATCH /things/1", body)

    assert (card.thing.title, card.readable[0]["data"]) == ("Sow", {"status": "open"})
    await goes_back(host, "PATCH /things/1", body, thing)


async def test_a_new_thing_with_its_rights_beside_it_can_be_taken_back(app, tmp_path):
    tasks = Tasks(app, tmp_path, "data", "data")
    tasks._show = lambda it: {"data": it, "permissions": {"read": ["ada"]}}

    await goes_back(tasks.host, "POST /tasks", {"data": {"title": "Reap"}}, tasks.held)


@pytest.mark.parametrize("gives", ["bare", "data"])
async def test_a_long_reply_to_a_change_keeps_only_what_no_read_gives(app, tmp_path, gives):
    tasks = Tasks(app, tmp_path, "bare", gives)

    def answer(call):
        found = tasks._answer(call)
        return Answer(200, tasks._show(tasks.held[1] | {"job": 9})) if call.body else found

    app.intercept = answer
    told = (await tasks.host.run("PATCH /tasks/1", {"note": "Long. " * 900})).content

    assert told["body"] == tasks._show({"id": 1, "title": "Sow", "status": "open", "job": 9})
    assert told["note"] == "Fields that GET /tasks/1 gives too are left out."
