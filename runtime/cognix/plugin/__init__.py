"""The plugin API: all that a brain, a tool family, a host or a surface needs to declare itself."""

from ._app import App, Passage
from ._brains import Brain, BrainProtocol, Launch, Session
from ._hooks import API_VERSION, hookimpl
from ._hosts import ConfigError, Host, HostConfig, HostKind
from ._json import Json, JsonObject
from ._secrets import REDACTED, redact, register_secret
from ._surfaces import Surface
from ._text import decode_text, visible
from ._tools import (
    Call,
    Conflict,
    CredentialNeeded,
    Preview,
    Refused,
    Result,
    Risk,
    Screen,
    Source,
    Tool,
    ToolError,
    ToolFamily,
    parameters,
)
from ._wire import (
    BrainError,
    Ended,
    Handshake,
    Identity,
    Paragraph,
    Ready,
    Retrying,
    Send,
    Signal,
    Spent,
    Text,
    Thinking,
    Wire,
)

__all__ = [
    "API_VERSION",
    "REDACTED",
    "App",
    "Brain",
    "BrainError",
    "BrainProtocol",
    "Call",
    "ConfigError",
    "Conflict",
    "CredentialNeeded",
    "Ended",
    "Handshake",
    "Host",
    "HostConfig",
    "HostKind",
    "Identity",
    "Json",
    "JsonObject",
    "Launch",
    "Paragraph",
    "Passage",
    "Preview",
    "Ready",
    "Refused",
    "Result",
    "Retrying",
    "Risk",
    "Screen",
    "Send",
    "Session",
    "Signal",
    "Source",
    "Spent",
    "Surface",
    "Text",
    "Thinking",
    "Tool",
    "ToolError",
    "ToolFamily",
    "Wire",
    "decode_text",
    "hookimpl",
    "parameters",
    "redact",
    "register_secret",
    "visible",
]
