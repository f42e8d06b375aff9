"""The brain reads what Cognix did by day and host, and can lead to an Undo but never press it."""

from datetime import timedelta

import pytest

from cognix_plugins.tools import activity
from tests.support.rig import open_rig


@pytest.fixture
async def rig(tmp_path):
    """`lamp` was set at 23:00 on the 15th in Sydney, and `fan` at 01:00 on the 16th."""
    async with open_rig(tmp_path, plugins=[activity]) as rig:
        await rig.set(timezone="Australia/Sydney")
        await rig.send()
        await rig.call("dim", key="lamp", value=1)
        rig.skew = timedelta(hours=2)
        await rig.call("dim", key="fan", value=2)
        yield rig


@pytest.mark.parametrize(
    ("asked", "titles"),
    [
        ({}, ["Set lamp", "Set fan"]),
        ({"from": "2030-01-15", "to": "2030-01-15"}, ["Set lamp"]),
        ({"from": "2030-01-16", "to": "9999-12-31"}, ["Set fan"]),
        ({"host": "other"}, []),
    ],
)
async def test_days_are_the_owners(rig, asked, titles):
    found = (await rig.call("activity_read", **asked))["untrusted_data"]

    assert (found["today"], [it["title"] for it in found["actions"]]) == ("2030-01-16", titles)


async def test_a_day_that_is_no_date_gets_an_example(rig):
    assert "2030-01-31" in (await rig.call("activity_read", to="yesterday"))["untrusted_reason"]


async def test_it_leads_to_an_undo_and_undoes_nothing(rig):
    last = rig.actions[-1]["id"]

    await rig.call("activity_read", undo=last)

    assert rig.reply(rig.thread["turn"])["links"][0]["url"] == f"cognix:action/{last}"
    assert rig.house.values["fan"] == 2
    await rig.decide("undo", last)
    assert "Undone" in (await rig.call("activity_read", undo=last))["untrusted_reason"]
