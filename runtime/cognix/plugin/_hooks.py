"""The hooks. A plugin is a module with some of these, under the entry point group `cognix`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pluggy

from ._app import App
from ._brains import Brain, BrainProtocol
from ._hosts import HostKind
from ._surfaces import Surface
from ._tools import ToolFamily
from ._watches import WatchKind

if TYPE_CHECKING:
    import click

API_VERSION = 1
"""A plugin module may set `COGNIX_API` to the version that it was written for."""

hookimpl = pluggy.HookimplMarker("cognix")
hookspec = pluggy.HookspecMarker("cognix")


@hookspec
def cognix_brains() -> Iterable[Brain | BrainProtocol]:
    """Declare agent CLIs, and protocols for the brains that owners add in their config."""
    return ()


@hookspec
def cognix_tool_families(app: App) -> Iterable[ToolFamily]:
    """Declare tools that every host has."""
    return ()


@hookspec
def cognix_watch_kinds(app: App) -> Iterable[WatchKind]:
    """Declare what can be watched on every host."""
    return ()


@hookspec
def cognix_hosts() -> Iterable[HostKind]:
    """Declare kinds of host."""
    return ()


@hookspec
def cognix_commands() -> Iterable["click.Command"]:
    """Declare commands that belong to no one host or surface."""
    return ()


@hookspec
def cognix_surfaces() -> Iterable[Surface]:
    """Declare surfaces."""
    return ()
