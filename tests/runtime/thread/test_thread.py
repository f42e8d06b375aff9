"""The thread actor on the mock clock: sending, the queue, stopping, limits and restarts."""

import sqlite3
from datetime import timedelta

import pytest
import trio

from cognix._mail.thread import EndSignIn, LiftHold, Review, StopTurn, Unqueue
from cognix._model.errors import RequestError
from cognix._store import messages, spend
from cognix._timeline.turn import SignInEnded
from cognix.plugin import CredentialNeeded, Paragraph, Retrying, Thinking
from tests.support.rig import EPOCH, settle

KEY = "sk-ant-api03-" + "Ab1" * 12


async def refusal(awaitable):
    with pytest.raises(RequestError) as raised:
        await awaitable
    return raised.value.code, str(raised.value)


async def test_thinking_and_text_show_while_the_turn_runs_from_the_servers_start(
    autojump_clock, rig
):
    turn = await rig.send()
    await rig.say(Thinking("Hm."), "One.", Paragraph(), "Two")

    assert (rig.thread["state"], rig.thread["turn"]) == ("working", turn)
    assert rig.thread["started_at"] == "2030-01-15T12:00:00.000+00:00"
    reply = rig.reply(turn)
    assert (reply["thinking"], reply["text"], reply["outcome"]) == ("Hm.", "One.\n\nTwo", None)

    await rig.end()
    assert (rig.thread["state"], rig.reply(turn)["outcome"]) == ("idle", "completed")


async def test_a_busy_thread_refuses_in_plain_words_and_stores_nothing(autojump_clock, rig):
    await rig.send("First")

    code, words = await refusal(rig.send("Second"))

    assert code == "busy"
    assert "still working" in words
    assert b"Second" not in rig.everything_stored()


@pytest.mark.invariant(3, 7)
async def test_the_queue_survives_a_restart_in_order_less_what_was_removed(autojump_clock, rig):
    first = await rig.send("First")
    await rig.say("Half")
    for text in ("A", "B", "C"):
        await rig.send(text, enqueue=True, id=text)
    assert await Unqueue("B").ask(rig.runtime.thread)
    assert not await Unqueue("B").ask(rig.runtime.thread)

    await rig.restart()
    await rig.end()
    await rig.end()

    reply = rig.reply(first)
    assert (reply["text"], reply["outcome"], reply["can_continue"]) == ("Half", "interrupted", True)
    assert "Cognix stopped" in rig.said[2][1]
    assert [text for role, text in rig.said if role == "owner"] == ["First", "A", "C"]
    assert (rig.thread["state"], rig.thread["queue"]) == ("idle", [])


@pytest.mark.invariant(3)
async def test_the_same_id_is_one_message_whether_running_queued_or_done(autojump_clock, rig):
    running = await rig.send(id="a")
    queued = await rig.send(id="b", enqueue=True)

    assert [await rig.send(id="a"), await rig.send(id="b")] == [running, queued]
    await rig.end()
    await rig.end()
    assert [await rig.send(id="a"), await rig.send(id="b")] == [running, queued]
    assert len(rig.orders) == 2


async def test_the_queue_has_a_limit(autojump_clock, rig):
    for _ in range(101):
        await rig.send(enqueue=True)

    assert (await refusal(rig.send(enqueue=True)))[0] == "queue_full"


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"text": "é" * (128 * 1024 + 1)}, "too_large"),
        ({"text": " \n"}, "invalid"),
        ({"context": "x" * 20_000}, "too_large"),
        ({"id": "x" * 129}, "invalid"),
    ],
)
async def test_a_bad_message_is_refused(autojump_clock, rig, fields, code):
    assert (await refusal(rig.send(**fields)))[0] == code
    assert rig.said == []


async def test_a_message_of_exactly_256_kib_is_taken_whole(autojump_clock, rig):
    await rig.send("ab " * 87381 + "c")

    assert len(rig.said[0][1]) == 256 * 1024


async def test_stop_keeps_partial_text_drops_late_text_and_is_no_failure(autojump_clock, rig):
    rig.obeys_stop = False
    turn = await rig.send()
    await rig.say("Partial")
    rig.nursery.start_soon(rig.stop, turn)
    await settle()

    await rig.say(" and late")
    await rig.end("failed", "error_during_execution")

    assert rig.said[1:] == [("assistant", "Partial"), ("note", "Stopped by you.")]
    assert (rig.reply(turn)["outcome"], rig.reply(turn)["can_continue"]) == ("interrupted", False)


async def test_a_stopped_turn_that_only_thought_keeps_its_thinking(autojump_clock, rig):
    turn = await rig.send()
    await rig.say(Thinking("Hm."))

    assert await rig.stop(turn)

    assert rig.reply(turn)["thinking"] == "Hm."
    assert rig.said[1:] == [("assistant", ""), ("note", "Stopped by you.")]


async def test_a_stopped_empty_turn_becomes_the_note(autojump_clock, rig):
    await rig.stop(await rig.send())

    assert rig.said == [("owner", "Hello"), ("note", "Stopped by you.")]


@pytest.mark.invariant(5)
async def test_a_late_stop_leaves_the_newer_turn_alone(autojump_clock, rig):
    old = await rig.send()
    await rig.end()
    new = await rig.send()

    assert not await rig.stop(old)
    assert (rig.thread["state"], rig.thread["turn"]) == ("working", new)


@pytest.mark.invariant(5)
async def test_the_word_stop_stops_with_no_model_and_only_once_if_resent(autojump_clock, rig):
    first = await rig.send()
    assert await rig.send("Stop!", id="s") == first
    second = await rig.send()

    await rig.send("Stop!", id="s")

    assert rig.reply(first)["outcome"] == "interrupted"
    assert rig.thread["turn"] == second


async def test_stopping_a_queued_turn_removes_it(autojump_clock, rig):
    await rig.send()

    assert await rig.stop(await rig.send(enqueue=True))
    assert rig.thread["queue"] == []


@pytest.mark.invariant(6)
async def test_a_limit_wins_over_a_simultaneous_stop(autojump_clock, rig):
    rig.obeys_stop = False
    turn = await rig.send()
    rig.runtime.thread.overtake(StopTurn(turn))
    await settle()

    await rig.end("limit", "", EPOCH + timedelta(hours=2))

    reply = rig.reply(turn)
    assert (reply["outcome"], reply["can_continue"]) == ("limit", False)
    assert reply["resets_at"] == "2030-01-15T14:00:00.000+00:00"
    assert rig.said[-1][1].endswith("switch to another installed brain: two.")


async def test_a_limit_holds_the_queue_until_the_reset_even_across_a_restart(autojump_clock, rig):
    await rig.send()
    queued = await rig.send(enqueue=True)
    await rig.end("limit", "", EPOCH + timedelta(hours=2))
    await rig.restart()

    await trio.sleep(7190)
    assert (rig.thread["state"], rig.thread["held_until"][:19]) == ("idle", "2030-01-15T14:00:00")
    await trio.sleep(11)
    assert (rig.thread["turn"], rig.thread["held_until"]) == (queued, None)


async def test_another_brain_releases_a_held_queue_and_is_told_the_thread(autojump_clock, rig):
    await rig.send("The word is quince")
    await rig.send(enqueue=True)
    await rig.end("limit")

    await rig.set(brain="two")

    assert rig.orders[-1].brain.name == "two"
    assert "quince" in rig.prompt


async def test_another_model_releases_the_queue_but_no_brain_does_not(autojump_clock, rig):
    await rig.send()
    queued = await rig.send(enqueue=True)
    await rig.end("limit")

    await rig.set(brain="none")
    assert len(rig.thread["queue"]) == 1
    await rig.set(brain="one", model="other")
    assert rig.thread["turn"] == queued


async def test_the_owner_can_have_a_held_queue_tried_at_once(autojump_clock, rig):
    await rig.send()
    queued = await rig.send(enqueue=True)
    await rig.end("limit")

    assert await LiftHold().ask(rig.runtime.thread)
    await settle()

    assert (rig.thread["turn"], rig.thread["held_until"]) == (queued, None)
    assert not await LiftHold().ask(rig.runtime.thread)


async def test_the_owner_hears_how_each_of_their_tries_to_sign_in_went(autojump_clock, rig):
    turn = await rig.send()
    await rig.say(Retrying("401", 1, 2))
    for is_by_owner in (False, True, False):
        await rig.end("logged_out")
        await rig.until(lambda: rig.thread["state"] == "waiting_credential")
        if is_by_owner:
            await EndSignIn(cancelled=False).ask(rig.runtime.thread)
        else:
            await rig.runtime.thread.send(SignInEnded(turn))
        await settle()

    _, again = (text for role, text in rig.said if role == "note")
    assert again.startswith("Still refused.")
    assert spend.today(rig.store) == []

    await rig.say("Hello")
    await rig.end()
    assert "no longer waits" in rig.said[-1][1]
    assert [step["state"] for step in rig.reply(turn)["steps"]] == ["failed"]


async def test_retries_are_one_visible_step_that_ends_when_text_comes(autojump_clock, rig):
    turn = await rig.send()
    await rig.say(Retrying("Connection error", 1, 10), Retrying("Connection error", 2, 10))

    [step] = rig.reply(turn)["steps"]
    assert (step["label"], step["state"]) == ("Retrying (2 of 10): Connection error", "running")
    await rig.say("Hi")
    assert rig.reply(turn)["steps"][0]["state"] == "done"


@pytest.mark.invariant(19)
async def test_a_pasted_key_is_neither_stored_nor_sent_and_the_owner_is_told(autojump_clock, rig):
    await rig.send(f"Use {KEY} please", context={"api_key": "hunter2hunter2"})
    await rig.send(f"And {KEY}", enqueue=True)
    await rig.say("It is ", KEY[:9], KEY[9:30], KEY[30:], ".")

    assert rig.said[0] == ("owner", "Use [redacted] please")
    assert "belongs in" in rig.said[1][1]
    await rig.end("failed", f"bad key {KEY}")
    for secret in (KEY[14:], "hunter2"):
        assert secret not in rig.prompt
        assert secret.encode() not in rig.everything_stored()


@pytest.mark.invariant(19)
@pytest.mark.parametrize(
    ("token", "form"), [("justsavedword", "{}\r\n"), ("justquotedword", '# For the shop\n"{}"\n')]
)
async def test_a_token_that_was_just_saved_is_known_before_its_first_use(
    autojump_clock, rig, token, form
):
    rig.runtime.config.host.token_file.write_text(form.format(token))

    await rig.send(f"I saved {token} in the file")

    assert rig.said[0] == ("owner", "I saved [redacted] in the file")


@pytest.mark.invariant(10)
@pytest.mark.parametrize("text", ["/review", "@/etc/passwd", "!ls", "# note"])
async def test_outside_text_never_starts_a_prompt(autojump_clock, rig, text):
    await rig.send(text)

    assert rig.prompt == f"The owner writes:\n{text}"


async def test_the_screen_goes_along_as_context(autojump_clock, rig):
    await rig.send("What is this?", context={"screen": "billing"})

    assert '{"screen":"billing"}' in rig.prompt


async def test_a_long_message_is_recapped_whole_or_can_be_read_whole(autojump_clock, rig):
    for name, words in (("huge", 9000), ("long", 1000)):
        await rig.send("word " * words + f"{name}-needle " + "word " * words, id=name)
        await rig.end()

    await rig.send("Now")

    assert "long-needle" in rig.prompt
    assert "thread_read has all of huge" in rig.prompt
    part = (await rig.call("thread_read", id="huge", start=36_000))["untrusted_data"]
    assert ("huge-needle" in part["text"], part["next_start"]) == (True, 48_000)


async def test_an_empty_answer_is_said_to_be_one(autojump_clock, rig):
    await rig.send()
    await rig.end()

    assert rig.said[-1] == ("note", "The brain gave no answer.")


async def test_a_word_held_back_as_a_possible_key_is_kept_at_a_shutdown(autojump_clock, rig):
    turn = await rig.send()
    await rig.say("The token expired")

    await rig.restart()

    assert rig.reply(turn)["text"] == "The token expired"


async def test_the_recap_is_bounded_and_keeps_the_newest(autojump_clock, rig):
    for number in range(30):
        await rig.send(f"message {number} " + "words " * 2000)
        await rig.end()

    await rig.send("Now")

    assert len(rig.prompt) < 25_000
    assert "message 29" in rig.prompt
    assert "message 0 " not in rig.prompt


@pytest.mark.invariant(18)
async def test_no_run_starts_above_the_cap_until_tomorrow(autojump_clock, rig):
    await rig.set(spend_cap_usd=1)
    await rig.send()
    queued = await rig.send(enqueue=True)
    with rig.store.transaction() as tx:
        spend.add(tx, "two", usd=1.25, turns=1)
    await rig.end()

    code, words = await refusal(rig.send())
    assert (code, "$1.25" in words) == ("spend_cap", True)
    assert (rig.reply(queued)["outcome"], rig.reply(queued)["reason"]) == ("failed", words)
    assert rig.reply(await rig.send("open settings"))["outcome"] == "completed"
    assert len(rig.orders) == 1

    rig.skew += timedelta(days=1)
    assert await rig.send() == rig.orders[-1].turn


@pytest.mark.invariant(18)
async def test_where_no_cost_is_reported_turns_are_counted(autojump_clock, rig):
    await rig.set(turn_cap=2)
    with rig.store.transaction() as tx:
        spend.add(tx, "one", turns=2)

    code, words = await refusal(rig.send())

    assert (code, "reports no cost" in words) == ("spend_cap", True)


async def test_switched_off_it_starts_nothing(autojump_clock, rig):
    await rig.set(enabled=False)

    assert (await refusal(rig.send()))[0] == "off"


@pytest.mark.parametrize("fix", ["retry", "swap", "restart"])
async def test_a_logged_out_brain_pauses_the_turn_until_it_is_fixed(autojump_clock, rig, fix):
    turn = await rig.send("Question")
    await rig.end("logged_out")
    await rig.until(lambda: rig.thread["state"] != "working")
    assert (await refusal(rig.send()))[0] == "waiting_credential"
    assert "not signed in" in rig.said[-1][1]

    await {
        "retry": lambda: EndSignIn(cancelled=False).ask(rig.runtime.thread),
        "swap": lambda: rig.set(brain="two"),
        "restart": rig.restart,
    }[fix]()
    await settle()

    assert rig.prompt.endswith("Question")
    await rig.end()
    assert rig.reply(turn)["outcome"] == "completed"


@pytest.mark.parametrize(("how", "told"), [("file", "has signed in"), ("cancel", "chose not")])
async def test_a_hosts_401_pauses_until_the_token_file_changes_or_is_cancelled(
    autojump_clock, rig, how, told
):
    token = rig.home.data_dir / "host-token"

    def refuse():
        raise CredentialNeeded("Put a token in host-token.", [token])

    rig.house.around = refuse
    await rig.send()
    assert (await rig.call("dim", key="lamp"))["status"] == "failed"
    await rig.end()
    await trio.sleep(600)
    assert rig.thread["state"] == "waiting_credential"
    assert "Put a token in host-token." in rig.said[-1][1]

    if how == "file":
        token.write_text("new")
    else:
        await EndSignIn(cancelled=True).ask(rig.runtime.thread)
    await trio.sleep(2)

    assert told in rig.prompt
    await rig.end()
    assert rig.thread["state"] == "idle"


async def test_a_token_saved_while_the_brain_still_spoke_ends_the_pause(autojump_clock, rig):
    token = rig.home.data_dir / "host-token"

    def refuse():
        raise CredentialNeeded("Put a token in host-token.", [token])

    rig.house.around = refuse
    await rig.send()
    await rig.call("dim", key="lamp")
    token.write_text("new")

    await rig.end()

    assert (rig.thread["state"], rig.orders[-1].sign_in) == ("working", "fixed")


@pytest.mark.invariant(7, 22)
async def test_after_a_full_disk_the_thread_says_why_and_rebuilds_itself(
    autojump_clock, rig, monkeypatch
):
    def full(*arguments):
        raise sqlite3.OperationalError("database or disk is full")

    turn = await rig.send()
    with monkeypatch.context() as patch:
        patch.setattr(messages, "add", full)
        code, words = await refusal(rig.send("stop"))
    await trio.sleep(1)

    assert (code, "disk is full" in words) == ("unavailable", True)
    assert rig.reply(turn)["outcome"] == "interrupted"
    await rig.runtime.thread.send(Review())
    assert rig.thread["turn"] is None
    assert await rig.send() == rig.thread["turn"]


async def test_a_huge_reply_is_saved_less_often_and_the_next_as_usual(autojump_clock, rig):
    def saved():
        return messages.latest(rig.store, 1)[0].text

    await rig.send()
    await rig.say("ab " * 200_000)
    await trio.sleep(0.3)
    assert saved() == ""
    await rig.end()
    assert len(saved()) == 600_000

    await rig.send()
    await rig.say("Hi there. ")
    await trio.sleep(0.26)
    assert saved().startswith("Hi")
