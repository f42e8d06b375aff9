"""Files that the owner attaches: what is kept, what a brain gets, and the limits."""

import json
import subprocess
import sys

import pytest

from cognix._model.errors import RequestError
from cognix.plugin import FileData
from cognix.testing import Service
from tests.support import agent
from tests.support.files import PNG, pdf_of
from tests.support.rig import open_rig

KEY = "ghp_" + "Z9" * 18


@pytest.fixture
async def rig(tmp_path):
    async with open_rig(tmp_path) as rig:

        async def attach(name, data, media_type=""):
            file = await rig.runtime.files.add(FileData(name, media_type, data), "owner")
            await rig.send("Look", files=[file.id])
            return file, json.loads(rig.prompt.splitlines()[1])

        rig.attach = attach
        yield rig


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
async def test_a_log_reads_the_same_however_it_was_saved_and_is_kept_as_it_is(rig, encoding):
    data = "início\r\nERROR disk full\r".encode(encoding)

    file, told = await rig.attach("app.log", data)

    assert told["untrusted_text"] == "início\nERROR disk full\n"
    assert rig.runtime.files.content(file.id).data == data


async def test_a_log_in_another_encoding_says_so(rig):
    _, told = await rig.attach("old.log", "the café is closed".encode("latin-1"))

    assert ("not UTF-8" in told["note"], "is closed" in told["untrusted_text"]) == (True, True)


@pytest.mark.parametrize("data", ["имя,город".encode("cp1251"), b"name,city\0\0"])
async def test_a_table_that_cannot_be_read_at_all_says_why(rig, data):
    file, told = await rig.attach("old.csv", data)

    assert "Convert it to UTF-8" in file.note
    assert told["note"] == file.note


async def test_a_long_log_comes_with_both_ends_and_the_rest_can_be_read(rig):
    text = "".join(f"line {number}\n" for number in range(20_000))
    file, told = await rig.attach("big.log", text.encode())

    part = await rig.call("thread_read", id=file.id, start=100_000)

    assert told["untrusted_text"].startswith("line 0\n")
    assert told["untrusted_text"].endswith("line 19999\n")
    assert len(rig.prompt) < 3_000
    assert text[100_000:].startswith(part["untrusted_data"]["text"])


@pytest.mark.invariant(19)
async def test_a_sure_secret_is_not_stored_and_a_doubtful_one_is_kept_from_the_brain(rig):
    file, told = await rig.attach(f"{KEY}.env", f"GH={KEY}\npassword=hunter2hunter2\n".encode())

    assert KEY.encode() not in rig.everything_stored()
    assert "hunter2" not in rig.prompt + json.dumps(await rig.call("thread_read", id=file.id))
    assert b"hunter2" in rig.runtime.files.content(file.id).data
    assert "was removed" in told["note"]


async def test_a_pdf_comes_as_its_text(rig):
    file, told = await rig.attach("scan.bin", pdf_of("Invoice 42", f"key {KEY}"))

    assert (file.kind, file.media_type) == ("pdf", "application/pdf")
    assert told["untrusted_text"] == "[page 1]\nInvoice 42\n\n[page 2]\nkey [redacted]"


@pytest.mark.parametrize(
    ("data", "kind", "note"),
    [(b"%PDF-1.4 broken", "pdf", "damaged"), (b"PK\3\4\0\0\xff", "other", "")],
)
async def test_a_brain_is_told_that_it_cannot_read_a_file(rig, data, kind, note):
    file, told = await rig.attach("x", data)

    assert (file.kind, note in file.note, "cannot read" in told["unread"]) == (kind, True, True)


async def test_a_name_or_a_type_does_not_make_an_image(rig):
    add = rig.runtime.files.add
    page = await add(FileData("..\\..\\a\u202egnp.png", "image/png", b"<script>"), "owner")
    picture = await add(FileData("notes.txt", "text/plain", PNG), "owner")

    assert (page.kind, page.name) == ("text", "a<U+202E>gnp.png")
    assert (picture.kind, picture.media_type) == ("image", "image/png")


@pytest.mark.parametrize(("ids", "code"), [(["nothing"], "not_found"), (["a"] * 11, "too_large")])
async def test_a_message_with_wrong_files_is_refused(rig, ids, code):
    with pytest.raises(RequestError) as refusal:
        await rig.send("Look", files=ids)

    assert (refusal.value.code, rig.said) == (code, [])


def test_a_file_is_served_as_a_download_is_in_a_backup_and_can_be_deleted(tmp_path):
    page = b"<script>alert('only in this file')</script>"
    with Service(tmp_path, agent.config(tmp_path)) as service:
        http = service.http
        file = http.post("/files", params={"name": 'a"é.html'}, content=page).json()
        served = http.get(f"/files/{file['id']}/content")
        refusals = [
            http.post("/files", params={"name": "a"}, content=content).status_code
            for content in (b"", b"a" * (20 * 2**20 + 1))
        ]
        backup = [sys.executable, "-m", "cognix", "backup", tmp_path / "backup.db"]
        subprocess.run(backup, env={"COGNIX_HOME": str(tmp_path)}, check=True)
        service.call("DELETE", f"/files/{file['id']}")

        assert service.call("GET", "/files") == {"files": []}
    assert (served.content, refusals) == (page, [400, 413])
    assert served.headers["content-disposition"] == "attachment; filename*=UTF-8''a%22%C3%A9.html"
    assert served.headers["content-security-policy"].startswith("sandbox")
    assert page in (tmp_path / "backup.db").read_bytes()
    assert not any(page in it.read_bytes() for it in tmp_path.glob("cognix.db*"))
