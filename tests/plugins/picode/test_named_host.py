"""PiCode under a name, beside other hosts."""

import tomllib

import pytest

from cognix.plugin import ConfigError, CredentialNeeded, ToolError
from cognix.testing import Service
from tests.plugins.picode.harness import Harness, api, in_picode, run_extension
from tests.support import agent
from tests.support.notes_app import NotesApp
from tests.support.picode import Daemon


def test_it_works_beside_another_app(tmp_path, home, daemon):
    def ask(tool, arguments):
        service.ask(agent.script(["call", tool, arguments], ["say", "Done."]))

    with NotesApp() as app:
        config = agent.config(home) | tomllib.loads(app.configure(tmp_path))
        config["hosts"] = {"work": {"kind": "picode"}}
        with Service(home, config, env=daemon.env) as service:
            ask(*in_picode("reminder_set", text="Tea", cron="0 9 * * *", timezone="UTC"))
            [action] = service.call("GET", "/actions")["actions"]
            assert (action["host"], action["state"], len(daemon.pins)) == ("work", "applied", 1)

            daemon.calls.clear()
            ask("api_call", {"method": "GET", "path": "/api/pins", "host": "work"})
            ask("api_call", {"method": "GET", "path": "/notes"})

            assert "/api/pins" in [it.path for it in daemon.calls]
            assert [it.path for it in app.calls] == ["/notes"]
            assert "Traceback" not in service.log


def test_only_a_call_with_picode_reaches_it(host):
    on_host = host.tools["settings_set"].on_host

    assert (on_host({"picode": {"theme": "dark"}}), on_host({"theme": "dark"})) == (True, False)


async def test_a_read_says_whether_it_sends_text(host):
    calls = api("GET /api/pins"), api("GET /api/pins/word"), ("agent_read", {"agent": "word"})

    sends = [await host.tools[tool].sends_text(arguments) for tool, arguments in calls]

    assert sends == [False, True, False]


@pytest.mark.parametrize("keys", [["url"], ["token_file"], ["url", "token_file"]])
async def test_another_picode_gets_no_token_of_this_one(tmp_path, home, daemon, keys):
    def admit(method, path, headers):
        sent.extend(headers.values())
        return "owner"

    run_extension(daemon, home)
    with Daemon(tmp_path / "other", tls=None) as other:
        sent, other.admit = [], admit
        table = {"url": other.url, "token_file": other.folder / "token"}
        host = Harness(name="far", **{key: table[key] for key in keys})
        await host.run(*api("POST /api/pins", {"title": "Notes"}))

    assert len(other.pins) == 1
    assert daemon.token not in str(sent)
    assert daemon.extension_token not in str(sent)


async def test_a_401_names_the_host_and_never_another_one_s_token_file(tmp_path, daemon):
    with (
        Daemon(tmp_path / "other", tls=None) as other,
        pytest.raises(CredentialNeeded, match="`far`") as raised,
    ):
        await Harness(name="far", url=other.url).run(*api("GET /api/pins"))

    [file] = raised.value.files
    assert file != daemon.folder / "token"


async def test_a_named_host_at_this_picode_s_address_signs_in(daemon):
    await Harness(name="near", url=daemon.url).run(*api("POST /api/pins", {"title": "Notes"}))

    assert len(daemon.pins) == 1


async def test_messages_name_its_table(home):
    with pytest.raises(ConfigError, match=r"\[hosts.work\] auth"):
        Harness(name="work", auth="basic")
    with pytest.raises(ToolError, match=r"\[hosts.work\] url"):
        await Harness(name="work").run(*api("GET /api/pins"))
