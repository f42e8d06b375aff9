"""The real Claude Code as the brain, with a scripted model that behaves as `brain.py` does."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cognix.testing import CallTool, ModelRequest, Reply, Say, ScriptedModel

from .brain import REPLY, call_in


@contextlib.contextmanager
def open_claude(program: Path) -> Iterator[dict[str, Any]]:
    """Give the table `[brains.claude]`. HOME is the service's, which is a temporary one."""

    def respond(request: ModelRequest) -> Reply:
        model.requests.clear()  # each holds the whole conversation
        said = [it["content"] for it in request.body["messages"] if it["role"] == "user"][-1]
        last = {"type": "text"} if isinstance(said, str) else said[-1]
        has_result = last["type"] == "tool_result"
        call = None if has_result else call_in(request.prompt)
        return CallTool(*call) if call else Say(*REPLY)

    with ScriptedModel(respond) as model:
        env = {
            "ANTHROPIC_BASE_URL": model.url,
            "CLAUDE_CODE_OAUTH_TOKEN": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        yield {"command": [program.absolute()], "env": env, "allow_unproven": True}
