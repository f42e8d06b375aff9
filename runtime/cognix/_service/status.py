"""How the service stands, as `GET /status` and `GET /health` give it."""

from collections.abc import Callable, Collection, Mapping

from attrs import Factory, evolve, field, frozen

import cognix
from cognix._actors import Supervisor
from cognix._brains.choice import BrainChoice
from cognix._brains.tokens import Tokens
from cognix._docs.threaded import ThreadedDocs
from cognix._home.config import Config, load_config
from cognix._home.folders import Home, stamp
from cognix._home.host_config import MAIN
from cognix._hosts.hosts import Hosts
from cognix._limits import obstacle
from cognix._model.convert import records
from cognix._store import spend
from cognix._store.database import Store
from cognix._store.settings import SettingsTable
from cognix._watchlist.presence import Presence
from cognix.plugin import ConfigError, JsonObject

from .docs_jobs import CopyJob, copy_jobs
from .link import ServiceLink


@frozen(kw_only=True)
class Status:
    _home: Home
    _config: Config
    _url: str
    _store: Store
    _settings: SettingsTable
    _presence: Presence
    _hosts: Hosts
    _docs: ThreadedDocs
    _brains: BrainChoice
    _tokens: Tokens
    _supervisor: Supervisor
    _problems: Callable[[], list[str]]
    _unsaved_outcomes: Collection[str]
    _links: Mapping[str, ServiceLink]
    _config_stamp: str = field(
        init=False, default=Factory(lambda self: stamp([self._home.config]), takes_self=True)
    )

    def whole(self) -> JsonObject:
        now, zone = self._store.now(), self._settings.current.zone
        refusal = obstacle(self._store, self._settings.current, self._brains.name)
        return {
            "version": cognix.__version__,
            "url": self._url,
            "now": records.unstructure(now.astimezone(zone)),
            "timezone": str(zone),
            "away_at": records.unstructure(self._presence.away_at or now),
            "host": {"kind": self._hosts[MAIN].config.kind, "title": self._hosts[MAIN].host.title},
            "hosts": [opened.view(self._settings.current) for opened in self._hosts.values()],
            "docs_sites": [it.view() for it in self._docs_sites()],
            "docs_progress": self._docs.progress,
            "brain": self._brain(),
            "usable_brains": self._brains.catalog.others(None),
            "obstacle": refusal and str(refusal),
            "health": self.health(),
            "spend": records.unstructure(spend.today(self._store)),
            "allowances": spend.allowances(self._store),
        }

    def health(self) -> JsonObject:
        states = self._supervisor.states
        healthy = all(state == "running" for state in states.values())
        return {
            "status": "ok" if healthy else "degraded",
            "actors": dict(states),
            "problems": self._problems(),
            "warnings": self._warnings(),
            "channels": {name: link.problem for name, link in self._links.items()},
        }

    def _warnings(self) -> list[str]:
        home, missing = self._home, self._hosts.missing_docs()
        warnings = [f"{path}, named in `{key}`, does not exist." for path, key in missing]
        warnings += filter(None, (it.warning() for it in self._docs_sites()))
        warnings += [f"{name}: {it.failure}" for name, it in self._hosts.items() if it.failure]
        warnings += [f"{name}: {it.problem}" for name, it in self._links.items() if it.problem]
        if self._store.is_locked:
            warnings.append(f"Another program has locked {home.database}. Changes wait.")
        elif self._unsaved_outcomes:
            warnings.append("A receipt cannot be saved yet. Is the disk full?")
        if stamp([home.config]) != self._config_stamp and (why := self._why_not_applied()):
            warnings.append(f"{home.config} has changed. {why}")
        return warnings

    def _docs_sites(self) -> list[CopyJob]:
        return [it for it in copy_jobs(self._hosts, self._settings.current) if it.address]

    def _why_not_applied(self) -> str | None:
        try:
            now = load_config(self._home.config)
        except ConfigError as error:
            return f"It cannot be used as it is: {error}"
        old = self._config
        is_live = evolve(now, agents=old.agents, host=old.host, hosts=old.hosts) == old
        return None if is_live else "It applies after `cognix service stop`."

    def _brain(self) -> JsonObject | None:
        if not (name := self._brains.name):
            return None
        brain = self._brains.catalog.brains.get(name)
        return {
            "name": name,
            "title": brain.declared.title if brain else name,
            "model": self._settings.current.model or self._brains.saved(name).model,
            "warm": any(principal.brain == name for principal in self._tokens.live.values()),
        }
