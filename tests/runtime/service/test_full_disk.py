"""On a full disk, a command names the cause."""

import errno
import os
import tempfile

import pytest
from click.testing import CliRunner

from cognix._cli.root import build
from cognix._docs import library
from cognix._home.folders import Home
from cognix.client._discovery import _last_words


@pytest.fixture
def home(tmp_path, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setenv("COGNIX_HOME", str(tmp_path))
    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    monkeypatch.setattr(library, "open_docs", full)
    return Home.at(tmp_path)


def test_a_command_says_so_with_no_traceback(home):
    result = CliRunner().invoke(build(), ["docs", "undo"], catch_exceptions=False)
    assert result.output == f"Error: {home.data_dir} cannot be written: No space left on device.\n"


def test_a_start_that_could_not_even_log_says_so(home):
    home.log_file.touch()
    assert "No space left" in _last_words(home, 0)
