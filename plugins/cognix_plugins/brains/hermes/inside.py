# mypy: disable-error-code="import-not-found, misc"
"""A plugin for Hermes. It is copied into Hermes' private home, and runs in Hermes' Python.

It builds the agent without Hermes' tools, memory and context files. It also turns failures into
ACP errors: Hermes would send them as the text of a completed answer.
"""

import json
import math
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
        return response

    async def resume_session(self, session_id: str, **params: Any) -> Any:
        state = self.session_manager.get_session(session_id)
        if state is None:  # Hermes would begin an empty one, under an id that it does not tell
            raise RequestError.resource_not_found(session_id)
        state.model = state.agent.model
        response = await super().resume_session(session_id=session_id, **params)
        self._check_tools(session_id)
        return response

    async def prompt(self, session_id: str, **params: Any) -> Any:
        response = await super().prompt(session_id=session_id, **params)
        agent = self.session_manager.get_session(session_id).agent
        if agent.failure and agent.status == 401:
            raise RequestError(_AUTH_REQUIRED, f"Authentication failed: {agent.failure}")
        if agent.failure:
            raise RequestError(_INTERNAL_ERROR, agent.failure)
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
        (session.SessionManager, "_make_agent"),
        (mcp_tool, "_CIRCUIT_BREAKER_THRESHOLD"),
    ]:
        if not hasattr(owner, name):
            reason = f"this Hermes has no `{owner.__name__}.{name}`"
            sys.stderr.write(f"\nFailed to load plugin 'cognix': {reason}\n")  # Hermes only logs it
            raise RuntimeError(reason)
    run_agent.AIAgent = Agent
    server.HermesACPAgent = Server
    # After three refused calls in a row, Hermes would take our server to be down for a minute.
    mcp_tool._CIRCUIT_BREAKER_THRESHOLD = math.inf
