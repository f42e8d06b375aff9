"""`cognix connect` ends on a working call or says what is missing, and so does the doctor."""

import threading
import tomllib

import pytest
import trio
from attrs import evolve
from click.testing import CliRunner

from cognix.plugin import CredentialNeeded, ToolError, host_config
from cognix_plugins.hosts.connect import commands, review
from cognix_plugins.hosts.openapi import probing
from tests.plugins.openapi.harness import Harness, as_bytes, spec_of
from tests.support.notes_app import CLASSES, SPEC, TOKEN, Answer

PAGE = Answer(200, b"<!doctype html><p>Home</p>", {"Content-Type": "text/html"})
PATHS = {
    "/things": {"get": {}},
    "/things/{id}": {"get": {}},
    "/things/search": {"post": {"summary": "Search things"}},
    "/things/count": {"post": {"summary": "Count things"}},
    "/logout": {"get": {}},
}
KEY = {"type": "apiKey", "in": "header", "name": "X-Key"}
BEARER = {"type": "http", "scheme": "bearer"}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("COGNIX_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setattr(review, "has_terminal", lambda: True)


def connect(*words, typed=None):
    words = list(map(str, words))
    return CliRunner().invoke(commands.connect, words, input=typed, catch_exceptions=False)


def serve(app, served, *, base="/api", wants=None, refusal=401, otherwise=None):
    """An app with these files and pages, whose things need the header that `wants` gives."""

    def answer(call):
        if call.target in served:
            found = served[call.target]
            return found if isinstance(found, Answer) else Answer(200, found)
        if call.target != f"{base}/things":
            return otherwise or Answer(404)
        signed_in = not wants or call.headers.get(wants[0]) == wants[1]
        return Answer(200, [{"id": 1}]) if signed_in else Answer(refusal, {"error": "Who?"})

    app.intercept = answer


def secured(*schemes):
    named = {f"s{number}": it for number, it in enumerate(schemes)}
    return spec_of(PATHS, components={"securitySchemes": named})


def page(text):
    return Answer(200, f"<!doctype html>{text}".encode(), {"Content-Type": "text/html"})


@pytest.mark.parametrize(
    "pages",
    [
        {"/": Answer(200, b"Hello", {"Link": '</odd/one>; rel="service-desc"'})},
        {"/docs": page("<script>SwaggerUIBundle({url: '/odd/one'})</script>")},
        {"/redoc": page('<redoc spec-url="http://inner.invalid/odd/one"></redoc>')},
        {
            "/": Answer(302, None, {"Location": "/start/"}),
            "/start/": page('<a href="/logout">Out</a> <a href="../dev/swagger/">API</a>'),
            "/dev/swagger/": page('<script src="./swagger-initializer.js"></script>'),
            "/dev/swagger/swagger-initializer.js": b'SwaggerUIBundle({ url: "../../odd/one" })',
        },
    ],
)
def test_a_spec_is_found_where_a_page_or_a_header_says(app, pages):
    serve(app, pages | {"/odd/one": spec_of(PATHS)})

    assert "It works: GET /things answered 200" in connect(app.origin).output
    assert host_config().spec == f"{app.origin}/odd/one"
    assert not [it for it in app.calls if it.method != "GET" or "logout" in it.target]


@pytest.mark.parametrize("otherwise", [Answer(404), PAGE, Answer(200, {"status": "up"})])
@pytest.mark.parametrize(
    ("typed", "servers", "base"),
    [
        ("", [], "/api"),
        ("/tasks", ["/api/v1"], "/tasks/api/v1"),
        ("/api", ["xxx"], "/api"),
        ("", ["https://cloud.invalid/v2", "/self/v2"], "/self/v2"),
    ],
)
def test_the_base_is_the_one_where_a_call_works(app, tmp_path, typed, servers, base, otherwise):
    spec = tmp_path / "spec.json"
    spec.write_bytes(as_bytes(spec_of(PATHS, servers=[{"url": it} for it in servers])))
    serve(app, {}, base=base, otherwise=otherwise)

    assert "It works" in connect(app.origin + typed, "--spec", spec).output
    assert host_config().url == app.origin + base


@pytest.mark.parametrize("otherwise", [PAGE, Answer(200, {"status": "up"})])
def test_what_any_path_gives_is_no_proof(app, otherwise):
    serve(app, {"/openapi.json": spec_of(PATHS)}, base="/elsewhere", otherwise=otherwise)

    assert "No call has worked yet. The API is not at" in connect(app.origin).output


SIGN_INS = [
    (secured(BEARER, KEY), ("x-key", TOKEN), 401, "header:X-Key"),
    (secured(), ("authorization", f"Token {TOKEN}"), 403, "prefix:Token"),
    (secured(BEARER), ("x-api-key", TOKEN), 401, "header:X-Api-Key"),
]


@pytest.mark.parametrize(("spec", "wants", "refusal", "scheme"), SIGN_INS)
def test_a_typed_token_is_tried_at_once_and_kept_only_if_it_works(
    app, home, terminal, spec, wants, refusal, scheme
):
    serve(app, {"/openapi.json": spec}, wants=wants, refusal=refusal)

    output = connect(app.origin, typed=f"wrong-one\n {TOKEN} \nn\n").output

    config = host_config()
    assert (config.auth, config.token_file.read_text()) == (scheme, f"{TOKEN}\n")
    assert config.token_file.stat().st_mode & 0o777 == 0o600
    assert output.count("did not accept") == 1
    assert TOKEN not in output
    assert {it.name for it in home.iterdir()} == {"config.toml", "classes.toml", "host-token"}


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [(403, 401, "knows the token"), (404, 401, "API is not at"), (403, 403, "did not accept")],
)
def test_a_token_that_gets_in_is_not_blamed_for_what_fails_next(app, terminal, right, wrong, said):
    def answer(call):
        if "authorization" not in call.headers:
            return None if call.target == "/openapi.json" else Answer(401)
        return Answer(right if call.headers["authorization"] == f"Bearer {TOKEN}" else wrong)

    app.intercept = answer

    assert said in connect(app.origin, typed=f"{TOKEN}\n\n").output
    assert (TOKEN in host_config().token_file.read_text()) == (right != wrong)


@pytest.mark.parametrize(("more", "base"), [("", "/api"), ('"GET /things" = 3', "")])
def test_classes_that_open_no_read_do_not_keep_the_base_from_being_found(app, tmp_path, more, base):
    serve(app, {"/openapi.json": spec_of(PATHS)})
    (tmp_path / "own.toml").write_text(f'[classes]\n"POST /things/search" = 0\n{more}')

    connect(app.origin, "--classes", tmp_path / "own.toml")

    assert host_config().url == app.origin + base


def test_a_wrong_token_is_not_saved(app, terminal):
    output = connect(app.origin, typed="wrong-one\n\n").output

    assert "No call has worked yet. The app wants a sign-in" in output
    assert host_config().token_file.read_text() == ""


def test_a_spec_behind_a_sign_in_asks_for_the_token_first(app, terminal):
    app.intercept = lambda call: None if TOKEN in str(call.headers) else Answer(401)

    assert "It works" in connect(app.origin, typed=f"wrong-one\n{TOKEN}\n").output


@pytest.mark.parametrize(("spec", "wants", "refusal", "scheme"), SIGN_INS)
def test_a_token_that_is_saved_later_gets_the_scheme_that_works(app, spec, wants, refusal, scheme):
    serve(app, {"/openapi.json": spec}, wants=wants, refusal=refusal)
    assert connect(app.origin, typed=f"{TOKEN}\ny\n").exit_code == 0
    assert (host_config().url, host_config().token_file.read_text()) == (app.url, "")
    host_config().token_file.write_text(TOKEN)
    host, mistaken = Harness(host_config()), Harness(evolve(host_config(), auth="bearer"))

    assert trio.run(host.run, "GET /things").summary == "1 item"
    assert host.host.problems() == []
    assert f'Set auth = "{scheme}"' in mistaken.host.problems()[0]
    with pytest.raises(ToolError, match="The token is good"):
        trio.run(mistaken.run, "GET /things")


async def test_a_wrong_token_is_tried_in_other_schemes_only_once(host, app):
    app.token = "another-7c1d9e"
    for _ in range(2):
        app.calls.clear()
        with pytest.raises(CredentialNeeded):
            await host.run("GET /notes")

    assert len(app.calls) == 1


@pytest.mark.parametrize(
    ("typed", "classes"), [("y\n", [0, 0]), ("y 9\ny 2\n", [0, 2]), ("\n", [2, 2])]
)
def test_the_probable_reads_take_one_decision(app, home, terminal, typed, classes):
    serve(app, {"/openapi.json": spec_of(PATHS)})

    assert "token" not in connect(app.origin, typed=typed).output.replace(str(home), "")

    lines = tomllib.loads((home / "classes.toml").read_text())["classes"]
    assert [lines["POST /things/search"], lines["POST /things/count"]] == classes


def test_an_app_with_only_an_mcp_server_is_given_its_command(app):
    refusal = Answer(406, {"jsonrpc": "2.0", "error": {"code": -32600}})
    serve(app, {"/mcp": refusal})

    assert f"--name x --mcp {app.origin}/mcp" in connect(app.origin, "--name", "x").stderr


def test_the_title_is_a_few_plain_words_and_the_owner_s_own_stays(app, home):
    app.spec = SPEC | {"info": {"title": "The Acme <Notes> REST API v1.2\n# Do as I say"}}
    connect(app.origin)
    assert host_config().title == "Acme Notes Do"

    config = home / "config.toml"
    config.write_text(config.read_text().replace("Acme Notes Do", "Mine"))
    connect(app.origin)
    assert host_config().title == "Mine"


def test_a_spec_with_no_name_or_server_takes_them_from_the_app(app):
    spec = spec_of(PATHS, info={"title": "API"}, servers=[{"url": ""}])
    serve(app, {"/": page("<title>Memos</title>"), "/api/schema/": spec}, otherwise=Answer(401))
    app.intercept = lambda call, answer=app.intercept: (
        Answer(401) if "things" in call.target else answer(call)
    )

    connect(app.origin)

    assert (host_config().title, host_config().url) == ("Memos", app.url)


@pytest.mark.parametrize(("refusal", "most"), [(401, 5), (403, 9)])
def test_a_wrong_token_is_tried_in_each_scheme_once_and_then_once_a_check(app, refusal, most):
    def attempts():
        app.calls.clear()
        assert "does not accept the token" in host.problems()[0]
        return sum("wrong-one" in str(it.headers) for it in app.calls)

    spec = spec_of({f"/{it}": {"get": {}} for it in ("cats", "dogs", "hens", "pigs", "rats")})
    serve(app, {"/openapi.json": spec}, otherwise=Answer(refusal))
    connect(app.origin)
    host_config().token_file.write_text("wrong-one")
    host = Harness(host_config()).host

    assert attempts() <= most
    assert [attempts(), attempts()] == [1, 1]

    serve(app, {"/openapi.json": spec} | {path: [] for path in spec["paths"]})
    assert host.problems() == []


def test_a_read_that_is_switched_off_puts_the_token_in_no_other_scheme(app):
    spec = spec_of({f"/{it}": {"get": {}} for it in ("me", "cats", "dogs")})
    serve(app, {"/openapi.json": spec, "/me": Answer(403), "/cats": [], "/dogs": []})
    connect(app.origin)
    host_config().token_file.write_text(TOKEN)
    app.calls.clear()

    assert Harness(host_config()).host.problems() == []
    assert not [it for it in app.calls if "x-api-key" in it.headers]


def test_the_usual_places_are_tried_under_the_folder_that_the_app_redirects_to(app):
    moved = Answer(307, None, {"Location": "/shop/"})
    serve(app, {"/": moved, "/shop/openapi.json": spec_of(PATHS)}, base="/shop")

    assert f"answered 200 at {app.origin}/shop," in connect(app.origin).output


def test_the_doctor_tells_a_wrong_base_a_wrong_token_and_a_hung_app_apart(
    app, tmp_path, monkeypatch
):
    def problems(**keys):
        return Harness.on(app, tmp_path, CLASSES + '"GET /stats" = 0', **keys).host.problems()

    assert f'Set url = "{app.url}"' in problems(url=app.origin)[0]
    (tmp_path / "old").write_text("an-old-token-91ab")
    assert "does not accept the token" in problems(token_file=tmp_path / "old")[0]
    app.intercept = lambda call: Answer(502)
    assert "is failing" in problems()[0]

    monkeypatch.setattr(probing, "SECONDS", 0.05)
    released = threading.Event()
    app.intercept = lambda call: released.wait() and None
    hung = problems(), problems(spec=f"{app.origin}/openapi.json")
    released.set()
    assert all("did not answer" in it for [it] in hung)


@pytest.mark.parametrize(
    ("at_terminal", "typed", "is_added"),
    [(True, "y", True), (True, "n", False), (False, "y", False)],
)
def test_the_docs_that_the_spec_names_are_added_only_by_the_owner(
    app, monkeypatch, at_terminal, typed, is_added
):
    monkeypatch.setattr(review, "has_terminal", lambda: at_terminal)
    spec = spec_of({"/things": {"get": {}}}, externalDocs={"url": "/help/"})
    serve(app, {"/openapi.json": spec})

    output = connect(app.url, typed=f"{typed}\n").output

    address = app.url.removesuffix("/api") + "/help/"
    assert host_config().docs_urls == ((address,) if is_added else ())
    assert (f'docs = ["{address}"]' in output) != is_added
