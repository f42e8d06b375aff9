"""`cognix allow`, and the config that it edits."""

import pytest
from click.testing import CliRunner

from cognix._cli.allow import allow
from cognix._config import load_config

CONFIGS = {
    "none": None,
    "comments": b"# Mine\nport = 0 # any\n\n[brains.claude]\ncommand = ['claude']",
    "windows": b"\xef\xbb\xbf# Mine\r\nport = 0\r\n",
    "inline": b"# Mine\nagents = { limit = 2 }\n",
    "dotted": b"# Mine\nagents.limit = 2\nport = 0\n",
    "table": b"# Mine\n[agents]\nlimit = 2\n[host]\nkind = 'local'\n",
}


@pytest.fixture
def run(tmp_path):
    env = {"COGNIX_HOME": str(tmp_path / "home")}
    return lambda *words: CliRunner().invoke(allow, list(map(str, words)), env=env)


@pytest.mark.parametrize("name", CONFIGS)
def test_a_folder_is_added_once_and_removed_with_the_rest_left_alone(run, tmp_path, name):
    config, folder = tmp_path / "home" / "config.toml", tmp_path / 'my "app".v2'
    folder.mkdir()
    if CONFIGS[name]:
        config.parent.mkdir()
        config.write_bytes(CONFIGS[name])
    before = load_config(config)
    assert run(folder, "--command", "pytest -q").exit_code == run(folder).exit_code == 0
    assert load_config(config).agents.folders == {str(folder): ("pytest -q",)}
    assert run().output == f"{folder}\n  with no card: pytest -q\n"
    assert run(folder, "--remove").exit_code == 0
    assert load_config(config) == before
    assert ("# Mine" in config.read_text()) == bool(CONFIGS[name])


def test_what_cannot_be_allowed_is_refused_with_the_cause(run, tmp_path):
    (tmp_path / "home").mkdir()
    assert "is not a folder" in run(tmp_path / "nowhere").output
    assert "Cognix's own" in run(tmp_path / "home").output
    assert "not on the list" in run(tmp_path, "--remove").output
    assert not (tmp_path / "home" / "config.toml").exists()
