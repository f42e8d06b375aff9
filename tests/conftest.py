import pytest
import trio
from hypothesis import HealthCheck, settings
from trio.testing import MockClock

from cognix._model.secrets import shapes
from tests.support.rig import open_rig

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _forget_secrets():
    """A secret that one test registers would be hidden, or waited for, in all the later ones."""
    before = list(shapes.known)
    yield
    shapes.known[:] = before


@pytest.fixture
async def rig(tmp_path):
    """The thread and the gate on the mock clock, with the test itself as the brain."""
    assert isinstance(trio.lowlevel.current_clock(), MockClock), "the test needs `autojump_clock`"
    async with open_rig(tmp_path) as rig:
        yield rig
