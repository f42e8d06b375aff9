"""The secret detector: its two grades, its labelled cases, encodings, streams and hostile text."""

import base64
import json
import textwrap
from itertools import cycle
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cognix._model.secrets import literals
from cognix._timeline.redactor import StreamRedactor
from cognix.plugin import REDACTED, holds_placeholder, redact, register_secret
from contrib.benchmarks._secret_cases import read_cases

VALUE = "q8Xv2Lm9Tn4Rb7"
KEY = "ghp_" + "Z9" * 18
BOUNDS = {"held-out": 0.02, "tuning": 0.02, "layouts": 0.06}
SECRETS = [case for name in BOUNDS for case in read_cases(f"{name}-secrets")]
HARMLESS = [case for name in BOUNDS for case in read_cases(f"{name}-harmless")]


def encode(text, encoding="utf-8"):
    return base64.b64encode(text.encode(encoding)).decode()


def outline(value):
    if isinstance(value, dict):
        return [outline(item) for item in value.values()]
    return [outline(item) for item in value] if isinstance(value, list) else None


def stream(text, sizes, **grade):
    redactor, sent = StreamRedactor(**grade), ""
    for size in cycle(sizes):
        sent, text = sent + redactor.feed(text[:size]), text[size:]
        if not text:
            break
    return sent + redactor.drain()


@pytest.mark.parametrize("half", ["secrets", "harmless"])
@pytest.mark.parametrize(("name", "most"), BOUNDS.items())
def test_few_of_the_labelled_cases_fail(name, most, half):
    cases = read_cases(f"{name}-{half}")

    failed = [case.value for case in cases if case.is_failed_by(redact)]

    assert len(failed) < most * len(cases), failed


LAYOUTS = {
    "field": lambda name, value: {name: value},
    "pair": lambda name, value: [{"name": name, "value": value}],
    "reversed pair": lambda name, value: [{"Value": value, "Key": name}],
    "name and data": lambda name, value: [{"name": name, "data": value}],
    "two items": lambda name, value: [[name, value]],
    "environment": lambda name, value: {"Env": [f"{name}={value}"]},
    "arguments": lambda name, value: {"Cmd": ["run", f"--{name}", value]},
    "rows": lambda name, value: {"columns": ["id", name], "rows": [[1, value]]},
    "JSON in JSON": lambda name, value: {
        "body": json.dumps({"body": json.dumps({name: value}, indent=1)})
    },
    "YAML pair": lambda name, value: f"- name: {name}\n  value: {value}\n",
    "query": lambda name, value: f"https://example.com/?a=1&{name}={value}&b=2",
    "fragment": lambda name, value: f"https://example.com/#{name}={value}",
    "connection": lambda name, value: f"Server=db;{name}={value};Port=1",
    "element": lambda name, value: f"<{name}>{value}</{name}>",
    "attribute": lambda name, value: f'<db {name}="{value}"/>',
    "XML pair": lambda name, value: f'<add key="{name}" value="{value}"/>',
    "cookie": lambda name, value: f"Cookie: theme=dark; {name}={value}",
    "Markdown": lambda name, value: f"| id | {name} |\n|---|---|\n| 1 | {value} |",
    "CSV": lambda name, value: f"id,{name}\n1,{value}\n",
    "base64": lambda name, value: encode(f"DEBUG=1\n{name}={value}\n"),
}


@pytest.mark.parametrize(
    "name",
    [
        *("UnlockKey", "auth_psk", "preshared_key", "auth_key", "STRIPE_KEY", "SECRET_KEY_BASE"),
        *("DB_PASS", "Pwd", "x-api-key", "dbpassword", "smtp.password", "SENHA_DO_BANCO"),
        *("chaveDeAcesso", "API_KEY_STRIPE", "password2", "page_access_token"),
    ],
)
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_each_telling_name_hides_its_value_and_nothing_else_in_each_layout(name, layout):
    given = layout(name, VALUE)

    assert redact(given) == layout(name, REDACTED)
    assert redact(given, doubtful=False) == given


@pytest.mark.parametrize(
    "name",
    [
        *("sort_key", "public_key", "token_type", "max_tokens", "next_page_token", "secretName"),
        *("password_min_length", "has_password", "session_id", "idempotencyKey", "author"),
    ],
)
def test_a_name_that_only_holds_a_telling_word_hides_nothing(name):
    given = [{name: VALUE}, {"name": name, "value": VALUE}, f"{name}={VALUE}", f"{name}: {VALUE}"]

    assert redact(given) == given


@pytest.mark.parametrize(
    "text",
    [
        "private_key: Ed25519PrivateKey",
        "The password is SHA256-hashed",
        "secret: k8s-tls-cert",
        "amqp://guest:guest@localhost",
        'key: "PROJ-12"',
        'env {\n  name = "DB_PASSWORD"\n  value = var.db_password\n}',
        "secret: MAIL_RELAY",
        "urn:acme:vault:password:db-a1B2c3",
    ],
)
def test_a_type_a_remark_a_name_and_an_example_are_kept(text):
    assert redact(text) == text


@pytest.mark.parametrize("value", ["correcthorsebatterystaple", "Tr0ub4dor(3)x", "a1" * 400])
@pytest.mark.parametrize("template", ["password: {}", "password={}", "x\nPwd={};"])
def test_a_password_is_hidden_whole(template, value):
    assert redact(template.format(value)) == template.format(REDACTED)


@pytest.mark.parametrize(
    "items",
    [
        ["/run/secrets/db_password", "/var/lib/app2"],
        ["DB_PASSWORD", "PG_MAJOR=16"],
        ["Ask the owner for the password", "Step2"],
        ["TOKEN_FILE=/run/api_token", "debug-level2"],
    ],
)
def test_two_items_are_a_pair_only_if_they_are_a_name_and_a_value(items):
    assert redact(items) == items


def test_a_secret_that_holds_a_telling_word_does_not_excuse_the_next():
    assert redact({"backup_codes": ["Xa-8pw7Q", "7c12a-764a9"]}) == {"backup_codes": [REDACTED] * 2}


@pytest.mark.parametrize("name", ["tokenSessao", "token_api", "tokenRenovação"])
def test_a_portuguese_word_after_token_qualifies_it(name):
    value = "49fd8748-e4d2-4d35-a33a-f4fd9f06551a"

    assert redact({name: value, "tokenPaginacao": value}) == {
        name: REDACTED,
        "tokenPaginacao": value,
    }


def test_a_map_of_secrets_hides_its_values_but_not_what_describes_them():
    def manifests(value):
        return [
            {"secrets": {"mail": value, "updated_by": "ada"}},
            {"kind": "Secret", "metadata": {"name": "db"}, "data": {"url": value}},
            f"secrets:\n  mail: {value}\n  updated_by: ada\nmode: fast",
            f"apiVersion: v1\ndata:\n  url: {value}\nkind: Secret\n---\ndata:\n  url: plain",
        ]

    assert redact(manifests("sunflower")) == manifests(REDACTED)


@pytest.mark.parametrize("doubtful", [True, False])
def test_fields_whose_names_are_secrets_all_stay(doubtful):
    hidden = redact({f"{KEY}a": 1, "b": 2, f"{KEY}c": 3}, doubtful=doubtful)

    assert hidden == {f"{REDACTED} (1)": 1, "b": 2, f"{REDACTED} (3)": 3}


def test_every_well_known_shape_is_sure():
    shapes = [case for case in SECRETS if case.group == "Well-known shapes"]

    assert len(shapes) >= 30
    assert not [it for it in shapes if it.is_failed_by(lambda v: redact(v, doubtful=False))]


ENCODINGS = {
    "plain": encode,
    "Latin-1": lambda text: encode(text, "latin-1"),
    "UTF-16": lambda text: encode(text, "utf-16"),
    "twice": lambda text: encode(encode(text)),
    "URL-safe": lambda text: base64.urlsafe_b64encode(text.encode()).decode(),
    "data URL": lambda text: f"data:text/plain;base64,{encode(text)}",
    "wrapped": lambda text: {"content": "\n".join(textwrap.wrap(encode(text), 60)) + "\n"},
    "wrapped in YAML": lambda text: (
        "file: |\n  " + "\r\n  ".join(textwrap.wrap(encode(text), 76)) + "\nend"
    ),
    "wrapped in JSON text": lambda text: json.dumps(
        {"content": "\n".join(textwrap.wrap(encode(text), 60))}
    ),
}


@pytest.mark.parametrize("write", ENCODINGS.values(), ids=ENCODINGS)
def test_base64_keeps_its_form_and_loses_its_secret(write):
    file = "# Configuração ???>>>\n" + "DEBUG=1\n" * 9 + "DB_PASS={}\nuse {}\n"
    secret, harmless = write(file.format(VALUE, KEY)), write(file.format("", "it"))

    assert redact(secret) == write(file.format(REDACTED, REDACTED))
    assert redact(secret, doubtful=False) == write(file.format(VALUE, REDACTED))
    assert redact(harmless) == harmless
    assert holds_placeholder(redact(secret))
    assert not holds_placeholder([secret, harmless])


def test_a_cursor_is_kept_unless_it_holds_a_sure_secret():
    page = {"next_cursor": encode(json.dumps({"token": VALUE}))}

    assert redact(page) == page
    assert holds_placeholder(redact({"next_cursor": encode(KEY)}))


def test_base64_that_was_cut_short_loses_its_secret():
    whole = encode(f"use {KEY}\n" + "and so on\n" * 3)

    for cut in range(1, 6):
        assert holds_placeholder(redact(whole[:-cut]))


def test_text_under_too_many_encodings_is_hidden():
    text = KEY
    for _ in range(8):
        text = encode(text)

    assert holds_placeholder(redact(text))


@pytest.mark.parametrize("value", [{REDACTED: 1}, [["a", f"b {REDACTED}"]], quote(REDACTED)])
def test_the_placeholder_is_found_anywhere(value):
    assert holds_placeholder(value)


def test_json_in_a_text_keeps_its_spacing_and_stays_json():
    text = 'got {"n": 1.50,  "pin":4821,\n "kind": "Secret", "data": {"a": "é"}} back'

    assert redact(text) == text.replace("4821", f'"{REDACTED}"').replace("é", REDACTED)


PIECES = [str(case.value) for case in SECRETS + HARMLESS] + list(" \n\"'=:,{}[]\\") + [REDACTED]
PIECE = st.integers(0, len(PIECES) - 1).map(lambda index: PIECES[index])
TEXTS = st.lists(PIECE | st.text(max_size=3), max_size=5).map("".join)
NAMES = st.sampled_from(
    ["name", "value", "password", "secrets", "data", "kind", "rows", "columns", "type", "kty", "k"]
) | st.sampled_from(["Secret", "auth", "pin", "cursor", "--token", ""])
SCALARS = st.integers() | st.floats(allow_nan=False) | st.none() | st.booleans()
ANY_TEXT = st.text(st.characters(exclude_categories=()))
VALUES = st.recursive(
    TEXTS | TEXTS.map(ENCODINGS["UTF-16"]) | NAMES | ANY_TEXT | SCALARS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(NAMES | TEXTS, inner, max_size=3)
        | inner.map(json.dumps)
        | inner.map(json.dumps).map(encode)
    ),
    max_leaves=8,
)


@given(VALUES, st.booleans())
def test_redaction_keeps_the_shape_and_a_second_one_changes_nothing(value, doubtful):
    once = redact(value, doubtful=doubtful)

    assert outline(once) == outline(value)
    assert redact(once, doubtful=doubtful) == once


@pytest.mark.parametrize("doubtful", [True, False])
@pytest.mark.parametrize(
    "wrap", [lambda it: [it], lambda it: {"data": 1, "type": it}], ids=["list", "map"]
)
def test_a_value_of_any_depth_is_redacted(wrap, doubtful):
    value = KEY
    for _ in range(3000):
        value = wrap(value)

    assert not holds_placeholder(value)
    assert holds_placeholder(redact(value, doubtful=doubtful))


@pytest.mark.parametrize("unit", ["key=", "password,", "token=[", 'pwd="', "secrets:\n ", '{"a":'])
def test_hostile_text_is_read_a_bounded_number_of_times(unit, monkeypatch):
    read = []
    bare = literals._BARE

    class Counting:
        def match(self, text, position):
            found = bare.match(text, position)
            read.append(len(found[0]) if found else 0)
            return found

    monkeypatch.setattr(literals, "_BARE", Counting())

    def work(count):
        read.clear()
        redact(f"password={VALUE} " + unit * count)
        return sum(read)

    assert 0 < work(1000) < 2.5 * work(500)


def as_text(value):
    return value if isinstance(value, str) else json.dumps(value, indent=2)


@pytest.mark.parametrize("doubtful", [True, False])
def test_each_case_streamed_by_the_letter_is_redacted_as_it_is_whole(doubtful):
    texts = [as_text(case.value) for case in SECRETS + HARMLESS]

    sent = [stream(text, [1], doubtful=doubtful) for text in texts]

    assert sent == [redact(text, doubtful=doubtful) for text in texts]


CASES = st.sampled_from([as_text(case.value) for case in SECRETS + HARMLESS])
PARTS = CASES | CASES.map(encode) | CASES.map(lambda it: textwrap.fill(encode(it), 20))
GAPS = st.sampled_from([" ", ", ", "\n", "\r\n", "\n\n", "\n\nAnd so on "])


@given(
    st.lists(st.tuples(PARTS, GAPS).map("".join), max_size=6).map("".join),
    st.lists(st.integers(1, 40), min_size=1),
    st.booleans(),
)
def test_a_stream_gives_what_the_whole_text_would_however_it_is_split(text, sizes, doubtful):
    assert stream(text, sizes, doubtful=doubtful) == redact(text, doubtful=doubtful)


@pytest.mark.parametrize("doubtful", [True, False])
@pytest.mark.parametrize(
    "text",
    [
        f"use {KEY} now",
        f"use {encode(KEY)} now",
        encode(f"use {KEY} now!!") + "\n" + textwrap.fill(encode(f"and {KEY}"), 20),
        "use ~ a registered value ~ now",
        f'pem = "-----BEGIN PRIVATE KEY-----" +\n "{VALUE * 20}" +\n "-----END PRIVATE KEY-----"',
        "secrets:\n" + "  mail: sunflower\n\n" * 20 + "That is all.",
    ],
)
def test_no_piece_of_a_secret_goes_out_before_its_placeholder(text, doubtful):
    register_secret("~ a registered value ~")

    assert stream(text, [1], doubtful=doubtful) == redact(text, doubtful=doubtful)


def test_a_doubtful_line_goes_out_when_a_new_paragraph_begins():
    redactor = StreamRedactor(doubtful=True)

    assert redactor.feed(f"Hello.\npassword={VALUE}\n") == "Hello.\n"
    assert redactor.feed("\nThat is all") == f"password={REDACTED}\n\nThat is "


def test_a_stream_that_waits_too_long_goes_out_by_whole_lines():
    text = f"DB_PASSWORD={VALUE}\n" * 1000
    redactor = StreamRedactor(doubtful=True)

    sent = "".join(redactor.feed(text[at : at + 997]) for at in range(0, len(text), 997))

    assert sent
    assert sent + redactor.drain() == redact(text)


@pytest.mark.parametrize(
    "record",
    [
        {"variable": "API_TOKEN", "content": VALUE},
        {"field": "password", "old": VALUE, "new": "sunflower"},
        {"name": "db-password", "data": {"value": VALUE}},
        {"attribute": "client_secret", "from": VALUE, "to": [VALUE]},
        {"setting": "smtp_password", "effective": VALUE},
    ],
)
def test_the_fields_beside_a_telling_name_are_hidden(record):
    shown = json.dumps(redact(record))

    assert VALUE not in shown
    assert "sunflower" not in shown
    assert next(iter(record.values())) in shown


@pytest.mark.parametrize(
    "record",
    [
        {"token": "USDC"},
        {"pass": "12 of 14"},
        {"field": "password", "message": "Too short", "widget": "PasswordInput"},
    ],
)
def test_a_currency_a_count_and_words_about_a_field_are_kept(record):
    assert redact(record) == record


@pytest.mark.parametrize(
    "name", ["Passwort", "db_contraseña", "mot_de_passe", "wachtwoord", "lösenord", "sessionid"]
)
def test_a_password_in_another_language_and_a_session_cookie_are_hidden(name):
    value = "k3j9x0q2m8v7b1n5c4z6l0p9w2e8r7t1"

    assert value not in str([redact({name: value}), redact(f"{name}: {value}")])
