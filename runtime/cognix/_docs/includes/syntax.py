"""The include directives of the common generators."""

import re
from collections.abc import Callable, Iterator

import attrs

from ..code import Code

SIGNS = (b"{{", b"{%", b"{*", b"{!", b"8<-", b"include", b"<<<", b"import ", b"<Snippet")
"""A text that has none of these has no directive."""

_INLINE = r"[^\n]{1,500}?"
_ARGUMENT = re.compile(r"""(?:([\w-]+) *= *)?(?:"([^"]*)"|'([^']*)'|(\S+))""")
_OPTION = re.compile(r"^[ \t]*:?([\w-]+): *(.*)$", re.M)
_IMPORT = re.compile(
    r"""^import +(\w+)(?:, *\{[^{}\n]*\})? +from +["'](?:!*raw-loader!([^"'\n]+)"""
    r"""|([^"'\n]+)\?raw|([^"'\n]+\.mdx?))["']""",
    re.M,
)


@attrs.frozen
class Include:
    """A file that a page asks for, and which part of it."""

    target: str
    is_code: bool | None = None
    """None leaves it to the file's ending."""
    lines: str = ""
    """Such as `1-3,7,9-`."""
    region: str = ""
    """A part that comments in the file mark, or a Python class or function."""
    after: str = ""
    before: str = ""
    start_at: str = ""
    end_at: str = ""


@attrs.frozen
class Directive:
    start: int
    end: int
    includes: list[Include]
    in_code: bool = False


def directives(text: str, *, is_rest: bool) -> list[Directive]:
    """In order, and with none inside another."""
    found = sorted(_in_rest(text) if is_rest else _in_markdown(text), key=lambda it: it.start)
    kept: list[Directive] = []
    for directive in found:
        if not kept or directive.start >= kept[-1].end:
            kept.append(directive)
    return kept


def _in_rest(text: str) -> Iterator[Directive]:
    pattern = r"^[ \t]*(\.\. +(literal)?include:: *(\S.*)((?:\n[ \t]+:[\w-]+:.*)*))"
    for found in re.finditer(pattern, text, re.M):
        if not found[3].startswith("<"):  # docutils' own lists of characters
            yield Directive(*found.span(1), [_sphinx(found[2], found[3], found[4])])


def _in_markdown(text: str) -> Iterator[Directive]:
    code = Code(text)
    for pattern, read, works_in_code in _MARKDOWN:
        for found in pattern.finditer(text):
            start, end = found.span("all" if "all" in pattern.groupindex else 0)
            in_code = code.in_block(start)
            if not code.in_span(start) and (works_in_code or not in_code):
                yield Directive(start, end, [it for it in read(found) if it.target], in_code)
    imports = {it[1]: it for it in _IMPORT.finditer(text) if not code.in_block(it.start())}
    for found in re.finditer(r"<(\w+)(?:\s[^<>]{0,500})?/>|\{(\w+)\}", text) if imports else ():
        named, start = imports.get(found[1] or found[2]), found.start()
        if named and not code.in_block(start) and not code.in_span(start):
            include = Include(named[2] or named[3] or named[4], is_code=not named[4])
            yield Directive(*found.span(), [include])


def _sphinx(literal: str | None, target: str, options: str) -> Include:
    given = {key: value.strip().strip("\"'") for key, value in _OPTION.findall(options)}
    first, last = given.get("start-line", ""), given.get("end-line", "")
    span = f"{int(first[:9]) + 1 if first.isdecimal() else 1}-{last}" if first or last else ""
    return Include(
        target.strip(),
        is_code=bool(literal) or "literal" in given or "code" in given,
        lines=given.get("lines", span),
        region=given.get("pyobject", ""),
        after=given.get("start-after", ""),
        before=given.get("end-before", ""),
        start_at=given.get("start-at", ""),
        end_at=given.get("end-at", ""),
    )


def _myst(found: re.Match[str]) -> list[Include]:
    return [_sphinx(found["literal"], found["target"], found["options"])]


def _tag(found: re.Match[str]) -> list[Include]:
    """Hugo, Jekyll, GitBook, Mintlify and MkDocs' include-markdown."""
    given: dict[str, str] = {}
    for key, *value in _ARGUMENT.findall(found[1]):
        given.setdefault(key, "".join(value))
    target = next((given[it] for it in ("file", "path", "src", "page", "") if it in given), "")
    is_code = given.get("code") == "true" or None
    return [Include(target, is_code, after=given.get("start", ""), before=given.get("end", ""))]


def _with_colons(text: str, *, one_line: bool) -> Include:
    """`file:2:10`, `file:1:3,5:6` or `file:name`. To mdBook, `file:2` is one line."""
    target, _, part = text.strip().partition(":")
    if part.startswith("//"):
        return Include(text.strip())
    if not re.fullmatch(r"[\d:,]*", part):
        return Include(target, region=part)
    is_open = part.isdecimal() and not one_line
    return Include(target, lines=part.replace(":", "-") + ("-" if is_open else ""))


def _snippets(found: re.Match[str]) -> list[Include]:
    names = [name.strip() for name in found["names"].split("\n")]
    return [_with_colons(it, one_line=False) for it in names if not it.startswith(";")]


def _mdbook(found: re.Match[str]) -> list[Include]:
    return [_with_colons(found[1], one_line=True)]


def _fastapi(found: re.Match[str]) -> list[Include]:
    lines = re.search(r"(?:\bln\[|\[ln:)([\d:,-]+)\]", found[2])
    return [Include(found[1], lines=lines[1].replace(":", "-") if lines else "")]


def _vitepress(found: re.Match[str]) -> list[Include]:
    is_code = found[0].lstrip().startswith("<<<")  # whose braces only highlight lines
    lines = "" if is_code else (found.groupdict().get("lines") or "").replace(",", "-")
    return [Include(found["target"].strip(), is_code or None, lines, found["region"] or "")]


_Read = Callable[[re.Match[str]], list[Include]]
_SCISSORS = r"-+8<-+"
_FORMS: list[tuple[str, _Read, bool]] = [
    (
        (
            r"\{\{[<%] *(?:include[\w-]*|read(?:file)?|insert|snippet|code_sample) "
            rf"({_INLINE})/?[>%]\}}\}}"
        ),
        _tag,
        True,
    ),
    (r"\{%-?\s*include(?:_relative|_cached|-markdown)?\s([^%]{1,500}?)-?%\}", _tag, True),
    (rf"<Snippet ({_INLINE})/>", _tag, False),
    (rf"""^[ \t]*(?P<all>{_SCISSORS} +["'](?P<names>{_INLINE})["'])""", _snippets, True),
    (
        rf"^[ \t]*(?P<all>{_SCISSORS}\n(?P<names>(?:.*\n){{1,50}}?)[ \t]*{_SCISSORS})$",
        _snippets,
        True,
    ),
    (
        r"\{\{ *#(?:include|rustdoc_include|playground) +([^\s}]{1,300})[^}\n]{0,99}\}\}",
        _mdbook,
        True,
    ),
    (rf"\{{\* +([^\s*]{{1,300}}\.\w+)({_INLINE})\*\}}", _fastapi, False),
    (r"\{!>? *([^\s!\[]{1,300}\.\w+)([^!\n]{0,200})!\}", _fastapi, True),
    (
        (
            r"^[ \t]*(?P<all>(?P<fence>`{3,9}|:{3,9})\{(?P<literal>literal)?include\} *"
            r"(?P<target>\S.*)\n(?P<options>(?:.*\n){0,20}?)[ \t]*(?P=fence))"
        ),
        _myst,
        False,
    ),
    (
        (
            r"<!-- *@include: *(?P<target>[^\n#{>]{1,300}?)(?:#(?P<region>[\w-]+))?"
            r"(?:\{(?P<lines>\d*,\d*)\})? *-->"
        ),
        _vitepress,
        True,
    ),
    (
        r"^[ \t]*(?P<all><<< +(?P<target>[^\s#{]+\.\w+)(?:#(?P<region>[\w-]+))?.*)",
        _vitepress,
        False,
    ),
]
"""Each with what reads it, and whether its generator follows it inside a code block."""
_MARKDOWN = [(re.compile(pattern, re.M), read, in_code) for pattern, read, in_code in _FORMS]
