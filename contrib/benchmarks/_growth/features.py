"""Each feature: its input, the work that is timed, and a check that the work was done."""

import json
import random
import subprocess
import time
import tomllib
from collections.abc import Callable
from itertools import accumulate

import _harness as harness
import yaml
from attrs import frozen

from tests.support import agent
from tests.support.notes_app import NotesApp
from tests.support.planning import Boards

from .interfaces import Command, Http, Page, Telegram
from .stage import END, check

SAY_END = ["say", END]
PARAGRAPH = (
    "## Step {0}\n\nOpen **Settings**, and set `limit_{0}` to a value that suits your team. It "
    "applies at once, and you can change it again later.\n\n- Save the form\n- Check the log\n\n"
)
LOG_LINE = "2026-03-01T10:00:{:02}Z INFO worker-{} GET /orders/{} answered 200 in {} ms\n"


@frozen
class Feature:
    name: str
    run: Callable
    large: str
    """The large input, in words."""
    sizes: dict
    """The small size, for each interface."""


FEATURES = []


def feature(large, small, *interfaces, telegram=None):
    """Telegram has a size of its own, since it takes one message a second."""
    sizes = dict.fromkeys(interfaces, small) | ({Telegram: telegram} if telegram else {})
    return lambda run: FEATURES.append(Feature(run.__name__, run, large, sizes))


def ready(stage, *steps):
    """Start the brain, and have the service import what these steps need."""
    stage.service.ask(stage.question(*steps, ["say", "Ready."]))
    stage.via.open()


def running(code):
    return ["call", "script_run", {"code": code}, harness.TIMEOUT]


@feature("A streamed answer of 1 MB (Telegram: 30 kB)", 100_000, Command, Http, Page, telegram=3000)
def answer(stage, size):
    stage.serve()
    ready(stage)
    text = "".join(map(PARAGRAPH.format, range(size // len(PARAGRAPH))))
    question = stage.question(
        ["say", *(text[at : at + 100] for at in range(0, len(text), 100)), END]
    )
    with stage.timed():
        stage.via.ask(question)


@feature("A plan of 500 steps, and Undo (Telegram: 80)", 50, Command, Http, Page, telegram=8)
def plan(stage, size):
    app = stage.enter_context(Boards())
    app.things = {f"/boards/{n}": {"id": n, "name": f"B{n}", "state": "open"} for n in range(size)}
    stage.serve(**app.host(stage.folder / "app"))
    ready(stage, running("api('GET', '/boards/1')"))
    code = f"for n in range({size}): api('PATCH', f'/boards/{{n}}', body={{'state': 'closed'}})"
    question = stage.question(running(code), SAY_END)
    with stage.timed():
        stage.via.confirm_and_undo(question)
    check((len(app.changes), app.closed) == (2 * size, []), "not every step was run and undone")


@feature("A script that pages 20,000 items", 2000, Http)
def script(stage, size):
    app = stage.enter_context(NotesApp())
    body = "The basket forgets its coupon when the address is changed. " * 4
    app.notes = {n: {"id": n, "title": f"Note {n}", "body": body} for n in range(size)}
    stage.serve(**tomllib.loads(app.configure(stage.folder / "app")))
    ready(stage, running("api('GET', '/notes/1')"))
    question = stage.question(running("len(pages('/notes'))"), SAY_END)
    with stage.timed():
        stage.via.ask(question)
    check(str(size) in json.dumps(stage.results()[-1]), stage.results()[-1])


@feature("An attached log of 10 MB", 1_000_000, Command, Http, Page, telegram=1_000_000)
def file(stage, size):
    stage.serve()
    ready(stage)
    lines = (LOG_LINE.format(n % 60, n % 8, n, n % 90) for n in range(size // 75))
    (log := stage.folder / "app.log").write_text("".join(lines))
    question = stage.question(SAY_END)
    with stage.timed():
        stage.via.ask(question, log)
    check("worker-" in agent.records(stage.home, "prompt")[-1], "the brain got none of the log")


def app_with_spec(stage, size):
    """Each kind of thing takes about 5 kB, and has five operations."""
    app = stage.enter_context(NotesApp())
    about = "The value that the thing has here, which is shown on its page and kept in its history."
    fields = {f"field_{n}": {"type": "string", "description": about} for n in range(25)}
    schema = {"$ref": "#/components/schemas/ThingNNN"}
    body = {"content": {"application/json": {"schema": schema}}}
    read = {"summary": "Read thingNNN", "responses": {"200": {"description": "It", **body}}}
    write = {"summary": "Change thingNNN", "requestBody": body}
    paths = {
        "/kindNNN_things": {"get": read, "post": write},
        "/kindNNN_things/{id}": {"get": read, "patch": write, "delete": {"summary": "Delete it"}},
    }

    def many(value, indent):
        lines = yaml.safe_dump(json.loads(json.dumps(value))).splitlines(keepends=True)
        one = "".join(indent + line for line in lines)
        return "".join(one.replace("NNN", str(n)) for n in range(size // 5000))

    (spec := stage.folder / "spec.yaml").write_text(
        "openapi: 3.0.3\ninfo: {title: Things}\nservers: [{url: /api}]\npaths:\n"
        f"  /stats: {{get: {{summary: Count the notes, x-copilot: 0}}}}\n{many(paths, '  ')}"
        f"components:\n  schemas:\n{many({'ThingNNN': {'properties': fields}}, '    ')}"
    )
    (token := stage.folder / "token").write_text(app.token)
    return app, ["connect", app.url, "--spec", spec, "--token-file", token]


@feature("`connect`, with 10 MB of YAML", 1_000_000, Command)
def connect(stage, size):
    _, words = app_with_spec(stage, size)
    stage.serve()
    with stage.timed():
        said = stage.via.run(*words)
    check("It works" in said, said)


@feature("That app's first call after a restart", 1_000_000, Http)
def first_call(stage, size):
    _, words = app_with_spec(stage, size)
    stage.serve().stop()
    stage.command(*words)()
    stage.command("docs", "things")()  # or the service would copy its descriptions meanwhile
    stage.service.start()
    question = stage.question(["call", "api_call", {"method": "GET", "path": "/stats"}], SAY_END)
    with stage.timed():
        stage.via.ask(question)
    check("notes" in json.dumps(stage.results()[-1]), stage.results()[-1])


@feature("Opening a thread of 100,000 messages", 10_000, Http, Page)
def thread(stage, size):
    service = stage.serve(messages=size)
    stage.via.open()
    with stage.timed():
        if isinstance(stage.via, Page):
            stage.via.page.reload(wait_until="commit")
            stage.via.shows(".column:not(.unready) .prose p", f"Message {size - 1} ")
        else:
            check(len(service.call("GET", "/thread")["messages"]) == 50, "the page is not full")


@feature("A first turn in it", 10_000, Command, Http)
def turn(stage, size):
    stage.serve(messages=size)
    question = stage.question(SAY_END)
    with stage.timed():
        stage.via.ask(question)


@feature("Searching it", 10_000, Command, Http)
def search(stage, size):
    service, words = stage.serve(messages=size), "long thread topic7"
    with stage.timed():
        if isinstance(stage.via, Command):
            found = stage.via.run("search", words)
        else:
            found = json.dumps(service.call("GET", "/search", q=words))
    check("topic7." in found, found)


@feature("Exporting it", 10_000, Command, Http)
def export(stage, size):
    service, saved = stage.serve(messages=size), stage.folder / "thread.json"
    with stage.timed():
        if isinstance(stage.via, Command):
            stage.via.run("export", saved)
        else:
            with service.http.stream("GET", "/export?format=json") as got, saved.open("wb") as to:
                to.writelines(got.iter_bytes())
    check(saved.read_bytes().count(b"\n") == size + 2, "the export is not whole")


@feature("Its backup", 10_000, Command)
def backup(stage, size):
    stage.serve(messages=size)
    with stage.timed():
        stage.via.run("backup", stage.folder / "backup.db")


@feature("A first turn with 200 full memories", 20, Http)
def memory(stage, size):
    service = stage.serve()
    for n in range(size):
        service.call("POST", "/memory", {"text": f"Fact {n}: {'I like short answers. ' * 44}"})
    question = stage.question(SAY_END)
    with stage.timed():
        stage.via.ask(question)
    stage.cost.note = f"a prompt of {len(agent.records(stage.home, 'prompt')[-1]) / 1000:.1f} kB"


@feature("Activity, with 10 plans of 100 steps", 10, Command, Http, Page)
def activity(stage, size):
    app = stage.enter_context(Boards())
    app.reset()
    service = stage.serve(**app.host(stage.folder / "app"))
    code = f"for n in range({size}): api('PATCH', f'/boards/{{n + 1}}', body={{'state': 'closed'}})"
    for _ in range(10):
        with Http(stage).events() as until:
            service.send(stage.question(running(code), SAY_END))
            service.call("POST", f"/actions/{until('action.changed')['id']}/deny")
            until("message.finished")
    stage.via.open()
    with stage.timed():
        if isinstance(stage.via, Page):
            stage.via.go("activity")
            stage.via.shows(".screen [data-action]", count=10)
        elif isinstance(stage.via, Command):
            check(stage.via.run("activity").count("Denied") == 10, "not all are listed")
        else:
            check(len(service.call("GET", "/actions")["actions"]) == 10, "not all are listed")


def with_docs(stage, size):
    """Pages of made-up words, a few of them common. Gives a query that finds the last page."""
    (folder := stage.folder / "docs").mkdir()
    chance = random.Random(1)
    words = ["".join(chance.choices("aeioubdklmnprst", k=7)) for _ in range(20_000)]
    odds = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    stage.serve(host={"docs": [str(folder)]})
    for n in range(size):
        parts = (" ".join(chance.choices(words, cum_weights=odds, k=80)) for _ in range(5))
        sections = "".join(f"\n## {part[:15]}\n\n{part}\n" for part in parts)
        (folder / f"page{n}.md").write_text(f"# Topic{n}\n{sections}")
    return f"topic{size - 1} {words[0]}"


def wait_for_index(stage, query, size):
    for _ in range(harness.TIMEOUT * 4):
        found = stage.service.call("GET", "/docs", q=query)
        if (
            f"page{size - 1}.md" in json.dumps(found)
            and stage.service.call("GET", "/status")["docs_progress"] is None
        ):
            return
        time.sleep(0.25)
    raise harness.Failure("the docs were not indexed")


@feature("Indexing 2,000 pages of docs", 200, Http)
def index(stage, size):
    query = with_docs(stage, size)
    with stage.timed():
        wait_for_index(stage, query, size)


@feature("Searching them", 200, Command, Http)
def docs(stage, size):
    query = with_docs(stage, size)
    wait_for_index(stage, query, size)
    with stage.timed():
        if isinstance(stage.via, Command):
            found = stage.via.run("docs", query)
        else:
            found = json.dumps(stage.service.call("GET", "/docs", q=query))
    check(f"page{size - 1}.md" in found, found)


@feature("Listing 1,000 reminders (Telegram: 200)", 100, Command, Http, Page, telegram=20)
def watches(stage, size):
    service = stage.serve()
    for n in range(size):
        reminder = {"kind": "reminder", "text": f"water pot {n}", "cron": f"{n % 60} 9 1 6 *"}
        service.call("POST", "/watches", reminder)
    stage.via.open()
    last = f"pot {size - 1}"
    with stage.timed():
        if isinstance(stage.via, Page):
            stage.via.go("watches")
            stage.via.shows(".watch", last)
        elif isinstance(stage.via, Telegram):
            stage.via.chat.write("/watches")
            stage.via.chat.sees(last)
        elif isinstance(stage.via, Command):
            check(last in stage.via.run("watch"), "not all are listed")
        else:
            check(len(service.call("GET", "/watches")["watches"]) == size, "not all are listed")


@feature("Setting 1,000 reminders", 100, Http)
def reminders(stage, size):
    service = stage.serve()
    service.call("POST", "/watches/preview", {"when": "in 2 days"})
    with stage.timed():
        for n in range(size):
            reminder = {
                "kind": "reminder",
                "text": f"water pot {n}",
                "when": f"in {n + 60} minutes",
            }
            service.call("POST", "/watches", reminder)


@feature("An agent's diff of 300 files, applied", 30, Command, Http, Page)
def diff(stage, size):
    (project := stage.folder / "project").mkdir()
    for n in range(size):
        (project / f"{n}.py").write_text("".join(f"value_{it} = {n}\n" for it in range(60)))
    subprocess.run(["git", "init", "-q", project], check=True)
    service = stage.serve(agents={"folders": {str(project): []}})
    task = agent.script(["run", "sed -i s/value_3/amount_3/ *.py"], ["say", "Renamed."])
    create = ["call", "agent_set", {"action": "create", "cli": "coder", "text": task}]
    with Http(stage).events() as until:
        service.send(stage.question(create, SAY_END))
        service.call(
            "POST", f"/actions/{until('action.changed')['id']}/confirm", {"option": "copy"}
        )
        request = until("action.changed", headline="An agent asks for permission")["id"]
        stage.via.open()
        with stage.timed():
            service.call("POST", f"/actions/{request}/confirm")
            card = until("action.changed", headline="Review an agent's edits")["id"]
            if isinstance(stage.via, Page):
                stage.via.page.locator(
                    f"[data-action={card}] button:visible", has_text="Apply"
                ).click()
                stage.via.shows(f"[data-action={card}][aria-label=Done]")
            elif isinstance(stage.via, Command):
                stage.via.run("show", card, "all")
                stage.via.run("confirm", card)
            else:
                service.call("POST", f"/actions/{card}/confirm")
    check(all("amount_3" in it.read_text() for it in project.glob("*.py")), "not all was applied")
