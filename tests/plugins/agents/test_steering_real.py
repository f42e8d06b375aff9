"""Each real CLI as a coding agent: messages and reasons reach its model, once each."""

import pytest
import trio

from cognix.plugin import Ended, Permission, Spent
from cognix.testing import Say, Stall
from tests.support.talks import talking

pytestmark = pytest.mark.real


def counts(request, *words):
    return [request.text.count(word) for word in words]


@pytest.mark.parametrize("bench", ["claude", "opencode", "codex"], indirect=True)
async def test_a_message_arrives_once_at_a_step_at_the_end_or_after_a_stop(bench):
    model, run, last_reply = bench.model, bench.owner.run, Stall()
    (bench.project / "notes.txt").write_text("attached-canary")
    async with talking(bench) as talk:
        model.script(run("touch a"), [Say("One. "), last_reply], Say("Two."))
        talk.cli.prompt("Go.")
        request = await talk.until(Permission)
        assert talk.cli.steers
        talk.cli.steer("/compact quince @notes.txt")
        talk.cli.steer("medlar")
        talk.cli.permit(request.id, allowed=True)
        await talk.until("One.")
        assert talk.steered() == 2
        assert counts(model.requests[1], "/compact quince", "medlar") == [1, 1]
        assert model.requests[1].text.index("quince") < model.requests[1].text.index("medlar")

        talk.cli.steer("sloe")
        last_reply.release()
        await talk.allow_all()
        if talk.steered() == 2:
            talk.cli.prompt("sloe")
            await talk.allow_all()
        assert talk.said().split() == ["One.", "Two."]
        assert len(model.requests) == 3
        if price := {"claude": 2e-6, "opencode": 1e-6}.get(bench.owner.cli):
            tokens = sum(request.size for request in model.requests) / 4
            assert sum(it.usd for it in talk.of(Spent)) == pytest.approx(tokens * price, rel=0.05)

        model.script(run("touch b"))
        talk.cli.prompt("Go.")
        await talk.until(Permission)
        before = talk.steered()
        talk.cli.steer("damson")
        await trio.sleep(0.2)
        talk.cli.interrupt()
        assert (await talk.until(Ended)).outcome == "interrupted"
        model.script(Say("Three."))
        talk.cli.prompt("Go.")
        await talk.until("Three.")
        await talk.allow_all()
        damsons = talk.steered() - before

    async with talking(bench, talk.session()) as talk:
        talk.cli.prompt("Go.")
        await talk.allow_all()

    assert counts(model.requests[-1], "quince", "medlar", "sloe", "damson") == [1, 1, 1, damsons]
    assert "attached-canary" not in bench.sent()


async def test_a_denials_reason_is_in_the_next_request_and_the_run_goes_on(bench):
    model, owner = bench.model, bench.owner
    b, c = (owner.create(str(bench.project / name), "x") for name in "bc")
    model.script(owner.run("touch a"), [b, c], Say("Done."))
    async with talking(bench) as talk:
        talk.cli.prompt("Go.")
        for reason in ("/compact quince", "medlar"):
            talk.cli.refuse((await talk.until(Permission)).id, reason)
        await talk.allow_all()

        assert (talk.cli.tells_reasons, talk.steered(), talk.said().strip()) == (True, 0, "Done.")
    assert [counts(it, "quince", "medlar") for it in model.requests] == [[0, 0], [1, 0], [1, 1]]
    made = [name for name in "abc" if (bench.project / name).exists()]
    assert made == (["c"] if talk.cli.steers else [])  # Zed's adapter drops the step's other calls
