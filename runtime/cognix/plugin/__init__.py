"""The plugin API: all that a brain, a tool family, a host or a surface needs to declare itself."""

from cognix._home.host_config import HostConfig
from cognix._model.commands import downloads_code
from cognix._model.errors import ConfigError, OutcomeUnknown, ToolError
from cognix._model.files import File, FileData
from cognix._model.json_values import Json, JsonObject
from cognix._model.links import Screen, Source, Thing
from cognix._model.secrets import REDACTED, holds_placeholder, redact, register_secret
from cognix._model.text import NotTextError, decode_text, visible
from cognix._model.words import split_words, stem

from ._app import Activity, Agents, App, Docs, Files, Findings, Passage, Settings, Texts, Watches
from ._brains import Account, Brain, BrainProtocol
from ._hooks import API_VERSION, hookimpl
from ._hosts import Classes, ClassLine, Host, HostKind, Launcher, config_path, host_config, launcher
from ._link import Attachment, Delivery, Link
from ._private_files import is_private
from ._probe import Attempts, Probe, Stage
from ._session import Job, Launch, Session
from ._surfaces import Surface
from ._threads import off_the_loop
from ._tools import (
    Call,
    Conflict,
    CredentialNeeded,
    Extent,
    Gateway,
    Preview,
    Refused,
    Result,
    Risk,
    Tool,
    ToolFamily,
    parameters,
)
from ._watches import Feed, Notebook, Publish, Report, WatchKind
from ._wire import (
    Allowance,
    BrainError,
    Edit,
    Ended,
    Handshake,
    Identity,
    Occupancy,
    Paragraph,
    Permission,
    Reading,
    Ready,
    Retrying,
    Send,
    Signal,
    Spent,
    Text,
    Thinking,
    Wire,
    Work,
)

__all__ = [
    "API_VERSION",
    "REDACTED",
    "Account",
    "Activity",
    "Agents",
    "Allowance",
    "App",
    "Attachment",
    "Attempts",
    "Brain",
    "BrainError",
    "BrainProtocol",
    "Call",
    "ClassLine",
    "Classes",
    "ConfigError",
    "Conflict",
    "CredentialNeeded",
    "Delivery",
    "Docs",
    "Edit",
    "Ended",
    "Extent",
    "Feed",
    "File",
    "FileData",
    "Files",
    "Findings",
    "Gateway",
    "Handshake",
    "Host",
    "HostConfig",
    "HostKind",
    "Identity",
    "Job",
    "Json",
    "JsonObject",
    "Launch",
    "Launcher",
    "Link",
    "NotTextError",
    "Notebook",
    "Occupancy",
    "OutcomeUnknown",
    "Paragraph",
    "Passage",
    "Permission",
    "Preview",
    "Probe",
    "Publish",
    "Reading",
    "Ready",
    "Refused",
    "Report",
    "Result",
    "Retrying",
    "Risk",
    "Screen",
    "Send",
    "Session",
    "Settings",
    "Signal",
    "Source",
    "Spent",
    "Stage",
    "Surface",
    "Text",
    "Texts",
    "Thing",
    "Thinking",
    "Tool",
    "ToolError",
    "ToolFamily",
    "WatchKind",
    "Watches",
    "Wire",
    "Work",
    "config_path",
    "decode_text",
    "downloads_code",
    "holds_placeholder",
    "hookimpl",
    "host_config",
    "is_private",
    "launcher",
    "off_the_loop",
    "parameters",
    "redact",
    "register_secret",
    "split_words",
    "stem",
    "visible",
]
