"""`pages` gives every item of a list, however the app pages it, or fails and says why."""

from urllib.parse import parse_qsl, urlsplit

import pytest

from cognix.plugin import Call, ToolError
from tests.plugins.openapi.harness import Harness, spec_of, taking
from tests.support.notes_app import Answer

ITEMS = [{"id": n} for n in range(120)]
CAP = 25


async def every(app, folder, answer, query=None, body=None, **parameters):
    """`answer` gets the call's parameters, as numbers where they are such."""
    declared = [{"name": name, "in": "query", "schema": it} for name, it in parameters.items()]
    post = taking({"type": "object", "properties": parameters}, 0)
    app.spec = spec_of({"/items": {"get": {"x-copilot": 0, "parameters": declared}, "post": post}})

    def intercept(call):
        given = dict(parse_qsl(urlsplit(call.target).query))
        found = answer(call.body or {k: int(v) if v.isdigit() else v for k, v in given.items()})
        return found if isinstance(found, Answer) else Answer(200, found)

    app.intercept = intercept
    call = {"method": "GET" if body is None else "POST", "path": "/items", "query": query or {}}
    [_, tool] = Harness.on(app, folder, "").host.families[0].tools
    return (await tool.run(Call(call | {"body": body}, extent="pages"))).content


@pytest.mark.parametrize("tells", ["nothing", "link", "total", "address", "its last page again"])
@pytest.mark.parametrize(("first", "declared"), [(1, {}), (0, {}), (1, {"default": 1})])
@pytest.mark.parametrize("counts_in", ["the capped size", "the size asked for"])
async def test_page_numbers(app, tmp_path, tells, first, declared, counts_in):
    def page(asked):
        size, number = min(asked["limit"], CAP), max(asked.get("page", first), first)
        start = (number - first) * (size if counts_in == "the capped size" else asked["limit"])
        if tells == "its last page again":
            start = min(start, 100)
        items, is_last = ITEMS[start : start + size], start + size >= len(ITEMS)
        following = None if is_last else f"https://proxy.example/x?page={number + 1}&limit={size}"
        link = {"Link": f'<{following}>; rel="next"'} if following else {}
        return {
            "link": Answer(200, items, link),
            "total": Answer(200, items, {"X-Total-Count": "120"}),
            "address": {"count": 120, "next": following, "results": items},
        }.get(tells, items)

    assert await every(app, tmp_path, page, {"limit": 500}, page=declared, limit={}) == ITEMS


@pytest.mark.parametrize("body", [None, {}])
async def test_offsets_in_a_query_or_a_body(app, tmp_path, body):
    def page(asked):
        assert asked["limit"] == 40
        return {"total": CAP, "data": {"items": ITEMS[asked.get("offset", 0) :][:CAP]}}

    limit = {"type": "integer", "maximum": 40}
    assert await every(app, tmp_path, page, body=body, offset={}, limit=limit) == ITEMS


@pytest.mark.parametrize(
    ("name", "envelope"),
    [
        ("cursor", lambda at: {"next_cursor": at}),
        ("pageToken", lambda at: {"nextPageToken": at or ""}),
        ("continue", lambda at: {"metadata": {"continue": at} if at else {}}),
        ("after", lambda at: {"pageInfo": {"endCursor": at or "c119", "hasNextPage": bool(at)}}),
        ("next", lambda at: {"_links": {"next": {"href": f"/x?next={at}"}} if at else {}}),
        ("starting_after", lambda at: {"has_more": bool(at)}),
    ],
)
async def test_cursors(app, tmp_path, name, envelope):
    def page(asked):
        start = int(str(asked.get(name, -1)).lstrip("c")) + 1
        last = start + CAP - 1
        return {"items": ITEMS[start : last + 1], **envelope(f"c{last}" if last < 119 else None)}

    assert await every(app, tmp_path, page, **{name: {}}) == ITEMS


async def test_a_short_page_in_the_middle_is_not_the_end(app, tmp_path):
    def page(asked):
        return [it for it in ITEMS[(asked.get("page", 1) - 1) * CAP :][:CAP] if it["id"] != 30]

    assert len(await every(app, tmp_path, page, page={"default": 1})) == 119


async def test_an_item_that_is_added_meanwhile_repeats_none(app, tmp_path):
    def page(asked):
        items = [{"id": "new"}] * ("offset" in asked) + ITEMS
        return items[asked.get("offset", 0) :][:CAP]

    assert await every(app, tmp_path, page, offset={}) == ITEMS


@pytest.mark.parametrize("empty", [[], {}, {"items": [], "total": 0}, Answer(204)])
async def test_an_empty_list(app, tmp_path, empty):
    assert await every(app, tmp_path, lambda asked: empty, page={}) == []


@pytest.mark.parametrize(
    ("answer", "parameters", "why"),
    [
        ({"items": ITEMS, "has_more": True}, [], "no parameter for the next page"),
        (ITEMS[:100], ["limit"], "no parameter for the next page"),
        (Answer(200, ITEMS, {"X-Total-Count": "500"}), [], "the app counts 500"),
        (ITEMS, ["page"], "same page again"),
        ({"items": ITEMS, "next": "abc"}, ["cursor"], "one that it has given"),
        ({"id": 1}, [], "gives no list"),
        (Answer(200, b"<html>Sign in"), [], "web page"),
    ],
)
async def test_it_never_gives_a_part_in_silence(app, tmp_path, answer, parameters, why):
    with pytest.raises(ToolError, match=why):
        await every(app, tmp_path, lambda asked: answer, **{name: {} for name in parameters})


async def test_a_list_that_its_header_says_is_whole_takes_one_request(app, tmp_path):
    answer = Answer(200, ITEMS[:7], {"X-Total-Count": "7"})

    assert await every(app, tmp_path, lambda asked: answer, page={}, limit={}) == ITEMS[:7]
    assert sum(it.path == "/items" for it in app.calls) == 1


@pytest.mark.parametrize("limit", [7, 100])
async def test_a_header_that_counts_only_a_full_page_is_not_the_end(app, tmp_path, limit):
    def page(asked):
        items = ITEMS[asked.get("offset", 0) :][: min(limit, CAP)]
        return Answer(200, items, {"X-Total-Count": str(len(items))})

    assert await every(app, tmp_path, page, {"limit": limit}, offset={}, limit={}) == ITEMS
