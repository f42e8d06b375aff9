"""Markdown, long texts and cards, as Telegram is asked to show them."""

from datetime import UTC

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cognix_plugins.surfaces.telegram import cards
from cognix_plugins.surfaces.telegram.markdown import render
from cognix_plugins.surfaces.telegram.text import Text, split
from tests.support import records
from tests.support.telegram import Message, check_text

FAMILY, FLAG = "👨‍👩‍👧‍👦", "🇧🇷"


def shown(text, limit=4096):
    messages = [Message(0, 0, False, it.plain, it.entities()) for it in split(text, limit)]
    for message in messages:
        check_text(message.text, message.entities)
    return messages


def action(text, **fields):
    diff = f"--- before\n+++ after\n@@ -0,0 +1 @@\n{text}"
    plain = {"diff": diff, "expires_at": "2030-01-15T12:30:00Z", "note": "This cannot be undone."}
    return records.card(**plain | fields)


@pytest.mark.parametrize(
    ("markdown", "plain", "styles"),
    [
        (
            "😀 **a** *b* ~~c~~",
            "😀 a b c",
            {"bold": ["a"], "italic": ["b"], "strikethrough": ["c"]},
        ),
        ("# Title\ntext", "Title\n\ntext", {"bold": ["Title"]}),
        ("**a `b` c**", "a b c", {"bold": ["a ", " c"], "code": ["b"]}),
        ("[`a`](https://a.example)", "a", {"text_link": ["a"], "code": []}),
        ("![](https://a.example/i)", "https://a.example/i", {"text_link": ["https://a.example/i"]}),
        ("[go](tg://resolve?domain=x)", "go (tg://resolve?domain=x)", {"text_link": []}),
        (
            "**a** [b](http://localhost:8445/x) [c](http://c.example:99999) [d](http://10.0.0.1)",
            "a b (http://localhost:8445/x) c (http://c.example:99999) d",
            {"bold": ["a"], "text_link": ["d"]},
        ),
        ("```py\nif a:\n    **b**\n```", "if a:\n    **b**", {"pre": ["if a:\n    **b**"]}),
        ("> a\n>\n> > b", "a\n\nb", {"blockquote": ["a\n\nb"]}),
        ("- a\n  - b\n- c\n\n3. d\n4. e", "• a\n    • b\n• c\n\n3. d\n4. e", {}),
        ("| a | b |\n|-|-|\n| 1 | 2 |", "a | b\n1 | 2", {"bold": ["a", "b"]}),
        ("<u>a</u> & snake_case_name 2*3 **", "<u>a</u> & snake_case_name 2*3 **", {"italic": []}),
        ("[a]: https://a.example", "[a]: https://a.example", {}),
    ],
)
def test_markdown_becomes_text_and_entities(markdown, plain, styles):
    [message] = shown(render(markdown))
    assert message.text == plain
    assert {kind: message.styled(kind) for kind in styles} == styles


def test_a_bold_span_across_the_limit_is_bold_on_both_sides():
    bold = " ".join(["strong😀"] * 300)
    first, second = shown(render(f"{'word😀 ' * 500}**{bold}** {'end ' * 200}"))
    assert " ".join(first.styled("bold") + second.styled("bold")) == bold


@pytest.mark.parametrize(
    ("markdown", "kind", "whole"),
    [
        ("\n```\n" + "a b\n\n" * 100 + "z\n```", "pre", "a b\n\n" * 100 + "z"),
        ("`" + "a b " * 100 + "z`", "code", "a b " * 100 + "z"),
        ("[" + "a b " * 100 + "z](https://a.example)", "text_link", "a b " * 100 + "z"),
    ],
    ids=["block", "code", "link"],
)
def test_code_or_a_link_that_fits_a_message_is_not_cut(markdown, kind, whole):
    messages = shown(render(f"{'word ' * 780}{markdown}"))
    assert [message.styled(kind) for message in messages] == [[], [whole]]


def test_a_bare_address_is_not_cut():
    address = f"https://a.example/{'x' * 3000}"
    assert shown(render(f"{'word ' * 300}{address}"))[-1].text == address


def test_code_longer_than_a_message_is_cut_between_lines_and_stays_code():
    code = "\n".join(f"    line({number})" for number in range(900))
    messages = shown(render(f"```python\n{code}\n```"))
    assert "\n".join(message.styled("pre")[0] for message in messages) == code
    assert {message.entities[0]["language"] for message in messages} == {"python"}


@pytest.mark.parametrize("character", [FAMILY, FLAG, "👍🏽", "e\u0301"])
@pytest.mark.parametrize("lead", ["", "x", "xyz"])
def test_no_emoji_or_letter_is_cut(character, lead):
    pieces = [message.text for message in shown(Text(lead + character * 60), limit=50)]
    assert "".join(pieces) == lead + character * 60
    assert {piece.replace(character, "") for piece in pieces} == {lead, ""}


def test_no_formatting_is_lost_to_the_limit_on_entities():
    messages = shown(render("**a** b " * 250))
    assert sum(len(message.styled("bold")) for message in messages) == 250


@pytest.mark.parametrize(
    ("before", "after"), [(">", ""), ("- ", ""), ("*a ", " b*"), ("![", "](u)")]
)
@pytest.mark.parametrize("depth", [9, 10, 19, 20, 700])
def test_deep_nesting_keeps_its_text(before, after, depth):
    assert "deep" in render(f"First\n\n{before * depth}deep{after * depth}").plain


def test_a_text_past_the_limit_stays_as_it_is():
    assert render("**a** " * 9000) == Text("**a** " * 9000)


PIECES = [*"*_`>#|[] \n", "**", "~~", "\n\n", "```", "- ", "](http://a.b)", "word", FAMILY, FLAG]


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from(PIECES), min_size=10, max_size=80).map("".join), st.integers(12, 60)
)
def test_any_markdown_gives_messages_that_telegram_takes_and_loses_nothing(markdown, limit):
    text = render(markdown)
    pieces = [message.text for message in shown(text, limit)]
    assert "".join("".join(pieces).split()) == "".join(text.plain.split())
    assert all(len(piece.encode("utf-16-le")) <= 2 * limit for piece in pieces)


def test_a_card_over_several_messages_has_its_buttons_after_its_last_line():
    lines = [f"+line {number}" for number in range(1000)]
    *others, last = posts = cards.draw(action("\n".join(lines)), UTC, "")
    assert set(lines) <= {line for post in posts for line in post.text.plain.split("\n")}
    assert [bool(post.buttons) for post in others] == [False, False]
    assert [button.label for button in last.buttons] == ["Confirm", "Deny"]
    assert last.text.plain.endswith("This cannot be undone.\nExpires at 12:30.")


def test_a_long_note_is_whole_and_context_keeps_its_margin():
    card = action(f" -5 degrees\n+{'😀' * 1700}", note="Mind this. " * 100)

    posts = cards.draw(card, UTC, "")

    shown = " ".join(post.text.plain for post in posts)
    assert shown.count("Mind") == 100
    assert "\n -5 degrees" in shown
    assert [bool(post.buttons) for post in posts] == [False, True]
    for post in posts:
        check_text(post.text.plain, post.text.entities())


def test_the_fullest_card_has_room_for_the_longest_verdict():
    closed = action("😀" * 3600, state="failed", headline="Failed", reason="😀" * 500)
    for post in cards.draw(closed, UTC, ""):
        check_text(post.text.plain, post.text.entities())
        assert not post.buttons
    assert "Failed (by Cognix). 😀" in post.text.plain
