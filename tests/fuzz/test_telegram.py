import itertools

import pytest
from hypothesis import strategies as st

from cognix.testing import Service
from cognix_plugins.surfaces.telegram.markdown import render
from cognix_plugins.surfaces.telegram.text import split
from tests.support.fuzzing import MARKDOWN, fuzz, mutated
from tests.support.telegram import OWNER, Telegram, check_text

QUOTE = {"type": "blockquote", "offset": 0, "length": 2}
MARKS = (f"mark-{number}" for number in itertools.count())


def updates(user, words):
    origin = {"from": {"id": user, "username": "u"}, "chat": {"id": user, "type": "private"}}
    message = {"message_id": 1, **origin}
    return [
        {"message": message | {"text": words, "entities": [QUOTE], "quote": {"text": "a"}}},
        {"message": message | {"caption": words, "forward_origin": {}, "photo": [{}]}},
        {"message": message | {"text": "/help"}},
        {"callback_query": {"id": "q", "from": origin["from"], "message": message, "data": "a:b"}},
    ]


@pytest.fixture(scope="module")
def chat(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with (
        Telegram() as telegram,
        Service(home, {"brain": "none", **telegram.config(home)}) as service,
    ):
        yield telegram, service
        service.stop()
        # It never issued these presses, so it takes the answers to them for mistakes.
        telegram.violations[:] = [
            it for it in telegram.violations if "answerCallbackQuery" not in it
        ]


@fuzz(4, st.tuples(mutated(updates(OWNER, "Hi"), 12), mutated(updates(OWNER + 1, "Intruder"), 12)))
def test_damaged_updates_block_none_that_follow_and_admit_no_stranger(chat, example):
    """An update that stopped the channel would be served again, for ever."""
    telegram, service = chat
    for update in itertools.chain(*example):
        if isinstance(update, dict):
            telegram.serve(update)

    telegram.write(mark := next(MARKS))

    service.until(lambda: mark in str(service.thread()) or "crashed" in service.log)
    assert "crashed" not in service.log, service.log
    assert "Intruder" not in str(service.thread())


@fuzz(100, st.tuples(MARKDOWN, st.integers(12, 60)))
def test_any_markdown_gives_messages_that_telegram_takes(example):
    markdown, limit = example
    text = render(markdown)
    pieces = list(split(text, limit))

    assert "".join("".join(it.plain for it in pieces).split()) == "".join(text.plain.split())
    for piece in pieces:
        check_text(piece.plain, piece.entities())
