"""A strict Bot API server on loopback, with the user's side of the chat and faults to inject.

    with Telegram() as telegram, Service(home, telegram.config(home)) as service:
        telegram.write("Hello")
        card = telegram.sees("Remember a fact")
        assert "Applied" in telegram.press(card, "Confirm")["text"]
        telegram.fail("sendMessage", flood(2))

It refuses what Telegram refuses. What Telegram would let pass or quietly drop, but no careful
bot sends, is refused too. Both are kept in `violations`, and fail the `with` at its end.
"""

import contextlib
import email
import itertools
import json
import select
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TOKEN = "4242:" + "made-up_for_tests"  # shaped like no real one, so no pattern redacts it
OWNER, STRANGER = 1234, 666
PATIENCE = 60

_EMPHASIS = {"bold", "italic", "underline", "strikethrough", "spoiler"}
_CODE = {"code", "pre"}
_ENTITIES = _EMPHASIS | _CODE | {"text_link", "blockquote"}


class Refusal(Exception):
    def __init__(self, status, description, **parameters):
        self.status = status
        self.body = {"ok": False, "error_code": status, "description": description}
        self.body |= {"parameters": parameters} if parameters else {}


class Violation(Refusal):
    def __init__(self, description):
        super().__init__(400, f"Bad Request: {description}")


def flood(seconds):
    return Refusal(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)


CONFLICT = Refusal(409, "Conflict: terminated by other getUpdates request")
BLOCKED = Refusal(403, "Forbidden: bot was blocked by the user")
BAD_ENTITIES = Refusal(400, "Bad Request: can't parse entities")
HANG = "hang"
"""The connection stays open, and nothing ever comes."""
DROP = "drop"
"""The connection is closed with no answer."""
NO_PAGE = "no page"
"""A web server's own 404, in HTML."""
GATEWAY = "gateway"
"""A proxy's HTML page, which quotes the address and so the token."""


@dataclass
class Call:
    method: str
    fields: dict
    at: float = field(default_factory=time.monotonic)
    fault: object = None


@dataclass
class Message:
    """One of the bot's messages, as the user sees it now."""

    id: int
    chat: int
    silent: bool
    text: str = ""
    entities: list = field(default_factory=list)
    buttons: dict = field(default_factory=dict)
    """Each label and its data."""
    answers: int | None = None
    voice: bytes | None = None
    file: tuple | None = None
    """`photo` or `document`, its name and its content."""

    def styled(self, kind):
        data = self.text.encode("utf-16-le")
        return [
            data[2 * it["offset"] : 2 * (it["offset"] + it["length"])].decode("utf-16-le")
            for it in self.entities
            if it["type"] == kind
        ]


def check_text(text, entities):
    """Raise `Violation` unless Telegram would show exactly this."""
    data = text.encode("utf-16-le")
    if not text.strip():
        raise Violation("message text is empty")
    if len(data) > 2 * 4096:
        raise Violation("message is too long")
    if len(entities) > 100:
        raise Violation("entities past the 100th are ignored")
    spans = [(it["offset"], it["offset"] + it["length"], it["type"]) for it in entities]
    for entity, (start, end, kind) in zip(entities, spans, strict=True):
        if kind not in _ENTITIES or not 0 <= start < end <= len(data) // 2:
            raise Violation(f"entity is unknown, empty or outside the text: {entity}")
        if any(
            data[2 * at + 1 : 2 * at + 2] in (b"\xdc", b"\xdd", b"\xde", b"\xdf")
            for at in (start, end)
        ):
            raise Violation(f"entity is in the middle of a UTF-16 symbol: {entity}")
        if kind == "text_link" and not entity["url"].lower().startswith(("http://", "https://")):
            raise Violation(f"entity URL is not a web address: {entity}")
    for one, other in itertools.combinations(sorted(spans, key=lambda it: (it[0], -it[1])), 2):
        kinds = {one[2], other[2]}
        with_code = kinds & _CODE and "blockquote" not in kinds
        if other[0] < one[1] and (other[1] > one[1] or len(kinds) == 1 or with_code):
            raise Violation(f"entities cannot be nested so: {one} and {other}")


class Telegram:
    def __init__(self):
        self.token = TOKEN
        """Change it to revoke the old one."""
        self.webhook = ""
        self.calls, self.violations, self.messages = [], [], []
        self.answers = {}
        self.menu = []
        self._pending, self._files, self._faults = [], {}, []
        self._queries = set()
        self.next_update = 500
        self._ids = itertools.count(1)
        self._poll = None
        self._closed = False
        self._changed = threading.Condition()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.telegram = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._closed = True
        self._server.shutdown()
        self._server.server_close()
        assert not self.violations

    def config(self, home, **keys):
        """Write the token's file, and give the config's table. `owner_id=None` leaves that out."""
        Path(home).mkdir(parents=True, exist_ok=True)
        (Path(home) / "telegram-token").write_text(f"{self.token}\n")
        table = {"token_file": "telegram-token", "api_url": self.url, "owner_id": OWNER, **keys}
        return {"telegram": {key: value for key, value in table.items() if value is not None}}

    # The user's side.

    def write(self, text=None, *, user=OWNER, group=None, **fields):
        """Send the bot a message, with any other of a message's fields. Gives the update."""
        message = {"message_id": next(self._ids), "date": int(time.time()), **_origin(user, group)}
        return self.serve({"message": message | ({"text": text} if text else {}) | fields})

    def record(self, audio, *, duration=2, **fields):
        """Send the bot a voice note."""
        name = f"file_{next(self._ids)}"
        self._files[name] = audio
        voice = {"file_id": name, "duration": duration, "file_size": len(audio)}
        return self.write(voice=voice, **fields)

    def attach(self, content, name=None, **fields):
        """Send the bot a document or, with no name, a photo in two sizes."""
        file = {"file_id": f"file_{next(self._ids)}", "file_size": len(content)}
        self._files[file["file_id"]] = content
        if name:
            return self.write(document=file | {"file_name": name}, **fields)
        sizes = [{"file_id": "thumbnail", "width": 90}, file | {"width": 1280}]
        return self.write(photo=sizes, **fields)

    def tap(self, message, data, *, user=OWNER, group=None):
        """Press a button that has this data, if there is one or not. Gives the update."""
        origin, query = _origin(user, group), str(next(self._ids))
        self._queries.add(query)
        shown = {"message_id": message.id, "chat": origin["chat"]}
        fields = {"id": query, "from": origin["from"], "message": shown, "data": data}
        return self.serve({"callback_query": fields})

    def press(self, message, button):
        """Press a button, by its label or its data, and give the bot's answer."""
        query = self.tap(message, message.buttons.get(button, button))["callback_query"]["id"]
        return self.until(lambda: self.answers.get(query))

    def serve(self, update):
        """Queue an update. One that was served before keeps its id."""
        with self._changed:
            if "update_id" not in update:
                update = {"update_id": self.next_update, **update}
                self.next_update += 1
            self._pending.append(update)
            self._changed.notify_all()
        return update

    def showing(self, text):
        return [message for message in self.messages if text in message.text]

    def sees(self, text, button=None):
        """Wait for a message with this text and button. A preview counts only if you name Stop."""

        def fits(message):
            return button in message.buttons if button else "Stop" not in message.buttons

        return self.until(lambda: list(filter(fits, self.showing(text))))[-1]

    def settle(self):
        """Wait until the bot has confirmed every update."""
        self.until(lambda: not self._pending)

    def called(self, method):
        return [call for call in self.calls if call.method == method]

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            shown = "\n".join(f"{it.text[:300]!r} {it.buttons}" for it in self.messages)
            assert not self.violations
            assert time.monotonic() < deadline, f"Still waiting. The chat shows:\n{shown}"
            time.sleep(0.01)
        return value

    # Faults.

    def fail(self, method, fault, *, times=1, when=lambda fields: True):
        """Answer the next calls with a `Refusal`, `HANG`, `DROP`, `NO_PAGE` or `GATEWAY`.

        `times=None` is until `mend`. A poll that is waiting counts as the next.
        """
        with self._changed:
            self._faults.append([method, fault, times, when])
            self._changed.notify_all()

    def mend(self):
        with self._changed:
            self._faults.clear()

    def clear(self):
        """An empty chat and no faults, for the next test of a shared service."""
        with self._changed:
            for kept in (self._faults, self.calls, self.messages):
                kept.clear()

    def _fault(self, call):
        for entry in self._faults:
            method, fault, times, when = entry
            if method == call.method and times != 0 and when(call.fields):
                entry[2] = times and times - 1
                return fault
        return None

    # The bot's side. `handler` is the connection.

    def answer(self, handler, token, call):
        with self._changed:
            self.calls.append(call)
            try:
                while True:
                    if token != self.token:
                        raise Refusal(401, "Unauthorized")
                    if fault := self._fault(call):
                        call.fault = fault
                        return fault
                    if call.method != "getUpdates":
                        return {"ok": True, "result": self._run(call)}
                    if (updates := self._updates(handler, call)) is not None:
                        return {"ok": True, "result": updates}
                    self._changed.wait(0.02)
            except Refusal as refusal:
                if isinstance(refusal, Violation):
                    self.violations.append(f"{call.method}: {refusal.body['description']}")
                call.fault = refusal
                return refusal
            finally:
                if self._poll is handler:
                    self._poll = None

    def _updates(self, handler, call):
        """None while the poll has to go on waiting."""
        if self.webhook:
            raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        if self._closed or handler.is_gone():
            return []
        if self._poll is not handler:
            if self._poll and not self._poll.is_gone():
                self.violations.append("getUpdates: two polls at once")
                raise CONFLICT
            self._poll = handler
            offset = call.fields.get("offset", 0)
            self._pending = [it for it in self._pending if it["update_id"] >= offset]
        over = time.monotonic() >= call.at + call.fields.get("timeout", 0)
        return self._pending[:100] if self._pending or over else None

    def _run(self, call):
        try:
            return getattr(self, f"do_{call.method}")(**call.fields)
        except (AttributeError, TypeError, KeyError) as error:
            raise Violation(f"unknown method or wrong fields: {error!r}") from None

    def do_getMe(self):
        return {"id": 4242, "is_bot": True, "first_name": "Test", "username": "test_bot"}

    def do_getWebhookInfo(self):
        return {"url": self.webhook}

    def do_deleteWebhook(self):
        self.webhook = ""
        return True

    def do_setMyCommands(self, commands, scope):
        self.menu = [command["command"] for command in commands]
        return True

    def do_sendChatAction(self, chat_id, action):
        return True

    def do_getFile(self, file_id):
        return {"file_id": file_id, "file_path": f"voice/{file_id}"}

    def do_download(self, path):
        return self._files[path.removeprefix("voice/")]

    def do_sendMessage(self, chat_id, disable_notification=False, reply_parameters=None, **content):
        message = Message(next(self._ids), chat_id, disable_notification, **_content(**content))
        message.answers = reply_parameters and reply_parameters["message_id"]
        self.messages.append(message)
        return {"message_id": message.id}

    def do_sendVoice(self, chat_id, voice, disable_notification=b"false"):
        if not (voice.startswith(b"OggS") and b"OpusHead" in voice[:100]):
            raise Violation("a voice note must be OGG/Opus")
        silent = json.loads(disable_notification)
        self.messages.append(message := Message(next(self._ids), int(chat_id), silent, voice=voice))
        return {"message_id": message.id}

    def do_sendPhoto(self, photo, **fields):
        if len(photo) > 10_000_000:
            raise Violation("a photo must be at most 10 MB")
        return self._send_file("photo", photo, **fields)

    def do_sendDocument(self, document, **fields):
        return self._send_file("document", document, **fields)

    def _send_file(self, kind, content, chat_id, caption=b"", disable_notification=b"false"):
        if len(caption.decode().encode("utf-16-le")) > 2 * 1024:
            raise Violation("message caption is too long")
        silent, file = json.loads(disable_notification), (kind, content.name, bytes(content))
        message = Message(next(self._ids), int(chat_id), silent, caption.decode(), file=file)
        self.messages.append(message)
        return {"message_id": message.id}

    def do_editMessageText(self, chat_id, message_id, **content):
        return self._edit(self._find(chat_id, message_id), _content(**content))

    def do_editMessageReplyMarkup(self, chat_id, message_id, reply_markup=None):
        return self._edit(self._find(chat_id, message_id), {"buttons": _buttons(reply_markup)})

    def do_deleteMessage(self, chat_id, message_id):
        self.messages.remove(self._find(chat_id, message_id))
        return True

    def do_answerCallbackQuery(self, callback_query_id, text="", show_alert=False):
        if callback_query_id not in self._queries or len(text) > 200:
            raise Violation("query ID is invalid or answered, or the text is too long")
        self._queries.remove(callback_query_id)
        self.answers[callback_query_id] = {"text": text, "show_alert": show_alert}
        return True

    def _find(self, chat_id, message_id):
        for message in self.messages:
            if (message.chat, message.id) == (chat_id, message_id):
                return message
        raise Refusal(400, "Bad Request: message not found")

    def _edit(self, message, changes):
        if vars(message) | changes == vars(message):
            raise Refusal(400, "Bad Request: message is not modified")
        vars(message).update(changes)
        return {"message_id": message.id}


def _origin(user, group):
    chat = {"id": group, "type": "supergroup"} if group else {"id": user, "type": "private"}
    return {"from": {"id": user, "is_bot": False, "first_name": f"User {user}"}, "chat": chat}


def _content(text, entities=(), reply_markup=None, link_preview_options=None):
    check_text(text, entities)
    if link_preview_options != {"is_disabled": True}:
        raise Violation("a link preview would fetch whatever the text names")
    return {"text": text, "entities": list(entities), "buttons": _buttons(reply_markup)}


def _buttons(markup):
    rows = markup["inline_keyboard"] if markup else []
    buttons = {button["text"]: button["callback_data"] for row in rows for button in row}
    if len(buttons) > 100 or any(len(row) > 8 for row in rows):
        raise Violation("reply markup is too long")
    if not all(label and 1 <= len(data.encode()) <= 64 for label, data in buttons.items()):
        raise Violation("BUTTON_DATA_INVALID")
    return buttons


class _Part(bytes):
    """A field of a form, with its file's name."""

    def __new__(cls, part):
        self = super().__new__(cls, part.get_payload(decode=True))
        self.name = part.get_filename()
        return self


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        token, _, path = self.path.removeprefix("/file/bot").partition("/")
        self._answer(token, Call("download", {"path": path}))

    def do_POST(self):
        token, _, method = self.path.removeprefix("/bot").partition("/")
        body, kind = (
            self.rfile.read(int(self.headers["Content-Length"])),
            self.headers["Content-Type"],
        )
        if kind.startswith("multipart/"):
            form = email.message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + body)
            fields = {
                part.get_param("name", header="content-disposition"): _Part(part)
                for part in form.get_payload()
            }
        elif body:
            fields = json.loads(body)
        else:
            return  # the bot went away between its headers and its body
        self._answer(token, Call(method, fields))

    def is_gone(self, wait=0):
        return bool(select.select([self.connection], [], [], wait)[0])

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *arguments):
        pass

    def _answer(self, token, call):
        telegram = self.server.telegram
        match telegram.answer(self, token, call):
            case Refusal(status=status, body=body):
                self._send(status, json.dumps(body).encode())
            case {"result": bytes(content)}:
                self._send(200, content)
            case dict(body):
                self._send(200, json.dumps(body).encode())
            case fault if fault == NO_PAGE:
                self._send(404, b"<html>Not found</html>")
            case fault if fault == GATEWAY:
                self._send(502, f"<html>Bad gateway for {self.path}</html>".encode())
            case fault:
                while fault == HANG and not (telegram._closed or self.is_gone(0.02)):
                    pass
                self.close_connection = True

    def _send(self, status, content):
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)
