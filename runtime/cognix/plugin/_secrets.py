"""Keeps secrets out of what is stored, shown, logged or sent to a brain."""

import re

from ._json import Json

REDACTED = "[redacted]"

# Well-known keys: how each begins, and the rest of it.
_KEYS = (
    (r"sk-(?:ant|proj|or)-", r"[\w-]{12,}"),
    (r"(?:sk|xai)-", r"(?=[\w-]{0,80}(?:[A-Z]|\w{16}))[\w-]{20,}"),  # not a branch's name
    (r"[sr]k_(?:live|test)_", r"\w{16,}"),  # Stripe
    (r"(?:gh[pousr]|gsk|hf|npm)_", r"[A-Za-z0-9]{30,}"),  # GitHub, Groq, Hugging Face, npm
    (r"(?:github_pat_|glpat-|pypi-AgE|cgx_)", r"[\w-]{20,}"),  # the last is our own
    (r"xox[abeprs]-", r"[\w-]{10,}"),  # Slack
    (r"(?:AKIA|ASIA)", r"[A-Z0-9]{16}\b"),  # AWS
    (r"AIza", r"[\w-]{30,}"),  # Google
    (r"[0-9a-f]{12}", r"[0-9a-f]{20}\.[A-Za-z0-9]{16}\b"),  # z.ai
    (r"(?:bot)?\d{8,12}:", r"[\w-]{34,}"),  # Telegram
    (r"eyJ", r"[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}"),  # JSON Web Tokens
)
_WORD_START = r"(?:(?<![\w-])|(?<=\\[nrt]))"
_KEY = re.compile(f"{_WORD_START}(?:{'|'.join(a + b for a, b in _KEYS)})", re.ASCII)
_LONG_WORD = re.compile(r"(?<![\w.:\\-])[\w.:\\-]{15,}", re.ASCII)
"""Where a key can be. Finding these first is several times faster than `_KEY` alone."""

_PEM_BEGIN = r"-----BEGIN[A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
_PEM = re.compile(
    rf"{_PEM_BEGIN}(?:(?:(?!-----).)*+-----END[A-Z ]{{0,50}}-----|(?:\s+[A-Za-z0-9+/=]{{16,}})+)",
    re.DOTALL,
)

_URL_USER = r"://[^\s/:@?#]{0,100}:"
_URL_PASSWORD = re.compile(
    rf"({_URL_USER})(?!(?:pass(?:word)?|secret|postgres|\*+)@)[^\s/@?#$<{{\[][^\s/@?#]{{0,200}}(?=@)",
    re.IGNORECASE,
)

_NAMES = r"password|passwd|passphrase|senha|secret|token|(?:api|access|private|secret)[_ -]?key"
_MARKS = r"""["'`*]{0,3}"""
_LABEL = rf"""
    (?: (?P<sure> (?:{_NAMES}) {_MARKS} (?: \s(?:is|é)\b:? | \ {{0,3}}[:=] )
                | \bbearer(?=\s) | authorization {_MARKS}:\ {_MARKS} (?:basic|token)(?=\s) )
      | (?:{_NAMES}|\bkey|\bchave) {_MARKS} (?:\s(?:is|é)\b)? [:=]? (?![\w-]) )
    {_MARKS} \s{{0,3}} {_MARKS}
"""
_LABELLED = re.compile(rf"""{_LABEL} (?P<value> [^\s"'`]{{8,500}} )""", re.VERBOSE | re.I)
_LABEL_START = re.compile(
    rb"pass|senha|secret|token|key|chave|bearer|authorization|api|access|private"
)
_NEXT_FIELD = re.compile(r"[&,;]\w{1,40}=.*|[.,;:!?)\]}*]{1,8}$")
_NOT_A_VALUE = re.compile(r"^(?:[<{\[/~.]|\$[{A-Z_]+\b|\$[A-Z]+_)|[(\[]|://")
_WORDS = re.compile(r"(?:(?:[A-Za-z][a-z]*\d{0,3}|\d+)[-._/]){1,20}(?:[A-Za-z][a-z]*\d{0,3}|\d+)")
_OPAQUE = re.compile(r"[A-Za-z0-9+/=_]{32,}")

_SECRET_FIELD = re.compile(
    rf"(?:{_NAMES}|authorization|credential|cookie)(?:[_-]?(?:hash|header)|(?P<many>s))?$", re.I
)
_PAGING_FIELD = re.compile(
    r"(?:next|prev|previous|page|pagination|cursor|continuation)_?token$", re.I
)

_UNFINISHED = re.compile(
    rf"""(?: {_WORD_START} (?-i:{"|".join(start for start, _ in _KEYS)}) [\w.:-]*
           | {_URL_USER} [^\s/@]*
           | {_LABEL} [^\s"'`]+ ) \Z""",
    re.VERBOSE | re.I,
)
_UNFINISHED_PEM = re.compile(rf"{_PEM_BEGIN}(?:(?!-----END[A-Z ]{{0,50}}-----)[\w\s+/=:,-])*+\Z")
_LONGEST_WORD, _LONGEST_PEM = 1000, 10_000
_SHORTEST_KNOWN = 8

_known: set[str] = set()


def register_secret(value: str) -> None:
    """Have `redact` hide this exact value from now on, whatever it looks like."""
    if len(value) >= _SHORTEST_KNOWN:
        _known.add(value)


def holds_known_secret(text: str) -> bool:
    return any(secret in text for secret in tuple(_known))


def redact(value: Json, *, doubtful: bool = True) -> Json:
    """A copy of a text or a JSON value, with `REDACTED` in place of each secret.

    A sure secret is a registered value or a text shaped like a well-known key. A doubtful one
    stands beside a name such as `password`, and is kept if `doubtful` is false.
    """
    match value:
        case str():
            for secret in sorted(_known, key=len, reverse=True):
                value = value.replace(secret, REDACTED)
            value = _LONG_WORD.sub(
                lambda word: _KEY.sub(REDACTED, word[0]), _PEM.sub(REDACTED, value)
            )
            if not doubtful:
                return value
            return _URL_PASSWORD.sub(rf"\1{REDACTED}", _redact_labelled(value))
        case dict() if not doubtful:
            return {redact(k, doubtful=False): redact(v, doubtful=False) for k, v in value.items()}
        case dict():
            return {redact(key): _redact_field(str(key), item) for key, item in value.items()}
        case list() | tuple():
            return [redact(item, doubtful=doubtful) for item in value]
        case _:
            return value


def holds_placeholder(value: Json) -> bool:
    """Whether `REDACTED` is anywhere in a text or a JSON value."""
    return REDACTED in str(value)


def settled(text: str) -> int:
    """How much of a text that is still growing can no longer turn out to be a secret."""
    ends = [len(text)]
    for pattern, reach in ((_UNFINISHED, _LONGEST_WORD), (_UNFINISHED_PEM, _LONGEST_PEM)):
        if found := pattern.search(text, max(len(text) - reach, 0)):
            ends.append(found.start())
    for secret in tuple(_known):
        start = text.rfind(secret[:4], max(len(text) - len(secret), 0))
        if start >= 0 and secret.startswith(text[start:]):
            ends.append(start)
    return min(ends)


def _redact_labelled(text: str) -> str:
    pieces, done = [], 0
    for start in _LABEL_START.finditer(text.encode("ascii", "replace").lower()):
        if start.end() <= done or not (found := _LABELLED.match(text, start.start())):
            continue
        value = _NEXT_FIELD.sub("", found["value"])
        if _looks_secret(value) and (found["sure"] or _OPAQUE.match(value)):
            pieces += [text[done : found.start("value")], REDACTED]
            done = found.start("value") + len(value)
    return "".join([*pieces, text[done:]])


def _looks_secret(value: str) -> bool:
    """Letters and digits, but no placeholder, path, code, or words such as `base64-encoded`."""
    mixed = re.search(r"\d", value) and re.search("[A-Za-z]", value)
    return bool(
        mixed and len(value) >= 8 and not (_NOT_A_VALUE.search(value) or _WORDS.fullmatch(value))
    )


def _redact_field(name: str, value: Json) -> Json:
    named = _SECRET_FIELD.search(name)
    if not named or _PAGING_FIELD.search(name.replace("-", "_")):
        return redact(value)
    match value:
        case str() if value and (not named["many"] or _looks_secret(value)):
            return REDACTED
        case int() if not isinstance(value, bool) and "pass" in name.lower() and value > 999:
            return REDACTED
        case list():
            return [_redact_field(name, item) for item in value]
        case {"value": inner}:
            return {**redact(value), "value": _redact_field("secret", inner)}
        case _:
            return redact(value)
