"""`specs/openapi.json` against the routes, and against what a real service really sends."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import httpx2
import pytest
from jsonschema import Draft202012Validator, FormatChecker

import cognix
from cognix._http.access import Callers
from cognix.testing import Service
from tests.support import agent, coder
from tests.support.notes_app import Answer, NotesApp
from tests.support.tools import CHECKOUT


def close(node):
    """Clients should allow new fields. This test must not."""
    is_record = node.get("type") == "object" and "properties" in node
    return {"additionalProperties": False, **node} if is_record else node


SPEC = json.loads((CHECKOUT / "specs/openapi.json").read_bytes(), object_hook=close)
COMPONENTS = SPEC["components"]
OPERATIONS = {
    f"{method.upper()} {path}": operation
    for path, item in SPEC["paths"].items()
    for method, operation in item.items()
}
EVENTS = {
    name: kind["properties"]["data"]
    for kind in COMPONENTS["schemas"]["Event"]["oneOf"]
    for name in kind["properties"]["event"]["enum"]
}
FORMATS = FormatChecker(["date"])
FORMATS.checks("date-time", ValueError)(lambda at: at is None or datetime.fromisoformat(at).tzinfo)


def validate(value, schema):
    schema = {**schema, "components": COMPONENTS}
    Draft202012Validator(schema, format_checker=FORMATS).validate(value)


def resolve(node):
    if "$ref" not in node:
        return node
    kind, name = node["$ref"].split("/")[-2:]
    return COMPONENTS[kind][name]


class Api:
    """Calls operations by their names in the file, and holds both sides to it."""

    def __init__(self, service):
        self.service = service
        self.succeeded = set()

    def __call__(
        self, name, /, item="nothing", *, body=None, status=None, headers=None, data=None, **query
    ):
        operation = OPERATIONS[name]
        method, path = name.format(id=item, name=item).split()
        sent = self.service.http.request(
            method, path, json=body, content=data, params=query, headers=headers
        )
        assert sent.status_code == status if status else sent.is_success, f"{name}: {sent.text}"
        assert set(query) <= {resolve(it)["name"] for it in operation.get("parameters", ())}
        media = sent.headers["content-type"].partition(";")[0]
        content = sent.json() if media == "application/json" else sent.text
        documented = resolve(operation["responses"][str(sent.status_code)])
        validate(
            content, (documented["content"].get("*/*") or documented["content"][media])["schema"]
        )
        if sent.is_success:
            self.succeeded.add(name)
            if body is not None:
                validate(body, operation["requestBody"]["content"]["application/json"]["schema"])
        else:
            assert f"`{content['error']['code']}`" in documented["description"]
        return content

    def one(self, name):
        """The first item of a list that must not be empty, or its schema would go unchecked."""
        [items] = self(name).values()
        return items[0]

    def events(self, after, until):
        """The names of the events after a cursor, up to an id."""
        names = set()
        with self.service.http.stream("GET", "/events", params={"after": after}) as response:
            for sent in filter(lambda sent: sent.data, httpx2.EventSource(response)):
                event = {"event": sent.event, "data": json.loads(sent.data)}
                validate(event["data"], EVENTS[sent.event])
                names.add(sent.event)
                if sent.id and int(sent.id) >= until:
                    break
        self.succeeded.add("GET /events")
        return names


@pytest.fixture
def api(tmp_path):
    config = agent.config(tmp_path) | {"agents": {"folders": {str(tmp_path / "work"): []}}}
    config["brains"] |= coder.brains(tmp_path / "work")
    (tmp_path / "work").mkdir()
    with Service(tmp_path, config, env=coder.install(tmp_path / "work" / "site")) as service:
        yield Api(service)


async def test_the_file_has_every_route_and_no_other(autojump_clock, rig):
    served = rig.runtime.api_routes(Callers(rig.store, "token", {}, rig.runtime.hosts))
    routes = {f"{m} {route.path_format}" for route in served for m in route.methods - {"HEAD"}}

    assert set(OPERATIONS) == routes
    assert SPEC["info"]["version"] == cognix.__version__


def test_every_schema_is_valid_and_every_component_is_used():
    for schema in COMPONENTS["schemas"].values():
        Draft202012Validator.check_schema(schema)
    kinds = ("schemas", "responses", "parameters")
    defined = {f"{kind}/{name}" for kind in kinds for name in COMPONENTS[kind]}

    assert set(re.findall(r'"#/components/([\w/]+)"', json.dumps(SPEC))) == defined


def test_the_manual_lists_the_same_events():
    page = (CHECKOUT / "docs/http-api.md").read_text(encoding="utf-8")
    table = page.partition("| Event | Data |")[2].partition("\n\n")[0]
    first_cells = "".join(re.findall(r"^\|([^|]*)", table, re.MULTILINE))

    assert set(re.findall(r"`([\w.]+)`", first_cells)) == set(EVENTS)


def test_every_operation_and_event_fits_its_schema(api):
    start = api("GET /thread")["cursor"]

    answer_with_sources(api)
    decide_on_cards(api)
    run_a_plan(api)
    attach_a_file(api)
    enqueue_and_stop(api)
    keep_facts_and_artifacts(api)
    watch_and_be_told(api)
    delegate(api)
    summarize_and_hand_off(api)
    look_at_the_rest(api)
    change_a_class(api)

    end = api("GET /thread", limit=1000)["cursor"]
    seen = api.events(start, end) | api.events(1, end)
    assert set(EVENTS) - seen <= {"queue.held", "channel.changed"}  # a usage limit, a channel
    assert api("GET /changes", after=start, wait=1)["events"]
    assert api.succeeded == set(OPERATIONS)


def answer_with_sources(api):
    text = agent.script(
        ["think", "Hmm."],
        ["call", "docs_search", {"query": "change the persona"}],
        ["call", "ui_navigate", {"screen": "settings"}],
        ["cost", 0.01],
        ["say", "Quokka."],
    )
    sent = api("POST /messages", body={"text": text, "id": "first", "context": {"screen": "a"}})
    reply = api.service.reply(sent["turn"])
    assert all(reply[field] for field in ("sources", "links", "steps"))
    assert api("GET /search", q="quokka", limit=1)["results"]
    assert api("GET /docs", q="persona", limit=1)["results"]
    api.service.ask(agent.script(["call", "docs_gap", {"question": "Why?"}]))
    api("DELETE /gaps/{id}", api.one("GET /gaps")["id"])


def decide_on_cards(api):
    for decision in ("confirm", "deny"):
        turn = api.service.send(agent.script(["call", "memory_add", {"text": f"Do {decision}."}]))
        card = api("GET /actions/{id}", api.service.card()["id"])
        api(f"POST /actions/{{id}}/{decision}", card["id"])
        api(f"POST /actions/{{id}}/{decision}", card["id"], status=409)
        api.service.reply(turn)
    for changes in ({"answer_length": "short"}, {"spend_cap_usd": None}):
        api.service.ask(agent.script(["call", "settings_set", {"changes": changes}]))
    api("POST /actions/{id}/undo", api("GET /actions", state="applied")["actions"][-1]["id"])
    assert api("GET /actions", state="refused")["actions"][0]["link"]


def run_a_plan(api):
    code = "for key in 1, 2: api('PATCH', f'/notes/{key}', body={'title': 'Tea'}, host='notes')"
    with NotesApp() as app:
        table = app.configure(api.service.home / "notes").replace("[host]", "[hosts.notes]")
        with (api.service.home / "config.toml").open("a") as config:
            config.write(f"\n{table}")
        turn = api.service.send(agent.script(["call", "script_run", {"code": code}]))
        plan, go_on = api.service.card()["id"], threading.Event()
        app.intercept = lambda call: None if call.method != "PATCH" or go_on.wait() else Answer(500)
        with ThreadPoolExecutor() as pool:
            pool.submit(api, "POST /actions/{id}/confirm", plan, body={"skip": [0]})
            api.service.until(
                lambda: api("GET /actions/{id}", plan)["steps"][1]["state"] == "running"
            )
            threading.Timer(0.5, go_on.set).start()
            api("POST /actions/{id}/stop", plan)
        api.service.reply(turn)


def attach_a_file(api):
    file = api("POST /files", name="a.txt", data=b"Tea")["id"]
    api.service.reply(api("POST /messages", body={"text": "", "files": [file]})["turn"])
    assert api("GET /files/{id}", file) == api.one("GET /files")
    assert api("GET /files/{id}/content", file) == "Tea"
    api("DELETE /files/{id}", file)


def enqueue_and_stop(api):
    turn = api.service.send(agent.script(["say", "Half"], ["wait"]))
    api("POST /messages", body={"text": "Next"}, status=409)
    api("POST /messages", body={"text": "Next", "enqueue": True})
    api("DELETE /queue/{id}", api("GET /thread")["queue"][0]["id"])
    api("POST /stop", body={"turn": turn})


def keep_facts_and_artifacts(api):
    fact = api("POST /memory", body={"text": "I like tea."})
    api("PATCH /memory/{id}", fact["id"], body={"text": "I like coffee."})
    api("DELETE /memory/{id}", api.one("GET /memory")["id"])
    api("POST /artifacts", body={"name": "plan.md", "text": "# Plan"})
    api("DELETE /artifacts/{id}", api.one("GET /artifacts")["id"])


def watch_and_be_told(api):
    api("GET /watches/kinds")
    api("POST /watches", body={"kind": "agent.waiting"})
    for state in ("working", "waiting", "working"):
        api("POST /notify", body={"state": state, "name": "ada"})
    notice = api("GET /messages/{id}", api("GET /thread")["messages"][-1]["id"])
    api.service.reply(api("POST /messages/{id}/explain", notice["id"])["turn"])
    polled = api("POST /watches", body={"kind": "spend"})["id"]
    api("POST /watches/{id}/check", polled)
    hook = api("POST /watches/{id}/hook", polled)["url"]
    calls = [api.service.http.post(hook, content=b"{").status_code for _ in range(121)]
    api("DELETE /watches/{id}/hook", polled)
    assert (calls, api.service.http.post(hook).status_code) == ([202] * 120 + [429], 404)
    trigger = api("POST /watches", body={"kind": "automation", "text": "Look", "on": polled})["id"]
    api.service.reply(api("POST /watches/{id}/run", trigger)["turn"])
    reminder = api("POST /watches", body={"kind": "reminder", "text": "Tea", "when": "at 5am"})
    api("POST /watches/preview", body={"id": reminder["id"], "when": "in 2 hours"})
    doubt = api("POST /watches/preview", body={"when": "tomorrow at 7"}, status=400)["error"]
    assert [it["when"] for it in doubt["choices"]] == ["tomorrow at 7am", "tomorrow at 7pm"]
    api("POST /notices/{id}/snooze", notice["id"], status=409)
    api("POST /watches", body={"kind": "reminder", "text": "Stir", "when": "in 0 seconds"})
    [due] = api.service.until(
        lambda: [m for m in api("GET /thread")["messages"] if m["text"] == "Reminder: Stir"]
    )
    api("POST /notices/{id}/snooze", due["id"])
    api("PATCH /watches/{id}", reminder["id"], body={"paused": True})
    api("DELETE /watches/{id}", api.one("GET /watches")["id"])


def delegate(api):
    text = agent.script(["edit", "new.txt", "", "New"], ["run", "true"])
    task = {"action": "create", "cli": "coder", "text": text}
    turn = api.service.send(agent.script(["call", "agent_set", task]))
    api("POST /actions/{id}/confirm", api.service.card()["id"], body={"option": "copy"})
    api.service.reply(turn)
    made = api.service.until(lambda: api("GET /actions", state="pending")["actions"])[0]["agent"]
    assert api("GET /agents")["agents"]
    api("PATCH /agents/{id}", made, body={"name": "ada"})
    api("POST /agents/{id}/messages", made, body={"text": "Hurry"})
    api("POST /agents/{id}/review", made, status=409)
    api("POST /agents/{id}/stop", made)
    api("POST /agents/{id}/messages", made, body={"text": "Go on"})
    api.service.until(lambda: api("GET /agents/{id}", made)["state"] == "finished")
    api("POST /agents/{id}/review", made)
    api("DELETE /agents/{id}/copy", made)


def summarize_and_hand_off(api):
    for chore in ("summarize", "hand-off"):
        api.service.ask("Hello")
        api(f"POST /context/{chore}")
        api.service.until(lambda: not api("GET /context")["chore"])
    api("POST /context/hand-off", status=409)


def change_a_class(api):
    with NotesApp() as app, (api.service.home / "config.toml").open("a") as config:
        config.write("\n" + app.configure(api.service.home).replace("[host]", "[hosts.more]"))
    assert api("GET /hosts/{name}/classes", "more")["classes"]
    api("PATCH /hosts/{name}/classes", "more", body={"classes": {"GET /stats": 0}})


def look_at_the_rest(api):
    api("PATCH /settings", body={**api("GET /settings"), "persona": None})
    for name in ("POST /warm", "POST /credential/retry", "POST /credential/cancel", "GET /health"):
        api(name)
    api("POST /limit/retry")
    api.service.ask("Hello")
    api("DELETE /tokens/{id}", api.one("GET /tokens")["id"])
    login = api("POST /tokens", body={"scope": "login"})["token"]
    api(
        "POST /tokens/exchange",
        body={"name": "Phone"},
        headers={"Authorization": f"Bearer {login}"},
    )
    api.one("GET /tokens")
    api("POST /presence")
    assert api("GET /docs/page", path="cognix/gate.md")["passages"]
    api.one("GET /spend")
    api.one("GET /brains")
    api.one("GET /hosts")
    assert api("GET /status")["brain"]
    api("GET /export")
    api("GET /export", format="json")


def test_every_operation_refuses_as_the_file_says(api):
    for name, operation in OPERATIONS.items():
        api(name, headers={"Authorization": "Bearer wrong"}, status=401)
        api(name, headers={"Origin": "https://example.com"}, status=403)
        parameters = {resolve(it)["name"] for it in operation.get("parameters", ())}
        content = operation.get("requestBody", {}).get("content", {})
        schema = (
            resolve(content["application/json"]["schema"]) if "application/json" in content else {}
        )
        if schema.get("required") or name == "PATCH /settings":
            api(name, body={"unheard_of": 1}, status=400)
        if "limit" in parameters:
            api(name, limit="many", status=400)
        if "id" in parameters:
            api(name, body=dict.fromkeys(schema.get("required", ()), "a"), status=404)
    api("POST /messages", body={"text": "a " * 2**18}, status=413)
    api("GET /thread", before="nothing", status=404)
    api("GET /export", format="pdf", status=400)
