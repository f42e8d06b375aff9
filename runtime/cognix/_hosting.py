"""The host that the config names, with what Cognix adds to every host: a manual and screens."""

from collections import Counter
from pathlib import Path

from attrs import evolve

from cognix._config import Config
from cognix._convert import did_you_mean
from cognix._docs import DocsIndex, Root
from cognix._home import Home
from cognix._plugins import Plugins
from cognix.plugin import ConfigError, Host, Screen

_OWN_SCREENS = {
    "settings": "Settings",
    "brains": "Brains",
    "persona": "Persona",
    "memory": "Memory",
    "activity": "Activity",
    "watches": "Watches",
    "agents": "Agents",
    "gaps": "Doc gaps",
    "spend": "Spend",
    "tokens": "Tokens",
    "artifacts": "Artifacts",
    "status": "Status",
}
_MANUAL_WEIGHT = 0.7
"""Beside a host's docs, a question is more likely about the host than about Cognix."""


def open_host(plugins: Plugins, config: Config, home: Home) -> Host:
    wanted = config.host
    if wanted.kind in plugins.hosts(until=wanted.kind):
        host = plugins.open_host(wanted) or _absent(f"`{wanted.kind}` could not be opened.")
    else:
        hint = did_you_mean(wanted.kind, list(plugins.hosts()))
        unknown = f"{home.config}: `host.kind` is not known. {hint}"
        if not plugins.problems:
            raise ConfigError(unknown)
        host = _absent(f"{unknown} It may belong to a plugin that failed.")
    screens = {screen.name: screen for screen in host.screens}
    for name, url in wanted.screens.items():
        if not url.startswith(("http://", "https://")):
            raise ConfigError(f"{home.config}: `host.screens.{name}` must be an http(s) address.")
        screens[name] = Screen(name, name.replace("_", " ").capitalize(), url)
    for name, title in _OWN_SCREENS.items():
        key = f"cognix_{name}" if name in screens else name
        screens[key] = Screen(key, title if key == name else f"Cognix {name}", f"cognix:{name}")
    docs = tuple(dict.fromkeys([*host.docs, *wanted.docs]))
    return evolve(host, screens=tuple(screens.values()), docs=docs)


def open_docs(host: Host, home: Home) -> DocsIndex:
    """Pages go by their path in their folder; with several folders, under that folder's name."""
    roots, seen = [], Counter[str](["cognix"])
    for path in host.docs:
        name = path.parent.name if path.is_file() else path.name
        seen[name] += 1
        prefix = f"{name}/" if seen[name] == 1 else f"{name}-{seen[name]}/"
        roots.append(Root(path, prefix if len(host.docs) > 1 else ""))
    return DocsIndex(home.docs_index, [*roots, Root(_manual(), "cognix/", _MANUAL_WEIGHT)])


def _absent(why: str) -> Host:
    """Stands in for a host whose plugin failed, so that all the rest can go on."""
    return Host(title="an app that Cognix cannot reach just now", problems=lambda: [why])


def _manual() -> Path:
    package = Path(__file__).parent
    shipped = package / "_manual"
    return shipped if shipped.is_dir() else package.parents[1] / "docs"  # in a checkout
