import json
import stat
from pathlib import Path

import pytest

from cognix.plugin import BrainError, Session
from cognix_plugins.brains.claude import CLAUDE

GATEWAY = {"ANTHROPIC_BASE_URL": "https://gateway.example", "ANTHROPIC_AUTH_TOKEN": "gateway-key"}


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.fixture
def settings(tmp_path):
    (tmp_path / ".claude").mkdir()
    return tmp_path / ".claude/settings.json"


@pytest.fixture
def launch(tmp_path, scratch):
    def launch(env=None, **fields):
        session = Session(
            command=["claude"],
            env={"HOME": str(tmp_path), "PATH": "/bin", **(env or {})},
            cwd=tmp_path,
            scratch=scratch,
            keep=tmp_path,
            instructions="Be brief.",
            mcp_url="http://127.0.0.1:1/mcp",
            mcp_token="our-token",
            tools=[],
            **fields,
        )
        return CLAUDE.launch(session)

    return launch


def test_the_token_and_the_instructions_are_only_in_private_files(launch, scratch):
    started = launch()
    public = " ".join([*started.argv, *started.env.values()])
    private = " ".join(path.read_text() for path in scratch.iterdir())
    for secret in ("our-token", "Be brief."):
        assert secret in private
        assert secret not in public
    assert {stat.S_IMODE(path.stat().st_mode) for path in scratch.iterdir()} == {0o600}


def test_a_value_that_looks_like_a_flag_stays_a_value(launch):
    argv = launch(model="--bare", resume="-c", budget_usd=0.5).argv
    assert argv[-3:] == ["--model=--bare", "--resume=-c", "--max-budget-usd=0.5"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_gateway_is_read_however_the_file_was_saved(launch, settings, encoding):
    text = json.dumps({"env": GATEWAY | {"API_TIMEOUT_MS": 600, "PATH": "$PATH:/x"}}, indent=2)
    settings.write_text(text, encoding, newline="\r\n")
    env = launch({"ANTHROPIC_BASE_URL": "https://old.example"}).env
    assert env.items() >= (GATEWAY | {"API_TIMEOUT_MS": "600", "PATH": "/bin"}).items()


def test_the_gateway_key_is_never_written_or_listed(launch, settings, scratch):
    settings.write_text(json.dumps({"env": GATEWAY}))
    texts = [*launch().argv, *(path.read_text() for path in scratch.iterdir())]
    assert "gateway-key" not in " ".join(texts)


def test_a_moved_configuration_folder_is_followed(launch, tmp_path):
    (tmp_path / "settings.json").write_text(json.dumps({"env": GATEWAY}))
    env = {"CLAUDE_CONFIG_DIR": str(tmp_path)}
    assert launch(env).env.items() >= GATEWAY.items()
    assert {path.parent for path in CLAUDE.login_files(env)} == {tmp_path}


def test_login_files_are_in_the_owners_home():
    assert Path("/h/.claude/.credentials.json") in CLAUDE.login_files({"HOME": "/h"})


@pytest.mark.parametrize("text", ['{"env": {', "[]", '{"env": ["A=1"]}', "[" * 100_000], ids=len)
def test_broken_settings_are_named_rather_than_skipped(launch, settings, text):
    settings.write_text(text)
    with pytest.raises(BrainError, match=r"settings\.json"):
        launch()


def test_empty_settings_are_no_settings(launch, settings):
    without = launch().env
    settings.touch()
    assert launch().env == without


@pytest.mark.parametrize(("theirs", "ours"), [("a.example", "a.example,127.0.0.1"), ("*", "*")])
def test_the_owners_proxy_exceptions_are_kept(launch, theirs, ours):
    assert launch({"NO_PROXY": theirs}).env["no_proxy"] == ours


@pytest.mark.parametrize("text", ["{", "[]"])
def test_a_broken_extra_body_is_named(launch, text):
    with pytest.raises(BrainError, match="CLAUDE_CODE_EXTRA_BODY"):
        launch({"CLAUDE_CODE_EXTRA_BODY": text})


def test_an_extra_body_keeps_a_gateways_fields_and_loses_its_tools(launch):
    body = json.dumps({"provider": "kept", "tools": [], "mcp_servers": []})
    env = launch({"CLAUDE_CODE_EXTRA_BODY": body}).env
    assert json.loads(env["CLAUDE_CODE_EXTRA_BODY"]) == {"provider": "kept"}
