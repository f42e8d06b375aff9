"""Ready-made watches: how they are listed, and how one becomes a watch's fields."""

from cognix._model.strict import Invalid, did_you_mean, schema_problem
from cognix.plugin import JsonObject, WatchKind


def described(kind: WatchKind) -> list[JsonObject]:
    return [
        {"name": it.name, "title": it.title, "host": it.host, "parameters": it.parameters}
        for it in kind.ready()
    ]


def filled_in(given: JsonObject, kind: WatchKind) -> JsonObject:
    """The fields, with those of the one that `ready` names in place of it and its answers."""
    if "ready" not in given or not (offered := kind.ready()):
        return given
    name, host = given["ready"], given.get("host")
    offered = [it for it in offered if host in (None, it.host)]
    if not (named := [it for it in offered if it.name == name]):
        hint = did_you_mean(str(name)[:64], [it.name for it in offered]) if offered else ""
        raise Invalid(f"`ready` is not known{' on that host' if host else ''}. {hint}".strip())
    usual = kind.parameters["properties"].get("host", {}).get("default")
    if len(named) > 1 and named[0].host != usual:
        raise Invalid(f"Say which `host`: {', '.join(str(it.host) for it in named)}.")
    chosen = named[0]
    answers = {key: given[key] for key in chosen.parameters["properties"] if key in given}
    if missing := [it for it in chosen.parameters.get("required", ()) if it not in answers]:
        raise Invalid(f"`{missing[0]}` is missing.")
    if problem := schema_problem(answers, chosen.parameters):
        raise Invalid(f"Wrong fields {problem}.")
    rest = {key: it for key, it in given.items() if key != "ready" and key not in answers}
    return chosen.fields(answers) | ({"host": chosen.host} if chosen.host else {}) | rest
