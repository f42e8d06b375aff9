"""Loads one plugin and asks what it declares, so that a slip or a hang costs only that plugin."""

import inspect
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from typing import Any, TypeVar

import click
import pluggy
from attrs import frozen

from cognix.plugin import API_VERSION, Brain, BrainProtocol, HostKind, Surface, _hooks

T = TypeVar("T")

HANG_SECONDS = 10.0
_TICKS = 100
SHIPPED = "cognix_plugins."


def guarded(function: Callable[..., T], *arguments: object, **keywords: object) -> T:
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


@frozen
class Plugin:
    """One loaded plugin, with the brains, hosts, surfaces and commands that it declares."""

    name: str
    shipped: bool
    hooks: pluggy.HookRelay
    """Only this plugin's. In a shared relay, one plugin's failure would lose every answer."""
    declared: Sequence[tuple[type, Any]]


def load_plugin(name: str, load: Callable[[], object]) -> Plugin:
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
    brains = ask(hooks.cognix_brains, Brain, BrainProtocol)
    places = [*ask(hooks.cognix_hosts, HostKind), *ask(hooks.cognix_surfaces, Surface)]
    declared = [
        *((Brain if isinstance(it, Brain) else BrainProtocol, it) for it in brains),
        *((HostKind if isinstance(it, HostKind) else Surface, it) for it in places),
        *((click.Command, command) for place in places for command in place.commands),
        *((click.Command, command) for command in ask(hooks.cognix_commands, click.Command)),
    ]
    return Plugin(name, getattr(module, "__name__", "").startswith(SHIPPED), hooks, declared)


def ask(hook: pluggy.HookCaller, *kinds: type, **arguments: object) -> list[Any]:
    """Call a hook, and return the records that it gives. Raises `TypeError` for anything else."""
    items = []
    for answer in hook(**arguments):
        if not isinstance(answer, Iterable):
            raise TypeError(f"`{hook.name}` must give a list, not {type(answer).__name__}")
        items += [checked(item, *kinds) for item in answer]
    return items


def checked(value: T, *kinds: type) -> T:
    """The value, if it is of one of these kinds. Raises `TypeError` if not."""
    if not isinstance(value, kinds):
        raise TypeError(f"it gave {type(value).__name__} in place of {kinds[0].__name__}")
    return value
