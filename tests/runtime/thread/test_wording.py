"""The thread's pure helpers: sources, obvious commands, and redaction of a stream."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from cognix._thread.shortcuts import Open, SearchDocs, StopIt, recognise
from cognix._timeline.redactor import StreamRedactor
from cognix._timeline.sources import shown_sources, unbacked
from cognix.plugin import Screen, Source, redact, register_secret

THEME, FONTS = Source("guide/look.md", "Change the theme"), Source("guide/look.md", "Fonts")
LOOK = Source("look.md", "Look")
RETURNED = [THEME, FONTS, LOOK]
SETTINGS = Screen("settings", "Configurações", "cognix:settings")


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        ("No citation.", RETURNED),
        ("See [guide/look.md].", [THEME, FONTS]),
        ("See guide/look.md.", [THEME, FONTS]),
        ("See [look.md#Look].", [LOOK]),
        ("See [guide/look.md#Change the theme].", [THEME]),
        ("See [this](guide/look.md#change-the-theme), or else.", [THEME]),
        ("See [guide/look.md#Invented].", [THEME, FONTS]),
    ],
)
def test_sources_are_narrowed_to_what_the_answer_cites(answer, shown):
    assert list(shown_sources(answer, RETURNED)) == shown


def test_a_citation_that_leaves_out_the_folders_means_the_page_that_was_given():
    assert shown_sources("See [look.md#Fonts].", [], offered=[THEME, FONTS]) == (FONTS,)
    assert unbacked("See [look.md] and [ook.md].", [THEME]) == ("ook.md",)


@pytest.mark.invariant(9)
def test_an_invented_citation_is_no_source_and_is_marked_as_unbacked():
    answer = (
        "Teleport [guide/teleport.md#How], [look.md], [a](../b.md), [c](https://d.example/e.md)."
    )

    assert shown_sources(answer, RETURNED) == (LOOK,)
    assert shown_sources(answer, []) == ()
    assert unbacked(answer, RETURNED) == ("guide/teleport.md",)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("stop", StopIt()),
        ("  Please STOP! ", StopIt()),
        ("pare", StopIt()),
        ("Open settings", Open(SETTINGS)),
        ("show me the settings page.", Open(SETTINGS)),
        ("abrir as configuracoes", Open(SETTINGS)),
        ("search the docs for node-07", SearchDocs("node-07")),
        ("docs: theme", SearchDocs("theme")),
        ("stop the build agent", None),
        ("stop?", None),
        ("open the pod bay doors", None),
        ("how do I open settings", None),
    ],
)
def test_only_a_whole_obvious_command_skips_the_model(text, meant):
    assert recognise(text, [SETTINGS]) == meant


def sift(text, cuts):
    redactor, ends = StreamRedactor(doubtful=True), sorted(cut % (len(text) + 1) for cut in cuts)
    pieces = [text[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True)]
    return "".join(map(redactor.feed, pieces)) + redactor.drain()


CUTS = st.lists(st.integers(0, 199), max_size=40)
WORDS = ["the token", " is ", "task-", "sk-", "key: ", "-----", "é", "http://a:1/", "\n", "ab"]


@given(st.lists(st.sampled_from(WORDS), max_size=30).map("".join), CUTS)
def test_a_stream_with_no_secret_comes_out_unchanged(text, cuts):
    assume(redact(text) == text)

    assert sift(text, cuts) == text


@pytest.mark.parametrize("words", ["An extraordinarily-long-word", "OK", "No", "It", "Go to"])
def test_ordinary_words_are_not_held_back(words):
    assert StreamRedactor().feed(words) == words


@pytest.mark.invariant(19)
@pytest.mark.parametrize(
    "secret",
    [
        "ghp_" + "Z9" * 18,
        "password: " + "Z9" * 5,
        "Bearer " + "Z9" * 9,
        "postgres://me:Z9Z9@db",
        "-----BEGIN PRIVATE KEY-----\n" + ("Z9" * 16 + "\n") * 2 + "-----END PRIVATE KEY-----",
        "knownZ9Z9Z9",
    ],
    ids=["shape", "label", "bearer", "url", "pem", "registered"],
)
@given(cuts=CUTS)
def test_a_secret_is_redacted_wherever_the_stream_cuts_it(secret, cuts):
    register_secret("knownZ9Z9Z9")

    out = sift(f"It is {secret} as you see.", cuts)

    assert "Z9" not in out
    assert out.startswith("It is ")
    assert out.endswith(" as you see.")
