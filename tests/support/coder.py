"""A plugin whose brain `coder` is the fake of tests/support/agent.py, as a coding agent.

    config = agent.config(home)
    config["brains"] |= coder.brains(folder)
    with Service(home, config, env=coder.install(tmp_path / "site")) as service:
        ...  # give it `agent.script(["run", "touch made"], ["say", "Done."])` as its task
        agent.records(folder, "answer", "coder")

With the flag `--steers` it takes messages, and the reasons for denials, during a run.
Its records go to `folder`, which must be one that the sandbox shows: not Cognix's home.
"""

import sys
from pathlib import Path

from tests.support import agent, plugins

_SOURCE = """
from cognix.plugin import Brain, Launch, hookimpl
from cognix.plugin.acp import AcpWire
from cognix_plugins.brains import acp


def start(job):
    wire = acp.SteeringWire(AcpWire(acp.session_for(job)))
    return Launch(argv=job.command, env=job.env, wire=wire, settings=(".coder*",))


@hookimpl
def cognix_brains():
    return [
        Brain(
            name="coder",
            title="Coder",
            command=["no-such-coder"],
            lock="none",
            launch=acp.launch,
            can=frozenset({"resume", "usage"}),
            agent=start,
        )
    ]
"""


def install(site):
    """Give the variables with which a service finds the plugin."""
    return plugins.install(site, "coder", _SOURCE)


def brains(folder, *flags):
    """The entry for a config's `brains`."""
    log = str(Path(folder) / "coder.jsonl")
    command = [sys.executable, "-S", agent.__file__, log, "--coder", "--resume", *flags]
    return {"coder": {"command": command}}
