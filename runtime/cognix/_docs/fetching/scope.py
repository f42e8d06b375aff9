"""Which addresses belong to the docs that the owner named."""

import re
from collections.abc import Container
from pathlib import PurePosixPath
from typing import Self
from urllib.parse import unquote, urljoin

import attrs
import httpx2

from ..roots import SUFFIXES

_NO_PAGE = re.compile(
    r"\.(?:png|jpe?g|gif|svg|webp|avif|ico|css|m?js|map|json|ya?ml|toml|xml|rss|atom|zip|gz|tgz|xz"
    r"|bz2|whl|exe|dmg|deb|rpm|epub|mp[34]|webm|woff2?|ttf|inv|ipynb|py|sh|csv)$"
    r"|/_(?:sources|static|modules)/|/(?:404|search|print|genindex[^/]*|py-modindex)\.html$",
    re.I,
)
_EDITION = re.compile(
    r"v?\d+(?:\.[\dx]+)+|v\d+|next|nightly"
    r"|(?:ar|bn|cs|de|es|fa|fr|he|hi|hu|it|ja|ko|nl|pl|pt|ru|sv|tr|uk|vi|zh)(?:[-_][a-z]{2,4})?",
    re.I,
)


def absolute(link: str, base: str = "") -> str | None:
    """The address in one spelling, with no fragment. None if it is not a plain web address."""
    try:
        url = httpx2.URL(urljoin(base, link.strip()).partition("#")[0])
        if url.scheme not in ("http", "https") or not url.host or url.userinfo:
            return None
        return str(url.copy_with(raw_path=url.raw_path))
    except (httpx2.InvalidURL, ValueError):
        return None


def origin_of(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])


@attrs.frozen
class Scope:
    """One site, under one folder."""

    folder: str

    @classmethod
    def around(cls, url: str) -> Self:
        return cls(url.partition("?")[0].rpartition("/")[0] + "/")

    @property
    def is_whole_site(self) -> bool:
        return self.folder == f"{origin_of(self.folder)}/"

    def holds(self, url: str) -> bool:
        path = url.partition("?")[0]
        climbs = ".." in re.split(r"[/\\;]", unquote(unquote(path)))
        return f"{path}/".startswith(self.folder) and not climbs

    def may_be_page(self, url: str) -> bool:
        """Links with a query are left alone: they are searches, sorts and calendars without end."""
        return self.holds(url) and "?" not in url and not _NO_PAGE.search(url)

    def name(self, url: str) -> str:
        """The path of its page. `a`, `a/`, `a/index.html` and `a.html` are all `a.html`."""
        path = unquote(url.partition("?")[0][len(self.folder) :])
        path = re.sub(r"/index\.html?$", "", path).strip("/") or "index"
        return path if PurePosixPath(path).suffix.lower() in SUFFIXES else f"{path}.html"

    def is_other_edition(self, url: str, names: Container[str]) -> bool:
        """Whether it is a translation or another version of one of these pages."""
        first, _, rest = url[len(self.folder) :].partition("/")
        return bool(_EDITION.fullmatch(first)) and self.name(self.folder + rest) in names
