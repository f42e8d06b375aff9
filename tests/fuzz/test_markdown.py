"""The other readers of Markdown. Their own tests check that a text may arrive in any pieces."""

from hypothesis import strategies as st

from cognix._docs.pages import MAX_PASSAGE, read_page
from cognix._docs.roots import Source
from cognix_plugins.surfaces.voice.speakable import sentences
from cognix_plugins.surfaces.web.markdown import whole_blocks
from tests.support.fuzzing import MARKDOWN, fuzz


def links(nodes):
    for _, attributes, *children in (node for node in nodes if isinstance(node, list)):
        yield from [attributes["href"]] if "href" in attributes else ()
        yield from links(children)


@fuzz(60, MARKDOWN)
def test_the_page_gets_all_of_a_text_and_no_link_that_runs(example):
    blocks = whole_blocks(example, final=True)

    assert blocks.used == len(example.encode("utf-16-le")) // 2
    assert all(it.startswith(("http://", "https://", "mailto:")) for it in links(blocks.nodes))


@fuzz(60, MARKDOWN)
def test_what_is_spoken_is_words_alone(example):
    for sentence in sentences(example, final=True):
        assert sentence.isprintable()
        assert not set(sentence) & set("*`#[]<>\\")


@fuzz(60, st.tuples(MARKDOWN, st.sampled_from([1, 40]), st.sampled_from([".md", ".rst", ".txt"])))
def test_no_markup_hides_the_start_of_a_docs_page_or_overfills_a_passage(tmp_path, example):
    markup, times, suffix = example
    page = tmp_path / f"page{suffix}"
    page.write_bytes(f"Find me.\n\n{markup * times}".replace("\0", "").replace("\x1b", "").encode())

    pieces = read_page(Source(page, 1, "")).pieces

    assert pieces[0].text.startswith("Find me.")
    assert max(len(piece.text) for piece in pieces) <= MAX_PASSAGE
