import pytest

from cognix.testing import ScriptedModel
from tests.support.bench import Bench
from tests.support.owners import OWNERS


@pytest.fixture(params=OWNERS)
def bench(request, tmp_path):
    with ScriptedModel() as model:
        yield Bench(tmp_path.resolve(), OWNERS[request.param], model)
