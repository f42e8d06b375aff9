"""What goes to the brain unasked, and what the reply then shows of it."""

import tomllib

import pytest

from cognix._store import gaps
from cognix.plugin import Passage
from cognix.testing import Service
from tests.support import agent
from tests.support.notes_app import NotesApp
from tests.support.rig import open_rig

PASSAGES = [
    Passage("look.md", "Theme", "Press T.", "https://docs.example/look#theme"),
    Passage("keys.md", "Keys", "T and K."),
]


@pytest.fixture
async def rig(tmp_path):
    async def confident(message):
        return PASSAGES

    async with open_rig(tmp_path) as rig:
        rig.runtime.docs.confident = confident
        yield rig


async def reply_to(rig, *pieces):
    turn = await rig.send("How do I change the theme?")
    await rig.say(*pieces)
    await rig.end()
    return rig.reply(turn)


@pytest.mark.invariant(9)
async def test_passages_go_with_the_message_as_a_step_and_only_a_cited_one_is_a_source(rig):
    reply = await reply_to(rig, "Press T [look.md#Theme].")

    assert "Press T." in rig.prompt
    assert [(it["tool"], it["state"]) for it in reply["steps"]] == [("docs_search", "done")]
    assert reply["sources"] == [{"path": "look.md", "heading": "Theme", "url": PASSAGES[0].url}]
    assert (reply["unbacked"], (await reply_to(rig, "Hello."))["sources"]) == ([], [])


async def test_none_go_while_the_docs_are_switched_off(rig):
    await rig.set(families={"docs": False})

    assert ((await reply_to(rig, "Hello."))["steps"], "Press T." in rig.prompt) == ([], False)


@pytest.mark.parametrize(
    "pieces",
    [
        ["[[cognix]] [[unknown]] I don't know [look.md]."],
        list("[[cognix]][[unknown]]\nI don't know [look.md]."),
        ["I don't know [look.md].", "[[unk", "nown]]"],
    ],
)
async def test_i_dont_know_needs_no_call_records_its_gap_and_shows_no_source(rig, pieces):
    reply = await reply_to(rig, *pieces)

    assert (reply["text"], reply["unanswered"]) == ("I don't know [look.md].", True)
    assert (reply["sources"], [it["question"] for it in gaps.listing(rig.store)]) == (
        [],
        ["How do I change the theme?"],
    )


def test_a_small_api_goes_whole_with_a_sessions_first_message(tmp_path):
    with NotesApp() as app:
        config = agent.config(tmp_path) | tomllib.loads(app.configure(tmp_path))
        with Service(tmp_path, config) as service:
            service.ask("Hello")
            service.ask("Hello")

    first, second = map(str, agent.records(tmp_path, "prompt"))
    assert ("PATCH /notes/{id}" in first, "DELETE /notes [only the owner]" in first) == (True, True)
    assert ("GET /stats" in first, "/notes" in second) == (False, False)
