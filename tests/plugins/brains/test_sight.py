"""Which models of a CLI are taken to see pictures."""

import json

import pytest

from cognix.plugin.acp import AcpWire
from cognix.testing import brain_suite
from cognix_plugins.brains.codex.catalog import text_only
from cognix_plugins.brains.opencode import models
from tests.support.acp import Agent, session
from tests.support.files import PNG
from tests.support.tools import PATH


@pytest.mark.parametrize(
    ("takes", "model", "sees"), [(True, "a", True), (True, "b", False), (False, "a", False)]
)
def test_an_acp_agent_must_take_pictures_and_its_model_see_them(takes, model, sees):
    wire = AcpWire(session())
    wire.text_only_models = {"b"}
    agent = Agent(wire)

    agent.answer({"agentCapabilities": {"promptCapabilities": {"image": takes}}})
    agent.answer({"sessionId": "s1", "configOptions": [{"id": "model", "currentValue": model}]})

    assert wire.sees_images is sees


def test_codex_goes_by_its_catalog():
    entries = [
        {"slug": "unsaid"},
        {"slug": "both", "input_modalities": ["text", "image"]},
        {"slug": "text", "input_modalities": ["text"]},
    ]

    assert text_only(entries) == {"text"}


def test_opencode_goes_by_the_owners_settings_and_then_by_its_catalog(tmp_path):
    text, both = ({"modalities": {"input": it}} for it in (["text"], ["text", "image"]))
    (cache := tmp_path / ".cache/opencode").mkdir(parents=True)
    listed = {"big": {"models": {"text": text, "both": both, "mended": text}}}
    (cache / "models.json").write_text(json.dumps(listed))
    providers = {
        "big": {"models": {"both": {}, "mended": both, "alias": {"id": "text"}, "new": {}}},
        "own": {"npm": "sdk", "models": {"unsaid": {}, "both": both}},
    }

    found = models.text_only({"HOME": str(tmp_path)}, {"provider": providers})

    assert found == {"big/text", "big/alias", "own/unsaid"}


@pytest.mark.real
@pytest.mark.parametrize("name", ["omp", "opencode", "pi"])
def test_the_owner_is_told_of_a_model_that_cannot_see(tmp_path, name):
    suite = brain_suite(name, path=PATH, sees_images=False)()
    with suite._running(tmp_path) as (service, model):
        service.call("PATCH", "/settings", {"model": "scripted/two"})
        reply = service.ask("Look", files=[service.upload("a.png", PNG)])

        suite._check_picture(reply, model, before=0)
