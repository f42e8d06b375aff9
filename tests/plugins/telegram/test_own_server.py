"""What differs with Telegram's self-hosted server, and with kinds of message that are new."""

from types import SimpleNamespace

import httpx2
import pytest

from cognix_plugins.surfaces.telegram import messages
from cognix_plugins.surfaces.telegram.api import Bot, TelegramError

TOKEN = "123:abc"


async def download(path):
    def answer(request):
        if request.url.path.startswith("/bot"):
            return httpx2.Response(200, json={"ok": True, "result": {"file_path": str(path)}})
        return httpx2.Response(404, json={"ok": False, "error_code": 404})

    async with httpx2.AsyncClient(transport=httpx2.MockTransport(answer)) as http:
        return await Bot(http, "http://127.0.0.1:8081", TOKEN).download("id")


async def test_a_file_is_read_from_the_bots_folder_and_from_nowhere_else(tmp_path):
    folder = tmp_path / TOKEN / "voice"
    folder.mkdir(parents=True)
    (folder / "note.oga").write_bytes(b"sound")
    (tmp_path / "diary").write_text("private")
    (folder / "link").symlink_to(tmp_path / "diary")

    assert await download(folder / "note.oga") == b"sound"
    for path in (tmp_path / "diary", folder / "../../diary", folder / "link", "voice/note.oga"):
        with pytest.raises(TelegramError, match="--local"):
            await download(path)


@pytest.mark.parametrize(
    ("kind", "answers"),
    [("rich_message", 1), ("checklist", 1), ("story", 1), ("hologram", 1), ("pinned_message", 0)],
)
async def test_a_message_that_cannot_be_read_is_answered(kind, answers):
    said = []
    await messages.receive(SimpleNamespace(say=said.append), [{kind: {"id": 1}}], "m")
    assert ["was not sent" in text for text in said] == [True] * answers
