"""From an extension with no Cognix to a confirmed card, in a frame as the daemon sandboxes it."""

import json
import mimetypes
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest
from playwright.sync_api import sync_playwright

from tests.support import agent
from tests.support.picode import Daemon

pytestmark = pytest.mark.real

POLICY = "sandbox allow-scripts; default-src 'self'; img-src 'self' data:; connect-src 'none'"

SHELL = """<!doctype html>
<iframe src="/ui/start.html" sandbox="allow-scripts" width="900" height="600"></iframe>
<script>
const relay = async (call) =>
  (await fetch("/", {method: "POST", body: JSON.stringify(call)})).json();
async function operation(id) {
  const shown = await relay({path: `/operations/${id}`});
  const {message, revision} = JSON.parse(shown.body).confirmation;
  if (!confirm(message)) return {confirmed: false};
  const headers = {"X-PiCode-Owner-Confirmed": revision};
  const body = {operationId: id, revision};
  await relay({method: "POST", path: "/__picode/confirm", body, headers});
  return {confirmed: true};
}
onmessage = async ({data: {id, method, path, body}, ports: [reply]}) =>
  reply.postMessage(await (id ? operation(id) : relay({method, path, body})));
</script>"""

BRIDGE = """{
const ask = (call) => new Promise((resolve, reject) => {
  const {port1, port2} = new MessageChannel();
  port1.onmessage = ({data}) => data.failed ? reject(new Error(data.failed)) : resolve(data);
  parent.postMessage(call, "*", [port2]);
});
const doors = {
  process: {request: (path, options) => ask({path, ...options})},
  confirm: {operation: (id) => ask({id})},
};
window.picode = {use: async (name) => doors[name] ?? null};
}"""


class Window(BaseHTTPRequestHandler):
    """The daemon's window: its shell, the extension's files and the relay."""

    def do_GET(self):
        file = self.server.extension.folder / self.path.lstrip("/")
        if self.path == "/":
            self.reply(SHELL.encode(), "text/html")
        elif file.is_file():
            self.reply(file.read_bytes(), mimetypes.guess_type(file)[0], POLICY)
        else:
            self.send_error(404)

    def do_POST(self):
        call = {"method": "GET"} | json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            response = self.server.extension.request(**call)
            answer = {"status": response.status_code, "body": response.text}
        except httpx2.TransportError:
            answer = {"failed": "The extension did not answer."}
        self.reply(json.dumps(answer).encode(), "application/json")

    def reply(self, content, kind, policy=""):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Security-Policy", policy)
        self.end_headers()
        self.wfile.write(content)


@pytest.fixture
def page(extension):
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Window) as window,
        sync_playwright() as playwright,
        playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
            env=extension.env | {"PATH": os.defpath, "TMPDIR": "/tmp"},
        ) as browser,
    ):
        window.extension = extension
        threading.Thread(target=window.serve_forever, args=[0.01], daemon=True).start()
        page = browser.new_page(base_url=f"http://127.0.0.1:{window.server_port}")
        page.add_init_script(BRIDGE)
        page.set_default_timeout(90_000)
        yield page
        window.shutdown()


def test_the_owner_installs_chats_and_confirms_across_a_daemon_restart(extension, page, tmp_path):
    shown = []
    page.on("dialog", lambda dialog: (shown.append(dialog.message), dialog.accept()))
    frame = page.frame_locator("iframe")
    extension.configure(**agent.config(extension.home.data_dir), host={"kind": "picode"})
    with Daemon(tmp_path / "picode") as daemon:
        extension.start(**daemon.env)
        page.goto("/")
        frame.locator("code", has_text="pipx install").wait_for()

        extension.install_cognix()
        frame.get_by_role("button", name="Check again").click()
        remember = ["call", "memory_add", {"text": "Likes tea"}]
        field = frame.get_by_role("textbox", name="Message")
        field.fill(agent.script(remember, ["say", "**Noted**."]))
        field.press("Enter")
        confirm = frame.get_by_role("button", name="Confirm", exact=True)
        confirm.wait_for()

        assert extension.stop() == 0
        daemon.restart(new_port=True)
        extension.start(**daemon.env)
        confirm.click()

        frame.locator("strong", has_text="Noted").wait_for()
        assert ["Likes tea" in message for message in shown] == [True]
        assert shown[0].endswith("You can undo this.")
        [action] = extension.api("GET", "/actions").json()["actions"]
        assert (action["state"], action["surface"]) == ("applied", "picode-dialog")
