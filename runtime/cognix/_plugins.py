"""Finds the installed plugins and collects what they declare. A bad one costs only itself."""

import threading
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from importlib.metadata import entry_points
from typing import TypeVar

import pluggy

from cognix.plugin import (
    API_VERSION,
    App,
    Brain,
    BrainProtocol,
    HostKind,
    Surface,
    ToolFamily,
    _hooks,
)

T = TypeVar("T")
Declared = TypeVar("Declared", bound=Brain | BrainProtocol | HostKind | Surface | ToolFamily)

LOAD_SECONDS = 10.0


class Plugins:
    """The plugins of one process. `problems` has a line for each that could not be used."""

    def __init__(self, loaders: Iterable[tuple[str, Callable[[], object]]]) -> None:
        self.problems: list[str] = []
        self._manager = pluggy.PluginManager("cognix")
        self._manager.add_hookspecs(_hooks)
        for name, load in loaders:
            self._attempt(name, partial(self._register, name, load))

    @classmethod
    def installed(cls) -> "Plugins":
        """Ours first, so that a stranger's plugin cannot take a shipped name."""
        points = sorted(
            entry_points(group="cognix"),
            key=lambda point: (not point.module.startswith("cognix_plugins."), point.name),
        )
        return cls((point.name, point.load) for point in points)

    @cached_property
    def brains(self) -> dict[str, Brain]:
        return self._collect("cognix_brains", Brain, also=BrainProtocol)

    @cached_property
    def protocols(self) -> dict[str, BrainProtocol]:
        return self._collect("cognix_brains", BrainProtocol, also=Brain)

    @cached_property
    def hosts(self) -> dict[str, HostKind]:
        return self._collect("cognix_hosts", HostKind)

    @cached_property
    def surfaces(self) -> dict[str, Surface]:
        return self._collect("cognix_surfaces", Surface)

    def families(self, app: App) -> list[ToolFamily]:
        return list(self._collect("cognix_tool_families", ToolFamily, app=app).values())

    def _register(self, name: str, load: Callable[[], object]) -> None:
        plugin = load()
        wanted = getattr(plugin, "COGNIX_API", API_VERSION)
        if wanted != API_VERSION:
            raise TypeError(f"it targets plugin API {wanted}, and this Cognix has {API_VERSION}")
        if self._manager.has_plugin(name):
            raise ValueError("another plugin has that name")
        try:
            self._manager.register(plugin, name)
            self._manager.check_pending()
        except pluggy.PluginValidationError:
            self._manager.unregister(name=name)
            raise

    def _collect(
        self, hook: str, kind: type[Declared], also: type | tuple[()] = (), **arguments: object
    ) -> dict[str, Declared]:
        found: dict[str, Declared] = {}

        def declare(implementation: pluggy.HookImpl) -> list[Declared]:
            values = [arguments[name] for name in implementation.argnames]
            answer: Iterable[object] = implementation.function(*values) or ()  # type: ignore[assignment]
            items = []
            for item in answer:
                if isinstance(item, kind):
                    if item.name in found:
                        raise ValueError(f"the name `{item.name}` is taken")
                    items.append(item)
                elif not isinstance(item, also):
                    raise TypeError(f"`{hook}` gave a {type(item).__name__}")
            return items

        # One at a time, not through the hook caller, where one failure would lose them all.
        for implementation in getattr(self._manager.hook, hook).get_hookimpls():
            items = self._attempt(implementation.plugin_name, partial(declare, implementation))
            found.update((item.name, item) for item in items or ())
        return found

    def _attempt(self, plugin: str, work: Callable[[], T]) -> T | None:
        """Run a plugin's code in a thread that can be left behind if it hangs."""
        results: list[T] = []
        failures: list[str] = []

        def attempt() -> None:
            try:
                results.append(work())
            except (Exception, SystemExit) as error:
                failures.append(f"{type(error).__name__}: {error}")

        thread = threading.Thread(target=attempt, daemon=True)
        thread.start()
        thread.join(LOAD_SECONDS)
        if results:
            return results[0]
        reason = failures[0] if failures else f"it did not answer in {LOAD_SECONDS:g} seconds"
        if (problem := f"The plugin `{plugin}` failed to load: {reason}") not in self.problems:
            self.problems.append(problem)
        self._manager.set_blocked(plugin)
        return None
