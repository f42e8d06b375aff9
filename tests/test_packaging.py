"""What is shipped: the wheel, the import rules, `run.py`, and the manual's reference tables."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import attrs
import pytest

from cognix._home.config import AgentsConfig, BrainConfig, Config, load_config
from cognix._home.folders import Home
from cognix._store.settings import Settings
from cognix.plugin import HostConfig
from tests.support.packaging import copy_project, install, installed_wheel, output, run
from tests.support.tools import CHECKOUT, scrubbed_env

SERVERS = "hypercorn starlette sqlite3 httpx2 trio rich prompt_toolkit"


def git_url(source, tmp_path):
    git = ["git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for words in (["init"], ["add", "."], ["commit", "-m", "All"]):
        output(*git, *words, env=scrubbed_env(tmp_path / "author"))
    return f"git+{source.as_uri()}"


@pytest.fixture(params=["wheel", "git_url"])
def cognix(request, tmp_path, tmp_path_factory):
    if request.param == "wheel":
        return installed_wheel(tmp_path_factory)
    return install(git_url, tmp_path)


@pytest.mark.real
def test_an_installed_copy_answers_from_the_manual_that_it_ships(cognix, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    (home / "config.toml").write_text('port = 0\nbrain = "none"\n')
    outside = {"cwd": home, "env": {"HOME": str(home), "PATH": str(home), "COGNIX_HOME": str(home)}}

    try:
        reply = json.loads(output(cognix, "ask", "When does a quokka eat?", "--json", **outside))
        assert "at dusk" in reply["text"]
        assert reply["sources"][0]["path"] == "cognix/quokka.md"
        assert "all loaded" in output(cognix, "doctor", **outside)
    finally:
        output(cognix, "service", "stop", **outside)


def test_help_imports_no_server(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "cognix", "--help"]
    done = run(*command, env=scrubbed_env(tmp_path))
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    assert {"ask", "doctor", "serve", "service"} <= set(done.stdout.split())
    assert len(done.stdout.splitlines()) < 24, "it should fit on one screen"
    assert "click" in imported
    assert imported.isdisjoint(SERVERS.split())


def test_the_import_rules_catch_each_kind_of_violation(tmp_path):
    copy_project(tmp_path)
    private = ["_store", "_store.schema", "plugin._wire", "client._discovery", "testing"]
    (tmp_path / "plugins/cognix_plugins/tools/nosy.py").write_text(
        "".join(f"import cognix.{name}\n" for name in [*private, "plugin", "client"])
    )
    (tmp_path / "runtime/cognix/_store/nosy.py").write_text("import cognix_plugins.hosts.local\n")
    (tmp_path / "runtime/cognix/_gate/nosy.py").write_text("import cognix._thread.actor\n")
    for one, other in ("hen", "egg"), ("egg", "hen"):
        lazily = f"def first():\n    from . import {other}\n"
        (tmp_path / f"runtime/cognix/_gate/{one}.py").write_text(lazily)
    path = os.pathsep.join(str(tmp_path / folder) for folder in ("runtime", "plugins"))
    lint = Path(sys.executable).with_name("lint-imports")

    done = run(lint, "--no-cache", cwd=tmp_path, env={"PYTHONPATH": path, "COLUMNS": "200"})

    assert done.returncode == 1
    assert "0 kept, 4 broken" in done.stdout
    caught = set(re.findall(r"nosy -> ([\w.]+)", done.stdout))
    assert caught == {
        "cognix_plugins.hosts.local",
        "cognix._thread.actor",
        *(f"cognix.{name}" for name in private),
    }


def documented(page):
    """The names in the first column of a page's tables."""
    text = (CHECKOUT / "docs" / page).read_text(encoding="utf-8")
    return set(re.findall(r"^\| `([^`]+)` \|", text, re.MULTILINE))


def test_the_manual_has_every_config_key_and_every_file_of_the_home():
    tables = {"": Config, "host.": HostConfig, "brains.NAME.": BrainConfig, "agents.": AgentsConfig}
    keys = {
        table + key
        for table, record in tables.items()
        for key, it in attrs.fields_dict(record).items()
        if "unlisted" not in it.metadata
    }
    home = Home.at("/home")
    files = {getattr(home, name).name for name, it in vars(Home).items() if type(it) is property}

    assert (keys | files) - documented("configuration.md") == {
        "host",
        "hosts",
    }  # they have headings


def test_the_manual_has_every_setting_and_no_other():
    assert documented("settings.md") == set(attrs.fields_dict(Settings))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_manuals_config_loads_however_it_is_saved(encoding, tmp_path):
    page = (CHECKOUT / "docs/configuration.md").read_text(encoding="utf-8")
    example = re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1]
    (tmp_path / "config.toml").write_text(example, encoding, newline="\r\n")

    config = load_config(tmp_path / "config.toml")

    assert (config.brain, config.host.docs) == ("claude", (tmp_path / "manual",))


class Checkout:
    """`run.py` in a folder of its own. Its `venv` makes a Python that only notes its arguments."""

    VENV = """\
import pathlib, shutil, sys
python = pathlib.Path(sys.argv[-1], "bin", "python")
if "--clear" in sys.argv:
    shutil.rmtree(sys.argv[-1], ignore_errors=True)
python.parent.mkdir(parents=True)
python.write_text('#!/bin/sh\\necho "$*" >> "$CALLS"\\n[ "$2" != "$FAILING" ]\\n')
python.chmod(0o755)
"""

    def __init__(self, folder):
        self.folder = folder
        shutil.copy(CHECKOUT / "run.py", folder)
        (folder / "pyproject.toml").write_text("")
        (folder / "venv.py").write_text(self.VENV)
        (folder / "ensurepip.py").write_text("")

    def run(self, *arguments, failing="nothing"):
        """The exit status, and what was run in `.venv`."""
        calls = self.folder / "calls"
        calls.write_text("")
        env = {"CALLS": str(calls), "FAILING": failing}
        done = run(sys.executable, self.folder / "run.py", *arguments, env=env, cwd="/")
        return done.returncode, re.findall(r"-m (pip|cognix.*)", calls.read_text())


def test_run_installs_again_only_when_the_project_file_changes(tmp_path):
    checkout = Checkout(tmp_path)

    assert checkout.run() == (0, ["pip", "cognix"])
    assert checkout.run("docs", "port") == (0, ["cognix docs port"])
    (tmp_path / "pyproject.toml").write_text("# changed")
    assert checkout.run() == (0, ["pip", "cognix"])


def test_run_installs_what_the_tests_need_only_for_the_tests(tmp_path):
    checkout = Checkout(tmp_path)

    checkout.run()
    assert "--editable .\n" in (tmp_path / "calls").read_text()
    checkout.run("test")
    assert "--editable .[test]\n" in (tmp_path / "calls").read_text()
    assert checkout.run() == (0, ["cognix"])
    assert checkout.run("test") == (0, [])


def test_run_recovers_from_a_half_made_venv(tmp_path):
    checkout = Checkout(tmp_path)

    assert checkout.run(failing="pip") == (1, ["pip"])
    assert checkout.run() == (0, ["pip", "cognix"])
    (tmp_path / ".venv/bin/python").unlink()
    assert checkout.run() == (0, ["pip", "cognix"])


@pytest.mark.parametrize(
    ("machine", "advice"),
    [("sys.version_info = (3, 10)", "Python 3.11 or newer"), ("sys.platform = 'win32'", "WSL")],
)
def test_run_says_what_an_unfit_machine_needs(machine, advice, tmp_path):
    Checkout(tmp_path)

    done = run(sys.executable, "-c", f"import run, sys; {machine}; run.main([])", cwd=tmp_path)

    assert done.returncode == 1
    assert advice in done.stderr
    assert not (tmp_path / ".venv").exists()
