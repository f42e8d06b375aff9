import pytest

from tests.plugins.picode.harness import Harness
from tests.support.picode import Daemon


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
