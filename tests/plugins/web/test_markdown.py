import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cognix_plugins.surfaces.web.markdown import whole_blocks

BLOCKS = [
    "A paragraph 🙂\nwith **two** lines",
    "# A heading",
    "- one\n- two\n  - nested\n- three",
    "1. first\n\n1. second\n\n   more of it",
    "```sh\nls\n\nls -l\n```",
    "| a | b |\n|---|--:|\n| 1 | 2 |\n| 3 | 4 |",
    "> quoted\n> - item",
    "    indented\n\n    code",
    "Underlined\n===",
    "[late]: https://example.com\nsee [late]",
]


def nodes(text):
    return whole_blocks(text, final=True).nodes


def elements(tree):
    for node in tree:
        if isinstance(node, list):
            yield node
            yield from elements(node[2:])


def streamed(chunks):
    """As the page does it."""
    drawn, rest, in_list = [], "", False
    for index, chunk in enumerate(chunks, 1):
        rest += chunk
        blocks = whole_blocks(rest, final=index == len(chunks))
        if in_list and blocks.nodes:
            drawn[-1] += blocks.nodes.pop(0)[2:]
        drawn += blocks.nodes
        in_list = blocks.in_list if blocks.used else in_list
        rest = rest.encode("utf-16-le")[2 * blocks.used :].decode("utf-16-le")
    return drawn


@settings(max_examples=60)
@given(st.lists(st.sampled_from(BLOCKS), min_size=1, max_size=4), st.integers(1, 20), st.booleans())
def test_a_text_is_drawn_the_same_however_it_is_cut(blocks, size, crlf):
    text = "\n\n".join(blocks)
    sent = text.replace("\n", "\r\n") if crlf else text

    assert streamed([sent[at : at + size] for at in range(0, len(sent), size)]) == nodes(text)


@pytest.mark.parametrize(
    ("text", "settled"),
    [
        ("One.\n\nTw", "One.\n\n"),
        ("One.\nstill one", ""),
        ("```\ncode\n\nmore\n", ""),
        ("| a |\n|---|\n| 1 |\n", ""),
        ("- a\n- b\n- c", "- a\n"),
        pytest.param("One.\n\n" + "long " * 200_000, "One.\n\n", id="a very long line"),
    ],
)
def test_only_whole_blocks_are_given_while_a_text_grows(text, settled):
    assert whole_blocks(text, final=False).nodes == nodes(settled)


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <img src=x onerror=alert(1)> <button>Confirm</button>",
        "[a](javascript:alert(1)) [b](JaVaScRiPt:alert(1)) [c](java&#115;cript:alert(1))",
        "<javascript:alert(1)> [d](data:image/png;base64,AA) [e](cognix:settings)",
        "[f](//example.com) [g](/web/#login=x) ![h](data:image/png;base64,AA) [i](blob:x)",
    ],
)
def test_html_and_links_that_are_not_web_addresses_stay_text(text):
    assert [element[0] for element in elements(nodes(text))] == ["p"]


def test_an_image_is_only_a_link_to_it():
    link = ["a", {"href": "https://example.com/a.png"}, "chart"]

    assert nodes("![chart](https://example.com/a.png)") == [["p", {}, link]]


def test_a_task_list_has_boxes_and_other_brackets_stay():
    found = elements(nodes("[x] no\n\n- [ ] open\n- [x] done\n- *a*[x] no"))

    words = [element[-1] for element in found if element[0] == "p"]
    assert words == ["[x] no", "☐ open", "☑ done", "[x] no"]


def test_citations_and_bare_addresses_are_found_outside_code():
    found = list(elements(nodes("See [a/b.md#The cap], https://example.com/x. `[c.md]`")))

    assert [element[:2] for element in found[1:]] == [
        ["cite", {"path": "a/b.md", "heading": "The cap"}],
        ["a", {"href": "https://example.com/x"}],
        ["code", {}],
    ]


@pytest.mark.parametrize(
    "text", ["> " * 3000 + "deep", "*" * 3000 + "deep" + "*" * 3000, "- " * 3000 + "deep"]
)
def test_deep_nesting_loses_no_words(text):
    assert "deep" in str(nodes(text))
