"""What a card says, and what it costs to draw."""

import base64

import pytest

from cognix._timeline.diffs import of_values
from cognix.plugin import Thing
from cognix_plugins.hosts.openapi.changes.phrasing import does
from tests.plugins.openapi.harness import Harness, spec_of, taking
from tests.plugins.openapi.test_sending import catalog_of
from tests.support.json_app import JsonApp

BOARD = "/boards/7"


@pytest.fixture
def app():
    with JsonApp() as app:
        app.things[BOARD] = {"id": 7, "title": "Garden", "html_url": f"{app.origin}/b/7"}
        yield app


@pytest.fixture
def host(app, tmp_path):
    return Harness.on(app, tmp_path, "")


@pytest.mark.parametrize(
    ("words", "title"),
    [
        ({"summary": "edit a note. If it is pinned, it stays so."}, "Edit a note"),
        ({"summary": "Edit a v1.2 note, e.g. its title"}, "Edit a v1.2 note, e.g. its title"),
        ({"summary": "Edit " * 50}, " ".join(["Edit"] * 20) + "…"),
        ({"summary": "POST /notes/{id}", "operationId": "pinNote"}, "Pin note"),
        ({}, "Send to notes"),
    ],
)
async def test_a_title_is_one_sentence_and_the_app(app, tmp_path, words, title):
    paths = {"/notes/{id}": {"post": {"x-copilot": 2, **words}}}
    app.spec = spec_of(paths, info={"title": "Jotter REST API v2"})

    card = await Harness.on(app, tmp_path, "").preview("POST /notes/4")
    renamed = await Harness.on(app, tmp_path, "", title="Work").preview("POST /notes/5")

    assert (card.title, renamed.title) == (f"{title} in Jotter", f"{title} in Work")


@pytest.mark.parametrize(
    ("call", "name", "title"),
    [
        ("POST /orders/{id}/ship", "orders_ship_create", "Ship order"),
        ("POST /orders/{id}/cancel", "api_v1_orders_cancel_create", "Cancel order"),
        ("POST /orders/{id}/ship", "", "Ship order"),
        ("POST /orders", "orders_create", "Create order"),
        ("PATCH /categories/{id}", "categories_partial_update", "Update category"),
        ("DELETE /movies/{id}", "movies_destroy", "Delete movie"),
        ("DELETE /sites", "sites_destroy", "Delete sites"),
        ("PUT /sites", "sites_bulk_update", "Bulk update sites"),
        ("PATCH /todos/{id}", "EditTodo", "Edit todo"),
        ("PATCH /todos/{id}", "TodoController_update", "Update todo"),
        ("POST /todos", "createTodoUsingPOST", "Create todo"),
        ("POST /memos", "MemoService_CreateMemo", "Create memo"),
        ("POST /services/{id}/update", "ServiceUpdate", "Update service"),
        ("POST /containers/{id}/restart", "ContainerRestart", "Restart container"),
        ("POST /jobs/{id}/run", "run_job", "Run job"),
        ("PATCH /records/{id}", "patch_record", "Edit record"),
    ],
)
@pytest.mark.parametrize("field", ["operationId", "summary"])
def test_a_name_in_code_becomes_a_verb_and_its_object(call, name, title, field):
    method, path = call.lower().split()
    [operation] = catalog_of({path: {method: {field: name}}}).spec.operations

    assert does(operation) == title


async def test_the_path_of_an_action_is_no_change(host):
    assert (await host.preview(f"POST {BOARD}/print")).readable == ({"(path)": "id 7"},) * 2
    assert '\n "(path)": "id 7"' in of_values(*[{"(path)": "id 7"}] * 2)


@pytest.mark.parametrize(
    ("call", "body"),
    [
        (f"PATCH {BOARD}", {"size": 2}),
        (f"POST {BOARD}/print", None),
        (f"POST {BOARD}/cards", {"text": "Sow"}),
    ],
)
async def test_the_thing_is_what_is_changed_or_what_one_is_made_in(app, host, call, body):
    card, result = await host.preview(call, body), await host.run(call, body)

    assert card.thing == Thing("Garden", f"{app.origin}/b/7")
    assert (result.link.url, card.deletes) == (card.thing.url, False)
    assert result.subject == (await host.preview(call, body)).subject


@pytest.mark.parametrize(
    "url",
    ["https://else.example/b/7", "//else.example", "~.else.example/", "~@else.example/", "x:y"],
)
async def test_a_link_never_leaves_the_app(app, host, url):
    app.things[BOARD]["html_url"] = url.replace("~", app.origin)

    card = await host.preview(f"DELETE {BOARD}")

    assert (card.thing, card.deletes) == (Thing("Garden"), True)


async def test_ids_have_their_names_and_the_path_and_query_show(app, tmp_path):
    app.spec["paths"]["/boards/{id}"]["patch"] = taking(
        {}, 2, parameters=[{"name": "notify", "in": "query"}]
    )
    app.things |= {"/boards/8": {"name": "Shed"}, "/boards/9": {"name": "Pond"}}
    app.things[BOARD]["parent_board_id"] = 8
    host = Harness.on(app, tmp_path, "")

    card = await host.preview(f"PATCH {BOARD}", {"parent_board_id": 9}, notify="all")

    assert card.readable == (
        {"(path)": "id 7", "parent_board_id": "8 (Shed)"},
        {"(path)": "id 7", "parent_board_id": "9 (Pond)", "(query)": {"notify": "all"}},
    )


@pytest.mark.parametrize(
    ("call", "title"),
    [
        ("POST /boards/8/print", "board 8"),
        ("DELETE /boards/8", "board 8"),
        ("DELETE /boards/8/cards/3", "card 3 in board 8"),
        (f"DELETE {BOARD}/cards/3", "card 3 in Garden"),
    ],
)
async def test_a_thing_with_no_title_goes_by_the_ids_in_its_path(app, host, call, title):
    app.things |= {it: {"size": 1} for it in ("/boards/8", "/boards/8/cards/3", f"{BOARD}/cards/3")}

    assert (await host.preview(call)).thing.title == title


async def test_a_body_cannot_hide_the_path(host):
    card = await host.preview(f"POST {BOARD}/cards", {"(path)": "id 1"})

    assert card.readable[1] == {"(path)": "id 7", "body": {"(path)": "id 1"}}


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        (base64.b64encode("Açaí\n".encode()).decode(), {"content (from base64)": "Açaí\n"}),
        ("AAEC", {"content": "AAEC"}),
        ("test", {"content": "test"}),
    ],
)
async def test_only_encoded_text_is_decoded_and_it_says_so(host, content, shown):
    card = await host.preview("POST /orders", {"content": content})

    assert card.readable == (None, shown)


async def test_the_basis_moves_only_with_what_is_hidden(app, tmp_path):
    host = Harness.on(
        app, tmp_path, '[classes]\n"GET /boards/{id}" = { class = 0, hide = ["pin"] }'
    )

    async def basis(**fields):
        app.things[BOARD] |= fields
        return (await host.preview(f"POST {BOARD}/print")).basis

    assert await basis(pin=1) == await basis(title="Yard") != await basis(pin=2)


async def test_a_card_that_is_drawn_again_takes_one_read(app, host):
    for _ in range(3):
        await host.preview(f"PATCH {BOARD}", {"title": "Yard"})

    assert len(app.calls) == 4
