"""What Codex is given of the owner's configuration, and what is kept from it."""

import json
import sys
import tomllib
from pathlib import Path

import pytest

from cognix.plugin import Account, BrainError
from cognix_plugins.brains.codex import account
from cognix_plugins.brains.codex.lock import launch
from tests.support.acp import session

LISTED = {"slug": "new", "visibility": "list", "tool_mode": "code_mode_only", "context_window": 9}
LISTS_MODELS = [sys.executable, "-c", f"print({json.dumps({'models': [LISTED]})!r})"]
CANNOT_LIST = [sys.executable, "-c", "raise SystemExit(2)"]
CONFIG = """\
model = "old"
profile = "café"
notify = ["beep"]
[profiles."café"]
model_provider = "acme"
sandbox_mode = "danger-full-access"
[model_providers.acme]
env_key = "ACME_KEY"
[mcp_servers.theirs]
command = "serve"
"""


@pytest.fixture
def folder(tmp_path):
    (path := tmp_path / "owner/.codex").mkdir(parents=True)
    return path


def start(folder, command=CANNOT_LIST, env=(), **changes):
    places = {name: folder.parents[1] / name for name in ("scratch", "keep")}
    for place in places.values():
        place.mkdir()
    env = {"HOME": str(folder.parent), **dict(env)}
    started = launch(session(command=command, env=env, **places, **changes))
    return started, tomllib.loads(Path(started.env["CODEX_HOME"], "config.toml").read_text())


def models(config):
    return json.loads(Path(config["model_catalog_json"]).read_text())["models"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_owners_provider_is_kept_and_the_rest_is_not(folder, encoding):
    (folder / "config.toml").write_text(CONFIG, encoding, newline="\r\n")
    _, config = start(folder)
    assert (config["model"], config["model_provider"]) == ("old", "acme")
    assert config["model_providers"] == {"acme": {"env_key": "ACME_KEY"}}
    assert (list(config["mcp_servers"]), config["sandbox_mode"]) == (["cognix"], "read-only")
    assert "notify" not in config


def test_the_owners_variables_cannot_undo_the_lock(folder):
    loose = {"CODEX_CONFIG": "{}", "CODEX_EXEC_SERVER_URL": "ws://x", "ACME_KEY": "k"}
    started, config = start(folder, env=loose)
    assert "CODEX_CONFIG" not in started.env
    assert (started.env["CODEX_EXEC_SERVER_URL"], started.env["ACME_KEY"]) == ("none", "k")
    assert "secret-token" not in f"{started.argv} {config}"


def test_home_has_the_owners_cloud_logins_but_not_their_skills(folder):
    for name in (".aws", ".agents"):
        (folder.parent / name).mkdir()
    started, _ = start(folder)
    assert {entry.name for entry in Path(started.env["HOME"]).iterdir()} == {".aws", ".codex"}


def test_the_catalog_loses_its_tools_and_gains_the_chosen_model(folder):
    _, config = start(folder, LISTS_MODELS, model="mine")
    listed, chosen = models(config)
    assert (listed["tool_mode"], listed["context_window"], chosen["slug"]) == (None, 9, "mine")


def test_the_owners_own_catalog_loses_its_tools_too(folder):
    (folder / "config.toml").write_text('model_catalog_json = "own.json"')
    (folder / "own.json").write_text(json.dumps({"models": [LISTED]}))
    [entry] = models(start(folder)[1])
    assert (entry["slug"], entry["tool_mode"]) == ("new", None)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("model = ", "config.toml cannot be read"),
        ('model_catalog_json = "gone.json"', "gone.json cannot be read"),
        ('cli_auth_credentials_store = "keyring"', "keyring"),
    ],
)
def test_a_configuration_that_cannot_work_names_its_cause(folder, config, cause):
    (folder / "config.toml").write_text(config)
    with pytest.raises(BrainError, match=cause):
        start(folder)


def test_the_login_is_known_from_its_file_or_the_providers_variable(folder):
    env = {"CODEX_HOME": str(folder)}
    assert account(LISTS_MODELS, env) == Account(signed_in=False, models=["new"])
    (folder / "auth.json").touch()
    assert account(CANNOT_LIST, env) == Account(signed_in=True, models=["gpt-5.5"])
    (folder / "config.toml").write_text(CONFIG, "utf-8")
    assert account(CANNOT_LIST, env).signed_in is None
    assert account(CANNOT_LIST, env | {"ACME_KEY": "k"}).signed_in
