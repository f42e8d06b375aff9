"""The same acts of an owner, through each interface. Each returns when its result is shown."""

import contextlib
import json
import time

import _harness as harness

from tests.support import telegram

from .stage import END, check


class Interface:
    def __init__(self, stage):
        self.stage = stage

    @property
    def service(self):
        return self.stage.service

    def config(self):
        return {}

    def open(self):
        """Get ready, before the timing begins."""

    def metering(self, cost):
        return contextlib.nullcontext()


class Http(Interface):
    @contextlib.contextmanager
    def metering(self, cost):
        start = time.thread_time()
        yield
        cost.client = time.thread_time() - start

    def ask(self, text, file=None):
        files = [self.service.upload(file.name, file.read_bytes())] if file else []
        with self.events() as until:
            self.service.send(text, files=files)
            reply = until("message.finished")
        check(reply["text"].endswith(END), f"the reply was cut: {reply['reason']}")

    def confirm_and_undo(self, text):
        with self.events() as until:
            self.service.send(text)
            card = until("action.changed")["id"]
            self.service.call("POST", f"/actions/{card}/confirm")
            until("message.finished")
        self.service.call("POST", f"/actions/{card}/undo")

    @contextlib.contextmanager
    def events(self):
        """Gives a function that waits for the next event of a name with these fields."""

        def until(name, **fields):
            deadline = time.monotonic() + harness.TIMEOUT
            while time.monotonic() < deadline and (line := lines.readline()):
                if line == f"event: {name}\n".encode():
                    data = json.loads(lines.readline().removeprefix(b"data: "))
                    if fields.items() <= data.items():
                        return data
            raise harness.Failure(f"no {name} came")

        with contextlib.closing(harness.connect(self.service)) as feed:
            headers = {"Authorization": f"Bearer {self.service.token}"}
            feed.request("GET", "/api/copilot/events", headers=headers)
            with feed.getresponse() as lines:
                yield until


class Command(Interface):
    def run(self, *words):
        return self.stage.command(*words)()

    def ask(self, text, file=None):
        said = self.run("ask", text, *(["--attach", file] if file else []))
        check(END in said, "the answer was cut")

    def confirm_and_undo(self, text):
        with Http(self.stage).events() as until:
            finish = self.stage.command("ask", text)
            card = until("action.changed")["id"]
        self.run("confirm", card)
        finish()
        self.run("undo", card)


class Page(Interface):
    def open(self):
        profile = self.stage.shared.browser.new_context(
            service_workers="block", reduced_motion="reduce"
        )
        self.page = self.stage.enter_context(profile).new_page()
        self.page.set_default_timeout(harness.TIMEOUT * 1000)
        login = self.service.call("POST", "/tokens", {"scope": "login"})
        self.page.goto(f"{self.service.url}/web/#login={login['token']}")
        self.shows(".timeline .column:not(.unready)")

    @contextlib.contextmanager
    def metering(self, cost):
        """The time of the page's own thread."""

        def used():
            metrics = devtools.send("Performance.getMetrics")["metrics"]
            return next(it["value"] for it in metrics if it["name"] == "ThreadTime")

        devtools = self.page.context.new_cdp_session(self.page)
        devtools.send("Performance.enable")
        start = used()
        yield
        cost.client = used() - start

    def shows(self, selector, text="", count=1):
        """Playwright's own locators would search the whole page at each look."""
        self.page.wait_for_function(
            """([selector, text, count]) => [...document.querySelectorAll(selector)]
                 .filter((it) => it.textContent.includes(text)).length >= count""",
            arg=[selector, text, count],
            polling=20,
        )

    def has_answered(self):
        self.page.wait_for_function(
            """(end) => {
              const thread = document.querySelector(".messages");
              return [...thread.children].some((it) => it.matches(".reply")
                && it.querySelector(".prose").lastChild?.textContent.includes(end));
            }""",
            arg=END,
            polling=20,
        )

    def go(self, screen):
        self.page.evaluate("(name) => { location.hash = `#/${name}`; }", screen)

    def send(self, text):
        composer = self.page.locator("textarea[aria-label=Message]")
        composer.fill(text)
        composer.press("Enter")

    def ask(self, text, file=None):
        if file:
            with self.page.expect_response("**/files?*"):
                self.page.locator("[type=file]").set_input_files(file)
        self.send(text)
        self.has_answered()

    def confirm_and_undo(self, text):
        self.send(text)
        self.page.locator("[data-action] button:visible", has_text="Confirm all").click()
        self.has_answered()
        self.page.locator("[data-action] button:text-is('Undo'):visible").click()
        self.shows("[data-action][aria-label=Undone]")


class Telegram(Interface):
    def config(self):
        self.chat = self.stage.enter_context(telegram.Telegram())
        return self.chat.config(self.stage.home)

    def open(self):
        self.chat.write("/help")
        self.chat.sees("/status")

    def ask(self, text, file=None):
        if file:
            self.chat.attach(file.read_bytes(), file.name, caption=text)
        else:
            self.chat.write(text)
        self.chat.sees(END)

    def confirm_and_undo(self, text):
        self.chat.write(text)
        self.chat.press(self.chat.sees("", "Confirm"), "Confirm")
        self.chat.press(self.chat.sees("Done", "Undo"), "Undo")
        self.chat.sees("Undone")
