"""What the search knows of how people ask for things."""

import re

FILLER = frozenset(
    """
    a about am an and another any are as at be been by called can could did do does for from had
    has have how i if in into is it its many much named of on or our please s so some that the
    their them there these this those to us was we were what when where whether which who with
    would you your all every
    anything ago now today tomorrow tonight week yesterday
    """.split()  # noqa: SIM905
)

# The first of these words in a request says how well each method suits it.
_INTENTS = {
    """show list get see view read find search look lookup fetch display download check compare
    details tell count what which who whose when where why how is are am was were did do does has
    have any anything""": {"GET": 1.0, "POST": 0.55},
    """create add new make open start write post send submit register invite upload file log
    leave generate publish attach put give store save setup schedule trigger run
    """: {"POST": 1.0, "PUT": 0.95, "PATCH": 0.75},
    """update change edit modify rename set fix correct switch mark move replace adjust turn close
    reopen""": {"PATCH": 1.0, "PUT": 0.95, "POST": 0.8},
    """delete remove drop erase destroy discard wipe clear empty purge revoke rid cancel stop take
    kick""": {"DELETE": 1.0, "POST": 0.7, "PUT": 0.65, "PATCH": 0.6},
}
INTENTS = {word: suits for words, suits in _INTENTS.items() for word in words.split()}
UN_VERB = {"DELETE": 1.0, "POST": 0.9, "PUT": 0.9, "PATCH": 0.6}
OTHER_VERB = {"GET": 0.75, "POST": 1.0, "PUT": 1.0, "PATCH": 1.0, "DELETE": 0.8}

_PHRASES = {
    "set up": "setup",
    "show me": "show",
    "give me": "show",
    "tell me": "show",
    "look up": "get",
    "kick off": "start",
    "get rid of": "delete",
    "turn on": "enable",
    "turn off": "disable",
    "back up": "backup",
    "logged in": "authenticated",
    "signed in": "authenticated",
    "who am i(?: authenticated as)?": "get current user",
    "bring back": "restore",
    "at once": "bulk",
    "todo list|to do list|left to do": "tasks",
    "working on": "assignees",
    "how many": "count",
    "last night": "yesterday",
    "right now": "now",
    "throw away": "delete",
    "shut down": "stop",
    "used up": "consume",
    "make (?=this |that |these |it )": "set ",
    r"stop (\w+ing)": r"un\1",
}

SYNONYMS = [
    group.split()
    for group in (
        "get show see view read fetch display retrieve details list inspect",
        "search find lookup query filter",
        "create add new make setup register write",
        "update edit change modify set fix correct adjust rename",
        "delete remove drop erase destroy discard wipe clear empty purge revoke",
        "start run trigger launch begin execute dispatch",
        "stop cancel abort halt",
        "restart reboot",
        "merge combine",
        "finish complete done",
        "bulk batch multiple",
        "retry rerun",
        "error broken failed failure",
        "session authenticated login",
        "approve accept review",
        "count statistics stats total",
        "compare diff difference",
        "star favorite favourite bookmark",
        "check test verify validate",
        "health status wrong",
        "folder directory",
        "notification inbox",
        "relation link",
        "save write store",
        "copy clone duplicate",
        "size big large",
        "space disk storage usage",
        "zip archive compress",
        "enable activate",
        "disable deactivate offline",
        "restore rollback revert recover",
        "transfer move",
        "upload attach",
        "download export",
        "import migrate",
        "connect link",
        "disconnect unlink",
        "subscribe watch follow",
        "unsubscribe unwatch unfollow mute",
        "me my mine authenticated current",
        "user account profile person people someone",
        "member people someone",
        "settings preferences options config",
        "permission access role",
        "avatar picture photo image",
        "comment reply note discussion",
        "issue bug problem ticket",
        "attachment asset",
        "history revision timeline activity",
        "latest last recent newest",
        "deadline due",
        "backup snapshot",
        "hook webhook",
        "site website",
        "https ssl tls",
        "database db",
        "color colour",
        "license licence",
        "organization organisation",
    )
]


def plain(request: str) -> str:
    """A request with one word for each phrase that has one."""
    for phrase, word in _PHRASES.items():
        request = re.sub(rf"\b(?:{phrase})\b", word, request)
    return request
