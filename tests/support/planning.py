"""An app with boards, and the messages that make the fake agent plan changes to them."""

import threading
import time
import tomllib

from tests.support.agent import script
from tests.support.json_app import JsonApp


def running(code):
    return script(["call", "script_run", {"code": code}], ["say", "That is all."])


def closing(count):
    return running(
        f"for n in range({count}): api('PATCH', f'/boards/{{n + 1}}', body={{'state': 'closed'}})"
    )


ADDING = running("for name in 'AB': api('POST', '/boards/1/cards', body={'name': name})")
MIXED_JOB = (
    "api('PATCH', '/boards/1', body={'name': 'Done'})\n"
    "api('POST', '/boards/2/cards', body={'size': 1})\n"
    "api('POST', '/boards/3/print')\n"
    "api('PATCH', '/boards/4', body={'name': 'Done'})"
)
TABLE = running("save('boards.csv', [{'name': 'Tea'}])")


class Boards(JsonApp):
    def host(self, folder):
        return tomllib.loads(self.configure(folder, ""))

    def reset(self):
        self.things = {
            f"/boards/{n}": {"id": n, "name": f"Board {n}", "state": "open"} for n in range(1, 101)
        }
        self.intercept, self.held = lambda call: None, threading.Event()

    @property
    def closed(self):
        return [it["id"] for it in self.things.values() if it.get("state") == "closed"]

    def hold(self, board):
        """Keep a change to this board waiting. Set the event that this gives to let it go.

        Later boards are slow, so that a Stop on its way finds the plan still running.
        """
        go = threading.Event()

        def intercept(call):
            if call.method == "PATCH" and (late := int(call.path.split("/")[2]) - board) >= 0:
                self.held.set()
                time.sleep(0.5) if late else go.wait(60)

        self.intercept = intercept
        return go
