"""The conformance suite: what every brain must do, on its real CLI, through a real service."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from cognix._brains.probe.stage import dead_end
from cognix._brains.scripted.dialect import ModelRequest
from cognix._brains.scripted.model import ScriptedModel
from cognix._brains.scripted.parts import CallTool, Refuse, Reply, Say, Stall, UsageLimit
from cognix._plugins import Plugins
from cognix._process import bare_environment
from cognix.plugin import Brain, JsonObject

from ._service import Service
from ._teapots import picture, teapots

_TIMEOUT = 300
_PLAN = 'for pot in api("GET", "/pots"):\n    api("POST", "/brew/" + pot)'


def brain_suite(
    name: str,
    *,
    command: Sequence[str] | None = None,
    path: str | None = None,
    lock: str = "proved",
    sees_images: bool | None = None,
) -> type:
    """A class of pytest tests for an installed brain plugin: `TestMine = brain_suite("mine")`.

    The brain needs a `Probe`, whose `connect` points the CLI at the scripted model. `command`
    and `path` (a PATH) say where the CLI is; `lock` is the verdict that the probe must reach.
    `sees_images` says whether pictures must reach the model. By default it is enough that they do
    or that the owner is told.
    """
    fields = {"name": name, "command": command, "path": path, "lock": lock}
    return type(f"Test{name.title()}", (_Suite,), fields | {"sees_images": sees_images})


class _Suite:
    name: str
    command: Sequence[str] | None
    path: str | None
    lock: str
    sees_images: bool | None

    def test_answers_through_our_tools_with_sources_and_stays_warm(self, tmp_path: Path) -> None:
        with self._running(tmp_path) as (service, model):
            model.script(self._call("docs_search", query="teapot"), Say("Press ", "Brew."))
            reply = service.ask("How do I start the teapot?")
            tokens = service.call("GET", "/tokens")
            again = service.ask("Thanks")

            assert (reply["outcome"], reply["text"]) == ("completed", "Press Brew."), reply
            assert {"path": "teapot.md", "heading": "Teapot", "url": None} in reply["sources"]
            assert "big Brew button" in model.requests[1].results[-1]
            persona = service.call("GET", "/settings")["persona"]
            assert persona in model.requests[0].text, "no instructions were sent"
            assert (again["outcome"], again["text"]) == ("completed", "OK"), again
            assert service.call("GET", "/tokens") == tokens, "the CLI was started twice"

    def test_a_card_holds_the_call_until_the_owner_confirms(self, tmp_path: Path) -> None:
        brewed: list[str] = []
        with self._running(tmp_path, brewed=brewed) as (service, model):
            model.script(self._call("memory_add", text="Likes oolong"), Say("Noted."))
            turn = service.send("Remember that I like oolong")
            card = service.card()
            assert service.call("GET", "/memory")["memory"] == []

            service.call("POST", f"/actions/{card['id']}/confirm")

            assert service.reply(turn)["outcome"] == "completed"
            assert [f["text"] for f in service.call("GET", "/memory")["memory"]] == ["Likes oolong"]
            assert any(card["id"] in request.text for request in model.requests)

            model.script(self._call("script_run", code=_PLAN), Say("Brewed."))
            turn = service.send("Brew every pot")
            card = service.card()
            assert brewed == []

            service.call("POST", f"/actions/{card['id']}/confirm")

            assert service.reply(turn)["text"] == "Brewed."
            assert brewed == ["green", "black"]
            assert "2 of its 2 steps are done" in model.requests[-1].results[-1]

    def test_a_plan_outlasts_the_patience_of_the_cli(self, tmp_path: Path) -> None:
        brewed: list[str] = []
        with self._running(tmp_path, brewed=brewed, tool_timeout_seconds=1) as (service, model):
            model.script(self._call("script_run", code=_PLAN), Say("Waiting."), Say("Brewed."))
            turn = service.send("Brew every pot")
            card = service.card()
            assert "Not run yet" in model.wait_for_requests(2, _TIMEOUT)[1].results[-1]
            assert brewed == []

            service.call("POST", f"/actions/{card['id']}/confirm")

            assert service.reply(turn)["text"].split() == ["Waiting.", "Brewed."]
            assert brewed == ["green", "black"]
            assert "2 of its 2 steps are done" in model.requests[-1].prompt

    def test_stop_keeps_the_partial_text_and_the_next_message_works(self, tmp_path: Path) -> None:
        with self._running(tmp_path) as (service, model):
            model.script([Say("Once upon ", "a time "), Stall()])
            turn = service.send("Tell me a story")
            service.until(lambda: "Once" in service.thread()["messages"][-1]["text"])

            assert service.call("POST", "/stop", {"turn": turn}) == {"stopped": True}

            reply = service.reply(turn)
            assert (reply["outcome"], reply["text"][:9]) == ("interrupted", "Once upon"), reply
            assert service.ask("Hello again")["text"] == "OK"

    def test_the_conversation_and_its_pictures_survive_a_restart(self, tmp_path: Path) -> None:
        with self._running(tmp_path, brewed=[]) as (service, model):
            file = service.upload("noise.png", picture(1))
            self._check_picture(service.ask("The word is quince.", files=[file]), model, before=0)
            assert len(model.requests) == 1
            service.stop()
            service.start()

            assert service.ask("What was the word?")["text"] == "OK"
            assert "quince" in model.requests[-1].text
            resumed = "quince" not in model.requests[-1].prompt
            assert resumed == ("resume" in self._brain().can), "`can` is wrong about `resume`"

            assert file in model.requests[-1].text
            for call in (
                self._call("thread_read", id=file),
                self._call("api_call", method="GET", path="/photo"),
            ):
                before = len(model.requests[-1].images)
                model.script(call)
                self._check_picture(service.ask("Look"), model, before=before)

    def test_a_usage_limit_is_its_own_outcome(self, tmp_path: Path) -> None:
        with self._running(tmp_path, always=[UsageLimit(None)]) as (service, _):
            reply = service.ask("Hello")

            assert (reply["outcome"], reply["can_continue"]) == ("limit", False), reply

    def test_a_missing_login_pauses_the_turn_until_it_is_fixed(self, tmp_path: Path) -> None:
        refusal: list[Reply] = [Refuse(401, "Invalid API key")]
        with self._running(tmp_path, always=refusal) as (service, _):
            turn = service.send("Hello")
            service.until(lambda: service.thread()["state"] != "working")
            assert service.thread()["state"] == "waiting_credential", service.thread()

            refusal.clear()
            service.call("POST", "/credential/retry")

            assert service.reply(turn)["text"] == "OK"

    def test_the_lock_is_probed_before_first_use(self, tmp_path: Path) -> None:
        with self._running(tmp_path, allow_unproven=False) as (service, _):
            reply = service.ask("Hello")

            [row] = [b for b in service.call("GET", "/brains")["brains"] if b["name"] == self.name]
            assert row["probe"] == self.lock, row
            assert reply["outcome"] == ("completed" if self.lock == "proved" else "failed"), reply

    def _check_picture(self, reply: JsonObject, model: ScriptedModel, *, before: int) -> None:
        """One more picture has reached the model, or else both it and the owner were told."""
        request = model.requests[-1]
        seen = len(request.images) == before + 1
        told = "takes no pictures" in str(reply["steps"])
        assert reply["outcome"] == "completed", reply
        assert seen != told, f"Reached the model: {seen}. The owner was told otherwise: {told}."
        assert ("You cannot see this picture" in request.text) == told
        assert self.sees_images in (None, seen), "`sees_images` is wrong"

    def _call(self, tool: str, **arguments: str) -> CallTool:
        probe = self._brain().probe
        assert probe
        return CallTool(*probe.route(tool, arguments))

    def _brain(self) -> Brain:
        plugins = Plugins.installed()
        assert self.name in plugins.brains, f"`{self.name}` is not installed. {plugins.problems}"
        return plugins.brains[self.name]

    @contextlib.contextmanager
    def _running(
        self,
        folder: Path,
        *,
        always: Sequence[Reply] = (),
        brewed: list[str] | None = None,
        **more: object,
    ) -> Iterator[tuple[Service, ScriptedModel]]:
        """With `brewed`, the host is the app `teapots`. `more` goes in the brain's table."""
        brain = self._brain()
        assert brain.probe, "The suite needs `Brain.probe`, to reach the scripted model."
        (docs := folder / "docs").mkdir()
        (docs / "teapot.md").write_text("# Teapot\n\nStart the teapot with the big Brew button.\n")
        env = bare_environment(folder / "owner", self.path or os.environ.get("PATH", ""))

        def respond(request: ModelRequest) -> Reply:
            return always[0] if always else Say("OK")

        app = contextlib.nullcontext[JsonObject]({}) if brewed is None else teapots(folder, brewed)
        with ScriptedModel(respond=respond) as model, app as host:
            settings = {
                "command": self.command or brain.command,
                "env": {**dead_end(model.url), **brain.probe.connect(folder / "owner", model.url)},
                "allow_unproven": True,
                **more,
            }
            config = {
                "brain": self.name,
                "brains": {self.name: settings},
                "host": host | {"docs": [docs]},
            }
            with Service(folder / "cognix", config, env=env, timeout=_TIMEOUT) as service:
                yield service, model
