"""How often is a right page among the first three results? Cognix beside plain stemmed FTS5.

    python contrib/benchmarks/docs_search.py

Each file in questions/docs_search/ has one model-labelled question a line, a tab, and the
acceptable pages. Tune on the development sets only. The reported questions are frozen.
"""

import argparse
import re
import sqlite3
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import attrs

from cognix._docs.index import DocsIndex
from cognix._docs.roots import Root
from cognix.plugin import Passage

QUESTIONS = Path(__file__).parent / "questions/docs_search"
TOP = 3
TARGET = 0.9


@attrs.frozen
class DocSet:
    name: str
    release: str
    """`name==version` on PyPI, or `name@version` on npm."""
    folder: str


REPORTED = [DocSet("fastify", "fastify@5.6.1", "docs"), DocSet("celery", "celery==5.4.0", "docs")]
DEVELOPMENT = [
    DocSet("flask", "flask==3.1.0", "docs"),
    DocSet("pytest", "pytest==8.3.4", "doc/en"),
    DocSet("fastapi", "fastapi==0.100.0", "docs/en/docs"),
    DocSet("black", "black==24.10.0", "docs"),
    DocSet("npm", "npm@10.9.2", "docs/content"),
    DocSet("bun", "bun-types@1.3.2", "docs"),
    DocSet("hatch", "hatch==1.14.1", "docs"),
    DocSet("scrapy", "scrapy==2.12.0", "docs"),
]


class PlainSearch:
    """The Porter tokenizer, any of the question's words, and bm25, over the same passages."""

    def __init__(self, passages: Iterable[Passage]) -> None:
        self._db = sqlite3.connect(":memory:")
        self._db.execute(
            "CREATE VIRTUAL TABLE docs USING fts5 (path UNINDEXED, heading, text, tokenize=porter)"
        )
        self._db.executemany("INSERT INTO docs VALUES (?, ?, ?)", map(attrs.astuple, passages))

    def pages(self, question: str) -> list[str]:
        """Distinct pages, so that several passages of one wrong page do not count against it."""
        match = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        rows = self._db.execute("SELECT path FROM docs WHERE docs MATCH ? ORDER BY rank", [match])
        return list(dict.fromkeys(path for (path,) in rows))[:TOP]

    def close(self) -> None:
        self._db.close()


def download(docs: DocSet, into: Path) -> Path:
    into.mkdir()
    if "@" in docs.release:
        command = ["npm", "pack", "--silent", docs.release]
    else:
        options = ["--quiet", "--no-deps", "--no-binary", docs.name]
        command = [sys.executable, "-m", "pip", "download", *options, docs.release]
    subprocess.run(command, cwd=into, check=True, stdout=subprocess.DEVNULL)
    (archive,) = into.iterdir()
    with tarfile.open(archive) as tar:
        tar.extractall(into, filter="data")
    (folder,) = into.glob(f"*/{docs.folder}")
    return folder


def questions(docs: DocSet) -> dict[str, set[str]]:
    lines = (QUESTIONS / f"{docs.name}.tsv").read_text(encoding="utf-8").splitlines()
    return {question: set(pages.split()) for question, pages in (x.split("\t") for x in lines)}


def measure(docs: DocSet, folder: Path, file: Path, *, show_misses: bool) -> bool:
    """Print one set's figures, and say whether they meet the target."""
    index = DocsIndex(file, [Root(folder)])
    started = time.perf_counter()
    report = index.refresh()
    indexing = time.perf_counter() - started
    paths = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))
    passages = [passage for path in paths for passage in index.read(path)]

    asked = questions(docs)
    if unknown := set().union(*asked.values()) - {passage.path for passage in passages}:
        raise SystemExit(f"{docs.name}: labelled pages are not in the index: {sorted(unknown)}")

    ours, theirs, times = 0, 0, []
    with closing(PlainSearch(passages)) as plain:
        for question, right in asked.items():
            started = time.perf_counter()
            found = [passage.path for passage in index.search(question, TOP)]
            times.append(time.perf_counter() - started)
            ours += not right.isdisjoint(found)
            theirs += not right.isdisjoint(plain.pages(question))
            if show_misses and right.isdisjoint(found):
                print(f"  missed {question!r}: {', '.join(found)}")

    total = len(asked)
    print(
        f"{docs.release}: Cognix {ours}/{total} ({ours / total:.0%}),"
        f" plain FTS5 {theirs}/{total} ({theirs / total:.0%});"
        f" {report.pages} pages, {report.passages} passages, indexed in {indexing:.1f} s,"
        f" median search {statistics.median(times) * 1000:.0f} ms"
    )
    return ours > TARGET * total and ours > theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--development", action="store_true", help="run the sets for tuning, and list the misses"
    )
    development = parser.parse_args().development
    met = []
    with tempfile.TemporaryDirectory() as scratch:
        for docs in DEVELOPMENT if development else REPORTED:
            folder = download(docs, Path(scratch, docs.name))
            file = Path(scratch, f"{docs.name}.db")
            met.append(measure(docs, folder, file, show_misses=development))
    if not development and not all(met):
        raise SystemExit(f"Below the target: over {TARGET:.0%}, and ahead of plain FTS5.")


if __name__ == "__main__":
    main()
