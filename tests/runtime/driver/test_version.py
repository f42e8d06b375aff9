import pytest

from cognix._brains.configured import ConfiguredBrain
from cognix.plugin import Brain


@pytest.mark.parametrize(
    ("output", "errors", "status", "version"),
    [
        ("cli 1.2.3", "9.9 is available", 0, "1.2.3"),
        ("", "0.73.1", 0, "0.73.1"),
        ("", "It needs Node 22.19", 1, None),
    ],
)
async def test_the_version_is_on_either_stream_of_a_clean_exit(
    tmp_path, output, errors, status, version
):
    cli = tmp_path / "cli"
    cli.write_text(f"#!/bin/sh\nprintf '{output}'; printf '{errors}' >&2; exit {status}\n")
    cli.chmod(0o700)
    brain = Brain(name="cli", title="CLI", command=[str(cli)], lock="none", launch=print)
    assert await ConfiguredBrain(declared=brain, env={}).version() == version
