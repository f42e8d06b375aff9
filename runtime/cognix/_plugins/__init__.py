"""The runtime's side of the plugin API: finding plugins, checking them, and serving them."""

from .registry import Plugins

__all__ = ["Plugins"]
