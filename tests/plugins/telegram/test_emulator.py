"""Against `telegram-test-api`, a Bot API written by others, with every wait at its full length."""

import subprocess
from contextlib import ExitStack

import httpx2
import pytest

from cognix.testing import Service
from tests.support import agent
from tests.support.telegram import OWNER, STRANGER, TOKEN
from tests.support.tools import BIN, scrubbed_env

pytestmark = pytest.mark.real

# Its own `start` cannot pick a free port.
SERVE = """
const server = new (require(process.argv[1]))({storeTimeout: 600}).webServer
    .listen(0, "127.0.0.1", () => console.log(server.address().port));
"""


class User:
    def __init__(self, http, user):
        self._http = http
        self._origin = {"from": {"id": user}, "chat": {"id": user, "type": "private"}}

    def write(self, text):
        self._post("/sendMessage", botToken=TOKEN, text=text, **self._origin)

    def press(self, data):
        self._post("/sendCallback", botToken=TOKEN, data=data, message=self._origin, **self._origin)

    def chat(self, text=""):
        history = self._post("/getUpdatesHistory", token=TOKEN)["result"]
        messages = (update.get("message", {}) for update in history)
        mine = (it for it in messages if it.get("chat_id") == self._origin["chat"]["id"])
        return [message for message in mine if text in message["text"]]

    def _post(self, path, **body):
        return self._http.post(path, json=body).raise_for_status().json()


@pytest.fixture
def emulator(tmp_path):
    packages = list(BIN.parent.glob("npm/*/lib/node_modules/telegram-test-api"))
    assert packages, "telegram-test-api is not installed: run .ci/install-tools"
    with ExitStack() as stack:
        command, env = ["node", "-e", SERVE, packages[-1]], scrubbed_env(tmp_path / "node")
        node = stack.enter_context(subprocess.Popen(command, env=env, stdout=subprocess.PIPE))
        stack.callback(node.kill)
        url = f"http://127.0.0.1:{int(node.stdout.readline())}"
        yield stack.enter_context(httpx2.Client(base_url=url, trust_env=False, timeout=60))


def test_a_card_and_a_long_reply_with_three_keys_of_config(emulator, tmp_path):
    (tmp_path / "token").write_text(TOKEN)
    table = {"token_file": "token", "api_url": str(emulator.base_url), "owner_id": OWNER}
    owner, stranger = User(emulator, OWNER), User(emulator, STRANGER)
    with Service(tmp_path, agent.config(tmp_path) | {"telegram": table}) as service:
        stranger.write("Hello")
        call, long = ["call", "memory_add", {"text": "Likes tea"}], f"**Saved** {'word ' * 1000}End"
        owner.write(agent.script(call, ["say", long]))
        [card] = service.until(lambda: owner.chat("+Likes tea"))
        confirm, deny = (it["callback_data"] for it in card["reply_markup"]["inline_keyboard"][0])
        stranger.press(deny)
        owner.press(confirm)

        service.until(lambda: owner.chat("End") and not owner.chat("…"))
        closed, receipt, *reply = owner.chat()
        assert "confirmed by you on telegram" in closed["text"]
        assert closed["reply_markup"] == {"inline_keyboard": []}
        assert receipt["reply_markup"]["inline_keyboard"][0][0]["text"] == "Undo"
        assert " ".join(part["text"] for part in reply) == long.replace("*", "")
        assert reply[0]["entities"] == [{"type": "bold", "offset": 0, "length": 5}]
        assert stranger.chat() == []
        assert "elegram" not in str(service.call("GET", "/health")["warnings"])
