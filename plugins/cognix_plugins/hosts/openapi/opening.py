"""Makes the host's API from its files. Imported at first use."""

from cognix.plugin import HostConfig

from . import editing
from .api import Api
from .calls.request import Catalog
from .calls.router import Router
from .calls.transport import normal_url
from .changes.changing import Changes
from .changes.reading import Reader
from .drafting import old_drafts
from .probing import first_scheme
from .signing import SigningClient
from .spec.operations import Spec
from .tables import key, option


def build(config: HostConfig, spec: Spec | None, classes: bytes) -> Api:
    assert spec
    url = normal_url(config.url, key(config, "url"))
    rules = old_drafts.classify(spec, classes, config.classes, option("--host", config))
    rules = editing.remarked(rules, classes)
    catalog = Catalog(url, spec, Router(spec.operations), rules)
    client = SigningClient(url, config, first_scheme(config, catalog), catalog)
    return Changes(Reader(catalog, client))
