"""What to call an app that has no profile, and what to ask about it. Its spec is not trusted."""

import html
import re
from collections import Counter
from itertools import chain
from urllib.parse import urlsplit

from cognix.plugin import Risk, split_words

from ..openapi import bases, probing
from ..openapi.calls.request import Catalog
from ..openapi.spec.operations import Spec

_NO_NAME = re.compile(
    r"apis?|rest(?:ful)?|https?|open|openapi|swagger|fastapi|spec(?:ification)?|definition|the|for"
    r"|docs|documentation|reference|public|web|v?\d[\d.]*",
    re.IGNORECASE,
)
_OF_ANY_APP = [
    "What can you do in this app?",
    "What is in it right now?",
    "What would you ask me before doing?",
]


async def title(spec: Spec, url: str) -> str:
    """The spec's name for the app, else that of its front page, else of its machine."""
    if named := _plain(spec.title):
        return named
    reply = await probing.get(f"{bases.app_root(url)}/")
    page = "" if isinstance(reply, str) or not reply.ok else reply.data.decode(errors="replace")
    found = re.search(r"<title[^<>]*>([^<]{1,200})", page, re.IGNORECASE)
    machine = (urlsplit(url).hostname or "").rpartition(".")[0].partition(".")[0]
    from_page = _plain(html.unescape(found[1])) if found else ""
    return from_page or _plain(machine.removeprefix("www")).capitalize() or "your app"


def _plain(words: str) -> str:
    """A few plain words, as "Gitea" for "Gitea API v1". The brain is told them as ours."""
    found = dict.fromkeys(re.findall(r"\w[\w.]*(?<!\.)", words))
    return " ".join([it for it in found if not _NO_NAME.fullmatch(it)][:3])[:40].strip()


def questions(catalog: Catalog) -> list[str]:
    """About the things that can be read and that most of the API lies under, lists first."""
    rules = catalog.classes.rules
    under = Counter(_holder(it.path) for it in catalog.spec.operations if "{" in it.path)
    gets = (it for it in rules if it.method == "GET" and not it.deprecated)
    reads = [it.path for it in gets if rules[it].risk is Risk.READ]
    reads = [it for it in reads if under[_holder(it)] and _thing(it).endswith("s")]
    reads.sort(key=lambda it: -under[_holder(it)])
    lists = (it for it in reads if "{" not in it and catalog.offer("GET", it))
    forms = "Which {} are there?", "How many {} are there?", "What can you do with {}?"
    things: list[str] = []
    for thing in map(_thing, chain(lists, reads)):  # no more are tried, since each takes a search
        if thing not in things:
            things.append(thing)
        if len(things) == len(forms):
            break
    return [form.format(it) for form, it in zip(forms, things * 3, strict=False)] or _OF_ANY_APP


def _thing(path: str) -> str:
    return " ".join(split_words(_holder(path).rpartition("/")[2]))[:40]


def _holder(path: str) -> str:
    return path.partition("/{")[0].rstrip("/")
