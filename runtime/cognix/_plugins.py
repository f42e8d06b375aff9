"""Finds the installed plugins and collects what they declare. A bad one costs only itself."""

import inspect
import sys
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from importlib.metadata import entry_points
from typing import Any, TypeVar, cast

import click
import pluggy
from attrs import frozen

from cognix._shapes import checked
from cognix.plugin import (
    API_VERSION,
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
    _hooks,
    redact,
)

T = TypeVar("T")

HANG_SECONDS = 10.0
_TICKS = 100
_SHIPPED = "cognix_plugins."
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
    ],
}


@frozen
class Plugin:
    name: str
    shipped: bool
    hooks: pluggy.HookRelay
    """Its own alone: pluggy would lose every plugin's answer to one plugin's failure."""
    declared: Sequence[tuple[type, Any]]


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
            key=lambda point: (not point.value.startswith(_SHIPPED), point.name),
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
            return _run(lambda: checked(kind.open(config), Host))
        except ConfigError:
            raise
        except Exception as error:
            self._report(self._owner(kind).name, "open its host", error)
            return None

    def families(
        self, app: App, kind: str, host: Host
    ) -> list[tuple[Plugin, Sequence[ToolFamily]]]:
        """Each plugin's tools and the open host's, ours first."""
        found = self._ask_each("cognix_tool_families", ToolFamily, app, "tools")
        try:
            found = [
                (plugin, [checked(host.adapt(family), ToolFamily) for family in families])
                for plugin, families in found
            ]
        except Exception as error:
            self._report(self._owner(self.hosts()[kind]).name, "adapt the tools", error)
        if host.families:
            found.append((self._owner(self.hosts()[kind]), host.families))
        return sorted(found, key=lambda pair: not pair[0].shipped)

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
                found.append((plugin, _run(_ask, getattr(plugin.hooks, hook), kind, app=app)))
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
            plugin = _run(_load, name, load)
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


def _load(name: str, load: Callable[[], object]) -> Plugin:
    module = load()
    wanted = getattr(module, "COGNIX_API", API_VERSION)
    if wanted != API_VERSION:
        raise TypeError(f"it targets plugin API {wanted!r}, and this Cognix has {API_VERSION}")
    manager = pluggy.PluginManager("cognix")
    manager.add_hookspecs(_hooks)
    manager.register(module, name)
    for hook in (word for word in dir(module) if word.startswith("cognix_")):
        if inspect.isroutine(getattr(module, hook)):
            if not manager.parse_hookimpl_opts(module, hook):
                raise TypeError(f"`{hook}` is not marked with `@hookimpl`")
            if not hasattr(_hooks, hook):
                raise TypeError(f"there is no hook named `{hook}`")
    manager.check_pending()
    if not manager.get_hookcallers(module):
        raise TypeError("it has no hook")

    hooks = manager.hook
    brains = _ask(hooks.cognix_brains, Brain, BrainProtocol)
    places = [*_ask(hooks.cognix_hosts, HostKind), *_ask(hooks.cognix_surfaces, Surface)]
    declared = [
        *((Brain if isinstance(it, Brain) else BrainProtocol, it) for it in brains),
        *((HostKind if isinstance(it, HostKind) else Surface, it) for it in places),
        *((click.Command, command) for place in places for command in place.commands),
    ]
    return Plugin(name, getattr(module, "__name__", "").startswith(_SHIPPED), hooks, declared)


def _ask(hook: pluggy.HookCaller, *kinds: type, **arguments: object) -> list[Any]:
    items = []
    for answer in hook(**arguments):
        if not isinstance(answer, Iterable):
            raise TypeError(f"`{hook.name}` must give a list, not {type(answer).__name__}")
        items += [checked(item, *kinds) for item in answer]
    return items


def _run(function: Callable[..., T], *arguments: object, **keywords: object) -> T:
    """Run a plugin's code in a thread that is left behind if it hangs.

    A slow machine is no hang. So the wait starts again whenever a module is imported, and it
    is counted in ticks, which stand still while this process does.
    """
    outcome = Future[T]()

    def work() -> None:
        try:
            outcome.set_result(function(*arguments, **keywords))
        except Exception as error:
            outcome.set_exception(error)
        except BaseException as error:
            outcome.set_exception(RuntimeError(f"it raised {error!r}"))

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    idle = 0
    while not outcome.done():
        if idle == _TICKS:
            raise TimeoutError(f"it did not answer in {HANG_SECONDS:g} seconds")
        modules = len(sys.modules)
        thread.join(HANG_SECONDS / _TICKS)
        idle = idle + 1 if len(sys.modules) == modules else 0
    return outcome.result()
