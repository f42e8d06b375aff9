"""A YAML spec is parsed once for each version of it, whichever process reads it."""

import pytest
import trio
import yaml
from click.testing import CliRunner

from cognix._home.config import load_config
from cognix._home.folders import Home
from cognix._hosts.hosts import Hosts
from cognix._plugins import Plugins
from cognix.plugin import Call
from cognix_plugins.hosts.connect import commands
from cognix_plugins.hosts.openapi.spec import document
from tests.support.notes_app import SPEC


@pytest.fixture
def parses(monkeypatch):
    texts, parse = [], document._parse_yaml
    monkeypatch.setattr(document, "_parse_yaml", lambda text: texts.append(text) or parse(text))
    return texts


def test_connect_and_each_start_share_one_parse_until_an_edit(app, tmp_path, monkeypatch, parses):
    def first_search():
        opened = Hosts(Plugins.installed(), load_config(home.config), home)["main"]
        opened.host.describe()
        search = opened.host.families[0].tools[0]
        return str(trio.run(search.run, Call({"query": "stats"})).content)

    home, spec = Home.at(tmp_path / "home"), tmp_path / "api.yaml"
    monkeypatch.setenv("COGNIX_HOME", str(home.data_dir))
    spec.write_text(yaml.dump(SPEC))
    CliRunner().invoke(commands.connect, [app.url, "--spec", str(spec)], catch_exceptions=False)
    assert ("Count the" in first_search(), len(parses)) == (True, 1)

    spec.write_text(yaml.dump(SPEC).replace("Count the", "Tally the"))

    assert ["Tally the" in first_search() for _ in range(2)] == [True, True]
    assert (len(parses), len(list(home.hosts_cache.iterdir()))) == (2, 1)


def test_the_kept_copy_has_numbers_as_keys_and_shared_nodes(tmp_path, parses):
    for _ in range(2):
        content = document.parse_any(b"200: &it [*it, no]", "api.yaml", tmp_path)

    assert (content[200][0] is content[200], content[200][1], len(parses)) == (True, "no", 1)


@pytest.mark.parametrize(
    "damage", [lambda it: it[:-12], lambda it: it[:-8] + bytes(8)], ids=["cut", "checksum"]
)
def test_a_damaged_copy_is_replaced(tmp_path, parses, damage):
    document.parse_any(b"a: 1", "api.yaml", tmp_path)
    [kept] = tmp_path.iterdir()
    kept.write_bytes(damage(kept.read_bytes()))

    assert [document.parse_any(b"a: 1", "api.yaml", tmp_path) for _ in range(2)] == [{"a": 1}] * 2
    assert len(parses) == 2


def test_a_copy_is_loaded_only_if_it_is_plain_data_and_none_is_needed(tmp_path, parses):
    (tmp_path / "file").touch()
    for folder in tmp_path, tmp_path, tmp_path / "file":
        assert document.parse_any(b"a: !!timestamp 2020-01-02", "api.yaml", folder)["a"].day == 2

    assert len(parses) == 3
