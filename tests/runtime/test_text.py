"""Bytes become the text that was meant, or an error that names the cause."""

import codecs
import sys

import pytest

from cognix._brains.conversation import open_conversation
from cognix._home.config import load_config
from cognix.plugin import BrainError, ConfigError, Launch, NotTextError, Text, Wire, decode_text
from cognix.testing import Service

TEXT = "ação\ncafé\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_marked_file_reads_like_a_clean_one(encoding, newline):
    assert decode_text(f"\ufeff{TEXT}".replace("\n", newline).encode(encoding)) == TEXT


@pytest.mark.parametrize("stray", [0, *range(0x80, 0x100)])
def test_one_stray_byte_anywhere_is_never_misread(stray):
    for clean in TEXT.encode(), f"{TEXT}.".encode(), b"plain":
        for at in range(len(clean) + 1):
            with pytest.raises(NotTextError, match=r"^a\.md is .*(line|offset) \d.*to UTF-8"):
                decode_text(clean[:at] + bytes([stray]) + clean[at:], "a.md")


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_a_windows_1252_config_is_refused_by_file_and_line(tmp_path, mark, newline):
    (path := tmp_path / "config.toml").write_bytes(mark + b"port = 0" + newline + b"# caf\xe9")

    with pytest.raises(ConfigError, match=rf"^{path} is not UTF-8 text: line 2 has the byte 0xE9"):
        load_config(path)


def test_the_api_takes_only_utf8(tmp_path):
    with Service(tmp_path, {"brain": "none"}) as service:
        replies = [
            service.http.post("/memory", content='{"text": "café"}'.encode(encoding))
            for encoding in ("cp1252", "utf-16")
        ] + [service.http.get("/search?q=caf%E9")]

        assert [reply.status_code for reply in replies] == [400] * 3
        assert all("must be UTF-8" in reply.json()["error"]["message"] for reply in replies)
        assert service.call("GET", "/memory")["memory"] == []


class Echo(Wire):
    prompt = interrupt = None

    def open(self):
        return ()

    def receive(self, frame):
        return [Text(frame["say"])]


async def test_a_frame_that_is_not_utf8_ends_the_conversation_and_noise_does_not(tmp_path):
    lines = b'\xa9 Acme\n{"say": "one"}\n{"say": "caf\xe9"}\n'
    program = f"import os; os.write(2, {lines}); os.write(1, {lines}); input()"
    launch = Launch(argv=[sys.executable, "-c", program], env={}, wire=Echo())

    async with open_conversation(launch, tmp_path) as cli:
        assert (await cli.receive()).text == "one"
        with pytest.raises(BrainError, match=r"a frame that is not UTF-8.*0xe9"):
            await cli.receive()
