"""Make a page, and a list of links, of what a site answered."""

import re
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

import attrs

from .. import formats
from ..html import Document
from ..outline import Outline
from ..roots import LLMS_FILES, WRITTEN_SUFFIXES, markdown_links
from ..text import Unusable, as_text
from .scope import absolute
from .site import Reply

_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)", re.I)
_SITEMAP = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex)[\s>]")


@attrs.frozen
class Reading:
    outline: Outline | None = None
    links: list[str] = attrs.Factory(list)
    lists: list[str] = attrs.Factory(list)
    """The links to further sitemaps and `llms.txt` files."""
    is_list: bool = False
    problem: str | None = None
    """Why it is no page, though its links count."""


def read(reply: Reply) -> Reading:
    """Raises `Unusable`."""
    path = PurePosixPath(unquote(urlsplit(reply.url).path))
    suffix = path.suffix.lower()
    if reply.data.startswith(b"%PDF-"):
        return Reading(formats.pdf(reply.data))
    if _HTML.match(reply.data):
        return _html(reply)
    if _SITEMAP.search(reply.data[:2000]) and suffix not in WRITTEN_SUFFIXES:
        return _sitemap(reply)
    if suffix not in WRITTEN_SUFFIXES and reply.kind in ("text/html", "application/xhtml+xml"):
        return _html(reply)
    if suffix not in WRITTEN_SUFFIXES and reply.kind != "text/markdown":
        raise Unusable(f"not a page, but {reply.kind[:60] or 'of no stated type'}")
    text = as_text(reply.data)
    links = _absolute(markdown_links(text), reply.url)
    if path.name == "llms.txt":
        lists = [it for it in links if it.endswith("/llms.txt")]
        pages = [it for it in links if not it.endswith(LLMS_FILES)]
        if pages or lists:
            return Reading(links=pages, lists=lists, is_list=True)
        return Reading(formats.written(suffix, text), links, is_list=True)
    return Reading(formats.written(suffix, text), [] if path.name in LLMS_FILES else links)


def _html(reply: Reply) -> Reading:
    document = Document(reply.data, reply.charset)
    links = _absolute(document.links, absolute(document.base, reply.url) or reply.url)
    try:
        return Reading(document.outline(), links)
    except Unusable as reason:
        return Reading(links=links, problem=str(reason))


def _sitemap(reply: Reply) -> Reading:
    try:
        root = ElementTree.fromstring(reply.data.strip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise Unusable(f"not a well-formed sitemap ({error})") from None
    links = _absolute([it.text or "" for it in root.iterfind("*/{*}loc")], reply.url)
    if root.tag.endswith("sitemapindex"):
        return Reading(lists=links, is_list=True)
    return Reading(links=links, is_list=True)


def _absolute(links: list[str], base: str) -> list[str]:
    distinct = dict.fromkeys(link.partition("#")[0] for link in links)
    return list(dict.fromkeys(filter(None, (absolute(it, base) for it in distinct if it))))
