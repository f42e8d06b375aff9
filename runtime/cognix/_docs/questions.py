"""Tell from a message's form whether it may be a question for the docs, in English or Portuguese.

A wrong guess costs little either way: 3 KB that the brain ignores, or a search that it makes.
"""

import re

from cognix._model.words import without_accents

_MIN_WORDS, _MAX_CHARS = 3, 400

# How well the best passage must score, for each form.
_HOW_STRENGTH = 0.25
_OTHER_STRENGTH = 0.35

_HOW = re.compile(
    r"\b(how (do|does|can|should|would|to|is|are)|(can|could|should|must|do) (i|we)"
    r"|is (there a way|it possible)|what (does|happens)|difference between"
    r"|como|posso|da para|e possivel|para que serve|o que (e|significa))\b"
)
_ONLY_LIKE_HOW = re.compile(r"\b(how are you|como (vai|esta)|(do i|do we) have\W*$)")
_OTHER = re.compile(
    r"\?|^(what|which|where|why|when|how|is|are|does|can|explain|qual|quais|onde|por que)\b"
)
_NOT_FOR_DOCS = re.compile(
    # Addressed to the copilot.
    r"\b(are|can|could|did|do|have|will|would) you\b|\b(please|voce|por favor)\b"
    # About what has happened, or how things stand.
    r"|^(\w+ )?(did|was|were|has|have|quant[oa]s)\b|\bhow (many|much) .*\b(i|we|are|there)\b"
    r"|\b(now|today|tonight|yesterday|currently|still|so far|this (week|month)|(my|the) last"
    r"|status of|agora|hoje|ontem|ainda|esta|estao)\b|^(is|are|what('s| is| are)) (my|our)\b"
    r"|^(is|are) (the|there any)\b|\b(am i|are we)\b"
)


def strength_needed(message: str) -> float | None:
    """How well a passage must score to be sent with `message`; None if no passage should be."""
    if len(message) > _MAX_CHARS or len(message.split()) < _MIN_WORDS:
        return None
    text = without_accents(message).strip().lower().replace("’", "'")
    if _HOW.search(text) and not _ONLY_LIKE_HOW.search(text):
        return _HOW_STRENGTH
    return _OTHER_STRENGTH if _OTHER.search(text) and not _NOT_FOR_DOCS.search(text) else None
