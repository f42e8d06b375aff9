"""ACP with Grok's additions: an agent of our own, a system prompt, and news of retries."""

from collections.abc import Iterator

from cognix.plugin import BrainError, JsonObject, Occupancy, Paragraph, Retrying, Session, Signal
from cognix.plugin.acp import AcpWire
from cognix.plugin.frames import count, dig, items, objects, text

BROKERS = ("search_tool", "use_tool")
"""Grok never offers an MCP tool to the model. One of these describes it, and the other calls it."""
_TOKENS = (
    "input_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
    "output_tokens",
)
_AGENT = {
    "name": "cognix",
    "description": "Answers for Cognix",
    "toolConfig": {"tools": [{"id": f"GrokBuild:{name}"} for name in BROKERS]},
    "injectDefaultTools": False,
    "disallowedTools": ["web_search", "x_search"],
    "discoverSkills": False,
    "agentsMd": False,
}


class GrokWire(AcpWire):
    def __init__(self, session: Session) -> None:
        super().__init__(session, instructed=True, defuse_mentions=True)

    def meta(self, method: str) -> JsonObject:
        if method in ("session/new", "session/load", "session/resume"):
            tools = ", ".join(f"cognix__{tool}" for tool in self.session.tools)
            guide = f"Call Cognix's tools with `use_tool`, never from a file. They are: {tools}."
            return {
                "agentProfile": _AGENT,
                "modelId": self.session.model,  # to choose it later would undo the system prompt
                "systemPromptOverride": f"{self.session.instructions}\n\n{guide}",
                # An interactive session would not wait for our tools.
                "startupHints": {"nonInteractive": True, "skipGitStatus": True},
            }
        # Or it would move a long prompt to a file that the model cannot read.
        return {"verbatim": True} if method == "session/prompt" else {}

    def receive(self, frame: JsonObject) -> Iterator[Signal]:
        if models := dig(frame, "result", "models"):
            self.sees_images = True  # it says that it takes none, and yet passes them on
        for model in objects(models, "availableModels"):
            if model.get("modelId") == text(models, "currentModelId"):
                self.window = count(model, "_meta", "totalContextTokens") or None
        update = dig(frame, "params", "update")
        match text(update, "sessionUpdate"):
            case "retry_state" if self.running and update.get("type") == "retrying":
                yield Paragraph()  # the answer starts over
                tries = (count(update, name) or None for name in ("attempt", "max_retries"))
                yield Retrying(text(update, "reason"), *tries)
            case "response_completed" if self.running:
                if used := sum(count(update, "usage", name) for name in _TOKENS):
                    yield Occupancy(used=used, window=self.window)
            case "available_commands_update":
                tools = map(str, items(update, "_meta", "tools"))
                if own := [t for t in tools if t not in BROKERS and not t.startswith("cognix__")]:
                    raise BrainError(f"It has tools of its own: {', '.join(own)}.")
            case _:
                yield from super().receive(frame)
