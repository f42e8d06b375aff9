"""Replace a generator's shortcodes and tags in Markdown with the words that they would show."""

import re

from .code import Code

_TAG = re.compile(
    r"\{\{[<%](?!/\*)(?P<hugo>(?:(?!\{\{).){1,2000}?)[>%]\}\}"
    r"|\{%(?P<liquid>(?:(?!\{%).){1,2000}?)%\}"
    r"|(?P<variable>\{\{ *(?:site|page|include)\.[^{}\n]{1,200}\}\}"
    r"|\{\{#[a-z_]+ [^{}\n]{1,200}\}\})"
    r"|^[ \t]*(?:/{3,}|:{3,}|!!!|\?\?\?\+?)(?P<box>[ {\w][^\n]{0,200}|)$",
    re.S | re.M,
)
_ESCAPED = re.compile(r"(\{\{[<%])/\*((?:(?!\{\{).){1,2000}?)\*/([>%]\}\})", re.S)
_ARGUMENT = re.compile(r"""(?:([\w-]+)=)?(?:"([^"]*)"|'([^']*)'|`([^`]*)`|(\S+))""")
_SHOWN = ("title", "text", "caption", "alt", "label", "name", "header", "heading", "content")
_CODE = re.compile(r"highlight|code(?:[-_]?(?:toggle|block))?")
_VERSION = re.compile(r"v?\d+\.\d[\w.-]*")


def as_words(text: str) -> str:
    if not _TAG.search(text) and not _ESCAPED.search(text):
        return text
    code, is_raw = Code(text), False
    open_block = ""

    def replace(found: re.Match[str]) -> str:
        nonlocal is_raw, open_block
        start, liquid = found.start(), found["liquid"]
        tag = (found["hugo"] or liquid or "").strip("- \n")
        if code.in_span(start) and not found["hugo"] and tag not in ("raw", "endraw"):
            return found[0]
        if liquid and tag in ("raw", "endraw"):
            is_raw = tag == "raw"
            return ""
        name, _, arguments = " ".join(tag.split()).partition(" ")
        if open_block and name in (f"/{open_block}", f"end{open_block}"):
            open_block = ""
            return "````"
        before = text[max(start - 200, 0) : start].rpartition("\n")[2]
        is_indented = not found["hugo"] and before.startswith(("    ", "\t"))
        if is_raw or open_block or is_indented or code.in_block(start) or code.in_span(start):
            return found[0]
        if found["box"] is not None:
            return _box(found["box"])
        opens = _CODE.fullmatch(name) and not tag.endswith("/") and not before.strip()
        if opens and name in closed and text.startswith("\n", found.end()):
            open_block = name
            return "````"
        return _words(name, arguments.removesuffix("/"), is_liquid=bool(liquid))

    closed = set(re.findall(r"(?:\{\{[<%] */|\{%-? *end)([\w-]+)", text))
    return _ESCAPED.sub(r"\1\2\3", _TAG.sub(replace, text))


def _box(opening: str) -> str:
    """`tip | Title` of an admonition gives `Tip Title`."""
    words = " ".join(re.sub(r'[{}|"\[\]]', " ", opening).split())
    return words[:1].upper() + words[1:]


def _words(name: str, arguments: str, *, is_liquid: bool) -> str:
    pairs = [(key, "".join(value)) for key, *value in _ARGUMENT.findall(arguments)]
    if shown := [value for key, value in pairs if key in _SHOWN]:
        return " ".join(shown)
    if version := next((value for _, value in pairs if _VERSION.fullmatch(value)), None):
        return f"({re.sub('[-_]', ' ', name)} {version})"
    if is_liquid and name not in ("link", "tab"):
        return ""
    return " ".join(value for key, value in pairs if not key)
