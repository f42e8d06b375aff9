import json
from pathlib import Path

import pytest

from cognix.plugin import BrainError, Session
from cognix_plugins.brains.pi.lock import launch

DEFAULTS = {"defaultProvider": "local", "defaultModel": "small"}


@pytest.fixture
def theirs(tmp_path):
    (folder := tmp_path / "pi").mkdir()
    return folder


def start(tmp_path, **fields):
    (scratch := tmp_path / "scratch").mkdir()
    session = Session(
        command=["pi"],
        env={"HOME": str(tmp_path), "PI_CODING_AGENT_DIR": "~/pi"},
        cwd=tmp_path / "work",
        scratch=scratch,
        keep=tmp_path / "keep",
        instructions="Be brief.",
        mcp_url="http://127.0.0.1:1/mcp",
        mcp_token="hush",
        tools=["docs_search"],
        **fields,
    )
    started = launch(session)
    return started.argv, Path(started.env["PI_CODING_AGENT_DIR"])


def test_neither_the_token_nor_the_instructions_are_in_the_process_list(tmp_path):
    line = " ".join(start(tmp_path)[0])
    assert "hush" not in line
    assert "Be brief" not in line


def test_a_renewed_login_reaches_the_owners_file(tmp_path, theirs):
    (theirs / "auth.json").write_text("old")
    _, private = start(tmp_path)
    (private / "auth.json").write_text("renewed")
    assert (theirs / "auth.json").read_text() == "renewed"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_the_settings_for_the_model_are_taken(tmp_path, theirs, encoding):
    settings = json.dumps(DEFAULTS | {"packages": ["npm:theirs"]}, indent=2)
    (theirs / "settings.json").write_text(settings, encoding, newline="\r\n")
    _, private = start(tmp_path)
    taken = json.loads((private / "settings.json").read_text())
    assert taken.items() >= DEFAULTS.items()
    assert "packages" not in taken


@pytest.mark.parametrize(
    ("model", "provider", "name"),
    [(None, "local", "small"), ("big", "local", "big"), ("router/org/big", "router", "org/big")],
)
def test_the_provider_is_named_so_that_no_other_stands_in(tmp_path, theirs, model, provider, name):
    (theirs / "settings.json").write_text(json.dumps(DEFAULTS))
    argv, _ = start(tmp_path, model=model)
    assert argv[-4:] == ["--provider", provider, "--model", name]


@pytest.mark.parametrize("content", ["{", "[]"])
def test_broken_settings_are_named(tmp_path, theirs, content):
    (theirs / "settings.json").write_text(content)
    with pytest.raises(BrainError, match=r"pi/settings\.json"):
        start(tmp_path)
