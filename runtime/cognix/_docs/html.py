"""Outline an HTML page without its menus. Its text becomes plain Markdown, with no links."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from .outline import Outline, Section
from .text import Unusable, as_text, fenced, without_controls

_CONTENT = (
    ".theme-doc-markdown, .vp-doc, .md-content__inner, .td-content, .sl-markdown-content",
    "main article, [role=main] article",
    "main, [role=main]",
    "article",
    "#content, #main-content, #main, .content",
)
"""Where a page's own text is, most exact first."""
_UNSEEN = "script, style, template, noscript, svg, iframe, select, dialog, input, textarea"
_MENUS = (
    "nav, [role=navigation], [role=search], [role=banner], [role=contentinfo], footer, button, "
    "[aria-hidden=true], .headerlink, .hash-link, .header-anchor, .viewcode-link, .sr-only, "
    ".visually-hidden, .linenos, .lineno, .lnt, .ln, .line-numbers-wrapper, span.lang, "
    ".toctree-wrapper, .md-source-file, .related"
)
_MENU_NAME = re.compile(
    r"(?:^|[\s_-])(?:nav|navbar|navigation|menu|sidebar|sphinxsidebar|breadcrumbs?|toc|footer"
    r"|pagination|pager|skip|cookie)(?:$|[\s_-])",
    re.I,
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = {
    *("p", "div", "section", "article", "aside", "header", "main", "blockquote", "figure"),
    *("figcaption", "details", "summary", "dl", "dt", "dd", "ul", "ol", "hr", "table", "tr"),
    *("td", "th", "caption", "label", *_HEADINGS),
}
_TEMPLATE = re.compile(
    r"\{%-? *(?:extends|block|include|macro|if|for)\b"
    r"|\{\{-? *(?:(?:define|partial|range|with|if|end)\b|[.$]\w)"
)
_CHARSET = re.compile(rb"""<meta[^<>]{0,200}charset=["']?([\w-]{1,30})""", re.I)
_LANGUAGE = re.compile(r"\b(?:language|lang|highlight)-(?!default|none)([\w+#]{1,20})")
_BREAK = "\0"
"""Stands around each heading's number in the text. No parsed page holds one."""
_MAX_DEPTH = 200


class Document:
    """A parsed page. Raises `Unusable`."""

    def __init__(self, data: bytes, charset: str | None = None) -> None:
        self._tree = LexborHTMLParser(_decoded(data, charset))
        self.links = [it.attrs.get("href") or "" for it in self._tree.css("a[href]")]
        if refresh := re.search(r"url=['\"]?([^'\"]+)", self._meta("http-equiv=refresh"), re.I):
            self.links.append(refresh[1])
        self._redirects = bool(refresh)
        self.base = self._attribute("base[href]", "href")
        """What its links are relative to, if it says."""

    def outline(self) -> Outline:
        """Takes the page apart, so it can be called once."""
        if self._redirects:
            raise Unusable("only leads to another page")
        named = self._tree.css_first("head > title")
        title = _line(named.text()) if named else ""
        canonical = self._attribute("link[rel=canonical]", "href").partition("#")[0]
        _remove(self._tree.css(_UNSEEN))
        content = self._content()
        _remove([it for it in content.css(_MENUS) if it != content and not _holds_text(it)])
        _remove([it for it in content.css("div, aside, ul, header, a") if _is_menu(it, content)])
        sections = list(_Writer().sections(content))
        prose = re.sub(r"(?s)(`+).*?\1", "", "\n".join(it.text for it in sections))
        if not canonical and _TEMPLATE.search(prose):
            raise Unusable("a template, not a page")
        if not any(it.text.strip() for it in sections):
            raise Unusable("no text but menus, or it needs JavaScript")
        first = next((it.heading for it in sections if it.level == 1), "")
        url = canonical if re.fullmatch(r"https?://\S+", canonical) else None
        return Outline(sections, first or title, _line(self._meta("name=description")), url)

    def _content(self) -> LexborNode:
        for selector in _CONTENT:
            found = self._tree.css(selector)
            if found and all(_is_within(it, found[0]) for it in found[1:]):
                return found[0]
        if not (body := self._tree.body):
            raise Unusable("empty")
        _remove([it for it in body.css("body > header, body > aside") if it.css_first("a, nav")])
        return body

    def _meta(self, which: str) -> str:
        return self._attribute(f"meta[{which} i]", "content")

    def _attribute(self, selector: str, name: str) -> str:
        node = self._tree.css_first(selector)
        return without_controls((node and node.attrs.get(name)) or "").strip()


def _decoded(data: bytes, charset: str | None) -> str:
    if not charset and (declared := _CHARSET.search(data[:2048])):
        charset = declared[1].decode()
    if charset and not charset.lower().startswith("utf") and not data.startswith(b"\xef\xbb\xbf"):
        try:
            data = data.decode(charset, "replace").encode(errors="replace")
        except (LookupError, UnicodeError):
            raise Unusable(f"in an unknown encoding, {charset[:30]!a}") from None
    return as_text(
        data if data.startswith((b"\xff\xfe", b"\xfe\xff")) else data.replace(b"\0", b"")
    )


def _remove(nodes: list[LexborNode]) -> None:
    for node in reversed(nodes):  # children before their parents
        node.decompose(recursive=False)


def _is_within(node: LexborNode | None, outer: LexborNode) -> bool:
    while node and node.mem_id != outer.mem_id:
        node = node.parent
    return node is not None


def _holds_text(node: LexborNode) -> bool:
    """A tab's name, a closed tab's content and a folded question look like controls."""
    role, parent = node.attrs.get("role"), node.parent
    return role in ("tab", "tabpanel") or bool(
        node.tag == "button" and parent and parent.tag in _HEADINGS and len(node.text()) > 12
    )


def _is_menu(node: LexborNode, content: LexborNode) -> bool:
    """Named like a menu, and mostly links. A wrapper such as `with-sidebar` is not."""
    names = f"{node.attrs.get('class') or ''} {node.attrs.get('id') or ''}"
    if node.mem_id == content.mem_id or not (node.tag == "aside" or _MENU_NAME.search(names)):
        return False
    linked = sum(len(it.text(strip=True)) for it in node.css("a"))
    return 2 * linked >= len(node.text(strip=True)) and not node.css_first("h1, pre")


def _line(text: str) -> str:
    return " ".join(without_controls(text).replace("\u200b", "").split())


class _Writer:
    def __init__(self) -> None:
        self._headings: list[tuple[int, str, str]] = []
        self._depth = 0

    def sections(self, content: LexborNode) -> Iterator[Section]:
        opening, *rest = self._children(content).split(_BREAK)
        yield Section(0, "", _tidy(opening))
        for number, text in zip(rest[::2], rest[1::2], strict=True):
            level, heading, anchor = self._headings[int(number)]
            yield Section(level, heading, _tidy(text), anchor)

    def _children(self, node: LexborNode) -> str:
        if self._depth >= _MAX_DEPTH:
            raise Unusable(f"nested more than {_MAX_DEPTH} deep")
        self._depth += 1
        parts: list[str] = []
        items = 0
        for child in node.iter(include_text=True):
            if child.tag == "li":
                items += 1
                text = self._item(child, f"{items}. " if node.tag == "ol" else "- ")
            else:
                text = self._node(child)
            if child.tag == "-text" and (not parts or parts[-1].endswith(("\n", " "))):
                text = text.lstrip(" ") if parts or node.tag in (*_BLOCKS, "li") else text
            if text:
                parts.append(text)
        self._depth -= 1
        return "".join(parts)

    def _node(self, node: LexborNode) -> str:
        match node.tag:
            case "-text":
                return re.sub(r"\s+", " ", without_controls(node.text_content or ""))
            case "br":
                return "\n"
            case "pre":
                return _code_block(node)
            case "code" | "kbd" | "samp" | "tt" if not node.css_first("pre"):
                return f"`{code}`" if (code := _line(node.text())) else ""
            case "table" if not node.css_first("pre, h1, h2, h3, h4, h5, h6, dt.sig, td table"):
                return self._table(node)
            case "dt" if node.id and "sig" in (node.attrs.get("class") or "").split():
                return f"{self._heading(7, node.id, node.id)}`{_line(node.text())}`\n\n"
            case str(tag) if tag in _HEADINGS and (name := _line(node.text()).strip("#¶ ")):
                return self._heading(int(tag[1]), name, _anchor(node))
            case str(tag) if tag in _BLOCKS:
                return f"\n\n{self._children(node)}\n\n"
        return self._children(node) if node.is_element_node else ""

    def _heading(self, level: int, name: str, anchor: str) -> str:
        self._headings.append((level, _line(name), anchor))
        return f"\n\n{_BREAK}{len(self._headings) - 1}{_BREAK}\n\n"

    def _item(self, node: LexborNode, marker: str) -> str:
        text = _tidy(self._children(node))
        if _BREAK in text:
            return f"\n\n{text}\n\n"
        return marker + text.replace("\n", "\n" + " " * len(marker)) + "\n" if text else ""

    def _table(self, node: LexborNode) -> str:
        rows = [
            [_line(self._children(cell)).replace("|", "\\|") for cell in row.css("th, td")]
            for row in node.css("tr")
        ]
        if rows:
            rows.insert(1, ["---"] * len(rows[0]))
        caption = [_line(it.text()) for it in node.css("caption")]
        return "\n".join(["\n", *caption, *(f"| {' | '.join(row)} |" for row in rows), "\n"])


def _tidy(text: str) -> str:
    return re.sub(r"\n(?: *\n)+", "\n\n", text).strip()


def _code_block(pre: LexborNode) -> str:
    for line_break in pre.css("br"):
        line_break.replace_with("\n")
    for line in pre.css("div"):
        if not line.text().endswith("\n"):
            line.insert_after("\n")
    around = [pre.css_first("code"), pre, pre.parent, pre.parent and pre.parent.parent]
    language = _LANGUAGE.search(" ".join(it.attrs.get("class") or "" for it in around if it))
    code = without_controls(pre.text())
    return f"\n\n{fenced(code, language[1] if language else '')}\n\n" if code.strip() else ""


def _anchor(heading: LexborNode) -> str:
    """Its own id, or that of a target in it or just before it, or of the section that it opens."""
    before = heading.prev
    while before and not before.is_element_node:
        before = before.prev
    places = [heading, *heading.css("[id], a[name]")]
    if not before or not before.text(strip=True):
        places += [it for it in (heading.parent, before) if it]
    names = (it.attrs.get("id") or it.attrs.get("name") for it in places)
    if name := next(filter(None, names), None):
        return name
    link = heading.css_first("a[href^='#']")
    return unquote((link.attrs.get("href") or "")[1:]) if link else ""
