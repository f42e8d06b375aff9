from cognix_plugins.brains.antigravity import cognix_brains
from tests.support.acp import Agent, session


def test_it_claims_no_proof_and_no_ability_that_was_never_seen():
    [brain] = cognix_brains()
    assert (brain.probe, brain.can) == (None, frozenset())


def test_it_is_asked_for_our_server_and_none_of_its_own_tools():
    [brain] = cognix_brains()
    launch = brain.launch(session(command=brain.command, env={"GEMINI_API_KEY": "dummy"}))
    agent = Agent(launch.wire)
    agent.greet()

    assert (launch.argv[0], launch.env) == ("agy_acp_server.par", {"GEMINI_API_KEY": "dummy"})
    assert agent.request["params"]["_meta"] == {"agy": {"enabledTools": []}}
    assert [server["name"] for server in agent.request["params"]["mcpServers"]] == ["cognix"]

    agent.answer({"sessionId": "s1"})
    agent.prompt("See @/secret")
    [block] = agent.request["params"]["prompt"]
    assert "Be brief." in block["text"]
    assert "@" not in block["text"]
    assert agent.ask(title="run_command") == "reject_once"
