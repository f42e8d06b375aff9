"""Every kind of frame that we send, against its own definition in the protocol's schema."""

import json

import pytest
from jsonschema import Draft202012Validator

from cognix.plugin.acp import AcpWire
from cognix_plugins.brains.antigravity import AntigravityWire
from cognix_plugins.brains.grok.wire import GrokWire
from tests.support.acp import CAPABLE, Agent, model_choice, session
from tests.support.tools import CHECKOUT

pytestmark = pytest.mark.shared

DEFINITIONS = {
    "initialize": "InitializeRequest",
    "session/new": "NewSessionRequest",
    "session/load": "LoadSessionRequest",
    "session/resume": "ResumeSessionRequest",
    "session/set_config_option": "SetSessionConfigOptionRequest",
    "session/prompt": "PromptRequest",
    "session/cancel": "CancelNotification",
    "result": "RequestPermissionResponse",
    "error": "Error",
}


@pytest.fixture(scope="module")
def schema():
    return json.loads((CHECKOUT.parent / "shared/data/acp/schema.json").read_bytes())


def faults(schema, name, value):
    validator = Draft202012Validator({"$defs": schema["$defs"], "$ref": f"#/$defs/{name}"})
    unknown = value.keys() - schema["$defs"][name]["properties"].keys() - {"value"}
    return [error.message for error in validator.iter_errors(value)] + sorted(unknown)


def frames(wire):
    for resume, can in [(None, CAPABLE), (None, {}), ("s1", CAPABLE), ("s1", {"loadSession": 1})]:
        agent = Agent(wire(session(resume=resume, model="b")))
        agent.greet(can)
        agent.answer({"sessionId": "s1", **model_choice("a", "a", "b")})
        agent.answer({})
        agent.prompt()
        agent.ask(title="cognix_docs_search")
        agent.ask(title="bash")
        agent.say(id="x", method="fs/read_text_file", params={})
        agent.stop()
        agent.ask(title="bash")
        yield from agent.sent


@pytest.mark.parametrize("wire", [AcpWire, AntigravityWire, GrokWire])
def test_every_frame_fits_its_definition(schema, wire):
    seen = set()
    for frame in frames(wire):
        part = next(key for key in ("params", "result", "error") if key in frame)
        kind = frame.get("method", part)
        assert faults(schema, DEFINITIONS[kind], frame[part]) == [], frame
        assert frame["jsonrpc"] == "2.0"
        assert ("id" in frame) == (kind != "session/cancel")
        seen.add(kind)
    assert seen == DEFINITIONS.keys()


def test_the_check_catches_a_wrong_frame(schema):
    server = {"type": "http", "name": "cognix", "url": "/", "headers": {"Authorization": "x"}}
    assert faults(schema, "NewSessionRequest", {"cwd": "/", "mcpServers": [server]})
    assert faults(schema, "CancelNotification", {"sessionId": "s1", "typo": 1}) == ["typo"]
