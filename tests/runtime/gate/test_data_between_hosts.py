"""Hosts of a third party's kind, with keys of their own, feeds, and an address far away."""

import pytest
import trio
from attrs import frozen

from cognix._model.errors import RequestError
from cognix._model.json_values import dumps
from cognix._watchlist.agent_reports import agent_report
from cognix.plugin import (
    Host,
    HostKind,
    Result,
    Risk,
    Surface,
    Tool,
    ToolFamily,
    hookimpl,
    parameters,
)
from tests.support.rig import open_rig, settle


@frozen
class Keys:
    motto: str = "none"


class Shops:
    def __init__(self):
        self.asked, self.publish = [], {}

    @hookimpl
    def cognix_hosts(self):
        return [HostKind(name="shop", open=self._open, options=Keys)]

    def _open(self, config):
        async def find(call):
            self.asked.append((config.name, call.arguments))
            return Result(config.options.motto)

        async def relays(arguments):
            return arguments.get("words") == "on the web"

        async def feed(cursor, publish):
            self.publish[config.name] = publish
            await publish([], cursor or 0)
            await trio.sleep_forever()

        schema = parameters(words={"type": "string"}, optional=["words"])
        tool = Tool(
            name="find",
            description="Find.",
            parameters=schema,
            risk=Risk.READ,
            run=find,
            relays=relays,
        )
        return Host(title=config.name, families=[ToolFamily("shop", [tool])], feed=feed)


@pytest.fixture
async def rig(tmp_path):
    shops = Shops()
    (tmp_path / "config.toml").write_text(
        '[hosts.near]\nkind = "shop"\nurl = "http://127.0.0.1:1"\nmotto = "Close by"\n'
        '[hosts.far]\nkind = "shop"\nurl = "https://far.example"\ntitle = "Mall"\n'
    )
    async with open_rig(tmp_path, plugins=[shops]) as rig:
        await rig.runtime.refresh_hosts()
        rig.shops, rig.principal.patience = shops, 0
        await rig.send()
        yield rig


async def test_a_read_that_a_near_host_passes_on_is_as_one_that_goes_far(rig):
    await rig.call("find", host="far")

    assert (await rig.call("find", host="near", words="on the web"))["status"] == "pending"


async def test_a_read_takes_a_card_only_if_it_sends_text_far_with_another_host_s_data(rig):
    assert (await rig.call("find", host="far", words="first"))["untrusted_data"] == "none"
    assert (await rig.call("find", host="near", words="x"))["untrusted_data"] == "Close by"
    assert "untrusted_data" in await rig.call("find", host="far")

    assert (await rig.call("find", host="far", words="Close by"))["status"] == "pending"
    assert rig.actions[-1]["note"] == (
        "This only reads. It could carry data from near to Mall (far)."
    )
    with pytest.raises(RequestError, match="cannot be decided"):
        await rig.decide("confirm", surface=Surface(name="voice", confirms=Risk.REVERSIBLE))
    assert len(rig.shops.asked) == 3

    await rig.decide("confirm")
    assert rig.shops.asked[-1] == ("far", {"words": "Close by"})


async def test_a_card_does_not_run_once_its_host_is_off_or_gone(rig):
    await rig.call("find", host="near")
    for words in "one", "two":
        await rig.call("find", host="far", words=words)

    await rig.set(hosts={"far": False}, shared_hosts=[["near", "far"]])
    with pytest.raises(RequestError, match="switched off"):
        await rig.decide("confirm", rig.actions[0]["id"])
    rig.home.config.write_text('[hosts.near]\nkind = "shop"\n')
    await rig.runtime.refresh_hosts()

    assert "is gone" in (await rig.decide("confirm"))["reason"]
    assert len(rig.shops.asked) == 1
    assert rig.runtime.settings.read()["shared_hosts"] == []


async def test_a_call_that_names_no_host_is_told_the_choices(rig):
    assert "`near`, `far`" in (await rig.call("find"))["untrusted_reason"]


async def test_each_host_has_its_own_feed_and_cursor(rig):
    await rig.watch("agent.failed")

    for cursor, publish in enumerate((rig.shops.publish["near"], rig.shops.publish["far"]), 5):
        await publish([agent_report("a", "ada", "failed", "", "1")], cursor)
    await settle()

    told = "\n".join(rig.notices)
    assert all(f"{name}: Agent ada has failed" in told for name in ("near", "far"))
    [(cursors,)] = rig.store.query("SELECT value FROM copilot_state WHERE key = 'feed'")
    assert all(it in cursors for it in ('"shop-near":5', '"shop-far":6'))


async def test_ten_hosts_add_only_their_names_to_the_tools(rig):
    sizes = []
    for count in 1, 10:
        tables = (f'[hosts.shop-{n}]\nkind = "shop"\n' for n in range(count))
        rig.home.config.write_text("".join(tables))
        await rig.runtime.refresh_hosts()
        sizes.append(len(dumps(rig.runtime.toolbox.listing)))

    assert sizes[1] - sizes[0] == 9 * len(',"shop-1"')
