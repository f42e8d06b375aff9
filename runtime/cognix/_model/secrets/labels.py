"""Finds the value that follows a telling name: in settings, code, URLs, XML, commands and prose.

The marks or words between the two are the *link*. The link and its surroundings decide the `Tie`:
`PASSWORD=value` is data, while in `password = value` the value may be a variable.
"""

import re
from collections.abc import Iterator

from .literals import (
    QUOTE,
    bare_at,
    is_expression,
    quoted_at,
    secret_at,
    secret_in_element,
    to_its_end,
)
from .mentions import Mention
from .names import Kind, is_describing, kind_of, words_of
from .patterns import pattern
from .spans import Span
from .values import Look, Tie, is_secret, look_of, share_of_jargon

_CLOSE = rf"{QUOTE}?+\]?+\*{{0,2}}+"
_GAP = r"[ \t]{0,60}+"
_LINK = pattern(
    rf"""
      (?P<equals> (?:=(?![=>~])|%3D|\\u003d) (?![ \t]) )
    | (?P<assigned> {_CLOSE} (?: (?::\ ?[\w.\[\]&|' ]{{1,40}}?|\ string) \ =\ (?#after a type)
                               | {_GAP} (?:=>|:=|\??=(?![=~])) ) {_GAP} )
    | (?P<colon> {_CLOSE} \ ?(?:[:：]|%3A)(?!:|//) \*{{0,2}} {_GAP}
                (?P<below>(?:\r?\n){{1,2}}{_GAP})? )
    | (?P<element> ["']? (?:\ [\w:]{{1,30}}="[^<>\n]{{0,120}})? > )
    | (?P<argument> {QUOTE}\ ?,\s{{0,60}}+ (?={QUOTE}) | \((?={QUOTE})
                  | (?:{QUOTE}[)\]])? \ (?:\|\||\?\?|or)\ (?={QUOTE}) )
    | (?P<cell> {_CLOSE} {_GAP} [|│] {_GAP} | \ [-–—→]>?[ ] | ,(?=\w) | </t[dh]>\s{{0,60}}+<td> )
    | (?P<said> {_CLOSE} (?: \ (?:\d\d?|\([^()\n]{{1,30}}\)|temporária|provisória|nova|atual) )?
        (?P<about> \ (?:for|of|to|on|at|in|from|that|you|I|we|d[aeo]s?|para|pr[ao]|n[ao]|que)
                   (?:\ [^\s:=]{{1,40}}){{1,5}}? )?
        (?: (?P<mark>\ ?[:=])
          | \ (?: is|was|é|eh|era|foi|será|ficou|(?:will|should)\ be|(?P<to>to|as|para|pra)
                | (?:has\ been\ |was\ |is\ )?(?:(?:re)?set|changed)\ to )
            (?:\ (?:now|still|just|agora|est[ae]|ess[ae]))? \b:? )
        \s{{1,4}} )
    | (?P<space> (?P<next_item>["']?\r?\n{_GAP}-[ ]) | `?\*{{0,2}}[ \t]{{1,60}} )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CHANGED = pattern(r"\b(?:chang|set|reset|updat|rotat|tro[cq]|mud|alter|(?:re)?defin)", re.I)
_SAID_BEFORE = pattern(
    r"(?<!\S)`?([^\s`]{8,})`? (?:as|is|como|é) (?:the|my|your|an?|o|a|sua|minha)(?: \w+){0,2} \Z"
)
_SAID_HINT = pattern(r" (?:as|is|como|é) (?:\w+ ){1,3}\Z")
_ANY_SCHEME = pattern(r"[A-Z][\w-]{1,20} (?=[\w+/=.~-]{12})")
_OPENING_TAG = pattern(r"""(?:<(?:\w+:)?|(?:name|key)=["'])\Z""")
_NETRC = pattern(r"\b(?:machine|login) \S+\s+\Z")
_ARTICLE = pattern(r"\b(?:the|an?|and|or|o|e|ou) \Z", re.IGNORECASE)

_LINE_START = pattern(r"""[ \t>*#+-]*+(?:export |set |ENV |ARG )?["']?(?P<words>(?:\w+ ){0,2})""")
_COMPLAINT = pattern(r"^(?:in|un|bad|wrong|no)|\w{3}ed ", re.IGNORECASE)
"""The start of an error's message, as in "Invalid password: ..." or "Expected token: ..."."""
_LINE_END = pattern(r"[ \t]*+(?:[\r\n#]|\\n|\Z)")
_ONE_WORD_LINE = pattern(r"\r?\n[ \t]*+(\S++)(?![^\r\n])")
_CLAUSE_END = pattern(r"[.,;!)]|[ \t]*+(?:[\r\n]|\Z)")
_MORE_WORDS = pattern(r"(?: [^\W_]++){1,24}(?=[ \t]*+(?:[\r\n]|\Z))")
_TO_SEMICOLON = pattern(r"(?: [^\s;=]++){1,8}(?=;)")
_ADJECTIVE = pattern(r"(?:ed|ing|ly|ble|ive|al|ous|ent|ant|less|ful|ary|[ai]d[ao]|vel|nte)$")

_COOKIE = pattern(r"[ ;]{0,3}([^\s=;]{1,100})=([^\s;\"'\\]*+)")
_COOKIE_ATTRIBUTES = ("path", "domain", "expires", "max-age", "samesite")
_MOST_COOKIES = 50
_ODBC_QUOTED = pattern(r"\{([^{}\s]{1,200})\}(?=;)")
_ITEM = pattern(
    r"""\s{0,60}+(?:["']?(?P<name>[\w-]{1,60})["']? ?(?:=>|[:=]) ?)?"""
    r"""(?P<quote>["'])(?P<value>[^"'\n]*+)(?P=quote)(?!:),?"""
)


def labelled(mention: Mention) -> Iterator[Span]:
    link = _LINK.match(mention.text, mention.end)
    if link and _leads_to_value(mention, link):
        yield from _linked(mention, link)
    said = _SAID_HINT.search(mention.before[-50:]) and _SAID_BEFORE.search(mention.before)
    if said and is_secret(said[1], mention.kind, Tie.NEAR):
        offset = mention.start - len(mention.before)
        yield offset + said.start(1), offset + said.end(1)


def _leads_to_value(mention: Mention, link: re.Match[str]) -> bool:
    if link["to"]:
        return bool(_CHANGED.search(mention.before))
    if "|" in link[0] and link["cell"]:  # a table's row begins with a bar, and an "or" does not
        line = mention.before.rpartition("\n")[2].lstrip()
        return line.startswith("|") or (not line and link[0] != "|")
    if link["next_item"]:  # a command's arguments, as a YAML list
        return mention.name.startswith("--")
    if link["element"]:
        return bool(_OPENING_TAG.search(mention.before))
    if mention.name == "PASS" and link["colon"]:  # a test's verdict
        return False
    if mention.name.lower() == "pass" and (link["space"] or link["about"]):  # the verb
        return not re.match(r"""[`"'*:]|\S*[=(]""", mention.text[link.end() : link.end() + 60])
    return True


def _linked(mention: Mention, link: re.Match[str]) -> Iterator[Span]:
    text, kind, position, name = mention.text, mention.kind, link.end(), mention.name.lower()
    if link["element"]:
        yield from secret_in_element(text, position, kind)
    elif link["argument"]:
        yield from _argument(mention, link)
    elif link["colon"] and name.endswith("cookie") and _COOKIE.match(text, position):
        yield from _cookies(text, position)
    elif name.endswith("authorization") and (scheme := _ANY_SCHEME.match(text, position)):
        yield from secret_at(text, scheme.end(), kind, Tie.LOOSE)
    elif braced := _ODBC_QUOTED.match(text, position):
        if look_of(braced[1]) >= Look.MIXED:
            yield braced.span(1)
    elif text.startswith(("[", "{", "("), position) and _ITEM.match(text, position + 1):
        yield from _items(text, position + 1, kind)
    elif span := quoted_at(text, position):
        if is_secret(text[slice(*span)], kind, _quoted_tie(mention, link)):
            yield span
    elif span := bare_at(text, position, in_query=mention.is_in_query):
        yield from _unquoted(mention, link, span)


def _argument(mention: Mention, link: re.Match[str]) -> Iterator[Span]:
    """The string in `set("token", "...")`, `setToken("...")` or `TOKEN or "..."`."""
    before = mention.before.rstrip("\"' ")
    if "," in link[0] and not before.endswith(("(", "[")):
        return
    is_setter = before.endswith("define(") or mention.name.rpartition(".")[2].startswith("set")
    tie = Tie.ASSIGNED if is_setter else Tie.LOOSE
    yield from secret_at(mention.text, link.end(), mention.kind, tie)


def _quoted_tie(mention: Mention, link: re.Match[str]) -> Tie:
    is_code = mention.text[link.end()] == "`"
    if link["equals"] and mention.name.isupper():
        return Tie.LOOSE if is_code else Tie.FIELD
    if link["cell"] or link["below"]:
        return Tie.LOOSE
    if link["space"] or link["said"]:
        is_plain = mention.kind is Kind.PASSWORD or mention.name.startswith("-")
        return Tie.ASSIGNED if is_plain and not is_code else Tie.LOOSE
    return Tie.ASSIGNED


def _unquoted(mention: Mention, link: re.Match[str], span: Span) -> Iterator[Span]:
    text, (start, end) = mention.text, span
    value, after = text[start:end], text[end : end + 80]
    if link["equals"] and _is_data(mention, value, after):
        is_metavariable = mention.name.startswith("-") and value.isupper() and value.isalpha()
        tie = None if is_metavariable else Tie.FIELD
        if mention.before.endswith(";") and (words := _TO_SEMICOLON.match(text, end)):
            end = words.end()
    elif is_expression(value):
        tie = None
    elif start > link.end() and text[start - 1] == " ":  # after a scheme, such as Bearer
        tie = Tie.LOOSE
    elif link["space"]:
        tie = _spaced_tie(mention, value, after)
    elif link["cell"] or link["below"]:
        is_cell = _begins_line(mention) if link[0] == "," else link["cell"]
        tie = Tie.LOOSE if is_cell or _LINE_END.match(after) else Tie.NEAR
    elif link["equals"] or link["assigned"]:
        tie = Tie.LOOSE if _may_be_variable(mention, link, value, after) else Tie.ASSIGNED
    elif (link["colon"] or link["mark"]) and _begins_line(mention):
        end = _end_of_passphrase(text, span) if mention.kind is Kind.PASSWORD else end
        is_whole = _LINE_END.match(text, end) and not _may_be_variable(mention, link, value, after)
        tie = Tie.ASSIGNED if is_whole else Tie.LOOSE
    else:
        is_chosen = mention.kind is Kind.PASSWORD and _is_odd_word(value)
        tie = Tie.ASSIGNED if is_chosen and _CLAUSE_END.match(after) else Tie.LOOSE
    if tie is not None and is_secret(text[start:end], mention.kind, tie):
        yield to_its_end(text, (start, end))
        if link["below"]:
            yield from _lines_alike(text, end, end - start)


def _lines_alike(text: str, position: int, length: int) -> Iterator[Span]:
    """The next lines that are one word of this length, as in a list of recovery codes."""
    while (line := _ONE_WORD_LINE.match(text, position)) and len(line[1]) == length:
        position = line.end()
        yield line.span(1)


def _is_data(mention: Mention, value: str, after: str) -> bool:
    """Whether `name=value` is a flag, a variable of the environment, or in a query or the like."""
    if mention.name.startswith("-") or mention.before.endswith(("?", "&", ";", "#")):
        return True
    is_code = after.startswith((",", ")")) or (value.endswith(("(", "[")) and is_expression(value))
    return mention.name.isupper() and not is_code


def _spaced_tie(mention: Mention, value: str, after: str) -> Tie | None:
    name = mention.name
    if value.startswith("("):
        return None
    if name.startswith("-"):
        if value.startswith("-") or (value.isupper() and value.isalpha()):
            return None
        return Tie.LOOSE if _ARTICLE.search(mention.before) else Tie.ASSIGNED
    if name == "password" and _NETRC.search(mention.before):
        return Tie.FIELD
    is_compound = len(words_of(name)) > 1 or name[1:].endswith(("pass", "pw"))
    if is_compound and _begins_line(mention) and _LINE_END.match(after):  # a directive
        return Tie.ASSIGNED if mention.kind is Kind.PASSWORD else Tie.LOOSE
    return Tie.LOOSE if name.lower() == "bearer" else Tie.NEAR


def _begins_line(mention: Mention) -> bool:
    """Whether the name is a line's label, alone or after a word or two such as "Admin"."""
    found = _LINE_START.fullmatch(re.split(r"\n|\\n", mention.before)[-1])
    return found is not None and not _COMPLAINT.search(found["words"])


def _may_be_variable(mention: Mention, link: re.Match[str], value: str, after: str) -> bool:
    """Whether an unquoted word may be a program's variable or type."""
    if not value.isidentifier() or (link["equals"] and after.startswith(";")):
        return False
    if after.startswith((",", ")", ";")) or re.match(r" [^\w#]| (?:if|or|and|for)\b", after):
        return True
    is_indented = mention.before.rpartition("\n")[2] != ""
    if link["assigned"]:
        return is_indented or "_" in value or share_of_jargon(value) >= 0.5
    is_setting = link["colon"] and mention.kind is Kind.PASSWORD
    return not is_setting and ("_" in value or not value.islower()) and share_of_jargon(value) > 0


def _end_of_passphrase(text: str, span: Span) -> int:
    """Where the value ends, if it is several words that are not a remark about the password."""
    start, end = span
    words = _MORE_WORDS.match(text, end)
    if not words or not text[start:end].islower():
        return end
    # Two words after padding are the cells of a row, as in `passwd:   files systemd`.
    is_row = words[0].count(" ") == 1 and text.endswith(("  ", "\t"), 0, start)
    return end if is_row or share_of_jargon(text[start : words.end()]) > 0.25 else words.end()


def _is_odd_word(value: str) -> bool:
    """Whether a word is unlikely to be an adjective, as in "the password is incorrect"."""
    return len(value) >= 7 and value.isalpha() and not _ADJECTIVE.search(value)


def _cookies(text: str, position: int) -> Iterator[Span]:
    for _ in range(_MOST_COOKIES):
        if not (cookie := _COOKIE.match(text, position)):
            return
        name, position = cookie[1].lower(), cookie.end()
        kind = Kind.TOKEN if kind_of(name) or "sid" in name or "sess" in name else Kind.NAMED_KEY
        if name not in _COOKIE_ATTRIBUTES and is_secret(cookie[2], kind, Tie.FIELD):
            yield cookie.span(2)


def _items(text: str, position: int, kind: Kind) -> Iterator[Span]:
    """The secrets among the strings of a list, a tuple or a map."""
    tie = Tie.ASSIGNED if kind is Kind.POSSIBLE else Tie.LOOSE
    while item := _ITEM.match(text, position):
        position = item.end()
        if not is_describing(item["name"] or "") and is_secret(item["value"], kind, tie):
            yield item.span("value")
