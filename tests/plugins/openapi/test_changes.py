import copy

import pytest
from attrs import evolve

from cognix.plugin import Conflict, OutcomeUnknown, Refused, ToolError
from tests.plugins.openapi.harness import Harness, spec_of, taking
from tests.support.notes_app import CLASSES, SPEC, Answer, NotesApp


def reclassed(key, line):
    """The notes app's classes, with one operation's line replaced."""
    kept = [it for it in CLASSES.splitlines() if not it.startswith(f'"{key}"')]
    return "\n".join([*kept, f'"{key}" = {line}' if line is not None else ""])


def json_reply(**fields):
    return {"content": {"application/json": {"schema": {"allOf": [{"properties": fields}]}}}}


def creating(app, folder, responses):
    """A host on which `POST /notes` is class 1 and declares these responses."""
    app.spec = copy.deepcopy(SPEC)
    app.spec["paths"]["/notes"]["post"]["responses"] = responses
    return Harness.on(app, folder, reclassed("POST /notes", 1))


async def test_a_preview_holds_only_the_changed_fields_and_changes_nothing(host, app):
    preview = await host.preview("PATCH /notes/1", {"title": "Food"})

    assert (preview.before, preview.after) == ({"title": "Groceries"}, {"title": "Food"})
    assert preview.reversible
    assert app.changes == []


async def test_a_put_shows_the_fields_that_it_would_drop(host):
    preview = await host.preview("PUT /notes/1", {"title": "Food"})

    assert preview.before["body"] == "Milk and eggs"
    assert preview.after == {"title": "Food"}


@pytest.mark.parametrize(
    ("call", "body"), [("DELETE /notes/1", None), ("PUT /notes/1", {"title": "Food"})]
)
async def test_a_view_counter_does_not_make_a_card_stale_but_an_edit_does(host, app, call, body):
    first = await host.preview(call, body)
    assert await host.preview(call, body) == first

    app.notes[1]["body"] = "Bread"
    assert await host.preview(call, body) != first


@pytest.mark.parametrize(
    ("call", "body"),
    [
        ("PATCH /notes/1", {"title": "Food", "pinned": True}),
        ("PUT /notes/1", {"title": "Food"}),
        ("POST /notes", {"title": "New"}),
    ],
)
async def test_undo_puts_everything_back(app, tmp_path, call, body):
    host = creating(app, tmp_path, {"201": json_reply(id={})})
    start = copy.deepcopy(app.notes)
    assert (await host.preview(call, body)).reversible

    result = await host.run(call, body)
    assert app.notes != start
    await host.undo(result)

    assert app.notes == start


async def test_undo_of_a_delete_makes_the_note_again(host, app):
    note = app.notes[1]

    await host.undo(await host.run("DELETE /notes/1"))

    assert app.notes[3] == {**note, "id": 3}


async def test_a_delete_has_no_undo_if_part_would_stay_lost(host, app):
    app.notes[1]["comments"] = ["Get oat milk"]

    assert not (await host.preview("DELETE /notes/1")).reversible
    assert (await host.run("DELETE /notes/1")).undo is None


@pytest.mark.parametrize(
    ("call", "body", "key"),
    [("PATCH /notes/1", {"title": "Food"}, 1), ("POST /notes", {"title": "New"}, 3)],
)
async def test_undo_does_not_overwrite_a_later_edit(host, app, call, body, key):
    result = await host.run(call, body)
    app.notes[key]["title"] = "Mine"

    with pytest.raises(Conflict):
        await host.undo(result)
    assert len(app.changes) == 1


async def test_undo_leaves_a_later_edit_of_another_field_alone(host, app):
    result = await host.run("PATCH /notes/1", {"title": "Food"})
    app.notes[1]["body"] = "Bread"

    await host.undo(result)

    assert (app.notes[1]["title"], app.notes[1]["body"]) == ("Groceries", "Bread")


@pytest.mark.parametrize(
    "old", ["********", "ab••••yz", "[redacted]", "<hidden>", "sk-...9f2c", "ghp_" + "a1" * 18]
)
@pytest.mark.parametrize("call", ["PATCH /notes/1", "PUT /notes/1", "DELETE /notes/1"])
async def test_a_masked_or_secret_value_is_never_written_back(host, app, call, old):
    app.notes[1]["title"] = old
    body = None if "DELETE" in call else {"title": "Food"}

    assert not (await host.preview(call, body)).reversible
    assert (await host.run(call, body)).undo is None


async def test_markdown_is_not_taken_for_a_mask(host, app):
    app.notes[1]["title"] = "A ***big*** shop..."

    assert (await host.preview("PATCH /notes/1", {"title": "Food"})).reversible


async def test_a_model_cannot_send_back_what_was_redacted(host):
    with pytest.raises(ToolError, match="hidden value"):
        await host.risk("PUT /notes/1", {"title": "Key: [redacted]"})


@pytest.mark.parametrize("line", [1, 2, 3, None])
async def test_the_target_is_read_only_through_a_class_0_get(app, tmp_path, line):
    host = Harness.on(app, tmp_path, reclassed("GET /notes/{id}", line))

    preview = await host.preview("PATCH /notes/1", {"title": "Food"})
    result = await host.run("PATCH /notes/1", {"title": "Food"})

    assert (preview.before, preview.reversible, result.undo) == (None, False, None)
    assert [call.method for call in app.calls] == ["PATCH"]


@pytest.mark.parametrize("line", [3, None])
async def test_there_is_no_undo_through_a_closed_operation(app, tmp_path, line):
    host = creating(app, tmp_path, {"201": json_reply(id={})})
    host.config.classes.write_text(reclassed("DELETE /notes/{id}", line))

    assert not (await host.preview("POST /notes", {"title": "New"})).reversible
    assert (await host.run("POST /notes", {"title": "New"})).undo is None


async def test_there_is_no_undo_through_a_closed_value(host, app):
    app.notes[1]["public"] = True

    assert not (await host.preview("PATCH /notes/1", {"public": False})).reversible


async def test_undo_is_classified_again_when_it_runs(host, app):
    result = await host.run("POST /notes", {"title": "New"})
    host.config.classes.write_text(reclassed("DELETE /notes/{id}", 3))

    with pytest.raises(Refused):
        await host.undo(result)
    assert 3 in app.notes


async def test_an_action_with_no_inverse_says_so(host):
    assert not (await host.preview("POST /notes/1/touch")).reversible


async def test_a_field_that_cannot_be_read_has_no_way_back(host, app):
    del app.notes[1]["pinned"]

    assert not (await host.preview("PATCH /notes/1", {"pinned": True})).reversible


async def test_undo_of_a_post_is_not_misled_by_an_id_that_paths_do_not_use(host, app):
    def with_a_global_id(call):
        if call.method == "POST":
            return Answer(201, {**app.answer(call).body, "id": 1})
        return None

    app.intercept = with_a_global_id

    assert (await host.run("POST /notes", {"title": "New"})).undo is None


async def test_undo_of_a_post_follows_the_location_of_an_empty_reply(host, app):
    def with_a_location(call):
        if call.method == "POST":
            return Answer(201, None, {"Location": f"/api/notes/{app.answer(call).body['id']}"})
        return None

    app.intercept = with_a_location

    await host.undo(await host.run("POST /notes", {"title": "New"}))

    assert app.changes[-1] == ("DELETE", "/notes/3")


async def test_undo_does_not_delete_what_a_post_only_found(app, tmp_path):
    app.spec = copy.deepcopy(SPEC)
    app.spec["paths"]["/notes"]["post"]["responses"]["201"] = {}
    app.intercept = lambda call: Answer(200, app.notes[1]) if call.method == "POST" else None

    assert (await Harness.on(app, tmp_path).run("POST /notes", {"title": "Groceries"})).undo is None


async def test_undo_of_a_put_that_created_deletes(app, tmp_path):
    item = {"get": {"x-copilot": 0}, "put": taking({}), "delete": {"x-copilot": 2}}
    app.spec = spec_of({"/flags/{name}": item})
    app.intercept = lambda call: Answer(200, {"on": True}) if app.changes else Answer(404)
    host = Harness.on(app, tmp_path, "")

    await host.undo(await host.run("PUT /flags/dark", {"on": True}))

    assert app.changes == [("PUT", "/flags/dark"), ("DELETE", "/flags/dark")]


async def test_an_undo_that_the_app_ignores_is_not_called_done(host, app):
    result = await host.run("PATCH /notes/1", {"title": "Food"})
    app.intercept = lambda call: Answer(200, {}) if call.method == "PATCH" else None

    with pytest.raises(ToolError, match="did not put back title"):
        await host.undo(result)


async def test_an_undo_that_half_works_names_what_stayed_each_time(host, app):
    result = await host.run("PATCH /notes/1", {"title": "Food", "pinned": True, "public": False})
    app.intercept = lambda call: app.answer(evolve(call, body={"title": "Groceries"}))

    for _ in range(2):
        with pytest.raises(ToolError, match=r"back as it was: title, but not pinned\."):
            await host.undo(result)
    app.notes[1]["pinned"] = False
    with pytest.raises(Conflict, match="already back"):
        await host.undo(result)
    assert len(app.changes) == 2


async def test_an_undo_that_renames_is_checked_under_the_old_name(app, tmp_path):
    tag = {"name": "old", "color": ""}

    def ignoring_blanks(call):
        if call.path != f"/tags/{tag['name']}":
            return Answer(404)
        tag.update({name: value for name, value in (call.body or {}).items() if value})
        return Answer(200, tag)

    app.spec = spec_of({"/tags/{name}": {"get": {"x-copilot": 0}, "patch": taking({})}})
    app.intercept = ignoring_blanks
    host = Harness.on(app, tmp_path, "")
    result = await host.run("PATCH /tags/old", {"name": "new", "color": "red"})

    for _ in range(2):
        with pytest.raises(ToolError, match="name, but not color"):
            await host.undo(result)
    assert tag == {"name": "old", "color": "red"}


async def test_an_ignored_undo_of_what_is_not_an_object_is_not_called_done(app, tmp_path):
    app.spec = spec_of({"/tags": {"get": {"x-copilot": 0}, "put": taking({})}})
    app.intercept = lambda call: Answer(200, ["new"] if app.changes else ["old"])
    host = Harness.on(app, tmp_path, "")
    result = await host.run("PUT /tags", ["new"])

    with pytest.raises(ToolError, match="did not put back the content"):
        await host.undo(result)


async def test_an_undo_that_cannot_be_checked_is_not_called_done(host, app):
    result = await host.run("PATCH /notes/1", {"title": "Food"})
    app.intercept = lambda call: Answer(503) if call.method == "GET" and app.changes[1:] else None

    with pytest.raises(OutcomeUnknown, match="could not be read"):
        await host.undo(result)


async def test_a_thing_that_comes_back_without_a_field_is_not_called_restored(host, app):
    result = await host.run("DELETE /notes/1")
    app.intercept = lambda call: app.answer(evolve(call, body={"title": "Groceries"}))

    with pytest.raises(OutcomeUnknown, match="not the old body"):
        await host.undo(result)


@pytest.mark.parametrize(
    ("call", "body"),
    [
        ("PATCH /notes/1", {"title": "Food"}),
        ("POST /notes", {"title": "New"}),
        ("DELETE /notes/1", None),
    ],
)
async def test_a_card_and_an_undo_hold_only_for_their_own_app(host, app, tmp_path, call, body):
    with NotesApp() as other_app:
        other = Harness.on(other_app, tmp_path / "other")
        assert (await host.preview(call, body)).basis != (await other.preview(call, body)).basis

        result = await host.run(call, body)
        other_app.notes = copy.deepcopy(app.notes)
        with pytest.raises(Conflict, match=f"done in {app.url}"):
            await other.undo(result)
        assert other_app.changes == []


@pytest.mark.parametrize(
    ("method", "path", "item"),
    [
        ("post", "/jobs/{id}", "/jobs/{id}"),
        ("post", "/jobs/{id}:cancel", "/jobs/{id}"),
        ("post", "/jobs/{id}/runs/retry/", "/jobs/{id}/"),
        ("put", "/jobs/{id}/merge", "/jobs/{id}"),
    ],
)
async def test_the_item_is_found_in_each_style_of_path(app, tmp_path, method, path, item):
    paths = {item: {"get": {"x-copilot": 0}}}
    paths.setdefault(path, {})[method] = {"x-copilot": 2}
    app.spec = spec_of(paths)

    await Harness.on(app, tmp_path, "").preview(f"{method.upper()} {path.format(id='a b')}")

    assert {call.path for call in app.calls} == {item.format(id="a%20b")}


@pytest.mark.parametrize("line", [2, 3, None])
async def test_the_item_is_read_only_through_a_class_0_get(app, tmp_path, line):
    host = Harness.on(app, tmp_path, reclassed("GET /notes/{id}", line))

    await host.preview("POST /notes/1/touch")

    assert app.calls == []


async def test_an_item_that_cannot_be_read_does_not_block_the_change(host, app):
    app.intercept = lambda call: Answer(403) if call.method == "GET" else None

    await host.run("POST /notes/1/touch")

    assert app.changes == [("POST", "/notes/1/touch")]


@pytest.mark.parametrize(
    ("responses", "reversible"),
    [
        ({"201": json_reply(id={"readOnly": True})}, True),
        ({"200": json_reply(slug={})}, True),
        ({"201": {"schema": {"properties": {"id": {}}}}}, True),
        ({"201": {"headers": {"Location": {}}}}, True),
        ({"201": json_reply(ok={})}, False),
        ({"201": {"description": "Made"}, "200": json_reply(id={})}, False),
        ({"204": {}, "400": json_reply(id={})}, False),
    ],
)
async def test_a_post_is_reversible_only_if_its_reply_should_name_what_it_made(
    app, tmp_path, responses, reversible
):
    preview = await creating(app, tmp_path, responses).preview("POST /notes", {"title": "New"})

    assert preview.reversible is reversible


async def test_a_post_that_ends_with_no_undo_says_so(app, tmp_path):
    host = creating(app, tmp_path, {"201": json_reply(id={})})
    assert "undo" not in (await host.run("POST /notes", {"title": "New"})).content
    app.intercept = lambda call: Answer(201, {"ok": True})

    result = await host.run("POST /notes", {"title": "New"})

    assert result.undo is None
    assert "no Undo" in result.content["undo"]


async def test_a_failed_read_after_a_change_does_not_fail_the_change(host, app):
    app.intercept = lambda call: Answer(503) if call.method == "GET" and app.changes else None
    result = await host.run("PATCH /notes/1", {"title": "Food"})

    app.intercept = lambda call: None
    await host.undo(result)

    assert app.notes[1]["title"] == "Groceries"


async def test_a_missing_target_is_an_error_before_any_card(host, app):
    with pytest.raises(ToolError, match="nothing at /notes/9"):
        await host.preview("DELETE /notes/9")


@pytest.mark.parametrize(
    ("status", "failure"),
    [
        (307, ToolError),
        (409, ToolError),
        (422, ToolError),
        (303, OutcomeUnknown),
        (502, OutcomeUnknown),
    ],
)
async def test_only_a_plain_no_means_that_a_change_did_not_happen(host, app, status, failure):
    app.intercept = lambda call: Answer(status, {"error": "No"})

    with pytest.raises(failure, match=str(status)):
        await host.run("POST /notes", {"title": "New"})
    assert len(app.calls) == 1


async def test_a_dropped_connection_leaves_a_change_unknown_but_fails_a_read(host, app):
    def drop(call):
        raise ConnectionError

    app.intercept = drop

    with pytest.raises(OutcomeUnknown):
        await host.run("POST /notes", {"title": "New"})
    with pytest.raises(ToolError):
        await host.run("GET /notes")
    assert len(app.calls) == 2


async def test_an_app_that_is_down_surely_did_nothing(host, app):
    app.close()

    with pytest.raises(ToolError, match="cannot be reached"):
        await host.run("POST /notes", {"title": "New"})
