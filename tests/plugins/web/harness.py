"""Real Chromium on a real service, and the little that the browser tests share."""

import json
import shutil
import sqlite3
import threading
import time
import uuid
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.support import agent
from tests.support.tools import BIN

PATIENCE_MS = 60_000
REPEAT_MS = 700
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


def chromium_path():
    if not (path := shutil.which("chromium")):
        pytest.fail("chromium is not on PATH: apt-get install chromium", pytrace=False)
    return path


def login_link(service):
    return (
        f"{service.url}/web/#login={service.call('POST', '/tokens', {'scope': 'login'})['token']}"
    )


def loaded(page):
    expect(page.locator(".timeline .column:not(.unready)")).to_be_attached()
    return page


def reload(page):
    page.reload()
    loaded(page)


def composer(page):
    return page.get_by_role("textbox", name="Message", exact=True)


def press(scope, name):
    button(scope, name).click()


def settled(control):
    """The control, once the page has measured it and it takes a press."""
    control.scroll_into_view_if_needed()
    control.evaluate("() => new Promise((go) => requestAnimationFrame(() => setTimeout(go)))")
    expect(control).to_be_enabled()
    return control


def say(page, text):
    composer(page).fill(text)
    composer(page).press("Enter")


def act(service, *steps):
    """Start a turn, from elsewhere, in which the fake brain takes these steps."""
    service.until(lambda: service.call("GET", "/thread", limit=1)["state"] == "idle")
    return service.send(agent.script(*steps))


def play(page, service, *steps):
    """As `act`, and wait until the page shows that turn, so that `last_reply` is its reply."""
    turn = act(service, *steps)
    expect(page.locator(".bubble").last).to_have_text(agent.script(*steps))
    return turn


def remember(text):
    """A step that raises a class 2 card."""
    return ["call", "memory_add", {"text": text}]


def go(page, screen):
    page.evaluate(
        """name => {
          history.pushState(null, "", `#/${name}`);
          dispatchEvent(new PopStateEvent("popstate"));
        }""",
        screen,
    )


def setting(service, name):
    return service.call("GET", "/settings")[name]


def texts(service, role):
    return [message["text"] for message in service.thread()["messages"] if message["role"] == role]


def facts(service):
    return [fact["text"] for fact in service.call("GET", "/memory")["memory"]]


def card(page, label):
    return page.get_by_role("group", name=label, exact=True).last


def last_reply(page):
    """The reply to the last message that the page shows."""
    return page.locator("xpath=(//article[@aria-label='You'])[last()]/following::article").last


def wait_until(page, service, condition):
    """As `Service.until`, while Playwright goes on serving its routes and events."""
    return service.until(lambda: page.wait_for_timeout(100) or condition())


def plant(service, *messages):
    """Put finished messages straight in the database, for a page that is loaded afterwards."""
    rows = []
    for message in messages:
        detail = {"id": uuid.uuid4().hex, "turn": None, "created_at": datetime.now(UTC).isoformat()}
        detail |= message
        text = detail.pop("text")
        rows.append((detail["id"], json.dumps(detail), text))
    with closing(sqlite3.connect(service.home / "cognix.db")) as db, db:
        db.executemany(
            "INSERT INTO copilot_messages (id, detail, text, thinking) VALUES (?, ?, ?, '')", rows
        )


def serious_issues(page, within="html"):
    """What axe finds, as it would be told to a developer."""
    if not page.evaluate("'axe' in window"):
        found = list(BIN.parent.glob("npm/*/lib/node_modules/axe-core/axe.min.js"))
        assert found, "axe-core is missing: run .ci/install-tools"
        page.evaluate(found[-1].read_text(encoding="utf-8"))
    expect(page.locator(".loading")).to_have_count(0)
    violations = page.evaluate(
        """async (within) =>
          (await axe.run(within, { resultTypes: ["violations"], preload: false })).violations""",
        within,
    )
    return [
        (violation["id"], node["html"][:200], node["failureSummary"])
        for violation in violations
        for node in violation["nodes"]
        if violation["impact"] in ("serious", "critical")
    ]


@contextmanager
def serving(answer):
    """A server on loopback. `answer(request, body)` gives a status, headers and content."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            status, headers, content = answer(self, body)
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(content)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_GET

        def log_message(self, *details):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.02])
        thread.start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
            thread.join()


def click_twice(page, point, gap_ms, *, touch=False):
    """Two presses at one point. Each carries its own time, so a busy machine cannot part them."""
    devtools, start = page.context.new_cdp_session(page), time.time()
    for offset in (0, gap_ms):
        page.wait_for_timeout(offset)
        when = {"timestamp": start + offset / 1000}
        if touch:
            for kind, points in (("touchStart", [point]), ("touchEnd", [])):
                event = {"type": kind, "touchPoints": points}
                devtools.send("Input.dispatchTouchEvent", event | when)
        else:
            for kind in ("mousePressed", "mouseReleased"):
                event = {"type": kind, "button": "left", "clickCount": 1}
                devtools.send("Input.dispatchMouseEvent", event | point | when)
    devtools.detach()


def centre(control):
    """Of a control that takes a press, and has stood still for long enough to be sure of that."""
    while True:
        box = settled(control).bounding_box()
        control.page.wait_for_timeout(100)
        if control.bounding_box() == box and not control.get_attribute("aria-disabled"):
            return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def start_agent(service, name, *steps):
    create = {"action": "create", "cli": "coder", "name": name, "text": agent.script(*steps)}
    turn = act(service, ["call", "agent_set", create])

    def asking():
        waiting = service.call("GET", "/actions", state="pending")["actions"]
        return [action for action in waiting if not action["agent"]]

    service.call("POST", f"/actions/{service.until(asking)[0]['id']}/confirm")
    service.reply(turn)
