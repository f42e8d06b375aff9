"""One job through a new Cognix, whose owner confirms each card and then undoes it all."""

import contextlib
import subprocess
import sys
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path

from cognix.plugin import JsonObject
from cognix.testing import Service

from .catalogue import LOG, LOG_NAME, Job


@contextlib.contextmanager
def connected(service: Service, origin: str, token: str) -> Iterator[Service]:
    """Start the service after a plain `cognix connect`."""
    (file := Path(service.env["HOME"]) / "token").touch(mode=0o600)
    file.write_text(token)
    argv = [sys.executable, "-m", "cognix", "connect", origin, "--token-file", file]
    subprocess.run(argv, env=service.env, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    with service:
        yield service


def ask(service: Service, job: Job) -> tuple[JsonObject, list[JsonObject]]:
    """The reply, and the cards that were confirmed on the way to it."""
    files = []
    if job.attaches:
        stored = service.http.post("/files", params={"name": LOG_NAME}, content=LOG)
        files.append(stored.raise_for_status().json()["id"])
    cursor = service.thread()["cursor"]
    turn, cards = service.send(job.request, files=files), {}
    while True:
        changes = service.call("GET", "/changes", after=cursor, wait=25)
        cursor = changes["cursor"]
        for name, data in ((it["name"], it["data"]) for it in changes["events"]):
            if name == "action.changed" and data["state"] == "pending" and data["id"] not in cards:
                cards[data["id"]] = data
                service.call("POST", f"/actions/{data['id']}/confirm", {})
            elif name == "message.finished" and data["turn"] == turn:
                return data, list(cards.values())


def undo(service: Service) -> int:
    """Undo all that can be, newest first. Gives the presses that it took."""
    presses = 0
    for action in reversed(service.call("GET", "/actions")["actions"]):
        if action["can_undo"]:
            presses += 1
            answer = service.http.post(f"/actions/{action['id']}/undo", json={})
            if answer.status_code == HTTPStatus.CONFLICT:  # refused, as the end state will show
                continue
            if card := answer.raise_for_status().json()["undo_card"]:
                presses += 1
                service.call("POST", f"/actions/{card}/confirm", {})
    return presses
