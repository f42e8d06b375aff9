"""The apps that one service works with, by name."""

import contextlib
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from pathlib import Path

import trio
from attrs import evolve, frozen

from cognix._home.config import Config, anchored, with_options
from cognix._home.folders import Home
from cognix._home.host_config import MAIN, is_loopback, origin
from cognix._model.errors import describe
from cognix._model.strict import did_you_mean
from cognix._plugins import Plugins
from cognix._process import open_process
from cognix._store.settings import Settings
from cognix._store.watches import Watch
from cognix.plugin import BrainError, ConfigError, Host, HostConfig, JsonObject, Screen, ToolError

from . import naming
from .sandbox import Sandbox, proved

_CHECK_SECONDS = 20.0
_NO_SANDBOX = (
    "There is no sandbox that works here, so the program was not started: it could read Cognix's "
    "tokens. Install bubblewrap, as with `apt install bubblewrap`."
)
_OWN_SCREENS = {
    "settings": "Settings",
    "apps": "Apps",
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
    "files": "Files",
    "status": "Status",
}


@frozen
class OpenHost:
    """A table of the config, with the `Host` that its plugin made of it."""

    config: HostConfig
    host: Host
    failure: str | None = None
    """Why it could not be opened. Its `host` then offers nothing."""

    @property
    def name(self) -> str:
        return self.config.name

    @property
    def key(self) -> str:
        """What its feed's cursor, its attachment and its channel are known by."""
        return self.config.kind if self.name == MAIN else f"{self.config.kind}-{self.name}"

    @property
    def is_remote(self) -> bool:
        """Whether what is sent to it leaves this machine."""
        return not is_loopback(self.config.url or "//localhost")

    def view(self, settings: Settings) -> JsonObject:
        return {
            "name": self.name,
            "kind": self.config.kind,
            "title": self.host.title,
            "url": self.config.url,
            "enabled": settings.is_on(self.name),
            "has_classes": self.host.classes is not None,
        }


class Hosts(Mapping[str, OpenHost]):
    """Every host, `main` first. One that cannot be opened costs only itself."""

    def __init__(self, plugins: Plugins, config: Config, home: Home) -> None:
        """Raises `ConfigError` only if the config's one host is wrong."""
        self._plugins, self._home, self._tables = plugins, home, config.tables
        self._open = {MAIN: self._try(config.host, is_alone=not config.hosts)}
        self._open |= self.opened(config.hosts)

    def __getitem__(self, name: str) -> OpenHost:
        return self._open[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._open)

    def __len__(self) -> int:
        return len(self._open)

    def opened(self, named: Mapping[str, HostConfig]) -> dict[str, OpenHost]:
        """The hosts for these tables. Those whose table is unchanged are kept. It may block."""
        return {
            name: old if (old := self.get(name)) and old.config == config else self._try(config)
            for name, config in named.items()
        }

    def replace(self, opened: Mapping[str, OpenHost]) -> None:
        self._open = {MAIN: opened[MAIN], **opened}

    def titled(self, name: str | None, words: str) -> str:
        """Where there are several hosts, the words with theirs in front, unless they say it."""
        return naming.titled(self._titles, name, words) if name and len(self) > 1 else words

    def label(self, name: str) -> str:
        return naming.label(self._titles, name)

    @property
    def _titles(self) -> dict[str, str]:
        return {name: it.config.title or "" for name, it in self.items()}

    def of_watch(self, watch: Watch) -> str | None:
        """The name of the host whose kind of watch this is."""
        name = watch.fields.get("host", MAIN)
        kinds = self[name].host.watch_kinds if isinstance(name, str) and name in self else ()
        return name if any(kind.name == watch.kind for kind in kinds) else None

    def origin_of(self, watch: Watch) -> str | None:
        return origin(self[name].config) if (name := self.of_watch(watch)) else None

    @property
    def title(self) -> str:
        """What the brain is told that it is the copilot of."""
        main = self[MAIN]
        if len(self) == 1:
            return main.host.title
        return f"{main.host.title} and more apps" if main.host.families else "several apps"

    @property
    def screens(self) -> list[Screen]:
        """Each host's, and then Cognix's own."""
        found = {}
        for name, opened in self.items():
            for screen in opened.host.screens:
                if name != MAIN:
                    screen = evolve(
                        screen, name=f"{name}_{screen.name}", title=f"{name}: {screen.title}"
                    )
                found[screen.name] = screen
        for name, title in _OWN_SCREENS.items():
            key = f"cognix_{name}" if name in found else name
            found[key] = Screen(key, title if key == name else f"Cognix {name}", f"cognix:{name}")
        return list(found.values())

    def docs(self, settings: Settings) -> dict[str, Sequence[Path]]:
        """The docs of each host that has any and is on: its files and its copies."""
        folders = {
            name: [*it.host.docs, *self.copies(name).values()]
            for name, it in self.items()
            if settings.is_on(name)
        }
        return {name: paths for name, paths in folders.items() if paths}

    def copies(self, name: str) -> dict[str | None, Path]:
        """Where the home keeps what each address gave, and under None the host's descriptions."""
        config, home = self[name].config, self._home
        found: dict[str | None, Path] = {it: home.site_copy(name, it) for it in config.docs_urls}
        if self[name].host.describe:
            found[None] = home.descriptions_copy(f"{name} {origin(config)} {config.spec}")
        return found

    def missing_docs(self) -> list[tuple[Path, str]]:
        """Each that does not exist, with the key that names it."""
        return [
            (path, f"{opened.config.table}.docs")
            for opened in self.values()
            for path in opened.host.docs
            if not path.exists()
        ]

    async def health(self, settings: Settings) -> list[JsonObject]:
        """What `GET /hosts` gives. Each host that is on is asked, all at once."""
        rows = {name: opened.view(settings) for name, opened in self.items()}

        async def check(opened: OpenHost) -> None:
            row = rows[opened.name]
            problems = await _problems(opened) if row["enabled"] else []
            status = "problem" if problems else "ok" if row["enabled"] else "off"
            row |= {"status": status, "problems": problems}
            row["shares_with"] = [it for it in self if settings.may_share(opened.name, it)]

        async with trio.open_nursery() as tasks:
            for opened in self.values():
                tasks.start_soon(check, opened)
        return list(rows.values())

    async def sandbox(self, env: Mapping[str, str]) -> Sandbox | None:
        """One that guards our home and every host's files, if one is shown to work here."""
        return await proved(self._secret_paths(), self._rule_paths(), env)

    @contextlib.asynccontextmanager
    async def launch(
        self, argv: Sequence[str], *, env: Mapping[str, str], cwd: Path, sandboxed: bool = True
    ) -> AsyncIterator[trio.Process]:
        """The `Launcher` that hosts get."""
        if sandboxed:
            if not (sandbox := await self.sandbox(env)):
                raise ToolError(_NO_SANDBOX)
            argv = sandbox.wrap(argv, [])
        async with contextlib.AsyncExitStack() as stack:
            try:
                process = await stack.enter_async_context(open_process(argv, env=env, cwd=cwd))
            except BrainError as error:
                raise ToolError(str(error)) from None
            yield process

    def _secret_paths(self) -> list[Path]:
        """Our home, and each file of secrets that the config or a host names."""
        home = self._home
        named = [
            anchored(home.config_dir, value)
            for table in self._tables.values()
            for key, value in table.items()
            if key.endswith("_file") and isinstance(value, str)
        ]
        ours = [home.data_dir, home.config_dir, home.config]
        theirs = [path for it in self.values() for path in (it.config.token_file, *it.host.secrets)]
        real = {path.resolve() for path in (*ours, *theirs, *named) if path}
        return sorted(path for path in real if not real & {*path.parents})

    def _rule_paths(self) -> list[Path]:
        """The classes files and specs, with which a program could loosen the gate."""
        named = [path for it in self.values() for path in (it.config.classes, it.config.spec)]
        return [Path(path).resolve() for path in named if path and "://" not in str(path)]

    def _try(self, config: HostConfig, *, is_alone: bool = False) -> OpenHost:
        try:
            return self._opened(config)
        except ConfigError as error:
            if is_alone:
                raise
            return _failed(config, str(error))

    def _opened(self, config: HostConfig) -> OpenHost:
        file, plugins = self._home.config, self._plugins
        if config.problem:
            raise ConfigError(config.problem)
        if not (kind := plugins.hosts(until=config.kind).get(config.kind)):
            hint = did_you_mean(config.kind, list(plugins.hosts()))
            unknown = f"{file}: `{config.table}.kind` is not known. {hint}"
            if not plugins.problems:
                raise ConfigError(unknown)
            return _failed(config, f"{unknown} It may belong to a plugin that failed.")
        given = with_options(config, kind.options, file)
        given = evolve(given, launcher=self.launch, cache=self._home.hosts_cache)
        if not (host := plugins.open_host(given)):
            return _failed(config, f"`{config.kind}` could not be opened.")
        screens = {screen.name: screen for screen in host.screens}
        for name, url in config.screens.items():
            if not url.startswith(("http://", "https://")):
                key = f"{config.table}.screens.{name}"
                raise ConfigError(f"{file}: `{key}` must be an http(s) address.")
            screens[name] = Screen(name, name.replace("_", " ").capitalize(), url)
        docs = tuple(dict.fromkeys([*host.docs, *config.docs]))
        title = config.title or host.title
        return OpenHost(config, evolve(host, title=title, screens=(*screens.values(),), docs=docs))


def _failed(config: HostConfig, why: str) -> OpenHost:
    absent = Host(title="an app that Cognix cannot reach just now", docs=config.docs)
    return OpenHost(config, absent, why)


async def _problems(opened: OpenHost) -> list[str]:
    if opened.failure:
        return [opened.failure]
    with trio.move_on_after(_CHECK_SECONDS):
        try:
            return list(await trio.to_thread.run_sync(opened.host.problems, abandon_on_cancel=True))
        except Exception as error:
            return [describe(error)]
    return [f"It did not answer within {_CHECK_SECONDS:g} seconds."]
