import json
import signal

import pytest

from tests.support.agent import records, script

REMEMBER = script(["call", "memory_add", {"text": "Tea at five"}], ["say", "Settled."])


def test_the_answer_streams_and_the_sources_follow(spawn, tmp_path):
    go = tmp_path / "go"
    search = ["call", "docs_search", {"query": "change the persona"}]
    steps = search, ["say", "**One**\x1b\nand "], ["wait_for", str(go)], ["say", "two."]
    ask = spawn("ask", script(*steps))
    assert ask.stdout.readline() == "**One**<U+001B>\n"

    go.touch()
    assert ask.stdout.read().startswith("and two.\n\nSource: cognix/")
    assert "docs_search" in ask.stderr.read()
    assert ask.wait() == 0


def test_json_is_the_reply_and_the_question_may_come_from_stdin(shell, service):
    status, out, _ = shell("ask", "--json", "-", stdin="olá\r\nthere".encode("utf-16"))

    question, reply = service.thread()["messages"]
    assert (status, json.loads(out), question["text"]) == (0, reply, "olá\nthere")


def test_an_answer_that_needs_no_model_ends_too(shell):
    status, out, _ = shell("ask", "open", "settings")

    assert status == 0
    assert "Show me Settings: cognix settings" in out


def test_a_failed_turn_exits_non_zero_and_says_why(shell):
    status, out, err = shell("ask", script(["say", "Half"], ["error", "It broke"]))

    assert (status, out) == (1, "Half\n")
    assert "It broke" in err


@pytest.mark.parametrize(
    ("stdin", "why"), [(b" \n", "empty"), (b"x " * 150_000, "256 KiB")], ids=len
)
def test_a_bad_question_is_refused_plainly(shell, stdin, why):
    status, out, err = shell("ask", "-", stdin=stdin)

    assert (status != 0, out) == (True, "")
    assert why in err
    assert "Traceback" not in err


def test_it_queues_behind_a_busy_thread_and_prints_only_its_own_answer(spawn, service, tmp_path):
    service.send(script(["wait_for", str(tmp_path / "go")], ["say", "Another's."]))
    ask = spawn("ask", "mine")
    assert "queued" in ask.stderr.readline()

    (tmp_path / "go").touch()
    assert (ask.stdout.read(), ask.wait()) == ("OK\n", 0)


def test_ctrl_c_stops_its_own_turn(spawn, service):
    ask = spawn("ask", "--json", script(["wait"]))
    service.until(lambda: records(service.home, "prompt"))
    ask.send_signal(signal.SIGINT)

    assert (json.loads(ask.stdout.read())["outcome"], ask.wait()) == ("interrupted", 130)
    assert service.thread()["state"] == "idle"


def test_ctrl_c_in_the_queue_leaves_the_running_turn_alone(spawn, service):
    turn = service.send(script(["wait"]))
    ask = spawn("ask", "mine")
    ask.stderr.readline()
    ask.send_signal(signal.SIGINT)

    assert ask.wait() == 130
    assert (service.thread()["turn"], service.thread()["queue"]) == (turn, [])


def test_a_script_is_told_how_to_decide_a_card_and_waits(spawn, shell, service):
    ask = spawn("ask", REMEMBER)
    card = service.card()["id"]
    assert any(f"cognix confirm {card}" in line for line in ask.stderr)
    assert shell("confirm")[0] == 1
    assert service.card()["id"] == card

    assert shell("confirm", card)[0] == 0
    assert (ask.stdout.read(), ask.wait()) == ("Settled.\n", 0)


@pytest.mark.parametrize(("answer", "state"), [("y", "applied"), ("", "denied")])
def test_a_terminal_is_asked_and_keys_typed_ahead_do_not_count(terminal, service, answer, state):
    ask = terminal("ask", REMEMBER)
    ask.enter("n" if answer else "y")
    ask.sees("┃ +Tea at five", "[y/N]")
    ask.enter(answer)

    assert ask.exit_status() == 0
    assert service.call("GET", "/actions")["actions"][0]["state"] == state


def test_a_card_decided_elsewhere_closes_the_question(terminal, service):
    ask = terminal("ask", REMEMBER)
    ask.sees("[y/N]")
    service.call("POST", f"/actions/{service.card()['id']}/confirm")

    assert ask.exit_status() == 0
    assert "Settled." in ask.text


@pytest.mark.parametrize("service", [["--logged-out"]], indirect=True)
def test_a_script_does_not_wait_for_a_sign_in(shell, service):
    status, _, err = shell("ask", "hello")

    assert (status, service.thread()["state"]) == (1, "idle")
    assert "is not signed in" in err


def test_it_reports_the_end_of_a_turn_that_a_crash_cut_short(spawn, service):
    ask = spawn("ask", script(["say", "So far\nand "], ["wait"]))
    ask.stdout.readline()
    service.stop(signal.SIGKILL)
    service.start()

    assert ask.wait() == 1
    assert "Cognix stopped" in ask.stderr.read()


def test_a_doubtful_value_is_hidden_unless_it_is_sent_as_typed(shell, service):
    text = "My test login has password=q8Xv2Lm9Tn4Rb7"

    assert "cognix ask --as-typed --edit m_" in shell("ask", text)[2]
    assert shell("ask", "--as-typed", text)[::2] == (0, "")

    sent = [it["text"] for it in service.thread()["messages"] if it["role"] == "owner"]
    assert [it == text for it in sent] == [False, True]
