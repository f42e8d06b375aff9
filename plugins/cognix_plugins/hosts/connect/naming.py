"""What to call an app that has no profile, and what to ask about it. Its spec is not trusted."""

import re
from collections import Counter

from cognix.plugin import Risk, split_words

from ..openapi.calls.request import Catalog
from ..openapi.spec.operations import Spec

_NO_NAME = re.compile(
    r"apis?|rest(?:ful)?|https?|open|openapi|swagger|fastapi|spec(?:ification)?|definition|the|for"
    r"|docs|documentation|reference|public|web|v?\d[\d.]*",
    re.IGNORECASE,
)


def title(spec: Spec) -> str | None:
    """A few plain words, as "Gitea" for "Gitea API v1". The brain is told them as its own."""
    words = dict.fromkeys(re.findall(r"\w[\w.]*(?<!\.)", spec.title))
    return " ".join([it for it in words if not _NO_NAME.fullmatch(it)][:3])[:40].strip() or None


def questions(catalog: Catalog) -> list[str]:
    """About the lists that can be read at once, and that most of the API lies under."""
    operations, rules = catalog.spec.operations, catalog.classes.rules
    under = Counter(it.path.partition("/{")[0].rstrip("/") for it in operations if "{" in it.path)
    lists = [
        path
        for it, rule in rules.items()
        if it.method == "GET" and rule.risk is Risk.READ and under[path := it.path.rstrip("/")]
        if catalog.offer("GET", it.path)
    ]
    lists.sort(key=lambda it: -under[it])
    names = (" ".join(split_words(it.rpartition("/")[2]))[:40] for it in lists)
    things = [it if it.endswith("s") else f"{it} entries" for it in dict.fromkeys(names) if it]
    forms = "Which {} are there?", "How many {} are there?", "Which {} changed last?"
    asked = [form.format(it) for form, it in zip(forms, things * 3, strict=False)]
    return asked or ["What can you do in this app?"]
