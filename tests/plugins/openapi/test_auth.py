import base64
import secrets

import pytest

from cognix.plugin import REDACTED, CredentialNeeded, Refused, ToolError, redact
from cognix_plugins.hosts.openapi.calls.auth import candidates
from cognix_plugins.hosts.openapi.spec.operations import read_spec
from tests.plugins.openapi.harness import Harness, as_bytes, spec_of
from tests.support.notes_app import TOKEN, Answer, NotesApp

BASIC = {"type": "http", "scheme": "basic"}
BEARER = {"type": "http", "scheme": "Bearer"}
KEY = {"type": "apiKey", "in": "header", "name": "X-Key"}
PAIR = "ada:correct horse"
ENCODED = base64.b64encode(PAIR.encode()).decode()


def secured(*schemes):
    named = {f"scheme{n}": scheme for n, scheme in enumerate(schemes)}
    operation = {"x-copilot": 0, "parameters": [{"name": "sudo", "in": "query"}]}
    return spec_of({"/notes": {"get": operation}}, components={"securitySchemes": named})


@pytest.mark.parametrize(
    ("schemes", "auth", "header", "value"),
    [
        ([], None, "authorization", f"Bearer {PAIR}"),
        ([BASIC], None, "authorization", f"Basic {ENCODED}"),
        ([BASIC, KEY], None, "x-key", PAIR),
        ([BASIC, KEY, BEARER], None, "authorization", f"Bearer {PAIR}"),
        ([BEARER], "basic", "authorization", f"Basic {ENCODED}"),
        ([BEARER], "header:Private-Token", "private-token", PAIR),
    ],
)
async def test_the_config_picks_the_scheme_else_the_spec(
    app, tmp_path, schemes, auth, header, value
):
    app.spec, app.token, app.intercept = secured(*schemes), PAIR, lambda call: Answer(200)

    await Harness.on(app, tmp_path, "", auth=auth).run("GET /notes")

    assert app.calls[0].headers[header] == value


@pytest.mark.parametrize(
    "saved",
    [
        *(f"{TOKEN}\r\n".encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16")),
        *(
            form.format(TOKEN).encode()
            for form in ("\n  {} \n\n", '"{}"', "Bearer {}", "# Notes\n{}")
        ),
    ],
)
async def test_a_token_is_read_as_people_save_it(host, saved):
    host.config.token_file.write_bytes(saved)

    assert (await host.run("GET /notes")).content["status"] == 200


@pytest.mark.parametrize(
    ("saved", "said"), [("first-line\nsecond-line", "has 2 lines"), ("curly“quoted", "a character")]
)
async def test_a_garbled_token_file_is_named_but_not_quoted_or_sent(host, app, saved, said):
    host.config.token_file.write_text(saved)

    with pytest.raises(CredentialNeeded, match=f"host-token .*{said}") as caught:
        await host.run("GET /notes")

    assert saved[:5] not in str(caught.value).replace(str(host.config.token_file), "")
    assert app.calls == []


async def test_a_401_asks_for_the_file_and_a_new_token_works_at_once(host, app):
    app.token = "rotated-7c1d9e"
    with pytest.raises(CredentialNeeded, match="host-token") as caught:
        await host.run("GET /notes")
    assert caught.value.files == [host.config.token_file]

    host.config.token_file.write_text(app.token)

    assert (await host.run("GET /notes")).content["status"] == 200


def test_the_token_is_a_known_secret_from_the_start_in_every_form(app, tmp_path):
    password = secrets.token_hex(8)
    app.token = f"ada:{password}"

    Harness.on(app, tmp_path)

    assert redact([password, base64.b64encode(app.token.encode()).decode()]) == [REDACTED] * 2


async def test_an_app_that_echoes_the_token_does_not_leak_it(host, app):
    app.intercept = lambda call: Answer(200, {"saw": TOKEN, TOKEN: 1, "password": "abc"})
    assert (await host.run("GET /notes")).content["body"] == {
        "saw": REDACTED,
        REDACTED: 1,
        "password": REDACTED,
    }

    app.intercept = lambda call: Answer(400, {"saw": TOKEN, "password": "abc"})
    with pytest.raises(ToolError) as caught:
        await host.run("GET /notes")
    assert str(caught.value).count(REDACTED) == 2


async def test_a_brain_cannot_choose_who_is_calling(app, tmp_path):
    app.spec = secured({"type": "apiKey", "in": "query", "name": "sudo"})

    with pytest.raises(Refused, match="who is calling"):
        await Harness.on(app, tmp_path, "").risk("GET /notes", sudo="root")


async def test_a_cookie_is_never_sent_back(host, app):
    app.intercept = lambda call: Answer(200, [], {"Set-Cookie": "session=admin"})

    await host.run("GET /notes")
    await host.run("GET /notes")

    assert "cookie" not in app.calls[1].headers


async def test_the_token_fetches_a_guarded_spec_only_from_the_app_itself(app, tmp_path):
    def guard(call):
        return None if "authorization" in call.headers else Answer(401)

    with NotesApp() as other:
        app.intercept = other.intercept = guard
        await Harness.on(app, tmp_path, spec=f"{app.url}/openapi.json").run("GET /notes")
        with pytest.raises(ToolError, match="answered 401"):
            await Harness.on(app, tmp_path, spec=f"{other.url}/openapi.json").run("GET /notes")


def key_in(place, name, description=""):
    return {"type": "apiKey", "in": place, "name": name, "description": description}


@pytest.mark.parametrize(
    ("auth", "header", "value", "target"),
    [
        ("prefix:Token", "authorization", "Token k3y+with/signs=", "/api/notes?q=a"),
        ("cookie:sid", "cookie", "sid=k3y+with/signs=", "/api/notes?q=a"),
        ("query:key", "authorization", None, "/api/notes?q=a&key=k3y%2Bwith%2Fsigns%3D"),
    ],
)
async def test_a_key_goes_where_its_scheme_says(app, tmp_path, auth, header, value, target):
    app.token, app.intercept = "k3y+with/signs=", lambda call: Answer(200)

    await Harness.on(app, tmp_path, auth=auth).run("GET /notes", q="a")

    assert (app.calls[0].headers.get(header), app.calls[0].target) == (value, target)


async def test_a_key_in_a_query_is_in_no_error_card_or_log(app, tmp_path, caplog):
    caplog.set_level("INFO")
    app.token, app.intercept = "k3y+with/signs=", lambda call: Answer(400, {"at": call.target})
    host = Harness.on(app, tmp_path, auth="query:key")

    card = await host.preview("POST /notes/1/touch")
    with pytest.raises(ToolError, match="400") as refused:
        await host.run("GET /notes")
    app.close()
    with pytest.raises(ToolError, match="cannot be reached") as down:
        await host.run("GET /notes")

    assert "k3y" not in f"{card} {refused.value} {down.value} {caplog.text}"


@pytest.mark.parametrize(
    ("schemes", "first", "last"),
    [
        ([], ["bearer", "prefix:Token"], "basic"),
        ([key_in("cookie", "s"), KEY, BEARER], ["bearer", "header:X-Key", "cookie:s"], "basic"),
        (
            [key_in("query", "k"), key_in("header", "Sudo"), KEY],
            ["header:X-Key", "bearer"],
            "query:k",
        ),
        ([key_in("header", "Authorization", 'With prefix "Key"')], ["prefix:Key"], "basic"),
        ([key_in("header", "Authorization", "As `SSWS <token>`")], ["prefix:SSWS"], "basic"),
    ],
)
def test_declared_schemes_are_tried_first_and_a_query_last(schemes, first, last):
    found = candidates(read_spec(as_bytes(secured(*schemes)), "spec"))

    assert (found[: len(first)], found[-1]) == (first, last)


async def test_a_guarded_spec_is_fetched_with_whichever_usual_scheme_works(app, tmp_path):
    def guard(call):
        is_in = call.headers.get("authorization") == f"token {TOKEN}"
        return None if is_in else Answer(302, None, {"Location": "/login"})

    app.intercept = guard

    assert await Harness.on(app, tmp_path, spec=f"{app.url}/openapi.json").risk("GET /notes") == 0


def test_a_spec_keeps_its_addresses_and_what_needs_a_sign_in():
    paths = {"/a": {"get": {}, "put": {"security": []}, "post": {"security": [{}, {"k": []}]}}}
    servers, docs = [{"url": "/a"}, {"url": "/b"}], {"url": "https://docs.example"}
    document = spec_of(paths, servers=servers, security=[{"k": []}], externalDocs=docs)

    spec = read_spec(as_bytes(document | {"info": {"version": 1.5}}), "spec")

    assert (spec.servers, spec.version, spec.docs_url) == (["/a", "/b"], "1.5", docs["url"])
    assert [it.needs_sign_in for it in spec.operations] == [True, False, False]
