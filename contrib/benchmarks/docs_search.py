"""How often is a right page among the first three results, and what does a query cost?

    python contrib/benchmarks/docs_search.py [--development | --scale] [--keep FOLDER]

Accuracy needs the `search` extra. In questions/docs_search/, each line of NAME.tsv, NAME.hard.tsv
and NAME.pt.tsv has a model-labelled question, its acceptable pages and any other phrasings, with
tabs between. Tune on the development sets only. The reported questions are frozen.
"""

import argparse
import itertools
import re
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

import attrs

from cognix._docs import answers
from cognix._docs.index import DocsIndex
from cognix._docs.index_file import IndexFile, reading
from cognix._docs.questions import strength_needed
from cognix._docs.roots import Root
from cognix.plugin import Passage

QUESTIONS = Path(__file__).parent / "questions/docs_search"
KINDS = {"ordinary": ".tsv", "hard": ".hard.tsv", "Portuguese": ".pt.tsv"}
TOP = 3
TARGETS = {"ordinary": 0.95, "hard": 0.6}
SIZES = (1000, 10_000)
MAX_COST = 3


@attrs.frozen
class DocSet:
    name: str
    release: str
    """`name==version` on PyPI, or `name@version` on npm."""
    folder: str


@attrs.frozen
class Question:
    phrasings: Sequence[str]
    """The question itself first."""
    pages: set[str]


REPORTED = [
    DocSet("pip", "pip==24.3.1", "docs/html"),
    DocSet("jupyterhub", "jupyterhub==5.2.1", "docs/source"),
]
DEVELOPMENT = [
    DocSet("fastify", "fastify@5.6.1", "docs"),
    DocSet("celery", "celery==5.4.0", "docs"),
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
        rows = ((passage.path, passage.heading, passage.text) for passage in passages)
        self._db.executemany("INSERT INTO docs VALUES (?, ?, ?)", rows)

    def pages(self, question: str) -> list[str]:
        """Distinct pages, so that several passages of one wrong page do not count against it."""
        return list(dict.fromkeys(self.paths(question, -1)))[:TOP]

    def paths(self, question: str, limit: int) -> list[str]:
        match = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        sql = "SELECT path FROM docs WHERE docs MATCH ? ORDER BY rank LIMIT ?"
        return [path for (path,) in self._db.execute(sql, [match, limit])]

    def close(self) -> None:
        self._db.close()


def download(docs: DocSet, into: Path) -> Path:
    if into.exists():
        return next(into.glob(f"*/{docs.folder}"))
    into.mkdir(parents=True)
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


def questions(docs: DocSet, kind: str) -> list[Question]:
    file = QUESTIONS / f"{docs.name}{KINDS[kind]}"
    lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
    rows = (line.split("\t") for line in lines)
    return [Question([asked, *others], set(pages.split())) for asked, pages, *others in rows]


def passages(store: IndexFile) -> Iterator[Passage]:
    for path in store.paths():
        yield from store.page(path)


def sent(store: IndexFile, message: str) -> list[str]:
    """The pages of the passages that would go to the brain with a message."""
    strength = strength_needed(message)
    return [it.path for it in answers.confident(store, message, strength)] if strength else []


def accuracy(sets: Sequence[DocSet], needing_none: str, work: Path) -> bool:
    """Print each set's figures, and say whether together they meet the targets."""
    from cognix._docs import meaning_worker
    from cognix._docs.encoder import Encoder
    from cognix._docs.vectors import Vectors

    encoder = Encoder(meaning_worker.download(work / "model"))
    others = (QUESTIONS / needing_none).read_text(encoding="utf-8").splitlines()
    totals = {kind: Counter[str]() for kind in KINDS}
    for docs in sets:
        index = DocsIndex(work / f"{docs.name}.db", [Root(download(docs, work / docs.name))])
        print(f"{docs.release}: {index.refresh().pages} pages")
        vectors = Vectors(work / "vectors.db", index.file, encoder)
        for _ in vectors.update():
            pass
        with reading(index.file) as store, closing(PlainSearch(passages(store))) as plain:
            for kind, total in totals.items():
                counts = Counter[str]()
                for question in questions(docs, kind):
                    nearest = [vectors.nearest(it) for it in question.phrasings]
                    counts.update(judge(store, plain, question, nearest))
                print(f"  {kind}: {dict(counts)}")
                total.update(counts)
            needless = sum(bool(sent(store, message)) for message in others)
            print(f"  passages sent with {needless} of {len(others)} messages that need none")
    return all(totals[it]["meaning"] >= TARGETS[it] * totals[it]["asked"] for it in TARGETS)


def judge(
    store: IndexFile, plain: PlainSearch, question: Question, nearest: Sequence[answers.Nearest]
) -> dict[str, int]:
    """1 for each way of searching that finds a right page."""
    if unknown := question.pages.difference(store.paths()):
        raise SystemExit(f"Labelled pages are not in the index: {sorted(unknown)}")

    def top(phrasings: int, near: Sequence[answers.Nearest] = ()) -> list[str]:
        found = answers.find(store, question.phrasings[:phrasings], TOP, near[:phrasings])
        return [passage.path for passage in found.passages]

    asked, every = question.phrasings[0], len(question.phrasings)
    results = {
        "plain FTS5": plain.pages(asked),
        "words": top(1),
        "meaning": top(1, nearest),
        "words, phrasings": top(every),
        "meaning, phrasings": top(every, nearest),
        "sent and right": sent(store, asked),
    }
    right = {way: int(not question.pages.isdisjoint(pages)) for way, pages in results.items()}
    return {"asked": 1, **right, "sent": int(bool(results["sent and right"]))}


def scale(work: Path) -> bool:
    """Time queries on pages that are cut from the development sets, over and over."""
    files = [
        file
        for docs in DEVELOPMENT
        for file in sorted(download(docs, work / docs.name).rglob("*"))
        if file.suffix in (".md", ".rst")
    ]
    asked = [it.phrasings[0] for docs in DEVELOPMENT for it in questions(docs, "ordinary")]
    queries = {
        "questions": asked[::12],
        "ten words": [it for it in asked if len(it.split()) == 10][:30],
        "two keywords": [" ".join(sorted(it.split(), key=len)[-2:]) for it in asked[::12]],
    }
    costs = []
    for size in SIZES:
        (folder := work / f"pages-{size}").mkdir(exist_ok=True)
        for number, file in enumerate(itertools.islice(itertools.cycle(files), size)):
            if not (page := folder / f"{number}-{file.name}").exists():
                page.write_text(file.read_text(encoding="utf-8")[:4000], encoding="utf-8")
        index = DocsIndex(work / f"pages-{size}.db", [Root(folder)])
        started = time.process_time()
        count = index.refresh().passages
        print(f"{size} pages, {count} passages: indexed in {time.process_time() - started:.0f} s")
        with closing(index.look(lambda store: PlainSearch(passages(store)))) as plain:
            for kind, texts in queries.items():
                ours = cpu_time(partial(search_as_it_stands, index), texts)
                theirs = cpu_time(partial(plain.paths, limit=5), texts)
                print(f"  {kind}: Cognix {ours * 1000:.1f} ms, plain FTS5 {theirs * 1000:.1f} ms")
                costs.append(ours / theirs)
    return max(costs) <= MAX_COST


def search_as_it_stands(index: DocsIndex, query: str) -> answers.Answer:
    return index.look(lambda store: answers.find(store, [query], 5))


def cpu_time(search: Callable[[str], object], queries: Sequence[str]) -> float:
    times = []
    for query in queries:
        started = time.process_time()
        search(query)
        times.append(time.process_time() - started)
    return median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--development", action="store_true", help="run the sets for tuning")
    parser.add_argument("--scale", action="store_true", help="time 1,000 and 10,000 pages")
    parser.add_argument("--keep", type=Path, help="keep downloads and indexes in this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = options.keep or Path(scratch)
        if options.development:
            accuracy(DEVELOPMENT, "no-docs.development.txt", work)
        elif not (scale(work) if options.scale else accuracy(REPORTED, "no-docs.txt", work)):
            raise SystemExit("A target is missed.")


if __name__ == "__main__":
    main()
