import logging
import signal
import socket

import psutil
import pytest

from cognix._service.readiness import Manager
from cognix.testing import Service
from tests.support import agent


@pytest.fixture
def notices(tmp_path, monkeypatch):
    """A socket named `notify` in the test's folder. The whole path may be too long to bind."""
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices:
        notices.bind("notify")
        notices.settimeout(60)
        yield notices


def test_the_manager_hears_of_the_start_and_the_stop_and_no_child_knows_it(tmp_path, notices):
    with Service(tmp_path, agent.config(tmp_path), env={"NOTIFY_SOCKET": "notify"}) as service:
        assert notices.recv(100) == b"READY=1"
        service.ask("Hello")
        children = [it.environ() for it in psutil.Process(service.pid).children(recursive=True)]

        assert children
        assert not [env for env in children if "NOTIFY_SOCKET" in env]
        assert service.stop(signal.SIGTERM) == 0
        assert notices.recv(100) == b"STOPPING=1"


def test_a_service_that_cannot_listen_never_says_that_it_is_ready(tmp_path, notices):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        config = {"brain": "none", "port": taken.getsockname()[1]}
        with pytest.raises(AssertionError, match=r"\nError: Port \d+ cannot be used"):
            Service(tmp_path, config, env={"NOTIFY_SOCKET": "notify"}).start()

    notices.setblocking(False)
    with pytest.raises(BlockingIOError):
        notices.recv(100)


def test_a_manager_that_has_gone_is_only_a_warning(tmp_path, caplog):
    Manager(str(tmp_path / "gone")).tell("READY")

    assert [record.levelno for record in caplog.records] == [logging.WARNING]
