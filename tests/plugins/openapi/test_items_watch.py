"""The `items` watch."""

import json
import random
import time
from datetime import timedelta
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
import trio

from cognix._mail.watch import CheckNow, Look
from cognix.plugin import HostKind, ToolError, hookimpl
from cognix_plugins.hosts.openapi.calls.comparing import digest
from cognix_plugins.hosts.openapi.watches import filters, names
from tests.plugins.openapi.harness import Harness, spec_of, taking
from tests.plugins.watches.sources import Tracker
from tests.support.notes_app import TOKEN, Answer, NotesApp
from tests.support.rig import open_rig

CLASSES = """
[watches.urgent]
title = "An urgent task"
name = "Urgent on {ask.board}"
path = "/boards/{ask.board}/tasks"
where = "tags=urgent"

[classes]
"GET /boards/{board}/tasks" = { class = 0, hide = ["pin"] }
"GET /boards/{board}/tasks/{id}" = { class = 0, link = "/b/{path.board}/{path.id}" }
"""
TASKS = "/boards/7/tasks"
UUID = "4ef9bda6-5bfc-448f-8779-149e44779115"


def paged(*parameters):
    declared = [{"name": it, "in": "query", "schema": {"type": "integer"}} for it in parameters]
    return {"get": {"x-copilot": 0, "parameters": declared}}


class Tasks(NotesApp):
    """Gives `tasks` in pages of at most `most`, with a total and an ETag."""

    def __init__(self):
        super().__init__()
        self.tasks, self.most, self.statuses = [], 5, []
        self.spec = spec_of(
            {
                "/boards/{board}/tasks": paged("offset", "limit"),
                "/boards/{board}/tasks/{id}": paged(),
                "/tasks/{id}": paged(),
                "/tasks/search": {"post": taking({}, 0)},
                "/latest": paged("limit"),
                "/things": paged(),
                "/close": {"post": taking({}, 1)},
            },
            servers=[{"url": "/api"}],
        )

    def answer(self, call):
        start = int(dict(parse_qsl(urlsplit(call.target).query)).get("offset", 0))
        page = self.tasks[start : start + self.most]
        headers = {"ETag": f'"{digest(page)}"', "X-Total-Count": str(len(self.tasks))}
        self.statuses.append(304 if call.headers.get("if-none-match") == headers["ETag"] else 200)
        return Answer(self.statuses[-1], page if self.statuses[-1] == 200 else None, headers)

    @property
    def readings(self):
        return sum("offset" not in it.target for it in self.calls)

    def give(self, body):
        self.intercept = lambda call: Answer(200, body)


def tasks(*numbers, **fields):
    return [{"id": it, "title": f"T{it}", **fields} for it in numbers]


@pytest.fixture
def app():
    with Tasks() as app:
        yield app


@pytest.fixture
def host(app, tmp_path):
    return Harness.on(app, tmp_path / "app", CLASSES).host


@pytest.fixture
def watch(host):
    return lambda path=TASKS, **fields: Tracker(host, path=path, **fields).add()


async def test_the_first_item_of_an_empty_list_is_told_by_title_and_link(app, watch):
    watched = await watch()
    app.tasks = [{"id": 4, "title": "Payments\nare down"}]

    [report] = await watched.reports()

    assert (watched.example, report.text) == ([], "New task in board 7: “Payments are down”")
    assert (report.link.url, report.about) == (app.url.removesuffix("api") + "b/7/4", ("4",))


async def test_what_was_there_is_no_news_and_its_latest_is_the_example(app, watch):
    app.tasks = tasks(2, 9, *range(3, 9))
    watched = await watch()

    assert [it.text for it in watched.example] == ["New task in board 7: “T9”"]
    assert await watched.titles() == []


async def test_a_watch_with_no_notes_only_looks(app, host):
    app.tasks = tasks(1)
    assert await Tracker(host, path=TASKS).reports() == []


async def test_each_item_is_told_once_however_the_list_churns(app, watch):
    dice, everything = random.Random(20), tasks(*range(8))
    app.tasks, app.most = list(everything), 10
    watched, seen = await watch(f"{TASKS}?limit=2"), {it["title"] for it in everything}
    for _ in range(8):
        everything += tasks(*range(len(everything), len(everything) + dice.choice([0, 1, 13])))
        app.tasks = dice.sample(everything, dice.randint(0, len(everything)))
        now = {it["title"] for it in app.tasks}

        assert sorted(await watched.titles()) == sorted(now - seen)
        seen |= now


async def test_an_item_is_told_each_time_that_it_comes_to_match(app, watch):
    app.tasks = [*tasks(1, state="failed"), *tasks(2, state="running")]
    watched, told = await watch(where="state=FAILED|crashed"), []
    for state in "failed", "crashed", None, "failed", "running", "failed":
        app.tasks = app.tasks[:1] + (tasks(2, state=state) if state else [])
        told.append(await watched.titles())

    assert told == [["T2"], [], [], [], [], ["T2"]]


async def test_newest_first_reads_only_the_start_and_loses_nothing(app, watch):
    app.tasks, app.most = tasks(*range(1000, 0, -1)), 50
    watched = await watch(newest_first=True)
    del app.tasks[5:95]
    assert await watched.titles() == []
    app.calls.clear()
    app.tasks[:0] = tasks(*range(1120, 1000, -1))

    assert await watched.titles() == [f"T{it}" for it in range(1001, 1121)]
    assert len(app.calls) == 3


async def test_a_list_that_cannot_be_paged_is_refused_or_says_what_it_may_miss(app, watch):
    app.tasks = tasks(*range(9, 0, -1))
    with pytest.raises(ToolError, match=r"cannot be read whole.*set `newest_first`"):
        await watch("/latest")
    watched = await watch("/latest", newest_first=True)
    app.tasks[:0] = tasks(*range(20, 9, -1))

    *news, warning = await watched.reports()

    assert (len(news), warning.text.endswith("so some may be untold.")) == (5, True)


async def test_polls_are_conditional_and_see_a_new_last_page(app, watch):
    app.tasks = tasks(*range(10))
    watched = await watch()
    app.statuses.clear()
    assert (await watched.titles(), app.statuses) == ([], [304, 304])
    app.tasks += tasks(10)
    assert await watched.titles() == ["T10"]


async def test_a_304_is_not_believed_for_ever(app, watch, monkeypatch):
    watched = await watch()
    app.tasks = tasks(1)
    app.intercept = lambda call: Answer(304) if "if-none-match" in call.headers else None
    assert await watched.titles() == []
    later = time.time() + 3601
    monkeypatch.setattr(time, "time", lambda: later)
    assert await watched.titles() == ["T1"]


@pytest.mark.parametrize(("headers", "rests"), [({"Retry-After": "900"}, [900]), ({}, [60, 120])])
async def test_a_429_rests_every_watch_of_the_app(mock_clock, app, host, watch, headers, rests):
    watched, [value, _] = await watch(), host.watch_kinds
    app.tasks, app.intercept = tasks(1), lambda call: Answer(429, {}, headers)
    for seconds in rests:
        app.calls.clear()
        with pytest.raises(ToolError, match="fewer requests"):
            await watched.reports()
        mock_clock.jump(seconds - 1)
        with pytest.raises(ToolError, match="fewer requests"):
            await value.poll({"path": "/things"})
        assert len(app.calls) == 1
        mock_clock.jump(1)
    app.intercept = lambda call: None

    assert await watched.titles() == ["T1"]


@pytest.mark.parametrize(
    ("empty", "full"),
    [
        ({"items": [], "warnings": ["slow"]}, {"items": [{"uuid": "a", "name": "A"}]}),
        ({"things": None}, {"things": [{"thing_id": 1, "subject": "A"}], "tags": [1, 2]}),
        ({}, {"data": {"edges": [{"cursor": "c", "node": {"id": "a", "title": "A"}}]}}),
        ({"found": []}, {"found": [{"metadata": {"uid": "u", "name": "A"}}]}),
        ([], [{"sha": "f00", "commit": {"message": "A"}}]),
        (["B"], ["B", "A"]),
        ({"results": []}, {"results": [{"url": "http://app.example/things/1/", "title": "A"}]}),
        ([], [{"id": 1, "by": {"name": "Ada"}, "target": {"data": {"title": "A"}}}]),
        ({"result": "[]"}, {"result": '[{"name": "A"}]'}),
    ],
)
async def test_it_finds_the_list_its_ids_and_its_titles(app, watch, empty, full):
    app.give(empty)
    watched = await watch("/things")
    app.give(full)
    assert (await watched.titles(), await watched.titles()) == (["A"], [])


@pytest.mark.parametrize(
    ("item", "title"),
    [
        ({"id": UUID, "last_modified": 1, "who": "Ana", "total": 12}, "thing: who Ana, total 12"),
        ({"id": 4, "uri": "/things/4", "user_id": 2, "state": "paid"}, "thing 4: state paid"),
        ({"id": UUID, "password": "sesame", "seen": "2027-01-01T12:00:00Z"}, f"thing {UUID}"),
    ],
)
async def test_an_item_with_no_title_is_told_by_its_plain_fields(app, watch, item, title):
    app.give([item])
    assert [it.text for it in (await watch("/things")).example] == [f"New thing: “{title}”"]


async def test_a_field_misspelt_on_an_empty_list_is_reported_once(app, watch):
    wrong, right = await watch(where="stat=failed"), await watch(where="state=failed")
    assert await wrong.reports() == []
    app.tasks = tasks(1, state="failed")

    [warning] = await wrong.reports()
    app.tasks += tasks(2, state="failed")

    assert warning.detail == "No item has `stat`. There is id, title, state."
    assert (warning.tone, await wrong.reports()) == ("problem", [])
    assert await right.titles() == ["T1", "T2"]


async def test_fields_can_be_named(app, watch):
    app.give({"a": [], "b": [{"code": 1, "what": "A", "why": {"text": "Rain"}}]})
    fields = {"list_field": "b", "id_field": "code", "title_field": "what"}

    [report] = (await watch("/things", name="Delay", detail_field="why.text", **fields)).example

    assert (report.text, report.detail) == ("Delay: “A”", "Rain")


@pytest.mark.parametrize(
    ("body", "fields", "reason"),
    [
        ([{"at": 1, "what": "x"}], {}, "cannot be told apart.*`id_field`.*There is at, what"),
        ([{"name": "a", "n": 1}, {"name": "a", "n": 2}], {}, "two have the same `name`"),
        ({"a": [], "b": []}, {}, "Set `list_field` to one of a, b"),
        ({"id": 1, "labels": []}, {}, "which list is meant"),
        ({"ok": True}, {}, "not a list"),
        ("ready", {}, "not a list"),
        (tasks(1), {"where": "stat=x"}, "No item has `stat`. There is id, title"),
        (tasks(1, by={"name": "x"}), {"where": "by=x"}, "is an object"),
        (tasks(1, by=[{"name": "x"}]), {"where": "by.nme=x"}, "No item has `by.nme`"),
        ([], {"where": "state is open"}, "`where` must be like"),
        ([], {"where": "a=1&b=2"}, "`where` must be like"),
        ([], {"where": "size>big"}, "takes a number"),
        ([], {"path": "/close"}, "a watch only reads"),
    ],
)
async def test_what_it_cannot_watch_is_refused_with_the_reason(app, watch, body, fields, reason):
    app.give(body)
    with pytest.raises(ToolError, match=reason):
        await watch(**{"path": "/things"} | fields)
    assert {it.method for it in app.calls} <= {"GET"}


async def test_a_search_by_post_needs_only_its_path(app, watch):
    app.tasks = tasks(1)
    assert [it.text for it in (await watch("/tasks/search")).example] == ["New task: “T1”"]
    assert (app.calls[-1].method, app.calls[-1].body) == ("POST", {})


async def test_secrets_are_neither_told_nor_noted_nor_matched(app, watch):
    watches = [await watch(detail_field="pin"), await watch(where="password=sesame")]
    watches.append(await watch(where="pin=4821"))
    app.tasks = [{"id": TOKEN, "title": f"Use {TOKEN}", "pin": "4821", "password": "sesame"}]

    [report], *matched = [await it.reports() for it in watches]

    kept = repr(report) + json.dumps(watches[0].notes)
    assert (matched, report.detail, TOKEN in kept) == ([[], []], "[redacted]", False)


@pytest.mark.parametrize(
    ("url", "is_kept"),
    [("{site}page/1", True), ("{site}api/tasks/1", False), ("https://other.example/", False)],
)
async def test_a_link_leads_only_to_a_page_of_the_app(app, watch, url, is_kept):
    url = url.format(site=app.url.removesuffix("api"))
    app.give(tasks(1, url=url))
    [report] = (await watch("/things")).example
    assert (report.link and report.link.url) == (url if is_kept else None)


@pytest.mark.parametrize(
    "answer",
    [
        Answer(404, {"error": f"No {TASKS}", "see": "http://docs.example/api/swagger"}),
        Answer(302, None, {"Location": "/login"}),
        Answer(200, b"<html>Sign in</html>", {"Content-Type": "text/html"}),
    ],
)
async def test_why_it_cannot_be_read_has_no_path(app, host, watch, answer):
    watched, app.intercept = await watch(), lambda call: answer
    for read in watched.reports, lambda: host.watch_kinds[0].poll({"path": f"{TASKS}?limit=1"}):
        with pytest.raises(ToolError, match=r"^The app answered the request with [^/]*$"):
            await read()


@pytest.mark.parametrize(
    ("where", "holds"),
    [
        ("n=1.0 AND tags.name=b", True),
        ("tags.name!=b", False),
        ("title~FISH and n>0 and n<1.5", True),
        ('title="fish and chips"', True),
        ("done=false and gone=null and owner.name!=ada", True),
        ("gone~nu", False),
        ("title>1", False),
    ],
)
def test_where(where, holds):
    item = {"n": 1, "title": "Fish and chips", "tags": [{"name": "a"}, {"name": "b"}]}
    item |= {"done": False, "owner": None}
    assert filters.matches(where, [item]) == [holds]


@pytest.mark.parametrize(
    ("fields", "title"),
    [
        ("/repos/ada/shop/issues?state=all&limit=5", "New issue in repo ada shop (state all)"),
        ("/api/v2/repos/james/docs/branches/", "New branch in repo james docs"),
        ("/repos/ada/shop/issues/3/comments", "New comment in issue 3 in repo ada shop"),
        ("/flow_runs/filter", "New flow run"),
        ("/buckets/a/collections/toys/rows?_limit=5", "New row in collection toys in bucket a"),
        ("/list_notes", "New note"),
        ("/api/inbox", "New item in inbox"),
        ({"path": "/runs", "where": "state.type=Failed"}, "Run where state type is Failed"),
        ({"path": "/runs?state=x", "name": "Runs"}, "Runs"),
    ],
)
def test_a_watch_with_no_name_is_called_in_plain_words(fields, title):
    assert names.items_title({"path": fields} if isinstance(fields, str) else fields) == title


def test_so_is_a_value_watch():
    assert names.value_title({"path": "/flow_runs/count"}) == "Flow run count changes"
    disk = {"path": "/hosts/3", "pointer": "/disks/0/free_gb", "below": 5}
    assert names.value_title(disk) == "Disks 0 free gb of host 3 goes below 5"


@pytest.fixture
async def rig(host, tmp_path):
    kinds = hookimpl(lambda: [HostKind(name="tasks", open=lambda config: host)])
    plugin = SimpleNamespace(cognix_hosts=kinds)
    async with open_rig(tmp_path, plugins=[plugin], kind="tasks") as rig:
        yield rig


async def told(rig, count):
    with trio.fail_after(20):
        while (text := "\n".join(rig.notices)).count("“") < count:  # noqa: ASYNC110
            await trio.sleep(0.01)
    return text


async def test_watches_of_one_list_share_a_poll_and_a_restart_repeats_nothing(app, rig):
    app.tasks = tasks(1)
    for number in range(6):
        await rig.watch("items", path=TASKS, name=f"W{number}")
        rig.skew += timedelta(seconds=30)
    assert app.readings == 6
    app.tasks += tasks(2)
    rig.skew *= 2
    rig.runtime.watcher.nudge(Look())
    await told(rig, 6)
    assert app.readings == 7
    app.tasks += tasks(3)
    await rig.restart()

    text = await told(rig, 12)

    assert (app.readings, [text.count(f"“T{it}”") for it in (1, 2, 3)]) == (8, [0, 6, 6])


async def test_a_new_name_loses_nothing_and_an_outage_is_told_by_name(app, rig):
    added = await rig.watch("items", path=TASKS)
    app.tasks = tasks(1)
    await rig.runtime.watches.put({"name": "Chore"}, added["id"])
    await CheckNow(added["id"]).ask(rig.runtime.watcher)
    app.intercept = lambda call: Answer(500)
    await CheckNow(added["id"]).ask(rig.runtime.watcher)

    outage = "Cannot be read, so it is not being watched: Chore"
    assert rig.notices == ["Chore: “T1”", f"{outage}\n  The app answered the request with 500."]


async def test_a_ready_made_watch_is_listed_and_becomes_ordinary_fields(app, rig):
    app.tasks = tasks(1, tags=["urgent"])
    [ready] = next(it for it in rig.runtime.watches.kinds() if it["name"] == "items")["ready"]

    added = await rig.watch("items", ready="urgent", board="a b")
    app.tasks += tasks(2, tags=[]) + tasks(3, tags=["urgent"])
    await CheckNow(added["id"]).ask(rig.runtime.watcher)

    assert (ready["host"], ready["parameters"]["required"]) == ("main", ["board"])
    assert (added["path"], added["example"]) == ("/boards/a%20b/tasks", "Urgent on a b: “T1”")
    assert rig.notices == ["Urgent on a b: “T3”"]
    for fields, reason in [({"ready": "urgent"}, "`board` is missing"), ({"ready": "x"}, "urgent")]:
        with pytest.raises(ToolError, match=reason):
            await rig.watch("items", **fields)


async def test_the_card_of_a_brains_watch_shows_what_it_would_have_said(app, rig):
    app.tasks, rig.principal.patience = tasks(1, tags=["urgent"]), 0
    await rig.send()
    await rig.until(lambda: rig.orders)
    fields = {"kind": "items", "ready": "urgent", "board": 7}

    answer = await rig.call("watch_set", action="add", fields=fields)
    assert answer["status"] == "pending", answer
    card = rig.actions[-1]
    app.tasks += tasks(2, tags=["urgent"])
    await rig.decide("confirm")

    assert "Urgent on 7: “T1”" in card["note"]
    assert card["diff"].split("\n")[3:] == [
        "+Something new in the app",
        f'+API path: "{TASKS}"',
        '+Only when: "tags=urgent"',
        "+Checks every 5 minutes",
    ]
    assert [it["path"] for it in rig.runtime.watches.all()] == [TASKS]


async def test_a_triggered_run_is_told_which_list_its_news_is_from(app, rig):
    added = await rig.watch("items", path=TASKS, name="Chore")
    await rig.watch("automation", text="Label it", on=added["id"])
    app.tasks = tasks(1)
    await CheckNow(added["id"]).ask(rig.runtime.watcher)
    await rig.until(lambda: rig.orders)

    assert f'"from":{{"host":"main","path":"{TASKS}"}}' in rig.prompt
