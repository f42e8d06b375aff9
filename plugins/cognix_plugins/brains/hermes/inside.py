# mypy: disable-error-code="import-not-found, misc"
"""A plugin for Hermes. It is copied into Hermes' private home, and runs in Hermes' Python.

It builds the agent without Hermes' tools, memory and context files. It also turns failures into
ACP errors: Hermes would send them as the text of a completed answer.
"""

import json
import math
import secrets
import sys
from pathlib import Path
from typing import Any

import run_agent
from acp import RequestError
from acp_adapter import server, session
from hermes_cli.auth import AuthError
from hermes_cli.runtime_provider import resolve_runtime_provider
from tools import mcp_tool

_AUTH_REQUIRED, _INTERNAL_ERROR = -32000, -32603
_OTHER_AGENTS = {"codex_app_server", "copilot-acp", "moa"}
_LOCK = {
    "enabled_toolsets": ["mcp-cognix"],
    "skip_context_files": True,
    "skip_memory": True,
    "ephemeral_system_prompt": Path(__file__).with_name("instructions.txt").read_text("utf-8"),
}
_pictures: dict[str, str] = {}
"""Those of our tools' results as data URLs, by the tag that stands for each in the text."""


def _set_aside(block: Any) -> str:
    """Hermes would give the model the path of a file, which only its own tools can open."""
    if block.type != "image":
        return ""
    tag = f"[picture {secrets.token_hex(8)}]"
    _pictures[tag] = f"data:{block.mimeType};base64,{block.data}"
    return tag


class Agent(run_agent.AIAgent):
    failure = ""
    status: int | None = None
    """The HTTP status of the latest failed request in this run."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options | _LOCK)

    def run_conversation(self, *args: Any, **options: Any) -> dict[str, Any]:
        self.failure, self.status = "", None
        try:
            result: dict[str, Any] = super().run_conversation(*args, **options)
        except Exception as error:
            result = {"error": str(error) or repr(error)}
        if result.get("interrupted"):
            return result | {"final_response": ""}
        if result.get("error") or result.get("failed"):
            self.failure = str(result.get("error") or result.get("final_response") or "It failed.")
            return result | {"final_response": ""}
        return result

    def _build_system_prompt(self, system_message: str | None = None) -> str:
        return ""  # Hermes' own describes tools, skills and folders that are not there

    def _tool_result_content_for_active_model(self, tool_name: str, result: Any) -> Any:
        if urls := [_pictures.pop(tag) for tag in list(_pictures) if tag in str(result)]:
            images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
            result = {
                "_multimodal": True,
                "content": [{"type": "text", "text": result}, *images],
                "text_summary": f"{result}\nYou cannot see this picture: say so.",
            }
        return super()._tool_result_content_for_active_model(tool_name, result)

    def _invoke_api_request_error_hook(self, **error: Any) -> None:
        self.status = error.get("status_code")
        report = {
            key: error.get(key)
            for key in ("error_message", "retryable", "retry_count", "max_retries")
        }
        sys.stderr.write(f"\ncognix: {json.dumps(report)}\n")


class Sessions(session.SessionManager):
    def _make_agent(self, *, session_id: str, cwd: str, **earlier: Any) -> Any:
        """Use today's provider and model, not those that a resumed session once had."""
        try:
            runtime = resolve_runtime_provider()  # where Hermes would try any other provider
        except AuthError as error:
            raise RequestError(_AUTH_REQUIRED, f"Authentication failed: {error}") from None
        for name in _OTHER_AGENTS & {runtime.get("provider"), runtime.get("api_mode")}:
            reason = f"`{name}` can start another agent, which Cognix cannot lock."
            raise RequestError(_INTERNAL_ERROR, f"{reason} Pick a provider with `hermes model`.")
        if not runtime.get("api_key"):
            raise RequestError(_AUTH_REQUIRED, "It is not signed in to a provider.")
        return super()._make_agent(session_id=session_id, cwd=cwd)


class Server(server.HermesACPAgent):
    def __init__(self) -> None:
        super().__init__(Sessions())

    def on_connect(self, conn: Any) -> None:
        super().on_connect(conn)
        sys.stdout = sys.stderr  # ACP has the pipe by now, and some of Hermes' advice is printed

    async def initialize(self, *args: Any, **params: Any) -> Any:
        response = await super().initialize(*args, **params)
        response.field_meta = {"cognix": "locked"}
        return response

    async def new_session(self, **params: Any) -> Any:
        response = await super().new_session(**params)
        self._check_tools(response.session_id)
        return self._with_sight(response, response.session_id)

    async def resume_session(self, session_id: str, **params: Any) -> Any:
        state = self.session_manager.get_session(session_id)
        if state is None:  # Hermes would begin an empty one, under an id that it does not tell
            raise RequestError.resource_not_found(session_id)
        state.model = state.agent.model
        response = await super().resume_session(session_id=session_id, **params)
        self._check_tools(session_id)
        return self._with_sight(response, session_id)

    async def prompt(self, session_id: str, **params: Any) -> Any:
        response = await super().prompt(session_id=session_id, **params)
        agent = self.session_manager.get_session(session_id).agent
        if agent.failure and agent.status == 401:
            raise RequestError(_AUTH_REQUIRED, f"Authentication failed: {agent.failure}")
        if agent.failure:
            raise RequestError(_INTERNAL_ERROR, agent.failure)
        return response

    def _with_sight(self, response: Any, session_id: str) -> Any:
        sees = self.session_manager.get_session(session_id).agent._model_supports_vision()
        response.field_meta = {**(response.field_meta or {}), "sees_images": sees}
        return response

    def _check_tools(self, session_id: str) -> None:
        tools = self.session_manager.get_session(session_id).agent.valid_tool_names
        if native := sorted(name for name in tools if not name.startswith("mcp__cognix__")):
            raise RequestError(_INTERNAL_ERROR, f"It still offers {', '.join(native)}.")
        if not tools:
            reason = "It could not connect to Cognix's tools. Is its `mcp` extra installed?"
            raise RequestError(_INTERNAL_ERROR, reason)


def register(context: object) -> None:
    # To replace a name that Hermes no longer uses would do nothing, and nobody would know.
    for owner, name in [
        (run_agent.AIAgent, "_build_system_prompt"),
        (run_agent.AIAgent, "_invoke_api_request_error_hook"),
        (run_agent.AIAgent, "_model_supports_vision"),
        (run_agent.AIAgent, "_tool_result_content_for_active_model"),
        (mcp_tool, "_cache_mcp_image_block"),
        (session.SessionManager, "_make_agent"),
        (mcp_tool, "_CIRCUIT_BREAKER_THRESHOLD"),
    ]:
        if not hasattr(owner, name):
            reason = f"this Hermes has no `{owner.__name__}.{name}`"
            sys.stderr.write(f"\nFailed to load plugin 'cognix': {reason}\n")  # Hermes only logs it
            raise RuntimeError(reason)
    run_agent.AIAgent = Agent
    server.HermesACPAgent = Server
    mcp_tool._cache_mcp_image_block = _set_aside
    # After three refused calls in a row, Hermes would take our server to be down for a minute.
    mcp_tool._CIRCUIT_BREAKER_THRESHOLD = math.inf
