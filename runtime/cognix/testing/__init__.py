"""The test kit: drive a real agent CLI against a model that follows a script."""

from cognix._brains.scripted.dialect import ModelRequest
from cognix._brains.scripted.model import ScriptedModel
from cognix._brains.scripted.parts import (
    CallTool,
    Disconnect,
    Refuse,
    Reply,
    Say,
    Stall,
    Think,
    UsageLimit,
)
from cognix.testing._service import Service
from cognix.testing._suite import brain_suite

__all__ = [
    "CallTool",
    "Disconnect",
    "ModelRequest",
    "Refuse",
    "Reply",
    "Say",
    "ScriptedModel",
    "Service",
    "Stall",
    "Think",
    "UsageLimit",
    "brain_suite",
]
