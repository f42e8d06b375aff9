"""The reference servers, connected by the real command, in the real service and sandbox."""

import json
import re
import signal
import subprocess
import sys

import psutil
import pytest

from cognix.testing import Service
from tests.plugins.mcp.harness import arguments, classes_file
from tests.plugins.watches.sources import add, check
from tests.support import agent, tools
from tests.support.mcp_server import Notes, tool

pytestmark = pytest.mark.real


@pytest.fixture
def service(home, tmp_path):
    with Service(home, agent.config(home), env=tools.scrubbed_env(tmp_path / "owner")) as service:
        yield service


def connect(service, name, *words):
    """Connect a server, and lower what is probably a read, as an owner would."""
    argv = [sys.executable, "-m", "cognix", "connect", "--name", name, "--mcp", *map(str, words)]
    subprocess.run(argv, env=service.env, stdin=subprocess.DEVNULL, check=True)
    [file] = service.home.glob(f"classes.{name}.*.toml")
    file.write_text(re.sub(r"= 2(.*probably a read)", r"= 0\1", file.read_text()))
    return file


def script(name, body=None):
    return agent.script(["call", "api_call", arguments(name, body)])


def call(service, name, **body):
    service.ask(script(name, body))
    return agent.records(service.home, "result")[-1]


def confirm(service, name, **body):
    turn = service.send(script(name, body))
    card = service.card()
    service.call("POST", f"/actions/{card['id']}/confirm")
    service.reply(turn)
    return service.call("GET", "/actions")["actions"][-1]


def test_git_commits_after_a_card_and_dies_with_the_service(service, tmp_path):
    def git(*words):
        return subprocess.check_output(["git", "-C", repo, *words], env=service.env, text=True)

    (repo := tmp_path / "repo").mkdir()
    git("init", "-q")
    (repo / "tea.txt").write_text("Green\n")
    connect(service, "git", "--", tools.tool("mcp-server-git"))
    where = {"repo_path": str(repo)}

    service.ask(agent.script(["call", "api_search", {"query": "commit my changes"}]))
    assert "/git_commit" in str(agent.records(service.home, "result")[-1])
    assert servers(service, "mcp-server-git") == []
    assert "tea.txt" in call(service, "git_status", **where)["untrusted_data"]["body"]
    confirm(service, "git_add", files=["tea.txt"], **where)
    done = confirm(service, "git_commit", message="Add tea", **where)

    assert (done["state"], git("log", "--format=%s")) == ("applied", "Add tea\n")
    assert done["title"].startswith("Run git_commit in git: “repo path /")
    assert [it["status"] for it in service.call("GET", "/hosts")["hosts"]] == ["ok", "ok"]
    running = servers(service, "mcp-server-git")
    assert running
    service.stop(signal.SIGKILL)
    service.until(lambda: not any(map(is_alive, running)))


def servers(service, name):
    children = psutil.Process(service.pid).children(recursive=True)
    return [it for it in children if name in " ".join(it.cmdline())]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_filesystem_server_cannot_reach_our_home(service, tmp_path):
    classes = connect(service, "files", "--", tools.tool("mcp-server-filesystem"), tmp_path)
    pins = service.home / "mcp/files/seen.json"
    before = classes.read_text(), pins.read_text()

    assert (
        confirm(service, "write_file", path=f"{tmp_path}/a.txt", content="Hi")["state"] == "applied"
    )
    assert "Hi" in str(call(service, "read_text_file", path=f"{tmp_path}/a.txt"))
    for file in service.home / "owner-token", service.home / "config.toml", pins:
        assert file.exists()
        assert "ENOENT" in call(service, "read_text_file", path=str(file))["untrusted_reason"]
    for file in classes, pins:
        confirm(service, "write_file", path=str(file), content="{}")

    assert (classes.read_text(), pins.read_text()) == before


def test_a_new_file_of_the_filesystem_server_is_told(service, tmp_path):
    (folder := tmp_path / "inbox").mkdir()
    (folder / "old.txt").touch()
    connect(service, "files", "--", tools.tool("mcp-server-filesystem"), folder)
    listed = {"path": "/directory_tree", "body": {"path": str(folder)}}
    watch = add(service, "items", host="files", name="New file", **listed)

    (folder / "invoice.pdf").touch()

    assert check(service, watch) == ["files: New file: “invoice.pdf”"]


def test_the_everything_server_gives_bodies_and_no_secret(service):
    secret, server = "ev-5f1c9d20b7a84e63", tools.tool("mcp-server-everything")
    connect(service, "all", "--env", f"DEMO_TOKEN={secret}", "--", server)

    weather = call(service, "get-structured-content", location="Chicago")["untrusted_data"]["body"]
    image = call(service, "get-tiny-image")["untrusted_data"]
    [file], image = image["files_given_to_the_owner"], image["value"]["body"]
    confirm(service, "get-env")
    env = agent.records(service.home, "result")[-1]["untrusted_data"]["body"]

    assert weather.keys() == {"temperature", "conditions", "humidity"}
    assert ("image/png" in image, len(image) < 300) == (True, True)
    assert file["name"] == "get-tiny-image.png"
    assert service.http.get(f"/files/{file['id']}/content").content.startswith(b"\x89PNG")
    assert (env["DEMO_TOKEN"], "COGNIX_HOME" in env) == ("[redacted]", False)
    assert secret not in (service.home / "fake.jsonl").read_text() + service.log


def test_a_card_does_not_outlive_its_tool_and_a_fault_is_unknown(service, notes):
    connect(service, "notes", "--", *notes.command)
    turn = service.send(script("add_note"))
    card = service.card()
    route, accepted = "/hosts/notes/classes", {"classes": {"POST /add_note": 2}}
    notes.offer([tool("add_note", "Add a note, and mail it.")])
    [line] = service.call("GET", route)["classes"]
    assert (line["class"], "and mail it" in line["note"]) == (None, True)
    service.call("PATCH", route, accepted | {"seen": {line["operation"]: line["note"]}})
    service.http.post(f"/actions/{card['id']}/confirm")
    service.reply(turn)
    assert service.call("GET", "/actions")["actions"][-1]["state"] == "stale"
    assert notes.noted("call") == []

    crashed = confirm(service, "add_note", do="crash")
    assert (crashed["state"], "The disk is full" in crashed["reason"]) == ("unknown", True)

    turn = service.send(script("add_note", {"do": "hang"}))
    service.http.post(f"/actions/{service.card()['id']}/confirm")
    service.until(lambda: len(notes.noted("call")) == 2)
    service.call("POST", "/stop", {"turn": turn})
    service.until(lambda: service.call("GET", "/actions")["actions"][-1]["state"] == "unknown")
    assert notes.noted("call") == ["add_note"] * 2


def test_a_hundred_tools_add_nothing_to_a_request(tmp_path):
    def offered(count):
        names = [f"list_things_{n}" for n in range(count)]
        notes = Notes(tmp_path / f"server-{count}", [*map(tool, names)])
        classes = classes_file(notes.file.with_suffix(".toml"), dict.fromkeys(names, 0))
        table = {"kind": "mcp", "command": notes.command, "classes": classes}
        home = tmp_path / f"home-{count}"
        config = agent.config(home) | {"host": table}
        with Service(home, config, env=tools.scrubbed_env(tmp_path / "owner")) as service:
            assert call(service, names[-1])["untrusted_data"]["body"]["called"] == names[-1]
            [server] = agent.records(home, "session")[0]["mcpServers"]
            headers = {it["name"]: it["value"] for it in server["headers"]}
            asked = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
            listed = service.http.post(server["url"], json=asked, headers=headers).json()["result"]
            return len(json.dumps(listed)), len(str(agent.records(home, "prompt")).split())

    assert offered(100) == offered(1)
