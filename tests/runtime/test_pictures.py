"""Pictures reach a brain that can see them. Otherwise both it and the owner are told why not."""

import base64

import pytest

from cognix._files import pictures
from cognix.plugin import FileData
from cognix.testing import Service
from tests.support import agent
from tests.support.files import PNG, png_of
from tests.support.rig import open_rig

PICTURES = {
    "jpeg": "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAgGBgcGBQgHBwcJCQgKDBQNDAsLDBkSEw8UHRof"
    "Hh0aHBwgJC4nICIsIxwcKDcpLDAxNDQ0Hyc5PTgyPC4zNDL/wAALCAAJAAwBAREA/8QAFQAB"
    "AQAAAAAAAAAAAAAAAAAAAAj/xAAUEAEAAAAAAAAAAAAAAAAAAAAA/9oACAEBAAA/AJ/Af//Z",
    "gif": "R0lGODdhDAAJAIEAAAAAAAAAAAAAAAAAACwAAAAADAAJAAAIFAABCBxIsKDBgwgTKlzIsKHDgQEBADs=",
    "lossy webp": "UklGRiQAAABXRUJQVlA4IBgAAAAwAQCdASoMAAkAAUAmJaQAA3AA/v02aAA=",
    "lossless webp": "UklGRhoAAABXRUJQVlA4TA4AAAAvCwACAAcQEf0PRET/Aw==",
    "webp with alpha": "UklGRkgAAABXRUJQVlA4WAoAAAAQAAAACwAACAAAQUxQSAkAAAABBxAREYiI/gcAVlA4IBgA"
    "AAAwAQCdASoMAAkAAUAmJaQAA3AA/v02aAA=",
}
"""Each is black, and 12 by 9 pixels."""


@pytest.fixture
async def show(tmp_path):
    async with open_rig(tmp_path) as rig:

        async def show(*contents):
            files = [await rig.runtime.files.add(FileData("a", "", it), "owner") for it in contents]
            return await pictures.for_model(rig.store, files, sees_images=True)

        yield show


async def test_each_kind_is_shown_as_it_is_unless_it_is_cut_short(show):
    whole = [PNG, *map(base64.b64decode, PICTURES.values())]

    shown, cut = await show(*whole), await show(*(it[:-9] for it in whole))

    assert ([it.data for it in shown.images], shown.unseen) == (whole, {})
    assert (cut.images, list(cut.unseen.values())) == ([], ["The picture is damaged."] * len(whole))


async def test_what_a_provider_would_refuse_is_held_back(show):
    heavy = PNG + bytes(3_500_000)

    shown = await show(png_of(8001, 1), png_of(1, 8000), heavy + bytes(250_000), *[heavy] * 3)

    wide, large, last = shown.unseen.values()
    assert len(shown.images) == 3
    assert ("8,000 pixels" in wide, "3.75 MB" in large, "Together" in last) == (True, True, True)


def test_a_picture_goes_with_its_prompt_only_and_a_damaged_one_gets_a_step(tmp_path):
    with Service(tmp_path, agent.config(tmp_path, "--images")) as service:
        good, bad = service.upload("good.png", PNG), service.upload("bad.png", PNG[:-20])
        reply = service.ask("Look", files=[good, bad])
        service.ask("Thanks")
        refused = service.ask(agent.script(["error", "Could not process image"]), files=[good])
        after = service.ask("Hello")

    sent = [base64.b64encode(PNG).decode()]
    prompts = agent.records(tmp_path, "prompt")
    assert agent.records(tmp_path, "images") == [sent, [], sent, []]
    assert [(it["label"], it["state"], it["summary"]) for it in reply["steps"]] == [
        ("bad.png was not shown to the brain", "failed", "The picture is damaged.")
    ]
    assert prompts[0].count("You cannot see this picture") == 1
    assert (refused["outcome"], after["outcome"]) == ("failed", "completed")
    assert len(agent.records(tmp_path, "session")) == 2, "the refused picture is left behind"
    assert good in prompts[-1]
    assert '"to_see_it":"thread_read"' in prompts[-1]


def test_a_brain_that_takes_no_pictures_is_sent_none(tmp_path):
    with Service(tmp_path, agent.config(tmp_path)) as service:
        file = service.upload("a.png", PNG)
        reply = service.ask(agent.script(["call", "thread_read", {"id": file}]), files=[file])

    assert agent.records(tmp_path, "images") == [[]]
    assert ["takes no pictures" in it["summary"] for it in reply["steps"]] == [True, True]
    assert "You cannot see this picture" in agent.records(tmp_path, "prompt")[0]
    assert "You cannot see this picture" in agent.records(tmp_path, "result")[0]["unseen"][file]
