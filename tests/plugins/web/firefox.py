"""Stock Firefox, driven by Marionette, since Playwright drives only a build of its own."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from marionette_driver import By, Wait, errors
from marionette_driver.marionette import Marionette

from tests.plugins.web.harness import PATIENCE_MS
from tests.support.tools import scrubbed_env

PREFERENCES = {
    "marionette.port": 0,
    # Nothing leaves the machine: no name is looked up but `localhost`.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "app.shield.optoutstudies.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "dom.push.connection.enabled": False,
    # As Firefox ships, and Marionette would change: storage is kept by site, and pop-ups blocked.
    "browser.contentblocking.category": "custom",
    "network.cookie.cookieBehavior": 5,
    "dom.disable_open_during_load": True,
    # To save time.
    "dom.ipc.processPrelaunch.enabled": False,
    "ui.prefersReducedMotion": 1,
}
_NOT_YET = (
    errors.NoSuchElementException,
    errors.StaleElementException,
    errors.ElementClickInterceptedException,
    errors.ElementNotInteractableException,
)


class Firefox(Marionette):
    def until(self, condition, what=""):
        patience = Wait(self, PATIENCE_MS / 1000, ignored_exceptions=_NOT_YET)
        return patience.until(lambda _: condition(), message=what)

    def find(self, path):
        """The last element that an XPath finds, once one is there."""
        return self.until(lambda: self.find_elements(By.XPATH, path), path)[-1]

    def press(self, name, within=""):
        """With the pointer, once the control has stood still for long enough to take that."""
        named = f"[normalize-space()='{name}' or @aria-label='{name}']"
        path = f"{within}//*[self::button or self::input]{named}"

        def click():
            control = self.find(path)
            if self.execute_async_script(_SETTLED, [control]):
                control.click()
                return True
            return False

        self.until(click, path)

    def say(self, text):
        self.find("//textarea[@aria-label='Message']").send_keys(text)
        self.press("Send")

    @contextmanager
    def window_opened_by(self, name, within=""):
        before = set(self.window_handles)
        self.press(name, within)
        [opened] = self.until(lambda: set(self.window_handles) - before, "a new window")
        home = self.current_window_handle
        self.switch_to_window(opened)
        yield
        self.close()
        self.switch_to_window(home)


_SETTLED = """const [control, answer] = arguments;
control.scrollIntoView({ block: "nearest" });
requestAnimationFrame(() => setTimeout(() => answer(!control.ariaDisabled)));"""


@contextmanager
def running_firefox(home):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.fail("firefox is not on PATH: apt-get install firefox-esr", pytrace=False)
    (profile := home / "profile").mkdir()
    lines = [f"user_pref({json.dumps(it)[1:-1]});" for it in PREFERENCES.items()]
    (profile / "user.js").write_text("\n".join(lines))
    argv = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    env = scrubbed_env(home) | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}  # or it keeps its own server
    with subprocess.Popen(argv, env=env) as process:
        try:
            started = Wait(profile / "MarionetteActivePort", 120, ignored_exceptions=OSError)
            port = started.until(Path.read_text, message="Firefox did not start")
            firefox = Firefox(host="127.0.0.1", port=int(port))
            firefox.start_session()
            yield firefox
            firefox.delete_session()
        finally:
            process.kill()
