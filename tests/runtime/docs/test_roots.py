import errno
import os
from pathlib import Path

import pytest

from cognix._docs.roots import Root


def found(index):
    return sorted(passage.path for passage in index.search("zebra", 20))


def test_hidden_folders_node_modules_and_other_file_types_are_left_out(indexed):
    names = ["a/B.MD", ".git/a.md", "a/node_modules/b.md", "a/._b.md", "a.py"]

    assert found(indexed(dict.fromkeys(names, "zebra"))) == ["a/B.MD"]


def test_a_root_may_be_one_file(indexed, folder):
    index = indexed({"README": "zebra", "b.md": "zebra"}, Root(folder / "README"))

    assert found(index) == ["README"]


def test_a_missing_root_is_reported_and_indexed_once_it_appears(indexed, folder):
    index = indexed({}, Root(folder / "late"))
    assert index.refresh().skipped == (f"{folder / 'late'}: not found",)

    indexed({"late/a.md": "zebra"})
    assert index.refresh().pages == 1


def test_a_path_that_two_roots_share_goes_to_the_first(indexed, folder):
    index = indexed({"a/x.md": "One", "b/x.md": "Two"}, Root(folder / "a"), Root(folder / "b"))

    assert index.refresh().skipped == (
        f"{folder / 'b/x.md'}: an earlier docs folder already has x.md",
    )
    assert index.read("x.md")[0].text == "One"


def test_links_never_loop_or_leave_the_root(indexed, folder, tmp_path):
    index = indexed({"a.md": "zebra"})
    (tmp_path / "private.md").write_text("zebra")
    (folder / "alias.md").symlink_to("a.md")
    (folder / "again").symlink_to(folder)
    (folder / "broken.md").symlink_to("nowhere")
    (folder / "loop.md").symlink_to("loop.md")
    (folder / "out.md").symlink_to(tmp_path / "private.md")
    (folder / "up").symlink_to(tmp_path)
    os.mkfifo(folder / "pipe.md")

    assert found(index) == ["a.md", "alias.md"]
    assert set(index.refresh().skipped) == {
        f"broken.md: unreadable ({os.strerror(errno.ENOENT)})",
        f"loop.md: unreadable ({os.strerror(errno.ELOOP)})",
        "out.md: links to outside the docs folder",
        "pipe.md: not a regular file",
        f"{folder / 'up'}: links to outside the docs folder",
    }


def test_an_unreadable_file_is_reported(indexed, monkeypatch):
    index = indexed({"a.md": "zebra", "locked.md": "zebra"})
    real_open = Path.open

    def guarded_open(path, *args, **options):  # File modes do not stop root, who may run this.
        if path.name == "locked.md":
            raise PermissionError(errno.EACCES, "Permission denied")
        return real_open(path, *args, **options)

    monkeypatch.setattr(Path, "open", guarded_open)

    assert index.refresh().skipped == ("locked.md: unreadable (Permission denied)",)
    assert found(index) == ["a.md"]


@pytest.mark.parametrize(
    ("name", "path"),
    [("it's 100% [ok]?.md",) * 2, ("ação.md",) * 2, ("two\nlines.md", r"two\nlines.md")],
)
def test_a_page_with_an_odd_name_can_be_found_and_read(indexed, name, path):
    index = indexed({name: "zebra"})

    assert found(index) == [path]
    assert index.read(path)[0].text == "zebra"


def test_read_knows_only_indexed_pages(indexed, folder, tmp_path):
    index = indexed({"a.md": "zebra", ".hidden.md": "zebra", "../private.md": "zebra"})

    for path in ["../private.md", str(folder / "a.md"), ".hidden.md", "%", "", "\ud800"]:
        assert index.read(path) == []


@pytest.mark.parametrize("name", ["llms.txt", "llms-full.txt"])
def test_llms_txt_brings_the_local_pages_that_it_links_to(indexed, folder, name):
    links = [
        "./a.md#top",
        "sub/two%20words.md",
        "https://example.com/docs/sub/c.md",
        "/d/",
        "https://example.com/remote.md",
        "../outside.md",
        "missing.md",
        "nul%00.md",
        "x" * 400,
    ]
    pages = ["a.md", "sub/two words.md", "sub/c.md", "d.md", "unlinked.md", "../outside.md"]
    listing = "# Zebra\n" + "".join(f"- [Page]({link})\n" for link in links)
    index = indexed({name: listing, **dict.fromkeys(pages, "zebra")}, Root(folder / name))

    assert found(index) == ["a.md", "d.md", name, "sub/c.md", "sub/two words.md"]
