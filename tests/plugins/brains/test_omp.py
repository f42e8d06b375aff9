import json
from pathlib import Path

import pytest

from cognix.plugin import BrainError, Ended, Retrying, Text
from cognix_plugins.brains.omp.lock import launch
from cognix_plugins.brains.omp.owner import login_files
from cognix_plugins.brains.omp.wire import OmpWire
from tests.support.acp import Agent, session

CONFIG = "modelRoles:\n  default: acme/é\ndefaultThinkingLevel: off\nextensions: [mine.js]\n"


def launched(home, config):
    (home / ".omp/agent").mkdir(parents=True)
    (home / ".omp/agent/config.yml").write_bytes(config)
    return launch(session(env={"HOME": str(home)}, scratch=home / "scratch", keep=home))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_the_owners_choice_of_model_is_kept(tmp_path, encoding):
    env = launched(tmp_path, CONFIG.replace("\n", "\r\n").encode(encoding)).env
    config = json.loads(Path(env["PI_CODING_AGENT_DIR"], "config.yml").read_bytes())
    assert (config["modelRoles"], config["defaultThinkingLevel"]) == ({"default": "acme/é"}, "off")
    assert "extensions" not in config


@pytest.mark.parametrize("config", [b"a: [", b"- a list"])
def test_a_broken_configuration_is_named(tmp_path, config):
    with pytest.raises(BrainError, match=r"config\.yml"):
        launched(tmp_path, config)


@pytest.mark.parametrize(
    ("env", "folder"),
    [
        ({}, ".omp/agent"),
        ({"OMP_PROFILE": "work"}, ".omp/profiles/work/agent"),
        ({"PI_CODING_AGENT_DIR": "~/own"}, "own"),
        ({"XDG_DATA_HOME": "~/migrated"}, "migrated/omp"),
        ({"XDG_DATA_HOME": "~/unused"}, ".omp/agent"),
    ],
)
def test_logins_are_found_where_omp_keeps_them(tmp_path, env, folder):
    (tmp_path / "migrated/omp").mkdir(parents=True)
    env = {name: value.replace("~", str(tmp_path)) for name, value in (env | {"HOME": "~"}).items()}
    assert login_files(env)["agent/agent.db"] == tmp_path / folder / "agent.db"


@pytest.fixture
def agent():
    return Agent(OmpWire(session())).begin()


@pytest.mark.parametrize(
    ("status", "outcome"), [(401, "logged_out"), (402, "limit"), (429, "limit"), (500, "failed")]
)
def test_an_error_is_an_ending_and_never_the_answer(agent, status, outcome):
    error = f"{status} No\nNo (type=no)"
    agent.say(method="_cognix/answered", params={"error": error, "status": status})
    assert agent.chunk(error) == []
    assert agent.answer({"stopReason": "end_turn"}) == [Ended(outcome, f"{status} No")]

    agent.prompt()
    assert agent.chunk(error) == [Text(error)]
    assert agent.answer({"stopReason": "end_turn"}) == [Ended("completed")]


def test_an_error_that_a_retry_cures_is_only_a_retry(agent):
    agent.say(method="_cognix/answered", params={"error": "Busy"})
    retry = agent.say(method="_cognix/retry", params={"error": "Busy", "attempt": 1, "attempts": 3})
    assert retry == [Retrying("Busy", 1, 3)]
    assert agent.chunk("Back.") == [Text("Back.")]
    agent.say(method="_cognix/answered", params={"error": ""})
    assert agent.answer({"stopReason": "end_turn"}) == [Ended("completed")]


def test_it_does_not_answer_without_our_tools(agent):
    with pytest.raises(BrainError, match="could not connect"):
        agent.say(method="_cognix/no_tools", params={})


def test_a_broken_configuration_is_never_quoted(tmp_path):
    with pytest.raises(BrainError, match=r"it is not valid YAML at line 2\.$"):
        launched(tmp_path, b"auth:\n  token: sk-secret: [\n")


def test_a_retry_with_no_counts_is_still_a_retry():
    agent = Agent(OmpWire(session())).begin()

    said = agent.say(method="_cognix/retry", params={"error": "Busy", "attempt": "1"})

    assert said == [Retrying("Busy")]
