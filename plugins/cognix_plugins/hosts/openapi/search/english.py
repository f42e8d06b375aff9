"""What the search knows of how people ask for things."""

FILLER = frozenset(
    """
    a about am an and another any are as at be been by called can could did do does for from had
    has have how i if in into is it its many much named of on or our please s so some that the
    their them there these this those to us was we were what when where whether which who with
    would you your
    """.split()  # noqa: SIM905
)

# The first of these words in a request says how well each method suits it.
_INTENTS = {
    """show list get see view read find search look lookup fetch display download check compare
    details tell count what which who whose when where how is are am was were did do does has
    have""": {"GET": 1.0, "POST": 0.55},
    """create add new make open start write post send submit register invite upload file log
    leave generate publish attach put give store save setup schedule trigger run
    """: {"POST": 1.0, "PUT": 0.95, "PATCH": 0.75},
    """update change edit modify rename set fix correct switch mark move replace adjust turn close
    reopen""": {"PATCH": 1.0, "PUT": 0.95, "POST": 0.8},
    """delete remove drop erase destroy discard wipe clear purge revoke rid cancel stop take kick
    """: {"DELETE": 1.0, "POST": 0.7, "PUT": 0.65, "PATCH": 0.6},
}
INTENTS = {word: suits for words, suits in _INTENTS.items() for word in words.split()}
UN_VERB = {"DELETE": 1.0, "POST": 0.9, "PUT": 0.9, "PATCH": 0.6}
OTHER_VERB = {"GET": 0.75, "POST": 1.0, "PUT": 1.0, "PATCH": 1.0, "DELETE": 0.8}

PHRASES = {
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
    "who am i": "get me",
}

SYNONYMS = [
    group.split()
    for group in (
        "get show see view read fetch display retrieve details list",
        "search find lookup query filter",
        "create add new make setup register write",
        "update edit change modify set fix correct adjust rename",
        "delete remove drop erase destroy discard wipe clear purge revoke",
        "start run trigger launch begin execute dispatch",
        "stop cancel abort halt",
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
