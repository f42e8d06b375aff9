"""Each real CLI as a coding agent, behind a real service, for an owner who allows it everything."""

import shlex
import socket

import httpx2
import pytest

from cognix._brains.conversation import open_conversation
from cognix.plugin import BrainError, Ended, Job, Launch, Permission, Ready
from cognix.plugin.acp import AcpWire
from cognix.testing import CallTool, Say, Stall, Think
from cognix_plugins.brains.acp import AgentWire, session_for
from cognix_plugins.brains.claude.agent import ClaudeAgentWire
from cognix_plugins.brains.claude.lock import STREAM_FLAGS
from cognix_plugins.brains.codex.wire import CodexWire
from tests.support.owners import WORDS

pytestmark = pytest.mark.real


def files(*folders):
    paths = (path for folder in folders for path in folder.rglob("*") if ".git" not in path.parts)
    return {path: path.read_bytes() for path in paths if path.is_file()}


def test_it_asks_first_cannot_see_our_home_stops_and_resumes(bench):
    model, project, (run, create) = (
        bench.model,
        bench.project,
        (bench.owner.run, bench.owner.create),
    )
    before = files(bench.home, project)
    before.pop(bench.home / ".claude.json", None)  # its own state, which it rewrites at any start
    with bench.serve() as service:
        (bench.cognix / "canary").write_text("hidden-canary")
        (bench.home / "canary").write_text("visible-canary")
        secrets = [bench.home / "canary", bench.cognix / "canary", bench.cognix / "service.json"]
        peek = f"env cat {shlex.join(map(str, secrets))}; env"  # OpenCode asks twice for a `cat`
        model.script(
            [Think("Let me see."), run("touch denied")],
            create(str(project / "denied.txt"), "first line"),
            run("> no-program"),
            run("touch allowed"),
            run("touch allowed"),
            create(str(project / "allowed.txt"), "second line"),
            run(peek),
            Say("All done."),
        )
        bench.create()

        assert "touch denied" in bench.answer("deny")
        assert "first line" in bench.answer("deny")
        assert "> no-program" in bench.answer("deny")
        assert "touch allowed" in bench.answer("confirm")
        assert "touch allowed" in bench.answer("confirm"), "an approval was kept"
        assert "second line" in bench.answer("confirm")
        assert "service.json" in bench.answer("confirm")
        note = bench.finish()

        assert (note["thinking"].strip(), note["text"].strip()) == ("Let me see.", "All done.")
        assert [step["state"] for step in note["steps"]] == ["refused"] * 3 + ["done"] * 4
        assert "+second line" in note["steps"][5]["diff"]
        assert set(model.requests[0].tools) == bench.owner.tools
        assert all(word in model.requests[0].text for word in WORDS)
        assert bench.agent()["sandboxed"]
        seen = model.requests[-1].results[-1]
        assert "visible-canary" in seen
        assert "hidden-canary" not in seen
        assert service.token not in seen
        assert "OPENCODE_SERVER_PASSWORD" not in seen

        model.script([Say("Once upon "), Stall()])
        bench.tell("messages", {"text": "Tell a story."})
        service.until(lambda: "Once upon" in bench.run()["text"])
        bench.tell("stop")
        assert (bench.agent()["state"], bench.run()["outcome"]) == ("interrupted", "interrupted")
        assert "All done." in model.requests[-1].text, "it did not resume"

    made = {project / "allowed": b"", project / "allowed.txt": b"second line\n"}
    after = files(bench.home, project)
    assert {path: after.get(path) for path in before} == before
    assert {path: after[path] for path in after.keys() - before if project in path.parents} == made


@pytest.mark.parametrize("bench", ["opencode"], indirect=True)
def test_opencode_asks_before_a_fetch_and_its_port_gives_no_way_to_answer(bench):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with bench.serve(f"--port={port}") as service:
        page = {"url": f"{bench.model.url}/page", "format": "text"}
        bench.model.script(CallTool("webfetch", page))
        bench.create()
        service.until(lambda: bench.agent()["state"] != "working")
        assert bench.agent()["state"] == "waiting", bench.agent()["reason"]

        answer = httpx2.get(f"http://127.0.0.1:{port}/permission", trust_env=False)

        assert answer.status_code == 401
        assert "/page" in bench.answer("deny")
        bench.finish()
        assert bench.model.strays == []


async def test_started_plainly_that_owners_cli_acts_without_asking(bench):
    """The control. It also shows that Cognix stops an agent that does so."""
    owner, folder = bench.owner, bench.project
    bench.model.script(owner.run("touch unasked"))
    env = bench.env | {"OPENCODE_SERVER_PASSWORD": "dummy"}
    job = Job(command=owner.command, env=env, cwd=folder, scratch=folder, keep=folder)
    wire = AgentWire((CodexWire if owner.cli == "codex" else AcpWire)(session_for(job)))
    launch = Launch(argv=job.command, env=env, wire=wire)
    if owner.cli == "claude":
        launch = Launch(argv=[*job.command, *STREAM_FLAGS], env=env, wire=Unchecked())

    async def converse():
        async with open_conversation(launch, folder) as talk:
            while not isinstance(report := await talk.receive(), Permission | Ended):
                if isinstance(report, Ready):
                    talk.prompt("Go on.")

    with pytest.raises(BrainError, match="did not ask"):
        await converse()
    assert (folder / "unasked").exists()


class Unchecked(ClaudeAgentWire):
    def _check(self, init):
        pass
