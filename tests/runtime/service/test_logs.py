"""The log, written by a process of its own, since logging is global."""

import json
import os
import pty
import subprocess
import sys
from datetime import datetime

import pytest

from cognix._home.folders import Home
from cognix.client._discovery import _last_words

PROGRAM = """\
import logging, pathlib, sys, threading, warnings
from cognix._service import logs
from cognix.plugin import ConfigError, register_secret
register_secret('o"pen sésame')
log, logs.MAX_BYTES = logging.getLogger("cognix.test"), 2000
with logs.logged(pathlib.Path(sys.argv[1])):
    exec(sys.argv[2])
"""


@pytest.fixture
def home(tmp_path):
    return Home.at(tmp_path)


def run(home, code, stderr=None):
    with home.log_file.open("ab") as log:
        command = [sys.executable, "-c", PROGRAM, home.log_file, code]
        return subprocess.run(command, stderr=stderr or log, env={}).returncode


def entries(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def test_everything_is_one_json_line_with_no_secret(home):
    status = run(
        home,
        """
logs.MAX_BYTES = 10**6
log.info("one\\ntwo\\u2028\\x1b[2J\\udc80 %s", 'o"pen sésame')
warnings.warn("key sk-ant-0123456789abcdefghij")
thread = threading.Thread(target=int, args=['o"pen sésame']); thread.start(); thread.join()
raise OSError("password=hunter2hunter2")
""",
    )

    first, warning, thread, crash = entries(home.log_file)
    assert first["message"] == "one\ntwo\u2028\x1b[2J\udc80 [redacted]"
    assert (first["level"], first["logger"]) == ("info", "cognix.test")
    assert datetime.fromisoformat(first["time"]).tzinfo
    assert "key [redacted]" in warning["message"]
    assert "ValueError" in thread["traceback"]
    assert (status, crash["level"]) == (1, "critical")
    assert not [
        word for word in ("pen s", "sk-ant", "hunter2") if word in home.log_file.read_text()
    ]
    said, where = _last_words(home, 0).split("\n")
    assert said.startswith("Cognix failed: OSError(")
    assert str(home.log_file) in where


def test_a_terminal_gets_plain_text(home):
    ours, theirs = pty.openpty()
    try:
        run(home, """log.warning('It is o"pen sésame')""", stderr=theirs)

        assert os.read(ours, 1000).endswith(b" WARNING cognix.test: It is [redacted]\r\n")
    finally:
        os.close(ours)
        os.close(theirs)


def test_the_file_is_bounded_and_no_recent_line_is_lost(home):
    run(home, "for number in range(100): log.info(number)")

    older = home.data_dir / "service.log.1"
    numbers = [int(entry["message"]) for entry in entries(older) + entries(home.log_file)]
    assert numbers == list(range(numbers[0], 100))
    assert 2000 <= older.stat().st_size < 2200
    assert home.log_file.stat().st_size < 2200
    assert older.stat().st_mode & 0o777 == 0o600


def test_a_file_of_the_owners_choosing_is_never_emptied(home):
    with (home.data_dir / "mine.log").open("ab") as mine:
        run(home, "for number in range(100): log.info(number)", stderr=mine)

    assert len(entries(home.data_dir / "mine.log")) == 100


def test_a_start_that_keeps_failing_is_bounded_and_still_quoted(home):
    home.log_file.write_text("Error: An older complaint\n" * 200)
    size = home.log_file.stat().st_size

    run(home, """raise ConfigError('o"pen sésame is no port')""")

    assert "older" not in home.log_file.read_text()
    assert "[redacted] is no port" in _last_words(home, size)
