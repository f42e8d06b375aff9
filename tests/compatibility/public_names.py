"""What the manual shows, and an outside program may therefore rely on, one promise to a line.

    python -m tests.compatibility.public_names >> specs/public-names.txt

prints those that are not pinned yet. A line never changes when something is added beside it, so
the file only ever grows.
"""

import enum
import importlib
import inspect
import json
import re
import tempfile
import typing
from contextlib import closing
from pathlib import Path

import attrs
import click
from starlette.routing import Mount

from cognix._cli.root import build
from cognix._home.config import AgentsConfig, BrainConfig, Config
from cognix._home.folders import Home
from cognix._model.strict import UNLISTED
from cognix._plugins import Plugins
from cognix._service.runtime import Runtime
from cognix._store.database import Store
from cognix._store.settings import Settings
from cognix.client import Client
from cognix.plugin import HostConfig, _hooks
from cognix_plugins.surfaces.telegram import config as telegram
from cognix_plugins.surfaces.voice.routes import VoiceConfig
from cognix_plugins.surfaces.web.pages import WebConfig
from tests.support.tools import CHECKOUT

PINNED = CHECKOUT / "specs/public-names.txt"
PAGES_OWN = re.compile(r"/api/copilot/web/.*|/web/(?!drawer).+")
"""These ship with the page that uses them, and may change with it."""


MODULES = ("plugin", "plugin.acp", "plugin.frames", "client", "testing")
IN_THE_OPENAPI_FILE = ("route ", "event ", "field ")
"""The manual shows these by pointing to that file."""


def pinned():
    return set(PINNED.read_text().splitlines())


def current():
    """Every name that is there, whether or not the manual shows it."""
    return {*python(), *commands(), *service(), *records(), *keys()}


def shown(lines, pages=None):
    """The lines whose names all stand in one section of the manual, in any letter case."""
    pages = pages or [page.read_text("utf-8") for page in (CHECKOUT / "docs").rglob("*.md")]
    sections = [_words(it) for page in pages for it in re.split(r"^#{2,} ", page, flags=re.M)]
    return {
        line
        for line in lines
        if line.startswith(IN_THE_OPENAPI_FILE) or any(map(_names(line).issubset, sections))
    }


def _names(line):
    """What a caller cannot do without, or passes by position, is shown with its function."""
    name = re.sub(r"^python cognix[a-z.]*\.|^\w+ |(?<=\w)\.\w+ must be defined", "", line)
    return _words(re.sub(r"\(.*( at \d|argument \d|\*|is required).*| (is|defaults) .*", "", name))


def _words(text):
    return set(re.findall(r"\w+", text.casefold()))


def python():
    for module in (importlib.import_module(f"cognix.{name}") for name in MODULES):
        for name in module.__all__:
            yield from _thing(f"python {module.__name__}.{name}", getattr(module, name))
    for name, hook in vars(_hooks).items():
        if name.startswith("cognix_"):
            yield from _thing(f"hook {name}", hook)


def _thing(name, thing):
    yield name
    if inspect.isclass(thing) and thing.__module__.startswith("cognix"):
        yield from _members(name, thing)
    elif inspect.isfunction(thing):
        yield from _parameters(name, thing)
        if inspect.iscoroutinefunction(thing):
            yield f"{name} is async"


def _members(name, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("cognix")]
    yield from (f"{name} is a {b.__name__}" for b in ours[1:] if not b.__name__.startswith("_"))
    if issubclass(kind, enum.Enum):
        yield from (f"{name}.{member.name} is {member.value}" for member in kind)
        return
    is_made_by_us = typing.Protocol in kind.__bases__ or kind is Client
    fields = ()  # a record's field is pinned once, as a parameter
    if not is_made_by_us and inspect.isfunction(kind.__init__):
        yield from _parameters(name, kind.__init__)
        fields = inspect.signature(kind.__init__).parameters if attrs.has(kind) else ()
    # What it has from a public base is pinned there.
    for base in [kind, *(it for it in ours if it.__name__.startswith("_"))]:
        for member in {*vars(base), *inspect.get_annotations(base)}:
            if not member.startswith("_") and member not in fields:
                yield from _thing(f"{name}.{member}", vars(base).get(member))
    yield from (f"{name}.{it} must be defined" for it in getattr(kind, "__abstractmethods__", ()))


def _parameters(name, function):
    listed = [it for it in inspect.signature(function).parameters.values() if it.name != "self"]
    for place, it in enumerate(listed, 1):
        stars = {it.VAR_POSITIONAL: "*", it.VAR_KEYWORD: "**"}.get(it.kind, "")
        where = "" if it.kind in (it.KEYWORD_ONLY, it.VAR_KEYWORD) else f" at {place}"
        line = f"{name}({stars}{it.name}{where})"
        if it.default is it.empty and not stars:
            line += " is required"
        elif it.default is not attrs.NOTHING and isinstance(it.default, str | int | float | tuple):
            line += f" defaults to {it.default!r}"
        yield line


def commands():
    root = build()
    yield from _command("command cognix", root, click.Context(root, **root.context_settings))


def _command(name, command, context):
    yield name
    options = [it for it in command.params if isinstance(it, click.Option)]
    yield from (f"{name} {flag}" for it in options for flag in (*it.opts, *it.secondary_opts))
    arguments = [it for it in command.params if isinstance(it, click.Argument)]
    for place, it in enumerate(arguments, 1):
        yield f"{name}(argument {place}){' is required' if it.required else ''}"
    yield from (f"{name}({it.opts[0]}) is required" for it in options if it.required)
    if isinstance(command, click.Group):
        for word in command.list_commands(context):
            yield from _command(f"{name} {word}", command.get_command(context, word), context)


def service():
    with tempfile.TemporaryDirectory() as folder, closing(Store(Path(folder, "db"))) as store:
        plugins = Plugins.installed()
        runtime = Runtime(Home.at(folder), Config(), plugins, store, url="http://127.0.0.1:1")
        yield from _routes("", runtime.http_app("token").routes)
        for name, offered in runtime.toolbox.tools.items():
            yield f"tool {name}"
            yield from (f"tool {name}({key})" for key in offered.tool.parameters["properties"])
        for kind in runtime.watches.kinds():
            yield f"watch {kind['name']}"
            yield from (f"watch {kind['name']}({key})" for key in kind["parameters"]["properties"])
        yield from (f"brain {name}" for name in plugins.brains)
        yield from (f"host {name}" for name in plugins.hosts())
        yield from (f"surface {name}" for name in plugins.surfaces)


def _routes(prefix, routes):
    for route in routes:
        if isinstance(route, Mount):
            yield from _routes(prefix + route.path, route.routes)
        elif not PAGES_OWN.fullmatch(prefix + route.path):
            for method in (route.methods or {"ANY"}) - {"HEAD"}:
                yield f"route {method} {prefix}{route.path_format}"


def records():
    """The events and the fields of the API, which another test holds the service to."""
    schemas = json.loads((CHECKOUT / "specs/openapi.json").read_bytes())["components"]["schemas"]
    for kind in schemas["Event"]["oneOf"]:
        yield from (f"event {name}" for name in kind["properties"]["event"]["enum"])
    for name, schema in schemas.items():
        yield from (f"field {name}.{field}" for field in schema.get("properties", ()))


def keys():
    tables = {"": Config, "host.": HostConfig, "brains.*.": BrainConfig, "agents.": AgentsConfig}
    tables |= {"telegram.": telegram.Config, "web.": WebConfig, "voice.": VoiceConfig}
    for prefix, record in tables.items():
        fields = [it for it in attrs.fields(record) if UNLISTED not in it.metadata]
        yield from (f"config {prefix}{field.name}" for field in fields)
    yield from (f"setting {field.name}" for field in attrs.fields(Settings))


if __name__ == "__main__":
    for line in sorted(shown(current()) - pinned()):
        print(line)
