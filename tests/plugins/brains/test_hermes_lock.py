from pathlib import Path

import pytest
import yaml

from cognix.plugin import Account, BrainError
from cognix_plugins.brains.hermes import account
from cognix_plugins.brains.hermes.lock import launch
from cognix_plugins.brains.hermes.wire import INSTALL
from tests.support.acp import session
from tests.support.tools import CHECKOUT


@pytest.fixture
def theirs(tmp_path):
    (tmp_path / ".hermes").mkdir()
    return tmp_path / ".hermes"


@pytest.fixture
def start(tmp_path):
    def start(**env):
        env["HOME"] = str(tmp_path)
        env = launch(session(env=env, scratch=tmp_path / "scratch", keep=tmp_path / "keep")).env
        return Path(env["HERMES_HOME"]), env

    return start


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_providers_and_keys_carry_over_and_switches_do_not(theirs, start, encoding):
    config = "model: {default: m, openai_runtime: codex_app_server}\nproviders: {é: 1}\nhooks: {}\n"
    (theirs / "config.yaml").write_text(config, encoding, newline="\r\n")
    dotenv = "HERMES_HOME=/x\nMY_KEY=k\n\n export HERMES_SAFE_MODE=1\nHERMES_CA_BUNDLE=/ca\n"
    (theirs / ".env").write_text(dotenv, encoding, newline="\r\n")

    ours, env = start(HERMES_KANBAN_TASK="1", OTHER_KEY="k")

    settings = yaml.safe_load((ours / "config.yaml").read_text())
    assert (settings["model"], settings["providers"]) == ({"default": "m"}, {"é": 1})
    assert "hooks" not in settings
    assert (ours / ".env").read_text() == "MY_KEY=k\n\nHERMES_CA_BUNDLE=/ca\n"
    assert env.keys() == {"HOME", "OTHER_KEY", "HERMES_HOME", "HERMES_SHARED_AUTH_DIR"}


def test_the_active_profile_and_its_root_share_their_logins_and_locks(theirs, start):
    (work := theirs / "profiles/work").mkdir(parents=True)
    (theirs / "active_profile").write_text("work\n")
    for folder in (theirs, work):
        (folder / "auth.json").write_text("{}")

    ours, _ = start()

    for name in ("auth.json", "auth.lock"):
        assert (ours / name).readlink() == work / name
        assert (ours.parent.parent / name).readlink() == theirs / name


def test_broken_settings_are_named_and_never_quoted(theirs, start):
    (theirs / "config.yaml").write_text("model:\n  api_key: sk-secret: [\n")
    with pytest.raises(
        BrainError, match=r"config\.yaml cannot be read: it is not valid YAML at line 2\.$"
    ):
        start()


def test_the_account_is_unknown_until_there_is_a_login_file(theirs):
    env = {"HERMES_HOME": str(theirs)}
    assert account([], env) == Account(signed_in=None, models=[])
    (theirs / "auth.json").touch()
    (theirs / "config.yaml").write_text("model: small")
    assert account([], env) == Account(signed_in=True, models=["small"])


def test_the_hint_and_the_manual_install_the_version_that_is_tested():
    package = INSTALL.split("'")[1]

    assert f'"{package}"' in (CHECKOUT / ".ci/install-tools").read_text()
    assert INSTALL in (CHECKOUT / "docs/brains/hermes.md").read_text()
