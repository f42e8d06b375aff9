"""What a release stored opens, whole, in every later one."""

import json
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from cognix._store.migrations import VERSION, migrate
from cognix._store.schema import read_only
from cognix.testing import Service
from tests.compatibility.keep_a_database import KEPT, LOG, hosts
from tests.support import agent
from tests.support.notes_app import NotesApp
from tests.support.telegram import Telegram

FILES = sorted(KEPT.glob("*.db"))
since_format_3 = pytest.mark.parametrize("opened", FILES[1:], indirect=True, ids=lambda it: it.stem)


@pytest.fixture(scope="module")
def telegram():
    with Telegram() as telegram:
        yield telegram


@pytest.fixture(scope="module")
def apps():
    """As the kept plan left them."""
    with NotesApp() as main, NotesApp() as shop:
        main.notes[1]["pinned"] = shop.notes[1]["pinned"] = True
        yield main, shop


def move(database, shown, apps):
    """The apps have other ports now, and Cognix would take them for other apps."""
    with closing(sqlite3.connect(database)) as db, db:
        for old, app in zip(json.loads(shown)["origins"], apps, strict=True):
            shown = shown.replace(old, app.origin)
            for table, column in ("state", "value"), ("steps", "record"), ("watches", "record"):
                change = f"UPDATE copilot_{table} SET {column} = replace({column}, ?, ?)"
                db.execute(change, [old, app.origin])
    return shown


@pytest.fixture(scope="module", params=FILES, ids=lambda file: file.stem)
def opened(request, tmp_path_factory, telegram, apps):
    """A service on a copy of the file, and what the API showed when that was written."""
    home = tmp_path_factory.mktemp("home")
    shutil.copy(request.param, home / "cognix.db")
    telegram.clear()
    config = agent.config(home) | telegram.config(home, owner_id=None)
    shown = request.param.with_suffix(".json").read_text("utf-8")
    if "origins" in json.loads(shown):
        shown = move(home / "cognix.db", shown, apps)
        config |= hosts(tmp_path_factory.mktemp("apps"), *apps)
    with Service(home, config) as service:
        service.until(lambda: service.thread()["state"] == "idle" and not service.thread()["queue"])
        yield service, json.loads(shown)


def assert_kept(then, now, changing=()):
    """Each record is still there, in its order, with every field as it was. More may be added."""
    by_id = {record["id"]: record for record in now}
    assert then
    assert [it["id"] for it in now if it["id"] in {old["id"] for old in then}] == [
        old["id"] for old in then
    ]
    for record in then:
        fields = {key: value for key, value in record.items() if key not in changing}
        assert known_part(by_id[record["id"]], fields) == fields


def known_part(value, like):
    if isinstance(value, dict) and isinstance(like, dict):
        return {key: known_part(value[key], like[key]) for key in like if key in value}
    if isinstance(value, list) and isinstance(like, list) and len(value) == len(like):
        return list(map(known_part, value, like))
    return value


def test_there_is_a_database_of_the_current_format():
    assert (KEPT / f"format-{VERSION}.db").exists(), "run tests.compatibility.keep_a_database"


def test_each_format_opens_to_the_schema_of_a_new_database(opened, tmp_path):
    def schema(file):
        with read_only(file) as db:
            rows = db.execute("SELECT name, coalesce(sql, '') FROM sqlite_master")
            return {name: re.sub(r'[\s";]', "", sql) for name, sql in rows}

    with closing(sqlite3.connect(tmp_path / "new.db")) as db:
        migrate(db)

    assert schema(opened[0].home / "cognix.db") == schema(tmp_path / "new.db")


def test_the_thread_is_whole_and_can_be_searched(opened):
    service, then = opened
    closed = [it for it in then["thread"]["messages"] if it["turn"] != then["thread"]["turn"]]

    assert_kept(closed, service.thread()["messages"])
    assert "Olá" in service.call("GET", "/search", q="ola")["results"][0]["text"]


@pytest.mark.parametrize("name", ["memory", "artifacts", "watches", "agents", "gaps"])
def test_each_list_is_whole(opened, name):
    service, then = opened

    assert_kept(then[name][name], service.call("GET", f"/{name}")[name], ["url", "schedule"])


def test_spend_and_a_signed_in_browser_are_kept(opened):
    service, then = opened
    as_browser = {"Authorization": f"Bearer {then['token']}"}

    spend = service.http.get("/spend", headers=as_browser).json()

    assert [day["usd"] for day in spend["days"] if day["usd"]] == [0.25]


def test_telegram_is_still_paired_and_gets_what_it_was_owed(opened, telegram):
    assert telegram.sees("Agent left-in-the-outbox is waiting for you")


def test_the_open_turn_and_the_queue_go_on(opened):
    service, then = opened
    [card] = [it for it in then["actions"]["actions"] if it["state"] == "pending"]
    [queued] = then["thread"]["queue"]

    assert service.call("GET", f"/actions/{card['id']}")["state"] == "expired"
    assert service.reply(queued["turn"])["text"] == "OK"
    told = "".join(agent.records(service.home, "prompt"))
    assert "Likes oolong" in told
    assert "A summary of this thread so far" in told


def test_settings_and_actions_are_whole_and_undo_still_works(opened):
    service, then = opened
    settled = [it for it in then["actions"]["actions"] if it["state"] != "pending"]
    assert_kept(settled, service.call("GET", "/actions")["actions"])
    assert known_part(service.call("GET", "/settings"), then["settings"]) == then["settings"]

    [change] = [it for it in settled if it["call"]["tool"] == "settings_set"]
    service.call("POST", f"/actions/{change['id']}/undo")

    assert service.call("GET", "/settings")["answer_length"] == "normal"


@since_format_3
def test_a_file_is_whole(opened):
    service, then = opened
    [file] = then["files"]["files"]

    assert_kept([file], service.call("GET", "/files")["files"])
    assert service.http.get(f"/files/{file['id']}/content").content == LOG


@since_format_3
def test_a_plan_on_two_hosts_can_still_be_undone(opened, apps):
    service, then = opened
    [plan] = [it for it in then["actions"]["actions"] if it["call"]["tool"] == "script_run"]

    undone = service.call("POST", f"/actions/{plan['id']}/undo")

    assert [step["state"] for step in undone["steps"]] == ["undone", "skipped", "undone"]
    assert [app.notes[1]["pinned"] for app in apps] == [False, False]


@since_format_3
def test_an_items_watch_tells_only_of_what_came_since(opened, apps):
    service, then = opened
    [watch] = [it for it in then["watches"]["watches"] if it["kind"] == "items"]
    apps[1].notes[3] = {"id": 3, "title": "Descale the kettle"}

    service.http.post(service.call("POST", f"/watches/{watch['id']}/hook")["url"])

    [told] = service.until(
        lambda: [it["text"] for it in service.thread()["messages"] if "Descale" in it["text"]]
    )
    assert "Holiday" not in told


def test_a_step_that_fails_midway_leaves_the_format_before_it(tmp_path):
    with closing(sqlite3.connect(shutil.copy(KEPT / "format-2.db", tmp_path))) as db:
        db.execute("CREATE TABLE copilot_tracked (in_the_way)")
        before = list(db.iterdump())

        with pytest.raises(sqlite3.OperationalError, match="already exists"):
            migrate(db)

        assert list(db.iterdump()) == before
        assert db.execute("PRAGMA user_version").fetchone() == (2,)
