"""A card's words: what will happen, in which app, and to which thing. No I/O."""

import contextlib
import re
from collections.abc import Sequence
from textwrap import shorten
from urllib.parse import unquote, urljoin, urlsplit

from cognix.plugin import REDACTED, Json, Thing

from ..calls.request import Catalog, Request
from ..classes import templates
from ..classes.rules import fold
from ..spec.document import mapping
from ..spec.words import singular, spaced
from .declared import facts_of, values_of
from .phrasing import does
from .reading import Reader, Reading
from .wrapping import core

_API = re.compile(r"\s+(?:(?:rest|http|web|public)\s+)?api\b.*", re.IGNORECASE)
_DELETES = re.compile(r"(?:bulk |batch )?(?:delete|remove|destroy|purge|erase|prune|trash)[sd]?\b")
_TITLES = ("title", "displayname", "display", "name", "fullname", "subject", "summary", "label")
_KEYS = ("login", "username", "key", "slug", "filename", "originalfilename", "path")
_NAMED = 5
_PAGES = ("htmlurl", "weburl", "displayurl", "permalink")


def app_name(reader: Reader) -> str:
    catalog = reader.catalog
    from_spec = shorten(_API.sub("", catalog.spec.title), 40, placeholder="…")
    return reader.client.config.title or catalog.classes.about.title or from_spec or "the app"


def title(reader: Reader, request: Request) -> str:
    """The same for every call of one operation."""
    said = facts_of(reader.catalog, request).does
    return f"{does(request.operation, said or '')} in {app_name(reader)}"


def some(names: Sequence[str]) -> str:
    more = len(names) - _NAMED
    return ", ".join(names[:_NAMED]) + (f" and {more} more" if more > 0 else "")


def deletes(catalog: Catalog, request: Request) -> bool:
    """A guess can only add to this. That a DELETE just takes a link off is for a profile to say."""
    if (said := facts_of(catalog, request).deletes) is not None:
        return said
    operation = request.operation
    texts = operation.summary, operation.name, re.split(r"[/:]", operation.path.rstrip("/"))[-1]
    is_named_so = any(_DELETES.match(spaced(text)) for text in texts)
    return request.method == "DELETE" or is_named_so or _asks_to_delete(request.body)


def _asks_to_delete(value: Json) -> bool:
    if isinstance(value, list):
        return any(map(_asks_to_delete, value))
    return any(
        (fold(name) in ("action", "operation") and _DELETES.match(spaced(str(item)[:40])))
        or _asks_to_delete(item)
        for name, item in mapping(value).items()
    )


def thing(catalog: Catalog, reading: Reading) -> Thing | None:
    """A thing by its title and its page, as the line of its GET says or else by its fields."""
    value, read = reading.shown, reading.place.read
    if not isinstance(value, dict) or reading.place.members:
        return None
    own = None if reading.place.keys else read
    name, page = title_and_page(catalog, own, value, core(read.operation, value))
    return Thing(name, own_page(catalog, page)) if name else None


def acted_on(request: Request, titled: Thing | None, at: str) -> Thing | None:
    """The thing that has a title `at` that path, and the ids below it: "card 3 in Garden"."""
    template, parts = request.operation.path.split("/"), request.path.split("/")
    names: list[str] = []
    for place in range(len(at.rstrip("/").split("/")), min(len(template), len(parts))):
        if "{" not in template[place]:
            continue
        above, value = template[place - 1], unquote(parts[place])
        if "{" not in above:
            names.append(f"{singular(spaced(above))} {value}".strip())
        else:
            names[-1:] = ["/".join([*names[-1:], value])]
    if not names:
        return titled
    words = " in ".join([*reversed(names), *([titled.title] if titled else [])])
    return Thing(words, titled.url if titled else None)


def title_and_page(
    catalog: Catalog, read: Request | None, value: Json, fields: Json
) -> tuple[str, str]:
    """Either may be empty. `read` is the GET that gives `value`, whose own fields are `fields`."""
    name, page = name_in(fields), first_text(fields, _PAGES)
    if read:
        facts, values = facts_of(catalog, read), values_of(read, thing=value)
        with contextlib.suppress(templates.Missing):
            name = str(templates.fill(facts.title, values)) or name
        with contextlib.suppress(templates.Missing):
            if facts.link.startswith("/"):
                page = _site(catalog) + templates.fill_path(facts.link, values, safe="/")
            elif facts.link:
                page = str(templates.fill(facts.link, values))
    return name, page


def name_in(value: Json) -> str:
    fields = mapping(value)
    return first_text(fields, (*_TITLES, *_KEYS)) or first_text(fields.get("metadata"), _TITLES)


def first_text(value: Json, names: tuple[str, ...]) -> str:
    texts = {fold(name): it for name, it in mapping(value).items() if isinstance(it, str)}
    return next((texts[it] for it in names if texts.get(it, "").strip() not in ("", REDACTED)), "")


def _site(catalog: Catalog) -> str:
    """The app's address, less the part that the spec gives as its API's."""
    api = urlsplit(catalog.spec.server).path.rstrip("/")
    url = catalog.url
    return url.removesuffix(api) if url.endswith(api) else urljoin(url, "/").rstrip("/")


def own_page(catalog: Catalog, page: str) -> str | None:
    """Anyone may have written a field, so a link that leaves the app's site is dropped."""
    root = urljoin(catalog.url, "/")
    url = root + page[1:] if page.startswith("/") and not page.startswith("//") else page
    return url if url.startswith(root) and not re.search(r"[\s\\]", url) else None
