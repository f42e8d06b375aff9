"""Scripts in the real interpreter, through the real gate, on an OpenAPI host."""

import base64
import json
import re
from types import SimpleNamespace

import psutil
import pytest
import trio

from cognix.plugin import FileData, hookimpl
from cognix_plugins.tools import scripts
from cognix_plugins.tools.scripts import interpreter
from tests.plugins.openapi.harness import Harness
from tests.support.files import PNG
from tests.support.json_app import JsonApp
from tests.support.notes_app import TOKEN, Answer
from tests.support.planning import MIXED_JOB
from tests.support.rig import open_rig


@pytest.fixture(scope="module")
def server():
    with JsonApp() as app:
        yield app


@pytest.fixture
async def rig(server, tmp_path):
    server.things = {f"/boards/{n}": {"id": n, "name": f"Board {n}"} for n in range(1, 13)}
    server.intercept = lambda call: None
    host = Harness.on(server, tmp_path, "").host
    plugin = SimpleNamespace(cognix_tool_families=hookimpl(lambda: host.families))
    async with open_rig(tmp_path, plugins=[plugin, scripts]) as rig:
        host.attach(SimpleNamespace(files=rig.runtime.files))
        rig.principal.patience, rig.app = 0, server
        rig.turn = await rig.send()
        rig.run = lambda code: rig.call("script_run", code=code)
        yield rig


async def test_it_is_on_offer_only_beside_an_api(tmp_path):
    async with open_rig(tmp_path, plugins=[scripts]) as rig:
        assert "script_run" not in rig.runtime.toolbox.tools


async def test_it_gives_its_last_value_and_its_step_lists_each_call(rig):
    answer = await rig.run("{n: api('GET', f'/boards/{n}')['name'] for n in (1, 2)}")

    [step] = rig.reply(rig.turn)["steps"]
    assert answer == {"untrusted_data": {"1": "Board 1", "2": "Board 2"}}
    assert step["output"].startswith("GET /boards/1: HTTP 200\nGET /boards/2: HTTP 200")
    assert (step["summary"], rig.actions) == ("2 reads", [])


async def test_the_end_of_a_long_file_is_reachable_and_one_word_of_it_can_change(rig):
    text = "".join(f"line {n} of teh file\n" for n in range(2000))
    rig.app.things["/boards/1"]["content"] = base64.b64encode(text.encode()).decode()

    answer = await rig.run(
        "import base64\n"
        "text = base64.b64decode(api('GET', '/boards/1')['content']).decode()\n"
        "new = base64.b64encode(text.replace('7 of teh', '7 of the', 1).encode()).decode()\n"
        "api('PATCH', '/boards/1', body={'content': new})\n"
        "text.splitlines()[-1]"
    )

    assert answer["untrusted_script_value"] == "line 1999 of teh file"
    changed = [it for it in rig.actions[0]["diff"].splitlines()[2:] if it[0] in "+-"]
    assert [it[-18:] for it in changed] == ["line 7 of teh file", "line 7 of the file"]


async def test_a_plan_that_creates_and_edits_is_undone_after_one_card(rig):
    before = json.dumps(rig.app.things)
    await rig.run(
        "for n in 1, 2:\n"
        "    api('POST', f'/boards/{n}/cards', body={'name': 'Tea'})\n"
        "    api('PATCH', f'/boards/{n}', body={'name': 'Done'})\n"
        "    api('PATCH', f'/boards/{n}', body={'name': 'Really done'})"
    )
    plan = await rig.decide("confirm")
    assert (plan["verdict"], len(rig.app.things)) == ("Done", 14)

    asked = await rig.decide("undo", plan["id"])
    card = await rig.decide("confirm", asked["undo_card"])

    assert (asked["state"], len(card["steps"]), card["state"]) == ("applied", 2, "applied")
    assert (rig.actions[0]["verdict"], json.dumps(rig.app.things)) == ("Undone", before)


async def test_the_card_of_a_jobs_undo_tells_all_that_it_does_and_the_job_has_the_receipt(rig):
    await rig.run(MIXED_JOB)
    job = await rig.decide("confirm")
    await rig.decide("undo", job["id"])

    card = rig.actions[-1]
    assert (card["title"], card["buttons"]["confirm"]) == ("Undo a job of 4 steps", "Confirm Undo")
    assert card["counts"] == [
        "1 × Undo a creation by deleting it from Test",
        "Also takes back 2 more steps",
        "Leaves 1 step with no way back",
    ]
    assert card["steps"][0]["thing"]["title"].endswith(" in board 2")

    await rig.decide("confirm")
    receipts = [it["text"] for it in rig.thread["messages"] if it["kind"] == "action"]
    assert [it.partition(":")[0] for it in receipts] == ["Done", "Undone in part, 3 of 4"]


@pytest.mark.invariant(15)
@pytest.mark.parametrize(("count", "status"), [(10, "pending"), (11, "refused")])
async def test_more_than_ten_deletions_are_a_bulk_delete(rig, count, status):
    answer = await rig.run(f"for n in range({count}): api('DELETE', f'/boards/{{n + 1}}')")

    assert (answer["status"], len(rig.app.things)) == (status, 12)


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("api('PATCH', '/boards/1', body={'a': 1})\n1 / 0", "line 2.*ZeroDiv.*None of its changes"),
        (
            "api('PATCH', '/boards/1', body={'a': 1})\napi('DELETE', '/boards/99')",
            "Step 2.*nothing at",
        ),
        ("def f(:", "line 1"),
        ("import difflib", "difflib.*Do without"),
        ("api('GET')", "api.*path"),
        ("api('PATCH', '/boards/1', body={'a': b'x'})", r"\.decode\(\)"),
        ("pages('/boards/1/print', body={})", "only a read"),
        ("'a' * 10**10", "256 MiB"),
        ("while True: pass", "may compute for"),
        ("'a' * 30_000", "over 20,000 characters"),
        ("x = [1]\nfor _ in range(25): x = [x, x]\nx", "over 20,000 characters"),
        ("while True: print('a' * 999)", "may print 20,000"),
        ("for n in range(1001): api('PATCH', '/boards/1', body={})", "1,000 steps"),
    ],
)
async def test_a_mistake_or_a_limit_is_an_error_to_act_on(rig, monkeypatch, code, why):
    monkeypatch.setitem(interpreter._LIMITS, "max_feed_duration_secs", 0.3)
    if "1001" in code:
        monkeypatch.setattr("cognix._gate.gateway.MAX_STEPS", 3)
        why = "3 steps"

    answer = await rig.run(code)

    assert (answer["status"], rig.actions) == ("error", [])
    assert re.search(why, answer["untrusted_reason"])


@pytest.mark.invariant(38)
async def test_no_way_leads_out_of_the_sandbox(rig, tmp_path):
    ways = [
        f"open({str(tmp_path / 'host-token')!r}).read()",
        f"from pathlib import Path\nPath({str(tmp_path / 'escaped')!r}).write_text('a')",
        "import os\nos.environ['PATH']",
        "import os\nos.listdir('/')",
        "import socket",
        "import subprocess",
        "import cognix",
        "__import__('os').system('true')",
        "api.__globals__",
        "().__class__.__base__.__subclasses__()",
        f"read({str(tmp_path / 'host-token')!r})",
        f"api('POST', '/orders', files={{'a': {str(tmp_path / 'host-token')!r}}})",
    ]

    assert [(await rig.run(code)).get("status") for code in ways] == ["error"] * len(ways)
    assert not (tmp_path / "escaped").exists()


@pytest.mark.invariant(19, 38)
async def test_a_script_cannot_disguise_a_secret_since_it_never_sees_one(rig):
    secrets = {"note": TOKEN, "password": "hunter2hunter2"}
    encoded = base64.b64encode(f"token = {TOKEN}".encode()).decode()
    rig.app.things["/boards/1"] |= secrets | {"file": encoded}
    rig.app.intercept = lambda call: Answer(400, secrets) if call.path.endswith("2") else None

    answer = await rig.run(
        "import base64\nboard = api('GET', '/boards/1')\n"
        "try: api('GET', '/boards/2')\nexcept Exception as error: said = str(error)\n"
        "(str(board) + base64.b64decode(board['file']).decode() + said)[::-1]"
    )

    seen = answer["untrusted_data"][::-1]
    assert ("400" in seen, TOKEN in seen, "hunter2" in seen) == (True, False, False)


async def test_stop_ends_a_script_and_its_process(rig):
    def workers():
        return [it for it in psutil.Process().children() if it.name() == "monty"]

    held = await rig.begin_call("script_run", code="api('GET', '/boards/1')\nwhile True: pass")
    with trio.fail_after(interpreter.CPU_SECONDS / 2):  # sooner than it would end by itself
        await rig.until(workers)
        await rig.stop(rig.turn)
        await rig.until(lambda: held.answer and not workers())

    assert "turn is over" in held.answer["untrusted_reason"]


@pytest.mark.parametrize(
    "content",
    [
        "[{'a': '=1+1', 'b': -2}, {'a': 'é, \"x\"', 'b': ' @y'}]",
        "[['a', 'b'], ['=1+1', -2], ['é, \"x\"', ' @y']]",
    ],
)
async def test_in_a_table_text_stays_text(rig, content):
    await rig.run(f"save('../t.csv', {content})")

    [file] = rig.reply(rig.turn)["files"]
    saved = rig.runtime.files.content(file["id"])
    assert (saved.name, saved.media_type) == ("t.csv", "text/csv")
    assert saved.data.decode() == '\ufeff"a","b"\r\n"\'=1+1",-2\r\n"é, ""x""","\' @y"\r\n'


async def test_a_script_searches_an_attached_file(rig):
    file = await rig.runtime.files.add(FileData("a.log", "", b"ok\nERROR\n" * 50_000), "owner")

    assert await rig.run(f"read({file.id!r}).count('ERROR')") == {"untrusted_data": 50_000}


async def test_a_picture_that_the_app_returns_goes_to_the_owner(rig):
    headers = {"Content-Type": "image/png", "Content-Disposition": 'inline; filename="logo.png"'}
    rig.app.intercept = lambda call: Answer(200, PNG, headers)

    answer = await rig.call("api_call", method="GET", path="/boards/1")

    [file] = rig.reply(rig.turn)["files"]
    assert answer["untrusted_data"]["files_given_to_the_owner"][0]["id"] == file["id"]
    assert (file["name"], rig.runtime.files.content(file["id"]).data) == ("logo.png", PNG)


async def test_a_misspelt_path_may_be_corrected_and_a_class_3_call_may_not(rig):
    answer = await rig.call("api_call", method="GET", path="/board/1")
    never = await rig.call("demolish", key="a")

    assert (answer["status"], "Correct it" in answer["meaning"]) == ("refused", True)
    assert "Do not look for another way" in never["meaning"]
