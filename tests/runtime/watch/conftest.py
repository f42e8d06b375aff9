import logging

import pytest

from tests.support.world import open_world


@pytest.fixture
async def rig(tmp_path, caplog):
    """The rig beside a world, at noon UTC on Tuesday 15 January 2030. No actor may crash."""
    async with open_world(tmp_path) as rig:
        yield rig
    assert not [
        r
        for r in caplog.get_records("call")
        if "crashed" in r.message and r.levelno >= logging.ERROR
    ]
