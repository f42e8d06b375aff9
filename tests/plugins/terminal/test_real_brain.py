from datetime import UTC, datetime, timedelta, timezone

import pytest

from cognix.testing import CallTool, Refuse, Say, ScriptedModel, Service, UsageLimit
from tests.support import claude

pytestmark = pytest.mark.real


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def service(model, tmp_path):
    config = claude.config(claude.setup(tmp_path / "claude", model.url))
    with Service(tmp_path / "home", config, env={"LANG": "C.UTF-8", "TZ": "UTC"}) as service:
        yield service


def test_claude_code_retries_raises_a_card_and_meets_its_limit(model, service, terminal):
    resets = datetime.now(UTC).replace(second=0, microsecond=0) + timedelta(hours=2)
    remember = CallTool("memory_add", {"text": "Tea at five"})
    model.script(Refuse(529, "Overloaded"), remember, Say("Noted."), UsageLimit(resets))
    service.call("PATCH", "/settings", {"timezone": "Europe/Istanbul"})
    chat = terminal()
    chat.until(lambda shown: "Claude Code" in shown and shown.endswith("›"))

    chat.enter("Remember my tea")
    chat.sees("· Retrying", "┃ +Tea at five")
    chat.enter("/confirm")
    chat.until(lambda shown: "Noted." in shown and shown.endswith("of context\n›"))
    chat.enter("More")

    here = resets.astimezone(timezone(timedelta(hours=3)))
    assert "/continue" not in chat.sees("! The provider's usage limit", f"{here:%H:%M}")
