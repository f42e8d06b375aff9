"""Pictures reach a brain that can see them. Otherwise both it and the owner are told why not."""

import base64
import io
import random

import pytest
from PIL import Image
from PIL.ExifTags import Base

from cognix._files import pictures
from cognix.plugin import FileData
from cognix.testing import Service
from tests.support import agent
from tests.support.files import PNG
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


def saved(image, kind, **options):
    image.save(out := io.BytesIO(), kind, **options)
    return out.getvalue()


def opened(picture):
    assert picture.media_type == "image/jpeg"
    return Image.open(io.BytesIO(picture.data), formats=["JPEG"])


async def test_a_phones_photo_is_scaled_down_and_turned_upright_and_kept_as_it_was(tmp_path):
    photo, exif = Image.new("L", (4032, 3024)), Image.Exif()
    photo.paste(255, (0, 0, 2016, 3024))
    exif[Base.Orientation], exif[Base.Model] = 6, "A phone"
    data = saved(photo, "JPEG", exif=exif) + bytes(pictures.MAX_BYTES)

    async with open_rig(tmp_path) as rig:
        file = await rig.runtime.files.add(FileData("a", "", data), "owner")
        [shown] = (await pictures.for_model(rig.store, [file], sees_images=True)).images
        assert rig.runtime.files.content(file.id).data == data

    seen = opened(shown)
    assert (seen.size, dict(seen.getexif())) == ((1500, 2000), {})
    assert [seen.getpixel((750, y))[0] for y in (100, 1900)] == [255, 0]


@pytest.mark.parametrize(
    ("mode", "colour", "grey"), [("P", 0, 0), ("RGBA", 0, 255), ("I;16", 0x8000, 128)]
)
async def test_a_side_that_is_too_long_is_scaled_and_keeps_its_look(show, mode, colour, grey):
    [shown] = (await show(saved(Image.new(mode, (16_000, 1), colour), "PNG"))).images

    assert (opened(shown).size, opened(shown).getpixel((0, 0))) == ((8000, 1), (grey,) * 3)


async def test_pictures_share_the_room_of_one_request(show, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_BYTES_AT_ONCE", 30_000)
    noise = saved(Image.frombytes("L", (200, 200), random.Random(1).randbytes(40_000)), "PNG")

    shown = await show(*[noise] * 3)

    assert [0 < len(it.data) <= 10_000 for it in shown.images] == [True] * 3


@pytest.mark.parametrize("side", [8000, 60_000])
async def test_a_small_file_that_claims_a_vast_picture_is_not_decoded(show, side):
    gif = base64.b64decode(PICTURES["gif"])

    shown = await show(gif[:6] + side.to_bytes(2, "little") * 2 + gif[10:])

    assert list(shown.unseen.values()) == ["The picture has too many pixels to open safely."]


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
