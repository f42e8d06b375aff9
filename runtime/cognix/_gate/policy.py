"""The gate's rules, as pure functions of the call's class and the owner's switches."""

from cognix._convert import dumps
from cognix._store.settings import Settings
from cognix.plugin import REDACTED, JsonObject, Preview, Risk, redact


def objection(risk: Risk, family: str, arguments: JsonObject, settings: Settings) -> str | None:
    """Why the call may not run, whoever confirms it."""
    if risk is Risk.NEVER:
        return "Cognix never does this. Only you can, by hand."
    if not settings.enabled:
        return "Cognix is switched off."
    if not settings.families.get(family, True):
        return f"The `{family}` tools are switched off in the settings."
    if risk is Risk.READ:
        return None
    if settings.read_only:
        return "Cognix is set to read-only."
    if redact(arguments) != arguments:
        return "The call holds a credential, and Cognix never types one."
    return None


def overwrites_a_secret(arguments: JsonObject, preview: Preview) -> bool:
    """Whether the model is writing back a value that it was only shown redacted."""
    return REDACTED in dumps(arguments) and REDACTED in dumps(redact(preview.before))


def needs_card(risk: Risk, preview: Preview, settings: Settings) -> bool:
    return risk is not Risk.REVERSIBLE or settings.confirm_reversible or not preview.reversible
