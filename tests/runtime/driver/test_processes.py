"""A real service and a real child process, which misbehaves in every way that CLIs do."""

import json
import os
import signal
from pathlib import Path

import httpx2
import psutil
import pytest

from cognix._process import Lines
from cognix.plugin import BrainError
from cognix.testing import Service
from tests.support import agent
from tests.support.agent import script

MIB = 2**20


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    config = agent.config(home, "--stubborn", env={"MINE": "kept"})
    env = {"PICODE_EXT_TOKEN": "daemon", "COGNIX_SOMETHING": "ours", "PROVIDER_URL": "theirs"}
    with Service(home, config, env=env) as service:
        yield service


@pytest.fixture
def service(shared):
    """Whatever a test did to it, the next message must work."""
    yield shared
    assert shared.ask("Still there?")["text"] == "OK"


def last(service, kind):
    return agent.records(service.home, kind)[-1]


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_for_text(service, text):
    service.until(lambda: text in service.thread()["messages"][-1]["text"])


def test_one_warm_process_serves_many_turns_and_hears_each_message_once(service):
    service.ask("The word is quince")
    starts = len(agent.records(service.home, "start"))

    service.ask("Second")

    assert len(agent.records(service.home, "start")) == starts
    assert last(service, "prompt") == "The owner writes:\nSecond"


def test_the_cli_has_an_empty_folder_a_group_of_its_own_and_none_of_our_secrets(service):
    service.ask("Hello")
    start = last(service, "start")

    assert list(Path(start["cwd"]).iterdir()) == []
    assert os.getpgid(start["pid"]) != os.getpgid(service.pid)
    assert (start["env"]["MINE"], start["env"]["PROVIDER_URL"]) == ("kept", "theirs")
    assert not [name for name in start["env"] if name.startswith(("COGNIX_", "PICODE_"))]
    assert service.token not in json.dumps([start, last(service, "session")])


def test_a_stray_line_is_logged_and_skipped(service):
    reply = service.ask(script(["raw", "Update available!"], ["raw", "[1]"], ["say", "Fine"]))

    assert (reply["outcome"], reply["text"]) == ("completed", "Fine")
    assert "Update available!" in service.log


def test_a_frame_of_5_mib_works(tmp_path):
    with Service(tmp_path, agent.config(tmp_path)) as service:
        reply = service.ask(script(["say_much", 5 * MIB]))

    assert (reply["outcome"], len(reply["text"])) == ("completed", 5 * MIB // 12 * 12)


def test_a_frame_over_32_mib_fails_only_its_turn(service):
    reply = service.ask(script(["say", "Before"], ["say_much", 33 * MIB]))

    assert (reply["outcome"], reply["text"]) == ("failed", "Before")
    assert "32 MiB" in reply["reason"]


def test_broken_characters_do_not_break_the_reply(service):
    assert service.ask(script(["say", "a\ud83db\0c\u2028d"]))["text"] == "a\ufffdbc\u2028d"


@pytest.mark.invariant(8)
def test_a_cli_that_dies_closes_the_turn_with_its_last_words_and_leaves_no_child(service):
    reply = service.ask(script(["child"], ["say", "Half"], ["exit", 3, "out of memory"]))

    assert (reply["outcome"], reply["text"], reply["can_continue"]) == ("failed", "Half", True)
    assert "exited with status 3" in reply["reason"]
    assert "out of memory" in reply["reason"]
    service.until(lambda: is_gone(last(service, "child")))


def test_a_cli_that_died_while_idle_costs_no_turn(service):
    service.ask("Hello")
    pid = last(service, "start")["pid"]

    os.kill(pid, signal.SIGKILL)
    service.until(lambda: not psutil.pid_exists(pid))

    assert service.ask("Again")["outcome"] == "completed"


def test_a_cli_that_stops_when_asked_stays_warm(service):
    turn = service.send(script(["say", "Once"], ["wait"], ["say", " upon"]))
    wait_for_text(service, "Once")

    assert service.call("POST", "/stop", {"turn": turn}) == {"stopped": True}

    assert (service.reply(turn)["outcome"], service.reply(turn)["text"]) == ("interrupted", "Once")
    assert not is_gone(last(service, "start")["pid"])


@pytest.mark.invariant(8, 11)
def test_a_cli_that_ignores_stop_is_refused_its_tools_and_then_ended(service):
    write = ["call", "settings_set", {"changes": {"language": "fr"}}]
    turn = service.send(script(["child"], ["say", "Once"], ["wait"], write, ["hang"]))
    wait_for_text(service, "Once")
    pids = last(service, "start")["pid"], last(service, "child")

    service.call("POST", "/stop", {"turn": turn})

    assert service.reply(turn)["outcome"] == "interrupted"
    assert service.call("GET", "/settings")["language"] == "auto"
    service.until(lambda: all(map(is_gone, pids)))


@pytest.mark.invariant(11)
def test_a_brains_token_opens_mcp_only_and_can_be_revoked(service):
    service.ask("Hello")
    [server] = last(service, "session")["mcpServers"]
    as_brain = {header["name"]: header["value"] for header in server["headers"]}
    [listed] = service.call("GET", "/tokens")["tokens"]

    def ping(headers):
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        headers = {**headers, "Accept": "application/json, text/event-stream"}
        return httpx2.post(server["url"], json=body, headers=headers, trust_env=False)

    assert 0 < len(ping(as_brain).json()["result"]["tools"]) < 20
    assert listed["principal"].startswith("copilot:")
    assert service.http.get("/thread", headers=as_brain).status_code == 401
    assert service.http.post("/actions/any/confirm", headers=as_brain).status_code == 401
    assert ping({"Authorization": f"Bearer {service.token}"}).status_code == 401

    service.call("DELETE", f"/tokens/{listed['id']}")
    assert ping(as_brain).status_code == 401
    service.until(lambda: is_gone(last(service, "start")["pid"]))


def test_deleting_a_fact_retires_the_session_that_knew_it(service):
    fact = service.call("POST", "/memory", {"text": "Likes oolong"})
    service.ask("Hello")
    assert "Likes oolong" in last(service, "prompt")

    service.call("DELETE", f"/memory/{fact['id']}")

    service.until(lambda: is_gone(last(service, "start")["pid"]))
    service.ask("Hello")
    assert "oolong" not in last(service, "prompt")


def test_a_new_cli_starts_only_when_the_last_is_gone(service):
    service.ask("Hello")
    old = last(service, "start")["pid"]
    service.call("PATCH", "/settings", {"answer_length": "short"})
    service.call("POST", "/stop", {"turn": service.send("Hello")})

    service.ask("Hello")

    assert is_gone(old)
    assert (service.home / "brains/fake/scratch").is_dir()


def test_a_new_persona_reaches_the_next_turn(service):
    service.call("PATCH", "/settings", {"persona": "Speak like a pirate."})

    service.ask("Hello")

    assert "Speak like a pirate." in last(service, "prompt")


def test_a_client_that_hung_up_on_a_card_still_gets_the_result_in_another_run(service):
    turn = service.send(script(["call", "memory_add", {"text": "Has a cat"}, 2], ["say", "Asked."]))
    card = service.card()
    wait_for_text(service, "Asked.")

    service.call("POST", f"/actions/{card['id']}/confirm")

    assert service.reply(turn)["text"] == "Asked.\n\nOK"
    assert '"status":"applied"' in last(service, "prompt")


@pytest.mark.invariant(7, 8, 14)
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_service_that_ends_mid_turn_takes_the_cli_along_and_recovers(tmp_path, how):
    write = ["call", "artifact_publish", {"name": "a.txt", "text": "A"}]
    with Service(tmp_path, agent.config(tmp_path, "--stubborn")) as service:
        turn = service.send(script(["child"], ["say", "Half"], write, ["hang"]))
        queued = service.send("Next", enqueue=True)
        service.until(lambda: agent.records(tmp_path, "result"))
        pids = [child.pid for child in psutil.Process(service.pid).children(recursive=True)]

        status = service.stop(how)

        assert len(pids) == 3
        service.until(lambda: all(map(is_gone, pids)))
        if how == signal.SIGTERM:
            assert (status, (tmp_path / "service.json").exists()) == (0, False)
        service.start()
        assert (service.reply(turn)["outcome"], service.reply(turn)["text"]) == (
            "interrupted",
            "Half",
        )
        assert service.reply(queued)["text"] == "OK"
        assert len(service.call("GET", "/artifacts")["artifacts"]) == 1


@pytest.mark.slow
def test_silence_fails_the_turn_and_a_stalled_opening_names_its_step(tmp_path):
    quiet = agent.config(tmp_path, silence_seconds=3)
    stalled = agent.config(tmp_path, "--ignore=session/new", name="slow", silence_seconds=3)
    with Service(tmp_path, {**quiet, "brains": quiet["brains"] | stalled["brains"]}) as service:
        hung = service.ask(script(["say", "Half"], ["hang"]))
        assert (hung["outcome"], "said nothing for 3 s" in hung["reason"]) == ("failed", True)
        assert is_gone(last(service, "start")["pid"])
        assert service.ask("Hello")["text"] == "OK"

        turn = service.send(script(["call", "memory_add", {"text": "A"}], ["say", "Asked."]))
        wait_for_text(service, "Asked.")  # a held card is answered before silence could end it
        service.call("POST", "/stop", {"turn": turn})

        service.call("PATCH", "/settings", {"brain": "slow"})
        assert "session/new" in service.ask("Hello")["reason"]


def test_an_idle_cli_is_ended_and_a_lost_conversation_starts_anew_from_the_thread(tmp_path):
    config = {**agent.config(tmp_path, "--resume", "--forgetful"), "idle_seconds": 0.2}
    with Service(tmp_path, config) as service:
        service.ask("The word is quince")
        service.until(lambda: is_gone(last(service, "start")["pid"]))

        assert service.ask("Which word?")["outcome"] == "completed"

        assert len(agent.records(tmp_path, "resume")) == 1
        assert "quince" in last(service, "prompt")


def test_swapping_back_and_forth_tells_each_brain_only_what_it_missed(tmp_path):
    one, two = (agent.config(tmp_path, "--resume", name=name) for name in ("fake", "other"))
    with Service(tmp_path, {**one, "brains": one["brains"] | two["brains"]}) as service:
        service.ask("The word is quince")
        service.call("PATCH", "/settings", {"brain": "other"})
        assert (
            service.ask(script(["cost", 0.25], ["say", "The fruit is medlar"]))["brain"] == "other"
        )
        service.call("PATCH", "/settings", {"brain": "fake"})
        service.ask("And now?")

        assert "quince" in agent.records(tmp_path, "prompt", "other")[0]
        assert "medlar" in last(service, "prompt")
        assert "quince" not in last(service, "prompt")
        spend = [(d["brain"], d["usd"], d["turns"]) for d in service.call("GET", "/spend")["days"]]
        assert spend == [("fake", None, 2), ("other", 0.25, 1)]


@pytest.mark.invariant(20)
def test_a_brain_that_is_unproven_or_missing_is_not_started_and_the_fix_is_named(tmp_path):
    config = agent.config(tmp_path, allow_unproven=False)
    config["brains"]["gone"] = {"protocol": "acp", "command": ["no-such-cli"]}
    with Service(tmp_path, config) as service:
        assert "allow_unproven = true" in service.ask("Hello")["reason"]
        assert agent.records(tmp_path, "start") == []

        service.call("PATCH", "/settings", {"brain": "gone"})
        assert "`no-such-cli` was not found" in service.ask("Hello")["reason"]


@pytest.mark.parametrize("size", [1, 2, 7, 4096])
def test_lines_are_the_same_however_the_bytes_arrive(size):
    data, lines = '\ufeff{"a":"é\u2028"}\r\n\n{"b":1}\nunfinished'.encode(), Lines()

    found = [line for at in range(0, len(data), size) for line in lines.feed(data[at : at + size])]

    assert found == ['{"a":"é\u2028"}'.encode(), b'{"b":1}']


def test_an_endless_line_is_refused_as_soon_as_it_passes_the_limit():
    lines = Lines(limit=MIB)
    assert lines.feed(b"x" * MIB) == []

    with pytest.raises(BrainError, match="limit of 1 MiB"):
        lines.feed(b"x")
