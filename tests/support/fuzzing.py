"""Inputs that are nearly right: a valid one, with a few of its parts changed."""

import os
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

SCALE = int(os.environ.get("COGNIX_FUZZ", 1))
"""`COGNIX_FUZZ=50 pytest tests/fuzz` tries fifty times as many examples, and new ones each time."""

ODD_TEXTS = [
    *("", " ", "\n", "\0", "\ud800", "\u2028", "\x1b[2J", "é😀", "٣", "²", "İ", "a" * 5000),
    *("0", "-1", "9" * 5000, "/", "..", "#/", "{", "{}", "(", "[", "\\", '"', "%", "$"),
]
ODD_VALUES = [
    *(None, True, False, 0, 1, -1, 1.5, 2**63, 10**400, 1e308, float("inf"), float("nan")),
    *([], {}, [None], [[]], [{}], [1], ["a"], {"a": None}, {"type": []}, *ODD_TEXTS),
]


def fuzz(examples, strategy):
    """Run a test on that many values, given as its argument `example`."""
    tuned = settings(max_examples=examples * SCALE, derandomize=SCALE == 1)
    return lambda test: tuned(given(example=strategy)(test))


@st.composite
def mutated(draw, valid, most=3):
    """A JSON value with parts dropped, doubled, swapped for one another or made odd."""
    random = draw(st.randoms(use_true_random=True))  # evenly over a large value, and quickly
    for _ in range(draw(st.integers(1, most))):
        parts = list(_parts(valid))
        path, part = random.choice(parts[1:] or parts)
        choices = [[random.choice(ODD_VALUES)]] * 4 + [[], [part, part], [random.choice(parts)[1]]]
        if isinstance(part, str):
            at = random.randint(0, len(part))
            choices += [[part[:at]], [part[:at] + random.choice(ODD_TEXTS) + part[at:]]]
        if isinstance(part, dict) and part:
            key, odd = random.choice(list(part)), random.choice(ODD_TEXTS)
            choices += [[{(odd + k if k == key else k): v for k, v in part.items()}]]
        valid = _replaced(valid, path, random.choice(choices)) if path else valid
    return valid


def texts(*pieces, most=30):
    """Pieces of a language in any order, with a few odd ones among them."""
    piece = st.sampled_from([*pieces * 4, *(it for it in ODD_TEXTS if len(it) < 10)])
    return st.lists(piece, max_size=most).map("".join)


MARKDOWN = texts(
    *(
        "word",
        " ",
        "\n",
        "\n\n",
        "\r\n",
        "\t",
        "    ",
        "# ",
        "> ",
        "- ",
        "1. ",
        "[ ] ",
        "---",
        "===",
        ". ",
    ),
    *("*", "**", "_", "~~", "`", "```", "```py\n", "|a|b|\n", "|-|:-:|\n", "<b>", "<!--", "-->"),
    *("[", "](", ")", "![", "http://a.example/b", "<tg://x>", "javascript:a", "[a.md#B]", "%ff"),
    *(
        "&amp;",
        "&#0;",
        "&#10;",
        "&#xD800;",
        "\\",
        "👨‍👩‍👧",
        "🇧🇷",
        "e\u0301",
        ".. a:: b\n",
        ":r:`a`",
    ),
).map(lambda text: text.replace("\ud800", ""))
"""As the service stores text, with no half of a surrogate pair."""


def chunked(data):
    """The same bytes, cut at any places."""
    cuts = st.lists(st.integers(0, len(data)), max_size=12).map(sorted)
    return cuts.map(lambda at: [data[a:b] for a, b in pairwise([0, *at, len(data)]) if a < b])


@st.composite
def interleaved(draw, items, junk):
    """The items in their order, with junk between them."""
    mixed = list(items)
    for extra in draw(st.lists(junk, min_size=1, max_size=6)):
        mixed.insert(draw(st.integers(0, len(mixed))), extra)
    return mixed


def _parts(value, path=()):
    yield path, value
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _parts(child, (*path, key))


def _replaced(value, path, parts):
    """A copy with `parts` in the place of the one at `path`."""
    key, *rest = path
    if rest:
        parts = [_replaced(value[key], rest, parts)]
    if isinstance(value, list):
        return [*value[:key], *parts, *value[key + 1 :]]
    return {**value, key: parts[0]} if parts else {k: v for k, v in value.items() if k != key}
