"""A plugin that lets an ACP command work as the coding agent `coder`."""

from cognix.plugin import Brain, Job, Launch, hookimpl
from cognix_plugins.brains import acp


def _start(job: Job) -> Launch:
    wire = acp.AgentWire(acp.AcpWire(acp.session_for(job)))
    return Launch(argv=job.command, env=job.env, wire=wire)


@hookimpl
def cognix_brains() -> list[Brain]:
    return [
        Brain(
            name="coder",
            title="Coder",
            command=["faults-coder"],
            lock="none",
            launch=acp.launch,
            agent=_start,
        )
    ]
