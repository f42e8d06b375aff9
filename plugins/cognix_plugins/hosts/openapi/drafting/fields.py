"""What the names of an operation's parameters and fields say: which are secret, and which act."""

import functools
import re
from collections.abc import Iterator

from cognix.plugin import Json, JsonObject, Risk, split_words

from ..calls import headers
from ..classes.rules import FieldRule, fold
from ..spec import grammar, schema
from ..spec.operations import PLACEHOLDER, Operation, Parameter
from ..spec.words import spaced

SECRET = (
    r"\w*token|\w*secret|\w*password|passwd|pwd|passphrase|passcode|credential|cookie|jwt|t?otp"
    r"|dsn|psk|(?:recovery|backup|pin) code|(?:auth|connection) string|kubeconfig"
    r"|(?:access|activation|api|app|auth|ca|client|deploy|encryption|licen[cs]e|master|preshared"
    r"|private|recovery|secret|shared|signing|stream|unlock) ?key"
)
_SECRET_NAME = re.compile(
    rf"(?:^| )(?:{SECRET}|\w+ pass|webhook url|authorization)s?"
    r"(?: (?:confirm\w*|hash|header|value|pem|data|plain|\d+))?$"
)
PAGING = re.compile(r"\b(?:page|pagination|next|prev|previous|cursor|continuation|sync)\b")
_REVEALS = re.compile(rf"(?:include|reveal|show|with) (?:{SECRET})s?")

_SELECTOR = re.compile(r"(?:\w+ )?(?:action|cmn?d|command)|act|do|op|operation|method|func\w*|verb")
_PROGRAM = re.compile(
    r"(?:\w+ )?(?:cmd|command|sql|script|statement|graphql|mutation|eval|expr|expression)s?"
)
_MAY_BE_PROGRAM = re.compile(r"query|queries|code|function")
_ADDRESS = re.compile(
    r"(?:(?:target|remote|source|src|feed|image|file|page|callback|webhook) )?(?:url|uri|href)s?"
)
_QUERY_LANGUAGE = re.compile(r"\b(?:graphql|sql|sparql|cypher)\b(?! like)", re.IGNORECASE)
_FILTER_END = re.compile(
    r"\b(?:id|at|by|date|time|type|from|to|after|before|since|[gl]te?|n|in)s?$"
)
_WIPES = re.compile(
    r"(?:purge|prune|wipe|truncate|(?:delete|remove|clear) (?:all|everything))\b"
    r"|(?:restore|shutdown|reboot|factory reset)$"
)
_WIPING_CHOICE = re.compile(rf"\b(?:{_WIPES.pattern}|(?:empty|clear|clean ?up|flush)\b)")
_OPENS_UP = re.compile(
    r"(?:bind|listen) addr(?:ess)?|port bindings|publish all ports|(?:enable )?remote access"
    r"|authentication (?:required|enabled)|is (?:admin|administrator|superuser)"
)
_HARMS = re.compile(r"(?:auto )?(?:ack|clear|consume|create|delete|incr|mark|remove|reset|save)")
"""Such a parameter acts unasked if it is on by default. `enableImages` only shapes the reply."""
_SHAPES_REPLY = re.compile(
    r"(?:is|has|include|allow|skip|hide|ignore|resolve|convert|split)\b|send .*events$"
)
_PAGES = re.compile(r"limit|offset|page|per page|page size|cursor")
_BODY_DEPTH = 3


def raising(operation: Operation, reads: bool) -> list[FieldRule]:
    """The parameters and fields that make a call more than its operation is."""
    rules = [
        FieldRule(name, Risk.NEVER)
        for name, it in operation.query.items()
        if _SECRET_NAME.search(spaced(name))
        and not PAGING.search(spaced(f"{name} {it.description}"))
        and not _goes_with_paging(name, operation)
    ]
    for body in _bodies(operation):
        found = walk(body, _BODY_DEPTH)
        rules += [FieldRule(name, Risk.NEVER) for name, it in found if is_secret(name, it)]
        rules += [
            FieldRule(
                name, Risk.NEVER, _off(field) if name.lower().startswith(("is", "pub")) else []
            )
            for name, field in walk(body, 2)
            if _OPENS_UP.fullmatch(spaced(name))
        ]
    for sent, name, it in _settable(operation):
        choices = choices_of(it.schema)
        mild = [choice for choice in choices if not _WIPING_CHOICE.search(spaced(str(choice)))]
        if _WIPES.match(spaced(name)) or _REVEALS.fullmatch(spaced(name)):
            rules.append(FieldRule(sent, Risk.NEVER, _off(it.schema)))
        elif (reads or operation.method == "GET") and _acts(name, it, operation):
            risk = Risk.CONSEQUENTIAL if mild == choices else Risk.NEVER
            harmless = [choice for choice in choices if _reads(choice)]
            rules.append(FieldRule(sent, risk, harmless or _off(it.schema)))
        elif operation.method != "GET" and mild != choices and _picks_a_job(name):
            rules.append(FieldRule(sent, Risk.NEVER, mild))
    by_name: dict[str, FieldRule] = {}
    for rule in rules:
        if fold(name := re.sub(r"[^\w-]", "_", rule.name)):
            by_name.setdefault(name, FieldRule(name, rule.risk, rule.unless))
    return list(by_name.values())


def _goes_with_paging(name: str, operation: Operation) -> bool:
    """Whether a token has the mark of a list's own controls, as `$skiptoken` beside `$top`."""
    controls = [spaced(it) for it in operation.query if it[:1] == name[:1] and it[:1] in "_$"]
    is_paged = any(it == "top" or _PAGES.fullmatch(it) for it in controls)
    return is_paged and spaced(name).replace(" ", "") in ("token", "skiptoken", "deltatoken")


def always_acting(operation: Operation) -> str | None:
    """A parameter that can make a read act, and that a call cannot do without."""
    for _, name, it in _settable(operation):
        on = it.default not in (None, False, "", "false", "0") and not _reads(it.default)
        harms = _HARMS.match(spaced(name)) or _SELECTOR.fullmatch(spaced(name))
        if (it.required or (on and harms)) and _acts(name, it, operation):
            return name
    for name in map(str, PLACEHOLDER.findall(operation.path)):
        declared = operation.path_parameters.get(name)
        choices = choices_of(declared.schema) if declared else []
        last = operation.path.rstrip("/").endswith(f"{{{name}}}")
        named = last and _SELECTOR.fullmatch(spaced(name)) and "/actions/" not in operation.path
        if any(map(_names_an_act, choices)) if choices else named:
            return name
    return None


def takes_free_form(operation: Operation) -> bool:
    """Whether a call can carry any query, command, address or file."""
    about = f"{operation.path} {operation.name} {operation.summary}"
    searches = "search" in split_words(about)
    for _, name, it in _settable(operation):
        if _is_free_form(name, it) or (_MAY_BE_PROGRAM.fullmatch(spaced(name)) and not searches):
            return True
    shapes = [it for body in _bodies(operation) for it in (body, *schema.fields(body).values())]
    takes_a_file = any(schema.is_file(schema.items(it) or it) for it in shapes)
    return takes_a_file or bool(_QUERY_LANGUAGE.search(f"{about} {operation.description}"))


def inputs(operation: Operation) -> dict[str, Parameter]:
    """The query's parameters, and the fields at the top of each body."""
    found = {}
    for body in reversed(_bodies(operation)):
        required = {name for part in schema.parts(body) for name in part.get("required", ())}
        for name, it in schema.fields(body).items():
            found[name] = Parameter(it, name in required, it.get("description", ""), None)
    return {**found, **operation.query}


def _bodies(operation: Operation) -> list[JsonObject]:
    return [it.schema for it in operation.bodies or filter(None, [operation.body])]


def _settable(operation: Operation) -> Iterator[tuple[str, str, Parameter]]:
    """Each input, header and cookie: its name as sent, that name less any `X-`, and its form."""
    yield from ((name, name, it) for name, it in inputs(operation).items())
    for name, it in headers.settable(operation).items():
        if not name.lower().startswith("accept"):
            yield name, re.sub("^[xX]-", "", name), it


def _acts(name: str, parameter: Parameter, operation: Operation) -> bool:
    return _orders(name, parameter) and (parameter.required or not _filters(name, operation))


def _orders(name: str, parameter: Parameter) -> bool:
    words, types = grammar.name_words(name), schema.types(parameter.schema)
    tails = words == ["follow"] and re.search(r"log|stream", parameter.description)
    if not words or tails or _SHAPES_REPLY.match(" ".join(words)):
        return False
    if choices := [it for it in choices_of(parameter.schema) if isinstance(it, str)]:
        if _SELECTOR.fullmatch(spaced(name)):
            return not all(map(_reads, choices))
        if words[-1] in ("mode", "task") and any(map(_names_an_act, choices)):
            return True
    elif _SELECTOR.fullmatch(spaced(name)) or _is_free_form(name, parameter):
        return True
    if words[0] in ("auto", "do", "force", "should", "also", "and"):
        words = words[1:] or words
    said = grammar.sentences(parameter.description)[:1]
    if "boolean" in types:
        effects = (grammar.side_effect(_after_condition(it)) for it in said)
        return grammar.may_act(words[0]) or any(effects)
    if words[0] in ("start", "stop", "end", "seek") or _FILTER_END.search(" ".join(words)):
        return False
    if len(words) == 1 and grammar.may_act(words[0]) and not {"integer", "number"} & {*types}:
        return True
    return grammar.is_act(words[0]) or words[0] == "new" or any(map(_commands, said))


def _commands(sentence: list[str]) -> bool:
    """Whether a parameter is described as in "Deletes the item"."""
    return sentence[0].endswith("s") and grammar.side_effect(sentence) == sentence[0]


def _after_condition(sentence: list[str]) -> list[str]:
    """The sentence without its "If set to true"."""
    condition = r"^(?:if|when|whether)(?: to)?(?: (?:this|is|set|to|true|enabled|present|1))* "
    return re.sub(
        condition, "it will " * (sentence[:2] == ["whether", "to"]), " ".join(sentence)
    ).split()


def _is_free_form(name: str, parameter: Parameter) -> bool:
    types = set(schema.types(parameter.schema))
    if choices_of(parameter.schema) or types & {"boolean", "integer", "number"}:
        return False
    in_language = spaced(name) in ("q", "query") and _QUERY_LANGUAGE.search(parameter.description)
    return bool(_PROGRAM.fullmatch(spaced(name)) or _ADDRESS.fullmatch(spaced(name)) or in_language)


def choices_of(shape: JsonObject) -> list[Json]:
    found = (it for part in schema.parts(shape) for it in part.get("enum", ()))
    return [it for it in found if isinstance(it, str | int)]


def _names_an_act(choice: Json) -> bool:
    words = grammar.name_words(str(choice))
    return bool(words) and (grammar.is_act(words[0]) or words in (["on"], ["off"], ["run"]))


def _reads(choice: Json) -> bool:
    words = split_words(str(choice))
    known = bool(words) and (grammar.is_read(words[0]) or grammar.is_fact(words[-1]))
    return known and not any(map(grammar.may_act, words))


def _off(shape: JsonObject) -> list[Json]:
    return [False] if "boolean" in schema.types(shape) else []


def _picks_a_job(name: str) -> bool:
    return bool(_SELECTOR.fullmatch(spaced(name))) or name.lower() in {
        "name",
        "job",
        "task",
        "type",
    }


def _filters(name: str, operation: Operation) -> bool:
    """Whether a parameter of a paged list is named after a field of what is listed."""
    paged = any(_PAGES.fullmatch(spaced(it)) for it in inputs(operation))
    return paged and any(it == name.partition("__")[0] for it, _ in walk(operation.reply, 4))


def walk(shape: JsonObject, depth: int | None) -> Iterator[tuple[str, JsonObject]]:
    """Each field of a schema, down to a depth. A schema may be cyclic."""
    seen, queue = {id(shape)}, [(shape, 0)]
    for node, level in queue:
        inner = [(it, level) for it in (*node.get("allOf", ()), *node.get("anyOf", ()))]
        inner += [(node[key], level) for key in ("items", "additionalProperties") if key in node]
        for name, field in node.get("properties", {}).items():
            yield name, field
            inner.append((field, level + 1))
        for child, below in inner:
            if id(child) not in seen and below != depth:
                seen.add(id(child))
                queue.append((child, below))


def is_secret(name: str, field: JsonObject) -> bool:
    return is_secret_name(name) and may_be_text(field)


def may_be_text(field: JsonObject) -> bool:
    return not {"boolean", "integer"} & {*schema.types(field)}


@functools.lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(spaced(name)) and not PAGING.search(spaced(name)))
