import io
import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cognix_plugins.surfaces.terminal.markdown import Markdown, closed_length
from cognix_plugins.surfaces.terminal.reply import Reply
from cognix_plugins.surfaces.terminal.screen import Screen, clean
from tests.support.records import message

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
ANSWER = """\
# Title

First paragraph
goes on.

1. one

2. two

```python
a = 1

b = 2
```

| key | value |
|---|---|
| k | v |

Heading
-------

> quoted

Last 🙂.
"""
AWKWARD = [
    *("\x1b[2J", "\x1b]52;c;AAAA\x07", "\x9b31m", "\r", "\b", "\x85", "\u2028", "\ud800", "\t"),
    *("\u202e", "\u2066", "\u200f", "&#x202e;", "&#27;", "&#10;", "&rlm;", "&#13;"),
    *("[a](http://x/\u202e)", "<http://x/%1B%E2%80%AE>", "![a](b)", "[link=x]a[/]", "[/]"),
    *("\n", "\n\n", "```", "> ", "- ", "|a|b|\n|-|-|\n", "# ", "`", "┏ Confirm", "界" * 30, "x"),
]


class Tty(io.StringIO):
    def isatty(self):
        return True

    @property
    def text(self):
        return COLOUR.sub("", self.getvalue())


@pytest.fixture(autouse=True, scope="module")
def narrow_terminal():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COLUMNS", "40")
        patch.setenv("TERM", "xterm")
        yield


def rendered(text):
    tty = Tty()
    Screen(tty).show(Markdown(text))
    return tty.text


def new_reply(*, thinking=True):
    tty = Tty()
    screen = Screen(tty)
    return Reply(screen, screen, thinking=thinking, prefix="/"), tty


def finished(text, **fields):
    return message(text, outcome="completed", **fields)


@pytest.mark.parametrize(
    ("closed", "still_open"),
    [
        ("", "A paragraph\n"),
        ("A paragraph\n\n", "Next"),
        ("# Heading\n", ""),
        ("", "```\ncode\n\nmore\n"),
        ("```\ncode\n```\n", ""),
        ("", "- one\n\n"),
        ("- one\n\n", "After\n"),
        ("", "| a |\n|---|\n| 1 |\n"),
        ("", "    indented\n\n"),
    ],
)
def test_a_block_is_closed_only_when_nothing_can_extend_it(closed, still_open):
    assert closed_length(closed + still_open) == len(closed)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.integers(0, len(ANSWER)), max_size=40))
def test_an_answer_looks_the_same_however_it_is_cut_and_repeated(cuts):
    reply, tty = new_reply()
    for end in sorted(cuts):
        reply.update(message(ANSWER[:end]))
        reply.update(message(ANSWER[: end // 2]))
    reply.update(finished(ANSWER))

    assert tty.text == rendered(ANSWER)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(AWKWARD), max_size=12).map("".join))
def test_no_text_steers_the_terminal_or_reaches_the_margin(text):
    tty = Tty()
    screen = Screen(tty)
    screen.show(Markdown(text))
    screen.show(text)
    screen.table([(text, text)])

    categories = {unicodedata.category(char) for char in tty.text.replace("\n", "")}
    assert not categories & {"Cc", "Cf", "Cs", "Zl", "Zp"}
    for line in tty.text.splitlines():
        assert line == "" or line.startswith("  ")
        assert sum(1 + (unicodedata.east_asian_width(char) == "W") for char in line) <= 40


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("[the docs](http://else.test)", "the docs (http://else.test)"),
        ("![logo](http://else.test/a)", "http://else.test/a"),
        ("<div>kept</div>", "<div>kept</div>"),
        ("[x]: http://else.test", "[x]: http://else.test"),
        ("[bold red]a[/] :smile:", "[bold red]a[/] :smile:"),
    ],
)
def test_markup_hides_nothing(text, shown):
    assert shown in rendered(text)


def test_a_wide_table_is_folded_and_not_cut():
    assert rendered(f"| a | b |\n|-|-|\n| {'x' * 90} | y |").count("x") == 90


def test_emoji_and_other_scripts_are_left_alone():
    text = "👩\u200d💻 ❤\ufe0f می\u200cخواهم ação\u00a0界"

    assert clean(text) == text


def test_thinking_can_be_hidden():
    for thinking, expected in [(True, "~ Hmm\n\n  Yes\n"), (False, "  Yes\n")]:
        reply, tty = new_reply(thinking=thinking)
        reply.update(finished("Yes", thinking="Hmm"))
        assert tty.text == expected


def test_a_running_step_is_the_verb_and_then_one_line():
    reply, tty = new_reply()
    step = {"id": "1", "tool": "docs_search", "label": "Searching", "summary": "", "action": None}
    reply.update(message(steps=[{**step, "state": "running"}]))
    assert (reply.verb, tty.text) == ("Searching", "")

    reply.update(message(steps=[{**step, "state": "failed"}]))
    reply.update(finished("", steps=[{**step, "state": "failed"}]))
    assert tty.text == "· Searching (failed)\n"


def test_a_link_can_name_only_a_command_that_changes_nothing():
    reply, tty = new_reply()
    links = [
        {"name": name, "title": name, "url": f"cognix:{name}"} for name in ("memory", "confirm")
    ]
    reply.update(finished("", links=links))

    assert tty.text == "→ Show me memory: /memory\n→ Show me confirm: cognix:confirm\n"
