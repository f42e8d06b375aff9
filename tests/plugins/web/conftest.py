from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from cognix.testing import Service
from tests.plugins.web.harness import PATIENCE_MS, chromium_path, composer, login_link
from tests.support import agent


@pytest.fixture(scope="module")
def config():
    """What a module adds to the config of its service."""
    return {}


@pytest.fixture(scope="module")
def service(config, tmp_path_factory):
    """One for a whole module, with the fake agent as its brain."""
    home = tmp_path_factory.mktemp("home")
    with Service(home, agent.config(home) | config) as service:
        service.call("PATCH", "/settings", {"drift_warning": False})
        yield service


@pytest.fixture(scope="module")
def chromium():
    """For a module and no longer: while it lasts, this thread has a running asyncio loop."""
    flags = [
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        "--disable-features=Translate",  # replaces a list that turns off storage partitioning
    ]
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path(), args=flags)


@pytest.fixture
def new_page(chromium):
    """Opens a page in a profile of its own. A script's error or a broken policy fails the test."""
    faults = []

    def on_console(message):
        if "Content Security Policy" in message.text and "frame-ancestors" not in message.text:
            faults.append(message.text)

    with ExitStack() as stack:

        def open_page(**options):
            profile = stack.enter_context(chromium.new_context(reduced_motion="reduce", **options))
            profile.set_default_timeout(PATIENCE_MS)
            profile.on("weberror", lambda error: faults.append(error.error.stack))
            profile.on("console", on_console)
            return profile.new_page()

        yield open_page
    assert faults == []


@pytest.fixture
def visit(new_page, service):
    """Opens a signed-in page. Whatever turn a test leaves open is stopped."""

    def open_signed_in(at=service, **options):
        page = new_page(**options)
        page.goto(login_link(at))
        expect(page.locator(".timeline .column:not(.unready)")).to_be_attached()
        return page

    yield open_signed_in
    while turn := service.thread()["turn"]:
        service.call("POST", "/stop", {"turn": turn})


@pytest.fixture
def page(visit):
    page = visit()
    expect(composer(page)).to_be_visible()
    return page
