import json

import pytest

from cognix.plugin import BrainError
from cognix_plugins.brains.opencode import cognix_brains
from cognix_plugins.brains.opencode.lock import private_env
from cognix_plugins.brains.opencode.owner import provider_settings
from tests.support.acp import session

MAIN = ".config/opencode/opencode.jsonc"
TYPED = """// my settings
{
  "model": "mine/é", /* "model": "no",
  */ "provider": {"mine": {"options": {"baseURL": "http://x/*,]", "timeout": {env:WAIT},},},},
  "instructions": ["notes.md"],
}
"""


def write(home, name, content):
    path = home / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_providers_and_models_are_taken_from_a_file_as_people_type_it(
    tmp_path, encoding, newline
):
    write(tmp_path, MAIN, TYPED.replace("\n", newline).encode(encoding))
    assert provider_settings({"HOME": str(tmp_path), "WAIT": "5"}) == {
        "model": "mine/é",
        "provider": {"mine": {"options": {"baseURL": "http://x/*,]", "timeout": 5}}},
    }


def test_later_sources_override_earlier_ones_key_by_key(tmp_path):
    names = [".config/opencode/config.json", MAIN, "custom", ".opencode/opencode.json"]
    for n, name in enumerate([*names, "extra/opencode.json"]):
        write(tmp_path, name, {"provider": dict.fromkeys("abcdef"[n:], n)})
    env = {
        "HOME": str(tmp_path),
        "OPENCODE_CONFIG": str(tmp_path / "custom"),
        "OPENCODE_CONFIG_DIR": str(tmp_path / "extra"),
        "OPENCODE_CONFIG_CONTENT": '{"provider": {"f": 5}}',
    }
    assert provider_settings(env) == {"provider": {key: n for n, key in enumerate("abcdef")}}


def test_a_key_in_a_file_is_still_found_and_is_not_copied(tmp_path):
    keys = {"near": "{file:./key}", "home": "{file:~/key}", "root": "{file:/key}"}
    path = write(tmp_path, MAIN, {"provider": keys})
    assert provider_settings({"HOME": str(tmp_path)})["provider"] == keys | {
        "near": f"{{file:{path.parent}/./key}}"
    }


def test_the_model_last_used_is_the_default(tmp_path):
    recent = [{"providerID": "mine", "modelID": name} for name in ("last", "older")]
    write(tmp_path, ".local/state/opencode/model.json", {"recent": recent})
    assert provider_settings({"HOME": str(tmp_path)}) == {"model": "mine/last"}
    write(tmp_path, MAIN, {"model": "mine/named"})
    assert provider_settings({"HOME": str(tmp_path)}) == {"model": "mine/named"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b'/*\n*/{\n"model" 1}', "line 3"), (b"[]", "not a table"), (b"[" * 10**5, "recursion")],
    ids=["syntax", "list", "nesting"],
)
def test_a_broken_file_is_named(tmp_path, content, cause):
    write(tmp_path, MAIN, content)
    with pytest.raises(BrainError, match=f"opencode.jsonc .*{cause}"):
        provider_settings({"HOME": str(tmp_path)})


def test_logins_are_inherited_and_other_switches_are_not(tmp_path):
    kept = {"HOME": str(tmp_path), "OPENCODE_API_KEY": "a", "OPENAI_API_KEY": "b"}
    dropped = ["OPENCODE_PERMISSION", "OPENCODE_FROM_THE_FUTURE", "OTEL_EXPORTER_OTLP_ENDPOINT"]
    [brain] = cognix_brains()
    launch = brain.launch(session(scratch=tmp_path, env=kept | dict.fromkeys(dropped, "1")))
    assert kept.items() <= launch.env.items()
    assert launch.env.keys().isdisjoint(dropped)
    assert tmp_path / ".local/share/opencode/auth.json" in brain.login_files(kept)


def test_half_a_surrogate_pair_in_a_setting_is_passed_on(tmp_path):
    config = {"provider": {"mine": {"name": "é\ud800"}}}

    private_env({}, config, tmp_path)

    assert json.loads((tmp_path / "opencode/opencode.json").read_text("utf-8")) == config
