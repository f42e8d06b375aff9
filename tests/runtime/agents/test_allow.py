"""`cognix allow`, and the config that it edits."""

import pytest
from click.testing import CliRunner

from cognix._agents import folders
from cognix._cli.allow import allow
from cognix._home.config import load_config
from cognix._home.folders import Home
from cognix.plugin import Refused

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


@pytest.fixture
def owner(tmp_path, monkeypatch):
    """A home folder with credentials in the usual places, and some moved elsewhere."""
    folders = """
        .ssh/keys .aws .config/gh .config/some-app .local/share/opencode .claude/projects
        .some-cli .password-store/.git .dotfiles/.git .config/nvim/.git .codex/worktrees/a/.git
        code/shop/.claude vault/gpg ../logins/codex ../backup/.ssh
    """
    home = tmp_path / "users/ada"
    for folder in folders.split():
        (home / folder).mkdir(parents=True)
    (home / ".gnupg").symlink_to("vault/gpg")
    (home / "code/to-home").symlink_to(home)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("CODEX_HOME", str(home.parent / "logins/codex"))
    return home


@pytest.mark.parametrize(
    "folder",
    """
    ~ ~/.. / ~/code/to-home ~/.ssh ~/.ssh/keys ~/.aws ~/.config ~/.config/gh ~/.config/some-app
    ~/.local ~/.local/share/opencode ~/.claude ~/.claude/projects ~/.codex ~/.some-cli
    ~/.password-store ~/vault ~/vault/gpg ~/../logins ~/../backup ~/../backup/.ssh
    """.split(),  # noqa: SIM905
)
def test_a_folder_that_holds_credentials_cannot_be_allowed(run, owner, tmp_path, folder):
    result = run(folder)

    assert (result.exit_code, "credentials are kept" in result.output) == (1, True)
    assert not (tmp_path / "home" / "config.toml").exists()


@pytest.mark.parametrize(
    "folder", ["~/code", "~/code/shop", "~/.dotfiles", "~/.config/nvim", "~/.codex/worktrees/a"]
)
def test_a_project_can_be_allowed_wherever_it_is(run, owner, folder):
    assert run(folder).exit_code == 0


def test_an_entry_that_holds_credentials_allows_nothing_and_says_what_to_do(run, owner, tmp_path):
    home, shop = Home.at(tmp_path / "home"), owner / "code/shop"
    home.create()
    home.config.write_text('[agents.folders]\n"~" = ["make"]\n')
    advice = f"cognix allow --remove {owner}"

    for wanted in (None, "~", str(shop)):
        with pytest.raises(Refused, match=advice):
            folders.allowed(home, wanted)
    assert advice in run().output
    assert run(shop).exit_code == 0
    assert folders.allowed(home, None) == shop
    assert not folders.needs_no_card(home, str(shop), "make")
    assert run("--remove", owner).exit_code == 0
    assert folders.unsafe_entries(home, load_config(home.config)) == {}
