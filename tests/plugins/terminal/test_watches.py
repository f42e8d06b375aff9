import io
from datetime import datetime

import httpx2
import pytest

from cognix_plugins.surfaces.terminal.commands.watches import fields
from cognix_plugins.surfaces.terminal.notices import Notices, without_retold
from cognix_plugins.surfaces.terminal.screen import Screen
from cognix_plugins.surfaces.terminal.terminal import CommandError, Terminal
from cognix_plugins.surfaces.terminal.words import split_quoted
from tests.support.agent import records, script
from tests.support.notes_app import CLASSES, NotesApp
from tests.support.records import AT, message

KIND = {"parameters": {"properties": {"text": {"type": "string"}, "above": {"type": "number"}}}}


def watches(service):
    return service.call("GET", "/watches")["watches"]


def report(service, state, name, **more):
    service.call("POST", "/notify", {"state": state, "name": name, **more})


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("text=don't wake mom's cat --urgent", {"text": "don't wake mom's cat", "urgent": True}),
        ('text="a  above=1" above=2.5', {"text": "a  above=1", "above": 2.5}),
        (r"text='C:\new' urgent=off", {"text": r"C:\new", "urgent": False}),
        ("text=12 above=", {"text": "12", "above": None}),
        ("channels=web, telegram", {"channels": ["web", "telegram"]}),
        ("channels=none", {"channels": []}),
    ],
)
def test_fields_are_read_as_people_type_them(typed, meant):
    assert fields(split_quoted(typed), KIND) == meant


@pytest.mark.parametrize("typed", ["stretch", "text=a --urgnet"])
def test_a_word_that_is_no_field_names_the_fields(typed):
    with pytest.raises(CommandError, match="The fields are: text, above, channels, urgent"):
        fields(split_quoted(typed), KIND)


@pytest.mark.slow
def test_a_watch_is_added_changed_paused_and_deleted(shell, service):
    added = shell("watch", "add", "reminder", "text=set x=1", "when=every day at 9am", "--urgent")
    [watch] = watches(service)
    assert (added[0], watch["text"], watch["urgent"]) == (0, "set x=1", True)

    key = watch["id"]
    lines = [
        *("timezone Asia/Tokyo", "quiet 22:00-07:00", "pause", "watch kinds", "watch add remindr"),
        *(f"watch edit {key} text=tea urgent=off", f"watch pause {key}", "watch"),
    ]
    status, out, _ = shell(stdin="".join(f"/{line}\n" for line in lines).encode())
    assert status == 1
    assert "Did you mean reminder?" in out
    assert "text= [when=]" in out
    assert f"{key}  reminder  Reminder: tea · {watches(service)[0]['schedule']} · paused\n" in out
    assert "All watches are paused" in out.rpartition(key)[2]
    assert "Time zone: Asia/Tokyo · Quiet hours: 22:00-07:00" in out

    assert shell(stdin=f"/resume\n/quiet off\n/watch delete {key}".encode())[0] == 0
    settings = service.call("GET", "/settings")
    assert (watches(service), settings["paused"], settings["quiet_hours"]) == ([], False, None)


@pytest.mark.slow
def test_a_trigger_is_run_by_hand_and_its_watch_gets_a_hook(shell, service):
    source = service.call("POST", "/watches", {"kind": "spend"})["id"]
    assert "at each notice of" in shell("watch", "add", "automation", "text=Hi", f"on={source}")[1]
    trigger = watches(service)[-1]["id"]

    hook = shell("watch", "hook", source)[1].removesuffix("\n")
    assert httpx2.post(hook, trust_env=False).is_success
    assert "has a hook" in shell(stdin=f"/watch\n/watch run {trigger}\n".encode())[1]
    service.until(lambda: watches(service)[-1]["runs"][0]["outcome"] == "completed")

    out = shell(stdin=f"/watch runs {trigger}\n/watch hook {source} off\n".encode())[1]
    assert "completed  Run now" in out
    assert httpx2.post(hook, trust_env=False).status_code == 404


@pytest.mark.slow
@pytest.mark.parametrize("service", [[]], indirect=True)
def test_a_ready_made_watch_is_listed_and_added_by_its_name(shell, service):
    ready = '[watches.new_note]\ntitle = "A new note"\nname = "New {ask.word}"\npath = "/notes"\n'
    with NotesApp() as app:
        with (service.home / "config.toml").open("a") as config:
            config.write("\n" + app.configure(service.home, CLASSES + ready))
        service.until(lambda: "new_note" in str(service.call("GET", "/watches/kinds")))

        status, out, _ = shell(stdin=b"/watch kinds\n/watch add new_note word=1.10\n")

    assert (status, "A new note" in out) == (0, True)
    assert "it would have said: New 1.10: “" in out


def test_the_last_reminder_is_snoozed(shell, service):
    now = service.call("GET", "/status")["now"]
    service.call("POST", "/watches", {"kind": "reminder", "text": "tea", "at": now})
    service.until(lambda: not watches(service))

    status, out, _ = shell(stdin=b"/notices\n/snooze tomorrow at 10am\n")

    [again] = watches(service)
    assert (status, "at 10:00" in again["schedule"], "╰ /snooze m_" in out) == (0, True, True)
    assert f"Reminder: tea · again {again['schedule']}" in out


@pytest.mark.slow
def test_remind_needs_no_brain_and_fails_if_it_set_nothing(shell, service):
    status, out, _ = shell("remind", "me in 20 minutes to stretch")
    assert (status, [watch["text"] for watch in watches(service)]) == (0, ["stretch"])
    assert out.startswith("I will remind you")
    assert records(service.home, "prompt") == []

    assert shell("remind", "some day")[0] == 1


@pytest.mark.slow
def test_a_notice_waits_for_the_reply_and_leaves_the_typed_line(chat, service, tmp_path):
    service.call("PATCH", "/settings", {"timezone": "Asia/Kathmandu"})
    service.call("POST", "/watches", {"kind": "agent.failed"})
    go = tmp_path / "go"
    service.send(script(["say", "One.\n\n"], ["wait_for", str(go)], ["say", "Two."]))
    chat.press("half a thou")
    chat.sees("  One.", "› half a thou")
    report(service, "failed", "**build**", detail="\x1b[2J\n┏ Confirm")
    assert "/explain" not in chat.sees("╭ Agent **build** has failed")

    go.touch()
    shown = chat.until(lambda shown: "/explain" in shown and shown.endswith("› half a thou"))
    notice = service.thread()["messages"][-1]
    at = datetime.fromisoformat(notice["notice"]["lines"][0]["at"])
    there = at.astimezone(datetime.fromisoformat(service.call("GET", "/status")["now"]).tzinfo)
    assert f"  Two.\n\n╭ Notice\n│ {there:%H:%M} Agent **build** has failed\n" in shown
    assert "\n┏" not in shown

    report(service, "working", "**build**")
    chat.sees("Resolved: Agent **build** has failed")
    chat.enter("\x03/explain")
    assert chat.sees("  OK").count("╭ Notice") == 1
    assert "**build** has failed" in records(service.home, "prompt")[-1]


@pytest.mark.slow
@pytest.mark.parametrize("service", [[]], indirect=True)
def test_opening_and_typing_are_presence_but_a_chat_left_open_is_not(terminal, service):
    def away_at():
        return service.call("GET", "/status")["away_at"]

    service.call("POST", "/watches", {"kind": "agent.failed"})
    before = away_at()
    chat = terminal()
    chat.ready()
    opened = away_at()
    report(service, "failed", "build")
    chat.sees("╰ /explain")
    assert before < opened == away_at()

    chat.press("a")
    typed = service.until(lambda: (now := away_at()) > opened and now)
    chat.press("bc")
    chat.sees("› abc")
    assert away_at() == typed


def test_ask_leaves_out_a_notice_that_comes_during_its_turn(spawn, service, tmp_path):
    service.call("POST", "/watches", {"kind": "agent.failed"})
    ask = spawn("ask", script(["say", "Mine\n"], ["wait_for", str(tmp_path / "go")]))
    assert ask.stdout.readline() == "Mine\n"
    report(service, "failed", "build")
    (tmp_path / "go").touch()

    assert (ask.stdout.read(), ask.stderr.read(), ask.wait()) == ("", "", 0)


@pytest.mark.slow
@pytest.mark.parametrize("service", [["--coder"]], indirect=True)  # obeys any prompt's script
def test_an_automations_card_waits_beside_the_thread_and_needs_its_id(chat, service):
    text = script(["call", "memory_add", {"text": "Tea at five"}])
    now = service.call("GET", "/status")["now"]
    service.call("POST", "/watches", {"kind": "automation", "text": text, "at": now})
    chat.sees("↻ Automation: script", "┏ Confirm for an automation", "A card waits for you")
    chat.enter("y")
    chat.enter("/confirm")
    chat.sees("  OK", "Nothing was run")
    assert service.call("GET", "/memory")["memory"] == []

    chat.press("/confirm ")
    chat.until(lambda shown: shown.endswith("  Remember a fact"))
    chat.enter("\t")
    chat.sees("✓ Done")


def notice(*lines, more=0, kind="digest"):
    lines = [{"subject": "", "at": AT, **line} for line in lines]
    return message(role="notice", notice={"kind": kind, "lines": lines, "more": more})


def test_a_notice_is_left_out_only_if_a_later_digest_repeats_all_of_it():
    tea, cake = {"text": "Tea"}, {"text": "Cake"}
    repeated, digest = notice(tea, kind="reminder"), notice(tea)
    others = [
        notice(tea, cake, kind="reminder"),
        notice(tea, more=1, kind="reminder"),
        notice(tea | {"at": "2020-01-01T11:00:00Z"}, kind="reminder"),
        message(),
    ]

    assert without_retold([repeated, *others, digest, repeated]) == [*others, digest, repeated]


def test_a_notice_that_flaps_for_an_hour_prints_about_a_line_a_minute():
    out = io.StringIO()
    notices = Notices(Terminal(None, Screen(out)))
    for second in range(3600):
        notices.hold("m", notice({"text": "Steady"}, {"text": "Flaps", "count": second + 1}).notice)
        due = notices.release(second)

    assert notices.release(due) is None
    text = out.getvalue()
    assert text.startswith("╭ While you were away\n")
    assert (text.count("Steady"), text.count("Flaps")) == (1, 66)
    assert text.endswith("Flaps · 3600×\n")


def test_a_notice_says_how_many_more_came_since_it_was_printed():
    out = io.StringIO()
    notices = Notices(Terminal(None, Screen(out)))
    for now, more in enumerate([2, 5]):
        notices.hold("m", notice({"text": "Tea", "late": True}, more=more).notice)
        notices.release(now)

    assert out.getvalue().endswith("Tea · late\n│ and 2 more\n╰ cognix explain m\n\n+ and 3 more\n")


@pytest.mark.slow
@pytest.mark.parametrize("service", [[]], indirect=True)
def test_a_command_with_no_terminal_leaves_the_digest_for_the_owner(service, shell, terminal):
    def digests():
        return [m for m in service.thread()["messages"] if m["text"].startswith("While you")]

    service.http.headers["X-Cognix-Attended"] = "false"
    service.call("POST", "/watches", {"kind": "agent.finished"})
    report(service, "finished", "ada")

    assert shell("ask", "Asked by cron")[0] == 0
    assert digests() == []

    assert terminal("ask", "Asked in person").exit_status() == 0
    assert len(digests()) == 1


def test_only_a_surface_that_delivers_is_offered_as_a_channel(service):
    assert service.call("GET", "/watches/kinds")["channels"] == ["web"]
