"""The bot's commands, and notices."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support import agent
from tests.support.telegram import OWNER


@pytest.fixture
def watch(service):
    made = []

    def add(kind, **fields):
        made.append(service.call("POST", "/watches", {"kind": kind, **fields}))
        return made[-1]

    yield add
    for it in made:
        service.http.delete(f"/watches/{it['id']}")
    service.call("PATCH", "/settings", {"paused": False, "quiet_hours": None, "timezone": None})


def test_help_lists_the_menu_and_a_slip_reaches_no_brain(telegram, service):
    before = service.thread()["messages"]
    telegram.write("/stpo")
    telegram.sees("There is no command /stpo")
    telegram.write("/HELP@test_bot")
    text = telegram.sees("same thread").text
    assert {"stop", "status", "brain", "watches", "pause"} < set(telegram.menu)
    assert all(f"/{name}:" in text for name in telegram.menu)
    assert service.thread()["messages"] == before


def test_status_names_the_state_the_brain_and_the_card(telegram, service):
    service.send(agent.script(["call", "memory_add", {"text": "Likes status"}]))
    service.card()
    telegram.write("/status")
    text = telegram.sees("Waiting for you to decide").text
    assert "Brain: fake" in text
    assert "Card: Remember a fact" in text


def test_stop_with_nothing_running_says_so(telegram):
    telegram.write("/stop")
    assert telegram.sees("No reply is being written")


def test_the_brain_is_switched_by_name_or_by_button(telegram, service):
    telegram.write("/brain nonesuch")
    telegram.sees("`brain`")
    telegram.write("/brain none")
    telegram.sees("Brain: none")
    telegram.write("/brain")
    assert telegram.press(telegram.sees("Pick another", "fake"), "fake")["text"] == "Brain: fake"
    assert service.call("GET", "/settings")["brain"] == "fake"


def test_watches_are_listed_paused_and_resumed(telegram, service, watch):
    service.call("PATCH", "/settings", {"timezone": "Asia/Tokyo"})
    at = datetime.now(UTC).replace(hour=1, minute=30) + timedelta(days=2)
    watch("reminder", text="Water the *fern*", at=at.isoformat())
    telegram.write("/pause")
    telegram.write("/watches")
    text = telegram.sees("Water the *fern*").text
    assert "10:30" in text
    assert "/resume" in text
    telegram.write("/resume")
    service.until(lambda: not service.call("GET", "/settings")["paused"])


def test_a_notice_is_plain_text_and_can_be_explained(telegram, service, watch):
    watch("agent.failed")
    service.call("POST", "/presence")
    service.call("POST", "/notify", {"state": "failed", "name": "**builder**"})
    notice = telegram.sees("**builder**", "Explain")
    assert (notice.entities, notice.silent) == ([], False)
    explain = notice.buttons["Explain"]
    telegram.tap(notice, explain)
    assert "already" in telegram.press(notice, explain)["text"]
    assert not telegram.sees("OK").silent
    assert "builder" in agent.records(service.home, "prompt")[-1]
    assert not telegram.showing("You, on")


def test_a_reminder_is_snoozed_once_however_often_its_button_is_pressed(telegram, service, watch):
    watch("reminder", text="Feed the cat", at=datetime.now(UTC).isoformat())
    notice = telegram.sees("Feed the cat", "Snooze an hour")
    for _ in range(2):
        said = telegram.press(notice, notice.buttons["Snooze an hour"])["text"]

    [again] = service.call("GET", "/watches")["watches"]
    service.call("DELETE", f"/watches/{again['id']}")
    wait = datetime.fromisoformat(again["next_at"]) - datetime.now(UTC)
    assert (said, round(wait / timedelta(hours=1), 1)) == (f"Again {again['schedule']}.", 1)


def test_quiet_hours_hold_notices_for_a_digest_and_let_an_urgent_one_sound(
    telegram, service, watch
):
    now, hour = datetime.now(UTC), timedelta(hours=1)
    quiet = {"timezone": "UTC", "quiet_hours": f"{now - hour:%H:%M}-{now + hour:%H:%M}"}
    service.call("PATCH", "/settings", quiet)
    watch("agent.finished")
    watch("agent.waiting", urgent=True)
    service.call("POST", "/notify", {"state": "finished", "name": "sleeper"})
    service.call("POST", "/notify", {"state": "waiting", "name": "alarm"})
    assert not telegram.sees("alarm").silent
    assert all(message.silent for message in telegram.showing("sleeper"))
    service.call("PATCH", "/settings", {"quiet_hours": None})
    service.call("POST", "/presence")
    assert telegram.sees("sleeper", "Explain")


def test_a_command_that_only_reads_shows_that_the_owner_is_back(telegram, service):
    before = service.call("GET", "/status")["away_at"]
    telegram.write("/watches")
    telegram.sees("Nothing is watched")
    assert service.call("GET", "/status")["away_at"] > before


def test_a_pause_with_a_time_is_refused(telegram, service):
    telegram.write("/pause 2h")
    telegram.sees("Nothing was changed")

    assert not service.call("GET", "/settings")["paused"]


def test_an_edit_is_not_lost_in_silence(telegram):
    edited = {"message_id": 1, "chat": {"type": "private"}, "from": {"id": OWNER}, "text": "at 7"}
    telegram.serve({"edited_message": edited})

    assert "Send the new text" in telegram.sees("does not read an edit").text


def test_a_doubtful_value_is_sent_again_as_typed_once(telegram, service):
    text = "My test login has password=q8Xv2Lm9Tn4Rb7"
    telegram.write(text)
    telegram.sees("/astyped sends it again")
    for command in "/astyped", "/astyped", f"/astyped {text}!":
        telegram.write(command)
    telegram.sees("There is no such message")

    def own():
        return [it for it in service.thread()["messages"] if it["role"] == "owner"]

    service.until(lambda: own()[-1]["text"] == f"{text}!")
    hidden, again, new = own()[-3:]
    assert "q8Xv2" not in hidden["text"]
    assert (again["text"], again["edits"], new["edits"]) == (text, hidden["id"], None)
