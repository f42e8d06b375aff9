"""The `value` watch."""

from urllib.parse import parse_qsl, urlsplit

import pytest

from cognix.plugin import ToolError
from tests.plugins.openapi.harness import Harness, spec_of, taking
from tests.plugins.watches.sources import poll
from tests.support.notes_app import CLASSES, SPEC, TOKEN, Answer


async def read(host, path="/notes/1", **fields):
    [report] = await poll(host.host.watch_kinds[0], path=path, **fields)
    return report


def answering(app, body):
    app.intercept = lambda call: Answer(200, body)


async def test_a_picked_value_has_a_new_state_only_when_it_changes(app, host):
    first = await read(host, pointer="/title")
    app.notes[1]["body"] = "Bread"
    same = await read(host, pointer="title")
    app.notes[1]["title"] = "Errands"
    changed = await read(host, pointer="/title")

    assert first == same
    assert changed.state != first.state
    assert (changed.text, changed.tone) == ('Title of note 1 is now "Errands".', "news")


async def test_fields_that_move_by_themselves_count_only_when_picked(host):
    assert (await read(host)).state == (await read(host)).state
    assert (await read(host, pointer="/views")).state != (await read(host, pointer="/views")).state


@pytest.mark.parametrize(
    ("value", "state", "text"),
    [
        (0.3, "within", "is back at 0.3."),
        (0.31, "above", "is 0.31, above 0.3."),
        ("0.30", "within", "is back at 0.30."),
        (-1, "within", "is back at -1."),
        ("-1.5", "below", "is -1.5, below -1."),
        ([{}, {}], "above", "is 2, above 0.3."),
    ],
)
async def test_a_bound_is_crossed_only_past_it(app, host, value, state, text):
    answering(app, {"a/b": [{"~": value}]})

    report = await read(host, pointer="/a~1b/0/~0", above=0.3, below=-1)

    assert (report.state, report.tone) == (state, "recovery" if state == "within" else "problem")
    assert report.text.endswith(text)


async def test_a_paged_list_counts_all_its_items(host):
    assert (
        await read(host, "/notes?limit=1", above=1)
    ).text == "The number of notes is 2, above 1."
    assert (await read(host, "/notes?q=holi", above=1)).state == "within"


def shelf(app, folder, answer, *parameters):
    declared = [{"name": name, "in": "query", "schema": {}} for name in parameters]
    app.spec = spec_of({"/books": {"get": {"x-copilot": 0, "parameters": declared}}})
    app.intercept = lambda call: answer(dict(parse_qsl(urlsplit(call.target).query)))
    return Harness.on(app, folder, "")


@pytest.mark.parametrize("counts_the_page", [False, True])
@pytest.mark.parametrize("key", ["", "results", "books"])
async def test_a_list_with_no_total_is_read_to_its_end(app, tmp_path, key, counts_the_page):
    def page(asked):
        books = [{"id": n} for n in range(26)][int(asked.get("skip", 0)) :][:10]
        headers = {"X-Total-Count": str(len(books))} if counts_the_page else {}
        return Answer(200, {key: books} if key else books, headers)

    report = await read(
        shelf(app, tmp_path, page, "skip", "limit"), "/books", pointer=key, above=20
    )

    assert report.text.endswith("is 26, above 20.")


@pytest.mark.parametrize(
    ("pointer", "answer"),
    [
        ("", Answer(200, [{}], {"Link": '<https://app.example/books?p=2>; rel="next"'})),
        ("items", Answer(200, {"items": [{}], "has_more": True})),
    ],
)
async def test_a_page_is_not_taken_for_a_list_that_goes_on(app, tmp_path, pointer, answer):
    with pytest.raises(ToolError, match="cannot be read whole"):
        await read(shelf(app, tmp_path, lambda _: answer), "/books", pointer=pointer, above=1)


async def test_a_list_with_no_pages_is_read_once(app, tmp_path):
    host = shelf(app, tmp_path, lambda _: Answer(200, [{}, {}]))

    assert (await read(host, "/books", above=1)).text.endswith("is 2, above 1.")
    assert [it.path for it in app.calls] == ["/books"]


async def test_the_total_of_one_thing_is_not_the_length_of_its_list(app, host):
    answering(app, {"total": 60, "lines": [{}, {}]})

    assert (await read(host, pointer="lines", above=1)).text.endswith("is 2, above 1.")


async def test_a_search_by_post_can_be_watched_if_it_is_class_0(app, tmp_path):
    app.spec = SPEC | {"paths": SPEC["paths"] | {"/find": {"post": taking({}, mark=0)}}}
    answering(app, {"hits": 3})

    report = await read(Harness.on(app, tmp_path), "/find", body={"q": "x"}, pointer="/hits")

    assert report.text == "Hits of the app is now 3."
    assert app.calls[-1].body == {"q": "x"}


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"path": "/tokens"}, "is closed"),
        ({"path": "/notes/export"}, "is closed"),
        ({"path": "/stats"}, "has no class"),
        ({"path": "/notes/1/touch", "body": {}}, "not classed as a read"),
        ({"path": "/notes/1/send", "body": {"to": "a"}}, "only reads"),
        ({"path": "/notes?_method=DELETE"}, "another operation"),
        ({"path": "/notes?colour=red"}, "not a parameter"),
        ({"path": "/notes", "above": 1, "below": 5}, "Swap"),
    ],
)
async def test_only_a_sound_class_0_call_can_be_added(app, host, fields, reason):
    with pytest.raises(ToolError, match=reason):
        await host.host.watch_kinds[0].check(fields)
    assert app.calls == []


async def test_the_class_is_checked_again_at_every_poll(app, host):
    await read(host)
    app.calls.clear()
    host.config.classes.write_text(CLASSES.replace('/{id}" = 0', '/{id}" = 2'))

    with pytest.raises(ToolError, match="only reads"):
        await host.host.watch_kinds[0].poll({"path": "/notes/1"})
    assert app.calls == []


@pytest.mark.parametrize(
    ("body", "fields", "reason"),
    [
        ({"id": 1, "title": "x"}, {"pointer": "/titel"}, "no 'titel'.*there is id, title"),
        ([], {"pointer": "/0"}, "there is nothing"),
        ({"n": None}, {"pointer": "/n", "above": 1}, "is null. Set `pointer` to a number"),
        ({"n": True}, {"pointer": "/n", "above": 0}, "is true"),
        (b"NaN", {"above": 1}, "to a number"),
        ({"n": 1}, {"below": 2}, "is an object"),
        (b"[" * 600 + b"]" * 600, {"pointer": "/0"}, "there is nothing"),
        (b" " * (5 << 20), {}, "over 4 MiB"),
    ],
    ids=["name", "index", "null", "flag", "nan", "object", "deep", "huge"],
)
async def test_a_value_that_cannot_be_read_says_why(app, host, body, fields, reason):
    answering(app, body)

    with pytest.raises(ToolError, match=reason):
        await read(host, **fields)


async def test_an_app_that_refuses_or_is_down_says_so(app, host):
    app.token = "rotated"
    with pytest.raises(ToolError, match="Save a valid token"):
        await read(host)
    app.close()
    with pytest.raises(ToolError, match="cannot be reached"):
        await read(host)


@pytest.mark.parametrize("pointer", ["/password", "/password/0", "/note"])
async def test_a_secret_is_in_no_report(app, host, pointer):
    secret = TOKEN if pointer == "/note" else "sesame"
    answering(app, {"password": [secret] if "0" in pointer else secret, "note": secret})

    report = await read(host, pointer=pointer)

    assert secret not in repr(report)
    assert "[redacted]" in report.text


def test_the_token_file_is_hidden_from_coding_agents(host):
    assert host.host.secrets == [host.config.token_file]
