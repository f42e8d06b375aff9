"""The files that owners write: Cognix's own, and those of their CLIs."""

import json
import tempfile
from pathlib import Path

import pytest
import tomlkit
from hypothesis import assume
from hypothesis import strategies as st

from cognix._home.config import load_config
from cognix.plugin import BrainError, ConfigError
from cognix_plugins.brains import claude, codex, grok, hermes, omp, opencode, pi
from cognix_plugins.brains.opencode.owner import read_config
from cognix_plugins.hosts.openapi.classes.rules import classify
from cognix_plugins.hosts.openapi.spec.operations import read_spec
from tests.support.acp import session
from tests.support.fuzzing import fuzz, mutated

CONFIG = {
    "brain": "mine",
    "port": 8471,
    "public_url": "https://me.example",
    "idle_seconds": 1.5,
    "host": {"kind": "openapi", "spec": "~/a.json", "classes": "b.toml", "docs": ["manual"]},
    "brains": {"mine": {"protocol": "acp", "command": ["bin/a", "acp"], "env": {"A": "b"}}},
    "agents": {"limit": 2, "folders": {"~/work": ["make"]}},
    "telegram": {"owner_id": 1},
}
RULE = {"class": 1, "screen": "/a", "fields": {"b": 3, "c": {"class": 2, "unless": [0]}}}
SPEC = read_spec(b'{"openapi": "3", "paths": {"/a/{id}": {"get": {}, "put": {}}}}', "a spec")
PROVIDERS = {"a": {"base_url": "http://a.invalid", "env_key": "A", "key": "{file:a}"}}
SET_UPS = {
    claude: (".claude/settings.json", {"model": "a", "env": {"A": "b", "NO_PROXY": "c"}}),
    codex: (
        ".codex/config.toml",
        {"profile": "p", "profiles": {"p": {"model": "a"}}, "model_providers": PROVIDERS},
    ),
    grok: (".grok/config.toml", {"models": {"default": "a"}, "model": PROVIDERS}),
    hermes: (".hermes/config.yaml", {"model": {"default": "a"}, "providers": PROVIDERS}),
    omp: (".omp/agent/config.yml", {"modelRoles": {"default": "a"}, "disabledProviders": ["b"]}),
    opencode: (".config/opencode/opencode.json", {"model": "a/b", "provider": PROVIDERS}),
    pi: (".pi/agent/settings.json", {"defaultModel": "a", "compaction": {"enabled": False}}),
}


def as_toml(value):
    assume("null" not in (text := json.dumps(value)) and "ud800" not in text)
    return tomlkit.dumps(value).encode()


def refusal(kind, function, *arguments):
    """The message of the one kind of error that is allowed, if there is one."""
    try:
        function(*arguments)
    except kind as error:
        return str(error)
    return None


@fuzz(60, mutated(CONFIG).map(as_toml))
def test_a_damaged_config_is_read_or_refused_by_name(tmp_path, example):
    (path := tmp_path / "config.toml").write_bytes(example)

    assert (refusal(ConfigError, load_config, path) or str(path)).startswith(str(path))


@fuzz(60, mutated({"classes": {"GET /a/{id}": 0, "PUT /a/{id}": RULE}}).map(as_toml))
def test_damaged_classes_are_read_or_refused_by_name(example):
    assert (refusal(ConfigError, classify, SPEC, example, Path("mine")) or "mine")[:4] == "mine"


@pytest.mark.parametrize("plugin", SET_UPS, ids=lambda it: it.__name__.rpartition(".")[2])
@fuzz(12, st.data())
def test_a_damaged_set_up_of_a_cli_starts_it_or_is_refused_by_name(plugin, example):
    [brain], (name, settings) = plugin.cognix_brains(), SET_UPS[plugin]
    settings = example.draw(mutated(settings))
    with tempfile.TemporaryDirectory() as home:
        (path := Path(home, name)).parent.mkdir(parents=True)
        path.write_bytes(as_toml(settings) if ".toml" in name else json.dumps(settings).encode())
        folders = {it: Path(tempfile.mkdtemp(dir=home)) for it in ("cwd", "scratch", "keep")}
        start = session(command=[f"{home}/no-such-cli"], env={"HOME": home}, **folders)

        assert str(path) in (refusal(BrainError, brain.launch, start) or str(path))


@fuzz(40, st.data())
def test_comments_and_last_commas_do_not_change_opencodes_json(tmp_path, example):
    value = {"a": example.draw(st.lists(st.text('a/*,]}"\\ \n'), min_size=1, max_size=4))}
    gaps = st.sampled_from(["", " ", "\n", '// a "b, ]\n', '/* " // \n */', "/**/"])
    items = (token for item in value["a"] for token in (json.dumps(item), ","))
    tokens = ["{", '"a"', ":", "[", *items, "]", ",", "}"]
    (path := tmp_path / "a.jsonc").write_text("".join(it + example.draw(gaps) for it in tokens))

    assert read_config(path, {}) == value
