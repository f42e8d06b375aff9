"""What PiCode starts. It becomes the installed Cognix, or tells the page how to get one.

It needs only the standard library, of any Python from 3.8 on.
"""

import hmac
import json
import os
import shlex
import signal
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
NEEDED = ("PICODE_EXT_PORT", "PICODE_EXT_PROXY_SECRET", "PICODE_EXT_DATA")


def own_link():
    return Path(os.environ["PICODE_EXT_DATA"], "cognix")


def find():
    """The command, or else why there is none."""
    folders = [*filter(os.path.isabs, os.get_exec_path()), Path.home() / ".local/bin"]
    folders.append(FOLDER.parent.parent / ".venv/bin")  # as run.py leaves a clone
    candidates = [own_link(), *(Path(folder, "cognix") for folder in folders)]
    installed = [path for path in dict.fromkeys(candidates) if os.path.lexists(path)]
    for command in installed:
        if works(command):
            return command, None
    trouble = (
        f"`{installed[0]}` is too old or does not run" if installed else "Cognix was not found"
    )
    return None, (
        f"{trouble}. With Python 3.11 or newer, run `pipx install --force .` in a clone of Cognix."
        "\n\nIf `cognix` already works in your terminal, run this there:\n"
        f'`ln -sf "$(command -v cognix)" {shlex.quote(str(own_link()))}`'
    )


def works(command):
    try:
        subprocess.run(
            [command, "extension", "run", "--help"],
            env={name: value for name, value in os.environ.items() if "PICODE_" not in name},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=30,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return True


class Advice(BaseHTTPRequestHandler):
    """Answers every request with what to install, after looking once more."""

    timeout = 10

    def answer(self):
        sent = self.headers.get("X-PiCode-Proxy-Secret", "").encode("latin-1")
        if not hmac.compare_digest(sent, os.fsencode(os.environ["PICODE_EXT_PROXY_SECRET"])):
            self.refuse(403, "forbidden", "Only PiCode may call this extension.")
            return
        self.server.command, advice = find()
        if advice:
            self.refuse(503, "not_installed", advice)
        else:
            self.refuse(503, "starting", "Cognix is starting.")

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = answer

    def refuse(self, status, code, message):
        body = json.dumps({"error": {"code": code, "message": message}}).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        """A path may hold what the owner searched for."""


def wait_for_install(daemon):
    try:
        server = HTTPServer(("127.0.0.1", int(os.environ["PICODE_EXT_PORT"])), Advice)
    except (OSError, OverflowError, ValueError) as error:
        sys.exit(f"PICODE_EXT_PORT cannot be used: {error}")
    with server:
        server.command, server.timeout = None, 1
        while not server.command and os.getppid() == daemon:
            server.handle_request()
        return server.command


def main():
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    daemon = os.getppid()
    if missing := [name for name in NEEDED if not os.environ.get(name)]:
        sys.exit(
            f"{missing[0]} is not set. PiCode starts this: install the folder as an extension."
        )
    command, advice = find()
    if advice:
        print(advice, file=sys.stderr, flush=True)
        command = wait_for_install(daemon)
    if os.getppid() == daemon:
        os.execv(command, [command, "extension", "run", FOLDER])


if __name__ == "__main__":
    main()
