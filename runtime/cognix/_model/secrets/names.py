"""Says what a name promises about its value.

A name is a phrase. Its head noun says what the value is (`db_password` is a password, and
`password_length` is a length), and the word before a broad noun narrows it (`api_key`, `sort_key`).
The head comes last in English, and first in Portuguese.
"""

from enum import Enum, auto
from functools import lru_cache

from .patterns import pattern


class Kind(Enum):
    PASSWORD = auto()
    """`db_pass`: a person chose the value, so it can look like anything."""
    CREDENTIAL = auto()
    """`api_key`, `client_secret`: always a secret, and usually a generated one."""
    SECRET = auto()
    """`secret`: a secret, or the name of one."""
    TOKEN = auto()
    """`token`: a secret, or a word in a parser."""
    POSSIBLE = auto()
    """`auth`, `tokens`, `STRIPE_KEY`: as often a setting or a name as a secret."""
    NAMED_KEY = auto()
    """`widget_key`: an identifier, unless the value was generated."""
    KEY = auto()
    """`key`: an identifier, unless the value was generated and is long."""
    PIN = auto()
    """`pin`: a secret if it is a few digits."""


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


_NOUNS = {
    **dict.fromkeys(
        vocabulary("password passwd passphrase passcode pass pwd pw psk pword senha mnemonic")
        | vocabulary("passwords senhas passwort kennwort contrasena wachtwoord losenord"),
        Kind.PASSWORD,
    ),
    **dict.fromkeys(vocabulary("secret segredo secreto geheimnis"), Kind.SECRET),
    **dict.fromkeys(vocabulary("token authorization credential credencial"), Kind.TOKEN),
    **dict.fromkeys(
        vocabulary(
            "auth bearer cookie jwt creds credenciais tokens secrets segredos credentials cookies"
        ),
        Kind.POSSIBLE,
    ),
    **dict.fromkeys(vocabulary("salt pepper pat hmac"), Kind.NAMED_KEY),
    **dict.fromkeys(vocabulary("key keys chave chaves clave"), Kind.KEY),
    **dict.fromkeys(vocabulary("pin otp totp cvv cvc"), Kind.PIN),
}
NOUNS = frozenset(_NOUNS)

# Phrases that name a secret, though their last word alone does not.
_PHRASES = {
    Kind.PASSWORD: "(?:seed|recovery|pass|secret) phrase|palavra passe|mot ?(?:de)?passe|pass word"
    "|identified by|secure string"
    "|(?:snmp|ro|rw|server) ?community|community string|(?:security|secret) answer",
    Kind.CREDENTIAL: "key (?:material|string)|(?:recovery|backup|unlock|secret) codes?"
    "|codigos? recuperacao|(?:t?otp|mfa|wallet) seed",
    Kind.TOKEN: "(?:access|auth|authorization) code|codigo acesso",
    Kind.KEY: "phpsessid|j?sessionid|asp net session id|connect sid|(?:amz|goog) signature",
    Kind.PIN: "(?:pin|t?otp|mfa|verification|security) ?code",
}
_PHRASE = pattern(
    "(?:^| )(?:" + "|".join(f"(?P<{kind.name}>{it})" for kind, it in _PHRASES.items()) + ")$"
)

# Before `key`, `token` or `secret`, these say that it opens something.
GUARDING = vocabulary(
    """api access secret private priv auth authentication authorization session signing sign
    encryption encrypt decryption crypto cipher master root admin unlock unseal shared preshared
    license licence activation recovery client consumer app application account service
    subscription stream webhook hmac jwt aes refresh bearer bot oauth security integration write
    ingest wifi wpa wep pass personal secreta privada acesso mestra criptografia"""
)
# Before a noun, these say that it is no secret.
_OPEN = {
    "key": vocabulary(
        """public pub publishable site host sort sorting order group partition row range hash
        foreign unique index cache lookup idempotency dedup dedupe deduplication object s file
        blob bucket map dict field column label tag project issue translation message i18n routing
        topology shard composite natural correlation gpg pgp socket websocket hot short meta config
        setting query search cursor page next start last evaluated resource entity item record
        lock asset image thread kms publica primaria estrangeira pix palavra"""
    ),
    "token": vocabulary(
        """next prev previous page paging pagination cursor continuation continue sync delta resume
        scroll marker start starting after before idempotency request change cancel cancellation
        eos bos pad unk sep cls mask stop input output prompt completion total key pagina
        paginacao continuacao"""
    ),
    "pass": vocabulary(
        "by com sur over under tres multi low high band first second single one two last render "
        "proxy fastcgi uwsgi grpc boarding test tests day season"
    ),
    "secret": vocabulary("existing pull tls top"),
}
# After a noun, these change how the value is written, or which copy it is.
_TRANSPARENT = vocabulary(
    """value val string str text data base hex b raw plain plaintext hash hashed digest enc
    encrypted encoded pem bytes content confirm confirmation again old new current
    prod production dev staging test live v"""
)
_HOLDING = _TRANSPARENT | vocabulary(
    "before after from to previous original contents payload body conteudo antigo novo atual"
)
# As a head, these say that the value describes a secret, or stands beside one.
DESCRIBING = vocabulary(
    """name names id ids uid uuid guid ref refs reference arn type types kind format file filename
    path dir directory folder url uri href link endpoint address host hostname server port domain
    region length len size count limit min max policy rule rules regex re pattern expiry expires
    expiration expire expired ttl lifetime timeout age at on date time timestamp created updated
    modified changed used days minutes seconds ms enabled disabled required status state mode
    method algorithm alg scheme provider source scope scopes role roles permissions label labels
    title description summary comment note hint help message error errors placeholder prompt
    field fields param header prefix suffix last eight four preview fingerprint thumbprint
    version env var variable user username login email owner account by issuer audience subject
    namespace annotations metadata properties items schema enum tags usage strength class helper
    handler manager store driver backend engine symbol index style model spec selector
    external environment template sha commit etag checksum public kid tenant project database
    service in package strategy py js ts go rs java rb php md html css json yaml yml toml
    nome tipo tamanho arquivo caminho validade usuario descricao minimo maximo expiracao"""
)
_PREDICATES = vocabulary(
    "has is use uses need needs must should can allow show hide enable disable max min num no "
    "forgot tem exige"
)
_PORTUGUESE = vocabulary("senha senhas chave chaves segredo segredos credencial")
_QUALIFIER = pattern(r"api|app|bot|acesso|\w+(?:[cs]ao|mento|nca|ado)")
"""Portuguese has borrowed `token`. One of these after it shows that the head comes first."""
_LINKS = vocabulary("de do da dos das")
_STORES = vocabulary("secrets segredos credential credentials credenciais creds keys")

_WORD = pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_RUN_TOGETHER = pattern(
    r"(.{2,}?)(password|passwd|passphrase|pass|pwd|pw|psk|secret|token|key|senha)"
    r"(s?)(base|hash|value|data)?"
)
_UNACCENTED = str.maketrans("áàâãéêíóôõöúçñÁÀÂÃÉÊÍÓÔÕÖÚÇÑ", "aaaaeeiooooucnAAAAEEIOOOOUCN")
_LONGEST = 100


def words_of(name: str) -> list[str]:
    """The words of a name in any style, in lower case, without accents or digits."""
    return [word.lower() for word in _WORD.findall(name.translate(_UNACCENTED))]


def kind_of(name: str) -> Kind | None:
    """What a name promises, or None if it is not telling."""
    return _kind_of(name) if len(name) <= _LONGEST else None


def is_store(name: str) -> bool:
    """Whether a map of this name holds secrets under names of its own, as `secrets` does."""
    kind = None if "/" in name else kind_of(name)
    if kind in (Kind.TOKEN, Kind.POSSIBLE):
        return words_of(name)[-1] in _STORES
    return kind in (Kind.PASSWORD, Kind.CREDENTIAL, Kind.SECRET)


@lru_cache(maxsize=2048)
def is_cursor(name: str) -> bool:
    """Whether a field holds a place in a list, which the app must get back as it gave it."""
    words = words_of(name[:_LONGEST])
    return words[-1:] == ["cursor"] or (words[-1:] == ["token"] and kind_of(name) is None)


def is_holding(name: str) -> bool:
    """Whether a field's name says only that it holds a value, or which copy, as `old` does."""
    words = words_of(name[:_LONGEST])
    return bool(words) and _HOLDING.issuperset(words)


def is_describing(name: str) -> bool:
    """Whether a field beside a secret says something about it, as `created_at` does."""
    return not DESCRIBING.isdisjoint(words_of(name)[-1:])


@lru_cache(maxsize=2048)
def _kind_of(name: str) -> Kind | None:
    words = [part for word in words_of(name) if word not in _LINKS for part in _split(word)]
    while len(words) > 1 and words[-1] in _TRANSPARENT and not _PHRASE.search(" ".join(words)):
        words.pop()
    if words[-2:] in (["authorization", "header"], ["auth", "header"], ["cookie", "header"]):
        words.pop()
    if not words or words[0] in _PREDICATES:
        return None
    if phrase := _PHRASE.search(" ".join(words)):
        return Kind[str(phrase.lastgroup)]
    place = next((at for at in reversed(range(len(words))) if words[at] in _NOUNS), None)
    if place is None:
        return None
    noun, before, after = words[place], words[:place], words[place + 1 :]
    if not DESCRIBING.isdisjoint(after):
        return None
    is_linked = after and not _LINKS.isdisjoint(words_of(name))
    is_qualified = noun == "token" and after and _QUALIFIER.fullmatch(after[0])
    if noun in _PORTUGUESE or is_linked or is_qualified:
        return _narrowed(noun, before + after[::-1], name.isupper())
    kind = _narrowed(noun, before, name.isupper())
    if not after or kind is None:
        return kind
    # An unknown last word is a user of the secret (`API_KEY_STRIPE`), or some other thing.
    if kind in (Kind.PASSWORD, Kind.CREDENTIAL, Kind.SECRET, Kind.TOKEN):
        return Kind.POSSIBLE if name.isupper() else Kind.NAMED_KEY
    return None


def _split(word: str) -> list[str]:
    found = None if word in _NOUNS else _RUN_TOGETHER.fullmatch(word)
    return [*_split(found[1]), found[2] + found[3]] if found else [word]


def _narrowed(noun: str, qualifiers: list[str], is_variable: bool) -> Kind | None:
    kind = _NOUNS[noun]
    nearest = qualifiers[-1] if qualifiers else ""
    family = "key" if noun.startswith("chave") else noun if noun in _OPEN else noun.rstrip("s")
    if nearest in _OPEN.get(family, ()) or nearest.endswith("page") or "public" in qualifiers:
        return None
    if noun == "token" and qualifiers[:1] == ["next"] and not (is_variable or nearest in GUARDING):
        return None
    if family == "key":
        if nearest.endswith(tuple(GUARDING)):
            return Kind.POSSIBLE if noun.endswith("s") else Kind.CREDENTIAL
        if nearest and not noun.endswith("s"):
            return Kind.POSSIBLE if is_variable else Kind.NAMED_KEY
    if kind in (Kind.SECRET, Kind.TOKEN) and nearest in GUARDING:
        return Kind.CREDENTIAL
    return kind
