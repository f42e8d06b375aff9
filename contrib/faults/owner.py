"""The owner: asks for work over HTTP, tries again when that fails, and notes what was accepted."""

import contextlib
import time
from collections.abc import Callable, Mapping
from datetime import timedelta

import httpx2

from .brain import request_for
from .deployment import Deployment
from .observations import Change, Observations
from .plan import DEPOT, MAIN, REMINDER_SECONDS, STEPS, TILL, Job, Work
from .record import Json, Record, change_of

PATIENCE = 90.0
"""Longer than an actor's longest back-off and the watch engine's longest sleep."""
_LONGEST_HOLD = 15 * 60


class GaveUp(Exception):
    """The service did not get there in `PATIENCE` seconds."""


class Owner:
    def __init__(
        self, deployment: Deployment, observed: Observations, reach: Callable[[str], None]
    ) -> None:
        self._deployment = deployment
        self._observed = observed
        self._reach = reach
        self.http = httpx2.Client(timeout=PATIENCE, trust_env=False, verify=False)
        self.is_asking = False
        """Whether a change of theirs is on its way."""
        self.refusals = 0
        """How many requests were answered with a 5xx."""

    def begin(self, job: Job) -> None:
        self._reach(f"{job.tag} sending")
        match job.work:
            case Work.REMIND:
                self._remind(job)
            case Work.NOTIFY:
                event = {"state": "finished", "name": job.tag, "id": job.tag}
                self._insist(job, "/notify", event).raise_for_status()
                self._observed.notices.add(job.tag)
            case Work.TICKET:
                self._open_ticket(job)
            case _:
                self._observed.allowed.add(
                    Change(job.tag, "edit")
                )  # class 1 needs no more than this
                message = {"id": job.tag, "text": self._words(job), "enqueue": True}
                self._insist(job, "/messages", message).raise_for_status()
                self._observed.messages[job.tag] = str(message["text"])
        self._reach(f"{job.tag} accepted")

    def decide(self, jobs: Mapping[str, Job], record: Record) -> None:
        """Answer each card that waits."""
        for card in (it for it in record.actions if it["state"] == "pending"):
            change = change_of(card)
            job = jobs[change.tag]
            if confirms := job.wanted or change.verb not in ("order", "sell"):
                steps = (Change(job.tag, f"edit {it}") for it in job.chosen)
                self._observed.allowed.update([change, *steps])
            self._reach(f"{job.tag} {change.verb} deciding")
            body = {"skip": job.left_out} if job.work is Work.PLAN else None
            self._insist(job, f"/actions/{card['id']}/{'confirm' if confirms else 'deny'}", body)

    def undo(self, job: Job, action: Json) -> None:
        self._observed.allowed.update(Change(job.tag, it) for it in job.writes if "undo" in it)
        self._reach(f"{job.tag} undoing")
        self._insist(job, f"/actions/{action['id']}/undo")

    def wake_watches(self) -> None:
        """The engine would see a jump within a minute. Any change of settings makes it look now."""
        self.request("PATCH", "/settings", {"paused": False})

    def empty_outbox(self) -> None:
        """A notice that has grown is delivered later, so the clock moves on to then."""
        self._deployment.clock.jump(_LONGEST_HOLD)
        self.request("POST", "/notify", {"state": "finished", "name": "last"})  # wakes the channel
        with contextlib.suppress(GaveUp):  # the audit names what is missing
            self.wait(lambda record: ["the outbox is not empty"] * len(record.outbox))

    def wait(self, missing: Callable[[Record], list[str]]) -> Record:
        """Until nothing is missing from the latest record, and give that."""
        started = time.monotonic()
        while reasons := missing(record := self._deployment.latest()):
            if (waited := time.monotonic() - started) > PATIENCE:
                raise GaveUp(f"after {PATIENCE:g} s, {'; '.join(reasons)}")
            time.sleep(min(0.02 + waited / 10, 0.25))
        return record

    def get(self, path: str) -> Json | None:
        response = self.request("GET", path)
        return response.json() if response else None

    def request(self, method: str, path: str, body: Json | None = None) -> httpx2.Response | None:
        """One try; None if the service failed, or died."""
        service = self._deployment.service
        with self._deployment.lock:
            url, headers = (
                f"{service.url}/api/copilot",
                {"Authorization": f"Bearer {service.token}"},
            )
        if is_change := method != "GET":
            self.is_asking = True
        try:
            response = self.http.request(method, url + path, json=body, headers=headers)
        except httpx2.TransportError:
            return None
        finally:
            if is_change:
                self.is_asking = False
        self.refusals += response.is_server_error
        return None if response.is_server_error else response

    def _insist(self, job: Job, path: str, body: Json | None = None) -> httpx2.Response:
        deadline = time.monotonic() + PATIENCE
        while not (response := self.request("POST", path, body)):
            if time.monotonic() > deadline:
                raise GaveUp(f"POST {path} for {job.tag} kept failing")
            time.sleep(0.03)
        if job.repeats:
            self.request("POST", path, body)
        return response

    def _remind(self, job: Job) -> None:
        """Tried once, since a watch takes no id: with no answer, it may or may not exist."""
        at = self._deployment.clock.now() + timedelta(seconds=REMINDER_SECONDS)
        reminder = {"kind": "reminder", "text": job.tag, "at": at.isoformat()}
        if (response := self.request("POST", "/watches", reminder)) and response.is_success:
            self._observed.notices.add(job.tag)

    def _open_ticket(self, job: Job) -> None:
        """As an app does, it calls the hook and never asks what came of that."""
        self._observed.tickets.append(job.tag)
        self._observed.notices.add(job.tag)
        with self._deployment.lock:
            url = self._deployment.service.url + self._deployment.hook
        for _ in range(1 + job.repeats):
            with contextlib.suppress(httpx2.TransportError):
                self.http.post(url)

    def _words(self, job: Job) -> str:
        match job.work:
            case Work.EDIT:
                edit = {"method": "PATCH", "path": f"/notes/{job.tag}", "body": {"text": "edited"}}
                return request_for("api_call", edit | {"host": job.app})
            case Work.ORDER:
                order = {"method": "POST", "path": "/order", "body": {"tag": job.tag}}
                return request_for("api_call", order | {"host": job.app})
            case Work.SELL:
                sale = {"method": "POST", "path": "/sell", "body": {"tag": job.tag}}
                return request_for("api_call", sale | {"host": TILL})
            case Work.PLAN:
                calls = (
                    f"api('PATCH', '/notes/{job.tag}-{step}', body={{'text': 'edited'}}, "
                    f"host='{DEPOT if step % 2 else MAIN}')"
                    for step in STEPS
                )
                return request_for("script_run", {"code": "\n".join(calls)})
            case Work.DELEGATE:
                agent = {"cli": "coder", "folder": str(self._deployment.project), "name": job.tag}
                return request_for("agent_set", {"action": "create", "text": job.tag, **agent})
            case _:
                return f"Hello, this is {job.tag}"
