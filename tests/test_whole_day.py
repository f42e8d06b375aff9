"""One whole day, with only what a user has: the installed command, a terminal and Telegram.

Claude Code is real, as the brain and as the coding agent. Its model follows a script, Telegram's
server is our stand-in, and the hours pass when the test says so.
"""

import re

import pytest

from cognix.testing import CallTool, Say, ScriptedModel, Stall
from tests.support import claude
from tests.support.packaging import installed_wheel, output
from tests.support.telegram import OWNER, TOKEN, Telegram
from tests.support.terminal import Terminal

pytestmark = pytest.mark.real

DIGEST = "While you were away"
CLOCK = """
import datetime, pathlib

class Later(datetime.datetime):
    @classmethod
    def now(cls, tz=None):
        hours = pathlib.Path(__file__).with_name("hours").stat().st_size
        return super().now(tz) + datetime.timedelta(hours=hours)

datetime.datetime = Later
"""
"""Every Python on the machine loads this. Its clock is an hour ahead for each byte of `hours`."""


class Machine:
    """An empty home, and a signed-in Claude Code on the PATH."""

    def __init__(self, command, folder, model, telegram):
        self._command, self.home, self._hours = command, folder / "home", folder / "hours"
        self._env = claude.setup(self.home, model.url)
        self._env |= {"TERM": "xterm-256color", "PYTHONPATH": str(folder)}
        (folder / "sitecustomize.py").write_text(CLOCK)
        self._hours.touch()
        (config := self.home / ".config/cognix/config.toml").parent.mkdir()
        config.write_text(f'port = 0\n\n[telegram]\napi_url = "{telegram.url}"\n')

    def cognix(self, *arguments):
        return output(self._command, *arguments, env=self._env, cwd=self.home)

    def terminal(self, *arguments):
        return Terminal([self._command, *arguments], self._env, self.home)

    def an_hour_passes(self):
        with self._hours.open("a") as hours:
            hours.write(".")


@pytest.fixture
def scripts():
    """What the model will answer to each of the two."""
    return {"brain": [], "agent": []}


@pytest.fixture
def model(scripts):
    def respond(request):
        return scripts["agent" if "Edit" in request.tools else "brain"].pop(0)

    with ScriptedModel(respond) as model:
        yield model


@pytest.fixture
def telegram():
    with Telegram() as telegram:
        yield telegram


@pytest.fixture
def machine(tmp_path_factory, tmp_path, model, telegram):
    machine = Machine(installed_wheel(tmp_path_factory), tmp_path.resolve(), model, telegram)
    yield machine
    machine.cognix("service", "stop")


def test_one_whole_day(machine, telegram, model, scripts):
    (shop := machine.home / "shop").mkdir()
    (prices := shop / "prices.py").write_text("TEA = 3\n")
    task = {"action": "create", "name": "prices", "text": "Raise the price of tea to 4."}
    edit = {"file_path": str(prices), "old_string": "TEA = 3", "new_string": "TEA = 4"}
    long_work = Stall()
    scripts["brain"] += [CallTool("agent_set", task), Say("An agent is on it.")]
    scripts["agent"] += [
        CallTool("Read", {"file_path": str(prices)}),
        CallTool("Edit", edit),
        [long_work, Say("Tea now costs 4.")],
    ]

    # Morning: pair Telegram, allow a folder, and say what to be told of.
    with machine.terminal("telegram") as setup:
        setup.until(lambda _: setup.raw.endswith(b"Token (it will not show): "))
        setup.enter(TOKEN)
        code = re.search(r"\?start=(\w+)", setup.sees("Waiting…"))[1]
        telegram.write(f"/start {code}")
        setup.sees(f"Paired with User {OWNER}")
        assert setup.exit_status() == 0
    machine.cognix("allow", "shop")
    machine.cognix("watch", "add", "agent.finished")

    # Delegate a change, and close the terminal.
    with machine.terminal() as chat:
        chat.ready()
        chat.enter("Remind me in 90 minutes to call the supplier")
        chat.sees("I will remind you")
        chat.enter("Have an agent raise the price of tea")
        chat.sees("┏ Confirm", task["text"], "A card waits for you")
        chat.enter("/confirm")
        chat.sees("An agent is on it.")

    # Out of the house: the agent's request comes to the phone, and nothing changes before a yes.
    request = telegram.sees("Agent prices asks to change", "Allow")
    assert "-TEA = 3\n+TEA = 4" in request.text
    assert prices.read_text() == "TEA = 3\n"
    assert telegram.press(request, "Allow")["text"].startswith("Allowed")
    telegram.until(lambda: prices.read_text() == "TEA = 4\n")

    # The agent finishes while nobody looks. The reminder falls due while the service is down.
    machine.an_hour_passes()
    long_work.release()
    telegram.sees("Tea now costs 4.")
    telegram.sees("Agent prices has finished", "Explain")
    machine.cognix("service", "stop")
    machine.an_hour_passes()

    # Evening: the chat starts the service again, and one digest tells each thing once.
    with machine.terminal() as chat:
        shown = chat.until(lambda shown: "╰" in shown.partition(DIGEST)[2])
    [digest] = re.findall(rf"╭ {DIGEST}\n(.*?)╰", shown, re.DOTALL)
    happenings = ["Reminder: call the supplier · late", "Agent prices has finished"]
    assert re.findall(r"│ [\d :-]+\d (.*)", digest) == happenings
    assert "Tea now costs 4." in digest
    assert shown.count("╭") == 1
    assert "• Allowed: Agent prices asks to change prices.py" in shown
    assert "confirmed by you on telegram" in machine.cognix("activity")

    # Back once more, with nothing new. The brain still knows the morning, and hears how it went.
    machine.an_hour_passes()
    scripts["brain"].append(Say("It is done."))
    with machine.terminal() as chat:
        chat.ready()
        chat.enter("How did it go?")
        assert chat.sees("It is done.").count(DIGEST) == 1
    assert "Have an agent raise the price of tea" in model.requests[-1].text
    assert "Tea now costs 4." in model.requests[-1].prompt
    telegram.sees("It is done.")
    [digest] = telegram.showing(DIGEST)
    assert re.findall(r"- (.*)", digest.text) == [
        "Reminder: call the supplier (late)",
        "Agent prices has finished",
    ]
    assert scripts == {"brain": [], "agent": []}
