import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from cognix_plugins.surfaces.terminal.shell import COMMANDS
from cognix_plugins.surfaces.terminal.usage import USAGE
from tests.support.agent import script


def test_the_entry_module_imports_nothing_heavy():
    code = "import sys, cognix_plugins.surfaces.terminal; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert "click" in modules
    assert not {"asyncio", "httpx2", "markdown_it", "prompt_toolkit", "rich"} & set(modules)


def test_the_manual_lists_every_command():
    manual = (Path(__file__).parents[3] / "docs/terminal.md").read_text().replace("\\|", "|")
    in_shell = {command.name for command in COMMANDS}

    for name, (arguments, summary) in USAGE.items():
        usage = f"/{name} {arguments}".strip()
        assert f"| `{usage}` | {summary[:-1]} |{' shell' * (name in in_shell)} |" in manual


def test_every_command_answers_in_an_empty_home(shell):
    status, out, err = shell(stdin="".join(f"/{name}\n" for name in USAGE).encode())

    assert (status, err) == (1, "")  # there is nothing to stop, confirm or undo
    assert "There is no command" not in out
    assert "Ctrl-D leaves" in out


def test_settings_take_values_as_people_type_them(shell, service):
    lines = "show_thinking off", "families.memory false", "spend_cap_usd 2.5", "model 4"
    assert shell(stdin="".join(f"/settings {line}\n" for line in lines).encode())[0] == 0
    assert shell("settings", "turn_cap", "null") == (0, "turn_cap is now null\n", "")
    assert shell("settings", "quiet_hours", "off") == (0, "quiet_hours is now null\n", "")

    settings = service.call("GET", "/settings")
    assert (settings["show_thinking"], settings["families"]["memory"]) == (False, False)
    assert (settings["spend_cap_usd"], settings["model"], settings["turn_cap"]) == (2.5, "4", None)
    status, _, err = shell("settings", "langage", "pt")
    assert status == 1
    assert "Did you mean `language`?" in err


def test_the_persona_is_set_shown_and_reset(shell):
    default = shell("persona")[1]
    shell("persona", "Be brief.\nBe kind.")
    assert shell("persona", "show")[1] == "Be brief.\nBe kind.\n"

    shell("persona", "reset")
    assert shell("persona")[1] == default


def test_a_fact_is_added_edited_and_deleted(shell, service):
    shell("memory", "add", "use", "-v")
    fact, text = shell("memory")[1].split(maxsplit=1)
    assert text == "use -v\n"

    shell("memory", "edit", fact, "use -q")
    assert service.call("GET", "/memory")["memory"][0]["text"] == "use -q"
    assert shell("memory", "delete", f"../memory/{fact}")[0] == 1
    assert shell("memory", "delete", fact)[0] == 0
    assert service.call("GET", "/memory")["memory"] == []


def test_a_file_is_published_however_it_was_saved(shell, service, tmp_path):
    (tmp_path / "my notes.md").write_bytes("Olá\r\n".encode("utf-16"))
    (tmp_path / "picture").write_bytes(b"\x89PNG\0\0")
    status, url, _ = shell("artifacts", "publish", "my notes.md")
    assert status == 0
    assert "Olá" in service.http.get(url.strip()).text

    assert "picture is binary" in shell("artifacts", "publish", "picture")[2]
    assert "No such file" in shell("artifacts", "publish", "missing")[2]
    [artifact] = service.call("GET", "/artifacts")["artifacts"]
    assert artifact["name"] == "my notes.md"
    shell("artifacts", "delete", artifact["id"])
    assert service.call("GET", "/artifacts")["artifacts"] == []


@pytest.mark.parametrize(
    ("words", "stdin", "cause"),
    [
        (["ask", "-"], b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "Standard input is binary"),
        (["ask", "-"], "ação\ncafé".encode() + b"\xff", "line 2 has the byte 0xFF"),
        (["chat"], b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n", "line 2 has the byte 0xE2"),
        (["ask", "caf\udce9"], b"", "An argument is not UTF-8"),
        (["docs", "caf\udce9"], b"", "The query is not UTF-8"),
        (["memory", "add", "caf\udce9"], b"", "An argument is not UTF-8"),
    ],
)
def test_what_is_not_text_is_refused_and_none_of_it_is_sent(shell, service, words, stdin, cause):
    status, _, err = shell(*words, stdin=stdin)

    assert (status, service.thread()["messages"]) == (1, [])
    assert cause in err
    assert "Traceback" not in err


def test_the_thread_is_searched_and_exported_without_overwriting(shell, service, tmp_path):
    service.ask("where are the llamas?")
    assert "you  where are the llamas?" in shell("search", "llamas")[1]
    assert "where are the llamas?" in shell("export")[1]

    assert shell("export", "thread.json")[0] == 0
    saved = (tmp_path / "thread.json").read_text()
    assert json.loads(saved) == service.call("GET", "/export", format="json")
    assert "File exists" in shell("export", "markdown", "thread.json")[2]
    assert (tmp_path / "thread.json").read_text() == saved


def test_gaps_spend_activity_and_tokens_show_a_turns_traces(shell, service):
    gap = ["call", "docs_gap", {"question": "Moon mode?"}]
    change = ["call", "settings_set", {"changes": {"language": "pt"}}]
    service.ask(script(gap, change, ["cost", 0.25]))

    assert "1×  Moon mode?" in shell("gaps")[1]
    assert "fake  $0.25  1 turn" in shell("spend")[1]
    action = shell("activity")[1].split()[0]
    assert f"cognix undo {action}" in shell("activity", action)[1]
    assert "Undone" in shell("undo")[1]
    assert service.call("GET", "/settings")["language"] == "auto"
    service.ask("A warm brain holds a token")
    assert shell("tokens", "revoke", shell("tokens")[1].split()[0])[0] == 0
    assert service.call("GET", "/tokens")["tokens"] == []


def test_a_link_is_shared_listed_and_revoked(shell, service):
    service.ask("where are the llamas?")
    status, url, advice = shell("share", "for", "Ana")
    assert status == 0
    assert "llamas" in service.http.get(url.strip(), headers={"Authorization": ""}).text

    [link] = [
        token for token in service.call("GET", "/tokens")["tokens"] if token["scope"] == "read"
    ]
    assert f"cognix tokens revoke {link['id']}" in advice
    out = shell(stdin=f"/tokens add notify hook\n/tokens\n/tokens revoke {link['id']}".encode())[1]
    assert re.search(r"read .* for Ana\n.* notify .* hook\n", out)
    assert service.http.get(url.strip()).is_client_error


def test_confirm_draws_the_card_and_asks(terminal, shell, service):
    service.send(script(["call", "memory_add", {"text": "Tea at five"}]))
    card = service.card()["id"]
    confirm = terminal("confirm", card)
    confirm.sees("┃ +Tea at five", "Run it? [y/N]")
    confirm.enter("")
    assert confirm.exit_status() == 1

    assert "Denied" in shell("deny", card)[1]
    assert shell("confirm", card)[0] == 1
    assert service.call("GET", "/memory")["memory"] == []


def test_a_locale_without_our_marks_still_works(shell, service):
    status, out, _ = shell(stdin=b"hello\n", PYTHONIOENCODING="ascii")

    assert (status, out) == (0, "? hello\n\n  OK\n")
