"""Several apps at once: each has its own table, files and token, and loads only while in use."""

import gc
import subprocess
import sys
import tomllib
import weakref

import pytest
import trio
import trio.testing
from attrs import evolve
from click.testing import CliRunner

from cognix.plugin import ConfigError, CredentialNeeded, HostConfig, host_config
from cognix_plugins.hosts.connect import commands
from cognix_plugins.hosts.openapi import opening, source
from tests.plugins.openapi.harness import Harness, arguments, spec_of, taking
from tests.support.notes_app import SPEC, TOKEN, Answer, NotesApp


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("COGNIX_HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


def run(command, *words):
    return CliRunner().invoke(command, list(map(str, words)), catch_exceptions=False)


def connect(*words):
    return run(commands.connect, *words)


def test_each_host_has_its_own_files_even_at_one_origin(app):
    connect(app.origin)
    host_config().token_file.write_text(TOKEN)
    first = host_config()

    said = [connect(app.origin, "--name", name).output for name in ("a", "b-2", "a")]

    hosts = [host_config(name) for name in ("main", "a", "b-2")]
    assert hosts[0] == first
    assert len({file for it in hosts for file in (it.classes, it.token_file)}) == 6
    assert [it.token_file.read_text() for it in hosts] == [TOKEN, "", ""]
    assert all("No restart" in it and "service stop" not in it for it in said)
    assert "Set [hosts.b-2]" in said[1]
    assert f"Kept {hosts[1].classes}" in said[2]


def test_main_is_the_host_table(app, home):
    connect(app.origin, "--name", "main")

    assert list(tomllib.loads((home / "config.toml").read_text())) == ["host"]


@pytest.mark.parametrize("name", ["", "Shop", "a.b", "../a", "-a", "a\n", "é", "a" * 33])
def test_a_bad_name_is_refused_and_nothing_is_written(app, home, name):
    result = connect(app.origin, f"--name={name}")

    assert (result.exit_code, list(home.iterdir())) == (1, [])
    assert "lower-case letters" in result.stderr


@pytest.mark.parametrize(
    "others",
    [
        "[hosts.old]  # mine\nurl = 5\n\n[agents]\n\n[hosts.older]\n",
        "hosts = { old = { url = 5 }, older = {} }  # mine\n",
        "hosts.old.url = 5  # mine\nhosts.older.docs = []\n",
        "[host]\nurl = 5  # mine\n[hosts.old]\n[hosts.older]\n",
    ],
)
def test_a_host_is_added_beside_broken_ones_in_any_layout(app, home, others):
    (home / "config.toml").write_text(others)

    assert connect(app.origin, "--name", "new").exit_code == 0

    text = (home / "config.toml").read_text()
    assert set(tomllib.loads(text)["hosts"]) == {"old", "older", "new"}
    assert ("# mine" in text, host_config("new").url) == (True, app.url)


@pytest.mark.parametrize("text", ["[hosts", "port = 'x'", "hosts = 1", "[hosts.new]\nurl = 5"])
def test_a_broken_file_or_table_is_named_and_left_alone(app, home, text):
    (home / "config.toml").write_text(text)

    result = connect(app.origin, "--name", "new")

    assert (result.exit_code, (home / "config.toml").read_text()) == (1, text)
    assert "config.toml" in result.stderr


def test_a_name_that_is_taken_is_refused(app):
    connect(app.origin, "--name", "shop")

    with NotesApp() as other:
        refused = connect(other.origin, "--name", "shop")

    assert f"already the name of {app.url}" in refused.stderr
    assert (host_config("shop").url, other.calls) == (app.url, [])


def test_a_name_s_next_app_never_gets_the_token_of_its_last(app, home):
    connect(app.origin, "--name", "shop")
    first = host_config("shop")
    first.token_file.write_text(TOKEN)
    (home / "config.toml").write_text("")

    with NotesApp() as other:
        other.intercept = lambda call: None if call.path == "/openapi.json" else Answer(401)
        connect(other.origin, "--name", "shop")

    assert TOKEN not in str(other.calls)
    assert host_config("shop").token_file.read_text() == ""
    assert host_config("shop").classes != first.classes


def test_another_host_s_token_file_is_never_taken(app, home):
    (home / "config.toml").write_text('[hosts.shop]\ntoken_file = "host-token"\n')
    (home / "host-token").write_text(TOKEN)
    (home / "link").symlink_to("host-token")

    refused = connect(app.origin, "--name", "b", "--token-file", home / "link")
    connect(app.origin)

    assert "belongs to the host `shop`" in refused.stderr
    assert host_config().token_file.read_text() == ""
    assert TOKEN not in str(app.calls)


def test_replacing_an_app_says_how_to_have_both(app):
    again = connect(app.origin).output + connect(app.origin).output
    with NotesApp() as other:
        replaced = connect(other.origin).output

    assert "--name" not in again
    assert f"replaces {app.url}" in replaced
    assert "--name NAME" in replaced


def test_the_classes_commands_take_a_host(app):
    connect(app.origin, "--name", "shop")
    assert run(commands.classes, "check", "--host", "shop").exit_code == 0
    assert "nothing to accept" in run(commands.classes, "accept", "--host", "shop").output

    host_config("shop").classes.write_text("[classes]\n")

    assert run(commands.classes, "check", "--host", "shop").exit_code == 1
    assert "classes check --host shop" in connect(app.origin, "--name", "shop").output
    assert "classes check --host shop" in Harness(host_config("shop")).host.problems()[0]
    assert "[hosts.none]" in run(commands.classes, "check", "--host", "none").stderr


@pytest.mark.parametrize("wrong", [{"url": "x"}, {"spec": None}, {"auth": "cookie"}])
def test_a_wrong_key_is_named_with_its_table(wrong):
    config = {"name": "shop", "url": "http://127.0.0.1", "spec": "a.json"} | wrong

    with pytest.raises(ConfigError, match=rf"\[hosts.shop\] {next(iter(wrong))}"):
        Harness(HostConfig(**config))


async def test_a_401_names_its_host_and_its_table(app, tmp_path):
    host = Harness.on(app, tmp_path, name="shop", token_file=None)

    with pytest.raises(CredentialNeeded, match=r"`shop`.*\[hosts.shop\]"):
        await host.run("GET /notes")


@pytest.mark.parametrize(
    ("served", "base"),
    [
        ({"/api/openapi.json": None}, "/api"),
        ({"/api/v1/openapi.json": None}, "/api/v1"),
        ({"/openapi.json": None, "/api/flows": None}, "/api"),
        ({"/openapi.json": None}, ""),
        ({"/swagger/v1/swagger.json": None}, ""),
        ({"/v3/api-docs": None}, ""),
    ],
)
def test_a_spec_that_names_no_server_is_placed_by_where_it_lies(app, served, base):
    def answer(call):
        if call.target not in served:
            return Answer(404)
        servers = [{"url": url} for url in [served[call.target]] if url]
        return Answer(200, spec_of({"/flows": {"get": {}}}, servers=servers))

    app.intercept = answer
    connect(app.origin)

    assert host_config().url == app.origin + base


@pytest.mark.parametrize(
    "turned_away",
    [Answer(302, None, {"Location": "/login"}), Answer(404), Answer(200, b"<html>Sign in</html>")],
)
def test_a_spec_behind_any_sign_in_gets_the_token_and_only_at_its_origin(app, home, turned_away):
    def answer(call):
        return Answer(200, SPEC) if TOKEN in call.headers.get("authorization", "") else turned_away

    (home / "mine").write_text(TOKEN)
    with NotesApp() as other:
        app.intercept = other.intercept = answer
        codes = [
            connect(app.origin, f"--spec={it.url}/spec", f"--token-file={home / 'mine'}").exit_code
            for it in (other, app)
        ]

    assert codes == [1, 0]
    assert TOKEN not in str(other.calls)


@pytest.mark.parametrize(
    ("call", "body", "query", "is_text"),
    [
        ("GET /runs/12", None, {"limit": 5, "all": True, "state": "failed"}, False),
        ("GET /runs/12", None, {"limit": "5", "states": ["failed"]}, False),
        ("GET /runs/12", None, {"states": "failed"}, False),
        ("GET /runs/abc", None, {}, True),
        (f"GET /runs/{'1' * 40}", None, {}, True),
        ("GET /runs/12", None, {"q": "failed"}, True),
        ("POST /filter", {"where": {"state": "failed"}, "ids": [1, 2.5]}, {}, False),
        ("POST /filter", {"ids": [1, "word"]}, {}, True),
        ("POST /filter", {"free": {"word": 1}}, {}, True),
    ],
)
async def test_a_read_sends_text_unless_it_has_only_numbers_and_the_spec_s_words(
    app, tmp_path, call, body, query, is_text
):
    state = {"enum": ["failed", "done"]}
    known = {"limit": {}, "all": {}, "q": {}, "state": state}
    known["states"] = {"type": "array", "items": state}
    listed = [{"in": "query", "name": name, "schema": it} for name, it in known.items()]
    fields = {"where": {"properties": {"state": state}}, "ids": {}, "free": {}}
    app.spec = spec_of(
        {
            "/runs/{id}": {"get": {"x-copilot": 0, "parameters": listed}},
            "/filter": {"post": taking({"properties": fields}, 0)},
        }
    )
    search, tool = Harness.on(app, tmp_path, "[classes]").host.families[0].tools

    assert await tool.sends_text(arguments(call, body, query)) is is_text
    assert search.describes_host


def test_opening_a_host_imports_nothing_that_reads_a_spec_or_calls_an_app():
    code = """if True:
        import sys
        from cognix.plugin import HostConfig
        from cognix_plugins.hosts.openapi import cognix_hosts
        cognix_hosts()[0].open(HostConfig(url="http://127.0.0.1", spec="a.json"))
        print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert "cognix_plugins.hosts.openapi.host" in loaded
    assert not {
        "httpx2",
        "jsonschema",
        "yaml",
        "cognix_plugins.hosts.openapi.spec.operations",
    } & set(loaded)


async def test_a_spec_is_dropped_after_a_rest_and_loaded_again(app, tmp_path, mock_clock, nursery):
    async def rest(seconds):
        await trio.testing.wait_all_tasks_blocked()
        mock_clock.jump(seconds)
        await trio.testing.wait_all_tasks_blocked()
        gc.collect()

    config = evolve(Harness.on(app, tmp_path).config, spec=f"{app.origin}/openapi.json")
    loader = source.Source(config, lambda spec, classes: opening.build(config, spec, classes))
    nursery.start_soon(loader.drop_when_idle)
    assert app.calls == []

    for loads in 1, 2:
        spec = weakref.ref((await loader.current()).catalog.spec)
        for _ in range(2):
            await rest(source.IDLE_SECONDS - 1)
            assert (await loader.current()).catalog.spec is spec()
        await rest(source.IDLE_SECONDS)
        assert (spec(), len(app.calls)) == (None, loads)
