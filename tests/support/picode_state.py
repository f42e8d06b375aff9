"""What the stand-in daemon holds, and the routes that read and change it.

It keeps the real one's quirks: field names match in any letter case, unknown fields are ignored,
null changes nothing, an edit of a pin replaces all of it, and live state is lost at a restart.
"""

import contextlib
import datetime
import json
import queue
import re
import secrets
import threading
import zoneinfo
from typing import NamedTuple
from urllib.parse import unquote

FREE = "ws_free"
CLIS = {"pi": "Pi", "claude-code": "Claude Code", "codex": "Codex", "hermes": "Hermes Agent"}
PI_DEFAULTS = {
    "compactionEnabled": True,
    "steeringMode": "one-at-a-time",
    "followUpMode": "one-at-a-time",
    "hideThinkingBlock": False,
    "quietStartup": False,
}
_PI_TEXTS = ("defaultProvider", "defaultModel", "defaultThinkingLevel", "theme", "shellPath")
_PI_FIELDS = {
    **{name: type(value) for name, value in PI_DEFAULTS.items()},
    **dict.fromkeys([*_PI_TEXTS, "defaultProjectTrust"], str),
    **dict.fromkeys(["enabledModels", "defaultTools"], list),
}
_ROUTES = []


class Rejected(Exception):
    def __init__(self, status, message):
        self.status, self.message = status, message


class Call(NamedTuple):
    method: str
    path: str
    query: dict
    data: bytes
    caller: str

    def fields(self, **types):
        try:
            return _decode(json.loads(self.data), types)
        except ValueError:
            raise Rejected(400, "invalid JSON body") from None


def _decode(body, types):
    """As Go reads JSON into a struct."""
    names = {name.casefold(): name for name in types}
    _need(isinstance(body, dict), "invalid JSON body")
    given = {names[k.casefold()]: v for k, v in body.items() if k.casefold() in names}
    given = {name: value for name, value in given.items() if value is not None}
    _need(all(isinstance(v, types[k]) for k, v in given.items()), "invalid JSON body")
    return given


def _need(condition, message, status=400):
    if not condition:
        raise Rejected(status, message)


def _find(table, key, noun):
    _need(key in table, f"{noun} not found", 404)
    return table[key]


def _add(table, name, /, **fields):
    key = f"{re.sub('[^a-z0-9]+', '-', name.lower()).strip('-')[:24]}-{secrets.token_hex(3)}"
    table[key] = {"id": key, "createdAt": now(), **fields}
    return table[key]


def now():
    return datetime.datetime.now(datetime.UTC).isoformat().replace("+00:00", "Z")


def route(pattern):
    def register(handler):
        _ROUTES.append((re.compile(re.sub(r"\{\w+\}", "([^/]+)", pattern)), handler))
        return handler

    return register


class State:
    def __init__(self):
        self.lock = threading.RLock()
        self.version = "0.6.0"
        self.workspaces, self.agents, self.inbox, self.pins, self.automations = {}, {}, {}, {}, {}
        self.pi_settings, self.artifacts, self.spend = {}, [], 0.0
        self.cli_updates, self.package_updates = {}, []
        self.launch = {key: {"args": [], "env": {"VENDOR": "kept-in-launch-env"}} for key in CLIS}
        self.last_sessions, self.runs = {}, {}
        self.prompts = []
        """What was typed or sent to agents, as `(agent id, text)`."""
        self.extra = {}
        """More routes, as `{"GET /api/new": {...}}`. An answer may be bytes, or `Rejected`."""
        self.permissions = {"workspaces:read", "agents:read", "artifacts:read", "events:publish"}
        self.permissions.add("inbox:write")
        self.log, self.readers, self.latest, self._losing = [], [], 0, False
        self.workspace = _add(self.workspaces, "shop", name="shop", path="/srv/shop")

    def handle(self, call):
        asked = f"{call.method} {call.path}"
        if asked in self.extra:
            if isinstance(self.extra[asked], Rejected):
                raise self.extra[asked]
            return 200, self.extra[asked]
        for pattern, handler in _ROUTES:
            if match := pattern.fullmatch(asked):
                answer = handler(self, call, *map(unquote, match.groups()))
                return json.loads(json.dumps(answer if type(answer) is tuple else (200, answer)))
        raise Rejected(404, "404 page not found")

    # What happens without a request

    def boot(self):
        """Managed agents die with the daemon. Terminals live on, and their state is forgotten."""
        self.boot_id = secrets.token_hex(8)
        for agent in self.agents.values():
            agent["activity"] = None
            if agent["mode"] == "managed":
                agent |= {"mode": "stopped", "lastStatus": "stopped"}

    def emit(self, kind, data, agent=None, *, durable=True):
        with self.lock:
            self.latest += durable
            event = {"id": self.latest * durable, "type": kind, "agentId": agent}
            event |= {"workspaceId": None, "data": json.loads(json.dumps(data)), "createdAt": now()}
            self.log += [event] * durable
            for reader in [] if self._losing else self.readers:
                with contextlib.suppress(queue.Full):
                    reader.put_nowait(event)

    @contextlib.contextmanager
    def losing_frames(self):
        """As for a reader that has fallen behind: no word that anything was dropped."""
        self._losing = True
        try:
            yield
        finally:
            self._losing = False

    def prune(self):
        """Seven days pass: only the newest event is kept."""
        del self.log[:-1]

    def add_agent(self, name, cli="pi", *, running=False, workspace=None):
        with self.lock:
            agent = _add(self.agents, name, name=name, cli=cli, mode="stopped", activity=None)
            agent |= {"workspaceId": workspace or self.workspace["id"], "tasks": []}
            agent |= {"lastStatus": "never_started", "provider": None, "model": None}
            agent["terminalId"] = None if cli == "pi" else f"term-{agent['id']}"
            self.emit("agent.added", self._agent(agent), agent["id"])
            if running:
                self._start(agent)
            return agent

    def report(self, agent, activity, question="Run rm -rf build?"):
        """The agent is now `working`, `waiting` or `idle`."""
        with self.lock:
            agent["activity"] = activity
            agent["dialog"] = {"id": secrets.token_hex(4), "method": "confirm", "title": question}
            view = self._agent(agent)
            if agent["terminalId"]:
                state = view["terminal"].get("state")
                data = {"termId": agent["terminalId"], "state": state, "cli": agent["cli"]}
                self.emit("terminal.state", data | {"at": now()}, durable=False)
            else:
                data = {name: view.get(name) for name in ("streaming", "waiting", "dialog")}
                self.emit("agent.state", data | {"agentId": agent["id"]}, durable=False)

    def finish(self, agent, text="All done."):
        with self.lock:
            self.report(agent, "idle")
            if not agent["terminalId"]:
                title = f"{agent['name']} finished"
                self.file("result", "agent", "run finished unobserved", title, agent["id"], text)

    def crash(self, agent):
        with self.lock:
            self._halt(agent)
            agent["mode"] = "managed"  # it stays in the daemon's list until it is stopped
            title = f"{agent['name']} exited unexpectedly"
            self.file("fyi", "agent", "process exited", title, agent["id"])

    def file(self, kind, source, reason, title, source_id="", body="", blocking=False, allowed=()):
        verbs = {"question": ["respond", "ignore"], "approval": ["accept", "respond", "ignore"]}
        title = title.strip().encode()[:200].decode(errors="replace")
        item = _add(self.inbox, title, kind=kind, sourceKind=source, reason=reason, title=title)
        item |= {name: it for name, it in (("sourceId", source_id), ("body", body)) if it}
        item |= {"blocking": blocking or kind in verbs, "state": "unread"}
        item["allowedResponses"] = list(allowed) or verbs.get(kind, ["ignore"])
        self.emit("inbox.created", item)
        return item

    def _start(self, agent):
        agent["mode"] = "interactive" if agent["terminalId"] else "managed"
        agent["lastStatus"] = "running"
        self.emit("agent.status", {name: agent[name] for name in ("id", "lastStatus", "mode")})
        while agent["tasks"]:
            self._deliver(agent, agent["tasks"].pop(0))

    def _halt(self, agent):
        managed = agent["mode"] == "managed"
        agent |= {"mode": "stopped", "lastStatus": "stopped"}
        self.report(agent, None)
        self.emit("agent.status", {name: agent[name] for name in ("id", "lastStatus", "mode")})
        if managed:
            self.emit("agent_process_exit", {}, agent["id"])

    def _deliver(self, agent, text):
        self.prompts.append((agent["id"], text))
        if key := agent["terminalId"]:
            self.last_sessions[key] = {
                "sessionId": f"of-{key}",
                "preview": text,
                "updatedAt": now(),
            }
        if agent["activity"] != "waiting":
            self.report(agent, "working")

    def _agent(self, agent):
        view = {k: v for k, v in agent.items() if k not in ("activity", "dialog", "tasks")}
        activity, managed = agent["activity"], agent["mode"] == "managed"
        view["running"] = agent["mode"] != "stopped"
        view["streaming"] = managed and activity in ("working", "waiting")
        view["waiting"] = managed and activity == "waiting"
        if view["waiting"]:
            view["dialog"] = agent["dialog"]
        if agent["terminalId"]:
            view["terminal"] = {"id": agent["terminalId"], "running": view["running"]}
            if session := self.last_sessions.get(agent["terminalId"]):
                view["terminal"]["lastSession"] = session
            if activity:
                view["terminal"]["state"] = "needs-you" if activity == "waiting" else activity
        return view

    def _agents_in(self, workspace):
        return [self._agent(it) for it in self.agents.values() if it["workspaceId"] == workspace]

    def _in_terminal(self, key):
        return _find({it["terminalId"]: it for it in self.agents.values()}, key, "terminal")

    # The daemon itself

    @route("GET /api/health")
    def _health(self, call):
        return {"status": "ok", "bootId": self.boot_id, "time": now()}

    @route("GET /api/version")
    def _version(self, call):
        return {"name": "picode", "version": self.version, "semver": self.version, "release": True}

    @route("GET /api/system")
    def _system(self, call):
        return {"warnings": []}

    @route("GET /api/sessions/stats")
    def _stats(self, call):
        span = call.query.get("range")
        totals = {"cost": self.spend, "messages": 12, "sessions": 3}
        return {"range": span if span in ("today", "30d", "all") else "7d", "current": totals}

    @route("GET /api/clis")
    def _clis(self, call):
        rows = [{"id": key, "name": name, "installed": True} for key, name in CLIS.items()]
        for row in rows:
            row["config"] = self.launch[row["id"]]
            if latest := self.cli_updates.get(row["id"]):
                row["diagnostic"] = {"version": "1.0.0", "latest": latest, "updateAvailable": True}
        return {"clis": rows, "terminalAvailable": True}

    @route("PUT /api/clis/{cli}")
    def _configure(self, call, key):
        _find(self.launch, key, "CLI")
        self.launch[key] = call.fields(executable=str, args=list, env=dict, tools=list)
        return {"id": key, "config": self.launch[key], "plan": {"argv": self.launch[key]["args"]}}

    @route("GET /api/packages/updates")
    def _packages(self, call):
        return {"updates": self.package_updates or None}

    @route("GET /api/pi-settings")
    def _pi_settings(self, call):
        layer = {"path": "settings.json", "exists": True, **PI_DEFAULTS, **self.pi_settings}
        layer |= {"has": dict.fromkeys(self.pi_settings, True)} if self.pi_settings else {}
        return {"global": layer, "effective": layer, "writable": {"global": True}}

    @route("PUT /api/pi-settings")
    def _set_pi_settings(self, call):
        given = call.fields(layer=str, patch=dict)
        _need(given.get("layer") == "global", "layer must be global or project")
        patch = _decode(given.get("patch", {}), {**_PI_FIELDS, "reset": list})
        reset = patch.pop("reset", [])
        _need(set(reset) <= set(_PI_FIELDS), "pi settings: cannot reset that")
        for name in "steeringMode", "followUpMode":
            _need(patch.get(name, "all") in ("all", "one-at-a-time"), f"pi settings: bad {name}")
        merged = {k: v for k, v in self.pi_settings.items() if k not in reset} | patch
        self.pi_settings = {
            k: v for k, v in merged.items() if v != "" and (k, v) != ("enabledModels", [])
        }
        return self._pi_settings(call)

    # Workspaces and agents

    @route("GET /api/workspaces")
    def _workspaces(self, call):
        return [it | {"agents": self._agents_in(key)} for key, it in self.workspaces.items()]

    @route("PATCH /api/workspaces/{id}")
    def _rename_workspace(self, call, key):
        _find(self.workspaces, key, "workspace").update(call.fields(name=str))
        return self.workspaces[key]

    @route("GET /api/agents")
    def _free_agents(self, call):
        _need(call.query.get("free") == "1", "pass ?free=1")
        return self._agents_in(FREE)

    @route("POST /api/workspaces/{id}/agents")
    def _create_agent(self, call, key):
        _find(self.workspaces, key, "workspace")
        given = call.fields(cli=str, name=str, prompt=str, model=str, provider=str)
        cli, prompt = given.get("cli") or "pi", given.get("prompt", "")
        _need(cli in CLIS, "Unknown CLI.")
        _need(len(prompt.encode()) <= 4000, "The first prompt is too long.")
        _need(not prompt or cli != "hermes", "Hermes Agent can't start with a prompt yet.", 409)
        _need(cli == "pi" or "\n" not in prompt, "Each argument must be a single line.")
        agent = self.add_agent(given.get("name") or CLIS[cli], cli, workspace=key)
        agent["tasks"] += [prompt] * bool(prompt)
        if cli == "pi":
            agent |= {name: given.get(name) or None for name in ("model", "provider")}
        return 201, self._agent(agent)

    @route("PATCH /api/agents/{id}")
    def _edit_agent(self, call, key):
        texts = dict.fromkeys(["name", "provider", "model", "thinking", "extraPrompt"], str)
        agent, given = _find(self.agents, key, "agent"), call.fields(**texts)
        _need(given.get("name", "kept").strip(), "name is required")
        agent |= {name: text.strip() or None for name, text in given.items()}
        self.emit("agent.updated", self._agent(agent), key)
        return self._agent(agent)

    @route("DELETE /api/agents/{id}")
    def _remove_agent(self, call, key):
        self._halt(_find(self.agents, key, "agent"))
        del self.agents[key]
        self.emit("agent.deleted", {"id": key})
        return 204, None

    @route("POST /api/agents/{id}/managed/start")
    def _start_managed(self, call, key):
        agent = _find(self.agents, key, "agent")
        _need(agent["cli"] == "pi", "Managed start is only for Pi agents.")
        if agent["mode"] == "managed":
            return {"mode": "managed", "alreadyRunning": True}
        self._start(agent)
        return 201, {"mode": "managed"}

    @route("POST /api/terminals/{id}/launch/start")
    def _launch(self, call, key):
        agent, given = self._in_terminal(key), call.fields(confirm=bool, resume=bool)
        if given.get("resume"):
            _need(agent["mode"] == "stopped", "the terminal runs already", 409)
            _need(key in self.last_sessions, "the terminal has no session to resume")
        elif key in self.last_sessions:  # its first task is one of its launch arguments
            agent["tasks"] += [text for to, text in self.prompts if to == agent["id"]][:1]
        self._start(agent)
        return self._agent(agent)["terminal"]

    @route("GET /api/terminals")
    def _terminals(self, call):
        views = (self._agent(agent) for agent in self.agents.values())
        return {"terminals": [view["terminal"] for view in views if "terminal" in view]}

    @route("GET /api/agents/{id}/tasks")
    def _tasks(self, call, key):
        tasks = _find(self.agents, key, "agent")["tasks"]
        return [{"id": f"task-{n}", "payload": text} for n, text in enumerate(tasks)]

    @route("POST /api/agents/{id}/close")
    def _close(self, call, key):
        self._halt(_find(self.agents, key, "agent"))
        return {"running": False}

    @route("POST /api/agents/{id}/prompt")
    def _prompt(self, call, key):
        agent, given = _find(self.agents, key, "agent"), call.fields(message=str, kind=str)
        _need(given.get("message", "").strip(), "message or image is required")
        _need(agent["mode"] == "managed", "agent is not running", 409)
        self._deliver(agent, given["message"])
        return {"ok": True}

    @route("POST /api/terminals/{id}/prompt")
    def _paste(self, call, key):
        agent, given = self._in_terminal(key), call.fields(message=str, delivery=str)
        _need(given.get("message", "").strip(), "message or file is required")
        _need(agent["mode"] != "stopped", "Start the terminal first.", 409)
        _need(agent["activity"] not in ("working", "waiting"), "The CLI is busy.", 409)
        self._deliver(agent, given["message"])
        return {"ok": True, "typed": True, "delivery": "verified"}

    # The Inbox

    @route("POST /api/inbox")
    def _file(self, call):
        texts = dict.fromkeys(["kind", "sourceKind", "reason", "title", "sourceId", "body"], str)
        given = call.fields(**texts, blocking=bool, allowedResponses=list)
        kind, source, reason, title, source_id, body = (given.get(name, "") for name in texts)
        _need(kind in ("fyi", "question", "approval", "result"), "kind is wrong")
        _need(source in ("agent", "terminal", "system", "automation"), "sourceKind is wrong")
        _need(reason.strip() and title.strip(), "reason and title are required")
        _need(body or kind != "question", "a question needs a body")
        rest = given.get("blocking", False), given.get("allowedResponses", ())
        return 201, self.file(kind, source, reason, title, source_id, body, *rest)

    @route("GET /api/inbox")
    def _items(self, call):
        states = [call.query["state"]] if "state" in call.query else ["unread", "read"]
        items = [it for it in reversed(self.inbox.values()) if it["state"] in states]
        items = [it for it in items if it["kind"] == call.query.get("kind", it["kind"])]
        if "blocking" in call.query:
            items = [it for it in items if it["blocking"] == (call.query["blocking"] == "1")]
        return {
            "items": [it for it in items if "snoozed" in call.query or not it.get("snoozedUntil")]
        }

    @route("GET /api/inbox/{id}")
    def _item(self, call, key):
        return _find(self.inbox, key, "inbox item")

    @route("POST /api/inbox/{id}/state")
    def _triage(self, call, key):
        item, given = self._item(call, key), call.fields(state=str, snoozedUntil=str)
        _need(given and given.get("state", "read") in ("unread", "read", "done"), "bad state")
        item.pop("snoozedUntil", None)
        item |= given
        self.emit("inbox.updated", item)
        return item

    @route("POST /api/inbox/{id}/respond")
    def _respond(self, call, key):
        item, verb = self._item(call, key), call.fields(verb=str).get("verb")
        _need(item["state"] != "done", "item is already done")
        _need(verb in item["allowedResponses"], "that response is not allowed on this item")
        item |= {"state": "done", "response": verb, "respondedAt": now()}
        self.emit("inbox.updated", item)
        return item

    # Pins and their reminders

    @route("GET /api/pins")
    def _pins(self, call):
        return {"pins": [{k: v for k, v in it.items() if k != "body"} for it in self.pins.values()]}

    @route("POST /api/pins")
    def _pin(self, call):
        content = self._pin_content(call)
        return _add(self.pins, content["title"], **content, starred=False, updatedAt=now())

    @route("GET /api/pins/{id}")
    def _read_pin(self, call, key):
        return _find(self.pins, key, "pin")

    @route("PATCH /api/pins/{id}")
    def _replace_pin(self, call, key):
        self._read_pin(call, key).update(self._pin_content(call), updatedAt=now())
        return self.pins[key]

    def _pin_content(self, call):
        content = {"title": "", "tags": [], "body": ""} | call.fields(
            title=str, tags=list, body=str
        )
        _need(0 < len(content["title"].strip()) <= 200, "title is required, up to 200 characters")
        return content | {"title": content["title"].strip()}

    @route("POST /api/pins/{id}/starred")
    def _star(self, call, key):
        self._read_pin(call, key)["starred"] = call.fields(starred=bool).get("starred", False)
        return self.pins[key]

    @route("POST /api/pins/{id}/archived")
    def _archive(self, call, key):
        pin = self._read_pin(call, key)
        pin["archivedAt"] = now() if call.fields(archived=bool).get("archived") else None
        return pin

    @route("DELETE /api/pins/{id}")
    def _unpin(self, call, key):
        del self.pins[self._read_pin(call, key)["id"]]
        return 204, None

    @route("PUT /api/pins/{id}/reminder")
    def _remind(self, call, key):
        pin = self._read_pin(call, key)
        rule = call.fields(kind=str, at=str, intervalMin=int, cron=str, anchor=str, tz=str)
        needed = {"once": "at", "interval": "intervalMin", "cron": "cron"}.get(rule.get("kind"))
        _need(needed in rule, "kind must be once, interval or cron, with its value")
        try:
            zoneinfo.ZoneInfo(rule.get("tz", ""))
            at = datetime.datetime.fromisoformat(rule["at"]) if needed == "at" else None
            _need(not at or at > datetime.datetime.now(datetime.UTC), "that time has passed")
        except (LookupError, ValueError, TypeError):
            raise Rejected(400, "the zone or the time is wrong") from None
        if at:
            rule["at"] = at.astimezone(datetime.UTC).isoformat().replace("+00:00", "Z")
        pin["reminder"] = {"anchor": "schedule", "enabled": True, "nextAt": rule.get("at")} | rule
        pin["reminder"] |= {"pinId": key, "label": rule["kind"], "updatedAt": now()}
        return pin["reminder"]

    @route("DELETE /api/pins/{id}/reminder")
    def _forget(self, call, key):
        _need(self._read_pin(call, key).pop("reminder", None), "not found", 404)
        return 204, None

    # Automations

    @route("GET /api/automations")
    def _automations(self, call):
        return {"items": list(self.automations.values())}

    @route("GET /api/automations/{id}")
    def _automation(self, call, key):
        automation = _find(self.automations, key, "automation") | {"nextFireAt": now()}
        return {"automation": automation, "runs": self.runs.get(key, [])}

    @route("POST /api/automations")
    def _automate(self, call):
        fields = self._automation_fields(call, {"workspaceId": FREE}) | {"enabled": True}
        return 201, {"automation": _add(self.automations, fields["name"], **fields)}

    @route("PATCH /api/automations/{id}")
    def _edit_automation(self, call, key):
        old = _find(self.automations, key, "automation")
        self.automations[key] = self._automation_fields(call, old)
        return {"automation": self.automations[key]}

    def _automation_fields(self, call, old):
        texts = dict.fromkeys(["name", "workspaceId", "action", "targetAgentId", "prompt"], str)
        given = call.fields(**texts, cli=str, enabled=bool, maxCostUsd=int | float, schedules=list)
        new = old | {k: v if k == "enabled" else v or None for k, v in given.items()}
        _need(0 < len(new.get("name") or "") <= 60, "name is required, up to 60 characters")
        _need(new.get("action") in ("start", "message"), "action must be start or message")
        _need(new["action"] == "start" or new.get("targetAgentId"), "it needs a target agent")
        _need(new.get("prompt"), "prompt is required")
        for rule in given.get("schedules", ()):
            _need(len(rule.get("cron", "").split()) == 5, "cron needs five fields")
            rule.update(
                {"id": secrets.token_hex(3), "label": "", "tz": "", "enabled": False} | rule
            )
        _need(new.get("schedules"), "an automation needs a schedule or a webhook")
        return new | {"updatedAt": now()}

    @route("DELETE /api/automations/{id}")
    def _remove_automation(self, call, key):
        del self.automations[_find(self.automations, key, "automation")["id"]]
        return 204, None

    # The extensions' API, as extensions use it: its own source is not public

    def _permit(self, permission):
        _need(permission in self.permissions, f"the extension lacks {permission}", 403)

    @route("GET /api/ext/v1/me")
    def _me(self, call):
        return {"publicUrl": "", "restoreGeneration": 0}

    @route("GET /api/ext/v1/workspaces")
    def _ext_workspaces(self, call):
        self._permit("workspaces:read")
        return {"workspaces": [it | {"extensionOn": True} for it in self.workspaces.values()]}

    @route("GET /api/ext/v1/artifacts")
    def _ext_artifacts(self, call):
        self._permit("artifacts:read")
        return {"artifacts": self.artifacts}

    @route("POST /api/ext/v1/events")
    def _ext_event(self, call):
        self._permit("events:publish")
        given = call.fields(name=str, data=dict)
        self.emit(f"ext.cognix.{given['name']}", given.get("data"), durable=False)
        return {"ok": True}

    @route("POST /api/ext/v1/inbox")
    def _ext_note(self, call):
        self._permit("inbox:write")
        given = call.fields(title=str, body=str)
        item = self.file("fyi", "system", "extension", given["title"], body=given.get("body", ""))
        return 201, {"id": item["id"]}
