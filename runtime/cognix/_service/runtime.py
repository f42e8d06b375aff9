"""The wiring: builds every part of one service, and gives each only what it needs."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from starlette.applications import Starlette
from starlette.routing import Route

from cognix._actors import Actor, Mailbox, Supervisor, run_actor
from cognix._agents.actor import AgentRunner
from cognix._agents.local import LocalAgents
from cognix._brains.catalog import Catalog
from cognix._brains.choice import BrainChoice
from cognix._brains.tokens import Tokens
from cognix._docs.threaded import ThreadedDocs
from cognix._driver.actor import Driver
from cognix._driver.session import WarmSession
from cognix._gate.action import Outcome
from cognix._gate.actor import Gate
from cognix._home.config import Config
from cognix._home.folders import Home
from cognix._hosts.opening import open_host
from cognix._hosts.toolbox import Toolbox
from cognix._http import (
    agent_routes,
    context_routes,
    docs_routes,
    event_routes,
    gate_routes,
    pages,
    status_routes,
    text_routes,
    thread_routes,
    token_routes,
    watch_routes,
)
from cognix._http.access import Callers
from cognix._http.app import BrainsOnly, build_app
from cognix._mail.agents import AgentsMail
from cognix._mail.driver import DriverMail, Recheck
from cognix._mail.gate import GateMail
from cognix._mail.thread import Review, ThreadMail
from cognix._mail.watch import Look, WatchMail
from cognix._model.strict import did_you_mean
from cognix._plugins import Plugins
from cognix._store import subjects
from cognix._store.database import Store
from cognix._store.outbox import Outbox
from cognix._store.settings import SettingsTable
from cognix._store.texts import Artifacts, Memory
from cognix._thread.actor import Thread
from cognix._thread.answering import LocalAnswers
from cognix._thread.summaries import Summaries
from cognix._watch.actor import WatchEngine
from cognix._watchlist.presence import Presence
from cognix._watchlist.watchlist import WatchList
from cognix.plugin import Attachment, ConfigError, HostKind, Link, Surface

from .app import PluginApp
from .link import ServiceLink
from .status import Status


class Runtime:
    """One service, put together and not yet running. Nothing below this layer is given it."""

    def __init__(
        self, home: Home, config: Config, plugins: Plugins, store: Store, url: str
    ) -> None:
        self.home, self.config, self.plugins, self.store = home, config, plugins, store
        self.url, self.public_url = url, config.public_url or url

        self.supervisor = Supervisor()
        self.thread = Mailbox[ThreadMail](ready=store.writable)
        self.driver = Mailbox[DriverMail]()  # it must halt a brain even under a lock
        self.gate = Mailbox[GateMail](ready=store.writable)
        self.watcher = Mailbox[WatchMail](ready=store.writable)
        self.agent_runner = Mailbox[AgentsMail](ready=store.writable)
        self.unsaved_outcomes: dict[str, Outcome] = {}

        self.host = open_host(plugins, config, home)
        self.docs = ThreadedDocs(self.host, home)
        catalog = Catalog(plugins, config, home)
        self.settings = SettingsTable(store, catalog.brains)
        self.memory = Memory(store)
        self.brains = BrainChoice(
            catalog, store, self.settings, self.memory, self.host.title, config.drift_check
        )
        self.artifacts = Artifacts(store, self.public_url)
        self.tokens = Tokens(store)
        self.outbox = Outbox(store)
        self.presence = Presence(store)
        self.watches = WatchList(store, self.settings)
        self.agents = LocalAgents(store, home, config, self.host, self.brains, self.agent_runner)
        self.summaries = Summaries(store, self.settings, self.brains, self.artifacts, self.driver)
        self.toolbox = Toolbox()
        self.links: dict[str, ServiceLink] = {}
        self.attachments: dict[str, Attachment] = {}
        self.status = Status(
            home=home,
            config=config,
            url=self.public_url,
            store=store,
            settings=self.settings,
            presence=self.presence,
            host=self.host,
            brains=self.brains,
            tokens=self.tokens,
            supervisor=self.supervisor,
            problems=lambda: [*plugins.problems, *self.toolbox.problems],
            links=self.links,
        )
        self._attach()
        self._ask_plugins()
        store.listeners.append(self._on_event)

    def actors(self) -> dict[str, Callable[[], Awaitable[None]]]:
        """By each actor's name, a function that supervises it for ever."""
        store, settings, brains = self.store, self.settings, self.brains
        thread = partial(
            Thread,
            store=store,
            settings=settings,
            brains=brains,
            summaries=self.summaries,
            local=LocalAnswers(store, settings, brains, self.docs, self.watches, self.thread),
            screens=self.host.screens,
            token_file=self.config.host.token_file,
            driver=self.driver,
            gate=self.gate,
            agent_runner=self.agent_runner,
        )
        session = partial(
            WarmSession,
            store=store,
            brains=brains,
            tokens=self.tokens,
            toolbox=self.toolbox,
            folder=self.home.brains_dir,
            mcp_url=f"{self.url}/mcp",
            idle_seconds=self.config.idle_seconds,
            thread=self.thread,
        )
        driver = partial(Driver, store=store, settings=settings, brains=brains, new_session=session)
        gate = partial(
            Gate,
            store=store,
            settings=settings,
            toolbox=self.toolbox,
            card_seconds=self.config.card_seconds,
            unsaved_outcomes=self.unsaved_outcomes,
            thread=self.thread,
        )
        engine = partial(
            WatchEngine,
            store=store,
            settings=settings,
            watches=self.watches,
            presence=self.presence,
            outbox=self.outbox,
            brains=brains,
            host=self.host,
            host_kind=self.config.host.kind,
            thread=self.thread,
        )
        runner = partial(
            AgentRunner, store=store, settings=settings, agents=self.agents, gate=self.gate
        )
        builders: dict[str, tuple[Mailbox[Any], Callable[..., Actor]]] = {
            "thread": (self.thread, thread),
            "driver": (self.driver, driver),
            "gate": (self.gate, gate),
            "watches": (self.watcher, engine),
            "agents": (self.agent_runner, runner),
        }
        return {
            name: partial(self.supervisor.supervise, name, box, partial(run_actor, build, box))
            for name, (box, build) in builders.items()
        }

    def api_routes(self, callers: Callers) -> list[Route]:
        store, settings, brains, thread = self.store, self.settings, self.brains, self.thread
        return [
            *thread_routes.routes(store, brains, callers, thread, self.driver),
            *event_routes.routes(store, callers),
            *gate_routes.routes(store, settings, callers, self.gate),
            *status_routes.routes(self.status.health, self.status.whole, settings, brains),
            *docs_routes.routes(store, self.docs),
            *text_routes.routes(self.memory, self.artifacts),
            *token_routes.routes(store, self.tokens, callers, self.public_url, self.driver),
            *watch_routes.routes(self.watches, self.watcher),
            *agent_routes.routes(self.agents),
            *context_routes.routes(self.summaries, thread),
        ]

    def http_app(self, owner_token: str) -> Starlette:
        callers = Callers(self.store, owner_token, self.plugins.surfaces, self.config.host.kind)
        return build_app(
            store=self.store,
            callers=callers,
            api=self.api_routes(callers),
            public=[
                Route("/mcp", BrainsOnly(self.tokens, self.toolbox, self.gate)),
                *pages.routes(self.store, self.settings, self.artifacts),
            ],
            attachments=self.attachments,
            watcher=self.watcher,
            url=self.url,
            public_url=self.config.public_url,
        )

    def _attach(self) -> None:
        surfaces, plugins, config = self.plugins.surfaces, self.plugins, self.config
        places: list[tuple[Surface | HostKind, Callable[[Link], Attachment | None]]]
        places = [(surface, surface.attach) for surface in surfaces.values()]
        if kind := plugins.hosts().get(config.host.kind):
            places.append((kind, self.host.attach))
        for place, attach in places:
            link = ServiceLink(
                place.name,
                self.home,
                config,
                self.public_url,
                self.store,
                self.settings,
                self.outbox,
                self.watches,
            )
            if attachment := plugins.attach(place, partial(attach, link)):
                self.links[place.name], self.attachments[place.name] = link, attachment
        self.watches.channels = [name for name, it in self.attachments.items() if it.is_channel]
        if not plugins.problems:  # a plugin that failed keeps its table and its outbox
            for name in config.tables.keys() - {*surfaces, *plugins.hosts()}:
                hint = did_you_mean(name, ["host", "brains", "agents", *surfaces])
                raise ConfigError(f"{self.home.config}: `{name}` is not a known key. {hint}")
            self.outbox.keep_only(self.attachments)

    def _ask_plugins(self) -> None:
        """Collect their watch kinds and their tools."""
        app = PluginApp(
            docs=self.docs,
            settings=self.settings,
            memory=self.memory,
            artifacts=self.artifacts,
            watches=self.watches,
            agents=self.agents,
            screens=self.host.screens,
            status=self.status.whole,
            store=self.store,
        )
        for kind in [*self.host.watch_kinds, *self.plugins.watch_kinds(app)]:
            self.watches.declared.setdefault(kind.name, kind)
        for plugin, families in self.plugins.families(app, self.config.host.kind, self.host):
            self.toolbox.add(families, plugin.name, shipped=plugin.shipped)
        self.settings.families = self.toolbox.families

    def _on_event(self, event: str) -> None:
        if event in ("settings.changed", "memory.changed"):
            self.driver.nudge(Recheck())
            self.thread.nudge(Review())
        has_reported = event == "agent.changed" and subjects.posted(self.store)
        if has_reported or event in ("settings.changed", "watch.changed"):
            self.watcher.nudge(Look())
