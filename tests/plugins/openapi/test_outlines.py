"""A brain can open any part of a schema, and an error tells it what to change."""

import json

import pytest

from cognix.plugin import ToolError
from tests.plugins.openapi.harness import Harness, spec_of, taking


def maybe(schema, **rest):
    return {"anyOf": [schema, {"type": "null"}], **rest}


def model(**properties):
    return {"type": "object", "properties": properties}


KINDS = {"type": "array", "items": {"type": "string", "enum": ["FAILED", "DONE"]}}
STATE = maybe(model(type=maybe(model(any_=maybe(KINDS)), description="The kind of state")))
OTHERS = {f"filter_{n}": maybe(model(id=maybe(model(any_=KINDS)))) for n in range(50)}
PET = {
    "oneOf": [
        model(kind={"const": "cat"}, lives={"type": "integer"}),
        model(kind={"const": "dog"}, tricks=KINDS),
    ]
}
FILTER = model(runs=maybe(model(state=STATE)), pets={"type": "array", "items": PET}, **OTHERS)


@pytest.fixture
def runs(app, tmp_path):
    app.spec = spec_of({"/{space}/runs/filter": {"post": taking(FILTER, mark=0)}})
    return Harness.on(app, tmp_path, "")


async def test_a_large_body_is_cut_and_says_how_to_open_it(runs):
    [found] = await runs.search("filter runs")

    assert found["body"]["runs"] == "{state}"
    assert found["open"] == 'api_search "POST /{space}/runs/filter body.FIELD"'
    assert len(json.dumps(found, ensure_ascii=False)) < 1500


@pytest.mark.parametrize(
    ("place", "shown"),
    [
        ("body.runs", {"state": {"type": {"any_": ["FAILED|DONE"]}}}),
        ("body.runs.state.type.any_", ["FAILED|DONE"]),
        ("body.pets.0.kind", "cat|dog"),
        ("body.pets[].tricks", ["FAILED|DONE"]),
    ],
)
async def test_any_part_opens(runs, place, shown):
    assert (await runs.search(f"POST /home/runs/filter {place}"))["is"] == shown


async def test_an_opened_body_lists_every_field_and_a_wrong_step_names_the_right_ones(runs):
    whole = await runs.search("POST /{x}/runs/filter body")
    wrong = await runs.search("POST /{x}/runs/filter body.runs.status")

    assert list(whole["is"]) == list(FILTER["properties"])
    assert wrong == "body.runs has no 'status'. It has state."


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"runs": {"state": {"name": 1}}}, "state: 'name' is not a field; the fields are type"),
        ({"runs": {"state": "FAILED"}}, """state: 'FAILED' does not fit; give {"type": "{…}"}"""),
        ({"runs": {"state": {"type": {"any_": ["x"]}}}}, "any_.0: 'x' is not one of ['FAILED',"),
        ({"runs": {"state": {"type": {"any_": "DONE"}}}}, 'does not fit; give ["FAILED|DONE"]'),
        ({"pets": [{"kind": "cat", "lives": "9"}]}, "pets.0.lives: '9' is not of type 'integer'"),
    ],
)
async def test_a_read_that_misfits_is_told_the_place_and_what_goes_there(runs, body, said):
    with pytest.raises(ToolError) as caught:
        await runs.risk("POST /home/runs/filter", body)

    assert said in str(caught.value)
    assert 'api_search "POST /{space}/runs/filter body.' in str(caught.value)
