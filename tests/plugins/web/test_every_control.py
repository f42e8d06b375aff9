"""Double-clicks every control that acts, and fails for a control that is in none of its lists.

Each element remembers the lines of the page's script that made it. A line that makes a control must
either have made one that is double-clicked here, or be named in `ONLY_LEADS`.
"""

import itertools
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.plugins.web.harness import (
    act,
    button,
    card,
    centre,
    click_twice,
    composer,
    go,
    last_reply,
    loaded,
    login_link,
    play,
    press,
    remember,
    say,
    start_agent,
)
from tests.support import agent
from tests.support.notes_app import CLASSES, NotesApp

pytestmark = pytest.mark.real

MAKES_A_CONTROL = re.compile(
    r'(?<!function )(?<!\.)\b(button|iconButton|deleteButton|toggle)\(|\bh\(\s*"(button|\.option)\b'
)
ONLY_LEADS = {
    "core/controls.js": ['"Dismiss"', '"Open"', '"copy"', "showMe(link)"],
    "core/live.js": ['"Try again"'],
    "screens/activity.js": ['"Show older"'],
    "screens/apps.js": ['"Classes"'],
    "screens/classes.js": ['"Review them"', '"Show more"'],
    "screens/brains.js": ["brain-switch", '"All brains…"'],
    "screens/files.js": ['"Show more"', "save(file)"],
    "screens/memory.js": ['"Edit"', '"Cancel"'],
    "screens/screens.js": ['icon("next")'],
    "screens/watches.js": ['"Edit"', '"Read"'],
    "screens/watch-fields.js": ["toggle("],
    "screens/watch-time.js": ["choose(when)"],
    "shell/attention.js": ['"Show"'],
    "shell/shell.js": ["go(", 'emit("', "openOwnWindow"],
    "shell/sign-in.js": ['"Close Cognix"', "askOwnWindow", "openOwnWindow"],
    "thread/actions.js": ['"Say why not…"'],
    "thread/attaching.js": ['"Attach files"'],
    "thread/composer.js": ['iconButton(label, "close"'],
    "thread/drift.js": ['"More ways out"'],
    "thread/files.js": ["button.picture", "save(file)"],
    "thread/markdown.js": ["button.citation"],
    "thread/meter.js": ["ghost.meter"],
    "thread/notes.js": ['"Switch brain"', "openOutside("],
    "thread/notice.js": ['"Snooze");'],
    "thread/obstacle.js": ['"Try now"', '"Choose a brain"'],
    "thread/owner.js": ['"Edit message"'],
    "thread/plan.js": ["drawPage(", "button.plan-head", '"Open every diff"'],
    "thread/progress.js": ['"Go to the card"'],
    "thread/receipt.js": ["button.receipt-head", '"Go to its card"'],
    "thread/reply.js": ["button.pill"],
    "thread/side.js": ['"Close"'],
    "thread/steps.js": ["button.step-head"],
    "thread/timeline.js": ['"Show earlier messages"', '"Jump to the latest"'],
    "voice/microphone.js": ['"Stop speaking"'],
}
"""By module, a piece of each line whose control only shows, hides, copies or fills in something."""
HEAR_FOR_OTHERS = {"column", "composer", "palette", "scroller"}
"""The classes of what listens for a press and is no control."""
NOT_ACTS = re.compile(r"/(presence|warm|markdown|preview|qr)$")
SPY = """
Error.stackTraceLimit = 30;
window.listening = new Set();
const create = document.createElement.bind(document);
document.createElement = (tag) => Object.assign(create(tag), { madeBy: new Error().stack });
HTMLElement.prototype.addEventListener = function (name, ...rest) {
  if (/click|(pointer|mouse)(down|up)|touch/.test(name)) listening.add(this);
  EventTarget.prototype.addEventListener.call(this, name, ...rest);
};
document.addEventListener("click", ({ target }) => {
  if (target.closest("button, input, .option")) console.debug("pressed");
}, { capture: true });
"""


@pytest.fixture(scope="module")
def config():
    return {"public_url": "https://cognix.invalid"}


@pytest.fixture(scope="module")
def service(service_with_agents):
    return service_with_agents


class Owner:
    """Double-clicks, with the gaps in turn, and notes what the page did."""

    def __init__(self, page):
        self.page, self.gaps = page, itertools.cycle([0, 500, 120, 350, 220])
        self.lines, self.requests, self.presses = set(), [], []
        page.add_init_script(SPY)
        page.on("request", self.on_request)
        page.on("console", lambda line: line.text == "pressed" and self.presses.append(line))

    def on_request(self, request):
        if request.method != "GET" and not NOT_ACTS.search(request.url):
            path = request.url.partition("/api/copilot")[2]
            self.requests.append(f"{request.method} {re.sub(r'/[^/]*[_0-9][^/]*', '/ID', path)}")

    def twice(self, control, *expected):
        point, gap = centre(control), next(self.gaps)
        made_by, name = control.evaluate("it => [it.madeBy, it.ariaLabel ?? it.textContent]")
        self.lines |= {int(line) for line in re.findall(r"app\.js:(\d+)", made_by)}
        self.requests, self.presses = [], []

        click_twice(self.page, point, gap)

        for _ in range(200):
            self.page.wait_for_timeout(100)
            if self.presses and len(self.requests) >= len(expected):
                break
        assert (name, gap, len(self.presses), self.requests) == (name, gap, 1, list(expected))

    def delete(self, row, label, request):
        self.twice(button(row, label))
        self.twice(button(row, label), request)

    def answer(self, path, body=None):
        """Play the service, for a request that would cost a lot to set up."""
        self.page.route(f"**{path}", lambda route: route.fulfill(json=body or {}))


def while_offline(owner, page):
    """The message is another tab's, so that this one makes no tries to send it."""
    page.route("**/api/copilot/**", lambda route: route.abort())
    page.evaluate("""() => {
        window.stop();
        const key = "cognix.unsent.w1";
        localStorage[key] = JSON.stringify({ order: 1, message: { id: "w1", text: "Oops" } });
        dispatchEvent(new StorageEvent("storage", { key }));
    }""")
    owner.twice(button(page, "Withdraw message"))
    page.unroute("**/api/copilot/**")
    page.reload()
    loaded(page)


def in_the_composer(owner, page, service):
    owner.twice(button(page, "What can you do here?"), "POST /messages")
    expect(last_reply(page)).to_contain_text("OK")
    composer(page).fill(agent.script(["wait"]))
    owner.twice(button(page, "Send"), "POST /messages")
    composer(page).fill(agent.script(["wait"], ["say", "Next"]))
    owner.twice(button(page, "Enqueue"), "POST /messages")
    for text in ("Third", "Fourth"):
        say(page, text)
    expect(page.locator(".queued")).to_have_count(3)
    owner.twice(button(page, "Remove from the queue").last, "DELETE /queue/ID")
    owner.twice(button(page, "Bring it back"))
    expect(composer(page)).to_have_value("Fourth")
    composer(page).fill("")
    owner.twice(button(page, "Stop"), "POST /stop")
    expect(page.locator(".queued")).to_have_count(1)

    run = {
        "Stop this turn": "POST /stop",
        "Pause notices": "PATCH /settings",
        "Summarize the conversation": "POST /context/summarize",
        "Hand off to a fresh session": "POST /context/hand-off",
    }
    owner.answer("/context/*")
    page.keyboard.press("Control+k")
    expect(page.get_by_role("option").filter(has_not_text="Go to")).to_have_text(list(run))
    for title, request in run.items():
        owner.twice(page.get_by_role("option", name=title), request)
        page.keyboard.press("Control+k")
    page.keyboard.type("why so")
    owner.twice(page.get_by_role("option", name="Ask Cognix"), "POST /messages")
    service.call("PATCH", "/settings", {"paused": False})

    owner.twice(button(page, "Speak"))
    expect(page.get_by_text("Listening…")).to_be_visible()
    page.keyboard.press("Escape")
    service.call("PATCH", "/settings", {"enabled": False})
    owner.twice(button(page, "Switch on"), "PATCH /settings")


def on_cards(owner, page, service):
    play(page, service, remember("Denied"), remember("Confirmed"))
    owner.twice(button(page, "Deny"), "POST /actions/ID/deny")
    go(page, "activity")
    owner.twice(button(page, "Confirm"), "POST /actions/ID/confirm")
    owner.twice(button(page, "Undo"), "POST /actions/ID/undo")
    go(page, "thread")

    say(page, "password: Tulip4Garden")
    owner.twice(button(page, "Not a secret: send as typed"), "POST /messages")
    play(page, service, ["error", "It broke"])
    owner.twice(button(page, "Continue"), "POST /messages")
    owner.twice(button(card(page, "Something went wrong"), "Ask about this"), "POST /messages")
    play(page, service, ["error", "Authentication required", -32000])
    owner.answer("/credential/retry")
    owner.twice(button(page, "I have signed in"), "POST /credential/retry")
    owner.twice(button(page, "Cancel"), "POST /credential/cancel")
    play(page, service, ["wait_for", str(service.home / "limit")], ["error", "Usage limit reached"])
    held = service.call("POST", "/messages", {"text": "Held", "enqueue": True})
    (service.home / "limit").touch()
    owner.answer("/limit/retry")
    owner.twice(button(page, "Try now"), "POST /limit/retry")
    service.call("POST", "/limit/retry")
    service.reply(held["turn"])

    service.call("POST", "/watches", {"kind": "agent.failed", "urgent": True})
    service.call("POST", "/notify", {"state": "failed", "name": "build"})
    owner.twice(button(page, "Explain"), "POST /messages/ID/explain")
    now = service.call("GET", "/status")["now"]
    service.call("POST", "/watches", {"kind": "reminder", "text": "Tea", "at": now})
    press(page, "Snooze")
    owner.twice(button(page, "For an hour"), "POST /notices/ID/snooze")

    start_agent(service, "fixer", ["run", "true"], ["wait"])
    owner.twice(button(page, "Allow"), "POST /actions/ID/confirm")
    owner.twice(button(page, "Stop agent"), "POST /agents/ID/stop")
    page.get_by_label("Message fixer").fill("Go on")
    owner.twice(button(page, "Resume"), "POST /agents/ID/messages")


def with_a_plan_that_runs(owner, page, service):
    plan = service.call("GET", "/actions")["actions"][0]
    plan |= {"id": "a_1", "state": "running", "buttons": {"stop": "Stop"}, "progress": "1 of 2"}
    owner.answer("/actions?limit=30", {"actions": [plan]})
    owner.answer("/actions/a_1/stop")
    go(page, "activity")
    owner.twice(button(page.locator(".card"), "Stop"), "POST /actions/ID/stop")
    go(page, "thread")


def with_a_copy(owner, page, service):
    """The owner writes the agent's one file first, so no card is drawn and its copy stays."""
    folder = Path(service.call("GET", "/agents")["folders"][0])
    task = agent.script(["edit", "c.py", "", "c\n"], ["wait_for", str(folder / "c.py")])
    play(page, service, ["call", "agent_set", {"action": "create", "cli": "coder", "text": task}])
    owner.twice(button(page, "Work on a copy"), "POST /actions/ID/confirm")
    expect(card(page, "Agent").locator(".mark.done")).to_be_attached()
    (folder / "c.py").write_text("mine\n")
    owner.answer("/agents/*/review")
    owner.twice(button(page, "Review its edits"), "POST /agents/ID/review")
    owner.twice(button(page, "Drop its copy"), "DELETE /agents/ID/copy")

    start_agent(service, "two", *(["edit", name, "", "new\n"] for name in ("a.py", "b.py")))
    for name in ("a.py", "b.py"):
        button(page.locator(".card.ask", has_text=name), "Allow").click()
    owner.twice(button(page, "Undo only: Add a.py"), "POST /actions/ID/undo")


def with_files(owner, page, service):
    logs = [{"name": name, "mimeType": "text/plain", "buffer": b"log"} for name in "abc"]
    page.locator("[type=file]").set_input_files(logs)
    expect(page.locator(".attachment .time")).to_have_text(["3 B"] * 3)
    owner.twice(button(page, "Remove a"), "DELETE /files/ID")
    go(page, "files")
    owner.delete(page.locator(".row").first, "Delete", "DELETE /files/ID")


def about_the_context(owner, page, service):
    service.call("PATCH", "/settings", {"drift_warning": True})
    for number in "123":
        service.reply(act(service, ["usage", 9000, 10_000], ["say", f"No marker {number}"]))
    press(page, "More ways out")
    owner.twice(button(page, "Hand off"), "POST /context/hand-off")
    service.call("PATCH", "/settings", {"drift_warning": False})
    service.reply(act(service, ["usage", 9000, 10_000], ["say", "With history again"]))
    page.locator(".meter").click()
    owner.twice(button(page, "Summarize to free space"), "POST /context/summarize")
    owner.twice(button(page, "Hand off to a fresh session"), "POST /context/hand-off")
    page.keyboard.press("Escape")


def in_lists(owner, page, service):
    go(page, "memory")
    owner.twice(button(page, "Ask about this"), "POST /messages")
    go(page, "memory")
    for text in ("Tea", "Coffee"):
        page.get_by_label("New fact").fill(text)
        owner.twice(button(page, "Add"), "POST /memory")
    press(page.locator(".row").first, "Edit")
    owner.twice(button(page, "Save"), "PATCH /memory/ID")
    owner.delete(page.locator(".row").first, "Forget", "DELETE /memory/ID")

    go(page, "watches")
    page.get_by_label("Text", exact=True).fill("Stand up")
    page.get_by_label("When", exact=True).fill("in 3 hours")
    owner.twice(button(page, "Add watch"), "POST /watches")
    row = page.locator(".row", has_text="Stand up")
    owner.twice(button(row, "Pause"), "PATCH /watches/ID")
    press(row, "Edit")
    owner.twice(button(page, "Save"), "PATCH /watches/ID")
    owner.delete(row, "Delete", "DELETE /watches/ID")
    service.call("POST", "/watches", {"kind": "summary"})
    owner.twice(button(page, "Run now"), "POST /watches/ID/run")
    polled = service.call("POST", "/watches", {"kind": "spend"})
    press(page.locator(".row", has_text=polled["title"]), "Edit")
    owner.twice(button(page, "Create"), "POST /watches/ID/hook")
    owner.twice(button(page, "Remove"), "DELETE /watches/ID/hook")

    when = "2027-01-01T00:00:00Z"
    lists = {
        "watches": polled | {"id": "w_1", "problem": "It cannot be read."},
        "gaps": {"id": "g_1", "question": "Why?", "count": 1, "asked_at": when},
        "artifacts": {"id": "a_1", "name": "Report", "url": "/report", "created_at": when},
    }
    for name, record in lists.items():
        owner.answer(f"/copilot/{name}", {name: [record]})
        owner.answer(f"/copilot/{name}/{record['id']}**")
    owner.answer("/w_1/check")
    go(page, "artifacts")
    owner.delete(page, "Delete", "DELETE /artifacts/ID")
    go(page, "watches")
    owner.twice(button(page, "Check now"), "POST /watches/ID/check")
    go(page, "gaps")
    owner.delete(page.locator("main"), "Dismiss", "DELETE /gaps/ID")
    owner.twice(button(page, "Ask again"), "POST /messages")


def in_apps(owner, page, service):
    classes = CLASSES.replace('send" = 2', 'send" = 2  # probably a read')
    with NotesApp() as app, (service.home / "config.toml").open("a") as config:
        config.write("\n" + app.configure(service.home, classes))
    go(page, "apps")
    press(page, "Review them")
    owner.twice(button(page, "Let the ticked ones run with no card"), "PATCH /hosts/main/classes")
    page.get_by_label("Class of GET /notes", exact=True).select_option("Closed")
    owner.twice(button(page, "Save"), "PATCH /hosts/main/classes")
    go(page, "thread")


def in_settings(owner, page, service):
    press(page, "fake")
    owner.twice(button(page, "No brain"), "PATCH /settings")
    go(page, "brains")
    owner.twice(button(page, "Use fake"), "PATCH /settings")

    go(page, "persona")
    page.get_by_role("textbox", name="Persona").fill("Gruff")
    for name in ("Save", "Restore the default", "Undo"):
        owner.twice(button(page, name), "PATCH /settings")

    go(page, "spend")
    page.get_by_label("Dollars", exact=True).fill("")
    page.keyboard.press("Tab")
    owner.twice(button(page, "Undo"), "PATCH /settings")

    go(page, "settings")
    before = service.call("GET", "/settings")
    for switch in page.get_by_role("switch").all():
        was_on = switch.is_checked()
        owner.twice(switch, "PATCH /settings")
        expect(switch).to_be_checked(checked=not was_on)
    service.call("PATCH", "/settings", before)


def with_tokens(owner, page, service):
    go(page, "tokens")
    owner.twice(page.get_by_role("switch", name="Notifications"), "POST /web/push/subscribe")
    owner.twice(button(page, "Show QR code"), "POST /tokens")
    owner.twice(button(page, "Create link"), "POST /tokens")
    owner.delete(page.locator(".row", has_text="Read-only link ·"), "Revoke", "DELETE /tokens/ID")
    owner.twice(button(page, "Sign out"), "DELETE /tokens/ID")
    page.get_by_label("Sign-in link").fill(login_link(service))
    owner.twice(button(page, "Sign in"), "POST /tokens/exchange")


def lines_that_make_an_acting_control(source):
    lines, found = source.split("\n"), {}
    for match in MAKES_A_CONTROL.finditer(source):
        module = re.findall(r'^modules\["(.+)"\] =', source[: match.start()], re.MULTILINE)[-1]
        first, last = (source.count("\n", 0, at) for at in match.span())
        text = " ".join(line.strip() for line in lines[first : last + 1])
        if not any(piece in text for piece in ONLY_LEADS.get(module, [])):
            found[first + 1] = f"{module}: {text}"
    return found


@pytest.mark.timeout(900)
def test_a_double_click_on_any_control_that_acts_is_one_act(service, new_page):
    page = new_page(permissions=["notifications"])
    owner = Owner(page)
    owner.answer("/voice/status", {"ready": True, "max_seconds": 60})
    owner.answer("/push/subscribe")
    page.add_init_script("PushManager.prototype.subscribe = async () => ({ toJSON: () => ({}) })")
    page.goto(login_link(service))
    loaded(page)

    while_offline(owner, page)
    for part in (in_the_composer, on_cards, about_the_context, in_lists, in_apps, in_settings):
        part(owner, page, service)
    with_a_plan_that_runs(owner, page, service)
    with_a_copy(owner, page, service)
    with_files(owner, page, service)
    unguarded = page.evaluate("""() => [...listening]
        .filter((it) => !it.matches("button, a[href], [role=option]"))
        .map((it) => it.classList[0])""")
    with_tokens(owner, page, service)

    acting = lines_that_make_an_acting_control(page.request.get(f"{service.url}/web/app.js").text())
    missed = [text for line, text in acting.items() if line not in owner.lines]
    assert not missed, "Double-click these here, or name them in ONLY_LEADS:\n" + "\n".join(missed)
    assert set(unguarded) == HEAR_FOR_OTHERS
