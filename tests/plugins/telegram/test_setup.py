"""`cognix telegram`, on a pty and on pipes."""

import contextlib
import stat
import subprocess
import sys

import pexpect
import pytest
from click.testing import CliRunner

from cognix.testing import Service
from cognix_plugins.surfaces import telegram as plugin
from tests.support import agent
from tests.support.telegram import OWNER, PATIENCE, STRANGER, TOKEN

COMMAND = [sys.executable, "-m", "cognix", "telegram"]


def run(home, typed):
    return CliRunner(env={"COGNIX_HOME": str(home)}).invoke(plugin.telegram, input=typed)


@pytest.fixture
def unset(tmp_path):
    """A running service that knows nothing of Telegram. Its successor is ended too."""
    with Service(tmp_path, agent.config(tmp_path)) as service:
        yield service
    subprocess.run([*COMMAND[:-1], "service", "stop"], env=service.env, check=True)


def test_one_command_gets_the_service_going_and_pairs_it(own_telegram, unset):
    telegram, service = own_telegram, unset
    config, token = service.home / "config.toml", service.home / "telegram-token"
    before = f'{config.read_text()}\n[telegram] # mine\napi_url = "{telegram.url}"\n'
    config.write_text(before)
    telegram.webhook = "https://app.example/hook"

    child = pexpect.spawn(
        COMMAND[0], COMMAND[1:], env=service.env, timeout=PATIENCE, encoding="utf-8"
    )
    with contextlib.closing(child):
        child.expect("Token .*: ")
        child.waitnoecho()
        child.sendline(TOKEN)
        child.expect(r"https://t.me/test_bot\?start=(\w+) ")
        code = child.match[1]
        assert TOKEN not in child.before
        assert "had a webhook" in child.before
        telegram.write("/start 0000000000", user=STRANGER)
        telegram.write(f"/start {code}", user=STRANGER, group=-100)
        telegram.write(f"/start {code}")
        telegram.write(f"/start {code}", user=STRANGER)
        child.expect(rf"Paired with User {OWNER} \(id {OWNER}\)")
        child.expect(pexpect.EOF)
        assert child.wait() == 0

    assert (token.read_text(), stat.S_IMODE(token.stat().st_mode)) == (f"{TOKEN}\n", 0o600)
    assert config.read_text() == f'{before}token_file = "telegram-token"\n'
    telegram.sees("Paired.")
    telegram.write("Hello")
    telegram.sees("OK")
    assert {message.chat for message in telegram.messages} == {OWNER}


def test_a_service_at_work_is_not_restarted_for_a_new_config(service):
    turn = service.send(agent.script(["wait"]))
    config = service.home / "config.toml"
    before = config.read_text()
    config.write_text(before.replace(f"owner_id = {OWNER}", "owner_id = 1"))
    done = run(service.home, "\n")
    config.write_text(before)
    assert "in the middle of work" in done.stderr
    assert service.thread()["turn"] == turn


def test_a_new_token_needs_no_restart_and_an_owner_id_no_code(telegram, service):
    telegram.token += "_next"
    file = service.home / "telegram-token"
    file.chmod(0o644)
    done = run(service.home, f"{telegram.token}\r\n".encode("utf-8-sig"))
    assert (done.exit_code, done.stderr) == (0, "")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert service.ask(agent.script(["say", "The same process"]))
    telegram.sees("The same process")


@pytest.mark.parametrize(
    ("typed", "keys", "words"),
    [
        ("4242:wrong_token", {}, "does not accept"),
        ("4242:a/../b", {}, "not a bot's token"),
        ("4242:some_token", {"api_url": "127.0.0.1"}, "must be an address"),
        ("4242:some_token", {"owner": 1}, "takes only"),
        ("4242:some_token", {"owner_id": "@me"}, "the number `owner_id`"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(own_telegram, tmp_path, typed, keys, words):
    Service(tmp_path, own_telegram.config(tmp_path, **keys))
    done = run(tmp_path, typed)
    assert done.exit_code == 1
    assert words in done.stderr
    assert typed not in done.output
    assert (tmp_path / "telegram-token").read_text() == f"{TOKEN}\n"


def test_a_missing_token_and_owner_are_reported(own_telegram, own_service, tmp_path):
    table = own_telegram.config(tmp_path / "home", token_file="later", owner_id=None)
    service = own_service(table)

    def warns(words):
        return service.until(lambda: words in str(service.call("GET", "/health")["warnings"]))

    assert warns("later cannot be read")
    (service.home / "later").write_text(TOKEN)
    assert warns("no owner yet")
    own_telegram.write("Hello")
    own_telegram.settle()
    assert service.thread()["messages"] == own_telegram.messages == []
