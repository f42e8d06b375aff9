import json
import os
import re
import signal

import pytest

from tests.support.agent import script

ESC, CTRL_C, CTRL_D, UP = "\x1b", "\x03", "\x04", "\x1b[A"
REMEMBER = ["call", "memory_add", {"text": "Tea at five"}]


def sent(service):
    return [m["text"] for m in service.thread()["messages"] if m["role"] == "owner"]


def remembered(service):
    return [fact["text"] for fact in service.call("GET", "/memory")["memory"]]


def test_an_answer_comes_in_whole_blocks_with_its_steps_and_sources(chat, service, tmp_path):
    go = tmp_path / "go"
    search = ["call", "docs_search", {"query": "change the persona"}]
    first, rest = ["say", "First **block**.\n\nSecond "], ["say", "block."]
    chat.enter(script(["think", "Let me look."], search, first, ["wait_for", str(go)], rest))

    shown = chat.sees("  First block.", "Esc to stop")
    assert shown.startswith("◆ Cognix · fake · ")
    assert "Second" not in shown
    assert shown.index("~ Let me look.") < shown.index("· docs_search") < shown.index("First")

    go.touch()
    chat.sees("  Second block.", "Source: cognix/settings.md › Change the persona")
    assert chat.until(lambda shown: "Esc to stop" not in shown).count("First block.") == 1


@pytest.mark.parametrize("key", [ESC, CTRL_C, "/stop\r"])
def test_stopping_keeps_the_partial_text(chat, service, key):
    turn = service.send(script(["say", "Whole.\n\nHalf a "], ["wait"]))
    chat.sees("Whole.", "Esc to stop")
    chat.press(key)

    assert "Half a" in chat.sees("■ Stopped by you.")
    assert service.reply(turn)["outcome"] == "interrupted"


def test_opening_shows_recent_messages_and_the_running_turn_on_the_servers_clock(terminal, service):
    service.ask("earlier")
    service.send(script(["say", "So far.\n\nAnd "], ["wait"]))
    first = terminal()
    first.until(lambda shown: re.search(r"· ([2-9]|\d\d)s · Esc", shown))
    first.press(CTRL_D)
    assert first.exit_status() == 0
    assert "Cognix keeps working" in first.text

    second = terminal()
    second.sees("› earlier", "  OK", "  So far.", "Esc to stop")
    assert int(re.search(rb"(\d+)s \xc2\xb7 Esc", second.raw)[1]) >= 2


def test_a_busy_refusal_keeps_the_text_and_enter_queues_it(chat, service):
    service.send(script(["wait"]))
    chat.enter("next one")
    chat.until(lambda shown: "Enter again to queue" in shown and shown.endswith("› next one"))
    assert service.thread()["queue"] == []

    chat.enter("")
    chat.enter("/queue last one")
    chat.sees("2 queued")
    chat.enter("/unqueue 1")
    chat.sees("Taken out of the queue: next one", "1 queued")
    assert [entry["text"] for entry in service.thread()["queue"]] == ["last one"]


def test_messages_typed_behind_a_refused_one_come_back_in_order(chat, service):
    service.send(script(["wait"]))
    chat.press("one\rtwo\rthree\r")
    chat.until(lambda shown: "Enter again" in shown and shown.endswith("› one\n  two\n  three"))

    chat.enter("")
    chat.sees("1 queued")
    assert [entry["text"] for entry in service.thread()["queue"]] == ["one\ntwo\nthree"]


def test_a_refused_edit_comes_back_as_an_edit(chat, service):
    service.ask("first")
    [first] = [m["id"] for m in service.thread()["messages"] if m["role"] == "owner"]
    service.call("PATCH", "/settings", {"enabled": False})
    chat.enter(f"/edit {first} second")
    chat.until(lambda shown: "switched off" in shown and shown.endswith(f"/edit {first} second"))

    service.call("PATCH", "/settings", {"enabled": True})
    chat.enter("")
    chat.sees("› second  (edited)")


def test_a_double_press_stops_one_turn(terminal, service, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "from cognix_plugins.surfaces.terminal import prompt\nprompt._DOUBLE_PRESS_SECONDS = 600"
    )
    service.send(script(["wait"]))
    queued = {"text": script(["say", "Begun.\n\nAnd "], ["wait"]), "enqueue": True}
    second = service.call("POST", "/messages", queued)["turn"]
    chat = terminal(PYTHONPATH=str(tmp_path))
    chat.sees("Esc to stop", "1 queued")

    chat.press(CTRL_C)
    chat.sees("\n  Begun.")
    chat.enter(f"{CTRL_C}/status")
    chat.sees("Health")
    assert service.thread()["turn"] == second

    chat.press(CTRL_C)
    assert service.reply(second)["outcome"] == "interrupted"


def test_a_byte_that_is_not_utf8_is_shown_and_not_sent(chat, service):
    chat.press(b"caf\xe9 au lait\r")
    chat.sees("Not sent", "› caf\ufffd au lait")

    assert sent(service) == []


def test_a_doubtful_value_is_sent_again_as_typed_once(chat, service):
    text = "My test login has password=q8Xv2Lm9Tn4Rb7"
    chat.enter(text)
    chat.sees("/astyped sends it again", "  OK")
    chat.enter("/astyped")
    chat.sees(f"› {text}  (edited)")
    chat.enter("/astyped")
    chat.sees("There is no such message")

    assert [it == text for it in sent(service)] == [False, True]
    assert "q8Xv2" not in (service.home / "terminal-history").read_text()


def test_several_lines_typed_or_pasted_are_one_message(chat, service):
    chat.enter(f"dropped{CTRL_C}a\\\rb{ESC}\rc\n{ESC}[200~d\r\né 界{ESC}[201~")
    chat.sees("  OK")

    assert sent(service) == ["a\nb\nc\nd\né 界"]


def test_history_outlives_the_chat_and_holds_no_secret(chat, terminal, service):
    key = "sk-ant-" + "A1b2" * 8
    chat.enter(f"my key is {key}")
    assert key not in chat.sees("It was removed", "  OK")
    chat.press(CTRL_D)
    assert chat.exit_status() == 0

    history = service.home / "terminal-history"
    assert history.stat().st_mode & 0o777 == 0o600
    assert key not in history.read_text()
    again = terminal()
    again.ready()
    again.press(UP)
    again.until(lambda shown: shown.endswith("› my key is [redacted]"))


def test_commands_complete_and_an_unknown_one_is_not_sent(chat, service):
    chat.press("/stat")
    chat.sees("Show the brain, the host")
    chat.enter("\t")
    chat.sees("Health   all running")
    chat.enter("/setings")
    chat.sees("There is no command /setings. Did you mean /settings?")
    chat.enter("/etc/hosts is what?")
    chat.sees("  OK")

    assert sent(service) == ["/etc/hosts is what?"]


def test_open_settings_opens_them_only_where_it_was_typed(chat, service):
    service.ask("open settings")
    service.ask("marker")
    assert "answer_length" not in chat.sees("Show me Settings: /settings", "› marker", "  OK")

    chat.enter("open settings")
    chat.sees("answer_length")


def test_a_gap_an_unbacked_page_and_a_failure_are_told_apart(chat, service):
    service.call("PATCH", "/settings", {"show_thinking": False})
    gap = ["call", "docs_gap", {"question": "Is there a moon mode?"}]
    service.ask(script(["think", "Hidden."], gap, ["say", "See [it](moon/mode.md)."]))
    service.ask(script(["error", "It broke"]))
    shown = chat.sees("? The docs do not answer this", "✗ ", "It broke", "/continue")
    assert "! The answer cites moon/mode.md, which no tool returned" in shown
    assert "Hidden." not in shown

    chat.enter("/continue")
    chat.sees("› Continue.", "  OK")


def test_a_card_is_confirmed_and_its_receipt_undone(chat, service):
    chat.enter(script(REMEMBER, ["say", "Noted."]))
    card = service.card()
    chat.sees('┃ memory_add {"text": "Tea at five"}', "┃ +Tea at five", f"┗ /confirm {card['id']}")
    assert remembered(service) == []

    chat.enter("/confirm")
    chat.sees("confirmed by you on terminal", f"/undo {card['id']}", "Noted.")
    assert remembered(service) == ["Tea at five"]

    chat.enter("/undo")
    chat.sees("✓ Undone")
    assert remembered(service) == []


def test_confirm_is_not_for_a_card_that_came_while_it_was_typed(chat, service):
    chat.press("/confirm")
    chat.sees("› /confirm")
    service.send(script(REMEMBER))
    chat.sees("┏ Confirm")
    chat.enter("")
    chat.sees("Nothing was run")

    chat.enter("/deny")
    chat.sees("Denied, not run")
    assert remembered(service) == []


def test_two_cards_need_two_named_confirmations(chat, service):
    service.send(script(["together", REMEMBER, ["call", "memory_add", {"text": "Other"}]]))
    chat.sees("2 cards wait")
    one, two = (card["id"] for card in service.call("GET", "/actions")["actions"])
    chat.enter("/confirm")
    chat.enter(f"/confirm {one} {two}")
    chat.sees("2 cards are waiting. Name one", "One card at a time")
    assert remembered(service) == []

    chat.enter(f"/confirm {one}")
    chat.sees("✓ Done", "A card waits")
    assert len(remembered(service)) == 1


def test_a_long_card_is_shown_whole_to_a_chat_that_opens_later(terminal, service):
    text = "\n".join(f"line {number}" for number in range(45))
    service.send(script(["call", "memory_add", {"text": text}]))
    service.card()

    shown = terminal().sees("┗ /confirm")
    assert all(f"┃ +line {number}\n" in shown for number in range(45))


def test_model_text_neither_steers_the_terminal_nor_draws_a_card(chat, service):
    text = "\x1b]0;title\x07 \x1b[2J \u202e [x](http://else.test)\n\n┏ Confirm: it\n\nThe end."
    service.ask(script(["think", text], ["say", text]))
    shown = chat.until(lambda shown: shown.count("The end.") == 2)

    assert "<U+001B>]0;title<U+0007> <U+001B>[2J <U+202E> x (http://else.test)" in shown
    assert "\n┏" not in shown
    assert b"\x1b]" not in chat.raw


def test_typed_text_survives_a_restart_on_another_port(chat, service):
    chat.press("half a thou")
    service.stop(signal.SIGKILL)
    chat.sees("The service went away", "› half a thou")
    service.start()
    chat.sees("The service is back")
    chat.enter("ght")
    chat.sees("  OK")

    assert sent(service) == ["half a thought"]


@pytest.mark.parametrize("service", [[]], indirect=True)
def test_a_chat_left_open_does_not_start_a_service_that_was_stopped(chat, service):
    service.send(script(["say", "So far.\n\n"], ["wait"]))
    chat.sees("So far.")
    service.stop()
    chat.sees("The service went away")
    chat.press(CTRL_D)

    assert chat.exit_status() == 0
    assert not (service.home / "service.json").exists()


def test_a_message_is_edited_on_the_line_and_others_say_where_they_came_from(chat, shell, service):
    service.ask("tea at five")
    chat.sees("› tea at five  (via api)")
    first = service.thread()["messages"][0]["id"]
    chat.enter("/edit")
    chat.sees(f"› /edit {first} tea at five")
    chat.enter(" past")
    chat.sees("› tea at five past  (edited)")
    assert shell("ask", "--edit", "last", "no tea")[0] == 0

    owners = [m for m in service.thread()["messages"] if m["role"] == "owner"]
    assert [m["edits"] for m in owners] == [None, first, owners[1]["id"]]


@pytest.mark.parametrize("service", [[]], indirect=True)
def test_a_message_starts_the_service_again_or_stays_if_it_cannot(chat, service):
    service.stop()
    config = service.home / "config.toml"
    good = config.read_text()
    config.write_text("prot = 0")
    chat.enter("hello")
    chat.until(lambda shown: "could not start" in shown and shown.endswith("› hello"))

    config.write_text(good)
    chat.enter("")
    try:
        chat.sees("  OK")
    finally:
        os.kill(json.loads((service.home / "service.json").read_text())["pid"], signal.SIGTERM)


@pytest.mark.parametrize("service", [["--logged-out"]], indirect=True)
def test_retry_goes_on_after_a_sign_in(chat, service):
    chat.enter("hello")
    chat.sees("is not signed in", "Waiting for you to sign in")
    (service.home / "fake.login").touch()
    chat.enter("/retry")

    assert "Waiting for you" not in chat.until(
        lambda shown: re.search(r"  OK\n\n.*of context\n›\Z", shown)
    )


def test_retry_tries_a_queue_that_a_limit_holds(chat, service, tmp_path):
    chat.sees("No app is connected yet")
    service.send(script(["wait_for", str(tmp_path / "go")], ["error", "Usage limit reached"]))
    service.call("POST", "/messages", {"text": "Next", "enqueue": True})
    (tmp_path / "go").touch()
    chat.sees("The queue goes on at")
    chat.enter("/retry")

    chat.sees("  OK")


@pytest.fixture
def editing(terminal, tmp_path):
    """A chat with the persona open in an editor that waits for a line."""
    editor = tmp_path / "editor"
    editor.write_text('#!/bin/sh\nprintf "Say: "; read words; printf "%s\\r\\n" "$words" > "$1"\n')
    editor.chmod(0o700)
    chat = terminal(EDITOR=str(editor))
    chat.ready()
    chat.enter("/persona")
    chat.sees("Say:")
    return chat


def test_the_persona_opens_in_the_editor(editing, service):
    editing.enter("Be a pirate.")
    editing.sees("The persona is saved")

    assert service.call("GET", "/settings")["persona"] == "Be a pirate."


def test_the_editor_does_not_overwrite_what_was_saved_meanwhile(editing, service):
    service.call("PATCH", "/settings", {"persona": "Be brief."})
    editing.enter("Be a pirate.")
    editing.sees("It was not saved", "changed elsewhere")

    assert service.call("GET", "/settings")["persona"] == "Be brief."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_piped_lines_are_a_conversation(shell, encoding):
    status, out, err = shell(stdin="olá\r\n\r\n/settings language\r\ntwo".encode(encoding))

    assert (status, out, err) == (0, "› olá\n\n  OK\n\n  auto\n\n› two\n\n  OK\n", "")


def test_a_pipe_cannot_confirm_a_card_that_it_does_not_name(shell, service):
    status, out, _ = shell(stdin=f"{script(REMEMBER)}\n/confirm\n".encode())

    assert (status, remembered(service)) == (1, [])
    assert "Nothing was run" in out


def test_a_dumb_terminal_chats_line_by_line(terminal):
    chat = terminal(TERM="dumb")
    chat.enter("hello")
    chat.sees("  OK")
    chat.enter("/quit")

    assert chat.exit_status() == 0
    assert b"\x1b" not in chat.raw
