"""The host that the config names, with the config's docs and screens, and Cognix's own screens."""

from attrs import evolve

from cognix._home.config import Config
from cognix._home.folders import Home
from cognix._model.strict import did_you_mean
from cognix._plugins.registry import Plugins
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


def _absent(why: str) -> Host:
    """Stands in for a host whose plugin failed, so that all the rest can go on."""
    return Host(title="an app that Cognix cannot reach just now", problems=lambda: [why])
