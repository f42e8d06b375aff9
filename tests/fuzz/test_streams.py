"""Bytes that arrive in any pieces: a CLI's output, and the service's events."""

import contextlib
import json
import os
from types import SimpleNamespace

import httpx2
import trio
from hypothesis import strategies as st
from trio.testing import MockClock, memory_stream_one_way_pair

from cognix._brains import conversation
from cognix._home.folders import Home
from cognix._http.event_routes import _frame
from cognix._store.database import Event
from cognix.client import _streams
from cognix.plugin import Launch, Text, Wire
from tests.support.fuzzing import chunked, fuzz, interleaved

WORDS = st.lists(st.text("aé😀\n\r\u2028\x85\0 :\ufeff"), min_size=1, max_size=6)
JUNK = st.binary(max_size=20).filter(lambda it: b"{" not in it) | st.sampled_from(
    [b"", b"\r", b"[1]", b"null", b'{"say":', b"\xff{}", b"\x1b[2Jhi", b"[" * 5000, b"9" * 5000]
)


def run(function, *arguments):
    return trio.run(function, *arguments, clock=MockClock(autojump_threshold=0))


class Echo(Wire):
    def open(self):
        return ()

    prompt = interrupt = None

    def receive(self, frame):
        return [Text(frame["say"])]


async def pieces(chunks):
    for chunk in chunks:
        yield chunk


@fuzz(60, st.data())
def test_junk_and_cuts_lose_no_frame_of_a_cli(monkeypatch, example):
    words = example.draw(WORDS)
    frames = [json.dumps({"say": word}, ensure_ascii=False).encode() for word in words]
    start, end = example.draw(st.sampled_from([(b"", b"\n"), (b"\xef\xbb\xbf", b"\r\n")]))
    lines = example.draw(interleaved(frames, JUNK))
    chunks = example.draw(chunked(b"".join(start + line + end for line in lines)))

    async def hear():
        stdin, _ = memory_stream_one_way_pair()
        process = SimpleNamespace(
            stdin=stdin, stdout=pieces(chunks), stderr=pieces([]), wait=trio.sleep_forever
        )
        monkeypatch.setattr(
            conversation, "open_process", lambda *_, **__: contextlib.nullcontext(process)
        )
        heard = []
        async with conversation.open_conversation(Launch(argv=[], env={}, wire=Echo()), ".") as cli:
            with contextlib.suppress(conversation.BrainError):  # its output has ended
                while True:
                    heard.append((await cli.receive()).text)
        return heard

    assert run(hear) == words


@fuzz(60, st.data())
def test_a_client_gets_each_event_once_wherever_its_connections_break(tmp_path, example):
    words = example.draw(WORDS)
    home = Home.at(tmp_path)
    home.service_file.write_text(json.dumps({"url": "http://a", "token": "t", "pid": os.getpid()}))
    log = [
        Event(id=number, type="said", data=json.dumps({"word": word}, ensure_ascii=False))
        for number, word in enumerate(words, 1)
    ]
    breaks = example.draw(st.lists(st.integers(0, 300), max_size=4))

    def serve(request):
        frames = map(_frame, log[int(request.url.params["after"]) :])
        extras = st.sampled_from(
            [": ping\n\n", "retry: 1000\n\n", _frame(Event(id=None, type="delta", data="{}"))]
        )
        data = "".join(example.draw(interleaved(frames, extras))).encode()
        chunks = example.draw(chunked(data[: breaks.pop()] if breaks else data))
        kind = {"content-type": "text/event-stream"}
        return httpx2.Response(200, headers=kind, content=pieces(chunks))

    async def hear():
        heard = []
        async with (
            httpx2.AsyncClient(transport=httpx2.MockTransport(serve)) as http,
            contextlib.aclosing(_streams.events(http, home, 0)) as events,
        ):
            async for event in events:
                if event.name == "said":
                    heard.append((event.cursor, event.data["word"]))
                if event.name == "connection.lost" and event.cursor == len(log):
                    break
        return heard

    assert run(hear) == list(enumerate(words, 1))
