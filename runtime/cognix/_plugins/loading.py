"""Loads one plugin, and asks what it declares."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import click
import pluggy
from attrs import frozen

from cognix.plugin import API_VERSION, Brain, BrainProtocol, HostKind, Surface, _hooks

T = TypeVar("T")

SHIPPED = "cognix_plugins."


@frozen
class Plugin:
    name: str
    shipped: bool
    hooks: pluggy.HookRelay
    """Its own alone: pluggy would lose every plugin's answer to one plugin's failure."""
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
    ]
    return Plugin(name, getattr(module, "__name__", "").startswith(SHIPPED), hooks, declared)


def ask(hook: pluggy.HookCaller, *kinds: type, **arguments: object) -> list[Any]:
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
