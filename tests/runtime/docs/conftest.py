import attrs
import pytest

from cognix._docs.index import DocsIndex
from cognix._docs.roots import Root


@attrs.define
class Clock:
    now: float = 0.0
    tick: float = 0.0

    def __call__(self):
        self.now += self.tick
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "docs").mkdir()
    return tmp_path / "docs"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "cache" / "docs.db"


@pytest.fixture
def indexed(folder, file, clock):
    """Write pages, given as text or bytes by path, and return an index of the folder or `roots`."""

    def build(pages, *roots):
        for path, content in pages.items():
            page = folder / path
            page.parent.mkdir(parents=True, exist_ok=True)
            page.write_bytes(content.encode() if isinstance(content, str) else content)
        return DocsIndex(file, roots or [Root(folder)], clock=clock)

    return build
