"""The HTTP API and the main job, through a real service."""

import json
import socket
import stat
import subprocess
import sys

import httpx2
import psutil
import pytest

from cognix._thread.answering import _quote
from cognix.plugin import Passage
from cognix.testing import Service
from tests.support import agent
from tests.support.agent import script

THEME = {"path": "look.md", "heading": "Change the theme", "url": None}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / "manual").mkdir()
    (home / "manual/look.md").write_text("# Look\n\n## Change the theme\n\nPick a dark theme.\n")
    (home / "manual/pay.md").write_text("# Billing\n\nInvoices come monthly.\n")
    host = {"docs": ["manual"], "screens": {"billing": "https://app.example/#/billing"}}
    with Service(home, {**agent.config(home), "host": host}) as service:
        yield service


@pytest.fixture
def brainless(service):
    service.call("PATCH", "/settings", {"brain": "none"})
    yield service
    service.call("PATCH", "/settings", {"brain": None})


def result(service):
    return agent.records(service.home, "result")[-1]


def events(service, until, **how):
    """The stream's events as (id, name, data), up to the first of a name."""
    found, fields = [], {}
    with service.http.stream("GET", "/events", **how) as response:
        for line in response.iter_lines():
            name, _, value = line.partition(": ")
            fields[name] = value
            if name == "data":
                found.append((fields.pop("id", None), fields["event"], json.loads(value)))
                if fields["event"] == until:
                    return found
    raise AssertionError("the stream ended")


def cognix(service, *arguments):
    command = [sys.executable, "-m", "cognix", *arguments]
    return subprocess.run(command, env=service.env, capture_output=True, text=True, check=False)


@pytest.mark.invariant(9)
def test_sources_are_what_a_tool_returned_in_this_very_turn(service):
    search = ["call", "docs_search", {"query": "how do I change themes?"}]
    backed = service.ask(script(search, ["say", "Dark [look.md#Change the theme]."]))
    assert "Pick a dark theme." in result(service)["untrusted_data"][0]["text"]
    from_memory = service.ask(script(["say", "Dark [look.md]."]))

    assert (backed["sources"], backed["unbacked"], backed["unanswered"]) == ([THEME], [], False)
    assert (from_memory["sources"], from_memory["unbacked"]) == ([], ["look.md"])


def test_docs_search_takes_rewordings_and_gives_the_outline_when_weak(service):
    service.ask(script(["call", "docs_search", {"query": "zebra", "also": ["dark theme"]}]))
    assert "Pick a dark theme." in result(service)["untrusted_data"][0]["text"]

    service.ask(script(["call", "docs_search", {"query": "zebra"}]))
    assert "look.md pay.md" in result(service)["untrusted_data"][0]["weak_match"]


@pytest.mark.parametrize("path", ["../service.json", "/etc/passwd", "../manual/pay.md"])
def test_docs_read_gives_indexed_pages_only(service, path):
    reads = [["call", "docs_read", {"path": name}] for name in ("pay.md#Billing", path)]

    reply = service.ask(script(*reads))

    assert result(service)["status"] == "error"
    assert reply["sources"] == [{"path": "pay.md", "heading": "Billing", "url": None}]


def test_i_dont_know_is_recorded_and_the_same_question_counts_up(service):
    for question in ("Can it teleport?", "can it  teleport"):
        assert service.ask(script(["call", "docs_gap", {"question": question}]))["unanswered"]

    gap = service.call("GET", "/gaps")["gaps"][0]
    assert (gap["question"], gap["count"]) == ("Can it teleport?", 2)


def test_live_state_is_a_tool(service):
    service.ask(script(["call", "state_get", {}]))

    state = result(service)["untrusted_data"]
    assert (state["brain"]["name"], state["health"]["status"]) == ("fake", "ok")
    assert state["settings"] == service.call("GET", "/settings")


def test_show_me_leads_to_known_screens_only(service):
    tries = [["call", "ui_navigate", {"screen": s}] for s in ("billing", "https://evil.example")]

    reply = service.ask(script(*tries))

    assert [link["url"] for link in reply["links"]] == ["https://app.example/#/billing"]
    assert "'billing'" in result(service)["untrusted_reason"]


def test_obvious_commands_and_docs_search_never_reach_the_brain(service):
    prompts = agent.records(service.home, "prompt")

    assert service.ask("Open settings")["links"][0]["url"] == "cognix:settings"
    assert service.ask("search the docs for dark themes")["sources"][0] == THEME
    assert service.ask("stop")["text"] == "Nothing is running."
    assert agent.records(service.home, "prompt") == prompts


def test_with_no_brain_a_question_gets_passages_and_one_line_of_advice(brainless):
    found, lost = brainless.ask("How do I change the theme?"), brainless.ask("zzyzx qwfp")

    assert "> Pick a dark theme." in found["text"]
    assert "choose a brain" in found["text"].splitlines()[-1]
    assert (found["outcome"], found["sources"][0], found["brain"]) == ("completed", THEME, None)
    assert (lost["unanswered"], lost["sources"]) == (True, [])


def test_with_no_brain_one_word_in_common_is_no_answer(brainless):
    asked = brainless.ask("What is the theme of Hamlet?")
    searched = brainless.ask("docs: theme Hamlet")

    assert asked["text"].startswith("I don't know: the docs never mention “hamlet”.")
    assert "- Change the theme (look.md)" in asked["text"]
    assert (asked["unanswered"], asked["sources"]) == (True, [])
    assert searched["sources"][0] == THEME


@pytest.mark.parametrize("greeting", ["What can you do here?", "what is cognix?", "Olá!"])
def test_with_no_brain_a_greeting_is_told_what_still_works(brainless, greeting):
    reply = brainless.ask(greeting)

    assert "set a reminder" in reply["text"]
    assert not reply["unanswered"]


@pytest.mark.parametrize("starter", ["How do I set a reminder?", "What needs my confirmation?"])
def test_with_no_brain_the_pages_other_starters_are_answered_from_the_manual(brainless, starter):
    assert brainless.ask(starter)["sources"]


def test_a_long_passage_is_not_cut_inside_a_sentence():
    sentences = "A kettle boils water. " * 30

    quoted = _quote(
        [Passage("a.md", "Kettle", f"{sentences}See [what a kettle is {'for ' * 9}](b.md).")]
    )

    assert quoted.endswith("water.\n>\n> …")


def test_links_in_quoted_passages_are_not_taken_for_citations(brainless):
    reply = brainless.ask("Which CLI can be the brain?")

    assert ".md)" in reply["text"]
    assert reply["unbacked"] == []


def test_a_missing_docs_folder_and_an_edited_config_are_said_aloud(tmp_path):
    with Service(tmp_path, {"brain": "none", "host": {"docs": ["manaul"]}}) as service:
        config = tmp_path / "config.toml"
        config.write_text(f"idle_seconds = 5\n{config.read_text()}")

        warnings = cognix(service, "ask", "stop").stderr

    assert "manaul" in warnings
    assert "cognix service stop" in " ".join(warnings.split())


def test_the_docs_command_and_route_agree(service):
    printed = json.loads(cognix(service, "docs", "dark", "themes", "--json").stdout)

    assert printed == service.call("GET", "/docs", q="dark themes")
    assert printed["results"][0]["path"] == "look.md"


@pytest.mark.invariant(2)
def test_events_resume_with_no_gap_and_add_up_to_the_reply(service):
    cursor = service.thread()["cursor"]
    reply = service.ask(script(["say", "Héllo 😀", " wor\u2028ld"]))

    whole = events(service, "message.finished", params={"after": cursor})
    resumed = events(service, "message.finished", headers={"Last-Event-ID": whole[1][0]})

    assert [int(event[0]) for event in whole] == list(range(cursor + 1, cursor + len(whole) + 1))
    assert resumed == whole[2:]
    assert "".join(d["text"] for _, name, d in whole if name == "message.text") == reply["text"]
    assert whole[-1][2] == reply


@pytest.mark.parametrize("cursor", ["17", "nonsense", "9" * 30, "-4"])
def test_a_cursor_that_is_not_ours_gets_reset(service, cursor):
    assert len(events(service, "reset", params={"after": cursor})) == 1


def test_the_thread_pages_backwards(service):
    service.ask("stop")
    service.ask("stop")
    *_, a, b, c, _ = service.thread()["messages"]

    assert service.call("GET", "/thread", limit=2, before=c["id"])["messages"] == [a, b]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"{", 400, "not JSON"),
        (b"[]", 400, "JSON object"),
        (b"[" * 100_000, 400, "JSON object"),
        (b'{"text": "a", "context": NaN}', 400, "NaN"),
        (b'{"text": "a", "context": {"zoom": 1e999}}', 400, "finite"),
        (b"{}", 400, "`text` is missing"),
        (b'{"text": 5}', 400, "`text` must be text"),
        (b'{"text": "a", "enqeue": true}', 400, "Did you mean `enqueue`?"),
        (b'{"text": "%s"}' % (b"a" * (256 * 1024 + 1)), 413, "256 KiB"),
        (b'{"text": "%s"}' % (b"a" * 9 * 2**20), 413, "256 KiB"),
    ],
    ids=lambda value: f"{value[:12]}+{len(value)}" if isinstance(value, bytes) else None,
)
def test_a_bad_request_is_refused_with_its_cause(service, body, status, words):
    response = service.http.post("/messages", content=body)

    assert response.status_code == status
    assert words in response.json()["error"]["message"]
    assert service.http.get("/health").status_code == 200, "the connection was dropped"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Host": "rebound.example"}, 403),
        ({"Origin": "https://evil.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_a_stranger_or_a_web_page_gets_nothing(service, headers, status):
    assert service.http.get("/thread", headers=headers).status_code == status


def test_it_listens_on_loopback_and_its_files_are_private(service):
    sockets = psutil.Process(service.pid).net_connections()

    assert {c.laddr.ip for c in sockets if c.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    for name in ("service.json", "owner-token", "cognix.db"):
        assert stat.S_IMODE((service.home / name).stat().st_mode) == 0o600


def test_an_artifact_needs_only_its_link_and_can_run_and_load_nothing(service):
    text = "# Plan\n<script>x()</script> ![p](https://e.example/p.png) [a](javascript:x())"
    artifact = service.call("POST", "/artifacts", {"name": "<b>.md", "text": text})

    page = httpx2.get(artifact["url"], trust_env=False)

    assert "<h1>Plan</h1>" in page.text
    assert not any(tag in page.text for tag in ("<script", "<img", 'href="javascript', "<b>"))
    assert page.headers["content-security-policy"].startswith("sandbox; default-src 'none'")
    service.call("DELETE", f"/artifacts/{artifact['id']}")
    assert httpx2.get(artifact["url"], trust_env=False).status_code == 404


def test_the_export_has_the_whole_thread(service):
    service.ask("docs: dark theme")

    assert service.call("GET", "/export", format="json")["messages"] == service.thread()["messages"]
    assert "- Source: look.md, Change the theme" in service.http.get("/export").text


def test_a_second_service_on_one_home_says_who_holds_it(service):
    second = cognix(service, "serve")

    assert second.returncode == 1
    assert f"(pid {service.pid}, {service.url})" in second.stderr
    assert json.loads((service.home / "service.json").read_text())["pid"] == service.pid


def test_a_port_that_is_taken_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]

        done = cognix(Service(tmp_path, {"port": port}), "serve")

    assert f"Port {port} cannot be used" in done.stderr


def test_a_wrong_method_is_told_all_that_the_path_takes(tmp_path):
    with Service(tmp_path, {"brain": "none"}) as service:
        sent = service.http.put("/watches/w1")

    assert (sent.status_code, sent.headers["allow"]) == (405, "DELETE, PATCH")
