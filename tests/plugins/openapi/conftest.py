import pytest

from tests.plugins.openapi.harness import Harness
from tests.support.notes_app import NotesApp


@pytest.fixture
def app():
    with NotesApp() as app:
        yield app


@pytest.fixture
def host(app, tmp_path):
    return Harness.on(app, tmp_path)
