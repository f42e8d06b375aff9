from pathlib import Path

import pytest

from cognix.plugin import ConfigError, Refused, Risk, Screen, ToolError
from cognix_plugins.hosts.openapi.classes.rules import classify
from cognix_plugins.hosts.openapi.spec.operations import read_spec
from tests.plugins.openapi.harness import Harness, as_bytes, spec_of, taking
from tests.support.notes_app import CLASSES, Answer

OPEN_QUERY = [{"name": name, "in": "query"} for name in ("is_admin", "user[isAdmin]", "title")]
FIELD_RULES = """[classes]
"PATCH /me" = { class = 1, fields = { email = 2, is_admin = { class = 3, unless = [false] } } }
"""


@pytest.fixture
def lax(app, tmp_path):
    """A host whose schema lets anything through, so that only the classes stand guard."""
    app.spec = spec_of({"/me": {"patch": taking({}, parameters=OPEN_QUERY)}})
    return Harness.on(app, tmp_path, FIELD_RULES)


async def test_an_operation_with_no_class_is_refused_even_a_get(host):
    with pytest.raises(Refused, match="GET /stats has no class"):
        await host.risk("GET /stats")


async def test_class_3_is_refused_with_the_page_where_the_owner_can_do_it(host, app):
    with pytest.raises(Refused, match="is closed") as caught:
        await host.risk("GET /tokens")

    assert caught.value.screen == Screen("app", "Tokens", f"{app.origin}/settings/tokens")


async def test_the_file_comes_before_the_spec_s_marks(app, tmp_path):
    marked = {"class": 1, "fields": {"owner": 2}}
    item = {"get": {"x-copilot": 0}, "patch": taking({}, marked), "delete": {"x-copilot": 0}}
    app.spec = spec_of({"/a/{id}": item})
    host = Harness.on(app, tmp_path, '[classes]\n"delete  /a/{key}" = 2')

    assert await host.risk("GET /a/1") is Risk.READ
    assert await host.risk("PATCH /a/1", {"name": "x"}) is Risk.REVERSIBLE
    assert await host.risk("PATCH /a/1", {"owner": "x"}) is Risk.CONSEQUENTIAL
    assert await host.risk("DELETE /a/1") is Risk.CONSEQUENTIAL


@pytest.mark.parametrize("mark", [False, "0", -1, 4, 0.0, {}, {"class": 0, "feilds": {}}])
async def test_a_malformed_mark_closes_its_operation_alone(app, tmp_path, mark):
    app.spec = spec_of({"/a": {"get": {"x-copilot": mark}}, "/b": {"get": {"x-copilot": 0}}})
    host = Harness.on(app, tmp_path, "")

    with pytest.raises(Refused):
        await host.risk("GET /a")
    assert await host.risk("GET /b") is Risk.READ


@pytest.mark.parametrize(
    ("body", "query"),
    [
        *(
            ({name: True}, {})
            for name in ("is_admin", "IS_ADMIN", "isAdmin", "iſ_admin", "u.isAdmin")
        ),
        *(({"is_admin": value}, {}) for value in (1, 0, "true", "false", None, [False, True])),
        ({"is_admin": False, "Is_Admin": True}, {}),
        ({"is_admin": False}, {"is_admin": True}),
        ({}, {"user[isAdmin]": True}),
        ({"user": {"roles": [{"is_admin": True}]}}, {}),
        ([{"op": "replace", "path": "/is_admin", "value": True}], {}),
        ('{"is_admin": true}', {}),
    ],
    ids=ascii,
)
async def test_a_field_raises_the_class_however_it_is_spelled_or_placed(lax, body, query):
    with pytest.raises(Refused, match="with `is_admin` is closed"):
        await lax.risk("PATCH /me", body, **query)


async def test_other_fields_and_listed_values_keep_the_class(lax):
    assert await lax.risk("PATCH /me", {"is_admin": False, "title": "is_admin"}) is Risk.REVERSIBLE
    assert await lax.risk("PATCH /me", {"is_admin": False, "email": "a"}) is Risk.CONSEQUENTIAL


async def test_an_edit_applies_without_a_restart(host):
    assert await host.risk("GET /notes") is Risk.READ

    host.config.classes.write_text(CLASSES.replace('"GET /notes" = 0', '"GET /notes" = 2'))

    assert await host.risk("GET /notes") is Risk.CONSEQUENTIAL


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('"GET /stats" = 5', '"GET /stats": the class must be 0, 1, 2 or 3'),
        ('"GET /stats" = "0"', "without quotes"),
        ('"GET /stats" = false', "the class must be"),
        ('"/stats" = 0', "write a method and a path"),
        ("GET /stats = 0", "not valid TOML.*line 13.*GET /notes"),
        ('"GET /stats" =\xa00', "is a no-break space"),
        ("```", "Remove the ``` lines"),
        ('"GET /stats" = { hide = ["a"] }', "`class` is missing"),
        ('"get /notes/{key}" = 3', '"GET /notes/{id}" is the same operation'),
        ('"GET /stats" = { class = 0, feilds = {} }', "`feilds` is unknown"),
        ('"GET /stats" = { class = 2, fields = { a = 0 } }', "only raise the class"),
        ('"GET /stats" = { class = 0, fields = { "a.b" = 3 } }', "by itself"),
        ('"GET /stats" = { class = 0, fields = { a.b = 3 } }', "`b` is unknown"),
        ('"GET /stats" = { class = 3, screen = "//example.com" }', "path of a page"),
        ('"GET /stats" = { class = 0, hide = "token" }', "`hide` must be a list of field names"),
        ('"GET /stats" = { class = 0, volatile = [1] }', "`volatile` must be a list"),
        ('"PUT /stats" = { class = 2, volatile = ["a"] }', "line of the thing's GET"),
        ('"GET /stats" = { class = 0, linkable = false }', "line of the thing's DELETE"),
        ('"DELETE /stats" = { class = 2, linkable = "false" }', "true or false"),
        ('volatile = ["a"]', "put it above"),
        ('[clases]\n"GET /stats" = 3', '"clases" is out of place'),
    ],
)
async def test_a_broken_file_closes_everything_until_it_is_mended(host, line, said):
    await host.risk("GET /notes")
    host.config.classes.write_text(CLASSES + line)

    with pytest.raises(ToolError, match=f"closed.*classes.toml.*{said}"):
        await host.risk("GET /notes")

    host.config.classes.write_text(CLASSES)
    assert await host.risk("GET /notes") is Risk.READ


async def test_a_file_caught_half_saved_does_not_fall_back_on_the_marks(app, tmp_path):
    app.spec = spec_of({"/a": {"get": {"x-copilot": 0}}})
    host = Harness.on(app, tmp_path, '[classes]\n"GET /a" = 2')
    await host.risk("GET /a")
    host.config.classes.write_text("")

    with pytest.raises(ToolError, match=r"classes\.toml is empty"):
        await host.risk("GET /a")


async def test_a_missing_file_does_not_fall_back_on_the_marks(app, tmp_path):
    app.spec = spec_of({"/a": {"get": {"x-copilot": 0}}})
    host = Harness.on(app, tmp_path, '[classes]\n"GET /a" = 3')
    host.config.classes.unlink()

    with pytest.raises(ToolError, match=r"classes\.toml cannot be read"):
        await host.risk("GET /a")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_a_file_saved_on_windows_reads_the_same(host, encoding):
    host.config.classes.write_text(f"# Révisé\n{CLASSES}", encoding=encoding, newline="\r\n")

    assert await host.risk("DELETE /notes/1") is Risk.CONSEQUENTIAL


def test_the_doctor_hears_of_gaps_typos_a_missing_token_and_a_stopped_app(app, tmp_path):
    assert Harness.on(app, tmp_path, CLASSES + '"GET /stats" = 0').host.problems() == []

    host = Harness.on(app, tmp_path, CLASSES + '"GET /stat" = 0')
    host.config.token_file.unlink()
    typo, gap, token = host.host.problems()
    app.close()
    down = host.host.problems()[-1]

    assert '"GET /stat" is not an operation' in typo
    assert "1 of 12 operations have no class" in gap
    assert f"Save a token in {host.config.token_file}" in token
    assert "cannot be reached" in down


def test_an_app_with_no_sign_in_needs_no_token(app, tmp_path):
    app.spec = {**app.spec, "components": {**app.spec["components"], "securitySchemes": {}}}
    host = Harness.on(app, tmp_path, CLASSES + '"GET /stats" = 0')
    host.config.token_file.write_text("")
    app.intercept = lambda call: (
        Answer(200, []) if call.path in ("/notes", "/stats") else Answer(404)
    )

    assert host.host.problems() == []


def test_a_class_of_thousands_of_digits_is_a_named_mistake():
    with pytest.raises(ConfigError, match=r"classes\.toml is not valid TOML"):
        classify(None, b'[classes]\n"GET /a" = ' + b"9" * 5000, Path("classes.toml"))


def test_a_line_or_a_mark_names_what_is_volatile_hidden_or_never_linked():
    marked = {"get": {"x-copilot": {"class": 0, "hide": ["pin"]}}}
    spec = read_spec(as_bytes(spec_of({"/a": {"get": {}, "delete": {}}, "/b": marked})), "spec")
    data = b"""volatile = ["seen"]
    [classes]
    "GET /a" = { class = 0, volatile = ["views"], hide = ["token"] }
    "delete /a" = { class = 2, linkable = false }
    """

    rules = classify(spec, data, Path("classes.toml")).rules

    assert {str(it): (rule.volatile, rule.hide, rule.linkable) for it, rule in rules.items()} == {
        "GET /a": (("views", "seen"), ("token",), True),
        "DELETE /a": (("seen",), (), False),
        "GET /b": (("seen",), ("pin",), True),
    }


def test_the_file_s_volatile_fields_must_be_a_list():
    with pytest.raises(ConfigError, match=r"classes\.toml: `volatile` must be a list"):
        classify(None, b'volatile = "seen"\n[classes]', Path("classes.toml"))
