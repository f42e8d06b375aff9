"""Edits that an app takes in one form and gives back in another, with no profile to say so."""

import copy

import pytest

from cognix.plugin import Call, Conflict
from tests.plugins.openapi.harness import Harness, arguments, spec_of, taking
from tests.support.notes_app import Answer

READ = {"x-copilot": 0}
TEXT, NUMBER = {"type": "string"}, {"type": ["integer", "null"]}
USERS = {1: {"id": 1, "login": "ada", "name": "Ada L."}, 2: {"id": 2, "login": "bo", "name": "Bo"}}
MERGE, STEPS = "application/merge-patch+json", "application/json-patch+json"


def serve(app, folder, method, operation, thing, write, path="/things/{id}"):
    """One thing, which `write` changes by a call's body."""

    def answer(call):
        if call.method != "GET":
            write(call.body)
        return Answer(200, thing)

    app.spec, app.intercept = spec_of({path: {"get": READ, method: operation}}), answer
    return Harness.on(app, folder, "")


async def goes_back(host, call, body, thing):
    start = copy.deepcopy(thing)
    assert (await host.preview(call, body)).reversible

    result = await host.run(call, body)
    assert thing != start
    await host.undo(result)

    assert thing == start
    return result


def by_login(login):
    return next(it for it in USERS.values() if it["login"] == login)


FORMS = {
    "status": (TEXT, "status", lambda it: {"value": it, "label": it.title()}),
    "owner": (NUMBER, "owner", USERS.get),
    "owner_id": (NUMBER, "owner", USERS.get),
    "helper": (NUMBER, "helper", USERS.get),
    "tags": ({"items": NUMBER}, "tags", lambda ids: [USERS[it] for it in sorted(ids)]),
    "tagIds": ({"items": NUMBER}, "tags", lambda ids: [USERS[it] for it in sorted(ids)]),
    "boss": (TEXT, "boss", by_login),
    "nick": (TEXT, "nick", lambda it: next(u for u in USERS.values() if u["name"] == it)),
}


@pytest.fixture
def device(app, tmp_path):
    thing = {"status": {"value": "active", "label": "Active"}, "helper": None, "tags": [USERS[1]]}
    thing |= dict.fromkeys(["owner", "boss", "nick"], USERS[1])

    def write(body):
        thing.update({FORMS[name][1]: FORMS[name][2](value) for name, value in body.items()})

    shape = {"properties": {name: it[0] for name, it in FORMS.items()}}
    return serve(app, tmp_path, "patch", taking(shape), thing, write), thing


@pytest.mark.parametrize(
    "body",
    [
        {"status": "offline"},
        {"owner": 2},
        {"owner": None},
        {"owner_id": 2},
        {"helper": 2},
        {"tags": [2, 1]},
        {"tags": []},
        {"tagIds": [2]},
        {"boss": "bo"},
        {"nick": "Bo"},
    ],
    ids=str,
)
async def test_a_value_that_reads_back_in_another_form_goes_back(device, body):
    host, thing = device

    result = await goes_back(host, "PATCH /things/1", body, thing)

    assert not result.note


async def test_undo_compares_the_id_and_not_the_thing_that_it_stands_for(device):
    host, thing = device
    result = await host.run("PATCH /things/1", {"owner": 2})

    thing["owner"] = {"id": 3}
    with pytest.raises(Conflict):
        await host.undo(result)
    thing["owner"] = USERS[2] | {"name": "Bob"}
    await host.undo(result)

    assert thing["owner"] == USERS[1]


async def test_a_form_that_the_next_read_does_not_bear_out_is_never_sent(app, tmp_path):
    thing = {"shelf": {"id": 7}}
    host = serve(app, tmp_path, "patch", taking({}), thing, lambda _: thing.update(shelf={"id": 9}))

    assert (await host.run("PATCH /things/1", {"shelf": 2})).undo is None


def task(app, folder, summary, write):
    thing = {"title": "Sow", "notes": "In rows", "hours": 2}
    shape = {"properties": {name: {} for name in thing}}
    operation = taking(shape, summary=summary)
    return serve(app, folder, "post", operation, thing, lambda it: write(thing, it)), thing


def replace(thing, body):
    thing.update(dict.fromkeys(thing, "") | body)


@pytest.mark.parametrize(("write", "note"), [(dict.update, ""), (replace, "cleared notes, hours")])
async def test_an_edit_by_post_goes_back_with_all_that_it_cleared(app, tmp_path, write, note):
    host, thing = task(app, tmp_path, "Update a task", write)
    card = await host.preview("POST /things/1", {"title": "Reap"})

    result = await goes_back(host, "POST /things/1", {"title": "Reap"}, thing)

    assert "may clear what a POST does not send: notes, hours" in card.note
    assert [it["title"] for it in card.readable] == ["Sow", "Reap"]
    assert result.note == (note and f"The app also {note}.")


@pytest.mark.parametrize(("summary", "promised"), [("Log time", False), ("Update a task", True)])
async def test_a_post_that_adds_is_never_sent_again_as_its_undo(app, tmp_path, summary, promised):
    host, _ = task(app, tmp_path, summary, lambda it, body: it.update(hours=2 + body["hours"]))

    assert (await host.preview("POST /things/1", {"hours": 3})).reversible is promised
    assert (await host.run("POST /things/1", {"hours": 3})).undo is None


def merge(thing, patch):
    for name, value in patch.items():
        if isinstance(value, dict):
            merge(thing.setdefault(name, {}), value)
        elif value is None:
            thing.pop(name, None)
        else:
            thing[name] = value


def step_by_step(thing, steps):
    for step in steps:
        *way, last = (it.replace("~1", "/") for it in step["path"].split("/")[1:])
        holder = thing
        for name in way:
            holder = holder[name]
        if step["op"] == "remove":
            del holder[last]
        elif last == "-":
            holder.append(step["value"])
        else:
            holder[last] = step["value"]


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (MERGE, {"meta": {"labels": {"a/b": "new", "app": None}}}),
        (MERGE, {"spec": {"size": 2}, "ports": [1]}),
        (STEPS, [{"op": "add", "path": "/meta/labels/a~1b", "value": "new"}]),
        (STEPS, [{"op": "remove", "path": "/meta/labels/app"}]),
        (STEPS, [{"op": "add", "path": "/ports/-", "value": 443}]),
    ],
)
async def test_a_patch_goes_back_and_spares_what_it_did_not_write(app, tmp_path, kind, body):
    thing = {"meta": {"labels": {"app": "shop"}, "version": 1}, "ports": [80]}
    write = merge if kind == MERGE else step_by_step
    host = serve(app, tmp_path, "patch", taking({}, 1, kind), thing, lambda it: write(thing, it))
    await goes_back(host, "PATCH /things/1", body, thing)

    result = await host.run("PATCH /things/1", body)
    thing["meta"]["version"] = 9
    await host.undo(result)

    assert thing == {"meta": {"labels": {"app": "shop"}, "version": 9}, "ports": [80]}


async def test_a_put_goes_back_with_the_version_that_lies_deep_in_the_thing(app, tmp_path):
    thing = {"meta": {"colour": "red", "version": 1}}

    def write(body):
        assert body["meta"]["version"] == thing["meta"]["version"]
        thing["meta"] = body["meta"] | {"version": body["meta"]["version"] + 1}

    host = serve(app, tmp_path, "put", taking({}), thing, write)

    await host.undo(await host.run("PUT /things/1", {"meta": {"colour": "blue", "version": 1}}))

    assert thing == {"meta": {"colour": "red", "version": 3}}


@pytest.mark.parametrize(("mask", "promised"), [("title", True), ("title,notes", False)])
async def test_a_mask_that_clears_an_unsent_field_has_no_undo(app, tmp_path, mask, promised):
    operation = taking({}, parameters=[{"name": "updateMask", "in": "query"}])
    host = serve(app, tmp_path, "patch", operation, {"title": "Sow", "notes": "In rows"}, None)

    card = await host.preview("PATCH /things/1", {"title": "Reap"}, updateMask=mask)

    assert card.reversible is promised


async def test_a_thing_that_is_only_in_its_list_goes_back(app, tmp_path):
    things = [{"id": 1, "title": "Sow"}, {"id": 2, "title": "Weed"}]

    def answer(call):
        if call.method == "PATCH":
            things[1].update(call.body)
        return Answer(200, {"items": things})

    app.spec = spec_of({"/things": {"get": READ}, "/things/{id}": {"patch": taking({})}})
    app.intercept = answer
    host = Harness.on(app, tmp_path, "")

    await goes_back(host, "PATCH /things/2", {"title": "Reap"}, things)

    unlisted = await host.preview("PATCH /things/3", {"title": "Reap"})
    assert (unlisted.reversible, "cannot read /things/3" in unlisted.note) == (False, True)


async def test_an_edit_of_several_things_goes_back(app, tmp_path):
    things = {key: {"id": key, "status": {"value": "on"}, "rack": key} for key in (1, 2, 3)}

    def answer(call):
        for item in call.body or ():
            things[item["id"]] |= item | (
                {"status": {"value": item["status"]}} if "status" in item else {}
            )
        return Answer(200, [] if call.body else things[int(call.path[-1])])

    item = {"get": READ, "patch": taking({})}
    app.spec = spec_of({"/things": {"get": READ, "patch": taking({})}, "/things/{id}": item})
    app.intercept = answer
    host = Harness.on(app, tmp_path, "")
    edit = "PATCH /things", [{"id": 1, "status": "off"}, {"id": 3, "rack": 9}]

    card = await host.preview(*edit)
    await goes_back(host, *edit, things)
    result = await host.run(*edit)
    things[3]["rack"] = 8

    assert card.readable == ({"1.status": "on", "3.rack": 3}, {"1.status": "off", "3.rack": 9})
    with pytest.raises(Conflict):
        await host.undo(result)


@pytest.mark.parametrize(("body", "promised"), [({"size": 2}, True), ({"ports": [443]}, False)])
async def test_undo_keeps_the_kind_of_patch_and_knows_its_limits(app, tmp_path, body, promised):
    kind, thing = "application/strategic-merge-patch+json", {"size": 1, "ports": [80]}
    operation = {"x-copilot": 1, "requestBody": {"content": {MERGE: {}, kind: {}}}}
    tool = serve(app, tmp_path, "patch", operation, thing, thing.update).host.families[0].tools[1]
    call = arguments("PATCH /things/1", body) | {"headers": {"Content-Type": kind}}

    card = await tool.preview(call)
    if token := (await tool.run(Call(call, card.before))).undo:
        await tool.undo(token)

    sent = [it.headers["content-type"] for it in app.calls if it.method == "PATCH"]
    assert (card.reversible, sent) == (promised, [kind, kind] if promised else [kind])
