"""Outline Markdown and MDX."""

import html
import re
from collections import Counter
from collections.abc import Iterator

from markdown_it import MarkdownIt

from .outline import Outline, Section
from .text import FRONT_MATTER

_FIELD = re.compile(r"^(\w+) *[:=](.*(?:\n[ -].*)*)", re.M)
_SUMMARY_FIELDS = ("description", "summary", "keywords", "tags", "sidebar_label")

_CODE_SPAN = r"(?P<code>`[^`\n]+`)"
_COMMENT = r"<!--(?:(?!<!--).)*?-->|\{/\*(?:(?!\{/\*).)*?\*/\}"
_TAG = r"</?(?:[A-Z][a-z][\w.]*|{})(?:\s(?:=>|[^<>]){{0,2000}})?/?>".format(
    "a|b|br|code|details|div|em|figure|h[1-6]|i|iframe|img|kbd|li|ol|p|small|span|strong|"
    "sub|summary|sup|table|tbody|td|th|thead|tr|ul|video"
)
_MARKUP = re.compile(f"{_CODE_SPAN}|{_COMMENT}|{_TAG}", re.S)
_LABEL = re.compile(r"\b(?:title|label|name)=\"([^\"]*)\"")
_MODULE_CODE = re.compile(
    r"^(?:import +(?:[{*'\"]|\w+(?:,| +from ))|export +(?:const|default|function|let|\{))"
    r".*(?:\n.+)*",
    re.M,
)
_ANCHOR = re.compile(r"(?: #+ )?\{:? ?[#.][^{}]*\}$")
_ID = re.compile(r"\{:? ?#([^\s{}]+)[^{}]*\}$")
_MAX_HEADING_SOURCE = 1000


def outline(text: str) -> Outline:
    fields: dict[str, str] = {}
    if (front := FRONT_MATTER.match(text)) and (pairs := _FIELD.findall(front[2])):
        fields = {key.lower(): " ".join(value.split()).strip("\"'>| ") for key, value in pairs}
        text = text[front.end() :]
    summary = " ".join(fields[key] for key in _SUMMARY_FIELDS if key in fields)
    return Outline(list(_sections(_without_markup(text))), fields.get("title", ""), summary)


def _blocks() -> MarkdownIt:
    """A parser of blocks alone, which also sees the Markdown inside HTML and JSX."""
    return MarkdownIt("commonmark").disable(["inline", "html_block"])


def _without_markup(text: str) -> str:
    """Drop comments, tags and MDX's imports and exports, except in code."""
    lines = text.split("\n")
    parts, done = [], 0
    # Components indent their children, so an indent does not make a block code here.
    for token in _blocks().disable("code").parse(text):
        if token.type == "fence" and token.map:
            start, end = token.map
            parts += [_prose("\n".join(lines[done:start])), *lines[start:end]]
            done = end
    return "\n".join([*parts, _prose("\n".join(lines[done:]))])


def _prose(text: str) -> str:
    return _MARKUP.sub(
        lambda found: found["code"] or " ".join(_LABEL.findall(found[0])),
        _MODULE_CODE.sub("", text),
    )


def _sections(text: str) -> Iterator[Section]:
    lines = text.split("\n")
    tokens = _blocks().parse(text)
    inline = MarkdownIt("commonmark")
    level, heading, anchor, done = 0, "", "", 0
    slugs = Counter[str]()
    for position, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            yield Section(level, heading, "\n".join(lines[done : token.map[0]]), anchor)
            level, done = int(token.tag[1]), token.map[1]
            source = tokens[position + 1].content[:_MAX_HEADING_SOURCE]
            heading = _plain(inline, source)
            anchor = given[1] if (given := _ID.search(source)) else _slug(heading, slugs)
    yield Section(level, heading, "\n".join(lines[done:]), anchor)


def _slug(heading: str, used: Counter[str]) -> str:
    """The id that GitHub gives a heading, as most generators do."""
    slug = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
    used[slug] += 1
    return slug if used[slug] == 1 else f"{slug}-{used[slug] - 1}"


def _plain(parser: MarkdownIt, heading: str) -> str:
    (parsed,) = parser.parseInline(_ANCHOR.sub("", heading))
    words = (" " if t.type == "softbreak" else t.content for t in parsed.children or ())
    return html.unescape("".join(words)).strip()
