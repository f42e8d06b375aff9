"""Finds passwords that have no name beside them: in a URL, a command or a call, or as a hash."""

import re
from collections.abc import Iterator

from .literals import secret_at
from .names import Kind
from .patterns import pattern
from .spans import Span
from .values import Look, Tie, is_secret, look_of

# A password may hold `@`, `/` or `#` unescaped. Digits and then a path are a port.
_USER_INFO = pattern(
    r"""://(?P<user>[^\s/:?#"'<>]{0,200}?)
        (?: :(?!\d+[/?#])(?P<password> [^\s/"<>]{0,300} | [^\s@"'<>]{1,100} ) )? @(?=[\w\[$%{/])""",
    re.VERBOSE,
)
_WITHOUT_SCHEME = pattern(
    r"(?:(?<![^\s=\"'(])\w{1,40}:|(?:oracle:thin:|sqlplus )\w{1,40}/)"
    r"(?P<password>[^\s:/]{1,100})@\Z"
)
_HOST = pattern(r"@(?:(?P<driver>tcp\(|unix\(|//)|(?!sha\d)[a-z][\w.-]{1,100}+(?:[:/\s]|\Z))")
_EXAMPLES = ("postgres", "guest", "pass", "x-oauth-basic")

_FLAG = pattern(r" (-[aPpuw]|--user|--proxy-user|--auth)[ =]?")
# The programs in which a short flag takes a password.
_PROGRAMS = {
    "-p": pattern(r"\b(?:mysql\w*|mariadb[\w-]*|sshpass|login|mongo\w*|7z|unrar)\b[^\n|;&]*\Z"),
    "-P": pattern(r"\b(?:sqlcmd|bcp|mosquitto_\w+|ipmitool|(?:un)?zip)\b[^\n|;&]*\Z"),
    "-a": pattern(r"\b(?:redis|valkey)-cli\b[^\n|;&]*\Z"),
    "-w": pattern(r"\bldap\w+\b[^\n|;&]*\Z"),
}
_USER = pattern(r"""["']?(?P<user>[^\s:"'/]{1,100}):(?P<password>[^\s"']*+)""")
_LAST_ARGUMENT = pattern(r""", ?["']([^\s"']{6,200}+)["']\)""")
_LOGIN_CALL = pattern(r"(?:[lL]ogin|Auth|authenticate|Credentials?|getConnection)\([^()]*\Z")
_LOGIN_SAID = pattern(r"(?i)\b(?:log ?in|sign in|user|usuário|acesso)(?::| is| as| with| é) \S+\Z")
_PGPASS = pattern(r"^[\w.*-]++:(?:\d?5432|\*):[\w*-]++:[\w*-]++:(\S++)$", re.MULTILINE)
_HASH = pattern(
    r"\$(?:[1567y]|2[abxy]|apr1|argon2(?:id?|d)|scrypt|pbkdf2[\w-]{0,9})\$[\w./+=,$]{20,}"
)


def in_logins(text: str) -> Iterator[Span]:
    if "@" in text:
        yield from _in_addresses(text)
        yield from _without_scheme(text)
    if " -" in text:
        yield from _after_flags(text)
    if '")' in text or "')" in text:
        yield from _in_calls(text)
    if " / " in text:
        yield from _after_users(text)
    if "5432:" in text or ":*:" in text:
        yield from (found.span(1) for found in _PGPASS.finditer(text) if look_of(found[1]))
    if "$" in text:
        yield from (found.span() for found in _HASH.finditer(text))


def _in_addresses(text: str) -> Iterator[Span]:
    for found in _USER_INFO.finditer(text):
        if _is_password(found):
            yield found.span("password")
        elif look_of(found["user"]) is Look.LONG and not text.endswith("ssh", 0, found.start()):
            yield found.span("user")  # a token, given as the user


def _without_scheme(text: str) -> Iterator[Span]:
    """The password in `user:password@host`, as some drivers and commands take it."""
    for host in _HOST.finditer(text):
        start = max(host.start() - 150, 0)
        if ":" not in text[start : host.start()] and "sqlplus" not in text[start : host.start()]:
            continue
        login = _WITHOUT_SCHEME.search(text, start, host.start() + 1)
        if login and "mailto:" not in login[0]:
            tie = Tie.ASSIGNED if host["driver"] or "/" in login[0] else Tie.LOOSE
            if is_secret(login["password"], Kind.PASSWORD, tie):
                yield login.span("password")


def _after_flags(text: str) -> Iterator[Span]:
    done = 0
    for flag in _FLAG.finditer(text):
        if flag.start() < done:
            continue
        command = text[max(flag.start() - 200, 0) : flag.start()].replace("\\\n", " ")
        spans: list[Span] = []
        if flag[1] in _PROGRAMS and (program := _PROGRAMS[flag[1]].search(command)):
            # For MySQL, a word after `-p ` is the database. For Docker, it is a port.
            is_apart = program[0].startswith(("mysql", "mariadb")) and flag[0].endswith(" ")
            if not is_apart and not re.match(r"-|\d+:\d", text[flag.end() : flag.end() + 8]):
                spans = list(secret_at(text, flag.end(), Kind.PASSWORD, Tie.ASSIGNED))
        elif re.search(r"\b(?:curl|https?|wget)\b", command) and (
            login := _USER.match(text, flag.end())
        ):
            if _is_password(login):
                spans = [login.span("password")]
            elif look_of(login["user"]) is Look.LONG:
                spans = [login.span("user")]
        for span in spans:
            done = span[1]
            yield span


def _in_calls(text: str) -> Iterator[Span]:
    for last in _LAST_ARGUMENT.finditer(text):
        is_login = _LOGIN_CALL.search(text, max(last.start() - 150, 0), last.start())
        if is_login and is_secret(last[1], Kind.POSSIBLE, Tie.ASSIGNED):
            yield last.span(1)


def _after_users(text: str) -> Iterator[Span]:
    for slash in re.finditer(" / ", text):
        if _LOGIN_SAID.search(text, max(slash.start() - 80, 0), slash.start()):
            yield from secret_at(text, slash.end(), Kind.PASSWORD, Tie.LOOSE)


def _is_password(login: re.Match[str]) -> bool:
    password = login["password"] or ""
    is_example = password == login["user"] or password in _EXAMPLES
    return not is_example and is_secret(password, Kind.PASSWORD, Tie.ASSIGNED)
