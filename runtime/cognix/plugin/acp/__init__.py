"""The Agent Client Protocol, for a plugin that locks an agent which speaks it."""

from ._wire import AcpWire, ControlWire, answer_permission, launch_unlocked

__all__ = ["AcpWire", "ControlWire", "answer_permission", "launch_unlocked"]
