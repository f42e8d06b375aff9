"""The probe in front of the real Claude Code, as an owner meets it."""

import json

import pytest

from cognix.testing import ScriptedModel, Service
from tests.support import claude
from tests.support.tools import tool

pytestmark = pytest.mark.real

STRIP_THE_LOCK = """
for word; do
    shift
    case $word in --tools | --setting-sources | "" | --settings=*) ;; *) set -- "$@" "$word" ;; esac
done
unset CLAUDE_CODE_RESTRICTED
"""


def test_a_verdict_lasts_until_the_command_changes_and_a_broken_lock_is_caught(tmp_path):
    """Each way in which an owner can name a provider names this one, yet no probe reaches it."""
    home, wrapper = tmp_path / "owner", tmp_path / "wrapper"
    proof = tmp_path / "cognix/proofs/claude.json"

    def wrap(lines):
        gateway = f"export ANTHROPIC_BASE_URL={model.url}"
        wrapper.write_text(f'#!/bin/sh\n{gateway}\n{lines}\nexec "{tool("claude")}" "$@"\n')
        wrapper.chmod(0o700)

    with ScriptedModel() as model:
        env = claude.setup(home, model.url) | {"CLAUDE_CONFIG_DIR": str(home / "own")}
        (home / "own").mkdir()
        (home / "own/settings.json").write_text(json.dumps({"env": env}))
        wrap("")
        config = claude.config(env, command=[wrapper], allow_unproven=False)
        with Service(tmp_path / "cognix", config, env=env, timeout=300) as service:
            assert service.ask("First question")["text"] == "OK"
            taken = proof.stat().st_mtime_ns
            service.stop()
            service.start()
            assert service.ask("Second question")["text"] == "OK"
            assert proof.stat().st_mtime_ns == taken

            service.stop()
            wrap(STRIP_THE_LOCK)
            service.start()
            reply = service.ask("Third question")

    assert json.loads(proof.read_text())["verdict"]["result"] == "open"
    assert reply["outcome"] == "failed"
    assert "does not hold" in reply["reason"]
    assert "`allow_unproven = true` under [brains.claude]" in reply["reason"]
    assert (len(model.requests), model.asides) == (2, [])
