import attrs
import pytest

from cognix._brains.catalog import Catalog
from cognix._home.config import load_config
from cognix._home.folders import Home
from cognix._hosts.hosts import Hosts
from cognix._model.strict import Invalid, parse
from cognix._plugins import Plugins
from cognix.plugin import ConfigError

CLEAN = """\
brain = "mine"
[host]
docs = ["manuál"]
[brains.mine]
protocol = "acp"
command = ["bin/agent", "acp"]
"""


def start(folder, data):
    home, plugins = Home.at(folder), Plugins.installed()
    home.config.write_bytes(data)
    config = load_config(home.config)
    Hosts(plugins, config, home)
    Catalog(plugins, config, home)
    return config


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_however_it_is_saved_paths_start_from_its_folder(tmp_path, encoding, newline):
    config = start(tmp_path, CLEAN.replace("\n", newline).encode(encoding))

    assert config.host.docs == (tmp_path / "manuál",)
    assert config.brains["mine"].command == (str(tmp_path / "bin/agent"), "acp")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('brian = "claude"', "`brian` is not a known key. Did you mean `brain`?"),
        ('brain = "clade"', "Did you mean `claude`?"),
        ("brain = claude", "line 1"),
        ('port = "8000"', "`port` must be a whole number"),
        ("port = true", "`port` must be a whole number"),
        ("port = 70000", "from 0 to 65535"),
        ('host = "local"', "`host` must be a table"),
        ('[host]\ndocs = "manual"', "`host.docs` must be a list"),
        ('[host]\nkind = "open-api"', "Did you mean `openapi`?"),
        ('[host.screens]\nhome = "javascript:x"', "`host.screens.home` must be an http(s)"),
        ("[brains.claude]\nenv = { PORT = 1 }", "`brains.claude.env.PORT` must be text"),
        ('[brains.claude]\ncommand = "claude -p"', "`brains.claude.command` must be a list"),
        ('[brains.claude]\nallow_unproven = "no"', "must be true or false"),
        ('[brains.mine]\ncommand = ["x"]', 'give it `protocol = "acp"`'),
        ('[brains.mine]\nprotocol = "acp"', "`brains.mine.command` is missing"),
        ('[brains."../x"]', "needs another name"),
        ('[host]\ndocs = ["notes\\new"]', "host.docs"),
    ],
)
def test_an_error_names_the_file_the_key_and_the_fix(tmp_path, text, words):
    with pytest.raises(ConfigError) as raised:
        start(tmp_path, text.encode())

    assert str(tmp_path / "config.toml") in str(raised.value)
    assert words in str(raised.value)


def test_a_table_is_checked_in_every_record_that_has_one_of_its_type():
    for name in ("First", "Second"):
        record = attrs.make_class(name, {"sizes": attrs.field(type=dict[str, float])})
        with pytest.raises(Invalid, match="`sizes` must be a table of keys, not a list"):
            parse({"sizes": []}, record)
