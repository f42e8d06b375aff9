"""Keeps secrets out of what is stored, shown, logged or sent to a brain."""

import re

from ._json import Json

REDACTED = "[redacted]"

_SHAPES = re.compile(
    r"""
      -----BEGIN[A-Z ]{0,30}PRIVATE\ KEY[A-Z ]{0,10}-----
        (?: [\s\S]*?-----END[A-Z ]{0,30}PRIVATE\ KEY[A-Z ]{0,10}----- | [\s\S]* )
    | (?<![A-Za-z0-9_-]) (?:
        (?:sk|xai)-(?=[\w-]*(?:[0-9A-Z]|\w{20}))[\w-]{20,}  # most model providers
      | [sr]k_(?:live|test)_\w{16,}                # Stripe
      | (?:gh[pousr]|gsk|hf|npm)_[A-Za-z0-9]{30,}  # GitHub, Groq, Hugging Face, npm
      | github_pat_\w{22,}
      | glpat-[\w-]{20,}
      | pypi-AgE[\w-]{30,}
      | xox[abeprs]-[\w-]{10,}                     # Slack
      | (?:AKIA|ASIA)[A-Z0-9]{16}\b                # AWS
      | AIza[\w-]{30,}                             # Google
      | [0-9a-f]{32}\.[A-Za-z0-9]{16}\b            # z.ai
      | (?:bot)?\d{8,12}:[\w-]{34,}                # Telegram
      | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}         # JSON Web Tokens
      | cgx_[\w-]{32,}                             # our own tokens
    )
    """,
    re.VERBOSE | re.ASCII,
)
_NAMES = r"password|passwd|passphrase|senha|secret|token|(?:api|access|private|secret)[_ -]?key"
_LABELLED = re.compile(
    rf"""
    (?P<label>
        (?:{_NAMES}) ["']? (?: \ {{0,3}}[:=]\ {{0,3}} | \ (?:is|é)\ ) ["']?
      | \b Bearer \  | Authorization["']?:\ ["']?(?:Basic|token)\x20
    )
    (?= [^\s"'&,;]{{0,200}} [0-9] ) (?= [^\s"'&,;]{{0,200}} [A-Za-z] )  # not a word or a number
    [^\s"'&,;$<{{\[(`/~.] [^\s"'&,;()]{{7,500}}+ (?! [^\s"'&,;] )     # nor a placeholder or code
    """,
    re.VERBOSE | re.IGNORECASE,
)
_URL_PASSWORD = re.compile(r"(?<=://)(?P<label>[^\s/:@]{0,100}:)[^\s/@$<{\[][^\s/@]{0,200}(?=@)")
_SECRET_KEY = re.compile(
    rf"(?:{_NAMES}|authorization|credentials?|cookie)(?:[_-]?(?:hash|header))?$", re.IGNORECASE
)
_PAGING_KEY = re.compile(r"page|next|prev|cursor|continuation", re.IGNORECASE)
_MIN_KNOWN_LENGTH = 8

_known: set[str] = set()


def register_secret(value: str) -> None:
    """Have `redact` hide this exact value from now on, whatever it looks like."""
    if len(value) >= _MIN_KNOWN_LENGTH:
        _known.add(value)


def holds_known_secret(text: str) -> bool:
    return any(secret in text for secret in tuple(_known))


def redact(value: Json) -> Json:
    """A copy of a text or a JSON value, with `REDACTED` in place of each secret.

    A secret is a registered value, a text shaped like a well-known key, or what stands under
    a name such as `password`. This catches accidents; it cannot recognise every secret.
    """
    match value:
        case str():
            for secret in sorted(_known, key=len, reverse=True):
                value = value.replace(secret, REDACTED)
            value = _SHAPES.sub(REDACTED, value)
            value = _LABELLED.sub(rf"\g<label>{REDACTED}", value)
            return _URL_PASSWORD.sub(rf"\g<label>{REDACTED}", value)
        case dict():
            return {
                redact(key): REDACTED if _is_secret_field(key, item) else redact(item)
                for key, item in value.items()
            }
        case list() | tuple():
            return [redact(item) for item in value]
        case _:
            return value


def _is_secret_field(key: object, value: Json) -> bool:
    return (
        isinstance(key, str)
        and isinstance(value, str)
        and bool(value and _SECRET_KEY.search(key) and not _PAGING_KEY.search(key))
    )
