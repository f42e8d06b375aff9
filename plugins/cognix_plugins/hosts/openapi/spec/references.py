"""Follows a spec's `$ref`s, inside it and into the other files that it has been given. No I/O."""

import re
from urllib.parse import unquote, urldefrag, urljoin

from cognix.plugin import Json, JsonObject

from .document import mapping


class References:
    """A spec and its other files, each under its URL.

    A file that is referred to and not here is noted in `wanted`. Whoever can read it calls `add`
    or `give_up`, and reads the spec again.
    """

    def __init__(self, root: JsonObject, url: str = "") -> None:
        self.root = root
        self.wanted: set[str] = set()
        self.broken: dict[str, str] = {}
        """Why each reference to another file could not be followed."""
        self._url = urldefrag(url).url
        self._files: dict[str, Json] = {self._url: root}
        self._reasons: dict[str, str] = {}

    def add(self, url: str, content: Json) -> None:
        self._files[url] = content
        nodes, seen = [content], set()
        while nodes:
            if isinstance(node := nodes.pop(), dict | list) and id(node) not in seen:
                seen.add(id(node))  # YAML's aliases share nodes
                nodes += node.values() if isinstance(node, dict) else node
                if isinstance(node, dict) and isinstance(node.get("$ref"), str):
                    node["$ref"] = _absolute(url, node["$ref"])

    def give_up(self, url: str, reason: str) -> None:
        self._reasons[url] = reason

    def resolve(self, node: Json) -> JsonObject:
        """What a node refers to. It is empty if that is missing, or only itself."""
        followed = set()
        while isinstance(reference := mapping(node).get("$ref"), str):
            if reference in followed:
                return {}
            followed.add(reference)
            if reference.startswith("#"):
                node = _at(self.root, reference[1:]) if reference[1:] else None
            else:
                node = self._elsewhere(reference)
        return mapping(node)

    def _elsewhere(self, reference: str) -> Json:
        url, _, pointer = _absolute(self._url, reference).partition("#")
        if url in self._files:
            if (node := _at(self._files[url], pointer)) is None:
                self.broken[reference] = "that file has no such part"
            return node
        if url not in self._reasons:
            self.wanted.add(url)
        self.broken[url] = self._reasons.get(url, "only the spec itself was read")
        return None


def _absolute(base: str, reference: str) -> str:
    try:
        return urljoin(base, reference)
    except ValueError:
        return "invalid:"


def _at(node: Json, pointer: str) -> Json:
    if pointer and not pointer.startswith("/"):
        return None
    for part in unquote(pointer).split("/")[1:]:
        children = dict(enumerate(node)) if isinstance(node, list) else mapping(node)
        key = part.replace("~1", "/").replace("~0", "~")
        is_number = key not in children and re.fullmatch(r"\d{1,9}", key)
        node = children.get(int(key) if is_number else key)
    return node
