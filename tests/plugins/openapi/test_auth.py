import base64
import secrets

import pytest

from cognix.plugin import REDACTED, CredentialNeeded, Refused, ToolError, redact
from tests.plugins.openapi.harness import Harness, spec_of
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
