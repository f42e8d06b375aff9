"""A model that follows the hints of cut replies gets every item."""

import json
import re
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.plugins.openapi.harness import Harness, spec_of
from tests.support.notes_app import Answer

ITEMS = [{"id": n, "body": "word " * (200 + n * 37 % 190)} for n in range(120)]


def listing(app, folder, **parameters):
    declared = [{"name": name, "in": "query", "schema": it} for name, it in parameters.items()]
    app.spec = spec_of({"/items": {"get": {"x-copilot": 0, "parameters": declared}}})
    return Harness.on(app, folder, "")


def asked(call):
    return {name: int(text) for name, text in parse_qsl(urlsplit(call.target).query)}


async def follow(host, query, place=None):
    found = []
    while query is not None:
        content = (await host.run("GET /items", **query)).content
        items = content["body"][place] if place else content["body"]
        found += [item["id"] for item in items if isinstance(item, dict)]
        hint = re.search(r"call again with query (\{.*?\})", content.get("note", ""))
        query = json.loads(hint[1]) if hint else None
    return found


@pytest.mark.parametrize("place", [None, "data"])
@pytest.mark.parametrize(("first", "declared"), [(1, {}), (0, {}), (0, {"default": 0})])
@pytest.mark.parametrize("query", [{}, {"limit": 50}, {"limit": 500}])
async def test_pages(app, tmp_path, query, first, declared, place):
    def page(call):
        size, number = min(asked(call).get("limit", 30), 50), asked(call).get("page", first)
        start = (number - first) * size
        link = f'<{app.url}/items?page={number + 1}&limit={size}>; rel="next"'
        items = ITEMS[start : start + size]
        body = {"total": 120, place: items} if place else items
        return Answer(200, body, {"Link": link} if start + size < len(ITEMS) else {})

    app.intercept = page
    host = listing(app, tmp_path, page=declared, limit={})

    found = await follow(host, query, place)

    if first == 0 and not declared:  # nothing says how it counts, so an item may come twice
        found = list(dict.fromkeys(found))
    assert found == list(range(120))


async def test_offsets(app, tmp_path):
    app.intercept = lambda call: Answer(200, ITEMS[asked(call).get("offset", 0) :])

    assert await follow(listing(app, tmp_path, offset={}), {"offset": 5}) == list(range(5, 120))


async def test_a_cursor_that_would_pass_over_items_is_not_recommended(app, tmp_path):
    link = {"Link": f'<{app.url}/items?cursor=abc>; rel="next"'}
    app.intercept = lambda call: Answer(200, {"items": ITEMS, "next": "abc"}, link)

    content = (await listing(app, tmp_path, cursor={}, limit={}).run("GET /items")).content

    assert f'query {{"limit": {len(content["body"]["items"]) - 1}}}' in content["note"]
    assert "abc" not in content["note"]


async def test_a_list_deep_in_an_envelope_says_how_to_resume(app, tmp_path):
    app.intercept = lambda call: Answer(200, {"result": {"items": ITEMS, "next": "abc"}})

    content = (await listing(app, tmp_path, offset={}).run("GET /items")).content

    assert f'{{"offset": {len(content["body"]["result"]["items"]) - 1}}}' in content["note"]
