"""The service's records, as every surface reads them."""

import json
import re
from urllib.parse import quote

from cognix.plugin import JsonObject

AT_WORK = ("working", "waiting")
"""The states of an agent that runs."""

_DIFF_HEAD = re.compile(r"\A--- .*\n\+\+\+ .*\n@@ .*\n")


def item(collection: str, item_id: str) -> str:
    """The route of one item, whatever was given for its id."""
    return f"/{collection}/{quote(item_id, safe='').replace('.', '%2E')}"


def place_of(passage: JsonObject) -> str:
    return " › ".join(filter(None, [passage["path"], passage["heading"]]))


def call_of(action: JsonObject) -> str:
    """Its exact call, on one line."""
    call = action["call"]
    return f"{call['tool']} {json.dumps(call['arguments'], ensure_ascii=False)}"


def diff_of(action: JsonObject) -> str:
    """Its diff, from the first line that is compared."""
    return _DIFF_HEAD.sub("", action["diff"] or "").rstrip("\n")


def standing(action: JsonObject) -> str:
    """Its verdict or, until it has one, "Pending" or "Running"."""
    return str(action["verdict"] or action["state"].capitalize())
