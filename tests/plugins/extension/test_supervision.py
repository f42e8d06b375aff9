"""The extension as the daemon starts it, stops it and starts it again."""

import json
import re
import signal
import socket
import subprocess
import tomllib

import psutil
import pytest
from click.testing import CliRunner
from starlette.testclient import TestClient

import cognix
from cognix._cli.root import build
from cognix._service.control import end
from cognix_plugins.surfaces.extension.files import offer_config, write_page
from cognix_plugins.surfaces.extension.relay import build_app


def access_file(extension):
    return extension.home.config_dir / "extension.json"


def error(response):
    return response.json()["error"]


def test_the_service_outlives_the_daemon_and_has_none_of_its_secrets(extension):
    extension.install_cognix()
    extension.configure()
    config = extension.home.config.read_bytes()

    first = extension.start(PICODE_CA_FILE="/ca.pem", SOME_API_KEY="hunter2")

    pid = extension.address()["pid"]  # before any request
    inherited = str(psutil.Process(pid).environ())
    assert not [it for it in (extension.secret, extension.token, "hunter2") if it in inherited]
    assert json.loads(access_file(extension).read_text()) == {
        "url": f"http://127.0.0.1:{extension.port}",
        "token": extension.token,
        "ca_file": "/ca.pem",
    }
    assert access_file(extension).stat().st_mode & 0o777 == 0o600
    assert (extension.folder / "ui/index.html").is_file()
    assert extension.api("POST", "/memory", {"text": "Likes tea"}).is_success

    old_secret = extension.secret
    extension.start()  # the next daemon's, while the last one's is still there
    assert extension.stop(first) == 0
    assert json.loads(access_file(extension).read_text())["token"] == extension.token
    assert extension.api("GET", "/memory", secret=old_secret).status_code == 403
    assert extension.api("GET", "/memory").json()["memory"][0]["text"] == "Likes tea"

    cursor = extension.api("GET", "/thread").json()["cursor"]
    with socket.create_connection(("127.0.0.1", extension.port)) as poll:
        head = f"Host: here\r\nX-PiCode-Proxy-Secret: {extension.secret}\r\n\r\n"
        poll.sendall(f"GET /api/copilot/changes?after={cursor}&wait=25 HTTP/1.1\r\n{head}".encode())
        assert extension.api("GET", "/health").is_success
        assert extension.stop() == 0
        assert b"events" not in poll.recv(1000), "it waited for the long poll"

    assert not access_file(extension).exists()
    assert psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    assert extension.address()["pid"] == pid
    assert extension.home.config.read_bytes() == config
    assert extension.output.read_text() == ""


def test_a_stopped_service_comes_back_for_the_owner_and_not_for_an_open_page(extension):
    extension.install_cognix()
    extension.configure(prot=0)
    extension.start()
    assert "Did you mean `port`?" in error(extension.request("GET", "/start"))["message"]
    extension.configure()

    assert error(extension.api("GET", "/changes?after=1"))["code"] == "unavailable"
    assert extension.api("GET", "/thread").is_success

    elsewhere = extension.request("GET", "/start")  # that config names no host
    assert (elsewhere.status_code, error(elsewhere)["code"]) == (409, "other_host")
    assert str(extension.home.config) in error(elsewhere)["message"]

    end(extension.home)
    (extension.home.data_dir / "owner-token").unlink()
    assert extension.api("POST", "/messages", {"text": "Hello"}).is_success


def test_even_an_empty_config_or_a_broken_link_is_the_owners(tmp_path, monkeypatch):
    monkeypatch.setenv("COGNIX_HOME", str(tmp_path))
    (tmp_path / "config.toml").symlink_to("unmounted")
    offer_config()
    assert not (tmp_path / "unmounted").exists()

    (tmp_path / "unmounted").touch()
    offer_config()
    assert (tmp_path / "config.toml").read_text() == ""


def test_a_new_owner_is_told_how_to_get_cognix_and_then_has_picode_as_host(extension, tmp_path):
    process = extension.start()
    assert extension.request("GET", "/start", secret="wrong").status_code == 403
    assert "pipx install" in extension.output.read_text()
    assert "not found" in error(extension.api("POST", "/messages", {"text": "Hi"}))["message"]

    extension.write_program(extension.owner / ".local/bin/cognix", 'env > "$HOME/seen"; exit 2')
    advice = error(extension.request("GET", "/start"))["message"]
    assert "too old" in advice
    assert extension.token not in (extension.owner / "seen").read_text()

    extension.install_cognix(tmp_path / "elsewhere/cognix")
    [link] = re.findall("`(ln .*)`", advice)
    path = f"{tmp_path / 'elsewhere'}:{extension.env['PATH']}"
    subprocess.run(["/bin/sh", "-c", link], env={"PATH": path}, check=True)
    assert error(extension.request("GET", "/start"))["code"] == "starting"
    extension.address()
    assert extension.request("GET", "/start").json() == {"ready": True}
    assert tomllib.loads(extension.home.config.read_text()) == {"host": {"kind": "picode"}}
    assert extension.stop(process) == 0


def test_without_cognix_it_still_exits_on_sigterm(extension):
    extension.start()

    assert extension.stop() == 0


def test_without_cognix_it_still_ends_when_the_daemon_is_killed(extension):
    daemon = extension.start_under_a_parent()
    extension.request("GET", "/start")

    daemon.send_signal(signal.SIGKILL)

    extension.until(lambda: not extension.listens())
    assert not access_file(extension).exists()


@pytest.mark.parametrize(
    ("installed", "variable", "value"),
    [
        (False, "PICODE_EXT_PROXY_SECRET", ""),
        (False, "PICODE_EXT_PORT", "70000"),
        (True, "PICODE_EXT_PORT", "http"),
    ],
)
def test_a_bad_start_names_the_variable_and_writes_nothing(extension, installed, variable, value):
    if installed:
        extension.install_cognix()

    assert extension.launch(**{variable: value}).wait(100) == 1

    assert variable in extension.output.read_text()
    assert "Traceback" not in extension.output.read_text()
    assert not extension.home.data_dir.exists()


def test_a_folder_that_cannot_take_the_page_says_what_to_run(tmp_path):
    (tmp_path / "ui").touch()
    client = TestClient(build_app("secret", has_page=False), backend="trio")

    response = client.get("/start", headers={"X-PiCode-Proxy-Secret": "secret"})

    assert "cognix extension build" in error(response)["message"]
    assert str(tmp_path / "ui") in write_page(tmp_path)


def test_the_page_can_be_built_before_the_install(extension):
    ours = {path: path.read_bytes() for path in (extension.folder / "ui").glob("start.*")}

    result = CliRunner().invoke(build(), ["extension", "build", str(extension.folder)])

    assert result.exit_code == 0, result.output
    assert (extension.folder / "ui/index.html").is_file()
    assert {path: path.read_bytes() for path in ours} == ours
    elsewhere = CliRunner().invoke(build(), ["extension", "build", str(extension.data)])
    assert "no manifest" in elsewhere.output


def test_the_manifest_is_this_versions_and_names_only_what_is_there(extension):
    manifest = extension.manifest
    pages = {page["id"]: page["path"] for page in manifest["ui"]["pages"]}
    [panel] = manifest["contributes"]["dockPanels"]

    assert manifest["version"] == cognix.__version__
    assert len(manifest["description"]) <= 160
    assert (extension.folder / pages[panel["page"]]).is_file()
    assert (extension.folder / manifest["icon"]).is_file()
