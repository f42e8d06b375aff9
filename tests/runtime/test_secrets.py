import pytest

from cognix.plugin import redact, register_secret

BODY = "aB3" * 14


@pytest.mark.parametrize(
    "secret",
    [
        *(prefix + BODY for prefix in ("sk-", "sk-ant-api03-", "xai-", "ghp_", "hf_", "glpat-")),
        *(prefix + BODY for prefix in ("github_pat_", "xoxb-", "AIza", "cgx_", "123456789:")),
        "sk-ant-api03-" + "x" * 40,
        "sk-" + "x" * 48,
        "AKIA" + "A1" * 8,
        f"eyJ{BODY}.{BODY}.{BODY}",
        "-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_a_well_known_shape_is_redacted_wherever_it_stands(secret):
    assert redact(f"use ({secret}), thanks") == "use ([redacted]), thanks"


@pytest.mark.parametrize(
    "template",
    [
        "my password is {}",
        "My password is {} ok",
        "API_KEY={}",
        '{{"client_secret": "{}"}}',
        "Authorization: Bearer {}",
        "https://h/x?access_token={}&a=1",
        "postgres://me:{}@db/app",
    ],
)
def test_a_labelled_value_is_redacted(template):
    assert redact(template.format("hunter2hunter2")) == template.format("[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "My token is expired, how do I renew the password?",
        "the task-force and sk-learn-is-a-library-for-models",
        "token = os.environ['TOKEN_2']",
        "api_key: <your-key-123>",
        "password=${DB_PASSWORD_1}",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "max_token = 128000000",
        "http://localhost:8080/me@home",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


def test_fields_are_redacted_by_name_at_any_depth_but_paging_is_not():
    found = {"a": [{"accessToken": "x", "next_page_token": "y", "has_password": True}]}

    assert redact(found) == {
        "a": [{"accessToken": "[redacted]", "next_page_token": "y", "has_password": True}]
    }


def test_a_registered_value_is_redacted_whatever_it_looks_like():
    register_secret("plain words here")

    assert redact({"a plain words here": "plain words here!"}) == {"a [redacted]": "[redacted]!"}
