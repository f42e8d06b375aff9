"""Each real CLI through a conversation that outgrows its window."""

import contextlib
import itertools
import json
import random

import pytest

from cognix._brains.probe.stage import dead_end
from cognix._plugins import Plugins
from cognix.testing import Say, ScriptedModel, Service, UsageLimit
from tests.support.tools import scrubbed_env

pytestmark = pytest.mark.real

REPLY_TOKENS = 25_000


def small_claude(home):
    """And an owner who has turned its compaction off in every way."""
    (home / ".claude").mkdir()
    env = {"DISABLE_AUTO_COMPACT": "1", "DISABLE_COMPACT": "1"}
    env["CLAUDE_CODE_AUTO_COMPACT_WINDOW"] = "100000"
    (home / ".claude/settings.json").write_text(json.dumps({"env": env}))
    state = json.loads((home / ".claude.json").read_text()) | {"autoCompactEnabled": False}
    (home / ".claude.json").write_text(json.dumps(state))


def small_codex(home):
    config = home / ".codex/config.toml"
    config.write_text(f"model_context_window = 100000\n{config.read_text()}")


def small_opencode(home):
    config = home / ".config/opencode/opencode.json"
    config.write_text(config.read_text().replace("1000000", "100000"))


def lazy_pi(home):
    (home / ".pi/agent/settings.json").write_text('{"compaction": {"enabled": false}}')


BRAINS = {
    "claude": ("claude", None, small_claude, 100_000),
    "codex": ("codex", ["codex-acp-successor"], small_codex, 95_000),
    "codex-zed": ("codex", None, small_codex, 95_000),
    "grok": ("grok", None, None, 200_000),
    "hermes": ("hermes", None, None, 200_000),
    "omp": ("omp", None, None, 128_000),
    "opencode": ("opencode", None, small_opencode, 100_000),
    "pi": ("pi", None, lazy_pi, 128_000),
}


@contextlib.contextmanager
def talking(folder, name, command=None, prepare=None):
    """The model starts each text with what it is. Summaries are short."""
    numbers, letters = itertools.count(), random.Random(0)

    def respond(request):
        short = not request.tools or "summar" in request.prompt.lower()
        words = (letters.randbytes(3).hex() for _ in range(300 if short else REPLY_TOKENS * 4 // 7))
        return Say(f"{'Summary' if short else 'Reply'}{next(numbers)} {' '.join(words)}")

    with ScriptedModel(respond, asides=False) as model:
        env = scrubbed_env(home := folder / "owner") | dead_end(model.url)
        env |= {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        brain = Plugins.installed().brains[name]
        env |= brain.probe.connect(home, model.url)
        if prepare:
            prepare(home)
        settings = {"command": command or brain.command, "allow_unproven": True}
        config = {"brain": name, "brains": {name: settings}}
        with Service(folder / "cognix", config, env=env, timeout=180) as service:
            yield service, model, brain


def used(service):
    usage = service.call("GET", "/context")["usage"]
    return usage["window"] - usage["free"]


@pytest.mark.parametrize("case", BRAINS)
def test_it_reports_its_window_and_compacts_out_of_sight(tmp_path, case):
    *how, window = BRAINS[case]
    with talking(tmp_path, *how) as (service, _, brain):
        sizes = []
        while sizes == sorted(sizes) and len(sizes) < 12:
            reply = service.ask("Go on.")
            assert "Summary" not in reply["text"]
            assert reply["text"].startswith("Reply"), reply["text"][:200]
            sizes.append(used(service))

        assert sizes[-1] < sizes[-2], f"it never compacted: {sizes}"
        assert sizes[2] - sizes[1] == pytest.approx(REPLY_TOKENS, rel=0.1)
        assert service.call("GET", "/context")["usage"]["window"] == window

        if "compact" in brain.can:
            service.ask("Go on.")
            before, tokens = used(service), service.call("GET", "/tokens")
            service.call("POST", "/context/summarize")
            service.until(lambda: not service.call("GET", "/context")["chore"])

            assert service.call("GET", "/context")["error"] is None
            assert used(service) < before
            assert service.call("GET", "/tokens") == tokens, "it was not the CLI that compacted"


def test_claude_reports_its_categories_at_no_cost_and_its_allowance(tmp_path):
    with talking(tmp_path, "claude") as (service, model, _):
        model.script(Say("Hello. " * 3000), UsageLimit(None))
        service.ask("Hello")
        usage = service.call("GET", "/context")["usage"]
        assert (len(model.requests), model.strays) == (1, [])
        assert usage["tools"] > 0
        assert usage["memory"] > 0
        assert "tools" not in usage["estimated"]

        service.ask("Hello")
        [allowance] = service.call("GET", "/status")["allowances"]
        assert (allowance["name"], allowance["used"]) == ("five-hour", 1)
