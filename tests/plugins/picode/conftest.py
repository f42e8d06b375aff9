import functools

import pytest

from cognix_plugins.hosts.picode import catalog
from tests.plugins.picode.harness import Harness
from tests.support.picode import Daemon


@pytest.fixture(autouse=True, scope="session")
def shipped_table_read_once():
    """A host reads the table for itself, which in every test would add up."""
    router = functools.lru_cache(maxsize=1)(catalog._Routes)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(catalog, "shipped", functools.cache(catalog.shipped))
        patch.setattr(catalog, "_Routes", lambda rows, absent: router(tuple(rows), absent))
        yield


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Cognix's home. Nothing of the machine's own PiCode can be found from here."""
    (tmp_path / "cognix").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("COGNIX_HOME", str(tmp_path / "cognix"))
    monkeypatch.setenv("PICODE_DATA", str(tmp_path / "picode"))
    return tmp_path / "cognix"


@pytest.fixture
def daemon(tmp_path, home):
    with Daemon(tmp_path / "picode", tls=None) as daemon:
        yield daemon


@pytest.fixture
def host(daemon):
    return Harness()
