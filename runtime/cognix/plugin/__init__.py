"""The plugin API: all that a brain, a tool family, a host or a surface needs to declare itself."""

from ._app import App, Passage
from ._brains import Account, Brain, BrainProtocol
from ._hooks import API_VERSION, hookimpl
from ._hosts import ConfigError, Host, HostConfig, HostKind, config_path, host_config
from ._json import Json, JsonObject
from ._probe import Attempts, Probe, Stage
from ._secrets import REDACTED, redact, register_secret
from ._session import Launch, Session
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
    "Account",
    "App",
    "Attempts",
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
    "Probe",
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
    "Stage",
    "Surface",
    "Text",
    "Thinking",
    "Tool",
    "ToolError",
    "ToolFamily",
    "Wire",
    "config_path",
    "decode_text",
    "hookimpl",
    "host_config",
    "parameters",
    "redact",
    "register_secret",
    "visible",
]
