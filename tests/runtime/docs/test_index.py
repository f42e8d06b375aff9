import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from cognix._docs.index import Indexed
from cognix._docs.index_file import IndexFile, locked, writing
from cognix._docs.pages import read_page
from cognix._docs.roots import Root

SEARCH = """
import sys
from pathlib import Path
from cognix._docs.index import DocsIndex
from cognix._docs.roots import Root
print(len(DocsIndex(Path(sys.argv[1]), [Root(Path(sys.argv[2]))]).search("zebra", 99)))
print("markdown_it" in sys.modules)
"""


def texts(passages):
    return sorted(passage.text for passage in passages)


def execute(file, sql):
    with closing(sqlite3.connect(file)) as db:
        db.executescript(sql)


def test_edits_additions_and_removals_show_after_a_second(indexed, folder, clock):
    index = indexed({"a.md": "zebra one", "b.md": "zebra two"})
    index.refresh()
    indexed({"a.md": "zebra edited", "c.md": "zebra added"})
    (folder / "b.md").unlink()
    assert texts(index.search("zebra")) == ["zebra one", "zebra two"]

    clock.now += 1
    assert index.read("b.md") == []
    assert texts(index.search("zebra")) == ["zebra added", "zebra edited"]
    assert index.search("two") == []


def test_a_slow_scan_is_repeated_less_often(indexed, clock):
    index = indexed({})
    clock.tick = 0.5
    index.refresh()
    clock.tick = 0
    indexed({"a.md": "zebra"})

    clock.now += 5
    assert index.search("zebra") == []
    clock.now += 5
    assert texts(index.search("zebra")) == ["zebra"]


def test_only_changed_files_are_read_again(indexed, monkeypatch):
    indexed({"a.md": "One", "b.md": "Two", "empty.md": ""}).refresh()
    read = []
    monkeypatch.setattr(
        "cognix._docs.index.read_page", lambda it: read.append(it.file.name) or read_page(it)
    )

    assert indexed({"b.md": "Three"}).refresh() == Indexed(2, 2, ("empty.md: empty",))
    assert read == ["b.md"]


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda file: file.unlink(), id="deleted"),
        pytest.param(lambda file: file.write_bytes(b"junk" * 999), id="junk"),
        pytest.param(lambda file: file.write_bytes(file.read_bytes()[:9000]), id="cut short"),
        pytest.param(lambda file: execute(file, "DROP TABLE pages"), id="table gone"),
        pytest.param(
            lambda file: execute(file, "UPDATE passages SET text = ''; PRAGMA user_version = 999"),
            id="other version",
        ),
        pytest.param(
            lambda file: execute(file, "UPDATE passages SET text = CAST(x'ff' AS TEXT)"),
            id="bad text",
        ),
    ],
)
def test_a_spoilt_index_is_rebuilt(indexed, file, spoil):
    index = indexed({"a.md": "zebra"})
    index.refresh()
    spoil(file)

    assert texts(index.search("zebra")) == ["zebra"]


def test_a_real_error_is_raised_and_not_shown_as_no_results(indexed, monkeypatch):
    def fail(store, terms):
        raise sqlite3.OperationalError("disk I/O error")

    monkeypatch.setattr(IndexFile, "frequencies", fail)

    with pytest.raises(sqlite3.OperationalError, match="disk I/O error"):
        indexed({"a.md": "zebra"}).search("zebra")


def test_indexes_with_different_roots_each_answer_from_their_own(indexed, folder):
    one = indexed({"one/a.md": "zebra one"}, Root(folder / "one"))
    two = indexed({"two/a.md": "zebra two"}, Root(folder / "two"))

    for _ in range(2):
        assert texts(one.search("zebra")) == ["zebra one"]
        assert texts(two.search("zebra")) == ["zebra two"]


def test_threads_and_processes_can_rebuild_one_file_at_once(indexed, file, folder):
    index = indexed({f"{number}.md": "zebra " * 200 for number in range(40)})
    file.parent.mkdir()
    file.write_bytes(b"junk" * 999)

    def in_process():
        output = subprocess.check_output([sys.executable, "-c", SEARCH, file, folder])
        return int(output.split()[0])

    with ThreadPoolExecutor(6) as pool:
        others = [pool.submit(in_process) for _ in range(2)]
        while not all(other.done() for other in others):
            assert set(pool.map(lambda _: len(index.search("zebra", 99)), range(4))) == {40}
            index.refresh()

    assert [other.result() for other in others] == [40, 40]


def test_searching_a_fresh_index_imports_no_parser(indexed, file, folder):
    indexed({"a.md": "zebra"}).refresh()

    output = subprocess.check_output([sys.executable, "-c", SEARCH, file, folder], text=True)

    assert output.split() == ["1", "False"]


def test_pages_are_counted_for_the_root_that_they_come_from(indexed, folder):
    roots = Root(folder / "a"), Root(folder / "b", "b/"), Root(folder / "c", "c/")
    index = indexed({"a/1.md": "One", "b/1.md": "One", "b/2.md": "Two", "c/1.md": ""}, *roots)

    assert index.refresh().pages_by_prefix == {"": 1, "b/": 2, "c/": 0}


def test_large_docs_are_searched_as_they_stand_while_another_writes(indexed, file, monkeypatch):
    monkeypatch.setattr("cognix._docs.index._FEW_FILES", 1)
    index = indexed({"a.md": "zebra one", "b.md": "zebra two"})
    index.refresh()
    indexed({"a.md": "zebra edited"})

    with locked(file), writing(file) as writer:
        writer.remove("b.md")
        assert texts(index.search("zebra")) == ["zebra one", "zebra two"]
    assert texts(index.search("zebra")) == ["zebra edited", "zebra two"]


def test_indexing_that_was_cut_short_keeps_its_work_and_goes_on(indexed, monkeypatch):
    def read_until_c(source):
        if source.file.name == "c.md":
            raise KeyboardInterrupt
        return read_page(source)

    index = indexed({"a.md": "zebra", "b.md": "zebra", "c.md": "zebra"})
    with monkeypatch.context() as patch:
        patch.setattr("cognix._docs.index._COMMIT_SECONDS", 0)
        patch.setattr("cognix._docs.index.read_page", read_until_c)
        with pytest.raises(KeyboardInterrupt):
            index.refresh()
    totals = index.look(IndexFile.totals)

    assert (totals.pages, totals.waiting, totals.edition) == (2, 1, "")
    assert len(index.search("zebra")) == 3


def test_an_edited_index_counts_terms_as_a_new_one_does(indexed, folder):
    index = indexed({"a.md": "zebra\n# Two\nzebra yak", "b.md": "zebra gnu"})
    index.refresh()
    (folder / "b.md").unlink()
    indexed({"a.md": "zebra"}).refresh()

    assert index.look(lambda store: store.frequencies(["zebra", "yak", "gnu"])) == {"zebra": 1}


def test_a_search_does_not_scan_large_docs_that_are_not_yet_indexed(indexed, monkeypatch):
    monkeypatch.setattr("cognix._docs.index._MANY_FILES", 1)
    monkeypatch.delattr("cognix._docs.index.scan")

    assert indexed({"a.md": "One", "b.md": "Two"}).catch_up() is False
