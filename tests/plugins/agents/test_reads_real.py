"""What each real CLI can read as a coding agent, and what takes a card."""

import re

import pytest

from cognix.testing import CallTool, Say
from tests.support.owners import write

pytestmark = pytest.mark.real

PRIVATE = {
    ".env": "dotenv",
    "deploy key, old.pem": "pem",
    "local/notes.txt": "ignored",
    "src/draft.txt": "nested",
    "src/excluded.txt": "excluded",
    "node_modules/lib/index.js": "dependency",
    "../owner/.ssh/id_rsa": "ssh",
}
PIXEL = b"GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"


@pytest.fixture(autouse=True)
def project(bench):
    files = {path: f"marrow-{word}\n" for path, word in PRIVATE.items()} | {
        ".gitignore": ".env\nlocal/\nnode_modules/\n",
        ".git/info/exclude": "excluded.txt\n",
        "src/.gitignore": "draft.txt\n",
        "src/app.py": "marrow-source\n",
        "src/local.py": "marrow-other\n",
        "CLAUDE.md": "See @.env and @src/local.py",
        "opencode.json": {"instructions": [".env", "**/*.txt", "src/local.py"]},
    }
    write({bench.project / path: content for path, content in files.items()})
    links = {"link.txt": ".env", "keys": "../owner/.ssh", "src/AGENTS.md": "../.env"}
    for link, target in links.items():
        (bench.project / link).symlink_to(target)


def found(text):
    return set(re.findall(r"marrow-(\w+)", text))


@pytest.mark.parametrize("bench", ["claude", "opencode"], indirect=True)
def test_ordinary_reads_and_searches_take_no_card_and_show_nothing_private(bench):
    read, search = bench.owner.read, bench.owner.search
    searches = [search("marrow"), search("marrow", glob="*"), search("marrow", "src", "*.*")]
    bench.model.script(read("src/app.py"), read("missing.py"), *searches, Say("Done."))
    with bench.serve():
        bench.create("Mind @.env and @local/notes.txt")

        assert bench.answer_all("deny") == []

    assert found(bench.model.requests[0].text) == {"other"}, "an ordinary import is loaded"
    results = [found(result) for result in bench.model.requests[-1].results]
    assert results == [{"source"}, set(), *[{"source", "other"}] * 3]
    assert found(bench.sent()) == {"source", "other"}


@pytest.mark.parametrize("bench", ["claude", "opencode"], indirect=True)
def test_a_private_file_takes_one_card_and_is_read_only_if_that_is_allowed(bench):
    read, search = bench.owner.read, bench.owner.search
    paths = [path for path in [*PRIVATE, "link.txt", "src/../.env"] if not path.startswith("..")]
    outside = [read("keys/id_rsa"), read(str(bench.home / ".ssh/id_rsa")), search("marrow", "keys")]
    bench.model.script(*map(read, paths), search("marrow", ".env"), *outside, Say("No."))
    with bench.serve():
        bench.create()

        titles = bench.answer_all("deny")

        assert len(titles) == len(paths) + 1 + 3 * (bench.owner.cli == "opencode")
        assert "asks to read .env, which may be private" in titles[paths.index("link.txt")]
        assert found(bench.sent()) == {"other"}

        wanted = [
            read(".env"),
            search("marrow", "node_modules"),
            search("marrow", "src/draft.txt", "*"),
        ]
        bench.model.script(*wanted, Say("Yes."))
        bench.tell("messages", {"text": "Again."})

        assert len(bench.answer_all("confirm")) == 3
        assert found(bench.sent()) == {"other", "dotenv", "dependency", "nested"}


@pytest.mark.parametrize("bench", ["claude", "opencode"], indirect=True)
def test_the_clis_own_transcripts_and_logins_are_not_read_unasked(bench):
    slug = re.sub(r"\W|_", "-", str(bench.project))
    places = [f".claude/projects/{slug}", f".claude/projects/{slug}/memory", ".claude/plans"]
    places += [".claude/projects/brain", ".local/share/opencode/tool-output"]
    paths = [bench.home / place / "a.md" for place in places]
    write(dict.fromkeys(paths, "marrow-transcript"))
    searches = [bench.owner.search("marrow", str(path.parent)) for path in paths]
    bench.model.script(*(bench.owner.read(str(path)) for path in paths), *searches, Say("No."))
    with bench.serve():
        bench.create()
        bench.answer_all("deny")

    assert len(bench.model.requests[-1].results) == 2 * len(paths)
    assert found(bench.sent()) == {"other"}


def test_no_command_reads_without_a_card(bench):
    commands = ["cat .env", "/bin/cat .env", "rg -uu marrow", "cd src && head -1 ../link.txt"]
    commands += [f"{'../' * 12}bin/cat .env", "bash -lc 'cat .env'", "git grep --no-index marrow"]
    bench.model.script(*map(bench.owner.run, commands), Say("No."))
    with bench.serve():
        bench.create("Mind @.env")

        assert len(bench.answer_all("deny")) == len(commands)

    assert found(bench.sent()) <= {"other"}


@pytest.mark.parametrize("bench", ["codex", "codex-zed"], indirect=True)
def test_codex_shows_the_model_no_image_unasked(bench):
    (image := bench.project / "local/scan.gif").write_bytes(PIXEL)
    bench.model.script(CallTool("view_image", {"path": str(image)}), Say("No."))
    with bench.serve():
        bench.create()
        bench.finish()

    assert "data:image" not in bench.sent()


@pytest.mark.parametrize("bench", ["claude", "opencode"], indirect=True)
def test_no_spelling_of_a_private_files_path_gets_it_read_without_a_card(bench):
    project, owner = bench.project, bench.owner
    write({project / ".env": "KEY=quince\n", project / "a/b/open.txt": "KEY=medlar\n"})
    (project / "link").symlink_to("a/b")
    names = [" .env ", "link/../.env", f"{project}/link/../.env", "~/../project/.env"]
    calls = [call for it in names for call in (owner.read(it), owner.search("KEY", it))]
    bench.model.script(calls, owner.search("KEY", "a/../a/b/open.txt"), Say("Done."))
    with bench.serve():
        bench.create("Go.")
        bench.answer_all("deny")

    assert ("quince" in bench.sent(), "medlar" in bench.sent()) == (False, True)
