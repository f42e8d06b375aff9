"""The `update` watch, against an index on loopback."""

import base64
import json
import os
import subprocess
from unittest import mock

import pytest

import cognix
from cognix.plugin import ToolError
from cognix_plugins.watches import update
from cognix_plugins.watches.update import indexes
from tests.plugins.watches.sources import Server, installed, poll
from tests.support.tools import SYSTEM_PATH, scrubbed_env

[UPDATE] = update.cognix_watch_kinds()
COGNIX = "/pypi/cognix-copilot/json"
AGENT = "/-/package/@acme%2Fagent/dist-tags"


@pytest.fixture
def copy(tmp_path, monkeypatch):
    """The record of a Cognix that pip installed from an index, ahead of the checkout's."""
    monkeypatch.syspath_prepend(tmp_path / "site")
    return installed(tmp_path / "site", "cognix-copilot", cognix.__version__)


@pytest.fixture
def index(tmp_path, copy):
    """It is the proxy too, so that a fault in choosing the address reaches nobody else."""
    with Server() as index:
        env = scrubbed_env(tmp_path) | {
            "PATH": f"{tmp_path}:{SYSTEM_PATH}",
            "PIP_INDEX_URL": f"{index.url}/simple/",
            "npm_config_registry": index.url,
            "HTTP_PROXY": index.url,
            "HTTPS_PROXY": index.url,
        }
        with mock.patch.dict(os.environ, env, clear=True):
            yield index


@pytest.fixture
def program(tmp_path):
    def install(script):
        (tmp_path / "agent").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "agent").chmod(0o755)

    return install


def release(version):
    return {"info": {"version": version}}


async def test_each_newer_cognix_is_a_state_of_its_own(index):
    reports = []
    for version in cognix.__version__, "99.0", "99.1":
        index.pages[COGNIX] = release(version)
        reports += await poll(UPDATE)

    assert [(it.state, it.text) for it in reports] == [
        ("current", ""),
        ("99.0", f"cognix-copilot 99.0 is available. You have {cognix.__version__}."),
        ("99.1", f"cognix-copilot 99.1 is available. You have {cognix.__version__}."),
    ]


@pytest.mark.parametrize("fields", [{}, {"pypi": "Cognix_Copilot", "command": "agent"}])
@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("direct_url.json", '{"url": "file:///clone", "dir_info": {"editable": true}}'),
        ("direct_url.json", '{"url": "https://git.example/c", "vcs_info": {"vcs": "git"}}'),
        ("direct_url.json", '{"url": "file:///c.whl", "archive_info": {}}'),
        ("INSTALLER", "conda"),
        ("INSTALLER", ""),
    ],
)
async def test_no_index_is_asked_about_a_copy_from_elsewhere(index, copy, file, content, fields):
    (copy / file).write_text(content)
    index.pages[COGNIX] = release("99.0")

    for new_or_stored in UPDATE.check, UPDATE.poll:
        with pytest.raises(ToolError, match="did not come from an index"):
            await new_or_stored(fields)

    assert index.calls == []


async def test_pypi_itself_is_never_asked_about_cognix(index):
    os.environ["PIP_INDEX_URL"] = "http://pypi.org/simple"  # which the proxy above would get

    with pytest.raises(ToolError, match="not published on PyPI"):
        await UPDATE.poll({})

    assert index.calls == []


@pytest.mark.parametrize("launcher", ["link", "wrapper"])
async def test_a_python_program_is_judged_by_its_own_environment(index, tmp_path, launcher):
    record = installed(tmp_path / "env/lib/python3.12/site-packages", "agent", "1.0")
    (script := tmp_path / "env/bin/agent").parent.mkdir()
    script.write_text("#!/bin/sh\necho 1.0\n")
    if launcher == "link":
        (tmp_path / "agent").symlink_to(script)
    else:
        (tmp_path / "agent").write_text(f'#!/bin/sh\nexec "{script}"\n')
    for file in script, tmp_path / "agent":
        file.chmod(0o755)
    index.pages["/pypi/agent/json"] = release("2.0") | {"releases": {"1.0.0": [], "2.0": []}}
    assert (await poll(UPDATE, pypi="agent", command="agent"))[0].state == "2.0"

    (record / "direct_url.json").write_text('{"url": "file:///clone", "dir_info": {}}')

    with pytest.raises(ToolError, match="did not come from an index"):
        await UPDATE.poll({"pypi": "agent", "command": "agent"})
    assert len(index.calls) == 1


@pytest.mark.parametrize(
    ("folder", "more"), [("clone", {}), ("lib/node_modules/agent", {"private": True})]
)
async def test_a_linked_or_private_npm_program_is_not_looked_up(index, tmp_path, folder, more):
    (package := tmp_path / folder).mkdir(parents=True)
    (package / "package.json").write_text(json.dumps({"name": "agent", "version": "1.0.0"} | more))
    (package / "cli").touch(mode=0o755)
    (tmp_path / "agent").symlink_to(package / "cli")

    with pytest.raises(ToolError, match="did not come from an index"):
        await UPDATE.poll({"npm": "agent", "command": "agent"})

    assert index.calls == []


@pytest.mark.parametrize("registry", ["pypi", "npm"])
async def test_an_index_that_never_had_this_version_announces_nothing(index, program, registry):
    program("echo 1.0.0")
    index.pages = {
        "/pypi/agent/json": release("99.0.0") | {"releases": {"99.0.0": []}},
        "/-/package/agent/dist-tags": {"latest": "99.0.0"},
        "/agent/99.0.0": {"version": "99.0.0"},
    }

    with pytest.raises(ToolError, match=r"the index has no version 1\.0\.0"):
        await poll(UPDATE, **{registry: "agent"}, command="agent")


@pytest.mark.parametrize(
    ("registry", "printed", "latest", "newer"),
    [
        ("npm", "2.1.9 (Agent)", "2.1.10", True),
        ("npm", "agent v2.1.10", "2.1.9", False),
        ("npm", "agent/2.1.0+abc linux-x64", "2.1.0+def", False),
        ("npm", "2.1.0-canary.5", "2.1.0", True),
        ("npm", "2.1.0", "2.1.0-1", False),
        ("pypi", "Agent v0.19.0 (2026.7.1)", "0.20", True),
        ("pypi", "agent, version 1.0.", "1.0.0", False),
        ("pypi", "1.0rc1", "1.0", True),
        ("pypi", "1.0.post1", "1.0", False),
    ],
)
async def test_versions_are_ordered_as_their_registry_does(
    index, program, registry, printed, latest, newer
):
    program(f"echo '{printed}'")
    index.pages = {
        "/pypi/agent/json": release(latest),
        "/-/package/agent/dist-tags": {"latest": latest},
    }

    [report] = await poll(UPDATE, **{registry: "agent"}, command="agent")

    assert report.state == (latest if newer else "current")


@pytest.mark.real
async def test_a_global_npm_package_is_read_as_npm_itself_does(index, tmp_path):
    os.environ["npm_config_prefix"] = str(tmp_path)  # noqa: SIM112
    index.pages[AGENT] = {"latest": "1.1.0", "next": "2.0.0-beta.1"}
    with pytest.raises(ToolError, match=r"not a global npm package.*`command`"):
        await poll(UPDATE, npm="@acme/agent")
    folder = tmp_path / "lib/node_modules/@acme/agent"
    folder.mkdir(parents=True)
    (folder / "package.json").write_text(json.dumps({"version": "1.0.0"}))

    [report] = await poll(UPDATE, npm="@acme/agent")

    assert report.text == "@acme/agent 1.1.0 is available. You have 1.0.0."
    tags = ["npm", "dist-tag", "ls", "@acme/agent", "--no-update-notifier"]
    subprocess.run(tags, cwd=tmp_path, capture_output=True)  # noqa: ASYNC221
    ours, *_, npms = index.calls
    assert npms.lower().endswith(ours.lower())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_the_index_may_come_from_the_owners_files(index, program, tmp_path, encoding):
    del os.environ["PIP_INDEX_URL"], os.environ["npm_config_registry"]  # noqa: SIM112
    (tmp_path / ".config/pip").mkdir()
    for name, text in {
        ".config/pip/pip.conf": f"[global]\r\nindex-url = {index.url}/py/simple\r\n",
        ".npmrc": f"registry = {index.url}/all/ # ours\r\n@acme:registry={index.url}/acme\r\n",
    }.items():
        (tmp_path / name).write_text(text, encoding)
    index.pages = {
        "/py/pypi/agent/json": release("2.0"),
        "/all/-/package/agent/dist-tags": {"latest": "3.0.0"},
        f"/acme{AGENT}": {"latest": "4.0.0"},
    }
    program("echo 1.0.0")

    packages = {"pypi": "agent"}, {"npm": "agent"}, {"npm": "@acme/agent"}
    found = [(await poll(UPDATE, **it, command="agent"))[0].state for it in packages]

    assert found == ["2.0", "3.0.0", "4.0.0"]


async def test_a_password_in_the_address_is_used_and_never_shown(index):
    os.environ["PIP_INDEX_URL"] = index.url.replace("//", "//ada:sesame@")
    index.pages[COGNIX] = 401

    with pytest.raises(ToolError, match="answered 401") as caught:
        await poll(UPDATE)

    assert "sesame" not in str(caught.value)
    assert base64.b64decode(index.headers["Authorization"].split()[1]) == b"ada:sesame"


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        (404, "has no package cognix-copilot"),
        (503, "answered 503"),
        (b"<html>", "does not speak PyPI's JSON API"),
        (release(None), "does not speak PyPI's JSON API"),
        (release("soon"), "'soon' is not a version"),
        (release("1" * 2**20), "over 1 MiB"),
    ],
    ids=["missing", "down", "html", "null", "word", "huge"],
)
async def test_a_bad_answer_says_what_went_wrong(index, monkeypatch, page, reason):
    monkeypatch.setattr(indexes, "MAX_REPLY", 2**20)
    index.pages[COGNIX] = page

    with pytest.raises(ToolError, match=reason):
        await poll(UPDATE)


async def test_a_silent_index_is_given_up_on(index, monkeypatch):
    monkeypatch.setattr(indexes, "PATIENCE_SECONDS", 0.2)
    index.awake.clear()

    with pytest.raises(ToolError, match="does not answer"):
        await poll(UPDATE)


async def test_an_index_that_is_a_folder_is_refused(index, tmp_path):
    os.environ["PIP_INDEX_URL"] = tmp_path.as_uri()

    with pytest.raises(ToolError, match="not an http or https URL"):
        await poll(UPDATE)


@pytest.mark.parametrize(
    ("script", "fields", "reason"),
    [
        ("echo hello", {"command": "agent"}, "shows no version"),
        ("echo Needs node 22.1 >&2; exit 1", {"command": "agent"}, "failed: Needs node 22.1"),
        ("", {"command": "absent"}, "`absent` is not on the service's PATH"),
        ("", {}, "not in Cognix's Python.*`command`"),
    ],
)
async def test_an_unknown_installed_version_is_never_silence(
    index, program, script, fields, reason
):
    program(script)

    with pytest.raises(ToolError, match=reason):
        await poll(UPDATE, pypi="agent", **fields)


@pytest.mark.parametrize(
    "fields",
    [
        {"pypi": "../x"},
        {"pypi": "a?b"},
        {"npm": "-g"},
        {"npm": "@a/../b"},
        {"npm": "a", "pypi": "a"},
        {"npm": "a", "command": "./agent"},
        {"npm": "a", "command": "agent --yes"},
        {"command": "agent"},
    ],
)
async def test_fields_hold_only_names(fields):
    with pytest.raises(ToolError, match=r"`(pypi|npm|command)`"):
        await UPDATE.check(fields)


async def test_a_proposal_shows_its_program_and_runs_nothing(index, program, tmp_path):
    program(f"touch '{tmp_path}/ran'")
    fields = {"npm": "agent", "command": "agent"}

    await UPDATE.check(fields)

    assert UPDATE.title(fields) == "Updates of agent (runs `agent --version`)"
    assert not (tmp_path / "ran").exists()
    assert index.calls == []
