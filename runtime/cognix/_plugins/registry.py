"""Finds the installed plugins and collects what they declare. A bad one costs only itself."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import entry_points
from typing import Any, TypeVar, cast

import click

from cognix.plugin import (
    App,
    Attachment,
    Brain,
    BrainProtocol,
    ConfigError,
    Host,
    HostConfig,
    HostKind,
    Surface,
    ToolFamily,
    WatchKind,
    redact,
)

from .loading import SHIPPED, Plugin, ask, checked, guarded, load_plugin

T = TypeVar("T")

_FIRST = "terminal"
"""It brings most commands, which then wait for no other plugin to load."""

_RESERVED: dict[type, Sequence[str]] = {
    Brain: ["none"],
    Surface: ["api"],
    click.Command: [
        "allow",
        "serve",
        "service",
        "doctor",
        "docs",
        "brains",
        "backup",
        "restore",
        "eval",
        "demo",
        "hosts",
    ],
}


class Plugins:
    """The plugins of one process, loaded in order and only as far as a question needs.

    A name belongs to the first plugin that declares it, so a later one cannot change an answer.
    """

    def __init__(self, loaders: Iterable[tuple[str, Callable[[], object]]]) -> None:
        self._waiting = deque(loaders)
        self._loaded: dict[str, Plugin] = {}
        self._declared: dict[type, dict[str, Any]] = defaultdict(dict)
        self._problems: list[str] = []

    @classmethod
    def installed(cls) -> "Plugins":
        """Ours first, so that a stranger's plugin cannot take a shipped name or delay it."""
        points = sorted(
            entry_points(group="cognix"),
            key=lambda it: (not it.value.startswith(SHIPPED), it.name != _FIRST, it.name),
        )
        return cls((point.name, point.load) for point in points)

    @property
    def problems(self) -> list[str]:
        """A line for each plugin that could not be used."""
        self._load_all()
        return self._problems

    @property
    def brains(self) -> dict[str, Brain]:
        return self._find(Brain)

    @property
    def protocols(self) -> dict[str, BrainProtocol]:
        return self._find(BrainProtocol)

    @property
    def surfaces(self) -> dict[str, Surface]:
        return self._find(Surface)

    def hosts(self, *, until: str | None = None) -> dict[str, HostKind]:
        return self._find(HostKind, until)

    def commands(self, *, until: str | None = None) -> dict[str, click.Command]:
        return self._find(click.Command, until)

    def open_host(self, config: HostConfig) -> Host | None:
        """None if its plugin failed. Raises `ConfigError` if the fault is the config's."""
        kind = self.hosts(until=config.kind)[config.kind]
        try:
            return guarded(lambda: checked(kind.open(config), Host))
        except ConfigError:
            raise
        except Exception as error:
            self._report(self._owner(kind).name, "open its host", error)
            return None

    def families(self, app: App) -> list[tuple[Plugin, Sequence[ToolFamily]]]:
        """Each plugin's tools, ours first."""
        return self._ask_each("cognix_tool_families", ToolFamily, app, "tools")

    def adapted(self, family: ToolFamily, kind: str, host: Host) -> ToolFamily:
        """The family as that host offers it; unchanged if the host's plugin fails."""
        try:
            return checked(host.adapt(family), ToolFamily)
        except Exception as error:
            self._report(self.of_host(kind).name, "adapt the tools", error)
            return family

    def of_host(self, kind: str) -> Plugin:
        return self._owner(self.hosts()[kind])

    def attach(self, place: Surface | HostKind, attach: Callable[[], object]) -> Attachment | None:
        """In this thread, since it may read the store. Raises `ConfigError`."""
        try:
            attachment = attach()
            return None if attachment is None else cast(Attachment, checked(attachment, Attachment))
        except ConfigError:
            raise
        except Exception as error:
            self._report(self._owner(place).name, "attach", error)
            return None

    def watch_kinds(self, app: App) -> list[WatchKind]:
        return [
            kind
            for _, kinds in self._ask_each("cognix_watch_kinds", WatchKind, app, "watches")
            for kind in kinds
        ]

    def _ask_each(
        self, hook: str, kind: type, app: App, what: str
    ) -> list[tuple[Plugin, Sequence[Any]]]:
        self._load_all()
        found: list[tuple[Plugin, Sequence[Any]]] = []
        for plugin in self._loaded.values():
            try:
                found.append((plugin, guarded(ask, getattr(plugin.hooks, hook), kind, app=app)))
            except Exception as error:
                self._report(plugin.name, f"declare its {what}", error)
        return found

    def _find(self, kind: type[T], until: str | None = None) -> dict[str, T]:
        while self._waiting and until not in self._declared[kind]:
            self._load_next()
        return self._declared[kind]

    def _load_all(self) -> None:
        while self._waiting:
            self._load_next()

    def _load_next(self) -> None:
        name, load = self._waiting.popleft()
        try:
            if name in self._loaded:
                raise ValueError("another plugin has that name")
            plugin = guarded(load_plugin, name, load)
            self._check_names(plugin)
        except Exception as error:
            self._report(name, "load", error)
            return
        self._loaded[name] = plugin
        for kind, item in plugin.declared:
            self._declared[kind][item.name] = item

    def _check_names(self, plugin: Plugin) -> None:
        names = [(kind, item.name) for kind, item in plugin.declared]
        for kind, name in names:
            taken = [*self._declared[kind], *_RESERVED.get(kind, ())]
            if name in taken or names.count((kind, name)) > 1:
                raise ValueError(f"the {kind.__name__} name `{name}` is taken")

    def _owner(self, item: Surface | HostKind) -> Plugin:
        return next(it for it in self._loaded.values() if any(item is d for _, d in it.declared))

    def _report(self, plugin: str, doing: str, error: Exception) -> None:
        problem = f"The plugin `{plugin}` failed to {doing}: {type(error).__name__}: {error}"
        if (line := redact(problem)) not in self._problems:
            self._problems.append(line)
