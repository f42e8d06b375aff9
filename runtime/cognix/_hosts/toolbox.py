"""The tools on offer. One that does not declare its risk in full never gets in."""

import inspect
import json
import re
from collections.abc import Sequence

from attrs import evolve, frozen

from cognix._home.host_config import MAIN
from cognix._model.json_values import MAX_DEPTH, dumps, too_deep
from cognix._model.strict import did_you_mean, schema_problem
from cognix._plugins import Plugins
from cognix._serving.mcp import listed
from cognix._store.settings import SettingsTable
from cognix.plugin import App, JsonObject, Refused, Risk, Tool, ToolError, ToolFamily

from . import routing
from .hosts import Hosts, OpenHost

_NAME = re.compile(r"[a-z][a-z0-9_]{0,47}")


@frozen
class Offered:
    """A tool with its family and, if it is a host's or a host adapted it, that host's name."""

    family: str
    tool: Tool
    host: str | None = None
    unadapted: "Offered | None" = None

    def host_of(self, arguments: JsonObject) -> str | None:
        """The host that this very call reaches, if any."""
        return self.host if not self.tool.on_host or self.tool.on_host(arguments) else None

    async def classify(self, arguments: JsonObject) -> Risk:
        """The class of this very call. Raises `ToolError` if the arguments do not fit."""
        self._validate(arguments)
        risk = self.tool.risk
        answer = risk(arguments) if callable(risk) else risk
        found: object = await answer if inspect.isawaitable(answer) else answer
        if not _is_class(found):
            raise Refused("This call has no risk class.")
        return Risk(found)  # type: ignore[arg-type]

    def _validate(self, arguments: JsonObject) -> None:
        if too_deep(arguments):
            raise ToolError(f"The arguments are nested deeper than the limit of {MAX_DEPTH}.")
        if not _survives_storage(arguments):
            raise ToolError("The arguments hold a broken character, NaN or Infinity.")
        if problem := schema_problem(arguments, self.tool.parameters):
            raise ToolError(f"Wrong arguments {problem}")


class Toolbox:
    """Every tool on offer. Hosts' tools of one name are one tool to the brain, with a `host`."""

    def __init__(
        self, hosts: Hosts, settings: SettingsTable, unlisted: Sequence[Offered] = ()
    ) -> None:
        """`unlisted` carry out actions that no brain can ask for."""
        self._hosts, self._settings = hosts, settings
        self._unlisted = {it.tool.name: it for it in unlisted}
        self.tools: dict[str, Offered] = {}
        self.problems: list[str] = []
        self.listing: list[JsonObject] = []
        """The tools as MCP lists them."""
        self._of_hosts: dict[str, dict[str, Offered]] = {}

    @property
    def families(self) -> list[str]:
        return list(dict.fromkeys(offered.family for offered in self.tools.values()))

    def fill(self, plugins: Plugins, app: App) -> None:
        """Collect the tools of the plugins, and of the hosts as they are now. Ours come first."""
        self.tools, self.problems, self._of_hosts = {}, [], {}
        working = [opened for opened in self._hosts.values() if not opened.failure]
        found = [
            (plugin, offered)
            for plugin, families in plugins.families(app)
            for family in families
            for offered in _adapted(family, working, plugins)
        ]
        found += [
            (plugins.of_host(opened.config.kind), Offered(family.name, tool, opened.name))
            for opened in working
            for family in opened.host.families
            for tool in family.tools
        ]
        for plugin, offered in sorted(found, key=lambda pair: not pair[0].shipped):
            self._add(offered, plugin.name, shipped=plugin.shipped)
        self.tools = {
            name: it for name, it in self.tools.items() if self.tools.keys() >= {*it.tool.plans[:1]}
        }
        self.listing = [self._listed(offered.tool) for offered in self.tools.values()]

    def route(self, name: str, arguments: JsonObject) -> Offered:
        """The tool that a new call is for."""
        if not (offers := self._of_hosts.get(name)):
            offered = self._get(name)
            is_off = offered.host and not self._settings.current.is_on(offered.host)
            return offered.unadapted if is_off and offered.unadapted else offered
        first = self.tools[name]
        if first.tool.describes_host and "host" not in arguments and len(offers) > 1:
            tools = {host: offered.tool for host, offered in offers.items()}
            return Offered(first.family, routing.on_every_host(tools, self._settings))
        return routing.choose(offers, arguments.get("host"), self._hosts)

    def other_hosts(self, name: str, arguments: JsonObject) -> list[str]:
        """Where a call that names no host might have been meant to go, other than `main`."""
        offers = self._of_hosts.get(name, {})
        is_open = "host" not in arguments and len(offers) > 1
        return [host for host in offers if host != MAIN] if is_open else []

    def find(self, name: str, host: str | None = None) -> Offered:
        """The tool of a stored action. One that names no host was on `main`, if on any."""
        if offers := self._of_hosts.get(name):
            offered = offers.get(host or MAIN)
        else:
            offered = self._unlisted.get(name) or self._get(name)
        if not offered or (host and offered.host != host):
            raise ToolError(f"The host `{host or MAIN}` is gone, or cannot be opened.")
        return offered

    def _get(self, name: str) -> Offered:
        if name not in self.tools:
            raise ToolError(f"There is no such tool. {did_you_mean(name[:64], list(self.tools))}")
        return self.tools[name]

    def _add(self, offered: Offered, plugin: str, *, shipped: bool) -> None:
        """A test checks the shipped schemas, which spares an idle service the validator."""
        tool, host = offered.tool, offered.host
        flaw = _flaw(tool) or (None if shipped else _schema_flaw(tool.parameters))
        # A tool with a `host` argument of its own keeps it, and so cannot be on several hosts.
        is_routed = not (
            flaw or offered.unadapted or "host" in tool.parameters.get("properties", ())
        )
        if not flaw and (tool.name in self.tools or tool.name in self._unlisted):
            others = self._of_hosts.get(tool.name)
            flaw = (
                None
                if host and is_routed and others and host not in others
                else "that name is taken"
            )
        if flaw:
            self.problems.append(
                f"The tool `{tool.name}` of the plugin `{plugin}` was refused: {flaw}."
            )
            return
        self.tools.setdefault(tool.name, offered)
        if host and is_routed:
            routed = evolve(offered, tool=routing.taking_host(tool))
            self._of_hosts.setdefault(tool.name, {})[host] = routed

    def _listed(self, tool: Tool) -> JsonObject:
        """Only a tool that needs the hosts' names has them, since every request pays for that."""
        schema, names = tool.parameters, list(self._of_hosts.get(tool.name, ()))
        if names not in ([], [MAIN]):
            named = {"enum": names, "description": "As the search's result names it"}
            host = {"type": "string"} | ({} if tool.describes_host else named)
            schema = routing.with_host(schema, host)
        return listed(tool.name, tool.description, schema)


def _adapted(family: ToolFamily, hosts: Sequence[OpenHost], plugins: Plugins) -> list[Offered]:
    """A family's tools as the first host that changes it offers them."""
    plain = {tool.name: Offered(family.name, tool) for tool in family.tools}
    for opened in hosts:
        adapted = plugins.adapted(family, opened.config.kind, opened.host)
        if adapted.name != family.name or list(adapted.tools) != list(family.tools):
            return [
                Offered(adapted.name, tool)
                if tool in family.tools
                else Offered(adapted.name, tool, opened.name, plain.get(tool.name))
                for tool in adapted.tools
            ]
    return [Offered(family.name, tool) for tool in family.tools]


def _flaw(tool: Tool) -> str | None:
    varies = callable(tool.risk)
    if not (isinstance(tool.name, str) and _NAME.fullmatch(tool.name)):
        return "a name has lower-case letters, digits and underscores"
    if not varies and not _is_class(tool.risk):
        return "it declares no risk class"
    if not callable(tool.undo) and (varies or tool.risk == Risk.REVERSIBLE):
        return "it can be class 1 and has no `undo`"
    if not callable(tool.preview) and tool.risk not in (Risk.READ, Risk.NEVER):
        return "it can change things and has no `preview`"
    if not callable(tool.run):
        return "it has no `run`"
    if not isinstance(tool.description, str):
        return "it has no `description`"
    return None


def _schema_flaw(schema: object) -> str | None:
    """A provider that meets one bad schema refuses the whole request, with every other tool."""
    import jsonschema

    if not (isinstance(schema, dict) and schema.get("type") == "object"):
        return 'its `parameters` are not a JSON Schema with "type": "object"'
    try:
        json.dumps(schema, allow_nan=False)
        jsonschema.Draft202012Validator.check_schema(schema)
    except (TypeError, ValueError, RecursionError) as error:
        return f"its `parameters` are not JSON: {error}"
    except jsonschema.SchemaError as error:
        return f"its `parameters` are wrong at {error.json_path}: {error.message}"
    return None


def _is_class(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value in tuple(Risk)


def _survives_storage(arguments: JsonObject) -> bool:
    """The call that is classified must be the very call that is stored and later run."""
    try:
        return bool(json.loads(dumps(arguments), parse_constant=lambda _: None) == arguments)
    except ValueError:
        return False
