"""What the actors share: the store, each other's addresses, and what the plugins declared."""

from collections.abc import Callable, Sequence
from functools import partial

from attrs import evolve

import cognix
from cognix._actors import Mailbox, Supervisor
from cognix._agents.mail import AgentsMail
from cognix._agents.roster import Roster
from cognix._config import Config, load_config
from cognix._convert import records
from cognix._docs.threaded import ThreadedDocs
from cognix._driver.catalog import Catalog
from cognix._driver.mail import DriverMail, Recheck
from cognix._driver.saved import Saved, saved_slot
from cognix._gate.action import Outcome
from cognix._gate.mail import GateMail
from cognix._gate.tokens import Tokens
from cognix._gate.toolbox import Toolbox
from cognix._home import Home, stamp
from cognix._plugins import Plugins
from cognix._plugins.hosting import open_host
from cognix._plugins.link import ServiceLink
from cognix._store import export, messages, spend, subjects
from cognix._store.database import Store
from cognix._store.outbox import Outbox
from cognix._store.settings import SettingsTable
from cognix._store.shelves import Artifacts, Memory
from cognix._strict import did_you_mean
from cognix._thread.mail import Review, ThreadMail
from cognix._watch.book import Book
from cognix._watch.mail import Look, OwnerInput, WatchMail
from cognix._watch.presence import Presence
from cognix.plugin import (
    Attachment,
    ConfigError,
    HostKind,
    JsonObject,
    Link,
    Screen,
    Surface,
)


class Parts:
    """One service's parts. Tool families get it as their `App`."""

    def __init__(
        self, home: Home, config: Config, plugins: Plugins, store: Store, url: str
    ) -> None:
        self.home = home
        self.config = config
        self.plugins = plugins
        self.store = store
        self.url = url
        self.public_url = config.public_url or url
        self._config_stamp = stamp([home.config])

        self.supervisor = Supervisor()
        self.thread = Mailbox[ThreadMail](ready=store.writable)
        self.driver = Mailbox[DriverMail]()
        self.gate = Mailbox[GateMail](ready=store.writable)
        self.watcher = Mailbox[WatchMail](ready=store.writable)
        self.crew = Mailbox[AgentsMail](ready=store.writable)
        self.unsaved_outcomes: dict[str, Outcome] = {}
        """How calls ended, until the database takes it. This outlives a crash of the gate."""

        self.host = open_host(plugins, config, home)
        self.screens: Sequence[Screen] = self.host.screens
        self.docs = ThreadedDocs(self.host, home)
        self.brains = Catalog(plugins, config, home)
        self.settings = SettingsTable(store, self.brains.brains)
        self.memory = Memory(store)
        self.artifacts = Artifacts(store, self.public_url)
        self.tokens = Tokens(store)
        self.outbox = Outbox(store)
        self.links: dict[str, ServiceLink] = {}
        self.attachments: dict[str, Attachment] = {}
        self._attach()
        self.presence = Presence(store)
        self.watches = Book(
            store, self.settings, [k for k, it in self.attachments.items() if it.is_channel]
        )
        for kind in [*self.host.watch_kinds, *plugins.watch_kinds(self)]:
            self.watches.declared.setdefault(kind.name, kind)
        self.agents = Roster(self)
        self.toolbox = Toolbox()
        for plugin, families in plugins.families(self, config.host.kind, self.host):
            self.toolbox.add(families, plugin.name, shipped=plugin.shipped)
        self.settings.families = self.toolbox.families
        store.listeners.append(self._on_event)

    def owner_is_here(self) -> None:
        self.watcher.overtake(OwnerInput())

    def brain_name(self) -> str | None:
        return self.brains.choose(self.settings.current.brain)

    def status(self) -> JsonObject:
        now, zone = self.store.now(), self.settings.current.zone
        return {
            "version": cognix.__version__,
            "url": self.public_url,
            "now": records.unstructure(now.astimezone(zone)),
            "timezone": str(zone),
            "away_at": records.unstructure(self.presence.away_at or now),
            "host": {"kind": self.config.host.kind, "title": self.host.title},
            "brain": self._brain_status(),
            "health": self.health(),
            "spend": records.unstructure(spend.today(self.store)),
            "allowances": spend.allowances(self.store),
        }

    def health(self) -> JsonObject:
        states = self.supervisor.states
        healthy = all(state == "running" for state in states.values())
        return {
            "status": "ok" if healthy else "degraded",
            "actors": dict(states),
            "problems": [*self.plugins.problems, *self.toolbox.problems],
            "warnings": self._warnings(),
            "channels": {name: link.problem for name, link in self.links.items()},
        }

    def search_thread(self, query: str, limit: int = 10) -> Sequence[JsonObject]:
        return messages.search(self.store, query, limit)

    def message_text(self, message_id: str) -> str | None:
        message = messages.get(self.store, message_id)
        return message.text if message else None

    def export_thread(self) -> str:
        return "".join(export.as_markdown(self.store))

    def saved(self, brain: str) -> Saved:
        return saved_slot(brain).read(self.store) or Saved()

    def _attach(self) -> None:
        surfaces, plugins = self.plugins.surfaces, self.plugins
        places: list[tuple[Surface | HostKind, Callable[[Link], Attachment | None]]]
        places = [(surface, surface.attach) for surface in surfaces.values()]
        if kind := plugins.hosts().get(self.config.host.kind):
            places.append((kind, self.host.attach))
        for place, attach in places:
            link = ServiceLink(self, place.name)
            if attachment := plugins.attach(place, partial(attach, link)):
                self.links[place.name], self.attachments[place.name] = link, attachment
        if not plugins.problems:  # a plugin that failed keeps its table and its outbox
            for name in self.config.tables.keys() - {*surfaces, *plugins.hosts()}:
                hint = did_you_mean(name, ["host", "brains", "agents", *surfaces])
                raise ConfigError(f"{self.home.config}: `{name}` is not a known key. {hint}")
            self.outbox.keep_only(self.attachments)

    def _warnings(self) -> list[str]:
        missing = [path for path in self.host.docs if not path.exists()]
        warnings = [f"{path}, named in `host.docs`, does not exist." for path in missing]
        warnings += [f"{name}: {it.problem}" for name, it in self.links.items() if it.problem]
        if self.store.is_locked:
            warnings.append(f"Another program has locked {self.home.database}. Changes wait.")
        if stamp([self.home.config]) != self._config_stamp and self._needs_restart():
            warnings.append(
                f"{self.home.config} has changed. It applies after `cognix service stop`."
            )
        return warnings

    def _needs_restart(self) -> bool:
        try:
            return evolve(load_config(self.home.config), agents=self.config.agents) != self.config
        except ConfigError:
            return True

    def _brain_status(self) -> JsonObject | None:
        if not (name := self.brain_name()):
            return None
        brain = self.brains.brains.get(name)
        return {
            "name": name,
            "title": brain.declared.title if brain else name,
            "model": self.settings.current.model or self.saved(name).model,
            "warm": any(principal.brain == name for principal in self.tokens.live.values()),
        }

    def _on_event(self, event: str) -> None:
        if event in ("settings.changed", "memory.changed"):
            self.driver.overtake(Recheck())
            self.thread.overtake(Review())
        has_reported = event == "agent.changed" and subjects.posted(self.store)
        if has_reported or event in ("settings.changed", "watch.changed"):
            self.watcher.overtake(Look())
