"""Says whether a value is a secret, from its looks, its name, and how closely the two are tied."""

import re
from enum import IntEnum

from .names import DESCRIBING, GUARDING, NOUNS, Kind, vocabulary, words_of
from .patterns import pattern
from .spans import REDACTED


class Tie(IntEnum):
    """How certain a layout makes it that the value belongs to the name, and is not code."""

    FIELD = 0
    """Data: a JSON field, `KEY=value`, a URL's query."""
    ASSIGNED = 1
    """A setting, or a quoted string in code."""
    LOOSE = 2
    """A sentence, or what may be an expression."""
    NEAR = 3
    """Only a space stands between them."""


class Look(IntEnum):
    """How much a value looks like a secret by itself."""

    NOTHING = 0
    """A placeholder, a path, a date, a message, or a state such as `required`."""
    DATA = 1
    """A version, an address for mail, a pattern or a sentence. A password could be any of these."""
    NAME = 2
    """`access_token`"""
    SLUG = 3
    """`billing-db`"""
    WORDS = 4
    """`sunflower`"""
    MIXED = 5
    """`Winter2024!`"""
    SCRAMBLED = 6
    """`q8Xv2Lm9`"""
    LONG = 7
    """Scrambled, and as long as a generated key."""


# The least that a value must look like, for each tie in order.
_LEAST = {
    Kind.PASSWORD: (Look.DATA, Look.SLUG, Look.MIXED, Look.MIXED),
    Kind.CREDENTIAL: (Look.NAME, Look.SLUG, Look.MIXED, Look.SCRAMBLED),
    Kind.SECRET: (Look.SLUG, Look.WORDS, Look.MIXED, Look.LONG),
    Kind.TOKEN: (Look.SLUG, Look.MIXED, Look.MIXED, Look.LONG),
    Kind.POSSIBLE: (Look.MIXED, Look.MIXED, Look.SCRAMBLED, Look.LONG),
    Kind.NAMED_KEY: (Look.SCRAMBLED, Look.SCRAMBLED, Look.LONG, Look.LONG),
    Kind.KEY: (Look.SCRAMBLED, Look.SCRAMBLED, Look.LONG, Look.LONG),
}

# Words that are said about a secret, or stand where one would.
_ORDINARY = DESCRIBING | vocabulary(
    """true false yes no on off none null nil undefined empty blank unset set auto default inherit
    include omit same origin read write optional mandatory missing present absent valid invalid
    wrong incorrect correct ok fail failed failure success passed denied unknown revoked active
    inactive pending hidden masked redacted filtered removed omitted sensitive weak strong short
    long reset change todo tbd na n a str string int integer bool boolean number bytes any object
    text char varchar float list dict map array value values data self this args kwargs option flag
    argument input output result basic digest plain plaintext hashed encrypted encoded stored tls
    ssl cert certificate config an the is are was be been not and or of to for in at as it if with
    from by that must should will can cannot see enter please least too new old here below above
    characters unchanged different secure insecure safe case fine right simple unique necessary
    unnecessary always never still now again somewhere elsewhere nothing something anything
    o os um uma de do da e em para por com que nao sim sua seu deve ser digite informe pelo menos
    caracteres obrigatoria obrigatorio opcional invalida invalido valida valido incorreta errada
    correta fraca forte curta vazia nova atual mesma diferente segura necessaria padrao"""
)
_JARGON = _ORDINARY | NOUNS | GUARDING | {"x"}
_TECHNICAL = pattern(
    r"(?<![a-z])(?:(?:sha|md|aes|rsa|hs|rs|es|ed|x|base|b|utf|u?int|float|[uif]|oauth|pbkdf|argon"
    r"|pkcs|rfc|iso|tlsv?|wpa|https?|ipv|v|s|ec|py|win)-?(?:[1-8]|1[26]|32|64|128|256|384|512|509|25519"
    r"|2048|4096|(?<=[co])\d{3,4})|k8s|i18n|2fa|scram|bcrypt)(?!\d)",
    re.IGNORECASE,
)
_PLACEHOLDER = pattern(
    r"""  \$\{.* | \$\(.*
        | \$(?:[A-Z_][A-Z0-9_]*|[a-z_]+(?:[A-Z][a-z]+)*|\d|env:\w+)(?:(?:\.|->)\w+)*
        | [#%]?\{[^"]*\}\w? | \{\{.* | \{%.* | <.*> | &lt;.* | <%.*
        | \[[A-Za-z _-]*\] | \([A-Za-z _-]*\)\w?
        | %\w+% | %\(\w+\)s | %[sdrvq] | @\w+@ | __\w+__ | ![A-Za-z]+ | :[a-z_]+
        | .{0,14}(?:\*{3}|•{3}|[xX]{4}|\.{3}|…)[*•xX.…_ -]*\w{0,4}
        | (?i: (?:[a-z]+[-_ ])?(?:your|seu|sua|insert|enter|replace|example|dummy|placeholder)
               (?:[-_ ][a-z0-9_ -]*|password|token|secret|(?:api)?key)?
             | [a-z_ -]+[-_ ](?:here|aqui) | change[-_ ]?(?:me|it|this) | password | senha )""",
    re.VERBOSE,
)
_POINTER = pattern(
    r"""  [a-z][a-z0-9+]*://.* | arn:.* | \#/.*
        | (?:~|\.\.?|\$\w+|[A-Z]:)?[/\\]+[a-zA-Z.][a-z_.-]+(?:[/\\][\w./\\ @-]*|\d*)
        | [\w./-]+\.(?:pem|key|crt|pub|p12|jks|json|ya?ml|toml|txt|env|md|py|[jt]s|html|png|jpg|pdf)
        | (?:ssh|ecdsa)-[\w-]+\ .* | -----BEGIN\ (?:PUBLIC|CERT|PGP\ PUBLIC).*
        | 0x[0-9A-Fa-f]{40} | pk_(?:live|test)_\w+
        | (?:sha\d+|SHA256)[:-][\w+/=]{40,} | \d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)? | -?\d{1,3}
        | \d{1,6}\ (?:of|out\ of|de|/)\ \d{1,6}""",
    re.VERBOSE | re.DOTALL,
)
"""An address, a file, a public key, a digest, a date or a count."""
_OTHER_DATA = pattern(
    r"""  [~^<>=v]{0,2}\d+(?:[.,/][\dx]+)+(?:[:-]\w+|[%kKM])? | \#[0-9A-Fa-f]{6}
        | 0x[0-9A-Fa-f]{1,8}U?L? | \d+<<\d+
        | \d+(?:ms|[smhdkKM%]|px|min|-?(?:bits?|bytes?|chars?|digits?|days?)) | [A-Z]{2,8}-\d{1,5}
        | [a-z][\w.+-]*@[a-z0-9-]+(?:\.[a-z]{2,})+""",
    re.VERBOSE,
)
_PATTERN = pattern(r"\\[dswDSW]|\(\?[:iP]|\[\^|[a0]-[z9].*\]|\{[A-Za-z_][\w.]*[}(\[!]|%[sd]\b")
"""A piece of a regular expression or of a format string."""
_KEY_TYPE = pattern(r"[A-Za-z0-9]{0,20}P(?:ublic|rivate)Key")
_UUID = pattern(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_BASE64 = pattern(r"(?=.*[A-Z])[A-Za-z0-9+/]{16,}=*")
_PIECE = pattern(r"[A-Za-z0-9]{6,}")
_RUN = pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_UNSPEAKABLE = pattern(r"[^aeiouy\d]{6}|^[^aeiouy\d]{4}|q[^ul\d]|[jvwxz]{3}", re.IGNORECASE)
_SYLLABLES = pattern(r"(?=.*[aeiouyAEIOU])[A-Za-z][a-z]{2,}")
_MIXED = pattern(r"[\d@#$%^&]|\w[!+~?*]\w|\A[a-z]{20,}\Z")
_SLUG = pattern(r"[a-z0-9]+(?:[-_./][a-z0-9]+)+")
_VARIABLE = pattern(r"[A-Z]+(?:_[A-Z0-9]+)+")
_TICKER = pattern(r"[a-z]{0,2}[A-Z]{2,5}")
"""A currency, or a kind of word in a parser."""
_PIN = pattern(r"\d{4,8}")
_IDENTIFIER = pattern(r"[:#|@ ]|^[a-z]{3,}[/.]|/[a-z]{4,}/|^[0-9A-F]{40}$")
"""An id with parts, or a PGP fingerprint."""

SCHEME = r"(?:(?i:bearer|basic|token|bot|api-?key|negotiate|ntlm|ssws) +|pass:|base64:)?"
"""What can stand before a credential, in the same value."""
_SCHEME = pattern(rf"\A{SCHEME}(?=\S+\Z)")

JUDGED = 200
"""How many characters of a value decide."""
_LONG = 16


def is_secret(value: str, kind: Kind, tie: Tie) -> bool:
    value = value[:JUDGED]
    if kind is Kind.PIN:
        return bool(_PIN.fullmatch(value))
    if kind in (Kind.KEY, Kind.NAMED_KEY) and _UUID.search(value):
        return False
    if kind is Kind.KEY and (_IDENTIFIER.search(value) or len(value) < _shortest_key(value)):
        return False
    if kind is Kind.POSSIBLE and value.isdigit():  # a count, as in `cached_tokens`
        return False
    if kind is Kind.TOKEN and _TICKER.fullmatch(value):
        return False
    if tie >= Tie.LOOSE and len(value) < 6:
        return False
    return look_of(value) >= _LEAST[kind][tie]


def look_of(value: str) -> Look:
    value = _SCHEME.sub("", value[:JUDGED].strip())
    if not value or _is_stand_in(value):
        return Look.NOTHING
    if value.isdigit():
        return Look.MIXED if len(value) >= 6 else Look.WORDS
    if _OTHER_DATA.fullmatch(value):
        return Look.DATA
    if _KEY_TYPE.fullmatch(value):
        return Look.NOTHING
    plain = _TECHNICAL.sub(" ", value).strip(" -_")
    if _is_scrambled(value, plain):
        return Look.LONG if len(value) >= _LONG and " " not in value else Look.SCRAMBLED
    if not any(map(str.isalnum, plain)):
        return Look.NOTHING if len(value) < 8 else Look.DATA
    words = words_of(plain)
    if " " in value and _names_a_secret(words):
        return Look.NOTHING if value[0].isupper() or _JARGON.issuperset(words) else Look.DATA
    if _PATTERN.search(value) or (" " in value and share_of_jargon(value) > 0.5):
        return Look.NOTHING if _ORDINARY.issuperset(words) else Look.DATA
    if _MIXED.search(plain):
        return Look.MIXED
    if len(value) > 1 and words and _ORDINARY.issuperset(words):
        return Look.NOTHING
    if _VARIABLE.fullmatch(value) or (len(value) > 1 and share_of_jargon(plain) == 1):
        return Look.NAME
    return Look.SLUG if _SLUG.fullmatch(value) else Look.WORDS


def share_of_jargon(value: str) -> float:
    """The share of a value's words that are said about secrets, or are too common to be one."""
    words = words_of(value)
    return sum(word in _JARGON for word in words) / max(len(words), 1)


def _shortest_key(value: str) -> int:
    """A short run of digits and letters of one case is more often an id."""
    return 20 if value.islower() or value.isupper() else 12


def _is_stand_in(value: str) -> bool:
    """Whether the value stands where a secret would, or points to one."""
    if value.endswith(REDACTED):
        return look_of(value.replace(REDACTED, "")) < Look.SCRAMBLED
    return bool(_PLACEHOLDER.fullmatch(value) or _POINTER.fullmatch(value))


def _names_a_secret(words: list[str]) -> bool:
    """Whether several words are a label or a message, such as "Confirm your new password"."""
    return not NOUNS.isdisjoint(words) and sum(word in _JARGON for word in words) > 1


def _is_scrambled(value: str, plain: str) -> bool:
    """Whether much of a value reads as no words. `plain` is it without terms such as `sha256`."""
    if len(value) < 8:
        return False
    if _UUID.search(value):
        return True
    groups = re.split("[- ]", value)
    is_grouped = len(groups) > 2 and len(set(map(len, groups))) == 1  # as a licence key is
    if is_grouped or _BASE64.fullmatch(value):
        plain = re.sub(r"[\W_]", "", plain)
    noise = sum(len(piece) for piece in _PIECE.findall(plain) if _is_noise(piece))
    return noise / len(value) >= 0.4


def _is_noise(piece: str) -> bool:
    """Whether letters and digits change too often for words, or cannot be spoken."""
    runs = _RUN.findall(piece)
    if len(piece) >= _LONG and sum(map(str.isdigit, runs)) >= 3:
        return True
    if len(runs) < 3:
        return sum(len(run) for run in runs if _UNSPEAKABLE.search(run)) * 2 >= len(piece)
    words = [run for run in runs if _SYLLABLES.fullmatch(run) and not _UNSPEAKABLE.search(run)]
    return sum(map(len, words)) < 0.55 * len(piece) or len(piece) < 2.6 * len(runs)
