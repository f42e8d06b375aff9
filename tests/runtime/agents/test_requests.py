"""An agent's requests at the gate, on the mock clock."""

import pytest
import trio
from attrs import evolve

from cognix._agents import records, writes
from cognix._agents.handover import Handover
from cognix._agents.run import AgentRun
from cognix._agents.workplace import InPlace
from cognix._gate.permissions import card_for
from cognix._mail.gate import AskPermission
from cognix._store import agents, messages
from cognix._store.actions import State
from cognix._store.agents import Agent
from cognix._timeline import cards
from cognix.plugin import Edit, Ended, Permission
from tests.support.rig import EPOCH, settle
from tests.support.tools import scrubbed_env
from tests.support.world import open_world


def run_of(rig, note):
    runtime = rig.runtime
    handover = Handover(rig.store, runtime.agents, runtime.gate, runtime.thread)
    run = AgentRun(rig.store, runtime.settings, runtime.agents, handover, runtime.gate, note, "Go")
    run._workplace = InPlace(None, handover.journal(ADA.id))
    return run


ADA = Agent(
    id="ag_1", name="ada", cli="x", folder="/app", task="", created_at=EPOCH, sandboxed=True
)


class Talk:
    def __init__(self):
        self.heard = []

    def permit(self, request, *, allowed):
        self.heard.append(allowed)

    def interrupt(self):
        self.heard.append("interrupt")


async def test_a_request_waits_twelve_hours_and_then_counts_as_a_denial(autojump_clock, rig):
    await rig.watch("agent.failed")
    with rig.store.transaction() as tx:
        note = records.begin(tx, ADA, "Go")
    run, talk = run_of(rig, note), Talk()
    run._talk = talk
    rig.nursery.start_soon(
        run._ask,
        talk,
        Permission(id="1", tool="sh", arguments={}, command="ls"),
        trio.CancelScope(),
    )
    await trio.sleep(12 * 3600 - 1)
    assert (talk.heard, rig.actions[-1]["state"], run.agent.state) == ([], "pending", "waiting")
    await trio.sleep(2)
    assert (talk.heard, rig.actions[-1]["state"]) == (["interrupt", False], "expired")

    run._close(Ended("completed"))
    await settle()
    assert (
        agents.get(rig.store, ADA.id).state
        == messages.get(rig.store, note.id).outcome
        == "interrupted"
    )
    assert "counts as a denial. Message it to go on." in rig.notices[-1]


async def test_a_card_shows_all_of_a_request_or_refuses_it(autojump_clock, rig):
    async def ask(**fields):
        request = Permission(id="1", tool="tool", **{"arguments": {}, **fields})
        rig.nursery.start_soon(AskPermission(ADA, request).ask, rig.runtime.gate)
        await settle()
        return rig.actions[-1]

    long = "echo " + "a " * 500 + "\nrm -rf \u202e~"
    card = await ask(command=long)
    assert card["title"] == "Agent ada asks to run a command, in /app"
    assert card["diff"].endswith("a \n+rm -rf <U+202E>~")
    assert "a secret in it is hidden" in (await ask(command="x sk-ant-" + "a" * 30))["title"]
    card = await ask(edits=(Edit("f", "a", "b"), Edit("f", "c", "d")))
    assert card["diff"] == "--- f\n+++ f\n@@ -1 +1 @@\n-a\n+b\n--- f\n+++ f\n@@ -1 +1 @@\n-c\n+d"
    card = await ask(edits=(Edit("f", "", "x " * 2**20),))
    assert (card["state"], card["reason"]) == (
        "refused",
        "It is over the limit of 1 MiB, too large to show.",
    )


@pytest.fixture
async def beside_a_phone(tmp_path):
    async with open_world(tmp_path) as rig:
        yield rig


@pytest.mark.parametrize(("channels", "sounds"), [(None, [False, True]), ([], [True])])
async def test_the_end_of_a_watched_agent_sounds_once(
    autojump_clock, beside_a_phone, channels, sounds
):
    await beside_a_phone.watch("agent.finished", channels=channels)
    with beside_a_phone.store.transaction() as tx:
        note = records.begin(tx, ADA, "Go")

    run_of(beside_a_phone, note)._close(Ended("completed"))
    await settle()

    told = [
        it for it in beside_a_phone.world.delivered["phone"] if "has finished" in it.data["text"]
    ]
    assert [not it.silent for it in told] == sounds


@pytest.mark.parametrize(
    ("path", "shown"),
    [("/app/src/a.py", "src/a.py"), ("/app/../a.py", "../a.py"), ("/apple/a.py", "/apple/a.py")],
)
async def test_a_request_names_its_folder_once(path, shown):
    request = Permission(id="1", tool="Write", arguments={}, edits=(Edit(path, "", "x"),))

    card = await card_for(ADA, request, EPOCH)

    assert card.title == f"Agent ada asks to change {shown}, in /app"


async def test_a_command_shows_what_only_looks_like_a_password():
    command = "login --password q8Xv2Lm9Tn4Rb7 ghp_" + "a1" * 18
    request = Permission(id="1", tool="Bash", arguments={"command": command}, command=command)

    card = await card_for(ADA, request, EPOCH)

    assert card.diff == "+login --password q8Xv2Lm9Tn4Rb7 [redacted]"


async def test_a_reason_of_several_lines_stays_in_one():
    card = await card_for(ADA, Permission(id="1", tool="sh", arguments={}), EPOCH)
    failed = evolve(card, state=State.FAILED, reason="Exit code 3\r\n\noops\u2028Done: \x1b[2K")

    assert cards.card(None, failed).reason == "Exit code 3 / oops / Done: <U+001B>[2K"
    assert cards.receipt(failed).endswith(f". {cards.card(None, failed).reason}")


async def test_a_line_of_a_large_file_gets_a_card_and_a_wrong_claim_does_not(tmp_path):
    (tmp_path / "f").write_text("".join(f"row {number}\n" for number in range(150_000)))

    async def card_of(before):
        request = Permission(id="1", tool="Edit", arguments={}, edits=(Edit("f", before, "x\n"),))
        return await card_for(
            ADA, writes.checked(request, tmp_path, scrubbed_env(tmp_path / "owner")), EPOCH
        )

    assert "@@ -99998,7 +99998,7 @@" in (await card_of("row 100000\n")).diff
    assert (await card_of("no row")).reason == "f does not hold the text that the edit replaces."
