import json

import pytest

from cognix.plugin import REDACTED, ConfigError, CredentialNeeded, OutcomeUnknown, ToolError, redact
from tests.plugins.picode.harness import Harness, agent_set, api, run_extension
from tests.support.picode import Daemon
from tests.support.picode_state import Rejected

VERSION = api("GET /api/version")


@pytest.fixture
def daemon(tmp_path, home):
    with Daemon(tmp_path / "picode") as daemon:
        yield daemon


@pytest.mark.parametrize("tls", ["self-signed", "mkcert", None])
async def test_it_finds_the_daemon_in_the_home_folder(tmp_path, home, monkeypatch, tls):
    monkeypatch.delenv("PICODE_DATA")
    with Daemon(tmp_path / ".picode", tls=tls) as daemon:
        host = Harness()
        assert (await host.run(*VERSION)).content["body"]["semver"] == "0.6.0"
        assert daemon.calls[0].caller == "owner"
        assert daemon.folder in host.host.secrets


async def test_it_finds_the_data_folder_from_the_extension(daemon, home, monkeypatch):
    monkeypatch.delenv("PICODE_DATA")
    run_extension(daemon, home)
    await Harness().run(*VERSION)
    assert daemon.calls[0].caller == "owner"


@pytest.mark.parametrize("end", ["", "/", "/api"])
async def test_the_config_can_name_the_address_and_the_token(tmp_path, home, end):
    with Daemon(tmp_path / "elsewhere", tls=None) as daemon:
        (home / "token").write_bytes(f'"{daemon.token}"\r\n'.encode("utf-16"))
        await Harness(url=daemon.url + end, token_file=home / "token").run(*VERSION)
        assert daemon.calls[0].caller == "owner"


def test_a_wrong_address_is_named(home):
    with pytest.raises(ConfigError, match=r"\[host\] url"):
        Harness(url="localhost:8445")


async def test_another_server_on_the_daemons_port_never_gets_the_token(daemon, host, tmp_path):
    daemon.stop()
    squatter = Daemon(tmp_path / "squatter", mode="off")
    squatter.port = daemon.port
    with squatter, pytest.raises(ToolError, match="CERTIFICATE_VERIFY_FAILED"):
        await host.run(*VERSION)
    assert squatter.calls == []


async def test_it_follows_a_new_port_token_and_certificate(daemon, host):
    await host.run(*VERSION)
    daemon.rotate_token()
    daemon.renew_certificate()
    daemon.restart(new_port=True)
    await host.run(*VERSION)
    assert daemon.calls[-1].caller == "owner"
    assert redact(f"it is {daemon.token}") == f"it is {REDACTED}"


async def test_a_token_that_rotates_in_flight_is_read_again(daemon, host, monkeypatch):
    admit = daemon.admit

    def rotate_first(*request):
        monkeypatch.setattr(daemon, "admit", admit)
        daemon.rotate_token()
        return admit(*request)

    monkeypatch.setattr(daemon, "admit", rotate_first)
    await host.run(*api("POST /api/pins", {"title": "once"}))
    assert len(daemon.pins) == 1


def test_both_tokens_are_redacted_before_any_call(daemon, home):
    run_extension(daemon, home)
    Harness()
    assert redact([daemon.token, daemon.extension_token]) == [REDACTED, REDACTED]


@pytest.mark.parametrize("mode", ["off", "remote"])
async def test_loopback_needs_no_token_in_the_open_modes(daemon, host, mode):
    daemon.mode = mode
    (daemon.folder / "token").unlink()
    await host.run(*VERSION)
    assert daemon.calls[0].caller == "anonymous"


@pytest.mark.parametrize("token", ["stale-token-0123", "two\nlines", ""])
async def test_a_bad_token_pauses_for_its_file(daemon, host, token):
    (daemon.folder / "token").write_text(token)
    with pytest.raises(CredentialNeeded) as needed:
        await host.run(*VERSION)
    assert needed.value.files == [daemon.folder / "token"]


async def test_a_daemon_that_never_ran_is_explained(home):
    host = Harness()
    with pytest.raises(ToolError, match="PiCode is not running"):
        await host.run(*VERSION)
    assert "PICODE_DATA" in (await host.problems())[0]


async def test_a_restart_during_a_change_leaves_its_outcome_unknown(daemon, host):
    daemon.restart_during("POST", "/api/pins")
    with pytest.raises(OutcomeUnknown):
        await host.run(*api("POST /api/pins", {"title": "once"}))
    assert len(daemon.pins) == 1


@pytest.mark.parametrize(
    ("status", "error"), [(409, ToolError), (503, ToolError), (500, OutcomeUnknown)]
)
async def test_only_a_server_error_leaves_the_outcome_unknown(daemon, host, status, error):
    daemon.extra["POST /api/backup/now"] = Rejected(status, "not now")
    with pytest.raises(error, match="not now"):
        await host.run(*api("POST /api/backup/now"))


async def test_the_extensions_token_is_used_where_it_suffices(daemon, home, host):
    run_extension(daemon, home)
    daemon.artifacts = [{"id": "chart", "title": "Chart"}]
    found = await host.run(*api("GET /api/ext/v1/artifacts"))
    await host.run(*agent_set("create", workspace="shop", cli="pi"))

    assert found.content["body"] == {"artifacts": daemon.artifacts}
    used = {call.path.rpartition("/")[2] for call in daemon.calls if call.caller == "extension"}
    assert used == {"artifacts", "workspaces", "events"}
    [event] = (json.loads(call.data) for call in daemon.calls if call.path.endswith("/events"))
    assert event["data"] == {"title": "Start a new pi agent in shop (/srv/shop)", "by": "Cognix"}


async def test_an_extension_with_no_permissions_stops_nothing(daemon, home, host):
    run_extension(daemon, home)
    daemon.permissions.clear()
    await host.run(*agent_set("create", workspace="shop", cli="pi"))
    assert len(daemon.agents) == 1


async def test_links_lead_to_the_public_address(daemon, host):
    daemon.add_agent("builder")
    published = {"url": daemon.url, "publicUrl": "https://box.example"}
    (daemon.folder / "server.json").write_text(json.dumps(published))
    link = (await host.run("agent_read", {"agent": "builder"})).link
    assert link.url.startswith("https://box.example/#/agent/builder-")
