"""Finds the value of a name and value pair in a text: `name: DB_PASSWORD`, then `value: ...`."""

import re
from collections.abc import Iterator

from .literals import QUOTE, secret_at, secret_in_element
from .mentions import Mention
from .patterns import pattern
from .spans import Span
from .values import Tie

NAME_FIELD = (
    r"(?:name|key|nome|chave|header|field|variable|var|param|parameter|label|setting|id|attribute"
    r"|property|option|path|campo)"
)
VALUE_FIELD = r"(?:values?|val|valor|default)"

_GAP = r"[ \t]{0,60}+"
_NAME_FIELD_BEFORE = pattern(
    rf"(?:{NAME_FIELD}|type){QUOTE}?{_GAP}(?:=>|[:=>(])?{_GAP}{QUOTE}?[\w/]*\Z", re.IGNORECASE
)
_VALUE_FIELD_AFTER = pattern(
    rf"""{QUOTE}?+ (?:</\w+>|\ ?\{{)? [,;]? \s{{0,60}}+
    (?: (?!{QUOTE}?(?:name|key)\b) {QUOTE}?[\w-]{{1,30}}+{QUOTE}? {_GAP}[:=]{_GAP}  # other fields
        (?:"[^"\n]{{0,200}}+"|[^\n,"{{}}<>]{{0,200}}+) ,? \s{{0,60}}+ ){{0,4}}?
    (?: {QUOTE}?(?:[a-z_]{{0,12}}?{VALUE_FIELD}|content|data){QUOTE}? {_GAP} (?:=>|[:=]) {_GAP}
      | (?P<element> (?:>\s{{0,60}}+)? <(?:value|string)> ) )""",
    re.VERBOSE | re.IGNORECASE,
)
_VALUE_FIELD_BEFORE = pattern(
    rf"""\bvalue{QUOTE}?\ ?[:=]\ ?
    (?= (?:"[^"\n]*+"|'[^'\n]*+'|[^\s,]++) ,? \s*+ {QUOTE}?(?:name|key){QUOTE}?\ ?[:=]\ ?{QUOTE}?\Z)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_REFERENCE = pattern(r"[a-z_]++(?:(?:\.\w++){1,5}+[(\[},]|\([\w\"']*+\)(?!\w))|(?:var|local)\.")
"""A program's expression, in place of the value."""
_REACH = 300


def in_pair(mention: Mention) -> Iterator[Span]:
    text, start, kind = mention.text, mention.start, mention.kind
    reach = max(start - _REACH, 0)
    after = _VALUE_FIELD_AFTER.match(text, mention.end)
    if after and _NAME_FIELD_BEFORE.search(mention.before[-60:]):
        if after["element"]:
            yield from secret_in_element(text, after.end(), kind)
        elif not _REFERENCE.match(text, after.end()):
            yield from secret_at(text, after.end(), kind, Tie.FIELD)
    elif "alue" in text[reach:start] and (before := _VALUE_FIELD_BEFORE.search(text, reach, start)):
        yield from secret_at(text, before.end(), kind, Tie.FIELD)
