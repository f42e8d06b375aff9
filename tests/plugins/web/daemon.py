"""Stands in for the daemon: a sandboxed frame with no network and no storage, and a bridge."""

import json
import mimetypes
import re

MIB = 2**20
POLICY = "sandbox allow-scripts; default-src 'none'; script-src 'self'; style-src 'self'"
HOST = b"""<!doctype html><iframe src="/ui/index.html" sandbox="allow-scripts" width="900"
height="650"></iframe><script>
onmessage = async ({ data, ports }) =>
  ports[0].postMessage(await (await fetch("/door", { method: "POST", body: data })).json());
</script>"""
BRIDGE = b"""
const ask = (door) => (...details) => new Promise((resolve) => {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = ({ data }) => resolve(data);
  parent.postMessage(JSON.stringify([door, ...details]), "*", [port2]);
});
const doors = {
  process: { request: ask("request") },
  confirm: { operation: ask("operation") },
  links: { open: ask("open"), copy: ask("copy") },
};
window.picode = { use: async (name) => doors[name] };
"""


class Daemon:
    def __init__(self, service, folder):
        self.service, self.folder, self.asked = service, folder, []

    def answer(self, request, body):
        if request.path == "/door":
            door, *details = json.loads(body)
            self.asked.append((door, details[0]))
            return 200, {}, json.dumps(self.door(door, *details)).encode()
        if request.path == "/":
            return 200, {"Content-Type": "text/html"}, HOST
        if request.path == "/bridge.js":
            return 200, {"Content-Type": "text/javascript"}, BRIDGE
        file = self.folder / request.path.removeprefix("/ui/").lstrip("/")
        if not file.is_file():
            return 404, {}, b""
        content = file.read_bytes().replace(b"<head>", b'<head><script src="/bridge.js"></script>')
        kind = mimetypes.guess_type(file)[0]
        return 200, {"Content-Type": kind, "Content-Security-Policy": POLICY}, content

    def door(self, name, subject, options=None):
        if name == "operation":
            self.service.call("POST", f"/actions/{subject.replace('-', '_')}/confirm")
            return {"confirmed": True}
        if name != "request":
            return None
        path = subject.removeprefix("/api/copilot").replace("wait=20", "wait=1")
        assert options["method"] in ("GET", "POST")
        path, *meant = re.split(r"[?&]_method=", path)
        method = meant[0] if meant else options["method"]
        response = self.service.http.request(method, path, json=options.get("body"))
        if len(response.content) > MIB:
            return {"status": 413, "body": '{"error": {"code": "too_large", "message": "Large"}}'}
        return {"status": response.status_code, "body": response.text}
