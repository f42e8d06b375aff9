import asyncio
import json
import os
import signal
import socket
from contextlib import aclosing, suppress

import anyio
import psutil
import pytest
import trio

from cognix.client import ApiError, NotRunningError, connect
from cognix.testing import Service
from tests.support import agent
from tests.support.tools import SYSTEM_PATH


@pytest.fixture
def service(tmp_path):
    with Service(tmp_path, agent.config(tmp_path)) as service:
        yield service


@pytest.fixture
def empty_home(tmp_path, monkeypatch):
    """A home with no service. Whichever one a test starts there is ended afterwards."""
    home = tmp_path / "home"
    home.mkdir()
    (home / "config.toml").write_text('port = 0\nbrain = "none"\n')
    for name in list(os.environ):
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", SYSTEM_PATH)
    yield home
    with suppress(FileNotFoundError):
        os.kill(int((home / "service.lock").read_text()), signal.SIGTERM)


def published(home):
    return json.loads((home / "service.json").read_text())


async def next_named(events, name):
    with anyio.fail_after(60):
        while (event := await anext(events)).name != name:
            pass
    return event


@pytest.mark.parametrize("run", [trio.run, lambda main: asyncio.run(main())], ids=["trio", "aio"])
def test_a_message_and_its_big_reply_go_through_and_no_proxy_sees_them(service, monkeypatch, run):
    async def main():
        async with connect(home=service.home) as client:
            assert client.data_dir == service.home
            cursor = (await client.request("GET", "/thread", params={"limit": 1}))["cursor"]
            text = agent.script(["say_much", 1_200_000])
            await client.request("POST", "/messages", json={"text": text})
            async with aclosing(client.events(cursor)) as events:
                return await next_named(events, "message.finished")

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        assert len(run(main).data["text"]) == 1_200_000


async def test_a_refusal_carries_the_services_own_words(service):
    async with connect(home=service.home) as client:
        with pytest.raises(ApiError) as refusal:
            await client.request("GET", "/actions/none")

    assert (refusal.value.status, refusal.value.code) == (404, "not_found")
    assert str(refusal.value) == refusal.value.message == "There is no action with that id."


async def test_events_resume_with_no_gap_on_a_new_port_and_token(service):
    async with (
        connect(home=service.home) as client,
        aclosing(client.events(service.thread()["cursor"])) as events,
    ):
        service.call("PATCH", "/settings", {"language": "pt"})
        await next_named(events, "settings.changed")
        old_token = service.token
        service.stop(signal.SIGKILL)
        await next_named(events, "connection.lost")
        with pytest.raises(NotRunningError):
            await client.request("GET", "/health")

        (service.home / "owner-token").unlink()
        service.start()
        service.call("PATCH", "/settings", {"language": "de"})
        assert service.token != old_token
        assert (await anext(events)).name == "connection.restored"
        assert (await next_named(events, "settings.changed")).data["language"] == "de"
        assert (await client.request("GET", "/health"))["status"] == "ok"


async def test_a_foreign_cursor_gets_one_reset(service):
    async with connect(home=service.home) as client, aclosing(client.events(10**17)) as events:
        reset = await anext(events)
        assert (reset.name, reset.cursor) == ("reset", service.thread()["cursor"])

        service.stop()
        service.start()
        service.call("PATCH", "/settings", {"language": "pt"})
        while (event := await anext(events)).name != "settings.changed":
            assert event.name != "reset"


@pytest.mark.parametrize("left_behind", [None, "", "[]", '{"url": 1}', "\xff"])
async def test_no_service_is_a_clear_error(tmp_path, left_behind):
    if left_behind is not None:
        (tmp_path / "service.json").write_text(left_behind, encoding="latin-1")

    with pytest.raises(NotRunningError, match="not running"):
        async with connect(home=tmp_path):
            pass


async def test_a_dead_services_token_is_not_sent_to_whoever_has_its_port(service):
    service.stop(signal.SIGKILL)
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        stranger.setblocking(False)
        stale = published(service.home) | {"url": f"http://127.0.0.1:{stranger.getsockname()[1]}"}
        (service.home / "service.json").write_text(json.dumps(stale))
        with pytest.raises(NotRunningError):
            async with connect(home=service.home):
                pass

        with pytest.raises(BlockingIOError):
            stranger.accept()


async def test_a_started_service_is_detached_and_outlives_the_client(empty_home, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        stale = {"url": url, "token": "old", "pid": os.getpid()}
        (empty_home / "service.json").write_text(json.dumps(stale))
        monkeypatch.chdir(empty_home.parent)
        monkeypatch.setenv("COGNIX_HOME", empty_home.name)
        async with connect(start=True):
            pass

    pid = published(empty_home)["pid"]
    assert (os.getsid(pid), psutil.Process(pid).cwd()) == (pid, "/")
    assert (empty_home / "service.log").stat().st_mode & 0o777 == 0o600
    async with connect() as client:
        assert (await client.request("GET", "/health"))["status"] == "ok"


def is_alive(process):
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE


async def test_clients_that_start_at_once_share_one_service(empty_home):
    async def add(text):
        async with connect(home=empty_home, start=True) as client:
            await client.request("POST", "/memory", json={"text": text})

    async with trio.open_nursery() as nursery:
        for text in "abc":
            nursery.start_soon(add, text)

    async with connect(home=empty_home) as client:
        facts = (await client.request("GET", "/memory"))["memory"]
    assert sorted(fact["text"] for fact in facts) == ["a", "b", "c"]
    ours = [it.environ().get("COGNIX_HOME") for it in psutil.Process().children() if is_alive(it)]
    assert ours.count(str(empty_home)) == 1, "a loser of the race is still starting"


async def test_a_service_that_cannot_start_is_quoted(empty_home):
    (empty_home / "service.log").write_text("An older complaint\n")
    (empty_home / "config.toml").write_text("prot = 0\n")

    with pytest.raises(NotRunningError, match=r"could not start.*config\.toml.*prot") as error:
        async with connect(home=empty_home, start=True):
            pass
    assert "older" not in str(error.value)
