"""Which reads take a card, and what a search leaves out, by real Git."""

import subprocess

import pytest

from cognix._agents.reads import ReadRules
from cognix.plugin import Reading
from tests.support.owners import write
from tests.support.tools import scrubbed_env

SECRET_LIKE = """
    .env .env.production prod.env .ENV .envrc a/server.pem tls.key cert.p12 id_rsa id_ed25519_old
    deploy_key .npmrc .netrc .pypirc .git-credentials credentials.json config/secrets.yaml
    secrets/db.txt serviceAccountKey.json terraform.tfstate.backup prod.tfvars kubeconfig
    .aws/config .docker/config.json passwords.md github_token .pgpass .bash_history
"""
ORDINARY = """
    README.md src/secrets.py src/token.ts src/env.ts .env.example id_rsa.pub tokenizer.json
    environment.yml keyboard.txt package.json .gitignore Makefile
"""


@pytest.fixture
def rules(tmp_path):
    (tmp_path / "token-service").mkdir()
    env = scrubbed_env(tmp_path / "owner")
    return ReadRules(tmp_path / "token-service", env, lambda it: it.path.endswith(".guarded"))


def git(rules, *words):
    subprocess.run(
        ["git", *words], cwd=rules.folder, env=rules.env, check=True, capture_output=True
    )


def carded(rules, names):
    return {name for name in names if rules.takes_a_card(Reading(name))}


def test_a_secret_like_name_takes_a_card_even_if_it_is_tracked(rules):
    names = [*SECRET_LIKE.split(), *ORDINARY.split()]
    write({rules.folder / name: "" for name in names})
    git(rules, "init")
    git(rules, "add", ".")

    assert carded(rules, [*names, ".git/config"]) == {*SECRET_LIKE.split(), ".git/config"}
    shown = {*names} - {*rules.skipped(Reading("."))}
    assert shown == {*ORDINARY.split(), ".aws/config", ".docker/config.json"}
    assert {".aws", ".docker", ".git"} <= {*rules.skipped(Reading("."))}


def test_git_says_what_is_ignored_in_every_way_that_it_knows(rules, tmp_path):
    ignored = ["a.log", "sub/draft", "mine", "a.swp", "inner/build", "vendor/lib/a.py"]
    kept = ["keep.log", "forced.log", "draft", "new [1].py", "inner/a.py"]
    write({rules.folder / name: "" for name in [*ignored, *kept]})
    for folder in (".", "inner", "vendor/lib"):
        git(rules, "init", folder)
    write(
        {
            rules.folder / ".gitignore": "*.log\n!keep.log\nvendor/\n",
            rules.folder / "sub/.gitignore": "draft",
            rules.folder / "inner/.gitignore": "build",
            rules.folder / ".git/info/exclude": "mine",
            tmp_path / "owner/.config/git/ignore": "*.swp",
        }
    )
    git(rules, "add", "--force", "forced.log")

    assert carded(rules, [*ignored, *kept]) == {*ignored}
    assert {*rules.skipped(Reading("."))} == {*ignored[:-1], "vendor", ".git", "inner/.git"}
    assert rules.skipped(Reading("sub")) == ["draft"]
    assert not rules.takes_a_card(Reading(".", search=True))
    assert rules.takes_a_card(Reading("vendor", search=True))
    assert not rules.takes_a_card(Reading("vendor")), "a listing shows only names"


def test_a_gitignore_counts_with_no_repository(rules):
    write({rules.folder / ".gitignore": "*.db", rules.folder / "a.db": "", rules.folder / "b": ""})

    assert carded(rules, ["a.db", "b"]) == {"a.db"}
    assert {path.name for path in rules.folder.iterdir()} == {".gitignore", "a.db", "b"}


def test_no_other_spelling_or_link_gets_round_it(rules, tmp_path):
    write({rules.folder / name: "" for name in ("a.db", "a.guarded", "sub/deep/b", "b")})
    write({rules.folder / ".gitignore": "*.db", tmp_path / "outside": ""})
    links = {"one": "a.db", "two": "a.guarded", "up": "..", "down": "sub/deep", "loop": "loop"}
    for link, target in links.items():
        (rules.folder / link).symlink_to(target)
    private = ["one", "two", "up/outside", "down/../a.db", "loop", "../outside", "~/x", " a.db"]
    private += ["a\0", "\ud800"]

    assert carded(rules, [*private, "down/b", "missing.py", "x" * 300]) >= {*private}
    assert carded(rules, ["down/b", "missing.py"]) == set()


def test_a_read_takes_a_card_if_git_cannot_tell_and_starts_no_program_of_the_projects(rules):
    write({rules.folder / "a.py": ""})
    git(rules, "init")
    git(rules, "add", ".")
    git(rules, "config", "core.fsmonitor", "touch ran #")
    assert carded(rules, ["a.py"]) == set()
    assert not (rules.folder / "ran").exists()

    (rules.folder / ".git/index").write_text("broken")

    assert carded(rules, ["a.py"]) == {"a.py"}


def test_a_tracked_page_about_secrets_and_a_missing_file_take_no_card(rules):
    about = {
        "docs/secrets.md": "# How to rotate a key",
        "design/tokens.json": {"primary": "#336699"},
        "locales/password.json": {"title": "Forgot your password?"},
    }
    holding = {
        "docs/credentials.md": "DB_PASSWORD=q8Xv2Lm9Tn4Rb7",
        "docs/secrets/db.txt": "sunflower",
        "docs/tls.key": "sunflower",
        "config/tokens.json": {},
    }
    write({rules.folder / name: content for name, content in (about | holding).items()})
    git(rules, "init")
    git(rules, "add", ".")
    write({rules.folder / "docs/passwords.md": "sunflower"})
    private = {*holding, "docs/passwords.md"}

    assert carded(rules, [*about, *private, ".env.missing"]) == private
    assert {*rules.skipped(Reading("."))} == {*private, ".git"}
