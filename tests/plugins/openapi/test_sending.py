"""What an app receives for each thing that a spec can say, and what it never receives."""

import base64
import contextlib
import email
import email.policy
import json
from urllib.parse import parse_qsl, unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cognix.plugin import REDACTED, Call, Refused, Risk, ToolError
from cognix_plugins.hosts.openapi.calls import transport
from cognix_plugins.hosts.openapi.calls.request import Catalog, why_not_callable
from cognix_plugins.hosts.openapi.calls.router import Router
from cognix_plugins.hosts.openapi.classes.rules import classify
from cognix_plugins.hosts.openapi.spec.operations import read_spec
from tests.plugins.openapi.harness import Harness, arguments, as_bytes, spec_of, taking
from tests.support.notes_app import Answer

TEXT, LIST, OBJECT = {"type": "string"}, {"type": "array"}, {"type": "object"}
FILE = {"type": "string", "format": "binary"}
COLOUR = {"R": 1, "G": 2}
FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
NO_ADMIN = {"class": 1, "fields": {"admin": 3}}


def parameter(place, name="c", schema=TEXT, **rest):
    return {"name": name, "in": place, "schema": schema, **rest}


def reading(*parameters, mark=0):
    return {"get": {"x-copilot": mark, "parameters": list(parameters)}}


def fields(**properties):
    return {"type": "object", "properties": properties}


def catalog_of(paths, url="http://app"):
    spec = read_spec(as_bytes(spec_of(paths)), "spec")
    return Catalog(url, spec, Router(spec.operations), classify(spec, b"", None))


def parts(media_type, data):
    head = f"Content-Type: {media_type}\r\n\r\n".encode()
    message = email.message_from_bytes(head + data, policy=email.policy.HTTP)
    return [
        (
            it.get_param("name", header="content-disposition"),
            it.get_filename(),
            it["content-type"],
            it.get_payload(decode=True),
        )
        for it in message.iter_parts()
    ]


@pytest.fixture
def send(app, tmp_path):
    """Makes one call of an app with these paths, and gives what the app received."""

    async def send(paths, call, body=None, query=None, headers=None, auth=None):
        app.spec, app.intercept = spec_of(paths), lambda call: Answer(200, {})
        tool = Harness.on(app, tmp_path, "", auth=auth).host.families[0].tools[1]
        await tool.run(Call(arguments(call, body, query) | {"headers": headers}))
        return next(it for it in app.calls if it.method == call.split()[0])

    return send


@pytest.mark.parametrize(
    ("declared", "value", "sent"),
    [
        ({"schema": LIST}, ["a", "b"], "c=a&c=b"),
        ({"schema": LIST, "explode": False}, ["a", "b"], "c=a,b"),
        ({"schema": LIST, "style": "spaceDelimited"}, ["a", "b"], "c=a b"),
        ({"schema": LIST, "style": "pipeDelimited"}, ["a", "b"], "c=a|b"),
        ({"schema": OBJECT}, COLOUR, "R=1&G=2"),
        ({"schema": OBJECT, "explode": False}, COLOUR, "c=R,1,G,2"),
        ({"schema": OBJECT, "style": "deepObject"}, COLOUR, "c[R]=1&c[G]=2"),
        ({"schema": OBJECT, "style": "deepObject"}, {"a": [{"b": [1]}]}, "c[a][0][b][]=1"),
        ({"content": {"application/json": {"schema": OBJECT}}}, COLOUR, 'c={"R":1,"G":2}'),
        ({"content": {"application/json": {"schema": OBJECT}}}, '{"R": 1}', 'c={"R":1}'),
        ({"type": "array", "collectionFormat": "tsv"}, ["a", "b"], "c=a\tb"),
    ],
)
async def test_a_query_is_written_in_its_style(send, declared, value, sent):
    paths = {"/a": reading({"name": "c", "in": "query", **declared})}

    assert unquote((await send(paths, "GET /a", query={"c": value})).target) == f"/api/a?{sent}"


@pytest.mark.parametrize(
    ("style", "explode", "schema", "value", "sent"),
    [
        ("simple", False, {"type": "array", "items": {"type": "integer"}}, "1,2", "1,2"),
        ("simple", True, OBJECT, "R=1,G=2", "R=1,G=2"),
        ("label", False, TEXT, "a", ".a"),
        ("label", False, LIST, "a,b", ".a,b"),
        ("label", True, LIST, "a,b", ".a.b"),
        ("label", True, OBJECT, "R=1,G=2", ".R=1.G=2"),
        ("matrix", False, TEXT, "a", ";c=a"),
        ("matrix", False, OBJECT, "R,1", ";c=R,1"),
        ("matrix", True, LIST, "a,b", ";c=a;c=b"),
        ("matrix", True, OBJECT, "R=1,G=2", ";R=1;G=2"),
    ],
)
async def test_a_path_is_written_in_its_style(send, style, explode, schema, value, sent):
    paths = {"/a/{c}": reading(parameter("path", schema=schema, style=style, explode=explode))}

    assert (await send(paths, f"GET /a/{value}")).target == f"/api/a/{sent}"
    assert catalog_of(paths).prepare("GET", f"/a/{sent}").path == f"/a/{value}"


def test_a_deep_object_may_be_given_by_its_names_on_the_wire():
    catalog = catalog_of({"/a": reading(parameter("query", schema=OBJECT, style="deepObject"))})

    request = catalog.prepare("GET", "/a", {"c[a][b]": 1, "c[a][d]": 2})

    assert request.query == {"c": {"a": {"b": 1, "d": 2}}}


@pytest.mark.parametrize("key", ["_method", "_method[]", "sudo", "limit"])
def test_an_exploded_object_cannot_smuggle_a_parameter(key):
    declared = parameter("query", schema=OBJECT), parameter("query", "limit")

    with pytest.raises(ToolError, match=r"another operation|who is calling|of its own"):
        catalog_of({"/a": reading(*declared)}).prepare("GET", "/a", {"c": {key: "x"}})


async def test_declared_headers_and_cookies_are_sent_beside_the_sign_in(send):
    declared = [
        parameter("header", "X-Rooms", LIST),
        parameter("header", "X-Colour", OBJECT, explode=True),
        parameter("header", "accept"),
        parameter("cookie", "theme"),
    ]
    given = {"x-rooms": [1, 2], "X-Colour": COLOUR, "Accept": "text/csv", "theme": "a; sid=b"}

    got = (await send({"/a": reading(*declared)}, "GET /a", headers=given, auth="cookie:k")).headers

    assert (got["x-rooms"], got["x-colour"], got["accept"]) == ("1,2", "R=1,G=2", "text/csv")
    assert got["cookie"].split("; ")[1:] == ["theme=a%3B%20sid%3Db"]
    assert got["cookie"].startswith("k=notes-owner")


WITHHELD = """Authorization Proxy-Authorization Cookie X-Api-Key PRIVATE-TOKEN X-Registry-Auth Sudo
Impersonate-Group X-Forwarded-For Forwarded X-Real-IP X-WEBAUTH-USER Remote_User X-User-Id X-Run-As
On-Behalf-Of X-HTTP-Method-Override X-Method X-Original-URL Host Content-Length Transfer-Encoding
X-Hasura-Role X-Gitea-OTP Upgrade Content-Encoding"""


@pytest.mark.parametrize("name", WITHHELD.split())
def test_a_header_that_signs_in_or_reroutes_is_refused_though_declared(name):
    catalog = catalog_of({"/a": reading(parameter("header", name))})

    with pytest.raises(Refused, match="only Cognix"):
        catalog.prepare("GET", "/a", headers={name: "x"})


@pytest.mark.parametrize(
    ("headers", "said"),
    [
        ({"X-Other": "a"}, "no header 'X-Other'; it takes X-Room, X-Force"),
        ({"X-Room": "a\r\nSudo: root"}, "one line of ASCII"),
        ({"X-Room": ["a", "\n"]}, "one line of ASCII"),
        ({"X-Room": "a", "X-Force": "1"}, "with `force` is closed"),
        ({}, "headers: 'X-Room' is required"),
    ],
)
async def test_a_wrong_header_sends_nothing(send, app, headers, said):
    declared = parameter("header", "X-Room", required=True), parameter("header", "X-Force")
    paths = {"/a": reading(*declared, mark={"class": 0, "fields": {"force": 3}})}

    with pytest.raises(ToolError, match=said):
        await send(paths, "GET /a", headers=headers)
    assert app.calls == []


@pytest.mark.parametrize("place", ["query", "header", "cookie"])
async def test_the_name_that_the_config_signs_in_with_is_not_the_brain_s(send, app, place):
    given = {"query" if place == "query" else "headers": {"c": "other"}}

    with pytest.raises(Refused, match="who is calling"):
        await send({"/a": reading(parameter(place))}, "GET /a", auth=f"{place}:c", **given)
    assert app.calls == []


def test_a_header_can_carry_text():
    catalog = catalog_of({"/a": reading(parameter("header"))})

    holds = [catalog.holds_text(catalog.prepare("GET", "/a", headers={"c": it})) for it in "5a"]

    assert holds == [False, True]


async def test_the_reads_and_the_undo_of_a_change_go_to_its_workspace(app, tmp_path):
    declared = [parameter("header", "X-Workspace"), parameter("header", "If-Match")]
    item = {"parameters": declared, "patch": taking(fields(title=TEXT)), **reading()}
    app.spec = spec_of({"/notes/{id}": item})
    tool = Harness.on(app, tmp_path, "").host.families[0].tools[1]
    headers = {"X-Workspace": "home", "If-Match": "v1"}
    call = arguments("PATCH /notes/1", {"title": "Food"}) | {"headers": headers}

    card = await tool.preview(call)
    result = await tool.run(Call(call, card.before))
    await tool.undo(json.loads(json.dumps(result.undo)))

    assert '"X-Workspace": "home"' in card.note
    assert app.notes[1]["title"] == "Groceries"
    assert {it.headers.get("x-workspace") for it in app.calls} == {"home"}
    assert [it.body for it in app.calls if "if-match" in it.headers] == [{"title": "Food"}]


FILES = {
    "/contents/{path}": reading() | {"delete": {"x-copilot": 1}},
    "/contents/{path}/checkpoints": reading(mark=2),
    "/contents/{path}/checkpoints/{id}": {"delete": {"x-copilot": 1}},
    "/branches/{branch}": reading(),
    "/images/{name}/json": reading(),
    "/images": {"delete": {"x-copilot": 3}},
    "/images/{name}": reading() | {"delete": {"x-copilot": 1}},
    "/images/keys": reading(mark=3),
    "/images/{name}/secrets/{id}": reading(mark=3),
    "/settings/{group}/*": reading(),
    "/v1/{name=shelves/*}": reading(),
    "/blobs/{+key}": reading(mark=2),
    "/blobs/{id}/size": reading(),
    "/queues/{vhost}/{name}": reading(),
    "/runs/{id}": reading(parameter("path", "id", {"type": "string", "format": "uuid"})),
}


@pytest.mark.parametrize(
    ("path", "canonical", "sent"),
    [
        ("/contents/a%2fb%20c.md", "/contents/a%2Fb%20c.md", "/contents/a/b%20c.md"),
        ("/contents/a/.b/c", "/contents/a%2F.b%2Fc", "/contents/a/.b/c"),
        ("/contents/a/b/checkpoints", "/contents/a%2Fb/checkpoints", "/contents/a/b/checkpoints"),
        ("/contents/", "/contents/", "/contents/"),
        ("/branches/feature%2Fx", "/branches/feature%2Fx", "/branches/feature%2Fx"),
        ("/images/acme%2Fweb:1/json", "/images/acme%2Fweb:1/json", "/images/acme%2Fweb:1/json"),
        ("/settings/main/GENERAL", "/settings/main/GENERAL", "/settings/main/GENERAL"),
        ("/v1/shelves/4", "/v1/shelves/4", "/v1/shelves/4"),
        ("/blobs/a%2Fb", "/blobs/a%2Fb", "/blobs/a/b"),
        ("/queues/%2F/mail", "/queues/%2F/mail", "/queues/%2F/mail"),
    ],
)
async def test_a_slash_in_a_value_is_sent_as_its_operation_needs(send, path, canonical, sent):
    catalog = catalog_of(FILES)

    assert catalog.prepare("GET", path).path == catalog.prepare("GET", canonical).path == canonical
    assert (await send(FILES, f"GET {path}")).target == f"/api{sent}"


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("GET /branches/feature/x", "is one value, write /branches/feature%2Fx$"),
        ("GET /images/acme/nothing", "nothing in front.$"),
        ("GET /images/acme/web/json", "write /images/acme%2Fweb/json$"),
        ("GET /contents/a%2Fb%2Fcheckpoints", "for GET /contents/{path}/checkpoints"),
        ("GET /contents/a%2FCheckpoints.json", "for GET /contents/{path}/checkpoints"),
        ("DELETE /contents/a%2Fb%2Fcheckpoints%2F1", "could take"),
        ("GET /images/a%2Fsecrets%2F1", "could take"),
        ("GET /images/a%2Fb%2Fsecrets/json", "is closed"),
        ("GET /images/keys%2F", "could take|is closed"),
        ("GET /images/keys%2Fa", "is closed"),
        ("DELETE /images/%2F", "could take"),
        ("DELETE /images/.json", "could take"),
        ("DELETE /contents/", "not an operation"),
        ("GET /contents/a/../../images/keys", "only dots"),
        ("GET /contents/a%2F%2e%2e", "only dots"),
        ("GET /contents/a%252Fb", "encoded twice"),
        ("GET /contents/%2Fa", "no slash at either end"),
        ("GET /runs/1%2Flogs", "cannot hold a slash"),
        ("GET /settings/main/*", "a real value"),
    ],
)
async def test_a_slash_that_could_reach_another_operation_is_never_sent(send, app, call, said):
    with pytest.raises(Refused, match=said):
        await send(FILES, call)
    assert app.calls == []


def test_a_slash_that_a_catch_all_could_take_gets_its_class():
    request = catalog_of(FILES).prepare("GET", "/blobs/a%2Fb/size")

    assert (request.values, request.risk) == ({"id": "a/b"}, Risk.CONSEQUENTIAL)


def test_a_catch_all_at_the_root_opens_nothing_that_the_spec_leaves_out():
    catalog = catalog_of({"/{path}": reading()})

    assert [catalog.offer("GET", it) for it in ("/api/keys", "/api%2Fkeys")] == [None, None]


PIECES = ["/", "%2F", "%2F", "a", "keys", "KEYS", "secrets", "json", ".", "..", "%25", ".json", ";"]
IMAGES = catalog_of(FILES)


@settings(derandomize=True, max_examples=400, database=None, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=7))
def test_no_server_reads_an_accepted_path_as_a_closed_one(pieces):
    if request := IMAGES.offer("GET", "/images/" + "".join(pieces)):
        assert IMAGES.prepare("GET", request.path) == request
        for seen in request.target, unquote(request.target), unquote(unquote(request.target)):
            found = [it for it in seen.lower().removesuffix(".json").split("/")[2:] if it]
            assert not {".", ".."} & {*seen.split("/")}
            assert found != ["keys"]
            assert len(found) < 3 or found[-2] != "secrets"


UPLOAD = fields(title=TEXT, tags=LIST, meta=OBJECT, n={"type": "integer"}, photo=FILE)


async def test_a_multipart_body_has_text_json_and_files(send):
    photo = {"filename": '../a".png', "base64": "AP8="}
    body = {"title": "é\r\n--", "tags": ["a", "b"], "meta": {"a": 1}, "n": 5, "photo": photo}

    got = await send({"/a": {"post": taking(UPLOAD, media_type=MULTIPART)}}, "POST /a", body)

    assert parts(got.headers["content-type"], got.body) == [
        ("title", None, None, "é\r\n--".encode()),
        ("tags", None, None, b"a"),
        ("tags", None, None, b"b"),
        ("meta", None, "application/json", b'{"a":1}'),
        ("n", None, None, b"5"),
        ("photo", ".._a_.png", "image/png", b"\0\xff"),
    ]


async def test_a_form_follows_its_encoding(send):
    encoding = {
        "tags": {"explode": False},
        "meta": {"style": "deepObject"},
        "more": {"contentType": "application/json"},
    }
    content = {FORM: {"schema": OBJECT, "encoding": encoding}}
    paths = {"/a": {"post": {"x-copilot": 1, "requestBody": {"content": content}}}}

    got = await send(paths, "POST /a", {"tags": [1, 2], "meta": {"a": 1}, "more": {"b": 2}})

    assert parse_qsl(got.body.decode()) == [("tags", "1,2"), ("meta[a]", "1"), ("more", '{"b":2}')]


def taking_any(*media_types, schema=OBJECT, mark=1):
    content = {it: {"schema": schema} for it in media_types}
    return {"/a": {"post": {"x-copilot": mark, "requestBody": {"content": content}}}}


PATCHES = ["application/json-patch+json", "application/merge-patch+json", "application/a+yaml"]
STEPS = [{"op": "remove", "path": "/a"}]


@pytest.mark.parametrize(
    ("offered", "body", "named", "media_type", "received"),
    [
        (PATCHES, STEPS, None, PATCHES[0], STEPS),
        (PATCHES, {"a": None}, None, PATCHES[1], {"a": None}),
        (PATCHES, '{"a": 1}', None, PATCHES[1], {"a": 1}),
        (PATCHES, "a: 1", None, PATCHES[2], b"a: 1"),
        (PATCHES, {"a": 1}, PATCHES[2], PATCHES[2], b'{"a": 1}'),
        (["application/xml", "application/json"], "<a/>", None, "application/xml", b"<a/>"),
        (["application/x-tar"], {"base64": "AP8="}, None, "application/x-tar", b"\0\xff"),
        (["image/*"], {"base64": "AP8="}, "image/png", "image/png", b"\0\xff"),
        ([MULTIPART, FORM], {"a": 1}, None, FORM, b"a=1"),
    ],
)
async def test_a_body_goes_as_the_type_that_suits_it(
    send, offered, body, named, media_type, received
):
    got = await send(taking_any(*offered), "POST /a", body, headers={"content-type": named})

    assert (got.headers["content-type"], got.body) == (media_type, received)


@pytest.mark.parametrize(
    ("offered", "body", "headers", "said"),
    [
        ("application/json", {"a": "&admin=1"}, {"Content-Type": FORM}, "is one of application/j"),
        ("application/json", {"other": {"admin": 1}}, {}, "is closed"),
        ("application/xml", "<admin/>", {}, "is closed"),
        ("application/x-tar", {"base64": "AP8="}, {}, "is closed"),
        (MULTIPART, {"meta": '{"admin": 1}'}, {}, "is closed"),
        (MULTIPART, {'a"; name="b': "1"}, {}, "cannot be the name of a part"),
        (MULTIPART, {"photo": {"text": "", "media_type": "a/b\r\nX: y"}}, {}, "not a media type"),
        (MULTIPART, {"photo": {"base64": "?"}}, {}, "base64 is not valid"),
        (MULTIPART, {"photo": {"base64": base64.b64encode(REDACTED.encode()).decode()}}, {}, "hid"),
        (FORM, {"meta": {"_method": "DELETE"}}, {}, "another operation"),
        (FORM, {"sudo": "root"}, {}, "who is calling"),
    ],
)
async def test_a_body_cannot_hide_a_field(send, app, offered, body, headers, said):
    with pytest.raises(ToolError, match=said):
        await send(
            taking_any(offered, schema=UPLOAD, mark=NO_ADMIN), "POST /a", body, None, headers
        )
    assert app.calls == []


def test_a_stored_file_is_a_part_or_the_whole_body():
    files = {"photo": ("cat.png", "image/png", b"\x89PNG")}
    form = catalog_of(taking_any("application/json", MULTIPART, schema=UPLOAD, mark=NO_ADMIN))

    request = form.prepare("POST", "/a", body={"title": "Cat"}, files=files)
    whole = catalog_of(taking_any("image/*", schema=FILE)).prepare("POST", "/a", files=files)

    assert parts(*request.payload) == [("title", None, None, b"Cat"), ("photo", *files["photo"])]
    assert (request.risk, form.holds_text(request)) == (Risk.REVERSIBLE, True)
    assert whole.payload == ("image/png", b"\x89PNG")
    with pytest.raises(Refused, match="is closed"):
        form.prepare("POST", "/a", files={"admin": files["photo"]})
    with pytest.raises(ToolError, match="takes no file"):
        catalog_of(taking_any("application/json")).prepare("POST", "/a", files=files)


def test_a_change_whose_body_is_not_described_takes_a_file_as_a_form():
    catalog = catalog_of({"/a": {"post": {"x-copilot": 2}, "get": {"x-copilot": 0}}})
    files = {"log": ("a.log", "text/plain", b"ok")}

    request = catalog.prepare("POST", "/a", files=files)

    assert parts(*request.payload) == [("log", *files["log"])]
    with pytest.raises(ToolError, match="takes no file"):
        catalog.prepare("GET", "/a", files=files)


@settings(derandomize=True, max_examples=100, database=None, deadline=None)
@given(st.dictionaries(st.text('ab"\\;=\r\n[]', min_size=1), st.text("a-\r\n&=é"), min_size=1))
def test_a_form_is_read_back_as_it_was_classified(body):
    for media_type in FORM, MULTIPART:
        with contextlib.suppress(ToolError):
            sent = catalog_of(taking_any(media_type)).prepare("POST", "/a", body=body).payload
            if media_type == FORM:
                assert dict(parse_qsl(sent[1].decode(), keep_blank_values=True)) == body
            else:
                assert {name: data.decode() for name, _, _, data in parts(*sent)} == body


async def test_a_change_that_misfits_takes_a_card_and_the_brain_is_told(host, app):
    body = {"title": "Food", "colour": "red"}

    assert await host.risk("PATCH /notes/1", body) is Risk.CONSEQUENTIAL
    assert "'colour' is not a field" in (await host.preview("PATCH /notes/1", body)).note
    assert "'colour' is not a field" in (await host.run("PATCH /notes/1", body)).content["mismatch"]
    assert body in [it.body for it in app.calls]

    app.intercept = lambda call: Answer(422) if call.method == "PATCH" else None
    with pytest.raises(ToolError, match=r"422.*'colour' is not a field"):
        await host.run("PATCH /notes/1", body)
    with pytest.raises(Refused, match="is closed"):
        await host.risk("PATCH /notes/1", body | {"Public": "yes"})


def test_a_catalog_with_no_address_refuses_what_misfits():
    paths = taking_any("application/json", schema=UPLOAD) | FILES

    assert catalog_of(paths).offer("POST", "/a", body={"x": 1}).mismatches
    assert catalog_of(paths, url="").offer("POST", "/a", body={"x": 1}) is None
    assert catalog_of(paths, url="").offer("GET", "/branches/a%2Fb") is None


@pytest.mark.parametrize(
    ("node", "said"),
    [
        ({"parameters": [parameter("header", "Authorization", required=True)]}, None),
        ({"parameters": [parameter("header", "X-User", required=True)]}, "It needs the header"),
        ({"requestBody": {"required": True, "content": {"multipart/mixed": {}}}}, "Its body is"),
    ],
)
def test_an_operation_says_why_it_cannot_be_called(node, said):
    [operation] = catalog_of({"/a": {"post": node}}).spec.operations

    assert (why_not_callable(operation) or "None").startswith(str(said))


@pytest.mark.parametrize(("scheme", "is_read"), [("http", False), ("https", True)])
async def test_certificates_are_read_only_for_https(monkeypatch, scheme, is_read):
    monkeypatch.setattr(transport, "_trust", lambda: "the machine's")

    trust = await transport._trust_for(f"{scheme}://app.invalid")

    assert (trust == "the machine's") == is_read
