import os
import subprocess
import sys
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from cognix.testing import Service
from tests.plugins.web.harness import PATIENCE_MS, chromium_path, composer, loaded, login_link
from tests.support import agent, coder

WINDOW = {"width": 1100, "height": 640}  # the least with room for the side panel: pixels cost time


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
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("app")


@pytest.fixture(scope="module")
def service_with_agents(config, folder, tmp_path_factory):
    """As `service`, with a fake coding agent that may work in `folder`."""
    root = tmp_path_factory.mktemp("crew")
    config = agent.config(root / "home") | config
    config["brains"] |= coder.brains(folder)
    env = coder.install(root / "site") | {"PATH": os.defpath}
    with Service(root / "home", config, env=env) as service:
        allow = [sys.executable, "-m", "cognix", "allow", folder]
        subprocess.run(allow, env=service.env, check=True, capture_output=True)
        service.call("PATCH", "/settings", {"drift_warning": False})
        yield service


@pytest.fixture(scope="package")
def chromium():
    """For this folder and no longer: while it lasts, this thread has a running asyncio loop."""
    unused = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess"
    flags = [
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        "--disable-gpu",
        "--disable-software-rasterizer",
        "--disable-smooth-scrolling",
        f"--disable-features={unused}",  # replaces a list that turns off storage partitioning
    ]
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path(), args=flags)


class Profiles(ExitStack):
    """Opens pages, each in a profile of its own, and notes script errors and broken policies."""

    def __init__(self, chromium):
        super().__init__()
        self.chromium, self.faults = chromium, []

    def open(self, **options):
        options = {"reduced_motion": "reduce", "viewport": WINDOW} | options
        profile = self.enter_context(self.chromium.new_context(**options))
        profile.set_default_timeout(PATIENCE_MS)
        profile.on("weberror", lambda error: self.faults.append(error.error.stack))
        profile.on("console", self.on_console)
        return profile.new_page()

    def on_console(self, message):
        if "Content Security Policy" in message.text and "frame-ancestors" not in message.text:
            self.faults.append(message.text)

    def check(self):
        faults, self.faults = self.faults, []
        assert faults == []


@pytest.fixture
def new_page(chromium):
    with Profiles(chromium) as profiles:
        yield profiles.open
    profiles.check()


@pytest.fixture
def idle(service):
    """Whatever turn a test leaves open is stopped."""
    yield
    while turn := service.call("GET", "/thread", limit=1)["turn"]:
        service.call("POST", "/stop", {"turn": turn})


@pytest.fixture
def visit(new_page, service, idle):
    """Opens a signed-in page in a new profile, for a test that `page` will not do for."""

    def open_signed_in(**options):
        page = new_page(**options)
        page.goto(login_link(service))
        return loaded(page)

    return open_signed_in


@pytest.fixture(scope="module")
def shared(chromium, service):
    """A page costs more than most tests do, so a module has one. A worker would hide its routes."""
    with Profiles(chromium) as profiles:
        page = profiles.open(
            service_workers="block", permissions=["clipboard-read", "clipboard-write"]
        )
        page.goto(login_link(service))
        yield profiles, loaded(page)


@pytest.fixture
def page(shared, service, idle):
    """The module's page, at the end of the thread, with nothing open and nothing typed."""
    profiles, page = shared
    if not page.url.startswith(service.url):
        page.goto(f"{service.url}/web/")
    page.evaluate("""() => {
        for (const dialog of document.querySelectorAll("dialog")) dialog.close();
        for (const it of document.querySelectorAll(".toast button:last-child, .pinned, .jump"))
          it.click();
    }""")
    expect(page.locator(".working:visible, .strip.pause:visible")).to_have_count(0)
    composer(page).fill("")
    yield page
    page.unroute_all(behavior="ignoreErrors")
    profiles.check()
