"""The wiring: builds every part of one service, and gives each only what it needs."""

import contextlib
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import trio
from starlette.applications import Starlette
from starlette.routing import Route

from cognix._actors import Actor, Mailbox, Supervisor, run_actor
from cognix._agents.actor import AgentRunner
from cognix._agents.file_tool import file_tool
from cognix._agents.local import LocalAgents
from cognix._agents.versions import Versions
from cognix._brains.catalog import Catalog
from cognix._brains.choice import BrainChoice
from cognix._brains.tokens import Tokens
from cognix._docs.threaded import ThreadedDocs
from cognix._driver.actor import Driver
from cognix._driver.session import WarmSession
from cognix._files.shelf import Shelf
from cognix._gate.action import Outcome
from cognix._gate.actor import Gate
from cognix._home.config import Config, load_config
from cognix._home.folders import Home, stamp
from cognix._home.host_config import MAIN
from cognix._hosts.hosts import Hosts
from cognix._hosts.routing import watch_kinds
from cognix._hosts.sharing import Sharing
from cognix._hosts.toolbox import Offered, Toolbox
from cognix._http import (
    agent_routes,
    context_routes,
    docs_routes,
    event_routes,
    file_routes,
    gate_routes,
    hooks,
    host_routes,
    pages,
    status_routes,
    text_routes,
    thread_routes,
    token_routes,
    watch_routes,
)
from cognix._http.access import Callers
from cognix._http.app import BrainsOnly, build_app
from cognix._mail.agents import AgentsMail, CardsMoved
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
from cognix._thread.briefing import Briefing
from cognix._thread.summaries import Summaries
from cognix._timeline.activity import ActivityLog
from cognix._watch.actor import WatchEngine
from cognix._watchlist.presence import Presence
from cognix._watchlist.watchlist import WatchList
from cognix.plugin import ConfigError

from .app import PluginApp
from .attachments import Attachments
from .docs_copier import DocsCopier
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

        self._config_stamp, self._reloading = "", trio.Lock()
        self.hosts = Hosts(plugins, config, home)
        catalog = Catalog(plugins, config, home)
        self.settings = SettingsTable(store, catalog.brains)
        self.docs = ThreadedDocs(lambda: self.hosts.docs(self.settings.current), home)
        self.docs_copier = DocsCopier(self.hosts, self.settings, home)
        versions = Versions(home.agents_dir / "versions")
        self.toolbox = Toolbox(self.hosts, self.settings, [Offered("agents", file_tool(versions))])
        self.sharing = Sharing(store, self.settings, self.hosts)
        self.memory = Memory(store)
        self.brains = BrainChoice(
            catalog,
            store,
            self.settings,
            self.memory,
            lambda: self.hosts.title,
            lambda: self.toolbox.listing,
            config.drift_check,
        )
        self.artifacts = Artifacts(store, self.public_url)
        self.files = Shelf(store)
        self.tokens = Tokens(store)
        self.outbox = Outbox(store)
        self.presence = Presence(store)
        self.watches = WatchList(store, self.settings, self.hosts.origin_of)
        self.agents = LocalAgents(store, home, self.hosts, self.brains, self.agent_runner, versions)
        self.summaries = Summaries(store, self.settings, self.brains, self.artifacts, self.driver)
        self.attachments = Attachments(plugins, self.hosts, self._new_link, self.supervisor)
        self.status = Status(
            home=home,
            config=config,
            url=self.public_url,
            store=store,
            settings=self.settings,
            presence=self.presence,
            hosts=self.hosts,
            docs=self.docs,
            brains=self.brains,
            tokens=self.tokens,
            supervisor=self.supervisor,
            problems=lambda: [*plugins.problems, *self.toolbox.problems],
            unsaved_outcomes=self.unsaved_outcomes,
            links=self.attachments.links,
        )
        self.attachments.attach_surfaces()
        self._take_in_hosts()
        self._check_tables()
        store.listeners.append(self._on_event)

    async def refresh_hosts(self) -> None:
        """Add, change and remove hosts if the config's file has changed."""
        if stamp([self.home.config]) == self._config_stamp:
            return
        async with self._reloading:
            if (seen := stamp([self.home.config])) == self._config_stamp:
                return
            with contextlib.suppress(ConfigError):  # the hosts stay, and `health` has a warning
                now = load_config(self.home.config)
                tables = {MAIN: now.host, **now.hosts}
                if tables != {name: it.config for name, it in self.hosts.items()}:
                    self.hosts.replace(await trio.to_thread.run_sync(self.hosts.opened, tables))
                    self._take_in_hosts()
                    self.store.write_soon(lambda tx: tx.emit("hosts.changed", {}))
            self._config_stamp = seen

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
            briefing=Briefing(settings, self.docs, self.hosts, self.thread),
            hosts=self.hosts,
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
            sharing=self.sharing,
            shelf=self.files,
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
            hosts=self.hosts,
            thread=self.thread,
        )
        runner = partial(
            AgentRunner,
            store=store,
            settings=settings,
            agents=self.agents,
            gate=self.gate,
            thread=self.thread,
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
            *status_routes.routes(
                lambda: self.status.health(),
                lambda: self.status.whole(),
                settings,
                brains,
            ),
            *host_routes.routes(self.hosts, settings, callers),
            *docs_routes.routes(store, self.docs),
            *file_routes.routes(self.files),
            *text_routes.routes(self.memory, self.artifacts),
            *token_routes.routes(store, self.tokens, callers, self.public_url, self.driver),
            *watch_routes.routes(self.watches, self.watcher, self.public_url),
            *agent_routes.routes(self.agents),
            *context_routes.routes(self.summaries, thread),
        ]

    def http_app(self, owner_token: str) -> Starlette:
        callers = Callers(self.store, owner_token, self.plugins.surfaces, self.hosts)
        return build_app(
            store=self.store,
            callers=callers,
            api=self.api_routes(callers),
            public=[
                Route("/mcp", BrainsOnly(self.tokens, self.toolbox, self.gate)),
                *hooks.routes(self.watches, self.watcher),
                *pages.routes(self.store, self.settings, self.artifacts, callers),
            ],
            attachments=self.attachments.all,
            refresh=self.refresh_hosts,
            watcher=self.watcher,
            url=self.url,
            public_url=self.config.public_url,
        )

    def _new_link(self, name: str) -> ServiceLink:
        return ServiceLink(
            name,
            self.home,
            self.config,
            self.public_url,
            self.store,
            self.settings,
            self.outbox,
            self.watches,
            self.files,
        )

    def _check_tables(self) -> None:
        if not self.plugins.problems:  # a plugin that failed keeps its table and its outbox
            surfaces = self.plugins.surfaces
            for name in self.config.tables.keys() - {*surfaces, *self.plugins.hosts()}:
                hint = did_you_mean(name, ["host", "hosts", "brains", "agents", *surfaces])
                raise ConfigError(f"{self.home.config}: `{name}` is not a known key. {hint}")
            self.outbox.keep_only([*self.attachments.all, *(it.key for it in self.hosts.values())])

    def _take_in_hosts(self) -> None:
        """Bring all that follows from the hosts in line with them."""
        app = PluginApp(
            docs=self.docs,
            settings=self.settings,
            memory=self.memory,
            artifacts=self.artifacts,
            watches=self.watches,
            agents=self.agents,
            files=self.files,
            activity=ActivityLog(self.store, self.settings),
            screens=self.hosts.screens,
            status=self.status.whole,
            store=self.store,
        )
        self.attachments.attach_hosts()
        self.watches.channels = self.attachments.channels
        self.watches.feeds = [name for name, opened in self.hosts.items() if opened.host.feed]
        self.watches.declare([*watch_kinds(self.hosts), *self.plugins.watch_kinds(app)])
        self.toolbox.fill(self.plugins, app)
        self.settings.families = self.toolbox.families
        self.sharing.tidy()

    def _on_event(self, event: str) -> None:
        if event in ("settings.changed", "memory.changed", "hosts.changed"):
            self.driver.nudge(Recheck())
            self.thread.nudge(Review())
        if event in ("settings.changed", "hosts.changed"):
            self.docs_copier.nudge()
            self.docs.check_soon()
        if event == "action.changed":
            self.agent_runner.nudge(CardsMoved())
        has_reported = event == "agent.changed" and subjects.posted(self.store)
        if has_reported or event in ("settings.changed", "watch.changed", "hosts.changed"):
            self.watcher.nudge(Look())
