import shutil
from functools import wraps

import pytest
import trio
from hypothesis import HealthCheck, settings
from trio.testing import MockClock

from cognix._docs.library import open_docs
from cognix._home.folders import Home
from cognix._model.secrets import shapes
from cognix.testing import Service
from tests.support.rig import open_rig

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _manual_indexed_once(tmp_path_factory):
    """Each new home would index the same manual, which costs more than starting its service."""
    first, start = Home.at(tmp_path_factory.mktemp("manual")), Service.start

    @wraps(start)
    def start_with_the_index(service):
        if not (index := Home.at(service.home).docs_index).exists():
            if not first.docs_index.exists():
                open_docs({}, first).refresh()
            shutil.copy(first.docs_index, index)
        start(service)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Service, "start", start_with_the_index)
        yield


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
