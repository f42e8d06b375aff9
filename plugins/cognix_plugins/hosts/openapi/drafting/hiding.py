"""Which parts of an operation's reply are secret."""

import re

from cognix.plugin import JsonObject

from ..spec import schema
from ..spec.operations import Operation
from ..spec.words import first_match, spaced
from .fields import PAGING, choices_of, is_secret, is_secret_name, may_be_text, walk

_BEARER_PLACE = re.compile(r"hooks?\b|\bshar(?:es?|ed links?)\b|\binvit")
_BEARER_NAME = re.compile(r"\b(?:key|hash|url|link|slug|headers?)$")
"""For a webhook, a share or an invitation, the address itself lets its holder in."""
_BAG = re.compile(r"env|environment variables|env vars|(?:custom|extra|http) headers")
"""Fields whose entries are named by the owner, so that no schema can say which are secret."""
_BAG_PLACE = re.compile(r"\b(?:env|environ|variables?|dump|debug|(?:web)?hooks?)\b")
_SETTINGS = re.compile(r"\b(system |admin |server )?(?:config|settings)\b")


def hidden(operation: Operation, place: str, on_item: bool) -> list[str]:
    """The names of the reply's fields that a brain should not see."""
    found = [*walk(operation.reply, None), *walk(operation.created, None)]
    near = dict(walk(operation.reply, 3))  # as deep as `data.attributes.url`
    names = [name for name, it in found if is_secret(name, it) or _is_bag(name, it)]
    if "extra" in near and near.keys() & names:
        names.append("extra")  # the rest of how it signs in
    if _BEARER_PLACE.search(place):
        names += [
            name
            for name, it in near.items()
            if may_be_text(it)
            and not PAGING.search(spaced(name))
            and (_BEARER_NAME.search(spaced(name)) or " token " in it.get("description", ""))
        ]
    if "value" in near and not on_item and may_hold_secrets(operation, place):
        names.append("value")  # a list gives the names, and reading one asks
    if any(_is_named_secret(it) for _, it in walk(operation.reply, 1)):
        names.append("value")
    return list(dict.fromkeys(names))


def may_hold_secrets(operation: Operation, place: str) -> str | None:
    """The word for a store of values that may be secret: variables, a dump, all of the config."""
    if not may_be_text(operation.reply):
        return None
    names = {name for name, _ in walk(operation.reply, None)}
    settings = _SETTINGS.search(place)
    if settings and ({"key", "value"} <= names or (settings[1] and not names)):
        return "config"
    return first_match(_BAG_PLACE, place)


def only_secret(reply: JsonObject) -> str | None:
    """The name of a secret that a reply consists of, apart from how long it lasts."""
    fields = {name: it for name, it in walk(reply, 1) if "expir" not in name.lower()}
    secret = all(is_secret(name, it) for name, it in fields.items())
    return next(iter(fields), None) if secret else None


def _is_bag(name: str, field: JsonObject) -> bool:
    return bool(_BAG.fullmatch(spaced(name)) and {"array", "object"} & {*schema.types(field)})


def _is_named_secret(field: JsonObject) -> bool:
    """Whether it is a setting like `{name, value, privacy: "password"}`."""
    inner = (schema.items(field) or field).get("properties", {})
    kinds = (str(it) for child in inner.values() for it in choices_of(child))
    return {"name", "value"} <= inner.keys() and any(map(is_secret_name, kinds))
