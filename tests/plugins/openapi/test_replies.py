import gzip
import json

import pytest

from cognix.plugin import ToolError
from cognix_plugins.hosts.openapi.calls.transport import MAX_REPLY, Reply, exchange
from tests.support.notes_app import TOKEN, Answer


async def shown(host, app, body, **headers):
    app.intercept = lambda call: Answer(200, body, headers)
    return (await host.run("GET /notes")).content


async def test_a_small_reply_comes_whole_and_with_no_note(host, app):
    result = await host.run("GET /notes")

    assert result.content == {"status": 200, "body": list(app.notes.values())}
    assert result.summary == "2 items"


async def test_a_page_says_how_to_get_the_next(host):
    note = (await host.run("GET /notes", limit=1)).content["note"]

    assert 'call again with query {"page": "2", "limit": "1"}' in note
    assert "2 items in all" in note


async def test_a_long_list_keeps_what_tells_its_items_apart_and_gives_the_shape(host, app):
    notes = [{"id": n, "title": "Tea", "body": "words " * 50, "by": {"id": 1}} for n in range(500)]

    content = await shown(host, app, notes)

    *rows, more = content["body"]
    assert rows == [{"id": n, "title": "Tea"} for n in range(len(rows))]
    assert (len(rows) > 100, more) == (True, f"… {500 - len(rows)} more")
    assert content["shape"] == "[{id, title, body, by{id}}]"
    assert "500 items are cut to fit. In script_run" in content["note"]


async def test_a_cursor_outlives_the_long_list_before_it(host, app):
    body = (await shown(host, app, {"items": ["words " * 50] * 500, "next": "abc"}))["body"]

    assert body["next"] == "abc"
    assert body["items"][-1] == f"… {501 - len(body['items'])} more"


@pytest.mark.parametrize(
    "body",
    [
        lambda: "a " * 100_000,
        lambda: '"\n\x01' * 100_000,
        lambda: ["\x01" * 9_000 + "a" * 9_000],
        lambda: {f"key {n}": n for n in range(50_000)},
        lambda: {"k " * 50_000: 1},
        lambda: [[{"text": "é " * 100_000}] * 3] * 3,
        lambda: b"[" * 50 + b"]" * 50,
        lambda: b"[" * 100_000,
        lambda: b"word " * 2**20,
    ],
    ids=["text", "escapes", "uneven", "wide", "long name", "nested", "deep", "too deep", "huge"],
)
async def test_any_reply_is_bounded_and_says_when_it_is_cut(host, app, body):
    content = await shown(host, app, body())

    assert len(json.dumps(content, ensure_ascii=False)) < 5_500
    assert content["note"]


@pytest.mark.parametrize("padding", range(3_974, 4_000, 5))
async def test_a_cut_never_leaves_half_a_secret(host, app, padding):
    assert TOKEN[:6] not in (await shown(host, app, " " * padding + TOKEN + " " * 9000))["body"]


async def test_text_is_decoded_and_a_binary_is_only_measured(host, app):
    latin = {"Content-Type": "text/plain; charset=iso-8859-1"}

    assert (await shown(host, app, "café".encode("latin-1"), **latin))["body"] == "café"
    assert (await shown(host, app, b"PK\x03\x04\0\0"))["body"] == "(6 bytes that are not text)"


async def test_an_error_carries_the_app_s_own_words(host):
    with pytest.raises(ToolError, match=r"GET /notes/9 with 404\. .*No such note"):
        await host.run("GET /notes/9")


@pytest.mark.parametrize("charset", ["no-such", "idna", "undefined", "base64"])
def test_a_charset_that_cannot_be_used_is_named(charset):
    headers = {"content-type": f"text/plain; charset={charset}"}

    assert Reply(200, headers, "Olá".encode(), complete=True).value() == (
        f"(4 bytes that are not {charset} text)"
    )


async def test_a_secret_that_only_its_neighbour_names_does_not_survive_a_cut(host, app):
    body = [{"value": "q8Xv2Lm9Tn4Rb7", "about": "word " * 9000, "name": "DB_PASSWORD" + "_" * 50}]

    assert "q8Xv2Lm9" not in json.dumps(await shown(host, app, body))


async def test_a_reply_in_gzip_is_read(host, app):
    content = await shown(host, app, gzip.compress(b"[1]"), **{"Content-Encoding": "gzip"})

    assert content["body"] == [1]


async def test_a_reply_is_never_inflated_past_the_limit(app):
    packed = gzip.compress(b" " * 5 * MAX_REPLY)
    app.intercept = lambda call: Answer(200, packed, {"Content-Encoding": "gzip"})

    reply = await exchange("GET", app.url, {})

    assert (len(reply.data), reply.complete) == (MAX_REPLY + 1, False)


async def test_a_reply_that_is_compressed_twice_is_refused(host, app):
    with pytest.raises(ToolError, match="compressed its reply"):
        await shown(
            host, app, gzip.compress(gzip.compress(b"[1]")), **{"Content-Encoding": "gzip, gzip"}
        )
