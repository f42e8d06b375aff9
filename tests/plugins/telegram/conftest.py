"""A real service with the fake agent as its brain, beside the strict Bot API server."""

import os
from contextlib import ExitStack

import pytest

from cognix.testing import Service
from tests.support import agent, coder, plugins
from tests.support.telegram import Telegram

HURRY = """
from cognix_plugins.surfaces.telegram import api, channel, chat, inbox, open_cards, preview

chat.SECONDS_A_MESSAGE = chat.STILL_SECONDS = 0
chat.FIRST_PAUSE = chat.LONGEST_PAUSE = channel.RECHECK_SECONDS = 0.1
inbox.POLL_SECONDS = 0.3
inbox.ALBUM_SECONDS = 0.6
open_cards.PROGRESS_SECONDS = 0.1
preview.FIRST_STEP = preview.LONGEST_STEP = 0.1
"""
"""A plugin that shortens the channel's waits. `test_pace.py` checks them at full length."""


def service_for(folder, config, hurry=""):
    home = folder / "home"
    env = plugins.install(folder / "plugins", "hurry", HURRY + hurry)
    coder.install(folder / "plugins")
    (project := folder / "project").mkdir()
    config = agent.config(home) | {"agents": {"folders": {str(project): []}}} | config
    config["brains"] |= coder.brains(project)
    return Service(home, config, env=env | {"PATH": os.defpath})


@pytest.fixture(scope="session")
def _shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("telegram")
    with Telegram() as telegram, service_for(folder, telegram.config(folder / "home")) as service:
        yield telegram, service


@pytest.fixture
def telegram(_shared):
    """An empty chat with a service that tests share, left idle and with nothing to deliver."""
    telegram, service = _shared
    telegram.until(lambda: telegram.menu)
    telegram.clear()
    yield telegram
    telegram.mend()
    telegram.settle()
    while turn := service.thread()["turn"]:
        service.call("POST", "/stop", {"turn": turn})
    service.send(agent.script(["say", "The test is over."]))
    telegram.sees("The test is over.")


@pytest.fixture
def service(_shared, telegram):
    return _shared[1]


@pytest.fixture
def own_telegram():
    with Telegram() as telegram:
        yield telegram


@pytest.fixture
def own_service(tmp_path, own_telegram):
    """Starts a service for this test alone, in `tmp_path / "home"`."""
    with ExitStack() as stack:
        yield lambda config, hurry="": stack.enter_context(service_for(tmp_path, config, hurry))
