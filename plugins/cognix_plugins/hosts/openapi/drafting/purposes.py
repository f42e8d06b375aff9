"""The purposes that a draft closes: a credential, a drastic change, a wipe or a bulk delete."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from cognix.plugin import split_words

from ..spec import schema
from ..spec.grammar import DELETES, is_plural, phrase, stems
from ..spec.operations import PLACEHOLDER
from ..spec.words import any_of, first_match, spaced
from .fields import SECRET, inputs, walk
from .signs import Signs

_SECRET = re.compile(rf"\b(?:{SECRET})s?\b(?! (?:count|usage|limit|polic))")
_SIGN_IN = any_of(
    r"key|o?auth\d?|login|sign ?in|authenticate|authori[sz](?:e|ation)|\w*keygen"
    r"|sso|saml|mfa|2fa|vault|shar(?:e|ing) link$"
)
_PUBLIC_KEY = any_of(r"public|gpg|ssh")
_GRANTS_ACCESS = any_of(
    r"cert|certificate\w*|ssl|tls|identity provider|linked identit(?:y|ies)|sessions?$"
)
_DRASTIC = any_of(
    r"admin|impersonate|sudo|\w*permission|privilege|acl|\w*role(?:binding)?"
    r"|agents? (?:\w+ )?(?:approv\w+|allow\w*|trust|tools)"
    r"|(?:re|un)?deploy|rollout|upgrade|exec|shell|licen[cs]e|restore|rollback"
    r"|tunnel|funnel|expose|firewall|ingress|port ?forward\w*|remote access|networkpolicies"
    r"|(?:web)?hook|backups? (?:import|upload)|users? policy|updater"
)
_DRASTIC_DEED = re.compile(
    r"^(?:(?:re|un)?deploy|restore|roll ?back|roll out|expose|impersonate|transfer)s?\b"
    r"|^(?:import|load|upload|recover|apply)s?\b.* (?:backup|snapshot|dump)$"
    r"|^(?:grant|revoke)s?\b.* (?:access|permission|role|privilege)s?$|^makes? .*\bpublic(?:ly)?$"
    r"|\blicen[cs]e$|^(?:run|execute)s? (?:\w+ ){0,2}command$"
)
_RUNS_CODE = any_of(r"(?:deployment|terminal|kernel|console|repl)(?=s?$)")
"""Making one of these deploys or runs code. Pausing, editing or ending one does not."""
_MAKES = {"create", "launch", "new", "open", "spawn", "start", "trigger"}
_PUBLISHES = re.compile(r"\b(?:shar(?:e|ed|ing)|public) (?:link|url)s?$|\bvia link\b")
_APP = r"app|application|daemon|host|instance|machine|node|server|service|system"
_POWER = any_of(r"restart|reboot|shut ?down|shuts down|power ?off|halt")
_STOPS_APP = re.compile(
    rf"(?:^|\b(?:{_APP}) )(?:stop|quit|exit|kill|terminate)$|\b(?:system|self) update$"
    rf"|^(?:stop|quit|exit|kill|terminate)s? the (?:{_APP})$"
)
_WIPE = any_of(
    r"prune|purge|wipe|truncate|expunge|nuke|empty|empties|clean|cleanup|gc|garbage collect\w*"
    r"|factory ?(?:reset|default)|(?:trash|revoke) all|erase$"
    r"|(?:disk|drive|device|\w*card|volume|partition|storage|filesystem|fs)s? (?:format|erase)"
    r"|esvaziar|vaciar|leeren|vider"
)
_RESETS = re.compile(r"\bre(?:set|init\w*|create)s?\b|\bstart over\b")
_LOSES_ALL = re.compile(
    r"\b(?:everything|all(?: \w+){1,3}) (?:will be|is|are) (?:\w+ly )?(?:lost|erased|wiped)\b"
)
_CLEAR = any_of("clear|flush")
_STORE = any_of("database|db|table|index|schema|account|everything")
_HOLDER = any_of("database|db|table|index|indice|collection")
_MANY = any_of(
    r"tudo|tod[oa]|tout|tous|alle|all|bulk|batch|multi|multiple|many|mass|several|every|collection$"
    r"|collection of|list of"
    r"|(?:by|matching) (?:a )?(?:query|filter)|older|unused|(?:delete|remove) \w+[^e]ed$"
)
_FILTER = any_of(r"filter|selector|query|q|where|match|pattern|prefix|before|until|older|all")
_BATCH = any_of(r"batch|bulk|composite|multi|\w*request|call|operation")
_METHOD = re.compile(r"(?:http |request )?(?:method|verb)")
_TARGET = re.compile(r"(?:relative |request )?(?:path|url|uri|href|endpoint|route)")
_MANY_OPERATIONS = 10
"""With this many under its path, a thing holds others, and deleting it is a bulk delete."""


def why_closed(signs: Signs) -> str | None:
    """Why an operation that acts is left to the owner, in the words of its line's comment."""
    if word := _drastic(signs):
        return f'may be drastic ("{word}")'
    if _carries_calls(signs):
        return "may carry other calls, of any class"
    if _deletes_many(signs):
        return "may delete in bulk"
    if word := _wipes(signs):
        return f'may delete in bulk ("{word}")'
    return "may delete all that is under its path" if _deletes_a_holder(signs) else None


def credential(signs: Signs) -> str | None:
    """Why its purpose seems to be a credential."""
    if signs.last in (["logout"], ["signout"]):
        return None
    renews = signs.last[-1] in ("rotate", "regenerate", "reveal")
    objects = [phrase([word for word in it if word != "and"]) for it in signs.titles[:1]]
    about = [*signs.deeds, *map(" ".join, signs.titles if renews else objects)]
    if found := first_match(_SECRET, signs.place, *about):
        return found
    if signs.operation.method != "GET":
        return first_match(_GRANTS_ACCESS, signs.place) or first_match(_SIGN_IN, signs.place)
    if signs.last[-1] in ("license", "licence") and signs.on_app:
        return signs.last[-1]
    harmless = signs.last[-1] in ("me", "status", "providers", "methods")
    if harmless or first_match(_PUBLIC_KEY, signs.place, *signs.deeds):
        return None
    return first_match(_SIGN_IN, signs.place)


def _drastic(signs: Signs) -> str | None:
    """Why a change seems to deploy, restore, expose or stop the app, or to grant a right."""
    deeds = signs.deeds[: len(signs.openings) or 1]  # an id may start with a namespace
    only_asks = signs.posts_a_read and signs.named_as_a_read
    found = None if only_asks else first_match(_DRASTIC, signs.place)
    found = found or first_match(_DRASTIC_DEED, *deeds, signs.last[-1])
    if not found and signs.operation.method in ("POST", "PUT") and not only_asks:
        made = [it for it in signs.deeds if stems(it.split()[0]) & _MAKES]
        into = signs.last if len(signs.last) == 1 and not signs.on_item else []
        found = first_match(_RUNS_CODE, *made, *into)
    if not found and signs.operation.method != "DELETE":
        found = first_match(
            _PUBLISHES, signs.place, *signs.deeds, *map(" ".join, signs.openings[:1])
        )
    if not found and signs.on_app:
        found = first_match(_STOPS_APP, signs.place, *signs.deeds)
    if not found and (signs.on_app or first_match(any_of(_APP), signs.place)):
        found = first_match(_POWER, signs.place, *signs.deeds)
    return found


def _carries_calls(signs: Signs) -> bool:
    """Whether its body is a list of requests to the app, which no class would be checked for."""
    body = signs.operation.body.schema if signs.operation.body else {}
    if not (schema.fields(body) or schema.items(body)):
        return re.fullmatch(r"(?:(?:api|rest|v ?\d+) )*batch(?: v ?\d+)?", signs.place) is not None
    for name, field in ("", body), *walk(body, 2):
        names = [spaced(it) for it in schema.fields(schema.items(field))]
        is_request = any(map(_METHOD.fullmatch, names)) and any(map(_TARGET.fullmatch, names))
        if is_request and first_match(_BATCH, spaced(name), " ".join(signs.last)):
            return True
    return False


def _wipes(signs: Signs) -> str | None:
    """Why a change seems to empty something."""
    verbs = [it[0] for it in signs.titles]
    if found := first_match(_WIPE, signs.place, *verbs, " ".join(signs.id)):
        return found
    if "cache" in signs.place:  # it fills again by itself
        return None
    if found := first_match(_LOSES_ALL, *map(" ".join, signs.sentences[:3])):
        return found
    resets = first_match(_RESETS, *verbs, signs.place)
    if resets and (signs.on_app or first_match(_STORE, *signs.last, *signs.deeds)):
        return resets
    if "deletion" in signs.place and not {"cancel", "abort"} & {*signs.last, *verbs}:
        return "deletion"
    return first_match(_CLEAR, signs.place, *verbs)


def _deletes(signs: Signs) -> bool:
    """Whether its method or a verb deletes, as in "Create, update and delete pools"."""
    verbs = [it[0] for it in signs.titles]
    verbs += [word for it in signs.titles for word in it[1:5] if "and" in it[1:5]]
    words = {*signs.place.split(), *signs.id, *(stem for it in verbs for stem in stems(it))}
    return signs.operation.method == "DELETE" or bool(words & DELETES)


def _deletes_many(signs: Signs) -> bool:
    """Whether it deletes a collection, a list of things or whatever matches a filter."""
    if not _deletes(signs):
        return False
    objects = [it for it in signs.titles if stems(it[0]) & DELETES]
    said = [" ".join(it[: len(phrase(it)) + 1]) for it in objects]
    said += [" ".join(it[:1]) for it in signs.sentences[:2]]
    if first_match(_MANY, *said, " ".join(signs.id), "" if signs.on_item else " ".join(signs.last)):
        return True
    if any(_lists_targets(signs)):
        return not _only_unlinks(signs)
    if signs.on_item:
        return False
    if any(is_plural(phrase(it)[-1]) for it in objects if len(phrase(it)) > 1):
        return True
    if any(_FILTER.search(spaced(it)) for it in inputs(signs.operation)):
        return True
    return _is_collection(signs) and not _names_one(signs)


def _only_unlinks(signs: Signs) -> bool:
    """Whether it takes things out of a group, as from an album, while they have their own home."""
    verbs = [it[0] for it in signs.titles]
    homes = (it.parent for it in signs.layout.at if it.name == "{}")
    return (
        signs.shape.parent.name == "{}"
        and any(re.fullmatch(r"removes?|detach(?:es)?|un\w+", it) for it in verbs)
        and any(it.name == signs.shape.name and "{}" not in it.parts for it in homes)
    )


def _names_one(signs: Signs) -> bool:
    """Whether a single thing goes, though the path does not end in its id."""
    articles = {"a", "an", "one", "the"} if signs.operation.body else {"a", "an", "one"}
    singular = any(articles.intersection(it[1:3]) for it in signs.titles)
    can_choose = bool(inputs(signs.operation)) or not is_plural(signs.last[-1])
    return "id" in inputs(signs.operation) or (singular and can_choose)


def _deletes_a_holder(signs: Signs) -> bool:
    """Whether it deletes one thing that holds many, such as a repository or a database."""
    if not _deletes(signs):
        return False
    things = [word for word in signs.place.split() if word not in DELETES]
    objects = [phrase(it)[-1] for it in signs.titles if stems(it[0]) & DELETES]
    holds = any(map(_HOLDER.fullmatch, (*things[-1:], *objects)))
    own_account = things[-1:] in (["me"], ["account"]) and signs.on_app
    return holds or own_account or signs.layout.below[_target(signs)] >= _MANY_OPERATIONS


def _target(signs: Signs) -> PurePosixPath:
    """The path of what a deletion removes: `/notes/{}` for `/notes/{}/delete`."""
    return signs.shape.parent if signs.shape.name.lower() in DELETES else signs.shape


def _is_collection(signs: Signs) -> bool:
    target = _target(signs)
    if target.name == "{}":
        return False
    things = [word for word in split_words(target.name) if word not in DELETES]
    listing = signs.layout.at.get(target, {}).get("GET")
    return (
        not target.name
        or any(map(is_plural, things[-1:]))
        or target / "{}" in signs.layout.at
        or bool(listing and "array" in schema.types(listing.reply))
    )


def _lists_targets(signs: Signs) -> Iterator[bool]:
    operation = signs.operation
    yield bool(operation.body and "array" in schema.types(operation.body.schema))
    for name in PLACEHOLDER.findall(operation.path)[-1:]:
        declared = operation.path_parameters.get(name)
        yield split_words(name)[-1:] == ["ids"]
        yield bool(declared and "array" in schema.types(declared.schema))
    for name, it in inputs(signs.operation).items():
        yield bool(re.search(r"\b(?:\w*ids|names|keys|hashes|paths|id list)$", spaced(name)))
        yield _target(signs).name != "{}" and "array" in schema.types(it.schema)
