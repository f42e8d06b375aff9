"""`cognix doctor` names each fault, and only faults make it fail."""

import os
import sqlite3
import sys
from contextlib import closing

import pytest
from click.testing import CliRunner

import cognix
from cognix._cli import doctor_checks
from cognix._cli.doctor import doctor
from cognix._plugins import Plugins
from cognix._store.database import Store
from cognix.plugin import Host, HostKind, Tool, ToolFamily, hookimpl
from cognix.testing import Service
from cognix_plugins.hosts import local
from tests.support import agent


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "WSL_DISTRO_NAME"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "PATH", "COGNIX_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    return tmp_path


def examine(plugins=None):
    """The report's lines, by verdict and subject."""
    result = CliRunner().invoke(doctor, obj=plugins or Plugins.installed(), catch_exceptions=False)
    report = {"ok": {}, "note": {}, "FAULT": {}}
    for line in result.output.splitlines():
        verdict, subject, text = line.split(maxsplit=2)
        report[verdict][subject] = f"{report[verdict].get(subject, '')}{text}\n"
    assert result.exit_code == bool(report["FAULT"])
    return report


def test_a_new_home_has_remarks_and_no_fault(home):
    report = examine()

    assert report["FAULT"] == {}
    assert set(report["note"]) == {"brain", "service"}
    assert set(report["ok"]) == {"config", "database", "plugins", "host", "docs"}
    assert not (home / "cognix.db").exists()


@pytest.mark.parametrize(
    ("config", "fix"),
    [
        ("prot = 1", "Did you mean `port`?"),
        ("brain = claude", "not valid TOML"),
        ('brain =\N{NO-BREAK SPACE}"claude"', "no-break space"),
        ("```toml\nport = 1\n```", "Remove the ``` lines"),
        pytest.param("port = " + "9" * 5000, "not valid TOML", id="endless number"),
        (r'host.docs = ["notes\new"]', "single quotes"),
        (r'host.docs = ["~\u0000"]', "`host.docs` has a control character"),
        (r'brains.claude.env = { A = "\u0000" }', "NUL"),
        ('brains.claude.env = { "A=B" = "" }', "has = in a name"),
        ('brain = "cluade"', "Did you mean `claude`?"),
        ('[host]\nkind = "openapi"', "url"),
    ],
)
def test_a_broken_config_is_named_and_the_rest_is_still_checked(home, config, fix):
    (home / "config.toml").write_text(config)

    report = examine()

    assert list(report["FAULT"]) == ["config"]
    assert fix in report["FAULT"]["config"]
    assert set(report["ok"]) == {"database", "plugins"}
    assert "service" in report["note"]


def make_newer(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 999")


def damage_a_page(path):
    with path.open("r+b") as file:
        file.seek(3 * 4096)
        file.write(b"\xff" * 4096)


@pytest.mark.parametrize(("spoil", "word"), [(make_newer, "newer"), (damage_a_page, "corrupt")])
def test_a_bad_database_is_a_fault_and_is_left_alone(home, spoil, word):
    database = home / "cognix.db"
    Store(database).close()
    spoil(database)
    before = database.read_bytes()

    report = examine()

    assert list(report["FAULT"]) == ["database"]
    assert word in report["FAULT"]["database"]
    assert database.read_bytes() == before


class Careless:
    @hookimpl
    def cognix_tool_families(self):
        tool = Tool(name="classless", description="", parameters={}, risk=None, run=None)
        return [ToolFamily("careless", [tool])]

    @hookimpl
    def cognix_hosts(self):
        hosts = {
            "down": Host(title="", problems=lambda: ["The app is down.\x1b[2J"]),
            "buggy": Host(title="", problems=lambda: 1 / 0),
        }
        return [HostKind(name=name, open=lambda config: hosts[config.kind]) for name in hosts]


@pytest.mark.parametrize("config", ["", "prot = 1"])
def test_plugins_and_tools_that_failed_are_named_with_no_service(home, config):
    (home / "config.toml").write_text(config)
    loaders = [("local", lambda: local), ("careless", Careless), ("shaky", lambda: 1 / 0)]

    faults = examine(Plugins(loaders))["FAULT"]["plugins"]

    assert "`shaky`" in faults
    assert "`classless`" in faults


def test_a_local_host_that_failed_to_load_is_named(home):
    assert "`local`" in examine(Plugins([("local", lambda: 1 / 0)]))["FAULT"]["plugins"]


@pytest.mark.parametrize(
    ("kind", "fault"), [("down", "The app is down.<U+001B>"), ("buggy", "ZeroDivisionError")]
)
def test_a_hosts_problem_is_a_fault(home, kind, fault):
    (home / "config.toml").write_text(f'host.kind = "{kind}"')

    report = examine(Plugins([("careless", Careless)]))

    assert fault in report["FAULT"]["host"]
    assert "docs" in report["ok"]


def test_a_missing_docs_folder_is_a_fault_and_a_skipped_file_a_remark(home):
    (home / "manual").mkdir()
    (home / "manual/picture.md").write_bytes(bytes(range(256)) * 9)
    (home / "config.toml").write_text('host.docs = ["manual", "mislaid"]')

    report = examine()

    assert f"{home / 'mislaid'} does not exist" in report["FAULT"]["docs"]
    assert "picture.md" in report["note"]["docs"]
    assert "mislaid" not in report["note"]["docs"]


def test_a_chosen_brain_that_cannot_run_is_a_fault(home):
    (home / "config.toml").write_text('brain = "claude"')

    assert "not installed" in examine()["FAULT"]["brain"]


def test_a_running_service_is_compared_with_what_is_on_disk(home, monkeypatch):
    with Service(home, agent.config(home), env={"PATH": str(home)}) as service:
        healthy = examine()
        assert healthy["FAULT"] == healthy["note"] == {}
        assert f"{service.url}, pid {service.pid}" in healthy["ok"]["service"]

        os.utime(home / "service.json", (1, 1))
        monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")
        older = examine()
        assert "before the code that is installed now" in older["FAULT"]["service"]
        assert "instanceIdleTimeout" in older["note"]["service"]

        service.call("PATCH", "/settings", {"brain": "claude"})
        (home / "config.toml").write_text("idle_seconds = 5\n" + (home / "config.toml").read_text())
        monkeypatch.setattr(cognix, "__version__", "99.0")
        stale = examine()

    assert "not installed" in stale["FAULT"]["brain"]
    assert "99.0 is installed. Restart it" in stale["FAULT"]["service"]
    assert "config.toml. Restart it" in stale["note"]["service"]


def test_a_service_whose_path_lacks_the_brain_is_a_fault(home):
    (home / "my-agent").symlink_to(sys.executable)
    config = agent.config(home)
    config["brains"]["fake"]["command"][0] = "my-agent"

    with Service(home, config, env={"PATH": str(home / "elsewhere")}):
        assert "another PATH" in examine()["FAULT"]["service"]


def test_an_actor_that_is_down_is_a_fault(home, monkeypatch):
    real_get = doctor_checks.get

    def get(address, route):
        content = real_get(address, route)
        if route == "/status":
            content["health"]["actors"]["gate"] = "down"
        return content

    monkeypatch.setattr(doctor_checks, "get", get)
    with Service(home, env={"PATH": str(home)}):
        assert "gate is down" in examine()["FAULT"]["service"]
