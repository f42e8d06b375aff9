"""The brains to score, with the little of the owner's set-up that they need in order to run."""

from collections.abc import Sequence

from attrs import frozen

from cognix._brains.catalog import Catalog
from cognix._home.config import Config, load_config
from cognix._home.folders import Home
from cognix._model.strict import did_you_mean
from cognix._plugins import Plugins
from cognix._store.settings import stored_settings
from cognix.plugin import ConfigError


@frozen
class Entrant:
    name: str
    model: str | None
    config: Config
    """This brain's own table, and nothing else of the owner's."""


def entrants(names: Sequence[str], home: Home, plugins: Plugins) -> list[Entrant]:
    """With no names, the owner's current brain. Only that one has a chosen model."""
    config, chosen = load_config(home.config), stored_settings(home.database)
    catalog = Catalog(plugins, config, home)
    current = catalog.choose(chosen.brain)
    if not names:
        if not current:
            raise ConfigError("There is no brain to score. `cognix brains` shows how to get one.")
        names = [current]
    found = []
    for name in dict.fromkeys(names):
        if name not in catalog.brains:
            raise ConfigError(f"`{name}` is no brain. {did_you_mean(name, list(catalog.brains))}")
        if problem := catalog.brains[name].problem():
            raise ConfigError(problem)
        table = {name: config.brains[name]} if name in config.brains else {}
        model = chosen.model if name == current else None
        found.append(Entrant(name, model, Config(brain=name, brains=table)))
    return found
