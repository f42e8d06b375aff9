"""Use a real service in every way that stores something, kill it, and keep its database.

    python -m tests.compatibility.keep_a_database

Run it once for each new format. The files of earlier formats are never made again.
"""

import json
import signal
import sqlite3
import sys
import tempfile
import tomllib
from contextlib import closing
from pathlib import Path

from cognix._store.migrations import VERSION
from cognix.testing import Service
from tests.support import agent, coder
from tests.support.notes_app import NotesApp
from tests.support.telegram import GATEWAY, Telegram

KEPT = Path(__file__).with_name("databases")
VIEWS = (
    "thread",
    "actions",
    "memory",
    "artifacts",
    "watches",
    "agents",
    "gaps",
    "spend",
    "settings",
    "files",
)
LOG = "Olá\r\nThe kettle is cold\r\n".encode()


def hosts(folder, main, shop):
    """The tables of a config for these two apps."""
    first, second = (
        tomllib.loads(app.configure(folder / f"app-{number}"))["host"]
        for number, app in enumerate((main, shop))
    )
    return {"host": first, "hosts": {"shop": second}}


def use(service, telegram, work):
    def call(tool, *then, **arguments):
        return service.send(agent.script(["call", tool, arguments], *then))

    def confirm(turn, **how):
        service.call("POST", f"/actions/{service.card()['id']}/confirm", how)
        service.reply(turn)

    settings = {"timezone": "America/Sao_Paulo", "language": "pt-BR", "families": {"docs": True}}
    service.call("PATCH", "/settings", settings)
    service.ask("Olá, 世界 🌍", context={"screen": "billing"})
    answer = [["think", "The gate page."], ["say", "Use Undo."], ["cost", 0.25]]
    service.reply(call("docs_search", *answer, query="undo a change"))
    service.reply(call("docs_gap", ["say", "I don't know."], question="How do I brew tea?"))
    service.reply(call("settings_set", ["say", "Done."], changes={"answer_length": "short"}))
    confirm(call("memory_add", ["say", "Noted."], text="Likes oolong"))
    service.ask(agent.script(["say", "Half"], ["error", "Broken"]))
    service.call("POST", "/context/hand-off")
    service.until(lambda: not service.call("GET", "/context")["chore"])
    service.call("POST", "/artifacts", {"name": "plan.md", "text": "# Plan\n\nDrink tea."})
    service.ask("What does it say?", files=[service.upload("kettle.log", LOG)])

    service.call("PATCH", "/settings", {"shared_hosts": [["main", "shop"]]})
    pin = "api('PATCH', f'/notes/{n}', body={'pinned': True}, host=host)"
    code = f"for host, n in [('main', 1), ('main', 2), ('shop', 1)]: {pin}"
    confirm(call("script_run", ["say", "Pinned."], code=code), skip=[1])

    for watch in (
        {"kind": "agent.waiting", "urgent": True},
        {"kind": "agent.finished"},
        {"kind": "reminder", "text": "Turn of the century", "at": "2100-01-01T09:00:00Z"},
        {"kind": "automation", "text": "Check the stock", "cron": "0 9 * * 1", "paused": True},
        {"kind": "items", "host": "shop", "path": "/notes"},
    ):
        service.call("POST", "/watches", watch)
    service.call("POST", "/notify", {"state": "waiting", "name": "ada", "id": "event-1"})
    edit = ["edit", str(work / "a.py"), None, "print('tea')\n"]
    task = agent.script(["step", "Read a.py"], edit, ["say", "It is fine."])
    confirm(call("agent_set", ["say", "Started."], action="create", cli="coder", text=task))
    [card] = service.until(lambda: service.call("GET", "/actions", state="pending")["actions"])
    service.call("POST", f"/actions/{card['id']}/confirm")
    service.until(lambda: "has finished" in service.thread()["messages"][-1]["text"])

    telegram.write(service.call("POST", "/telegram/pairing")["code"])
    telegram.sees("Paired.")
    telegram.fail("sendMessage", GATEWAY, times=None)
    service.call("POST", "/notify", {"state": "waiting", "name": "left-in-the-outbox"})

    link = service.call("POST", "/tokens", {"scope": "browser", "name": "Phone"})
    call("memory_add", text="Left on its card")
    service.card()
    service.send("Left in the queue", enqueue=True)
    return {"token": link["token"], **{name: service.call("GET", f"/{name}") for name in VIEWS}}


def main():
    database = KEPT / f"format-{VERSION}.db"
    assert not database.exists(), f"{database} is kept already"
    with (
        tempfile.TemporaryDirectory(prefix="shop-") as folder,
        Telegram() as telegram,
        NotesApp() as notes,
        NotesApp() as shop,
    ):
        root, home = Path(folder), Path(folder, "home")
        (work := root / "shop").mkdir()
        config = agent.config(home) | {"agents": {"folders": {str(work): []}}, "card_seconds": 20}
        config |= telegram.config(home, owner_id=None) | hosts(root, notes, shop)
        config["brains"] |= coder.brains(work)
        config["brains"]["coder"]["command"][:3] = ["fake-coder"]
        (programs := root / "bin").mkdir()  # so that no path of this checkout is stored
        launcher = programs / "fake-coder"
        launcher.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{agent.__file__}" "$@"\n')
        launcher.chmod(0o755)
        env = coder.install(root / "site") | {"PATH": str(programs)}
        with Service(home, config, env=env) as service:
            shown = use(service, telegram, work) | {"origins": [notes.origin, shop.origin]}
            service.stop(signal.SIGKILL)
        KEPT.mkdir(exist_ok=True)
        with closing(sqlite3.connect(home / "cognix.db")) as db:
            db.execute("VACUUM INTO ?", [str(database)])
    database.with_suffix(".json").write_text(json.dumps(shown, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
