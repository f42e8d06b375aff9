"""A real CLI as a coding agent, with no service: the test is its owner."""

import contextlib
import importlib

from cognix._brains.conversation import open_conversation
from cognix.plugin import Ended, Identity, Job, Permission, Ready, Steered, Text


class Talk:
    def __init__(self, launch, conversation):
        self.launch, self.cli, self.reports = launch, conversation, []

    async def until(self, wanted):
        """The next report of this class, or the text that makes what it said end so."""
        while True:
            self.reports.append(report := await self.cli.receive())
            if isinstance(wanted, str):
                if isinstance(report, Text) and self.said().rstrip().endswith(wanted):
                    return report
            elif isinstance(report, wanted):
                return report
            assert not isinstance(report, Ended | Permission), report

    async def allow_all(self):
        while isinstance(report := await self.until(Permission | Ended), Permission):
            self.cli.permit(report.id, allowed=True)
        assert report.outcome == "completed", report

    def of(self, kind):
        return [it for it in self.reports if isinstance(it, kind)]

    def said(self):
        return "".join(it.text for it in self.of(Text))

    def steered(self):
        return len(self.of(Steered))

    def session(self):
        return [it.session for it in self.of(Identity) if it.session][-1]


@contextlib.asynccontextmanager
async def talking(bench, resume=None):
    root = bench.project.parent
    scratch, keep = root / ("scratch-resumed" if resume else "scratch"), root / "keep"
    for folder in (scratch, keep):
        folder.mkdir(exist_ok=True)
    command, env = bench.owner.command, bench.env
    job = Job(
        command=command, env=env, cwd=bench.project, scratch=scratch, keep=keep, resume=resume
    )
    launch = importlib.import_module(f"cognix_plugins.brains.{bench.owner.cli}.agent").start(job)
    async with open_conversation(launch, bench.project, silence=60) as conversation:
        talk = Talk(launch, conversation)
        await talk.until(Ready)
        yield talk
        await conversation.hang_up()
