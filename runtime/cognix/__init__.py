"""Cognix: a copilot that lives beside an app and runs on its owner's agent CLI.

Three modules are public: `cognix.plugin` to extend the service, `cognix.client` to talk to it,
and `cognix.testing` to test either. Every name with a leading underscore may change.
"""

__version__ = "0.1.0"
