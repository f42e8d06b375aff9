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
        "my token is: {}.",
        "token: `{}`",
        "token:\n{}",
        "**API key:** {}",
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
        "http://localhost:3000?email=a@b.c",
        "postgres://user:password@localhost/db",
        "Docs: the token is base64-encoded.",
        "the branch sk-1234-fix-the-login-page",
        "secret: my-app-v2-tls",
        "password = user1.password",
        "the key is utf8mb4_general, and the token RFC6750section2 says so",
        "it starts with -----BEGIN PRIVATE KEY----- , so how do I convert it?",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("here is my gitea token {} thanks", "0a1b" * 10),
        ("my key is {}", "0a1b" * 10),
        ("password: {}", "$uperS3cret99"),
        ("my password is {}", "Tr0ub4dor&3xyz"),
        ("a line\\n{}", f"sk-ant-{BODY}"),
    ],
)
def test_a_secret_is_redacted_as_people_really_paste_it(text, secret):
    assert redact(text.format(secret)) == text.format("[redacted]")


@pytest.mark.parametrize(
    "fields",
    [
        {"pagerduty_api_key": "hunter2hunter2"},
        {"nextcloud_token": "hunter2hunter2"},
        {"previous_password": "hunter2hunter2"},
        {"secret": {"name": "deploy", "value": "hunter2hunter2"}},
        {"tokens": ["hunter2hunter2"]},
        {"password": 2222},
    ],
)
def test_a_field_with_a_secrets_name_is_redacted_whatever_holds_it(fields):
    assert "2" not in str(redact(fields))


def test_fields_are_redacted_by_name_at_any_depth_but_paging_is_not():
    found = {"a": [{"accessToken": "x", "next_page_token": "y", "has_password": True}]}

    assert redact(found) == {
        "a": [{"accessToken": "[redacted]", "next_page_token": "y", "has_password": True}]
    }


def test_a_registered_value_is_redacted_whatever_it_looks_like():
    register_secret("plain words here")

    assert redact({"a plain words here": "plain words here!"}) == {"a [redacted]": "[redacted]!"}


def test_a_text_that_repeats_is_judged_by_each_place_and_each_time():
    records = [{"note": "Winter2024!"}, {"password": "Winter2024!"}, {"note": "harmless so far"}]
    assert redact(records) == [records[0], {"password": "[redacted]"}, records[2]]

    register_secret("harmless so far")

    assert redact(records)[2] == {"note": "[redacted]"}
