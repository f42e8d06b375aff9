import pytest

from tests.support.mcp_server import Notes, tool


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("COGNIX_HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def notes(tmp_path):
    tools = [tool("list_notes", "List the notes."), tool("add_note", "Add a note.")]
    return Notes(tmp_path / "server", tools)
