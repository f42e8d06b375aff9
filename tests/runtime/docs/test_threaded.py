import json

import attrs
import pytest
import trio

from cognix._docs import answers
from cognix._docs.index_file import locked
from cognix._docs.questions import strength_needed
from cognix._docs.threaded import ThreadedDocs
from cognix._home.folders import Home

PAGES = {
    "look.md": "# Themes\n\nChange the theme in the side panel.",
    "admin/backups.md": "# Backups\n\nA backup runs each night.",
    "admin/users.md": "# Users\n\nInvite a user by email.",
    "CHANGELOG.md": "# Changes\n\nFixed a crash.",
}
QUESTION = "How do I change the theme?"


@pytest.fixture
def docs(tmp_path, folder, indexed, monkeypatch):
    (manual := tmp_path / "manual").mkdir()
    (manual / "cards.md").write_text("# Cards\n\n" + "It is the card that you confirm. " * 9)
    monkeypatch.setattr("cognix._docs.library._manual", lambda: manual)
    monkeypatch.setattr("cognix._docs.threaded._PAUSE_SECONDS", 0)
    indexed(PAGES)
    return ThreadedDocs(lambda: {"main": [folder]}, Home.at(tmp_path / "home"))


def paths(passages):
    return [passage.path for passage in passages]


async def eventually(condition):
    while not await condition():  # noqa: ASYNC110
        await trio.sleep(0.05)


async def test_large_docs_are_indexed_in_the_background_and_say_so(
    docs, indexed, nursery, monkeypatch
):
    async def first(query):
        found = await docs.find([query])
        return found.note is None and found.passages and found.passages[0].text

    monkeypatch.setattr("cognix._docs.index._FEW_FILES", 1)
    early = await docs.find(["theme"])
    assert (early.passages, "still being indexed" in early.note) == ([], True)

    nursery.start_soon(docs.keep_current)
    await eventually(lambda: first("theme"))
    indexed({"look.md": "Themes are gone."})
    assert await docs.confident(QUESTION) == []
    await eventually(lambda: first("theme"))

    assert await first("theme") == "Themes are gone."


async def test_the_owner_is_told_of_indexing_until_it_ends(docs, nursery):
    async def is_told():
        return "being indexed" in (docs.progress or "")

    async def is_over():
        return docs.progress is None

    nursery.start_soon(docs.keep_current)
    await eventually(is_told)
    await eventually(is_over)

    assert paths(await docs.confident(QUESTION))[0] == "look.md"


async def test_a_question_gets_passages_only_from_a_finished_index(docs, tmp_path):
    assert (await docs.confident(QUESTION), docs.language()) == ([], None)

    await docs.search("anything")
    with locked(Home.at(tmp_path / "home").docs_index):
        assert paths(await docs.confident(QUESTION))[0] == "look.md"
    assert await docs.confident("How do I feed a zebra?") == []
    assert await docs.confident("Change the theme") == []
    assert docs.language() == "English"


async def test_passages_sent_with_a_question_fit_in_3_kb(docs, indexed):
    indexed({f"{n}.md": "# Quotas\n\n" + "Set a quota für é. " * 50 for n in range(3)})
    indexed({f"other{n}.md": "Nothing." for n in range(20)})
    await docs.search("anything")

    sent = await docs.confident("How do I set a quota?")

    assert len(sent) == 1
    assert len(json.dumps([attrs.asdict(passage) for passage in sent])) <= 3000


async def test_the_language_is_that_of_the_hosts_docs_and_not_the_manuals(docs, indexed):
    indexed({"guia.md": "Você pode mudar as configurações de tema no painel. " * 4})
    await docs.search("tema")

    assert docs.language() == "Portuguese"


async def test_another_phrasing_finds_what_the_first_misses(docs):
    weak = await docs.find(["keep my stuff safe"])
    found = await docs.find(["backups", "keep my stuff safe", "nightly backup"])

    assert (weak.passages, weak.outline) == ([], "look.md admin/{backups.md,users.md}")
    assert paths(found.passages) == ["admin/backups.md"]
    assert (await docs.find(["backups"])).outline is None


async def test_the_outline_of_many_pages_is_small_and_has_the_likeliest(docs, indexed):
    indexed({f"part{n}/page{n}.md": "Nothing." for n in range(120)} | {"z/z/z.md": "A zebra."})

    outline = (await docs.find(["zebra yak gnu okapi"])).outline

    assert len(outline) < 1250
    assert "z/z/z.md" in outline
    assert outline.endswith(" more")


def test_meaning_finds_a_page_that_shares_no_word_but_not_an_unrelated_one(indexed):
    index = indexed({"a.md": "Backups", "b.md": "Themes"})
    index.refresh()

    def found(*nearest):
        return paths(index.look(lambda it: answers.find(it, ["cópia"], 5, [nearest])).passages)

    assert found((99, 0.9), (1, 0.8), (2, 0.5)) == ["a.md"]
    assert found((1, 0.55), (2, 0.5)) == []


@pytest.mark.parametrize(
    ("message", "may_be_for_docs"),
    [
        ("how do I protect a branch", True),
        ("Can you tell me how to protect a branch?", True),
        ("What is a milestone?", True),
        ("Como protejo um ramo?", True),
        ("hi", False),
        ("hello, how are you?", False),
        ("protect the main branch", False),
        ("can you protect the main branch?", False),
        ("how many issues are open?", False),
        ("what failed today?", False),
        ("how do I fix this? " + "log line " * 99, False),
    ],
)
def test_commands_chat_and_live_questions_are_not_searched_for(message, may_be_for_docs):
    assert (strength_needed(message) is not None) == may_be_for_docs
