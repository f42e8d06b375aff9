"""The secret detector: its two grades, its labelled cases, encodings, streams and hostile text."""

import base64
import json
import re
import textwrap
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cognix._thread.sieve import Sieve
from cognix.plugin import REDACTED, holds_placeholder, redact
from cognix.plugin._secrets import literals
from contrib.benchmarks._secret_cases import read_cases

VALUE = "q8Xv2Lm9Tn4Rb7"
KEY = "ghp_" + "Z9" * 18
SECRETS = read_cases("tuning-secrets") + read_cases("layouts-secrets")
HARMLESS = read_cases("tuning-harmless") + read_cases("layouts-harmless")


def encode(text, encoding="utf-8"):
    return base64.b64encode(text.encode(encoding)).decode()


def outline(value):
    if isinstance(value, dict):
        return [outline(item) for item in value.values()]
    return [outline(item) for item in value] if isinstance(value, list) else None


def stream(text, size, **grade):
    sieve = Sieve(**grade)
    pieces = [sieve.feed(text[start : start + size]) for start in range(0, len(text), size)]
    return "".join(pieces) + sieve.drain()


@pytest.mark.parametrize("half", ["secrets", "harmless"])
@pytest.mark.parametrize(("name", "most"), [("tuning", 0.02), ("layouts", 0.06)])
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
    ],
)
def test_a_type_a_remark_a_name_and_an_example_are_kept(text):
    assert redact(text) == text


@pytest.mark.parametrize("value", ["correcthorsebatterystaple", "Tr0ub4dor(3)x", "a1" * 400])
@pytest.mark.parametrize("template", ["password: {}", "password={}", "x\nPwd={};"])
def test_a_password_is_hidden_whole(template, value):
    assert redact(template.format(value)) == template.format(REDACTED)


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
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=5).map("".join)
NAMES = st.sampled_from(["name", "value", "password", "secrets", "data", "kind", "rows", "columns"])
VALUES = st.recursive(
    TEXTS | NAMES | st.integers() | st.none() | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=8,
)


@given(VALUES, st.booleans())
def test_redaction_keeps_the_shape_and_a_second_one_changes_nothing(value, doubtful):
    once = redact(value, doubtful=doubtful)

    assert outline(once) == outline(value)
    assert redact(once, doubtful=doubtful) == once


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


@pytest.mark.parametrize("size", [1, 7])
def test_a_stream_hides_what_the_whole_text_would(size):
    texts = [case for case in SECRETS if isinstance(case.value, str)]
    caught = [case for case in texts if not case.is_failed_by(redact)]

    leaked = [
        it.value for it in caught if it.is_failed_by(lambda v: stream(v, size, doubtful=True))
    ]

    assert leaked == []


@pytest.mark.parametrize("size", [1, 7])
def test_a_stream_keeps_harmless_text(size):
    kept = [
        it.value for it in HARMLESS if isinstance(it.value, str) and not it.is_failed_by(redact)
    ]

    assert [stream(text, size, doubtful=True) for text in kept] == kept


@pytest.mark.parametrize("size", [1, 7])
def test_a_reply_s_stream_hides_the_sure_grade_only(size):
    hook = "https://hooks.slack.com/services/" + "T1/B2/" + VALUE
    wrapped = "\n".join(textwrap.wrap(encode("DEBUG=1\n" * 5 + KEY), 60))
    text = f"Set password={VALUE}, use {KEY} or {hook} or\n{wrapped}\nand that is all."

    sent = re.sub(r"\bghp?\[", "[", stream(text, size))  # a key's public first letters may go out

    assert sent == redact(text, doubtful=False)
    assert f"password={VALUE}" in sent
