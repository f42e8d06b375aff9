import tomllib
from pathlib import Path

import pytest

from cognix.plugin import Account, BrainError, Paragraph, Retrying
from cognix_plugins.brains.grok import account
from cognix_plugins.brains.grok.lock import launch
from cognix_plugins.brains.grok.wire import GrokWire
from tests.support.acp import Agent, session

CONFIG = '[model.mine]\nname = "é"\nagent_type = "codex"\n[mcp_servers.extra]\ncommand = "sh"\n'


def launched(home, config=b"", **env):
    (home / ".grok").mkdir()
    (home / ".grok/config.toml").write_bytes(config)
    return launch(session(env={"HOME": str(home), **env}, keep=home, scratch=home))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_the_owners_models_are_kept_and_not_their_agents(tmp_path, encoding):
    env = launched(tmp_path, CONFIG.replace("\n", "\r\n").encode(encoding)).env
    config = tomllib.loads(Path(env["GROK_HOME"], "config.toml").read_text("utf-8"))
    assert config["model"] == {"mine": {"name": "é"}}
    assert "mcp_servers" not in config


def test_a_broken_configuration_is_named(tmp_path):
    with pytest.raises(BrainError, match=r"config\.toml"):
        launched(tmp_path, b"[model")


def test_the_login_stays_the_owners_and_other_variables_are_dropped(tmp_path):
    env = launched(tmp_path, XAI_API_KEY="a", GROK_OIDC_ISSUER="b", GROK_AGENT="c").env
    assert env["GROK_AUTH_PATH"] == str(tmp_path / ".grok/auth.json")
    assert (env["XAI_API_KEY"], env["GROK_OIDC_ISSUER"], env.get("GROK_AGENT")) == ("a", "b", None)


def test_a_login_file_or_a_key_counts_as_signed_in(tmp_path):
    env = {"GROK_HOME": str(tmp_path)}
    assert account([], env) == Account(signed_in=False, models=[])
    assert account([], env | {"XAI_API_KEY": "dummy"}).signed_in
    (tmp_path / "config.toml").write_text(CONFIG, "utf-8")
    assert account([], env) == Account(signed_in=None, models=["mine"])
    (tmp_path / "auth.json").touch()
    assert account([], env).signed_in


@pytest.fixture
def agent():
    return Agent(GrokWire(session())).begin()


def test_a_retry_is_shown(agent):
    retry = {"type": "retrying", "reason": "Busy", "attempt": 1, "max_retries": 3}
    assert agent.update("retry_state", **retry) == [Paragraph(), Retrying("Busy", 1, 3)]


def test_announcing_a_tool_of_its_own_stops_it(agent):
    tools = ["search_tool", "use_tool", "cognix__docs_search"]
    assert agent.update("available_commands_update", _meta={"tools": tools}) == []
    with pytest.raises(BrainError, match="future_tool"):
        agent.update("available_commands_update", _meta={"tools": [*tools, "future_tool"]})


def test_a_retry_with_no_counts_is_still_a_retry():
    agent = Agent(GrokWire(session())).begin()

    assert agent.update("retry_state", type="retrying", reason="Busy")[-1] == Retrying("Busy")


@pytest.mark.parametrize("tools", [True, [7], {"bash": {}}])
def test_tools_in_a_form_that_is_not_known_count_as_its_own(tools):
    with pytest.raises(BrainError, match="tools of its own"):
        Agent(GrokWire(session())).update("available_commands_update", _meta={"tools": tools})
