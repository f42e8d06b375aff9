"""What a classes file can declare, and what it takes from a profile."""

import pytest

from cognix.plugin import ConfigError, Conflict, Risk, ToolError
from cognix_plugins.hosts.openapi.classes import profiles
from cognix_plugins.hosts.openapi.classes.rules import classify, shipped
from cognix_plugins.hosts.openapi.spec.operations import read_spec
from tests.plugins.openapi.harness import Harness, as_bytes, spec_of
from tests.support.gitea import PROFILE
from tests.support.json_app import JsonApp
from tests.support.notes_app import Answer

BOARD = "/boards/7"
UNPRINT = """\
[classes."POST /boards/{id}/print"]
class = 1
undo = { call = "PATCH /boards/{path.id}", body = { state = "{before.state}" } }
"""


def spec_with(*operations, title="Other"):
    paths = {}
    for method, path in map(str.split, operations):
        paths.setdefault(path, {})[method.lower()] = {}
    return read_spec(as_bytes(spec_of(paths, info={"title": title})), "spec")


@pytest.mark.parametrize("name", shipped())
def test_a_profile_is_picked_by_operations_and_not_by_title(name):
    profile = profiles.named(name)

    assert profiles.pick(spec_with(*profile.recognise)) == profile
    assert profiles.pick(spec_with(*profile.recognise[1:], title=profile.title)) is None


def test_the_released_path_of_gitea_s_file_still_leads_to_it():
    assert PROFILE.read_bytes() == shipped()["gitea"].read_bytes()


def test_a_profile_adds_what_it_knows_and_never_a_class():
    spec = spec_with("PATCH /repos/{o}/{r}", "GET /repos/{o}/{r}", "GET /user")
    text = """
    profile = "gitea"
    [classes]
    "PATCH /repos/{o}/{r}" = 1
    "GET /repos/{o}/{r}" = { class = 0, title = "{thing.name}" }
    """

    classes = classify(spec, text.encode(), None)

    rules = {it.method: rule for it, rule in classes.rules.items()}
    assert (len(classes.rules), classes.about.title, classes.warnings) == (2, "Gitea", [])
    assert (rules["PATCH"].risk, rules["PATCH"].fields) == (Risk.REVERSIBLE, [])
    assert (rules["GET"].facts.title, rules["GET"].facts.link) == (
        "{thing.name}",
        "/{path.o}/{path.r}",
    )
    assert {"size", "stars_count"} < {*rules["GET"].volatile}


@pytest.mark.parametrize(
    ("key", "said"),
    [
        ('undo = "/a"', "write a call like"),
        ('undo = "DELETE https://else.example/a"', "write a call like"),
        ("undo = true", "write a call like"),
        ('undo = "DELETE /a/{path.name}"', "has no {name}"),
        ('undo = "DELETE /a/{reply.id"', "a brace with no partner"),
        ('undo = "DELETE /a/{reply.id()}"', "must name a part of"),
        ('undo = { call = "PUT /a", data = 1 }', "`data` is unknown"),
        ('undo = { call = "PUT /a", body = 2031-01-01 }', "not a JSON value"),
        ('undo = { call = "PUT /a", when = "yes" }', "must be one slot"),
        ('read = "/a/{reply.id}"', "must name a part of path"),
        ("title = 4", "text in quotes"),
        ('old = { owner = "owner.id" }', "must be one slot"),
        ('names = "/a"', "table of fields"),
    ],
)
def test_a_bad_template_is_a_clear_error(key, said):
    text = f'[classes."PUT /a/{{id}}"]\nclass = 2\n{key}'

    with pytest.raises(ConfigError) as error:
        classify(spec_with("PUT /a/{id}"), text.encode(), None)

    assert f'"PUT /a/{{id}}": in `{key.split()[0]}`' in str(error.value)
    assert said in str(error.value)


def test_an_unknown_profile_is_an_error_that_lists_the_known():
    with pytest.raises(ConfigError, match="gitea, jupyter, prefect"):
        classify(spec_with("GET /a"), b'profile = "../gitea"', None)


@pytest.fixture
def app():
    def printing(call):
        if call.path.endswith("/print"):
            app.things[BOARD]["state"] = "printed"

    with JsonApp() as app:
        app.things[BOARD], app.intercept = {"id": 7, "state": "draft"}, printing
        yield app


async def test_a_declared_undo_compares_only_what_it_names(app, tmp_path):
    host = Harness.on(app, tmp_path, UNPRINT)
    result = await host.run(f"POST {BOARD}/print")

    app.things[BOARD] |= {"state": "sent", "title": "Garden"}
    with pytest.raises(Conflict, match="has changed since"):
        await host.undo(result)
    app.things[BOARD]["state"] = "printed"
    await host.undo(result)

    assert app.things[BOARD] == {"id": 7, "state": "draft", "title": "Garden"}


async def test_a_declared_undo_that_the_app_ignores_is_not_called_done(app, tmp_path):
    host = Harness.on(app, tmp_path, UNPRINT)
    result = await host.run(f"POST {BOARD}/print")
    app.intercept = lambda call: Answer(200, {}) if call.method == "PATCH" else None

    with pytest.raises(ToolError, match="did not put it back"):
        await host.undo(result)


@pytest.mark.parametrize(
    ("line", "state"),
    [
        ('"PATCH /boards/{id}" = 3', "draft"),
        ('"GET /boards/{id}" = 2', "draft"),
        ('"GET /boards/{id}" = { class = 0, hide = ["state"] }', "draft"),
        ("", "ghp_" + "a1" * 18),
        ("", None),
    ],
)
async def test_a_declared_undo_needs_open_calls_and_a_plain_old_value(app, tmp_path, line, state):
    app.things[BOARD]["state"] = state
    host = Harness.on(app, tmp_path, f"[classes]\n{line}\n{UNPRINT}")

    assert not (await host.preview(f"POST {BOARD}/print")).reversible
    assert (await host.run(f"POST {BOARD}/print")).undo is None


async def test_an_action_can_be_declared_an_edit_of_fields_that_a_read_leaves_out(app, tmp_path):
    def starring(call):
        if call.path.endswith("/print"):
            app.things[BOARD] = {"id": 7} | {name: it for name, it in call.body.items() if it}

    app.things[BOARD], app.intercept = {"id": 7}, starring
    line = '"POST /boards/{id}/print" = { class = 1, undo = "edit" }'
    host = Harness.on(app, tmp_path, f"omits_empty = true\n[classes]\n{line}")

    result = await host.run(f"POST {BOARD}/print", {"starred": True})
    assert app.things[BOARD]["starred"]
    await host.undo(result)

    assert app.things[BOARD] == {"id": 7}
