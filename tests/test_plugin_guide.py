"""The examples of the plugin guide and the test kit's page, run as they are printed."""

import re
import shutil
import sys
import tomllib

import pytest

import cognix.client
import cognix.plugin.acp
import cognix.plugin.frames
import cognix.testing
from cognix._plugins.loading import HANG_SECONDS
from cognix.plugin import _hooks
from cognix.testing import CallTool, Say, ScriptedModel, Service
from tests.support import agent
from tests.support.packaging import output, run
from tests.support.plugins import install
from tests.support.tools import CHECKOUT, SYSTEM_PATH

GUIDE = (CHECKOUT / "docs/plugins.md").read_text(encoding="utf-8")
API = (CHECKOUT / "docs/http-api.md").read_text(encoding="utf-8")
KIT = (CHECKOUT / "docs/testing.md").read_text(encoding="utf-8")
EXAMPLE = CHECKOUT / "contrib/example-brain"


def blocks(page, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE)


@pytest.fixture
def env(tmp_path):
    """Installs every plugin of the guide, each named by its first line."""
    examples = {re.match(r"# (\w+)\.py\n", source)[1]: source for source in blocks(GUIDE)}
    assert list(examples) == ["lamp", "disk", "shop", "pager", "parrot", "locked"], (
        "each example needs a test"
    )
    for name, source in examples.items():
        env = install(tmp_path / "site", name, source)
    return {**env, "PATH": SYSTEM_PATH}


def cognix_command(service, *arguments):
    return run(sys.executable, "-m", "cognix", *arguments, env=service.env)


def test_the_tool_family_applies_undoes_and_keeps_a_later_change(tmp_path, env):
    with Service(tmp_path, agent.config(tmp_path), env=env) as service:
        assert service.call("GET", "/health")["problems"] == []
        service.ask(agent.script(*(["call", "lamp_set", {"colour": c}] for c in ("red", "green"))))
        red, green = service.call("GET", "/actions")["actions"]

        assert [(it["class"], it["state"]) for it in (red, green)] == [(1, "applied")] * 2
        assert re.search(r"-.*white.*\n\+.*red", red["diff"])
        assert "changed since" in service.http.post(f"/actions/{red['id']}/undo").text
        for action in (green, red):
            assert service.call("POST", f"/actions/{action['id']}/undo")["state"] == "undone"


def test_the_source_tells_when_the_disk_is_low(tmp_path, env):
    low = "import shutil, types\nshutil.disk_usage = lambda _: types.SimpleNamespace(free=1)\n"
    (tmp_path / "site" / "sitecustomize.py").write_text(low)
    with Service(tmp_path, {"brain": "none"}, env=env) as service:
        service.call("POST", "/watches", {"kind": "disk"})
        [notice] = service.until(lambda: service.thread()["messages"])

    assert notice["text"] == "Under 1 GiB is free"


def test_the_host_brings_its_tool_and_its_screen(tmp_path, env):
    config = {**agent.config(tmp_path), "host": {"kind": "shop", "url": "https://shop.example"}}
    calls = [["call", "order_link", {"number": 7}], ["call", "ui_navigate", {"screen": "orders"}]]
    with Service(tmp_path, config, env=env) as service:
        links = service.ask(agent.script(*calls))["links"]

    assert [link["url"] for link in links] == [
        "https://shop.example/orders/7",
        "https://shop.example/orders",
    ]


def test_the_hosts_config_error_stops_the_start_in_its_own_words(tmp_path, env):
    done = cognix_command(Service(tmp_path, {"host": {"kind": "shop"}}, env=env), "serve")

    assert done.returncode == 1
    assert done.stderr == f"Error: {tmp_path}/config.toml: set `host.url` to the shop's address.\n"


def test_the_surface_converses_and_cannot_confirm_class_2(tmp_path, env):
    with Service(tmp_path, agent.config(tmp_path), env=env) as service:
        done = cognix_command(service, "page", agent.script(["say", "Beep."]))
        assert (done.stdout, done.stderr) == ("Beep.\n", "")

        service.send(agent.script(["call", "memory_add", {"text": "Likes tea"}]))
        confirm = f"/actions/{service.card()['id']}/confirm"
        refusal = service.http.post(confirm, headers={"X-Cognix-Surface": "pager"})
        assert refusal.status_code == 403
        assert "cannot be decided from pager" in refusal.text


def test_the_brain_answers_only_if_it_is_allowed_unproven(tmp_path, env):
    with Service(tmp_path / "wary", {"brain": "parrot"}, env=env) as service:
        assert "allow_unproven" in service.ask("Pieces of eight")["reason"]

    config = {"brain": "parrot", "brains": {"parrot": {"allow_unproven": True}}}
    with Service(tmp_path / "bold", config, env=env) as service:
        assert service.ask("Pieces of eight")["text"] == "Pieces of eight"


def test_the_acp_lock_is_proved_and_the_brain_answers_through_our_tools(tmp_path, env):
    with ScriptedModel() as model:
        model.script(CallTool("docs_search", {"query": "lock an ACP agent"}), Say("Like so."))
        command = [sys.executable, "-I", EXAMPLE / "cognix_toy/agent.py"]
        brain = {"command": command, "env": {"TOY_BASE_URL": f"{model.url}/v1"}}
        config = {"brain": "locked", "brains": {"locked": brain}}
        with Service(tmp_path, config, env=env) as service:
            service.call("PATCH", "/settings", {"model": "other"})
            reply = service.ask("How?")
            brains = service.call("GET", "/brains")["brains"]

    assert [it["name"] for it in brains if it["proven"]] == ["locked"]
    assert reply["text"] == "Like so."
    assert "cognix/plugins.md" in {source["path"] for source in reply["sources"]}
    assert model.requests[0].body["model"] == "other"


def test_the_kits_example_passes_on_the_example_brain(tmp_path):
    suite, example = blocks(KIT)
    assert suite == (EXAMPLE / "tests/test_toy.py").read_text()  # which has a test of its own
    output(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    [site] = (tmp_path / "venv").glob("lib/*/site-packages")
    (site / "ours.pth").write_text("\n".join(sys.path))
    install(site, "cognix_toy", "")
    shutil.copytree(EXAMPLE / "cognix_toy", site / "cognix_toy")  # a package hides the module
    (tmp_path / "test_kit.py").write_text(example)

    arguments = ["-m", "pytest", "test_kit.py", "--basetemp", tmp_path / "t"]
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    assert "1 passed" in output(tmp_path / "venv/bin/python", *arguments, cwd=tmp_path, env=env)


@pytest.mark.parametrize(
    ("names", "page"),
    [
        pytest.param([it for it in vars(_hooks) if it.startswith("cognix_")], GUIDE, id="hooks"),
        pytest.param(cognix.plugin.__all__, GUIDE, id="plugin"),
        pytest.param(cognix.plugin.acp.__all__, GUIDE, id="acp"),
        pytest.param(cognix.plugin.frames.__all__, GUIDE, id="frames"),
        pytest.param(cognix.client.__all__, API, id="client"),
        pytest.param(cognix.testing.__all__, KIT, id="testing"),
    ],
)
def test_every_public_name_is_in_the_manual(names, page):
    assert names
    assert set(names) - set(re.findall(r"`@?(\w+)[`(]", page)) == set()


def test_the_guide_has_the_real_group_version_and_deadline():
    [entry_point] = blocks(GUIDE, "toml")

    assert list(tomllib.loads(entry_point)["project"]["entry-points"]) == ["cognix"]
    assert set(re.findall(r"COGNIX_API = (\d+)", GUIDE)) == {str(cognix.plugin.API_VERSION)}
    assert f"A hang is {HANG_SECONDS:g} seconds" in GUIDE
