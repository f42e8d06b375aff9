"""A bad plugin is named, and costs only itself."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.metadata import entry_points
from types import ModuleType

import click
import pytest
from attrs import evolve

from cognix._cli.root import build
from cognix._home.config import BrainConfig, Config
from cognix._home.folders import Home
from cognix._hosts.toolbox import Offered, Toolbox
from cognix._plugins import Plugins, loading, registry
from cognix._service.runtime import Runtime
from cognix._store.database import Store
from cognix.plugin import (
    Brain,
    BrainProtocol,
    ConfigError,
    Host,
    HostConfig,
    HostKind,
    Risk,
    Surface,
    Tool,
    ToolFamily,
    hookimpl,
    parameters,
)
from cognix.testing import Service
from tests.support import agent
from tests.support.packaging import run
from tests.support.plugins import install

SHIPPED = [
    (point.name, point.load)
    for point in entry_points(group="cognix")
    if point.value.startswith("cognix_plugins.")
]
BRAIN = Brain(name="odd", title="Odd", command=["odd"], lock="none", launch=print)
SURFACE = Surface(name="odd", confirms=Risk.READ)
TOOL = Tool(name="odd", description="Odd.", parameters=parameters(), risk=Risk.READ, run=print)
OPENAPI = HostConfig(kind="openapi", url="http://app.example", spec="openapi.json")


def module(**members):
    plugin = ModuleType("stranger")
    vars(plugin).update(members)
    return plugin


def giving(**answers):
    """A loader for a plugin whose hooks give these answers: `brains=[...]`."""

    def hook(answer):
        return hookimpl(lambda: answer() if callable(answer) else answer)

    return lambda: module(**{f"cognix_{name}": hook(it) for name, it in answers.items()})


def raising(error):
    def fail(*arguments):
        raise error

    return fail


def with_command(name):
    return giving(surfaces=[evolve(SURFACE, commands=[click.Command(name)])])


@pytest.fixture
def assemble(tmp_path):
    """The service's parts, with the shipped plugins, then `odd`, then a sound stranger."""
    sound = giving(
        brains=[evolve(BRAIN, name="sound")],
        tool_families=[ToolFamily("sound", [evolve(TOOL, name="sound")])],
    )

    def assemble(load, name="odd", **config):
        plugins = Plugins([*SHIPPED, (name, load), ("sound", sound)])
        return Runtime(Home.at(tmp_path), Config(**config), plugins, store, url="")

    with closing(Store(tmp_path / "cognix.db")) as store:
        yield assemble


@pytest.fixture
def hang(monkeypatch):
    """A function that hangs until the test is over. Only it is given up on early."""
    over = threading.Event()

    def hang(*arguments):
        loading.HANG_SECONDS = 0.01
        over.wait()

    def run_patiently(*arguments, seconds=loading.HANG_SECONDS, **keywords):
        monkeypatch.setattr(loading, "HANG_SECONDS", seconds)
        return loading.guarded(*arguments, **keywords)

    monkeypatch.setattr(registry, "guarded", run_patiently)
    yield hang
    over.set()


def only_problem(runtime):
    """The one problem, once it is clear that all the rest has loaded."""
    assert {"claude", "sound"} <= set(runtime.brains.catalog.brains)
    assert {"docs_search", "sound"} <= set(runtime.toolbox.tools)
    assert runtime.plugins.commands()["ask"].callback
    [problem] = runtime.status.health()["problems"]
    return problem


FAULTS = {
    "raises at import": (raising(ImportError("no numpy")), "ImportError: no numpy"),
    "exits at import": (lambda: sys.exit(3), "SystemExit(3)"),
    "interrupts": (raising(KeyboardInterrupt()), "KeyboardInterrupt"),
    "shows a secret": (raising(OSError("password=hunter2hunter2")), "password=[redacted]"),
    "other API": (lambda: module(COGNIX_API=2), "targets plugin API 2"),
    "API as text": (lambda: module(COGNIX_API="1"), "targets plugin API '1'"),
    "no hook": (module, "it has no hook"),
    "misspelt hook": (giving(brain=[BRAIN]), "no hook named `cognix_brain`"),
    "misspelt prefix": (lambda: module(congix_brains=hookimpl(lambda: ())), "congix_brains"),
    "unmarked hook": (lambda: module(cognix_brains=lambda: [BRAIN]), "`@hookimpl`"),
    "wrong argument": (lambda: module(cognix_brains=hookimpl(lambda app: ())), "app"),
    **{
        f"{hook} {doing}": (giving(**{hook: answer}), cause)
        for hook in ("brains", "hosts", "surfaces", "tool_families")
        for doing, answer, cause in [
            ("raises", raising(KeyError("oops")), "KeyError: 'oops'"),
            ("exits", sys.exit, "SystemExit"),
            ("gives no list", 42, "must give a list, not int"),
            ("gives junk", [None], "gave NoneType in place of"),
        ]
    },
    "empty command": (giving(brains=lambda: [evolve(BRAIN, command=[])]), "`Brain.command`"),
    "command as text": (giving(brains=lambda: [evolve(BRAIN, command="odd")]), "`Brain.command`"),
    "name as a path": (giving(brains=lambda: [evolve(BRAIN, name="../odd")]), "`Brain.name`"),
    "unknown lock": (giving(brains=lambda: [evolve(BRAIN, lock="tight")]), "`Brain.lock`"),
    "junk commands": (
        giving(surfaces=lambda: [evolve(SURFACE, commands=[print])]),
        "`Surface.commands`",
    ),
    "no limit": (giving(surfaces=lambda: [evolve(SURFACE, confirms=None)]), "`Surface.confirms`"),
    "no tools": (giving(tool_families=lambda: [ToolFamily("odd", None)]), "`ToolFamily.tools`"),
    "junk tools": (
        giving(tool_families=lambda: [ToolFamily("odd", [TOOL, 1])]),
        "`ToolFamily.tools`",
    ),
    "takes a brain": (giving(brains=[BRAIN, evolve(BRAIN, name="claude")]), "`claude` is taken"),
    "takes none": (giving(brains=[evolve(BRAIN, name="none")]), "`none` is taken"),
    "takes its own": (giving(brains=[BRAIN, BRAIN]), "`odd` is taken"),
    "takes a protocol": (giving(brains=[BrainProtocol(name="acp", launch=print)]), "`acp` is"),
    "takes a host": (giving(hosts=[HostKind(name="local", open=print)]), "`local` is taken"),
    "takes a surface": (giving(surfaces=[evolve(SURFACE, name="terminal")]), "`terminal` is"),
    "takes api": (giving(surfaces=[evolve(SURFACE, name="api")]), "`api` is taken"),
    **{
        f"takes {name}": (with_command(name), f"`{name}` is taken")
        for name in ["ask", *build().commands]
    },
}


@pytest.mark.invariant(23)
@pytest.mark.parametrize(("load", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_faulty_plugin_is_named_and_the_rest_loads(assemble, load, cause):
    runtime = assemble(load)

    problem = only_problem(runtime)
    assert "`odd`" in problem
    assert cause in problem
    assert "odd" not in {
        *runtime.brains.catalog.brains,
        *runtime.plugins.surfaces,
        *runtime.toolbox.tools,
    }


@pytest.mark.invariant(23)
@pytest.mark.parametrize("where", ["import", "brains", "tool_families"])
def test_a_plugin_that_hangs_is_named_and_the_rest_loads(assemble, hang, where):
    problem = only_problem(assemble(hang if where == "import" else giving(**{where: hang})))

    assert "`odd`" in problem
    assert "did not answer" in problem


@pytest.mark.invariant(23)
def test_a_plugin_with_a_shipped_plugins_name_does_not_displace_it(assemble):
    runtime = assemble(giving(brains=[BRAIN]), name="docs")

    assert "`docs` failed to load: ValueError: another plugin has that name" in only_problem(
        runtime
    )


@pytest.mark.invariant(23)
@pytest.mark.parametrize("name", ["docs_search", "api_call"])
def test_a_stranger_cannot_take_a_shipped_tools_name(assemble, name):
    family = ToolFamily("odd", [evolve(TOOL, name=name)])

    runtime = assemble(giving(tool_families=[family]), host=OPENAPI)

    assert "plugin `odd` was refused: that name is taken" in only_problem(runtime)
    assert runtime.toolbox.find(name).family != "odd"


@pytest.mark.invariant(23)
@pytest.mark.parametrize(
    ("opening", "cause"),
    [
        (raising(OSError("no socket")), "OSError: no socket"),
        (sys.exit, "SystemExit"),
        ("hang", "did not answer"),
        (lambda config: None, "gave NoneType in place of Host"),
        (lambda config: Host(title="", docs=["manual"]), "`Host.docs`"),
        (lambda config: Host(title="", families=[ToolFamily("odd", 1)]), "`ToolFamily.tools`"),
    ],
)
def test_a_host_that_cannot_open_is_named_and_the_rest_loads(assemble, hang, opening, cause):
    kind = HostKind(name="shop", open=hang if opening == "hang" else opening)

    runtime = assemble(giving(hosts=[kind]), host=HostConfig(kind="shop"))

    assert "`odd` failed to open its host" in only_problem(runtime)
    assert cause in only_problem(runtime)
    assert runtime.hosts["main"].failure == "`shop` could not be opened."


@pytest.mark.invariant(23)
@pytest.mark.parametrize(
    "config",
    [
        {"host": HostConfig(kind="shop")},
        {"brain": "shop"},
        {"brains": {"shop": BrainConfig(allow_unproven=True)}},
        {"brains": {"mine": BrainConfig(protocol="shop", command=("shop",))}},
    ],
)
def test_an_unknown_name_in_the_config_is_fatal_unless_a_plugin_failed(assemble, config):
    with pytest.raises(ConfigError):
        assemble(giving(brains=[BRAIN]), **config)

    assert "`odd`" in only_problem(assemble(raising(ImportError()), **config))


def test_a_slow_import_is_no_hang(monkeypatch):
    """It lasts for twice the limit, counted in the loader's own ticks."""
    join, ticks, done = threading.Thread.join, [], threading.Event()

    def import_a_module(thread, timeout):
        ticks.append(timeout)
        monkeypatch.setitem(sys.modules, f"slow_{len(ticks)}", module())
        if sum(ticks) > 2 * loading.HANG_SECONDS:
            done.set()
            join(thread)

    monkeypatch.setattr(threading.Thread, "join", import_a_module)
    plugins = Plugins([("slow", giving(brains=lambda: done.wait() and [BRAIN]))])

    assert (list(plugins.brains), plugins.problems) == (["odd"], [])


def test_a_shipped_command_or_host_loads_no_stranger():
    loaded = []
    plugins = Plugins([*SHIPPED, ("odd", lambda: loaded.append("odd"))])

    assert "chat" in plugins.commands(until="chat")
    assert plugins.open_host(HostConfig())
    assert loaded == []
    assert plugins.problems
    assert loaded == ["odd"]


@pytest.mark.invariant(12)
@pytest.mark.parametrize(
    ("changes", "flaw"),
    [
        *(({"risk": risk}, "no risk class") for risk in (None, "0", False, 4)),
        ({"risk": Risk.REVERSIBLE, "preview": print}, "no `undo`"),
        ({"risk": Risk.REVERSIBLE, "preview": print, "undo": True}, "no `undo`"),
        ({"risk": lambda arguments: Risk.READ, "preview": print}, "no `undo`"),
        ({"risk": Risk.REVERSIBLE, "undo": print}, "no `preview`"),
        ({"risk": Risk.CONSEQUENTIAL}, "no `preview`"),
        ({"risk": lambda arguments: Risk.READ, "undo": print}, "no `preview`"),
        ({"name": "odd.tool"}, "a name has"),
        ({"name": None}, "a name has"),
        ({"run": None}, "no `run`"),
        ({"description": None}, "no `description`"),
        ({"parameters": None}, '"type": "object"'),
        ({"parameters": {"type": "string"}}, '"type": "object"'),
        ({"parameters": parameters(n={"type": "int"})}, "wrong at $.properties.n.type"),
        ({"parameters": parameters(n={"pattern": "("})}, "wrong at $.properties.n.pattern"),
        ({"parameters": parameters(n={"default": {1}})}, "not JSON"),
    ],
)
def test_an_incomplete_tool_is_refused_and_its_siblings_load(changes, flaw):
    toolbox = Toolbox({}, None)

    for tool in evolve(TOOL, **changes), evolve(TOOL, name="sound"):
        toolbox._add(Offered("odd", tool), "mine", shipped=False)

    assert list(toolbox.tools) == ["sound"]
    [problem] = toolbox.problems
    assert "of the plugin `mine` was refused" in problem
    assert flaw in problem


def test_the_shipped_tools_pass_the_checks_that_a_strangers_must(assemble):
    runtime, toolbox = assemble(giving(brains=[]), host=OPENAPI), Toolbox({}, None)

    for offered in runtime.toolbox.tools.values():
        toolbox._add(offered, "ours", shipped=False)

    assert "api_call" in toolbox.tools
    assert runtime.status.health()["problems"] == toolbox.problems == []


@pytest.mark.slow
@pytest.mark.invariant(23)
def test_the_service_answers_and_the_doctor_names_each_bad_plugin(tmp_path):
    imports = tmp_path / "imports"
    sources = {
        "crashes": "raise RuntimeError('boom')",
        "exits": "import sys; sys.exit(0)",
        "future": "COGNIX_API = 99",
        "hangs": f"import time; open({str(imports)!r}, 'a').write('.'); time.sleep(3600)",
    }
    for name, source in sources.items():
        env = install(tmp_path / "site", name, source)
    config = agent.config(tmp_path)
    config["brains"]["crashes"] = {"allow_unproven": True}
    service = Service(tmp_path, config, env=env)
    cognix = [sys.executable, "-m", "cognix"]

    with ThreadPoolExecutor() as pool:  # both wait out the hang, so side by side
        doctor = pool.submit(run, *cognix, "doctor", env=service.env)
        with service:
            report = doctor.result()
            problems = service.call("GET", "/health")["problems"]
            asked = run(*cognix, "ask", "Hello", env=service.env)

    assert [problem.split("`")[1] for problem in problems] == list(sources)
    assert report.returncode == 1
    for problem in problems:
        assert f"FAULT plugins  {problem}" in report.stdout
        assert problem in service.log
    assert (asked.returncode, asked.stdout.strip()) == (0, "OK")
    assert imports.read_text() == "..", "`cognix ask` imported the plugin that hangs"
